//! A run's charts, as SVG that needs no installed font to be laid out.

mod bars;
mod canvas;
mod distribution;
mod ratios;
mod residuals;
mod response;
mod series;
mod timeline;
mod tradeoff;
pub mod trend;

use super::overview::{Standing, standings};
use crate::analysis::timings::Timings;
use crate::analysis::{Tables, raycast};
use crate::experiment::Backend;
use crate::record::{Adapter, Purpose, Run};

/// Further placements are in `residuals.csv`.
const MOST_PLACEMENTS: usize = 8;

pub struct Chart {
    pub file: String,
    /// `None` for a chart that holds for all.
    pub backend: Option<Backend>,
    pub title: String,
    /// How to read it.
    pub caption: &'static str,
    pub svg: String,
}

/// What the charts of one backend are drawn from.
struct Data<'a> {
    run: &'a Run,
    adapter: &'a Adapter,
    standings: Vec<Standing<'a>>,
    timings: &'a Timings<'a>,
    budget_ms: f64,
    quick: bool,
}

impl Data<'_> {
    fn labels(&self) -> Vec<String> {
        self.standings.iter().map(Standing::label).collect()
    }

    fn chart(
        &self,
        name: &str,
        title: &str,
        caption: &'static str,
        height: u32,
        draw: impl FnOnce(&canvas::Area<'_>) -> canvas::Drawn,
    ) -> Chart {
        let subtitle = format!("{}{}", self.adapter, if self.quick { "; a quick run" } else { "" });
        Chart {
            file: format!("{name}-{}.svg", self.adapter.backend),
            backend: Some(self.adapter.backend),
            title: title.to_owned(),
            caption,
            svg: canvas::svg(title, &subtitle, height, draw),
        }
    }
}

pub fn all(run: &Run, tables: &Tables) -> Vec<Chart> {
    let timings = Timings::new(&run.samples);
    let mut charts = Vec::new();
    for adapter in run.info.adapters() {
        let data = Data {
            run,
            adapter,
            standings: standings(tables, adapter.backend),
            timings: &timings,
            budget_ms: 1000.0 / run.experiment.settings.render.refresh_hz,
            quick: run.info.quick,
        };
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
