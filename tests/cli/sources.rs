//! Sources that can do less than our renderer: the same run, with what they cannot give left out.

use crate::lab::{Lab, assert_has};

/// It reports the frame times that its first argument scripts, and nothing else. It dies if it is
/// asked for what its further arguments say that it lacks.
const WORKER: &str = r#"
import { createInterface } from "node:readline";
const [time, ...lacks] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify(message));
const next = {};
let length;
send({ protocols: [1], engine: "scripted", lacks });
for await (const line of createInterface({ input: process.stdin })) {
  const { type, variants, variant, first, count } = JSON.parse(line);
  if (type === "load") {
    length = variants[0]?.frames;
    send({ type: "loaded", adapter: { backend: "gl", name: "none", kind: "other" } });
    continue;
  }
  const goesBack = first < (next[variant] ?? 0) || first + count > length;
  if (type !== "draw" || (lacks.includes("seek") && goesBack)) throw new Error(line);
  if (lacks.includes("bursts") && (variant in next || count < length)) throw new Error(line);
  next[variant] = first + count;
  const frame = (_, step) => ({ frame_ns: Math.round(eval(time)), scene_frame: (first + step) % length });
  send({ type: "frames", frames: Array.from({ length: count }, frame) });
}
"#;

const EXPERIMENT: &str = r#"
engine = "e"
render.duration = 0.2
trials = { count = 9, warmup = 2, frames = 30, burst = 4 }
variants = [{ name = "one" }, { name = "two" }]
"#;

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("worker.mjs", WORKER);
    lab.write("scripted.toml", EXPERIMENT);
    lab
}

#[test]
#[ignore = "needs Node.js"]
fn frame_times_alone_make_a_whole_run_however_the_source_can_play() {
    for (lacks, frames) in [("", "270"), ("seek", "90"), ("bursts", "108")] {
        let lab = lab();
        let worker = format!("node worker.mjs variant==`one`?2000:1000 capture {lacks}");
        assert_has(&lab.harness(&["check-worker", &worker], 0), &["Nothing is wrong"]);
        let engine = format!("e={worker}");
        lab.harness(&["preview", "scripted.toml", "--engine", &engine], 0);
        let output = lab.harness(&["run", "scripted.toml", "--engine", &engine], 0);
        assert_has(&output, &["two is 2.00 times as fast as one", "with no pictures to compare"]);

        let two = &lab.table("summary.csv")[1];
        let columns = ["frames", "frame_ms", "update_ms", "triangles", "level_0"];
        assert_eq!(columns.map(|column| two[column].as_str()), [frames, "0.001", "", "", ""]);
        assert!(lab.table("checks.csv").is_empty() && lab.table("quality.csv").is_empty());
        let page = lab.read(&format!("{}/report.html", lab.newest("charts")));
        assert!(
            ["terrain", "Atlas", "atlases", "stages-"].iter().all(|word| !page.contains(word)),
            "{page}"
        );
        lab.harness(&["verify"], 0);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn the_exit_code_the_index_the_page_and_junit_give_one_verdict() {
    // Each worker of the first is faster by another factor, so its interval is wide.
    for (time, code, verdict, headline) in [
        ("10+process.pid*97%800", 0, "pass", "The gate passed."),
        ("1100", 1, "fail", "The gate failed."),
    ] {
        let lab = lab();
        let [new, old] = [time, "1000"].map(|time| format!("e=node worker.mjs {time} capture"));
        let sides = ["--engine", &new, "--against-engine", &old];
        let gate = ["gate", "scripted.toml", "--set", "trials.count=10", "--junit", "junit.xml"];
        lab.harness(&[&gate[..], &sides].concat(), code);
        assert_has(&lab.read("charts/index.html"), &[&format!(">{verdict}</span>")]);
        assert_has(&lab.read(&format!("{}/report.html", lab.newest("charts"))), &[headline]);
        assert_eq!(lab.read("junit.xml").contains("<failure"), code == 1);
    }
}
