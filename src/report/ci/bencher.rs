//! The Bencher Metric Format, for `bencher run --adapter json`.

use serde_json::{Map, json};

use super::{Results, tracked};
use crate::evidence::files::pretty_json;
use crate::metric::Metric;

pub fn render(results: Results<'_>) -> String {
    let benchmarks = results.benchmarks().map(|(name, row)| {
        let measures = tracked(row).map(|(metric, value)| match metric {
            // Bencher's latency is in nanoseconds.
            Metric::Frame => ("latency".into(), json!({ "value": (value * 1e6).round() })),
            _ => (metric.row().column.replace('_', "-"), json!({ "value": value })),
        });
        (name, Map::from_iter(measures).into())
    });
    pretty_json(&Map::from_iter(benchmarks))
}
