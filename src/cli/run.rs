use std::path::PathBuf;

use clap::Args;
use harness::analysis::verdict::Verdict;
use harness::error::Result;
use harness::experiment::ExperimentFile;
use harness::workflow;

use super::Exit;
use super::measuring::MeasureOptions;

/// Measure an experiment, seal its evidence and write its report
#[derive(Args)]
#[command(after_help = "Examples:
  harness run experiments/forest.toml
  harness run experiments/forest.toml --quick --backend vulkan --set groups.trees.culling=true")]
pub struct Run {
    /// The experiment, a TOML file
    file: PathBuf,
    #[command(flatten)]
    measuring: MeasureOptions,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let file = ExperimentFile::read(&self.file)?;
        self.measuring.execute(file, Verdict::Inconclusive, workflow::run)
    }
}
