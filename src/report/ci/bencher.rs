//! The Bencher Metric Format, for `bencher run --adapter json`.

use serde_json::{Map, json};

use super::Results;
use crate::evidence::files::pretty_json;

pub fn render(results: Results<'_>) -> String {
    let benchmarks = results.benchmarks().map(|(name, row)| {
        let measures = json!({
            // Bencher's latency is in nanoseconds.
            "latency": { "value": (row.frame_ms * 1e6).round() },
            "triangles": { "value": row.triangles },
            "draws": { "value": row.draws },
            "atlas-bytes": { "value": row.atlas_bytes },
        });
        (name, measures)
    });
    pretty_json(&Map::from_iter(benchmarks))
}
