//! Frame-time ratios, with their intervals.

use plotters::prelude::{Circle, Color, Rectangle};

use super::canvas::{self, AXIS, Axis, BLUE, GREY, INK, LEGEND, PALE, RED, WIDTH};
use super::{Chart, Data};
use crate::analysis::comparison::Change;
use crate::report::overview::interval;

/// For the figures to the right of the plot.
const FIGURES: u32 = 250;

pub(super) fn chart(data: &Data<'_>) -> Option<Chart> {
    let compared = data.standings.iter().filter_map(|row| Some((row.label(), row.comparison?)));
    let (labels, rows): (Vec<_>, Vec<_>) = compared.unzip();
    let most = 1.0 + rows.first()?.margin;
    let caption = "A variant is faster or slower only if its whole interval is outside the margin, and the same only if it is all inside.";
    let row_height = 32;
    let height = LEGEND + row_height * rows.len() as u32 + AXIS;
    Some(data.chart("ratios", "Frame time against the baseline", caption, height, |area| {
        let area = canvas::legend(
            area,
            &[
                ("margin", PALE),
                ("faster", BLUE),
                ("slower", RED),
                ("same", INK),
                ("inconclusive", GREY),
            ],
        )?;
        // An interval from very few trials can be so wide that it would squash the rest.
        let ends = rows.iter().flat_map(|row| {
            [row.low, row.high].map(|end| end.unwrap_or(row.ratio).min(3.0 * row.ratio))
        });
        let (low, high) =
            ends.fold((most.recip(), most), |(low, high), end| (low.min(end), high.max(end)));
        let pad = ((high - low) * 0.06).max(0.005);
        let (left, right) = area.split_horizontally(WIDTH - FIGURES);
        let x = Axis {
            name: "ratio of mean frame times",
            range: (low - pad).max(0.0)..high + pad,
            ticks: 8,
        };
        let plot = canvas::rows(&left, rows.len(), &labels, x)?;
        let band = [(most.recip(), plot.y_range().end), (most, plot.y_range().start)];
        plot.plotting_area().draw(&Rectangle::new(band, PALE.filled()))?;
        canvas::upright(&plot, 1.0, GREY)?;
        for (index, row) in (0..).zip(&rows) {
            let color = match row.verdict {
                Change::Faster => BLUE,
                Change::Slower => RED,
                Change::Same => INK,
                Change::Inconclusive => GREY,
            };
            let y = -f64::from(index);
            if let Some((low, high)) = row.low.zip(row.high) {
                canvas::line(
                    &plot,
                    [(low, y), (high.min(plot.x_range().end), y)],
                    color.stroke_width(3),
                )?;
            }
            plot.plotting_area().draw(&Circle::new((row.ratio, y), 4, color.filled()))?;
            let middle = (index * row_height + row_height / 2) as i32;
            right.draw_text(
                &format!("{} {}", interval(row), row.verdict),
                &canvas::font(14),
                (0, middle),
            )?;
        }
        Ok(())
    }))
}
