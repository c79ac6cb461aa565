use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use harness::analysis::verdict::Verdict;
use harness::error::Result;
use harness::experiment::{ExperimentFile, Name};
use harness::workflow::{self, Against};

use super::Exit;
use super::measuring::MeasureOptions;

/// Measure this build or this file in turn with a baseline, and give a verdict for CI
#[derive(Args)]
#[command(
    group = ArgGroup::new("baseline").args(["against", "against_file", "against_engine"]).required(true).multiple(true),
    after_help = "Exits with 0 if the gate passes, 1 if it fails and 3 if it is inconclusive.

Examples:
  harness gate experiments/forest-gate.toml --against ../baseline/harness --max-time 10m
  harness gate forest.toml --against-file ../release/forest.toml --junit gate.xml
  harness gate game.toml --engine game=./new-build --against-engine game=./old-build"
)]
pub struct Gate {
    /// The candidate's experiment, a TOML file
    file: PathBuf,
    /// The baseline's harness binary
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// The baseline's experiment; variants are matched by name
    #[arg(long, value_name = "FILE")]
    against_file: Option<PathBuf>,
    /// The baseline's build of an engine; can be repeated
    #[arg(long, value_name = "NAME=COMMAND", value_parser = super::options::engine)]
    against_engine: Vec<(Name, Vec<String>)>,
    /// Count a gate whose trials could not decide as this, in place of exit code 3
    #[arg(long, value_name = "AS")]
    inconclusive: Option<Policy>,
    /// A drill: slow the candidate by this share, as in 0.05, to see the gate fail
    #[arg(long, value_name = "SHARE", value_parser = share)]
    plant: Option<f64>,
    #[command(flatten)]
    measuring: MeasureOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Policy {
    Pass,
    Fail,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| 0.0 < *share && *share <= 1.0)
        .ok_or("expected a share over 0 and up to 1: 5% is 0.05")
}

impl Gate {
    pub fn execute(self) -> Result<Exit> {
        let against = Against {
            binary: self.against,
            engines: self.against_engine.into_iter().collect(),
            file: self.against_file.as_deref().map(ExperimentFile::read).transpose()?,
        };
        let policy = match self.inconclusive {
            Some(Policy::Pass) => Verdict::Pass,
            Some(Policy::Fail) => Verdict::Fail,
            None => Verdict::Inconclusive,
        };
        self.measuring.execute(ExperimentFile::read(&self.file)?, policy, |lab, job, runner| {
            workflow::gate(lab, job, &against, self.plant, runner)
        })
    }
}
