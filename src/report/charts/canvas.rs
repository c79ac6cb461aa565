//! What all charts share: size, colours, text, axes and the legend.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::numbers::whole;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Plot<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub const WIDTH: u32 = 920;
const HEADING: u32 = 50;
/// The room under a plot for its axis.
pub const AXIS: u32 = 44;
pub const LEGEND: u32 = 26;
const LONGEST_LABEL: usize = 32;

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const RED: RGBColor = RGBColor(213, 94, 0);
pub const INK: RGBColor = RGBColor(28, 36, 48);
pub const GREY: RGBColor = RGBColor(150, 158, 168);
pub const PALE: RGBColor = RGBColor(230, 233, 237);
const SOFT: RGBColor = RGBColor(86, 97, 112);

pub fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(HPos::Left, VPos::Center))
}

/// A chart with a body of `height` pixels under its heading.
pub fn svg(
    title: &str,
    subtitle: &str,
    height: u32,
    draw: impl FnOnce(&Area<'_>) -> Drawn,
) -> String {
    let mut text = String::new();
    let paint = || {
        let root =
            SVGBackend::with_string(&mut text, (WIDTH, HEADING + height)).into_drawing_area();
        root.fill(&WHITE)?;
        root.draw_text(title, &font(21), (4, 14))?;
        root.draw_text(subtitle, &font(15).color(&SOFT), (4, 35))?;
        draw(&root.margin(HEADING, 0, 0, 0))?;
        root.present()
    };
    paint().expect("writing to memory");
    text
}

/// Draws a legend along the top, and returns the area under it.
pub fn legend<'a>(area: &Area<'a>, entries: &[(&str, RGBColor)]) -> Drawn<Area<'a>> {
    let mut x = 4;
    for (name, color) in entries {
        area.draw(&Rectangle::new([(x, 4), (x + 12, 16)], color.filled()))?;
        area.draw_text(name, &font(15), (x + 18, 11))?;
        x += 36 + text_width(name);
    }
    Ok(area.margin(LEGEND, 0, 0, 0))
}

/// A generous guess, in pixels. Most characters past Cyrillic are wide.
pub fn text_width(text: &str) -> i32 {
    text.chars().map(|c| if c < '\u{1100}' { 7 } else { 13 }).sum()
}

pub fn shortened(label: &str) -> String {
    let characters: Vec<char> = label.chars().collect();
    if characters.len() <= LONGEST_LABEL {
        return label.to_owned();
    }
    // Names in a series tend to differ at the end.
    let (start, end) =
        (&characters[..LONGEST_LABEL / 2], &characters[characters.len() + 1 - LONGEST_LABEL / 2..]);
    start.iter().chain(['…'].iter()).chain(end).collect()
}

/// The room that the longest of `labels` takes beside a plot.
fn label_width(labels: &[String]) -> u32 {
    labels.iter().map(|label| text_width(&shortened(label)) as u32 + 18).max().unwrap_or(12)
}

/// From zero to a little past the largest value.
pub fn from_zero(values: impl IntoIterator<Item = f64>, headroom: f64) -> Range<f64> {
    let most = values.into_iter().filter(|value| value.is_finite()).fold(0.0, f64::max);
    0.0..if most > 0.0 { most * headroom } else { 1.0 }
}

fn tick(value: &f64) -> String {
    match value.abs() {
        1000.0.. => whole(*value),
        size if size > 1e-12 && size < 1e-4 => format!("{value:.1e}"),
        _ => format!("{value:.6}").trim_end_matches('0').trim_end_matches('.').to_owned(),
    }
}

/// Stacked areas of `height`, each under its title, with the name of its x axis. Only the last
/// has one.
pub fn panels<'a, 'n>(
    area: &Area<'a>,
    titles: &[String],
    height: u32,
    x_name: &'n str,
) -> Drawn<Vec<(Area<'a>, &'n str)>> {
    let mut rest = area.clone();
    let mut panels = Vec::new();
    for (row, title) in (1..).zip(titles) {
        let (axis, name) = if row == titles.len() { (AXIS, x_name) } else { (0, "") };
        let (own, below) = rest.split_vertically(height + axis);
        own.draw_text(title, &font(15), (64, 12))?;
        panels.push((own.margin(22, 0, 0, 0), name));
        rest = below;
    }
    Ok(panels)
}

/// One axis of a plot.
pub struct Axis<'a> {
    pub name: &'a str,
    pub range: Range<f64>,
    pub ticks: usize,
}

/// A plot with `left` pixels beside it. An x axis with no name gets no room.
pub fn plot<'a, 'b>(
    area: &'a Area<'b>,
    left: u32,
    x: Axis<'_>,
    y: Axis<'_>,
) -> Drawn<Plot<'a, 'b>> {
    let mut plot = ChartBuilder::on(area)
        .margin_right(24)
        .x_label_area_size(if x.name.is_empty() { 0 } else { AXIS })
        .y_label_area_size(left)
        .build_cartesian_2d(x.range, y.range)?;
    plot.configure_mesh()
        .x_labels(x.ticks)
        .y_labels(y.ticks)
        .x_desc(x.name)
        .y_desc(y.name)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .max_light_lines(0)
        .bold_line_style(PALE)
        .axis_style(GREY)
        .label_style(font(14).color(&SOFT))
        .axis_desc_style(font(15).color(&SOFT))
        .draw()?;
    Ok(plot)
}

/// A plot of `count` rows, named by `labels` if there are any. Row *n* is centred on y = −*n*.
pub fn rows<'a, 'b>(
    area: &'a Area<'b>,
    count: usize,
    labels: &[String],
    x: Axis<'_>,
) -> Drawn<Plot<'a, 'b>> {
    let start = x.range.start;
    let y = Axis { name: "", range: 0.5 - count as f64..0.5, ticks: 0 };
    let plot = plot(area, label_width(labels), x, y)?;
    let (left, top) = area.get_base_pixel();
    for (row, label) in labels.iter().enumerate() {
        let (x, y) = plot.backend_coord(&(start, -(row as f64)));
        let style = font(15).pos(Pos::new(HPos::Right, VPos::Center));
        area.draw_text(&shortened(label), &style, (x - left - 8, y - top))?;
    }
    Ok(plot)
}

pub fn bar(plot: &Plot<'_, '_>, row: usize, span: Range<f64>, color: RGBColor) -> Drawn {
    let y = -(row as f64);
    plot.plotting_area()
        .draw(&Rectangle::new([(span.start, y + 0.32), (span.end, y - 0.32)], color.filled()))
}

/// Text just to the right of a point.
pub fn note(plot: &Plot<'_, '_>, at: (f64, f64), text: &str) -> Drawn {
    plot.plotting_area()
        .draw(&(EmptyElement::at(at) + Text::new(text.to_owned(), (7, 1), font(14))))
}

pub fn line(
    plot: &Plot<'_, '_>,
    points: impl Into<Vec<(f64, f64)>>,
    style: impl Into<ShapeStyle>,
) -> Drawn {
    plot.plotting_area().draw(&PathElement::new(points, style))
}

/// A line from the top of the plot to its bottom, if `x` is in it.
pub fn upright(plot: &Plot<'_, '_>, x: f64, color: RGBColor) -> Drawn {
    let Range { start, end } = plot.y_range();
    if plot.x_range().contains(&x) { line(plot, [(x, start), (x, end)], color) } else { Ok(()) }
}
