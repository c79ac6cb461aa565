//! The JSON that github-action-benchmark reads as `customSmallerIsBetter`.

use serde_json::json;

use super::Results;
use crate::evidence::files::pretty_json;

pub fn render(results: Results<'_>) -> String {
    let entries = results.benchmarks().flat_map(|(name, row)| {
        let extra = results.run.adapter_of(&row.arm()).map(ToString::to_string);
        let figures = [
            ("frame", "ms", row.frame_ms),
            ("triangles", "triangles", row.triangles),
            ("draws", "draws", row.draws),
            ("atlases", "bytes", row.atlas_bytes as f64),
        ];
        figures.map(|(what, unit, value)| json!({ "name": format!("{name} {what}"), "unit": unit, "value": value, "extra": extra }))
    });
    pretty_json(&Vec::from_iter(entries))
}
