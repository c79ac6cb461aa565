use clap::Args;
use harness::error::Result;
use harness::evidence::Lab;
use harness::report::numbers::counted;
use harness::workflow;

use super::Outcome;
use super::options::LabOption;
use super::terminal::say;

/// Derive the CSV files, charts, pages and manifest of a lab's runs, with no GPU
#[derive(Args)]
#[command(after_help = "Example:\n  harness report --out lab")]
pub struct Report {
    /// Also derive again what is current
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lab: LabOption,
}

impl Report {
    pub fn execute(self) -> Result<Outcome> {
        let lab = self.lab.lab();
        let reported = workflow::report(&lab, self.force)?;
        for key in &reported.derived {
            say(lab.path(&key.page()).display());
        }
        for problem in &reported.refused {
            say(format_args!("refused  {problem}"));
        }
        let derived = counted(reported.derived.len(), "run");
        say(format_args!(
            "{derived} derived, {} already current. Index: {}",
            reported.current,
            lab.path(Lab::INDEX).display()
        ));
        Ok(if reported.refused.is_empty() { Outcome::Fine } else { Outcome::Failed })
    }
}
