//! A run's charts, as SVG that needs no installed font to be laid out.

mod bars;
mod canvas;
mod chart;
mod distribution;
mod ratios;
mod residuals;
mod response;
mod series;
mod timeline;
mod tradeoff;
pub(crate) mod trend;

pub(crate) use chart::Chart;
use chart::Data;

use super::overview::standings;
use crate::analysis::timings::Timings;
use crate::analysis::{Tables, raycast};
use crate::record::{Purpose, Run};

/// Further placements are in `residuals.csv`.
const MOST_PLACEMENTS: usize = 8;

pub fn all(run: &Run, tables: &Tables) -> Vec<Chart> {
    let timings = Timings::new(&run.samples);
    let mut charts = Vec::new();
    for adapter in run.info.adapters() {
        let data =
            Data { run, adapter, standings: standings(tables, adapter.backend), timings: &timings };
        if run.info.purpose == Purpose::Study {
            charts.extend(tradeoff::chart(&data));
        }
        charts.extend(response::charts(&data));
        charts.extend(ratios::chart(&data));
        let figures = [
            series::quality,
            bars::stages,
            bars::passes,
            bars::counts,
            bars::levels,
            bars::animation,
            series::joints,
            bars::joint_error,
        ];
        charts.extend(figures.iter().filter_map(|chart| chart(&data)));
        charts.extend([distribution::chart(&data), timeline::chart(&data)]);
    }
    let placements = raycast::placements(run).into_iter().take(MOST_PLACEMENTS).enumerate();
    charts.extend(
        placements
            .map(|(index, (variant, raycast))| residuals::chart(run, index, variant, raycast)),
    );
    charts
}
