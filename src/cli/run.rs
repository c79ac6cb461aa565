use clap::Args;
use harness::analysis::checks::Status;
use harness::error::Result;
use harness::report::{finding, overview};
use harness::workflow::{self, Finished};

use super::Outcome;
use super::options::{DeviceOptions, ExperimentOptions, LabOption};
use super::terminal::{ProgressDisplay, remark, say, show_grid};

/// Measure an experiment, seal its evidence and write its report
#[derive(Args)]
#[command(after_help = "Examples:
  harness run experiments/forest.toml
  harness run experiments/forest.toml --quick --backend vulkan --set groups.trees.culling=true")]
pub struct Run {
    #[command(flatten)]
    experiment: ExperimentOptions,
    /// A smoke run of a few frames, marked as one
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    lab: LabOption,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Run {
    pub fn execute(self) -> Result<Outcome> {
        let finished = {
            let display = ProgressDisplay::new();
            let progress = |progress: &_| display.show(progress);
            workflow::run(
                &self.lab.lab(),
                &self.experiment.job(self.quick),
                &self.device.rig(&progress)?,
            )?
        };
        show(&finished);
        Ok(if finished.tables.failed_checks().next().is_some() {
            Outcome::Failed
        } else {
            Outcome::Fine
        })
    }
}

fn show(Finished { run, tables, page, refused }: &Finished) {
    for problem in refused {
        remark(format_args!("warning: an earlier run is left out of the index: {problem}"));
    }
    for adapter in run.info.adapters() {
        say(format_args!("\n{adapter}\n"));
        let grid = overview::results(&overview::standings(tables, adapter.backend));
        show_grid(&grid, 1..grid.columns.len());
        say("");
        finding::sentences(run, tables, adapter.backend).iter().for_each(say);
    }
    let counts =
        [Status::Pass, Status::Fail, Status::Uninformative, Status::NotApplicable].map(|status| {
            format!(
                "{} {status}",
                tables.checks.iter().filter(|check| check.status == status).count()
            )
        });
    say(format_args!("\nChecks: {}", counts.join(", ")));
    for check in tables.failed_checks() {
        say(format_args!("  {}", overview::check_line(check)));
    }
    finding::warnings(run, tables).iter().for_each(say);
    say(format_args!("Report: {}", page.display()));
}
