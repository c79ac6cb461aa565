//! The tables that the page and the terminal both show.

use super::advice;
use super::numbers::{NOT_MEASURED, bytes, figure, optional, percent, ratio};
use crate::analysis::Tables;
use crate::analysis::checks::{Check, Status};
use crate::analysis::comparison::Comparison;
use crate::analysis::conditions::Condition;
use crate::analysis::quality::Quality;
use crate::analysis::summary::Summary;
use crate::experiment::Backend;
use crate::metric::{Breakdown, Metric, Statistic, Unit};

/// Text in rows. The first column names them.
#[derive(Clone, Debug)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// What the tables say of one arm.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub summary: &'a Summary,
    /// Of frame time. The baseline has none.
    pub comparison: Option<&'a Comparison>,
    pub quality: Option<&'a Quality>,
}

pub fn standings(tables: &Tables, backend: Backend) -> Vec<Standing<'_>> {
    let rows = tables.summary.iter().filter(|row| row.backend == backend);
    let standings = rows.map(|summary| {
        let arm = summary.arm();
        Standing {
            summary,
            comparison: tables.comparison_of(&arm, Metric::Frame),
            quality: tables.quality_of(&arm),
        }
    });
    standings.collect()
}

impl Standing<'_> {
    pub fn label(&self) -> String {
        self.summary.arm().label()
    }

    pub fn flip_covered(&self) -> Option<f64> {
        self.quality?.flip_covered
    }

    pub fn pop(&self) -> Option<f64> {
        self.quality?.pop_max
    }

    pub fn is_on_front(&self) -> bool {
        self.quality.is_some_and(|row| row.pareto == Some(true))
    }
}

/// A ratio with its interval.
pub fn interval(row: &Comparison) -> String {
    match row.low.zip(row.high) {
        Some((low, high)) => format!("{} ({}–{})", ratio(row.ratio), ratio(low), ratio(high)),
        None => ratio(row.ratio),
    }
}

/// Its heading, and a row's cell. A cell that was not measured is `None`.
struct Column<'a, Row>(String, Box<Cell<'a, Row>>);

type Cell<'a, Row> = dyn Fn(&Row) -> Option<String> + 'a;

fn column<'a, Row>(heading: &str, cell: impl Fn(&Row) -> Option<String> + 'a) -> Column<'a, Row> {
    Column(heading.to_owned(), Box::new(cell))
}

/// A column with no cell at all is left out.
fn grid<'a, Row>(rows: &[Row], columns: impl IntoIterator<Item = Column<'a, Row>>) -> Grid {
    let mut grid = Grid { columns: Vec::new(), rows: vec![Vec::new(); rows.len()] };
    for Column(heading, cell) in columns {
        if rows.iter().any(|row| cell(row).is_some()) {
            grid.columns.push(heading);
            for (cells, row) in grid.rows.iter_mut().zip(rows) {
                cells.push(cell(row).unwrap_or(NOT_MEASURED.into()));
            }
        }
    }
    grid
}

fn variant<'a>() -> Column<'a, Standing<'a>> {
    column("variant", |row: &Standing<'_>| Some(row.label()))
}

fn mean<'a>(metric: Metric) -> Column<'a, Standing<'a>> {
    let row = metric.row();
    let heading = format!("{}{}", row.label, if row.unit == Unit::Time { " ms" } else { "" });
    column(&heading, move |standing: &Standing<'_>| {
        let mean = standing.summary.mean(metric)?;
        match row.unit {
            Unit::Bytes => (mean > 0.0).then(|| bytes(mean as u64)),
            _ => Some(figure(mean)),
        }
    })
}

