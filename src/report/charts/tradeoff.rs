//! Frame time against image error.

use plotters::prelude::{Circle, Color, EmptyElement, PathElement, Text};

use super::canvas::{self, Axis, BLUE, Drawn, GREY, LEGEND, ORANGE, Plot};
use super::{Chart, Data};
use crate::report::overview::Standing;

const LINE_HEIGHT: i32 = 15;
/// Past this many variants, only those on the front are named.
const MOST_LABELS: usize = 20;

pub(super) fn chart(data: &Data<'_>) -> Option<Chart> {
    let points = data
        .standings
        .iter()
        .filter_map(|row| Some((row, (row.flip_covered()?, row.summary.frame_ms))));
    let mut points: Vec<_> = points.collect();
    // The front is drawn last, so that no other point covers it.
    points.sort_by_key(|(row, _)| row.is_on_front());
    let caption = "Lower is faster, and further left is closer to the baseline's picture. No variant of the same scene beats one on the Pareto front in time, error, popping and memory at once.";
    let height = LEGEND + 300.max(80 + 18 * points.len().min(MOST_LABELS) as u32);
    (points.len() > 1).then(|| {
        data.chart("tradeoff", "Time against image error", caption, height, |area| {
            let errors = canvas::from_zero(points.iter().map(|(_, (error, _))| *error), 1.3);
            let times = canvas::from_zero(points.iter().map(|(_, (_, time))| *time), 1.15);
            let x = Axis { name: "FLIP error where instances are", range: errors, ticks: 10 };
            let y = Axis { name: "mean ms a frame", range: times, ticks: 6 };
            let area = canvas::legend(area, &[("on the Pareto front", ORANGE), ("off it", BLUE)])?;
            labelled(&canvas::plot(&area, 60, x, y)?, &points)
        })
    })
}

/// Each label takes the nearest line to its point where it covers no point and no other label.
fn labelled(plot: &Plot<'_, '_>, points: &[(&Standing<'_>, (f64, f64))]) -> Drawn {
    let (columns, lines) = plot.plotting_area().get_pixel_range();
    let pixels = points.iter().map(|(_, point)| plot.backend_coord(point));
    let mut taken: Vec<_> = pixels.clone().map(|(x, y)| (x - 5..x + 5, y)).collect();
    let mut room = MOST_LABELS;
    for ((row, point), (x, y)) in points.iter().zip(pixels) {
        let dot = Circle::new((0, 0), 5, if row.is_on_front() { ORANGE } else { BLUE }.filled());
        if room == 0 || points.len() > MOST_LABELS && !row.is_on_front() {
            plot.plotting_area().draw(&(EmptyElement::at(*point) + dot))?;
            continue;
        }
        room -= 1;
        let label = canvas::shortened(&row.label());
        let width = canvas::text_width(&label);
        let start = if x + 12 + width < columns.end { 12 } else { -12 - width };
        let span = x + start..x + start + width;
        let is_free = |shift: &i32| {
            let clear = |(other, line): &(std::ops::Range<i32>, i32)| {
                (line - y - shift).abs() >= LINE_HEIGHT
                    || other.end <= span.start
                    || span.end <= other.start
            };
            (lines.start + 6..lines.end - 6).contains(&(y + shift)) && taken.iter().all(clear)
        };
        let shift =
            (0..lines.len() as i32).flat_map(|shift| [-shift, shift]).find(is_free).unwrap_or(0);
        taken.push((span, y + shift));
        let leader = PathElement::new([(0, 0), (start.clamp(-10, 10), shift)], GREY);
        let text = Text::new(label, (start, shift), canvas::font(14));
        plot.plotting_area().draw(&(EmptyElement::at(*point) + leader + dot + text))?;
    }
    Ok(())
}
