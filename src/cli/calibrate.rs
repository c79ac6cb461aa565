use std::path::PathBuf;

use clap::Args;
use harness::analysis::verdict::Verdict;
use harness::error::Result;
use harness::experiment::{ExperimentFile, Name};
use harness::workflow;

use super::Exit;
use super::measuring::MeasureOptions;

const FOREST: &str = include_str!("../../experiments/forest-gate.toml");

/// Find how noisy this machine is, and what margin a gate on it can hold
#[derive(Args)]
#[command(
    after_help = "Times one variant against an identical twin and against a copy with planted work. \
Exits with 1 if the twin is called different, and with 3 if the planted work is missed.

Example:
  harness calibrate forest.toml --max-time 5m"
)]
pub struct Calibrate {
    /// The experiment to draw [default: the mesh-LOD forest]
    file: Option<PathBuf>,
    /// The variant to draw [default: the file's baseline]
    #[arg(long, value_name = "NAME")]
    variant: Option<Name>,
    #[command(flatten)]
    measuring: MeasureOptions,
}

impl Calibrate {
    pub fn execute(self) -> Result<Exit> {
        let file = match &self.file {
            Some(path) => ExperimentFile::read(path)?,
            None => ExperimentFile::new("forest-gate.toml", FOREST),
        };
        self.measuring.execute(file, Verdict::Inconclusive, |lab, job, runner| {
            workflow::calibrate(lab, job, self.variant.as_ref(), runner)
        })
    }
}
