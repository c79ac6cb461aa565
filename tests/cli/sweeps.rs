use std::collections::BTreeSet;

use crate::lab::{Lab, SMALL, assert_has};

fn swept(sweep: &str) -> Lab {
    let lab = Lab::new();
    lab.write("small.toml", format!("{SMALL}sweep = {sweep}"));
    lab
}

#[test]
fn a_change_of_scene_is_compared_with_the_baseline_under_the_same_change() {
    let lab = swept("{ 'groups.trees.count' = [9, 25], groups.trees.impostor.cell = [16, 32] }");
    lab.harness(&["run", "small.toml"], 0);
    let rows = lab.table("comparisons.csv").into_iter().filter(|row| row["metric"] == "frame");
    let pairs: Vec<_> =
        rows.map(|row| format!("{} | {}", row["variant"], row["baseline"])).collect();
    assert_eq!(
        pairs[1..3],
        ["cards count=9 cell=32 | full count=9", "cards count=25 cell=16 | full count=25"]
    );
    let summary = lab.table("summary.csv");
    assert_eq!((pairs.len(), summary.len()), (4, 7));
    assert_eq!(
        [&summary[2]["sweep"], &summary[2]["atlas_bytes"]],
        ["groups.trees.count=9 groups.trees.impostor.cell=32", "16384"]
    );
    assert_has(
        &lab.read(&format!("{}/report.html", lab.newest("charts"))),
        &["cards, by groups.trees.impostor.cell", "Pareto front"],
    );
    lab.harness(&["verify", "--replay"], 0);
}

#[test]
fn a_large_sweep_runs_in_batches_that_each_have_the_baseline() {
    let lab = swept(&format!("{{ 'groups.trees.impostor.views' = {:?} }}", Vec::from_iter(1..=20)));
    lab.harness(&["run", "small.toml", "--set", "trials.count=1"], 0);
    let samples = lab.samples("results");
    let members = |batch: u32| {
        BTreeSet::from_iter(
            samples
                .iter()
                .filter(|sample| sample["batch"] == batch)
                .map(|sample| sample["variant"].as_str().unwrap()),
        )
    };
    assert!([0, 1].map(members).iter().all(|batch| batch.contains("full") && batch.len() <= 16));
    assert_eq!(members(0).len() + members(1).len(), 22);
    let quality = lab.table("quality.csv");
    assert_eq!(
        (quality.len(), &*quality[0]["pareto"], &*quality[20]["variant"]),
        (21, "true", "cards views=20")
    );
    assert_eq!(lab.harness(&["preview", "small.toml"], 0).matches(".png").count(), 21);
}

#[test]
fn a_bad_sweep_is_pointed_at() {
    for (sweep, parts) in [
        ("{ 'groups.trees.impostor.cell' = 64 }", &["a list of values", "small.toml:15:"][..]),
        (
            "{ 'groups.trees.impostor.cell' = [64, 4] }",
            &["cell` is out of range", "small.toml:15:"],
        ),
        ("{ 'groups.trees.impostor.cel' = [64] }", &["did you mean `cell`?"]),
        ("{ 'trials.count' = [1, 2] }", &["cannot change `trials`"]),
        (
            &format!("{{ seed = {0:?}, 'camera.fov' = {0:?} }}", Vec::from_iter(1..50)),
            &["over the limit of 1000"],
        ),
    ] {
        assert_has(&swept(sweep).harness(&["preview", "small.toml"], 2), parts);
    }
}

#[test]
fn what_tune_prints_can_be_pasted_and_keeps_its_budget() {
    let lab = Lab::new();
    let output = lab.harness(
        &[
            "tune",
            "small.toml",
            "--quick",
            "--max-flip",
            "0.15",
            "--max-bytes",
            "1MiB",
            "--cost",
            "triangles",
        ],
        0,
    );
    let pasted = output
        .split("[[variants]]")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.starts_with('['))
        .collect::<Vec<_>>()
        .join("\n");
    lab.write(
        "tuned.toml",
        format!("{SMALL}\n[[variants]]{pasted}\nbudgets = {{ flip = 0.15, bytes = 1048576 }}"),
    );
    lab.harness(&["run", "tuned.toml"], 0);
    let triangles: Vec<f64> =
        lab.table("summary.csv").iter().map(|row| row["triangles"].parse().unwrap()).collect();
    assert!(triangles[2] < 0.5 * triangles[0], "{triangles:?}");
    assert_eq!(lab.statuses("budget"), "pass pass");
}

#[test]
fn tune_offers_three_choices_without_a_budget_and_says_when_nothing_meets_one() {
    let lab = Lab::new();
    let offered = lab.harness(&["tune", "small.toml", "--quick", "--cost", "triangles"], 0);
    let pictures: Vec<_> = offered
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| line.ends_with(".png"))
        .collect();
    assert!(
        pictures.len() == 3 && pictures.iter().all(|picture| lab.path(picture).is_file()),
        "{offered}"
    );
    let lone = [
        "tune",
        "small.toml",
        "--quick",
        "--cost",
        "triangles",
        "--max-flip",
        "0",
        "--set",
        "groups.trees.count=1",
    ];
    assert_has(
        &lab.harness(&lone, 1),
        &["Nothing that costs less than full detail meets the budget"],
    );
}

#[test]
fn tune_recommends_nothing_without_a_verdict() {
    let lab = Lab::new();
    // One trial gives no interval.
    let tune = ["tune", "small.toml", "--quick", "--set", "trials.count=1"];
    for budget in [&[][..], &["--max-flip", "0.3"]] {
        let output = lab.harness(&[&tune[..], budget].concat(), 3);
        assert!(output.contains("No verdict") && !output.contains("[[variants]]"), "{output}");
    }
    // Only what draws full detail has no error, however the clock favours it.
    let exact = ["--max-flip", "0", "--set", "groups.trees.count=1"];
    let output = lab.harness(&[&tune[..], &exact].concat(), 1);
    assert!(!output.contains("[[variants]]"), "{output}");

    let off_the_ground = ["--cost", "triangles", "--set", "terrain.size=12"];
    let output = lab.harness(&[&tune[..], &off_the_ground].concat(), 1);
    assert!(output.contains("A check failed") && !output.contains("[[variants]]"), "{output}");
}

#[test]
fn tune_holds_the_worst_pop_to_its_budget_when_switches_are_rare() {
    let lab = Lab::new();
    let rare = ["--set", "groups.trees.count=4", "--set", "render.duration=2"];
    let tune = ["tune", "small.toml", "--quick", "--cost", "triangles", "--max-pop", "0.01"];
    let output = lab.harness(&[&tune[..], &rare].concat(), 0);
    let winner = output.split("\n# ").nth(1).unwrap().split(':').next().unwrap();
    let row = lab.table("quality.csv").into_iter().find(|row| row["variant"] == winner).unwrap();
    assert!(row["pop_max"].parse::<f64>().unwrap() <= 0.01, "{row:?}");
}
