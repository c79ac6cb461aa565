//! A histogram of each arm's frame times.

use plotters::prelude::{Color, Rectangle};

use super::canvas::{self, AXIS, Axis, INK, LEGEND, ORANGE, RED, SKY};
use super::{Chart, Data};
use crate::analysis::stats::histogram;
use crate::analysis::timings::Metric;

const BINS: usize = 150;

pub(super) fn chart(data: &Data<'_>) -> Chart {
    let caption = "Every recorded frame. Each row is scaled to its own peak, and the last bar takes all frames beyond it.";
    let count = data.standings.len();
    data.chart(
        "distribution",
        "Frame-time distributions",
        caption,
        LEGEND + 48 * count as u32 + AXIS,
        |area| {
            let marks = [("median", INK), ("95th percentile", ORANGE), ("99th percentile", RED)];
            let area = canvas::legend(area, &marks)?;
            let range =
                canvas::from_zero(data.standings.iter().map(|row| row.summary.frame_p99_ms), 1.1);
            let step = range.end / BINS as f64;
            let plot = canvas::rows(
                &area,
                count,
                &data.labels(),
                Axis { name: "ms a frame", range: range.clone(), ticks: 10 },
            )?;
            for (row, summary) in data.standings.iter().map(|row| row.summary).enumerate() {
                let (arm, floor) = (summary.arm(), -(row as f64) - 0.3);
                let times = data
                    .timings
                    .recorded(&arm)
                    .filter_map(|sample| Metric::Frame.milliseconds(sample));
                let bins = histogram(times, range.end, BINS);
                let peak = bins.iter().copied().max().unwrap_or(1) as f64;
                for (bin, frames) in bins.into_iter().enumerate().filter(|(_, frames)| *frames > 0)
                {
                    // A lone hitch must stay visible.
                    let top = floor + (0.72 * frames as f64 / peak).max(0.04);
                    let corners = [(bin as f64 * step, top), ((bin + 1) as f64 * step, floor)];
                    plot.plotting_area().draw(&Rectangle::new(corners, SKY.filled()))?;
                }
                for (time, (_, color)) in
                    [summary.frame_p50_ms, summary.frame_p95_ms, summary.frame_p99_ms]
                        .into_iter()
                        .zip(marks)
                {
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