/// Cost and picture together.
pub fn results(standings: &[Standing<'_>]) -> Grid {
    let has_sweep = standings.iter().any(|row| row.summary.sweep.is_some());
    let columns = [
        variant(),
        mean(Metric::Triangles),
        mean(Metric::Draws),
        mean(Metric::Frame),
        column("ratio (interval)", |row: &Standing<'_>| row.comparison.map(interval)),
        column("verdict", |row: &Standing<'_>| Some(row.comparison?.verdict.to_string())),
        column("FLIP covered", |row: &Standing<'_>| match row.quality {
            Some(quality) => Some(optional(quality.flip_covered)),
            None => Some("no pictures".into()),
        }),
        column("worst pop", |row: &Standing<'_>| row.pop().map(figure)),
        column("Pareto front", |row: &Standing<'_>| {
            has_sweep.then(|| if row.is_on_front() { "yes" } else { "" }.into())
        }),
    ];
    grid(standings, columns)
}

pub fn details(standings: &[Standing<'_>]) -> Grid {
    let is_elsewhere =
        |of: &Metric| *of == Metric::Frame || of.row().breakdown == Some(Breakdown::Animation);
    let times = Metric::compared().filter(|metric| !is_elsewhere(metric)).map(mean);
    let p99 = Metric::Frame.figure(Statistic::P99);
    let pacing = [
        column("p99 ms", |row: &Standing<'_>| row.summary.get(p99).map(figure)),
        column("within budget", |row: &Standing<'_>| Some(percent(row.summary.within_budget))),
        column("paced fps (modelled)", |row: &Standing<'_>| Some(figure(row.summary.paced_fps))),
        mean(Metric::AtlasBytes),
    ];
    grid(standings, [variant()].into_iter().chain(times).chain(pacing))
}

/// `None` if nothing is animated.
pub fn crowd(standings: &[Standing<'_>]) -> Option<Grid> {
    standings.iter().find_map(|row| row.summary.mean(Metric::Animate))?;
    let whole =
        |row: &Standing<'_>, metric| row.summary.mean(metric).map(|mean| figure(mean.round()));
    let counts = [
        variant(),
        column("at each level", |row| {
            let levels = Breakdown::Levels.parts().filter(|metric| *metric != Metric::Culled);
            Some(levels.map(|level| whole(row, level)).collect::<Option<Vec<_>>>()?.join(" / "))
        }),
        column("culled", |row| whole(row, Metric::Culled)),
        column("joints", |row| whole(row, Metric::Joints)),
    ];
    let error =
        column("worst joint px", |row: &Standing<'_>| row.quality?.joint_error_max_px.map(figure));
    Some(grid(
        standings,
        counts.into_iter().chain(Breakdown::Animation.parts().map(mean)).chain([error]),
    ))
}

pub fn checks(checks: &[Check]) -> Grid {
    let columns = [
        column("variant", |row: &Check| Some(row.variant.to_string())),
        column("backend", |row: &Check| Some(row.backend.to_string())),
        column("metric", |row: &Check| Some(row.measured())),
        column("value", |row: &Check| row.value.map(figure)),
        column("limit", |row: &Check| row.limit.map(figure)),
        column("control", |row: &Check| row.control.map(figure)),
        column("status", |row: &Check| Some(row.status.to_string())),
        column("note", |row: &Check| row.note.clone()),
    ];
    grid(checks, columns)
}

pub fn conditions(tables: &Tables, backend: Backend) -> Grid {
    let rows =
        Vec::from_iter(tables.conditions.iter().filter(|row| row.backend == backend).cloned());
    let columns = [
        column("condition", |row: &Condition| Some(row.condition.to_string())),
        column("value", |row: &Condition| {
            Some(
                row.value
                    .map_or("not measured".into(), |value| advice::reading(row.condition, value)),
            )
        }),
        column("meaning", |row: &Condition| Some(advice::meaning(row.condition).to_owned())),
    ];
    grid(&rows, columns)
}

/// How many checks have each status.
pub fn check_counts(tables: &Tables) -> String {
    let count = |status| tables.checks.iter().filter(|check| check.status == status).count();
    let statuses = [Status::Pass, Status::Fail, Status::Uninformative, Status::NotApplicable];
    statuses.map(|status| format!("{} {status}", count(status))).join(", ")
}

/// One check in one line.
pub fn check_line(check: &Check) -> String {
    let Check { check: kind, variant, backend, metric, .. } = check;
    let note = check.note.as_ref().map_or(String::new(), |note| format!(" ({note})"));
    let figures = check.value.zip(check.limit).map(|(value, limit)| {
        format!(": {metric} is {} against a limit of {}", figure(value), figure(limit))
    });
    format!("{kind}, {variant} on {backend}{}{note}", figures.unwrap_or_default())
}
