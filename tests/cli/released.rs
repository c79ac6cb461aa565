//! Runs as released builds stored them.

use std::fs;

use crate::lab::{Lab, ROOT, Row, assert_has, copy_folder};

/// The rows of one table, over all runs.
fn rows(lab: &Lab, table: &str) -> Vec<Row> {
    let paths = lab.files().0.into_keys().filter(|path| path.ends_with(table));
    let readers = paths.map(|path| csv::Reader::from_path(lab.path(&path)).unwrap());
    readers.flat_map(csv::Reader::into_deserialize).map(Result::unwrap).collect()
}

/// Derives a fixture's runs again, and asserts that every figure of its release is as it was.
fn reported(format: u32) -> Lab {
    const TABLES: [&str; 5] =
        ["summary.csv", "comparisons.csv", "quality.csv", "conditions.csv", "residuals.csv"];
    let lab = Lab::new();
    copy_folder(format!("{ROOT}/tests/fixtures/format-{format}").as_ref(), &lab.path(""));
    assert_eq!(lab.info()["format"], format);
    let as_released = TABLES.map(|table| rows(&lab, table));
    lab.harness(&["report", "--force"], 0);
    for (table, released) in TABLES.iter().zip(as_released) {
        let now = rows(&lab, table);
        assert_eq!(now.len(), released.len(), "{table}");
        for (then, now) in released.iter().zip(now) {
            // The front is a judgement, which now goes by the worst pop.
            for (column, value) in then.iter().filter(|(column, _)| *column != "pareto") {
                assert_eq!(&now[column], value, "{column} of {table}");
            }
        }
    }
    assert!(rows(&lab, "checks.csv").iter().all(|row| row["status"] != "fail"));
    lab
}

#[test]
fn a_run_of_format_1_is_reported_verified_and_replayed() {
    assert_has(&reported(1).harness(&["verify", "--replay"], 0), &["Verified 1 run"]);
}

#[test]
fn a_sweep_and_a_gate_of_format_2_with_other_engines_are_reported_verified_and_replayed() {
    let lab = reported(2);
    assert_has(&lab.harness(&["verify"], 0), &["Verified 2 runs"]);
    let replayed = lab.harness(&["verify", "--replay"], 3);
    assert_has(&replayed, &["three was drawn by another", "disc was drawn by another"]);
    assert_eq!(replayed.matches("have the same counts").count(), 2);

    let pages = lab.files().0.into_keys().filter(|path| path.ends_with("report.html"));
    let pages = String::from_iter(pages.map(|path| fs::read_to_string(lab.path(&path)).unwrap()));
    assert_has(&pages, &["The gate is inconclusive.", "cards views=4", "same-scene"]);
}
