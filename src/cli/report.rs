use clap::Args;
use harness::error::Result;
use harness::evidence::Lab;
use harness::report::numbers::counted;
use harness::workflow;

use super::Exit;
use super::options::LabOption;
use super::terminal::print;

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
    pub fn execute(self) -> Result<Exit> {
        let lab = self.lab.lab();
        let reported = workflow::report(&lab, self.force)?;
        for key in &reported.derived {
            print(lab.path(&key.page()).display());
        }
        for problem in &reported.refused {
            print(format_args!("refused  {problem}"));
        }
        let derived = counted(reported.derived.len(), "run");
        print(format_args!(
            "{derived} derived, {} already current. Index: {}",
            reported.current,
            lab.path(Lab::INDEX).display()
        ));
        Ok(if reported.refused.is_empty() { Exit::Fine } else { Exit::Failed })
    }
}
