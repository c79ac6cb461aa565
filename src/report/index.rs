//! `charts/index.html`: every experiment and its runs.

use askama::Template;

use super::numbers::figure;
use crate::analysis::Tables;
use crate::evidence::RunKey;
use crate::record::RunInfo;

/// What the index needs of a run.
pub struct Listed {
    pub info: RunInfo,
    pub tables: Tables,
}

#[derive(Template)]
#[template(path = "index.html")]
struct Index {
    experiments: Vec<Section>,
}

struct Section {
    name: String,
    rows: Vec<Row>,
}

struct Row {
    link: String,
    started: String,
    kind: &'static str,
    adapters: Vec<String>,
    frame_ms: String,
    failed: bool,
}

/// The index page and its charts, by their paths under `charts/`.
pub fn pages(runs: &[Listed]) -> Vec<(String, String)> {
    let mut runs: Vec<&Listed> = runs.iter().collect();
    runs.sort_by_key(|run| (&run.info.experiment, &run.info.id));
    let experiments =
        runs.chunk_by(|a, b| a.info.experiment == b.info.experiment).map(|runs| Section {
            name: runs[0].info.experiment.to_string(),
            rows: runs.iter().rev().map(|run| row(run)).collect(),
        });
    let index = Index { experiments: experiments.collect() };
    vec![("index.html".to_owned(), index.render().expect("writing to memory"))]
}

fn row(Listed { info, tables }: &Listed) -> Row {
    let times = || tables.summary.iter().map(|row| row.frame_ms);
    let (least, most) = (times().fold(f64::INFINITY, f64::min), times().fold(0.0, f64::max));
    Row {
        link: format!("../{}", RunKey::of(info).page()),
        started: info.started.clone(),
        kind: if info.quick { "quick run" } else { "run" },
        adapters: info.adapters().map(ToString::to_string).collect(),
        frame_ms: if least < most {
            format!("{} to {}", figure(least), figure(most))
        } else {
            figure(most)
        },
        failed: tables.failed_checks().next().is_some(),
    }
}
