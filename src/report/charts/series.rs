//! A figure of each arm along the scene's timeline.

use plotters::prelude::RGBColor;

use super::canvas::{self, AXIS, Axis, BLUE, LEGEND, ORANGE};
use super::timeline::thinned;
use super::{Chart, Data};
use crate::record::Observation;

const PANEL: u32 = 84;

/// Points of frames and values.
type Line = (&'static str, RGBColor, fn(&Observation) -> Vec<(f64, f64)>);

pub(super) fn joints(data: &Data<'_>) -> Option<Chart> {
    let caption =
        "Bodies take turns to be posed, so that no frame has much more of the work than the next.";
    let line: Line = ("joints evaluated", BLUE, |seen| {
        let frames = seen.activity.iter().zip(0..).filter(|_| seen.crowd.is_some());
        frames.map(|(activity, frame)| (frame.into(), activity.joints.into())).collect()
    });
    chart(data, "joints", "Joints evaluated in each frame", caption, &[line])
}

pub(super) fn quality(data: &Data<'_>) -> Option<Chart> {
    let caption = "Error is against the baseline. A pop is the worst 32×32 tile between a frame and the same frame with the choices of the one before.";
    let error: Line = ("FLIP where instances are", BLUE, |seen| {
        let frames = seen.paths.iter().take(1).flat_map(|path| &path.frames);
        frames.map(|score| (score.frame.into(), score.covered.unwrap_or(0.0))).collect()
    });
    let pop: Line = ("pop", ORANGE, |seen| {
        let pops = seen.pops.iter().flat_map(|pops| pops.frames.iter().chain(&pops.between));
        let mut pops = Vec::from_iter(pops.map(|(frame, pop)| (f64::from(*frame), *pop)));
        pops.sort_by(|a, b| a.0.total_cmp(&b.0));
        pops
    });
    chart(data, "path", "Image error and popping along the path", caption, &[error, pop])
}

/// One panel for each arm that has points, all on one scale.
fn chart(
    data: &Data<'_>,
    name: &str,
    title: &str,
    caption: &'static str,
    lines: &[Line],
) -> Option<Chart> {
    let arms = data.standings.iter().filter_map(|row| {
        let seen = data.run.observation(&row.summary.arm())?;
        let points: Vec<_> = lines.iter().map(|(.., points)| points(seen)).collect();
        points.iter().any(|points| points.len() > 1).then(|| (row.label(), points))
    });
    let (labels, arms): (Vec<_>, Vec<_>) = arms.unzip();
    let all = || arms.iter().flatten().flatten();
    let height = LEGEND + PANEL * arms.len() as u32 + AXIS;
    (!arms.is_empty()).then(|| {
        data.chart(name, title, caption, height, |area| {
            let area = canvas::legend(
                area,
                &Vec::from_iter(lines.iter().map(|(name, color, _)| (*name, *color))),
            )?;
            for (points, (area, x_name)) in
                arms.iter().zip(canvas::panels(&area, &labels, PANEL, "frame of the timeline")?)
            {
                let x = Axis {
                    name: x_name,
                    range: canvas::from_zero(all().map(|(frame, _)| *frame), 1.0),
                    ticks: 10,
                };
                let y = Axis {
                    name: "",
                    range: canvas::from_zero(all().map(|(_, value)| *value), 1.1),
                    ticks: 3,
                };
                let plot = canvas::plot(&area, 60, x, y)?;
                for (points, (_, color, _)) in points.iter().zip(lines) {
                    canvas::line(&plot, thinned(points, points.len()), color)?;
                }
            }
            Ok(())
        })
    })
}
