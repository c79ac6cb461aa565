//! The tables that the page and the terminal both show.

use super::advice;
use super::numbers::{NOT_MEASURED, bytes, figure, optional, percent, ratio};
use crate::analysis::Tables;
use crate::analysis::checks::{Check, Status};
use crate::analysis::comparison::Comparison;
use crate::analysis::quality::Quality;
use crate::analysis::summary::Summary;
use crate::analysis::timings::Metric;
use crate::experiment::Backend;

/// Text in rows. The first column names them.
#[derive(Clone, Debug)]
pub struct Grid {
    pub columns: Vec<&'static str>,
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

type Column<Row> = (&'static str, fn(&Row) -> String);

fn grid<Row>(rows: &[Row], columns: &[Column<Row>]) -> Grid {
    Grid {
        columns: columns.iter().map(|(heading, _)| *heading).collect(),
        rows: rows.iter().map(|row| columns.iter().map(|(_, cell)| cell(row)).collect()).collect(),
    }
}

/// Cost and picture together.
pub fn results<'a>(standings: &[Standing<'a>]) -> Grid {
    let mut results = grid(
        standings,
        &[
            ("variant", Standing::label),
            ("triangles", |row| figure(row.summary.triangles)),
            ("draws", |row| figure(row.summary.draws)),
            ("frame ms", |row| figure(row.summary.frame_ms)),
            ("ratio (interval)", |row| row.comparison.map_or(NOT_MEASURED.into(), interval)),
            ("verdict", |row| {
                row.comparison.map_or(NOT_MEASURED.into(), |row| row.verdict.to_string())
            }),
            ("FLIP covered", |row| optional(row.flip_covered())),
        ],
    );
    let mut add = |(heading, cell): Column<Standing<'a>>| {
        results.columns.push(heading);
        results.rows.iter_mut().zip(standings).for_each(|(row, standing)| row.push(cell(standing)));
    };
    if standings.iter().any(|row| row.pop().is_some()) {
        add(("worst pop", |row| optional(row.pop())));
    }
    if standings.iter().any(|row| row.summary.sweep.is_some()) {
        add(("Pareto front", |row| if row.is_on_front() { "yes" } else { "" }.into()));
    }
    results
}

pub fn details(standings: &[Standing<'_>]) -> Grid {
    grid(
        standings,
        &[
            ("variant", Standing::label),
            ("update ms", |row| figure(row.summary.update_ms)),
            ("submit ms", |row| figure(row.summary.submit_ms)),
            ("wait ms", |row| figure(row.summary.wait_ms)),
            ("GPU ms", |row| optional(row.summary.gpu_ms)),
            ("p99 ms", |row| figure(row.summary.frame_p99_ms)),
            ("within budget", |row| percent(row.summary.within_budget)),
            ("paced fps (modelled)", |row| figure(row.summary.paced_fps)),
            ("atlases", |row| bytes(row.summary.atlas_bytes)),
        ],
    )
}

/// `None` if nothing is animated.
pub fn crowd(standings: &[Standing<'_>]) -> Option<Grid> {
    standings.iter().find_map(|row| row.summary.animate_ms)?;
    Some(grid(
        standings,
        &[
            ("variant", Standing::label),
            ("at each level", |Standing { summary: row, .. }| {
                let levels = [row.level_0, row.level_1, row.level_2, row.level_3];
                levels.map(|count| optional(count.map(f64::round))).join(" / ")
            }),
            ("culled", |row| optional(row.summary.culled.map(f64::round))),
            ("joints", |row| optional(row.summary.joints.map(f64::round))),
            ("animate ms", |row| optional(row.summary.animate_ms)),
            ("skin ms", |row| optional(row.summary.skin_ms)),
            ("worst joint px", |row| optional(row.quality.and_then(|row| row.joint_error_max_px))),
        ],
    ))
}

pub fn checks(checks: &[&Check]) -> Grid {
    grid(
        checks,
        &[
            ("variant", |row| row.variant.to_string()),
            ("backend", |row| row.backend.to_string()),
            ("metric", |row| {
                row.group
                    .as_ref()
                    .map_or(row.metric.clone(), |group| format!("{} of {group}", row.metric))
            }),
            ("value", |row| optional(row.value)),
            ("limit", |row| optional(row.limit)),
            ("control", |row| optional(row.control)),
            ("status", |row| row.status.to_string()),
            ("note", |row| row.note.clone().unwrap_or_default()),
        ],
    )
}

pub fn conditions(tables: &Tables, backend: Backend) -> Grid {
    let rows: Vec<_> = tables.conditions.iter().filter(|row| row.backend == backend).collect();
    grid(
        &rows,
        &[
            ("condition", |row| row.condition.to_string()),
            ("value", |row| {
                row.value
                    .map_or("not measured".into(), |value| advice::reading(row.condition, value))
            }),
            ("meaning", |row| advice::meaning(row.condition).to_owned()),
        ],
    )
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
