//! Each check fails on the fault that it names, and on no sound scene.

#[cfg(target_os = "linux")]
mod planted;
mod sound;

use crate::lab::{Lab, Row};

/// As "check metric", with no repeats.
fn failed(rows: Vec<Row>) -> Vec<String> {
    let failed = rows.into_iter().filter(|row| row["status"] == "fail");
    let mut names = Vec::from_iter(failed.map(|row| format!("{} {}", row["check"], row["metric"])));
    names.sort();
    names.dedup();
    names
}

#[test]
fn coarse_cards_of_leaves_are_the_right_way_up() {
    let lab = Lab::new();
    let cards = "variants.cards.groups.trees.impostor={ cell = 16, views = 3, filter = false }";
    let models = ["broadleaf", "grass"].map(|name| format!("groups.trees.model=builtin:{name}"));
    for model in models {
        lab.harness(&["run", "small.toml", "--set", cards, "--set", &model], 0);
        assert!(lab.statuses("atlas-orientation").ends_with("pass"), "{model}");
    }
}

#[test]
fn a_check_with_no_planted_fault_shows_no_control() {
    let lab = Lab::new();
    let budget = "budgets.draws=100";
    lab.harness(
        &["gate", "small.toml", "--against-file", "small.toml", "--quick", "--set", budget],
        3,
    );
    let rows = lab.table("checks.csv");
    for check in ["gate-counts", "gate-picture", "gate-time", "budget", "repeatable"] {
        let own = Vec::from_iter(rows.iter().filter(|row| row["check"] == check));
        assert!(!own.is_empty() && own.iter().all(|row| row["control"].is_empty()), "{check}");
    }
}

#[test]
fn one_pop_in_a_hundred_frames_is_over_a_budget_and_in_the_table() {
    let lab = Lab::new();
    let dolly = "camera.keys=[{ time = 0, eye = [0, 4, 12] }, { time = 2, eye = [0, 4, 13.2] }]";
    let tree = "groups.trees={ count = 1, jitter = 0, lod.distances = [12.65] }";
    let sets = [dolly, tree, "quality.every=25", "budgets.pop=0.01"].map(|key| ["--set", key]);
    let output = lab.harness(&[&["run", "small.toml"], sets.as_flattened()].concat(), 1);
    assert_eq!(failed(lab.table("checks.csv")), ["budget pop"]);
    let cards = &lab.table("quality.csv")[1];
    let pop = harness::report::numbers::figure(cards["pop_max"].parse().unwrap());
    let row = output.lines().find(|line| line.trim_start().starts_with("cards  ")).unwrap();
    assert!(cards["pop_p95"] == "0" && row.contains(&pop), "{output}");
}

#[test]
fn a_card_that_changes_its_view_once_is_over_a_budget_on_popping() {
    let lab = Lab::new();
    let orbit = "camera.orbit={ radius = 12, height = 4, speed = 60 }";
    let tree = "groups.trees={ count = 1, jitter = 0, model = 'builtin:broadleaf' }";
    let cards = "variants.cards.groups.trees.impostor={ views = 3, from_level = 0 }";
    let sets = [orbit, tree, cards, "quality.every=120", "budgets.pop=0.05"];
    let sets = sets.map(|key| ["--set", key]);
    lab.harness(&[&["run", "small.toml"], sets.as_flattened()].concat(), 1);
    assert_eq!(lab.statuses("budget"), "pass fail");
}
