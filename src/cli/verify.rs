use std::path::PathBuf;

use clap::Args;
use harness::error::Result;
use harness::evidence::Lab;
use harness::report::numbers::counted;
use harness::workflow::{self, VerifyOptions};

use super::Outcome;
use super::options::{DeviceOptions, LabOption};
use super::terminal::say;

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
    pub fn execute(self) -> Result<Outcome> {
        let runner = self.replay.then(|| self.device.runner(&|_| {})).transpose()?;
        let path = self.path.unwrap_or_else(|| self.lab.lab().root);
        let found = workflow::verify(
            &path,
            &VerifyOptions {
                expect: self.expect,
                inputs: self.inputs.map(Lab::new),
                replay: runner.as_ref(),
            },
        )?;
        found.notes.iter().for_each(say);
        for problem in &found.unverified {
            say(format_args!("unverified  {problem}"));
        }
        for problem in &found.failures {
            say(format_args!("FAILED  {problem}"));
        }
        if let Some(digest) = &found.digest {
            say(format_args!("Manifest SHA-256: {digest}"));
        }
        let scope = format!("{} and {}", counted(found.runs, "run"), counted(found.files, "file"));
        let (outcome, verdict) = match (found.failures.len(), found.unverified.len()) {
            (0, 0) => (Outcome::Fine, format!("Verified {scope}.")),
            (0, _) => (
                Outcome::Inconclusive,
                format!("The hashes of {scope} hold, but what is listed above is unverified."),
            ),
            (count, _) => (
                Outcome::Failed,
                format!("Verification failed: {} in {scope}.", counted(count, "problem")),
            ),
        };
        say(verdict);
        Ok(outcome)
    }
}
