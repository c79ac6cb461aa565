//! How time, error, popping and memory answer to each key of a sweep.

use plotters::prelude::{Circle, Color, RGBColor};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{self, Area, Axis, BLUE, Drawn, GREY, LEGEND, ORANGE};
use super::{Chart, Data};
use crate::experiment::{Name, Point};
use crate::metric::Metric;
use crate::report::overview::Standing;

const HEIGHT: u32 = 250;
const LABELS: u32 = 26;
const MOST_LABELS: usize = 6;
const CAPTION: &str = "Each line holds the sweep's other keys still. Values are evenly spaced, in the order of the file.";
const MOST_CHARTS: usize = 12;

type Value = fn(&Standing<'_>) -> Option<f64>;
type Dot = ((f64, f64), RGBColor);
type Measured<'a> = (&'a Point, &'a Standing<'a>);

const FIGURES: [(&str, Value); 4] = [
    ("ms a frame", |row| Some(row.summary.frame_ms)),
    ("FLIP where instances are", |row| row.flip_covered()),
    ("worst pop", |row| row.pop()),
    ("MiB of atlases", |row| Some(row.summary.mean(Metric::AtlasBytes)? / f64::from(1 << 20))),
];

pub(super) fn charts(data: &Data<'_>) -> Vec<Chart> {
    let samples = data.standings.iter().filter(|row| row.summary.side.is_subject());
    let samples: Vec<Measured<'_>> = samples
        .filter_map(|row| {
            Some((data.run.experiment.variant(&row.summary.variant)?.point.as_ref()?, row))
        })
        .collect();
    let mut sweeps: Vec<(&Name, &str)> = Vec::new();
    for sweep in samples
        .iter()
        .flat_map(|(point, _)| point.values.keys().map(|key| (&point.of, key.as_str())))
    {
        sweeps.extend((!sweeps.contains(&sweep)).then_some(sweep));
    }
    let sweeps = sweeps.into_iter().filter_map(|(of, key)| {
        let is_own = |(point, _): &Measured<'_>| point.of == *of && point.values.contains_key(key);
        let own = Vec::from_iter(samples.iter().copied().filter(is_own));
        (own.len() > 1).then_some((of, key, own))
    });
    let charts = sweeps.take(MOST_CHARTS).enumerate().map(|(index, (of, key, own))| {
        data.chart(
            &format!("sweep-{}", index + 1),
            &format!("{of}, by {key}"),
            CAPTION,
            LEGEND + HEIGHT,
            |area| {
                let area =
                    canvas::legend(area, &[("on the Pareto front", ORANGE), ("off it", BLUE)])?;
                let figures: Vec<_> = FIGURES
                    .iter()
                    .filter(|(_, figure)| own.iter().any(|(_, row)| figure(row) > Some(0.0)))
                    .collect();
                let panels = area.split_evenly((1, figures.len()));
                figures
                    .iter()
                    .zip(&panels)
                    .try_for_each(|((name, figure), area)| panel(area, name, *figure, key, &own))
            },
        )
    });
    charts.collect()
}

fn panel(area: &Area<'_>, name: &str, figure: Value, key: &str, samples: &[Measured<'_>]) -> Drawn {
    let mut values: Vec<String> = Vec::new();
    let mut lines: Vec<(Vec<String>, Vec<Dot>)> = Vec::new();
    for (point, row) in samples {
        let (own, others): (Vec<_>, Vec<_>) =
            point.settings().partition(|(other, _)| *other == key);
        let others: Vec<String> = others.into_iter().map(|(_, value)| value).collect();
        values.extend((!values.contains(&own[0].1)).then(|| own[0].1.clone()));
        let x = values.iter().position(|value| *value == own[0].1).unwrap_or(0) as f64;
        let dot = figure(row).map(|y| ((x, y), if row.is_on_front() { ORANGE } else { BLUE }));
        match lines.iter_mut().find(|(known, _)| *known == others) {
            Some((_, dots)) => dots.extend(dot),
            None => lines.push((others, dot.into_iter().collect())),
        }
    }
    let x = Axis { name: "", range: -0.5..values.len() as f64 - 0.5, ticks: 0 };
    let y = Axis {
        name,
        range: canvas::from_zero(samples.iter().filter_map(|(_, row)| figure(row)), 1.1),
        ticks: 5,
    };
    let inner = area.margin(0, LABELS, 0, 0);
    let plot = canvas::plot(&inner, 62, x, y)?;
    for (_, dots) in &lines {
        canvas::line(&plot, Vec::from_iter(dots.iter().map(|(at, _)| *at)), GREY)?;
        dots.iter().try_for_each(|(at, color)| {
            plot.plotting_area().draw(&Circle::new(*at, 4, color.filled()))
        })?;
    }
    let (left, top) = area.get_base_pixel();
    let room = plot.plotting_area().dim_in_pixel().0 as i32;
    let widest =
        values.iter().map(|value| canvas::text_width(&canvas::shortened(value))).max().unwrap_or(1);
    let fitting = ((room / widest.max(1)) as usize).clamp(1, MOST_LABELS);
    for (index, value) in values.iter().enumerate().step_by(values.len().div_ceil(fitting)) {
        let (x, y) = plot.backend_coord(&(index as f64, 0.0));
        area.draw_text(
            &canvas::shortened(value),
            &canvas::font(14).pos(Pos::new(HPos::Center, VPos::Center)),
            (x - left, y - top + 14),
        )?;
    }
    Ok(())
}
