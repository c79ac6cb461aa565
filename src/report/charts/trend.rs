//! Each variant's frame time from run to run, with its levels.

use plotters::prelude::{Circle, Color};

use super::canvas::{self, AXIS, Axis, BLUE, LEGEND, ORANGE, RED, SKY};
use crate::metric::Metric;
use crate::report::numbers::counted;
use crate::report::trends::History;

const PANEL: u32 = 120;

pub fn svg(experiment: &str, history: &History<'_>) -> String {
    let date = |run: usize| history.runs[run].info.started.split('T').next().unwrap_or_default();
    let count = history.runs.len();
    let x_name =
        format!("{} in order, from {} to {}", counted(count, "run"), date(0), date(count - 1));
    let subtitle = format!("{}; driver {}", history.adapter, history.adapter.driver);
    let height = LEGEND + PANEL * history.series.len() as u32 + AXIS;
    canvas::svg(&format!("{experiment} on {}", history.cpu), &subtitle, height, |area| {
        let area = canvas::legend(
            area,
            &[
                ("a run's mean frame time", SKY),
                ("with other counts than its level began with", ORANGE),
                ("level", BLUE),
                ("shift", RED),
            ],
        )?;
        let titles: Vec<_> =
            history.series.iter().map(|series| series.variant.to_string()).collect();
        for (series, (panel, x_name)) in
            history.series.iter().zip(canvas::panels(&area, &titles, PANEL, &x_name)?)
        {
            let points: Vec<_> =
                series.points.iter().map(|(run, row)| (*run as f64 + 1.0, row.frame_ms)).collect();
            let times = || points.iter().map(|(_, time)| *time);
            let range =
                times().fold(f64::INFINITY, f64::min) * 0.9..canvas::from_zero(times(), 1.1).end;
            let x = Axis { name: x_name, range: 0.5..count as f64 + 0.5, ticks: count.min(10) };
            let plot = canvas::plot(&panel, 60, x, Axis { name: "ms", range, ticks: 4 })?;
            for level in &series.levels {
                let counts = |at: usize| {
                    [Metric::Triangles, Metric::Draws].map(|of| series.points[at].1.mean(of))
                };
                for at in level.span.clone() {
                    let color = if counts(at) == counts(level.span.start) { SKY } else { ORANGE };
                    plot.plotting_area().draw(&Circle::new(
                        points[at],
                        if count < 100 { 3 } else { 2 },
                        color.filled(),
                    ))?;
                }
                let (start, end) =
                    (points[level.span.start].0 - 0.5, points[level.span.end - 1].0 + 0.5);
                canvas::line(
                    &plot,
                    [(start, level.value), (end, level.value)],
                    BLUE.stroke_width(2),
                )?;
                if level.span.start > 0 {
                    canvas::upright(&plot, start, RED)?;
                }
            }
        }
        Ok(())
    })
}
