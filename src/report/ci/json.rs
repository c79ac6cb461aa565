//! The whole result as one JSON object, whose lists have the columns of the CSV files.

use serde_json::json;

use super::Results;
use crate::evidence::RunKey;
use crate::evidence::files::pretty_json;
use crate::report::finding;

pub fn render(results: Results<'_>) -> String {
    let Results { run, tables, .. } = results;
    let key = RunKey::of(&run.info);
    let findings = run.info.adapters().map(|adapter| {
        (adapter.backend.to_string(), finding::sentences(run, tables, adapter.backend).into())
    });
    pretty_json(&json!({
        "verdict": results.verdict(),
        "folder": key.results(),
        "report": key.page(),
        "findings": serde_json::Map::from_iter(findings),
        "warnings": finding::warnings(run, tables),
        "summary": tables.summary,
        "comparisons": tables.comparisons,
        "quality": tables.quality,
        "checks": tables.checks,
        "conditions": tables.conditions,
        "run": run.info,
    }))
}
