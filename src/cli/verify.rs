use std::path::PathBuf;

use clap::Args;
use harness::error::Result;
use harness::evidence::Lab;
use harness::report::numbers::counted;
use harness::workflow::{self, VerifyOptions};

use super::Exit;
use super::options::{DeviceOptions, LabOption};
use super::terminal::print;

/// Check every hash of some evidence, and recompute all that was derived
#[derive(Args)]
#[command(after_help = "Examples:
  harness verify
  harness verify forest.zip --expect 3a7bd3e2360a3d29eea436fcfb7e44c735d117c42d1c1835420b6b9942dd4f1b --replay")]
pub struct Verify {
    /// A lab, a run's folder or a packed zip [default: the lab]
    path: Option<PathBuf>,
    /// The published SHA-256 of the manifest
    #[arg(long, value_name = "SHA256", value_parser = digest)]
    expect: Option<String>,
    /// Also draw each run again: counts must be equal, and pictures within a mean FLIP of 0.01
    #[arg(long)]
    replay: bool,
    /// A folder with the assets, under their recorded paths, for a replay of a run that came without them
    #[arg(long, value_name = "DIR", requires = "replay")]
    inputs: Option<PathBuf>,
    #[command(flatten)]
    lab: LabOption,
    #[command(flatten)]
    device: DeviceOptions,
}

fn digest(text: &str) -> Result<String, &'static str> {
    let is_digest = text.len() == 64 && text.chars().all(|c| c.is_ascii_hexdigit());
    if is_digest { Ok(text.to_owned()) } else { Err("a SHA-256 is 64 hexadecimal digits") }
}

impl Verify {
    pub fn execute(self) -> Result<Exit> {
        let runner = self.replay.then(|| self.device.runner(&|_| {})).transpose()?;
        let path = self.path.unwrap_or_else(|| self.lab.lab().root);
        let inputs = self.inputs.map(Lab::new);
        let options = VerifyOptions { expect: self.expect, inputs, replay: runner.as_ref() };
        let found = workflow::verify(&path, &options)?;
        found.notes.iter().for_each(print);
        for problem in &found.unverified {
            print(format_args!("unverified  {problem}"));
        }
        for problem in &found.failures {
            print(format_args!("FAILED  {problem}"));
        }
        if let Some(digest) = &found.digest {
            print(format_args!("Manifest SHA-256: {digest}"));
        }
        let scope = format!("{} and {}", counted(found.runs, "run"), counted(found.files, "file"));
        if !found.failures.is_empty() {
            let problems = counted(found.failures.len(), "problem");
            print(format_args!("Verification failed: {problems} in {scope}."));
            return Ok(Exit::Failed);
        }
        if !found.unverified.is_empty() {
            print(format_args!(
                "The hashes of {scope} hold, but what is listed above is unverified."
            ));
            return Ok(Exit::Inconclusive);
        }
        print(format_args!("Verified {scope}."));
        Ok(Exit::Fine)
    }
}
