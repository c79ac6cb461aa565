//! CSV files, charts and pages. They show what analysis decided, and decide nothing.

pub(crate) mod advice;
mod charts;
pub mod ci;
pub mod finding;
pub(crate) mod heat_map;
pub(crate) mod index;
mod limits;
pub mod model;
pub mod numbers;
pub mod overview;
mod page;
pub(crate) mod tables;
mod trends;

pub(crate) use trends::Listed;

use crate::analysis::Tables;
use crate::record::Run;

/// A run's charts and its page, by their paths in its folder under `charts/`.
pub fn pages(run: &Run, tables: &Tables) -> Vec<(String, String)> {
    let charts = charts::all(run, tables);
    let page = page::render(run, tables, &charts);
    let charts = charts.into_iter().map(|chart| (chart.file, chart.svg));
    charts.chain([("report.html".to_owned(), page)]).collect()
}
