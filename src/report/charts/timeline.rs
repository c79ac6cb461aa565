//! Each arm's frame times in the order drawn, trial after trial.

use plotters::prelude::RGBColor;

use super::canvas::{self, AXIS, Area, Axis, BLUE, Drawn, GREY, LEGEND, ORANGE};
use super::{Chart, Data};
use crate::analysis::timings::TrialFrames;
use crate::record::Sample;

const PANEL: u32 = 96;
/// About one for each pixel across.
const MOST_COLUMNS: usize = 800;

pub(super) fn chart(data: &Data<'_>) -> Chart {
    let caption = "Under a still camera, a step between trials or a slope within one is the machine changing.";
    let count = data.standings.len() as u32;
    data.chart(
        "timeline",
        "Frames over time, by trial",
        caption,
        LEGEND + PANEL * count + AXIS,
        |area| {
            let entries = [("warm-up", GREY), ("odd trials", BLUE), ("even trials", ORANGE)];
            let panels = canvas::panels(
                &canvas::legend(area, &entries)?,
                &data.labels(),
                PANEL,
                "frames drawn",
            )?;
            for (standing, (area, x_name)) in data.standings.iter().zip(panels) {
                let arm = standing.summary.arm();
                let trials: Vec<_> = data.timings.trials(&arm).map(|(_, trial)| trial).collect();
                panel(&area, &trials, x_name)?;
            }
            Ok(())
        },
    )
}

fn panel(area: &Area<'_>, trials: &[&TrialFrames<'_>], x_name: &str) -> Drawn {
    let mut drawn = 0.0;
    let mut points = |samples: &[&Sample]| -> Vec<(f64, f64)> {
        let points = samples.iter().map(|sample| {
            drawn += f64::from(sample.mean_of.unwrap_or(1));
            (drawn, sample.readings.frame_ms())
        });
        points.collect()
    };
    let mut lines: Vec<(RGBColor, Vec<(f64, f64)>)> = Vec::new();
    for (trial, color) in trials.iter().zip([BLUE, ORANGE].into_iter().cycle()) {
        lines.extend([(GREY, points(&trial.warmup)), (color, points(&trial.recorded))]);
    }
    let all = || lines.iter().flat_map(|(_, points)| points);
    let x = Axis { name: x_name, range: canvas::from_zero([drawn], 1.0), ticks: 10 };
    let y =
        Axis { name: "ms", range: canvas::from_zero(all().map(|(_, time)| *time), 1.05), ticks: 4 };
    let plot = canvas::plot(area, 60, x, y)?;
    for (color, points) in lines.iter().filter(|(_, points)| !points.is_empty()) {
        canvas::line(&plot, thinned(points, all().count()), color)?;
    }
    Ok(())
}

/// Part of a line that has `total` points across the plot.
pub(super) fn thinned(points: &[(f64, f64)], total: usize) -> Vec<(f64, f64)> {
    match total.div_ceil(MOST_COLUMNS) {
        ..=1 => points.to_vec(),
        per_column => points.chunks(per_column).flat_map(extremes).collect(),
    }
}

/// The lowest and the highest point, so that thinning hides no hitch.
fn extremes(points: &[(f64, f64)]) -> [(f64, f64); 2] {
    let times = || points.iter().map(|(_, time)| *time);
    let x = points[0].0;
    [(x, times().fold(f64::INFINITY, f64::min)), (x, times().fold(0.0, f64::max))]
}
