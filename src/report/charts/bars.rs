//! One row of bars for each arm, from the tables.

use plotters::prelude::RGBColor;

use super::canvas::{
    self, AXIS, Area, Axis, BLUE, Drawn, GREEN, GREY, INK, LEGEND, ORANGE, SKY, WIDTH,
};
use super::{Chart, Data};
use crate::metric::{Breakdown, Metric};
use crate::report::numbers::figure;
use crate::report::overview::Standing;

type Value = Box<dyn Fn(&Standing<'_>) -> Option<f64>>;

/// Values that are stacked, and named by a legend if there are several.
struct Stack {
    axis: &'static str,
    parts: Vec<(&'static str, RGBColor, Value)>,
    /// A line across all rows.
    mark: Option<(&'static str, f64)>,
}

impl Stack {
    fn single(axis: &'static str, value: impl Fn(&Standing<'_>) -> Option<f64> + 'static) -> Self {
        Self { axis, parts: vec![("", SKY, Box::new(value))], mark: None }
    }

    fn of_metric(axis: &'static str, metric: Metric) -> Self {
        Self::single(axis, move |row| row.summary.mean(metric))
    }

    fn of_parts(axis: &'static str, breakdown: Breakdown) -> Self {
        let colors = [ORANGE, BLUE, SKY, GREEN, GREY].into_iter().cycle();
        let parts = breakdown.parts().zip(colors).map(|(metric, color)| {
            let value: Value = Box::new(move |row| row.summary.mean(metric));
            (metric.row().label, color, value)
        });
        Self { axis, parts: parts.collect(), mark: None }
    }
}

pub(super) fn stages(data: &Data<'_>) -> Option<Chart> {
    let caption = "Update and submit are the CPU's share, and can be too thin to see. Wait is the block until the GPU is done.";
    let mark = Some(("refresh budget", 1000.0 / data.run.experiment.settings.render.refresh_hz));
    let stack = Stack { mark, ..Stack::of_parts("mean ms a frame", Breakdown::Stages) };
    chart(data, "stages", "Where the time goes", caption, stack, None)
}

pub(super) fn passes(data: &Data<'_>) -> Option<Chart> {
    data.standings.iter().find_map(|row| row.summary.mean(Metric::ShadowGpu))?;
    let caption = "Between the timestamps at the ends of each pass.";
    let stack = Stack::of_parts("mean GPU ms a frame", Breakdown::Passes);
    chart(data, "passes", "GPU time by pass", caption, stack, None)
}

pub(super) fn counts(data: &Data<'_>) -> Option<Chart> {
    let caption = "What a frame submits after culling, in all passes, as a mean over the timeline.";
    let triangles = Stack::of_metric("triangles", Metric::Triangles);
    let draws = Stack::of_metric("draw calls", Metric::Draws);
    chart(data, "counts", "Triangles and draws", caption, triangles, Some(draws))
}

pub(super) fn levels(data: &Data<'_>) -> Option<Chart> {
    let caption =
        "Instances in view at each level, and those out of view, as means over the timeline.";
    let stack = Stack::of_parts("instances", Breakdown::Levels);
    let switches = Stack::of_metric("switches a frame", Metric::Switches);
    chart(data, "levels", "Levels and culling", caption, stack, Some(switches))
}

pub(super) fn animation(data: &Data<'_>) -> Option<Chart> {
    let caption = "Animate is clocks, root motion, tracks and the hierarchy. Skin is making the palettes and uploading them.";
    let stack = Stack::of_parts("mean CPU ms a frame", Breakdown::Animation);
    let joints = Stack::of_metric("joints evaluated", Metric::Joints);
    chart(data, "animation", "What animation costs", caption, stack, Some(joints))
}

pub(super) fn joint_error(data: &Data<'_>) -> Option<Chart> {
    let caption =
        "How far the joints in the picture are from where every track at full rate would put them.";
    let worst = Stack::single("worst joint, in pixels", |row| row.quality?.joint_error_max_px);
    let mean = Stack::single("mean", |row| row.quality?.joint_error_px);
    chart(data, "joint-error", "Joint error", caption, worst, Some(mean))
}

/// `None` if no arm has the figures. `aside` gets a narrower plot of its own.
fn chart(
    data: &Data<'_>,
    name: &str,
    title: &str,
    caption: &'static str,
    stack: Stack,
    aside: Option<Stack>,
) -> Option<Chart> {
    data.standings.iter().find_map(|row| stack.total(row))?;
    let legend = if stack.parts.len() > 1 { LEGEND } else { 0 };
    Some(data.chart(
        name,
        title,
        caption,
        legend + 32 * data.standings.len() as u32 + AXIS,
        |area| {
            let mut entries: Vec<_> =
                stack.parts.iter().map(|(name, color, _)| (*name, *color)).collect();
            entries.extend(
                stack
                    .mark
                    .filter(|(_, at)| stack.range(data).contains(at))
                    .map(|(name, _)| (name, INK)),
            );
            let area = if legend > 0 { canvas::legend(area, &entries)? } else { area.clone() };
            let Some(aside) = aside else {
                return stack.draw(&area, data, &data.labels());
            };
            let (left, right) = area.split_horizontally(WIDTH * 7 / 10);
            stack.draw(&left, data, &data.labels())?;
            aside.draw(&right, data, &[])
        },
    ))
}

impl Stack {
    fn total(&self, row: &Standing<'_>) -> Option<f64> {
        self.parts.iter().filter_map(|(.., value)| value(row)).reduce(|sum, part| sum + part)
    }

    fn range(&self, data: &Data<'_>) -> std::ops::Range<f64> {
        canvas::from_zero(data.standings.iter().filter_map(|row| self.total(row)), 1.25)
    }

    fn draw(&self, area: &Area<'_>, data: &Data<'_>, labels: &[String]) -> Drawn {
        let axis = Axis {
            name: self.axis,
            range: self.range(data),
            ticks: if labels.is_empty() { 4 } else { 6 },
        };
        let plot = canvas::rows(area, data.standings.len(), labels, axis)?;
        for (row, standing) in data.standings.iter().enumerate() {
            let Some(total) = self.total(standing) else { continue };
            let mut end = 0.0;
            for (_, color, value) in &self.parts {
                let start = end;
                end += value(standing).unwrap_or(0.0);
                if end > start {
                    canvas::bar(&plot, row, start..end, *color)?;
                }
            }
            // A label that the mark would cross goes past it.
            let label_ends = total + plot.x_range().end * 0.06;
            let at = self
                .mark
                .map(|(_, at)| at)
                .filter(|at| (total..label_ends).contains(at))
                .unwrap_or(total);
            canvas::note(&plot, (at, -(row as f64)), &figure(total))?;
        }
        self.mark.map_or(Ok(()), |(_, at)| canvas::upright(&plot, at, INK))
    }
}
