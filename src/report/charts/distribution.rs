//! A histogram of each arm's frame times.

use plotters::prelude::{Color, RGBColor, Rectangle};

use super::canvas::{self, AXIS, Axis, INK, LEGEND, ORANGE, RED, SKY};
use super::{Chart, Data};
use crate::analysis::stats::histogram;
use crate::metric::{Metric, Statistic};

const BINS: usize = 150;
const MARKS: [(&str, RGBColor, Statistic); 3] = [
    ("median", INK, Statistic::P50),
    ("95th percentile", ORANGE, Statistic::P95),
    ("99th percentile", RED, Statistic::P99),
];

pub(super) fn chart(data: &Data<'_>) -> Chart {
    let caption = "Every recorded frame. Each row is scaled to its own peak, and the last bar takes all frames beyond it.";
    let count = data.standings.len();
    data.chart(
        "distribution",
        "Frame-time distributions",
        caption,
        LEGEND + 48 * count as u32 + AXIS,
        |area| {
            let area = canvas::legend(area, &MARKS.map(|(name, color, _)| (name, color)))?;
            let p99 = Metric::Frame.figure(Statistic::P99);
            let ends = data.standings.iter().filter_map(|row| row.summary.get(p99));
            let range = canvas::from_zero(ends, 1.1);
            let step = range.end / BINS as f64;
            let plot = canvas::rows(
                &area,
                count,
                &data.labels(),
                Axis { name: "ms a frame", range: range.clone(), ticks: 10 },
            )?;
            for (row, summary) in data.standings.iter().map(|row| row.summary).enumerate() {
                let (arm, floor) = (summary.arm(), -(row as f64) - 0.3);
                let times = data.timings.recorded(&arm).map(|sample| sample.readings.frame_ms());
                let bins = histogram(times, range.end, BINS);
                let peak = bins.iter().copied().max().unwrap_or(1) as f64;
                for (bin, frames) in bins.into_iter().enumerate().filter(|(_, frames)| *frames > 0)
                {
                    // A lone hitch must stay visible.
                    let top = floor + (0.72 * frames as f64 / peak).max(0.04);
                    let corners = [(bin as f64 * step, top), ((bin + 1) as f64 * step, floor)];
                    plot.plotting_area().draw(&Rectangle::new(corners, SKY.filled()))?;
                }
                for (_, color, statistic) in MARKS {
                    let Some(time) = summary.get(Metric::Frame.figure(statistic)) else { continue };
                    canvas::line(
                        &plot,
                        [(time, floor), (time, floor - 0.17)],
                        color.stroke_width(2),
                    )?;
                }
            }
            Ok(())
        },
    )
}
