//! Other engines' workers: the example, and copies of it that each have a fault.

use std::fs;

use crate::faults::is_running;
use crate::lab::{Lab, ROOT, assert_has};
use crate::schemas::validator;

const DISCS: &str = r#"
engine = "disc"
render = { size = [96, 54], duration = 0.1 }
trials = { count = 2, warmup = 1, frames = 6 }

[[variants]]
name = "large"

[[variants]]
name = "small"
params.radius = 10
budgets.draws = 1

[[variants]]
name = "forest"
groups.trees = { model = "builtin:conifer", count = 4 }
"#;

fn lab_with_worker(from: &str, to: &str) -> Lab {
    let lab = Lab::new();
    lab.write("discs.toml", DISCS);
    lab.write("worker.mjs", fs::read(format!("{ROOT}/engines/three/example-worker.mjs")).unwrap());
    lab.edit("worker.mjs", from, to);
    lab
}

#[test]
#[ignore = "needs Node.js"]
fn the_example_worker_is_measured_as_our_own_is_and_speaks_the_schema() {
    let lab = lab_with_worker("", "");
    assert!(lab.read("worker.mjs").lines().count() < 100);
    assert_has(&lab.harness(&["check-worker", "node worker.mjs"], 0), &["Nothing is wrong"]);
    assert_has(&lab.harness(&["run", "discs.toml"], 2), &["--engine disc="]);

    let engine = "disc=sh -c 'tee -a requests | node worker.mjs | tee -a replies'";
    let output = lab.harness(&["run", "discs.toml", "--engine", engine, "--junit", "junit.xml"], 0);
    assert_has(&output, &["Unsupported here (it draws a disc): forest."]);
    assert_has(&lab.read("junit.xml"), &["forest: drawn", "unsupported: it draws a disc"]);
    let (summary, quality) = (lab.table("summary.csv"), lab.table("quality.csv"));
    assert_eq!(Vec::from_iter(summary.iter().map(|row| &row["engine"])), ["disc", "disc"]);
    assert!(quality[1]["flip_mean"].parse::<f64>().unwrap() > 0.05);
    assert_eq!(
        (lab.statuses("budget"), lab.statuses("repeatable")),
        ("pass".into(), "pass pass".into())
    );

    let (validate, lines) = (validator("worker"), lab.read("requests") + &lab.read("replies"));
    lines.lines().for_each(|line| validate(&line.parse().unwrap()).unwrap());
    assert!(validate(&serde_json::json!({ "type": "frames", "frames": [{}] })).is_err());

    // The evidence does not hold the command, so nothing can start it again.
    assert!(!lab.read(&lab.in_run("run.json")).contains("worker.mjs"));
    lab.harness(&["verify"], 0);
    assert_has(&lab.harness(&["verify", "--replay"], 3), &["drawn by another engine"]);
    assert_eq!(lab.read("requests") + &lab.read("replies"), lines);
}

#[test]
#[ignore = "needs Node.js"]
fn a_worker_that_fails_gets_its_last_output_shown_and_leaves_no_process() {
    const DRAW: &str = "const frames = Array.from";
    let before_drawing = |code: &str| (DRAW, format!("{code}; {DRAW}"));
    let cases = [
        (before_drawing("process.exit(7)"), "died"),
        (before_drawing("for (;;)"), "hung"),
        (before_drawing("console.log('drawing now')"), "drawing now"),
        (("update_ns: 0", "update_ns: 9e12".into()), "impossible numbers"),
        (("update_ns: 0", "update_ns: -1".into()), "-1"),
        (("triangles: 0", "triangles: 2 ** 50".into()), "impossible numbers"),
        (("(request.first + step) % variant.frames", "0".into()), "scene_frame is 0"),
        (("png(variant.size,", "png([8, 1],".into()), "captured 8×1 pixels"),
    ];
    for ((from, to), cause) in cases {
        let lab = lab_with_worker(from, &to);
        let engine = "sh -c 'sleep 600 >&- 2>&- & echo $! >>children; echo last words >&2; exec node worker.mjs'";
        let patience = ["--worker-timeout", if cause == "hung" { "3" } else { "60" }];
        let run = lab.harness(
            &[&["run", "discs.toml", "--engine", &format!("disc={engine}")], &patience[..]]
                .concat(),
            4,
        );
        let check = lab.harness(&[&["check-worker"], &patience[..], &[engine]].concat(), 1);
        for output in [run, check] {
            assert_has(&output, &[cause, "last words"]);
        }
        assert!(!lab.read("children").lines().any(is_running) && !lab.path("results").exists());
    }
}

#[test]
#[ignore = "needs Node.js"]
fn check_worker_names_what_would_make_the_evidence_wrong() {
    let cases = [
        ("isInside ? 230", "isInside ? process.pid % 251 + Math.random() * 4", "looks different"),
        ("isInside ? 230", "isInside ? 40", "all one colour"),
        ("draws: 1", "draws: step", "other counts"),
        ("protocols: [1]", "capabilities: ['plant'], protocols: [1]", "does not add the work"),
        ("protocols: [1]", "protocols: [9]", "speaks protocol [9]"),
    ];
    for (from, to, cause) in cases {
        assert_has(
            &lab_with_worker(from, to).harness(&["check-worker", "node worker.mjs"], 1),
            &[cause],
        );
    }
}

#[test]
#[ignore = "needs Node.js"]
fn nothing_is_compared_with_what_was_not_drawn_or_was_drawn_elsewhere() {
    let lab = lab_with_worker("=> scene)", "=> scene || process.argv[2] == 'none')");
    let with = |arguments: &[&str], code| lab.harness(&[arguments, &["discs.toml"]].concat(), code);
    let (able, unable) = ("disc=node worker.mjs", "disc=node worker.mjs none");
    assert_has(
        &with(&["gate", "--engine", unable, "--against-engine", able], 3),
        &["the candidate cannot draw large"],
    );
    assert_has(
        &with(&["gate", "--engine", able, "--against-engine", unable], 3),
        &["the baseline cannot draw large"],
    );
    assert_has(
        &with(&["gate", "--engine", able, "--against", crate::lab::HARNESS], 2),
        &["would compare nothing"],
    );
    assert_has(
        &with(&["run", "--engine", able, "--set", "baseline=forest"], 2),
        &["small: so is the baseline, forest"],
    );

    lab.edit("worker.mjs", "isInside ? 230", "isInside ? 40");
    assert_has(&with(&["run", "--engine", able], 1), &["Failed: picture"]);
    lab.edit("worker.mjs", "name: \"a loop\"", "name: `loop ${process.pid}`");
    assert_has(&with(&["run", "--engine", able], 4), &["went from gl on loop"]);
}
