use std::path::PathBuf;

use clap::Args;
use harness::error::Result;
use harness::workflow;

use super::Exit;
use super::options::LabOption;
use super::terminal::{eprint, print, printable};

/// Make one zip of a run, its report and its inputs, for a reviewer
#[derive(Args)]
#[command(after_help = "Example:\n  harness pack forest -o forest.zip")]
pub struct Pack {
    /// A run's folder or id, or an experiment's name for its newest run
    run: PathBuf,
    /// The zip to write [default: EXPERIMENT-RUN.zip in the lab]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out the input files; their hashes and the resolved experiment stay in
    #[arg(long)]
    no_assets: bool,
    #[command(flatten)]
    lab: LabOption,
}

impl Pack {
    pub fn execute(self) -> Result<Exit> {
        let packed =
            workflow::pack(&self.lab.lab(), &self.run, self.output.as_deref(), !self.no_assets)?;
        for name in packed.left_out.iter().map(|name| printable(name)) {
            eprint(format_args!("{name} has absolute paths, so only its resolved form is packed"));
        }
        print(packed.path.display());
        print(format_args!("Manifest SHA-256: {}", packed.digest));
        Ok(Exit::Fine)
    }
}
