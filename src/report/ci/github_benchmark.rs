//! The JSON that github-action-benchmark reads as `customSmallerIsBetter`.

use serde_json::json;

use super::{Results, tracked};
use crate::evidence::files::pretty_json;
use crate::metric::Unit;

pub fn render(results: Results<'_>) -> String {
    let entries = results.benchmarks().flat_map(|(name, row)| {
        let extra = results.run.adapter_of(&row.arm()).map(ToString::to_string);
        tracked(row).map(move |(metric, value)| {
            let metric = metric.row();
            let unit = if metric.unit == Unit::Time { "ms" } else { metric.name };
            json!({ "name": format!("{name} {}", metric.label), "unit": unit, "value": value, "extra": extra })
        })
    });
    pretty_json(&Vec::from_iter(entries))
}
