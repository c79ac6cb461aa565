//! Margins here are so wide, and planted work so large, that no outcome depends on noise.

use serde_json::Value;

use crate::lab::{HARNESS, Lab, SMALL, assert_has, output_of};

const GATED: &str = r#"
name = "gated"
render.size = [160, 90]
trials = { count = 9, warmup = 2, frames = 12, burst = 1 }
gate.margin.frame = 1
groups.trees = { model = "builtin:conifer", count = 36 }
"#;

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("old.toml", GATED);
    lab
}

/// Gates `old.toml` with one edit against itself, too briefly for time to have a say.
#[track_caller]
fn gate_edit(lab: &Lab, from: &str, to: &str, more: &[&str], code: i32) -> String {
    lab.write("new.toml", GATED);
    lab.edit("new.toml", from, to);
    let arguments = [
        "gate",
        "new.toml",
        "--against-file",
        "old.toml",
        "--set",
        "trials.count=1",
        "--inconclusive",
        "pass",
    ];
    lab.harness(&[&arguments, more].concat(), code)
}

fn failed(lab: &Lab) -> Vec<String> {
    let failed = lab.table("checks.csv").into_iter().filter(|row| row["status"] == "fail");
    failed.map(|row| format!("{} {}", row["check"], row["metric"])).collect()
}

#[test]
fn a_build_is_gated_against_itself_into_a_sealed_run() {
    let lab = lab();
    let output =
        lab.harness(&["gate", "old.toml", "--against", HARNESS, "--inconclusive", "pass"], 0);
    assert_has(&output, &["default (baseline)", "default (candidate)"]);
    assert_eq!(lab.table("comparisons.csv")[0]["method"], "signed-rank");
    assert_eq!(
        lab.samples("results").iter().filter(|sample| sample["side"] == "baseline").count(),
        9 * 14
    );
    lab.harness(&["verify", "--replay"], 0);
}

#[test]
fn planted_work_is_in_every_frame_of_the_candidate_and_in_no_other() {
    let lab = lab();
    let output = gate_edit(&lab, "36", "36", &["--plant", "1"], 0);
    assert_has(&output, &["This is a drill"]);
    let is_doubled = |sample: &Value| {
        let [update, submit, wait] =
            ["update_ns", "submit_ns", "wait_ns"].map(|field| sample[field].as_u64().unwrap());
        update >= submit + wait
    };
    let (candidate, baseline): (Vec<_>, Vec<_>) =
        lab.samples("results").into_iter().partition(|sample| sample["side"] == "candidate");
    assert!(
        candidate.iter().all(is_doubled)
            && baseline.iter().filter(|sample| is_doubled(sample)).count() < baseline.len() / 2
    );
}

#[test]
fn a_doubled_frame_time_fails_the_gate() {
    let lab = lab();
    // With 40 trials, the verdict stands even if noise reverses eight of them.
    let sure = ["--set", "trials.count=40", "--set", "gate.margin.frame=0"];
    let output = lab.harness(
        &[&["gate", "old.toml", "--against", HARNESS, "--plant", "1"], &sure[..]].concat(),
        1,
    );
    assert_has(&output, &["more time than the baseline's", "The gate failed."]);
    assert_eq!(failed(&lab), ["gate-time frame"]);
}

#[test]
fn a_picture_that_changes_late_on_the_camera_s_path_fails() {
    let lab = lab();
    let path = |fov| {
        format!(
            "camera.keys = [{{ time = 0, eye = [0, 5, 30] }}, {{ time = 1, eye = [0, 5, 29], fov = {fov} }}]\nrender"
        )
    };
    lab.edit("old.toml", "render", &path(50));
    gate_edit(
        &lab,
        "render",
        &path(45),
        &["--set", "groups.trees={ lod = false, culling = false }"],
        1,
    );
    assert_eq!(failed(&lab), ["gate-picture flip"]);
}

#[test]
fn a_variant_that_the_candidate_lost_is_named() {
    let lab = Lab::new();
    lab.write("renamed.toml", SMALL.replace("cards", "boards"));
    let output =
        lab.harness(&["gate", "renamed.toml", "--against-file", "small.toml", "--quick"], 3);
    assert_has(
        &output,
        &["lacks the baseline's variant cards", "boards: The baseline has no such variant"],
    );
}

