//! One row of bars for each arm, from the tables.

use plotters::prelude::RGBColor;

use super::canvas::{
    self, AXIS, Area, Axis, BLUE, Drawn, GREEN, GREY, INK, LEGEND, ORANGE, SKY, WIDTH,
};
use super::{Chart, Data};
use crate::report::numbers::figure;
use crate::report::overview::Standing;

type Figure = fn(&Standing<'_>) -> Option<f64>;

/// Figures that are stacked, and named by a legend if there are several.
struct Stack<'a> {
    axis: &'a str,
    parts: &'a [(&'a str, RGBColor, Figure)],
    /// A line across all rows.
    mark: Option<(&'a str, f64)>,
}

pub(super) fn stages(data: &Data<'_>) -> Option<Chart> {
    let caption = "Update and submit are the CPU's share, and can be too thin to see. Wait is the block until the GPU is done.";
    let stack = Stack {
        axis: "mean ms a frame",
        parts: &[
            ("update", ORANGE, |row| Some(row.summary.update_ms)),
            ("submit", BLUE, |row| Some(row.summary.submit_ms)),
            ("wait", SKY, |row| Some(row.summary.wait_ms)),
        ],
        mark: Some(("refresh budget", data.budget_ms)),
    };
    chart(data, "stages", "Where the time goes", caption, &stack, None)
}

pub(super) fn passes(data: &Data<'_>) -> Option<Chart> {
    data.standings.iter().find_map(|row| row.summary.shadow_gpu_ms)?;
    let parts: [(_, _, Figure); 2] = [
        ("shadows", BLUE, |row| row.summary.shadow_gpu_ms),
        ("scene", SKY, |row| row.summary.scene_gpu_ms),
    ];
    let stack = Stack { axis: "mean GPU ms a frame", parts: &parts, mark: None };
    chart(
        data,
        "passes",
        "GPU time by pass",
        "Between the timestamps at the ends of each pass.",
        &stack,
        None,
    )
}

pub(super) fn counts(data: &Data<'_>) -> Option<Chart> {
    let caption = "What a frame submits after culling, in all passes, as a mean over the timeline.";
    let triangles = Stack {
        axis: "triangles",
        parts: &[("", SKY, |row| Some(row.summary.triangles))],
        mark: None,
    };
    chart(
        data,
        "counts",
        "Triangles and draws",
        caption,
        &triangles,
        Some(("draw calls", |row| Some(row.summary.draws))),
    )
}

pub(super) fn levels(data: &Data<'_>) -> Option<Chart> {
    let caption =
        "Instances in view at each level, and those out of view, as means over the timeline.";
    let parts: [(_, _, Figure); 5] = [
        ("level 0", ORANGE, |row| row.summary.level_0),
        ("level 1", GREEN, |row| row.summary.level_1),
        ("level 2", BLUE, |row| row.summary.level_2),
        ("level 3 and coarser", SKY, |row| row.summary.level_3),
        ("culled", GREY, |row| row.summary.culled),
    ];
    let stack = Stack { axis: "instances", parts: &parts, mark: None };
    chart(
        data,
        "levels",
        "Levels and culling",
        caption,
        &stack,
        Some(("switches a frame", |row| row.summary.switches)),
    )
}

pub(super) fn animation(data: &Data<'_>) -> Option<Chart> {
    let caption = "Animate is clocks, root motion, tracks and the hierarchy. Skin is making the palettes and uploading them.";
    let parts: [(_, _, Figure); 2] = [
        ("animate", ORANGE, |row| row.summary.animate_ms),
        ("skin", BLUE, |row| row.summary.skin_ms),
    ];
    let stack = Stack { axis: "mean CPU ms a frame", parts: &parts, mark: None };
    chart(
        data,
        "animation",
        "What animation costs",
        caption,
        &stack,
        Some(("joints evaluated", |row| row.summary.joints)),
    )
}

pub(super) fn joint_error(data: &Data<'_>) -> Option<Chart> {
    let caption =
        "How far the joints in the picture are from where every track at full rate would put them.";
    let worst = Stack {
        axis: "worst joint, in pixels",
        parts: &[("", SKY, |row| row.quality?.joint_error_max_px)],
        mark: None,
    };
    chart(
        data,
        "joint-error",
        "Joint error",
        caption,
        &worst,
        Some(("mean", |row| row.quality?.joint_error_px)),
    )
}

/// `None` if no arm has the figures. `aside` gets a narrower plot of its own.
fn chart(
    data: &Data<'_>,
    name: &str,
    title: &str,
    caption: &'static str,
    stack: &Stack<'_>,
    aside: Option<(&str, Figure)>,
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
            let Some((axis, figure)) = aside else {
                return stack.draw(&area, data, &data.labels());
            };
            let (left, right) = area.split_horizontally(WIDTH * 7 / 10);
            stack.draw(&left, data, &data.labels())?;
            Stack { axis, parts: &[("", SKY, figure)], mark: None }.draw(&right, data, &[])
        },
    ))
}

impl Stack<'_> {
    fn total(&self, row: &Standing<'_>) -> Option<f64> {
        self.parts.iter().filter_map(|(.., figure)| figure(row)).reduce(|sum, part| sum + part)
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
            for (_, color, figure) in self.parts {
                let start = end;
                end += figure(standing).unwrap_or(0.0);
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
