//! `charts/index.html`: every experiment, its trends and its runs.

use askama::Template;

use super::charts::trend;
use super::numbers::{figure, percent};
use super::trends::{self, History, Listed};
use crate::analysis::verdict::Verdict;
use crate::evidence::{Lab, RunKey, sha256};
use crate::metric::Metric;
use crate::record::Purpose;

#[derive(Template)]
#[template(path = "index.html")]
struct Index {
    experiments: Vec<Section>,
}

struct Section {
    name: String,
    trends: Vec<Trend>,
    rows: Vec<Row>,
}

struct Trend {
    file: String,
    title: String,
    svg: String,
    shifts: Vec<Shift>,
}

struct Shift {
    text: String,
    /// The first run at the new level.
    run: Row,
}

struct Row {
    link: String,
    started: String,
    kind: String,
    adapters: Vec<String>,
    frame_ms: String,
    verdict: Verdict,
}

/// The index page and its charts, by their paths under `charts/`.
pub fn pages(runs: &[Listed]) -> Vec<(String, String)> {
    let mut runs: Vec<&Listed> = runs.iter().collect();
    runs.sort_by_key(|run| (&run.info.experiment, &run.info.id));
    let index = Index {
        experiments: runs
            .chunk_by(|a, b| a.info.experiment == b.info.experiment)
            .map(section)
            .collect(),
    };
    let page = ("index.html".to_owned(), index.render().expect("writing to memory"));
    let trends = index.experiments.into_iter().flat_map(|section| section.trends);
    trends.map(|trend| (trend.file, trend.svg)).chain([page]).collect()
}

fn section(runs: &[&Listed]) -> Section {
    let experiment = &runs[0].info.experiment;
    let histories = trends::histories(runs);
    let trends = histories.iter().filter_map(|history| {
        let older = histories.iter().rfind(|older| history.succeeds(older));
        let title =
            format!("{}; {}; driver {}", history.cpu, history.adapter, history.adapter.driver);
        (history.runs.len() > 1 || older.is_some()).then(|| Trend {
            file: format!(
                "{}/{}-{}.svg",
                Lab::TRENDS,
                experiment.file_stem(),
                &sha256(title.as_bytes())[..8]
            ),
            svg: trend::svg(experiment.as_str(), history),
            shifts: older
                .into_iter()
                .flat_map(|older| driver_change(older, history))
                .chain(shifts(history))
                .collect(),
            title,
        })
    });
    Section {
        name: experiment.to_string(),
        trends: trends.collect(),
        rows: runs.iter().rev().map(|run| row(run)).collect(),
    }
}

fn change(before: f64, after: f64) -> String {
    let way = if after > before { "rose" } else { "fell" };
    format!(
        "{way} by {}, from {} to {} ms",
        percent((after / before - 1.0).abs()),
        figure(before),
        figure(after)
    )
}

fn shifts(history: &History<'_>) -> Vec<Shift> {
    let shifts = history.series.iter().flat_map(|series| {
        series.levels.windows(2).map(|pair| {
            let at = pair[1].span.start;
            let ((_, before), (run, after)) = (series.points[at - 1], series.points[at]);
            let workload = if before.mean(Metric::Triangles) == after.mean(Metric::Triangles) {
                ""
            } else {
                ", and its triangle count changed"
            };
            Shift {
                text: format!(
                    "{} {}{workload}",
                    series.variant,
                    change(pair[0].value, pair[1].value)
                ),
                run: row(history.runs[run]),
            }
        })
    });
    shifts.collect()
}

/// A new driver starts a new history, so the step between the two is told here.
fn driver_change(older: &History<'_>, newer: &History<'_>) -> Vec<Shift> {
    let steps = newer.series.iter().filter_map(|series| {
        let before =
            older.series.iter().find(|known| known.variant == series.variant)?.levels.last()?;
        let step = change(before.value, series.levels.first()?.value);
        Some(Shift {
            text: format!("Since driver {}, {} {step}", older.adapter.driver, series.variant),
            run: row(newer.runs[0]),
        })
    });
    steps.collect()
}

fn row(Listed { info, tables }: &Listed) -> Row {
    let times =
        || tables.summary.iter().filter(|row| row.side.is_subject()).map(|row| row.frame_ms);
    let (least, most) = (times().fold(f64::INFINITY, f64::min), times().fold(0.0, f64::max));
    let purpose = match info.purpose {
        Purpose::Study => "run",
        Purpose::Gate { .. } if info.drill().is_some() => "drill",
        Purpose::Gate { .. } => "gate",
        Purpose::Calibration { .. } => "calibration",
    };
    Row {
        link: format!("../{}", RunKey::of(info).page()),
        started: info.started.clone(),
        kind: format!("{}{purpose}", if info.quick { "quick " } else { "" }),
        adapters: info.adapters().map(ToString::to_string).collect(),
        frame_ms: if least < most {
            format!("{} to {}", figure(least), figure(most))
        } else {
            figure(most)
        },
        verdict: Verdict::of_run(&info.purpose, &tables.checks),
    }
}
