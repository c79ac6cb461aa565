//! A run in the formats that CI systems read. One file a format.

pub mod bencher;
pub mod github_benchmark;
pub mod json;
pub mod junit;
pub mod markdown;

use crate::analysis::Tables;
use crate::analysis::summary::Summary;
use crate::analysis::verdict::Verdict;
use crate::metric::{Gating, Metric};
use crate::record::Run;

/// What every format is written from.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub run: &'a Run,
    pub tables: &'a Tables,
    /// What the job counts an inconclusive run as.
    pub policy: Verdict,
}

impl Results<'_> {
    fn verdict(&self) -> Verdict {
        Verdict::of_run(&self.run.info.purpose, &self.tables.checks)
    }

    /// How the job ends.
    pub fn counted(&self) -> Verdict {
        self.verdict().counted(self.policy)
    }

    pub fn headline(&self) -> Option<String> {
        let counted = match (self.verdict(), self.counted()) {
            (Verdict::Inconclusive, Verdict::Pass) => " It counts as a pass.",
            (Verdict::Inconclusive, Verdict::Fail) => " It counts as a failure.",
            _ => "",
        };
        Some(format!("{}{counted}", super::finding::headline(self.run, self.tables)?))
    }

    /// The arms that a tracker should follow, by names that are the same from run to run.
    fn benchmarks(&self) -> impl Iterator<Item = (String, &Summary)> {
        self.tables.summary.iter().filter(|row| row.side.is_subject()).map(|row| {
            let software = if row.software { " (software)" } else { "" };
            (format!("{}/{}{software}/{}", self.run.info.experiment, row.backend, row.variant), row)
        })
    }
}

/// What a tracker should follow of an arm: the means that every gate holds.
fn tracked(row: &Summary) -> impl Iterator<Item = (Metric, f64)> {
    let gated = Metric::matching(|row| matches!(row.gating, Gating::Always(_)));
    gated.filter_map(|metric| Some((metric, row.mean(metric)?)))
}
