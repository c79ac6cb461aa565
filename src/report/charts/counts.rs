//! Triangles and draw calls.

use super::canvas::{self, AXIS, Area, Axis, Drawn, SKY, WIDTH};
use super::{Chart, Data};
use crate::report::numbers::figure;

pub(super) fn chart(data: &Data<'_>) -> Chart {
    let caption = "What a frame submits after culling, with the ground and the sky, as a mean over the timeline.";
    data.chart(
        "counts",
        "Triangles and draws",
        caption,
        32 * data.standings.len() as u32 + AXIS,
        |area| {
            let (left, right) = area.split_horizontally(WIDTH * 7 / 10);
            let summaries = || data.standings.iter().map(|row| row.summary);
            bars(
                &left,
                "triangles",
                &data.labels(),
                summaries().map(|row| row.triangles).collect(),
            )?;
            bars(&right, "draw calls", &[], summaries().map(|row| row.draws).collect())
        },
    )
}

fn bars(area: &Area<'_>, name: &str, labels: &[String], values: Vec<f64>) -> Drawn {
    let range = canvas::from_zero(values.iter().copied(), 1.22);
    let plot = canvas::rows(area, values.len(), labels, Axis { name, range, ticks: 5 })?;
    for (row, value) in values.into_iter().enumerate() {
        canvas::bar(&plot, row, 0.0..value, SKY)?;
        canvas::note(&plot, (value, -(row as f64)), &figure(value))?;
    }
    Ok(())
}