#[test]
fn counts_that_rise_fail_and_are_named_as_the_cause() {
    let lab = lab();
    let output = gate_edit(&lab, "36", "36", &[], 0);
    assert!(!output.contains("workload"));
    let finer = |segments| format!("terrain.segments = {segments}\nrender");
    let output = gate_edit(&lab, "render", &finer(65), &[], 1);
    assert_has(&output, &["The workload changed, which is past the margin", "triangles went from"]);
    assert_eq!(failed(&lab), ["gate-counts triangles"]);
    gate_edit(&lab, "render", &finer(65), &["--set", "gate.margin.triangles=0.05"], 0);
    gate_edit(&lab, "render", &finer(63), &[], 0);
}

#[test]
fn a_changed_picture_fails_though_the_counts_are_the_same() {
    let lab = lab();
    let still = ["--set", "groups.trees={ lod = false, culling = false }"];
    assert_has(&gate_edit(&lab, "render", "seed = 5\nrender", &still, 1), &["The picture changed"]);
    assert_eq!(failed(&lab), ["gate-picture flip"]);

    lab.harness(&["pack", "gated", "-o", "gate.zip"], 0);
    lab.harness(&["verify", "gate.zip"], 0);
    assert_has(&lab.read(&lab.in_run("baseline.toml")), &["seed = 0"]);
}

#[test]
fn too_few_trials_are_inconclusive_and_never_fall_back_on_student_s_t() {
    let lab = lab();
    let arguments = ["gate", "old.toml", "--against", HARNESS, "--max-time", "1ms"];
    assert_has(&lab.harness(&arguments, 3), &["The gate is inconclusive."]);
    assert_eq!(lab.info()["backends"][0]["out_of_time"], true);
    lab.harness(
        &[
            "gate",
            "old.toml",
            "--against",
            HARNESS,
            "--set",
            "trials.count=3",
            "--inconclusive",
            "fail",
        ],
        1,
    );
    assert_eq!(lab.table("comparisons.csv")[0]["method"], "none");

    let output = lab.harness(&["gate", "small.toml", "--against", HARNESS, "--max-time", "1ms"], 3);
    assert_has(&output, &["too few for any verdict"]);
    assert_has(&lab.read(&lab.in_run("experiment.toml")), &["count = \"auto\""]);
}

#[test]
fn files_with_no_variant_in_common_are_refused() {
    assert_has(
        &lab().harness(&["gate", "old.toml", "--against-file", "small.toml"], 2),
        &["no variant in common"],
    );
}

#[test]
fn each_budget_is_a_check_and_a_variant_can_have_its_own() {
    let lab = Lab::new();
    let budgets = "budgets = { triangles = 20000, draws = 4, bytes = 16384, flip = 0.9, frame_ms = 1e-6 }\nrender";
    lab.write("small.toml", SMALL.replacen("render", budgets, 1));
    lab.harness(&["run", "small.toml", "--set", "variants.cards.budgets.frame_ms=1e5"], 1);
    let rows = lab.table("checks.csv").into_iter().filter(|row| row["check"] == "budget");
    let statuses: Vec<_> = rows.map(|row| row["status"].clone()).collect();
    assert_eq!(
        statuses,
        ["fail", "fail", "pass", "pass", "pass", "pass", "pass", "pass", "pass", "pass"]
    );
}

