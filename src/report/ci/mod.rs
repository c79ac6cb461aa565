//! A run in the formats that CI systems read. One file a format.

pub mod bencher;
pub mod github_benchmark;
pub mod json;
pub mod junit;
pub mod markdown;

use crate::analysis::Tables;
use crate::analysis::design::{Design, Outcome};
use crate::analysis::summary::Summary;
use crate::record::Run;

/// What every format is written from.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub run: &'a Run,
    pub tables: &'a Tables,
    /// Whether the job counts the run as a success, or `None` if it is left inconclusive.
    pub succeeded: Option<bool>,
}

impl Results<'_> {
    pub fn headline(&self) -> Option<String> {
        let counted = match (self.outcome(), self.succeeded) {
            (Outcome::Inconclusive, Some(true)) => " It counts as a pass.",
            (Outcome::Inconclusive, Some(false)) => " It counts as a failure.",
            _ => "",
        };
        Some(format!("{}{counted}", super::finding::headline(self.run, self.tables)?))
    }

    fn outcome(&self) -> Outcome {
        Design::of(self.run).outcome(self.tables)
    }

    /// The arms that a tracker should follow, by names that are the same from run to run.
    fn benchmarks(&self) -> impl Iterator<Item = (String, &Summary)> {
        self.tables.summary.iter().filter(|row| row.side.is_subject()).map(|row| {
            let software = if row.software { " (software)" } else { "" };
            (format!("{}/{}{software}/{}", self.run.info.experiment, row.backend, row.variant), row)
        })
    }
}
