use std::path::PathBuf;

use clap::Args;
use harness::analysis::verdict::Verdict;
use harness::error::Result;
use harness::experiment::ExperimentFile;
use harness::workflow;

use super::Outcome;
use super::measuring::Measuring;

/// Measure an experiment, seal its evidence and write its report
#[derive(Args)]
#[command(after_help = "Examples:
  harness run experiments/forest.toml
  harness run experiments/forest.toml --quick --backend vulkan --set groups.trees.culling=true")]
pub struct Run {
    /// The experiment, a TOML file
    file: PathBuf,
    #[command(flatten)]
    measuring: Measuring,
}

impl Run {
    pub fn execute(self) -> Result<Outcome> {
        self.measuring.execute(
            ExperimentFile::read(&self.file)?,
            Verdict::Inconclusive,
            workflow::run,
        )
    }
}