#[test]
fn every_ci_format_tells_the_same_story() {
    let lab = lab();
    lab.write("step.md", "earlier\n");
    let files = [
        "--junit",
        "out/junit.xml",
        "--markdown",
        "out/summary.md",
        "--bencher",
        "bmf.json",
        "--github-benchmark",
        "gab.json",
    ];
    let mut command = lab.command(&[
        "gate",
        "old.toml",
        "--against",
        HARNESS,
        "--quick",
        "--set",
        "budgets.draws=1",
        "--json",
    ]);
    let output = command.args(files).env("GITHUB_STEP_SUMMARY", "step.md").output().unwrap();
    assert_eq!(output.status.code(), Some(1));

    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json["verdict"], "fail");
    assert!(lab.path(json["report"].as_str().unwrap()).is_file());
    let frame_ms = json["summary"][1]["frame_ms"].as_f64().unwrap();

    assert_eq!(lab.read("step.md"), format!("earlier\n{}", lab.read("out/summary.md")));
    assert_has(
        &lab.read("step.md"),
        &["## gated: The gate failed.", "| default (candidate) |", "- budget, default"],
    );

    let junit = quick_junit::Report::deserialize_from_str(&lab.read("out/junit.xml")).unwrap();
    assert_eq!((junit.tests, junit.failures), (lab.table("checks.csv").len() + 1, 2));

    let [bencher, action] = ["bmf.json", "gab.json"]
        .map(|path| serde_json::from_str::<Value>(&lab.read(path)).unwrap());
    let [measures] = Vec::from_iter(bencher.as_object().unwrap().values()).try_into().unwrap();
    assert_eq!(measures["latency"]["value"], (frame_ms * 1e6).round());
    assert_eq!((&action[0]["value"], &action[0]["unit"]), (&frame_ms.into(), &"ms".into()));
}

#[test]
fn calibration_has_a_twin_and_a_planted_copy_and_says_what_margin_holds() {
    let lab = lab();
    let mut command = lab.command(&[
        "calibrate",
        "old.toml",
        "--set",
        "trials={ count = 9, warmup = 2, frames = 8 }",
    ]);
    // Whether 250% of planted work clears a margin of 100% is up to the machine's noise.
    let output = command.output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&output.stdout),
        &["can hold a margin of about", "The identical twin", "250% of planted work"],
    );
    let status = lab.table("checks.csv").into_iter().find(|row| row["check"] == "timing").unwrap()
        ["status"]
        .clone();
    assert_eq!(output.status.code(), Some(if status == "pass" { 0 } else { 3 }), "{status}");
    output_of(&mut lab.command(&["verify"]), 0);
}

#[cfg(unix)]
mod bad_baselines {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::faults::is_running;

    /// Gates against a script that also starts a child, and asserts that both are gone after.
    #[track_caller]
    fn against_script(body: &str, code: i32) -> String {
        let lab = lab();
        lab.write(
            "baseline",
            format!("#!/bin/sh\nsleep 600 >/dev/null 2>&1 &\necho $$ $! >>pids\n{body}\n"),
        );
        std::fs::set_permissions(lab.path("baseline"), PermissionsExt::from_mode(0o755)).unwrap();
        let output = lab.harness(
            &["gate", "old.toml", "--against", "baseline", "--inconclusive", "pass"],
            code,
        );
        assert!(!lab.read("pids").split_whitespace().any(is_running));
        assert!(!lab.path("results").exists());
        output
    }

    #[test]
    fn one_that_is_missing() {
        assert_has(
            &lab().harness(&["gate", "old.toml", "--against", "nowhere/harness"], 2),
            &["nowhere/harness"],
        );
    }

    #[test]
    fn one_that_speaks_another_protocol() {
        assert_has(
            &against_script("echo '{\"protocols\":[7,8]}'; wait", 2),
            &["speaks protocol [7, 8]"],
        );
    }

    #[test]
    fn one_that_hangs() {
        assert_has(&against_script("wait", 4), &["hung"]);
    }

    #[test]
    fn one_that_prints_rubbish_without_end() {
        assert_has(&against_script("yes rubbish", 4), &["does not speak the protocol", "rubbish"]);
    }

    #[test]
    fn one_that_dies() {
        assert_has(&against_script("echo 'no libfoo' >&2; exit 9", 4), &["died", "no libfoo"]);
    }

    #[test]
    fn one_on_another_adapter_gets_no_verdict() {
        let renamed = format!("'{HARNESS}' \"$@\" | sed -u 's/\"driver\":\"/&other /g'");
        assert_has(&against_script(&renamed, 3), &["no verdict, since the adapters differ"]);
    }
}
