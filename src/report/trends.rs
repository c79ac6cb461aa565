//! An experiment's runs, sorted into histories that can be compared with themselves.

use std::collections::BTreeMap;

use crate::analysis::Tables;
use crate::analysis::shifts::{LEAST_SHIFT, Level, levels};
use crate::analysis::summary::Summary;
use crate::experiment::Name;
use crate::record::{Adapter, Purpose, RunInfo};

/// Only this many of a history's newest runs are plotted.
const MOST_RUNS: usize = 1000;

/// What the index needs of a run.
pub struct Listed {
    pub info: RunInfo,
    pub tables: Tables,
}

/// The runs on one CPU model, adapter and driver, oldest first.
pub struct History<'a> {
    pub cpu: &'a str,
    pub adapter: &'a Adapter,
    pub runs: Vec<&'a Listed>,
    pub series: Vec<Series<'a>>,
}

/// One variant's frame times in a history.
pub struct Series<'a> {
    pub variant: &'a Name,
    /// An index into the history's runs, and that run's row.
    pub points: Vec<(usize, &'a Summary)>,
    /// Spans of the points, with their times in milliseconds.
    pub levels: Vec<Level>,
}

/// `runs` are of one experiment, oldest first. Histories come in the order of their first runs.
pub fn histories<'a>(runs: &[&'a Listed]) -> Vec<History<'a>> {
    let is_routine = |run: &&&Listed| {
        !run.info.quick
            && run.info.drill().is_none()
            && !matches!(run.info.purpose, Purpose::Calibration { .. })
    };
    let mut histories: Vec<History<'a>> = Vec::new();
    for run in runs.iter().filter(is_routine) {
        let cpu = run.info.machine.cpu.as_deref().unwrap_or("an unknown CPU");
        for adapter in run.info.adapters() {
            match histories
                .iter_mut()
                .find(|known| known.cpu == cpu && known.adapter.is_same_as(adapter))
            {
                Some(history) => history.runs.push(run),
                None => {
                    histories.push(History { cpu, adapter, runs: vec![run], series: Vec::new() })
                }
            }
        }
    }
    for history in &mut histories {
        history.runs.drain(..history.runs.len().saturating_sub(MOST_RUNS));
        history.series = series(&history.runs, history.adapter);
    }
    histories
}

fn series<'a>(runs: &[&'a Listed], adapter: &Adapter) -> Vec<Series<'a>> {
    let mut variants: BTreeMap<&Name, Vec<_>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        for row in run
            .tables
            .summary
            .iter()
            .filter(|row| row.backend == adapter.backend && row.side.is_subject())
        {
            variants.entry(&row.variant).or_default().push((index, row));
        }
    }
    let series = variants.into_iter().map(|(variant, points)| {
        // Noise grows with the time, so shifts are sought in its logarithm.
        let logs: Vec<f64> = points.iter().map(|(_, row)| libm::log(row.frame_ms)).collect();
        let levels = levels(&logs, libm::log1p(LEAST_SHIFT))
            .into_iter()
            .map(|level| Level { value: libm::exp(level.value), ..level });
        Series { variant, points, levels: levels.collect() }
    });
    series.collect()
}

impl History<'_> {
    /// Whether this history took over from `older`, as after an update of the driver.
    pub fn succeeds(&self, older: &Self) -> bool {
        // Mesa puts versions in brackets after an adapter's name.
        let device = |history: &Self| {
            (history.adapter.backend, history.adapter.name.split(" (").next().map(str::to_owned))
        };
        self.cpu == older.cpu
            && device(self) == device(older)
            && older.runs.last().is_some_and(|last| last.info.id < self.runs[0].info.id)
    }
}
