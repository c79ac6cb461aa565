//! Pure functions from raw evidence to figures and verdicts. No GPU, no files.

pub mod checks;
pub(crate) mod comparison;
pub(crate) mod conditions;
pub mod design;
pub mod flip;
pub(crate) mod interval;
pub(crate) mod pareto;
pub mod quality;
pub(crate) mod ranking;
pub(crate) mod raycast;
pub mod shifts;
pub(crate) mod stats;
pub(crate) mod summary;
pub mod timings;
pub mod verdict;

use std::collections::BTreeMap;

use image::{GrayImage, RgbImage};

use crate::error::Result;
use crate::metric::Metric;
use crate::record::{Arm, Run};
use checks::{Check, Status};
use comparison::Comparison;
use conditions::Condition;
use design::Design;
use quality::Quality;
use raycast::ResidualRow;
use summary::Summary;
use timings::Timings;

/// Rises with any change to what is derived from the same raw evidence, charts and pages included.
pub const VERSION: u32 = 3;

/// Loads a run's picture by its path.
pub type Pictures<'a> = &'a (dyn Fn(&str) -> Result<RgbImage> + Sync);

/// The rows of a run's CSV files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    pub summary: Vec<Summary>,
    pub comparisons: Vec<Comparison>,
    pub quality: Vec<Quality>,
    pub checks: Vec<Check>,
    pub conditions: Vec<Condition>,
    pub residuals: Vec<ResidualRow>,
}

impl Tables {
    pub fn summary_of(&self, arm: &Arm) -> Option<&Summary> {
        self.summary.iter().find(|row| arm.is(row.backend, row.side, &row.variant))
    }

    pub fn comparison_of(&self, arm: &Arm, metric: Metric) -> Option<&Comparison> {
        self.comparisons
            .iter()
            .find(|row| row.metric == metric && arm.is(row.backend, row.side, &row.variant))
    }

    pub fn quality_of(&self, arm: &Arm) -> Option<&Quality> {
        self.quality.iter().find(|row| arm.is(row.backend, row.side, &row.variant))
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.status == Status::Fail)
    }
}

pub struct Analysis {
    pub tables: Tables,
    /// Each arm's FLIP error against its reference, from 0 to 255.
    pub error_maps: BTreeMap<Arm, GrayImage>,
}

pub fn analyse(run: &Run, pictures: Pictures<'_>) -> Result<Analysis> {
    let timings = Timings::new(&run.samples);
    let design = Design::of(run);
    let (quality, error_maps) = quality::measure(run, pictures)?;
    let mut tables = Tables {
        summary: summary::summarise(run, &timings)?,
        comparisons: run
            .info
            .adapters()
            .flat_map(|adapter| design.compare(adapter, &timings))
            .collect(),
        quality,
        checks: Vec::new(),
        conditions: conditions::assess(run, &timings),
        residuals: raycast::rows(run),
    };
    pareto::mark(run, &mut tables);
    tables.checks = checks::run_all(run, &tables, pictures)?;
    Ok(Analysis { tables, error_maps })
}
