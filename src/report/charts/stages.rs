//! Mean frame time, stacked by stage.

use super::canvas::{self, AXIS, Axis, BLUE, INK, LEGEND, ORANGE, SKY};
use super::{Chart, Data};
use crate::report::numbers::figure;

pub(super) fn chart(data: &Data<'_>) -> Chart {
    let caption = "Update and submit are the CPU's share, and can be too thin to see. Wait is the block until the GPU is done.";
    let count = data.standings.len();
    data.chart(
        "stages",
        "Where the time goes",
        caption,
        LEGEND + 32 * count as u32 + AXIS,
        |area| {
            let range =
                canvas::from_zero(data.standings.iter().map(|row| row.summary.frame_ms), 1.12);
            let mut entries = vec![("update", ORANGE), ("submit", BLUE), ("wait", SKY)];
            entries.extend(range.contains(&data.budget_ms).then_some(("refresh budget", INK)));
            let area = canvas::legend(area, &entries)?;
            let plot = canvas::rows(
                &area,
                count,
                &data.labels(),
                Axis { name: "mean ms a frame", range, ticks: 10 },
            )?;
            canvas::upright(&plot, data.budget_ms, INK)?;
            for (row, summary) in data.standings.iter().map(|row| row.summary).enumerate() {
                let mut end = 0.0;
                for (time, (_, color)) in
                    [summary.update_ms, summary.submit_ms, summary.wait_ms].iter().zip(&entries)
                {
                    canvas::bar(&plot, row, end..end + time, *color)?;
                    end += time;
                }
                canvas::note(&plot, (end, -(row as f64)), &figure(summary.frame_ms))?;
            }
            Ok(())
        },
    )
}
