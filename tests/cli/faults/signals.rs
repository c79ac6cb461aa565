//! Whatever ends a command, nothing of it is left; and what is ignored does not end it.

use std::fs;
use std::process::{Child, Stdio};

use super::{is_running, signal, wait_until};
use crate::lab::{Lab, assert_has};

/// It starts a child, never answers, and takes no notice when its input ends.
const STUCK: &str = "sh -c 'sleep 600 >&- 2>&- & echo $$ $! >pids.new; mv pids.new pids; wait'";

fn start(lab: &Lab, line: &str, arguments: &[&str]) -> Child {
    fs::create_dir_all(lab.path("tmp")).unwrap();
    let mut command = lab.command_after(line, arguments);
    command.env("TMPDIR", lab.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().unwrap()
}

fn is_clean(lab: &Lab) -> bool {
    !lab.read("pids").split_whitespace().any(is_running)
        && fs::read_dir(lab.path("tmp")).unwrap().next().is_none()
}

fn samples_written(lab: &Lab) -> u64 {
    let files = walkdir::WalkDir::new(lab.path("incomplete")).into_iter().flatten();
    let samples = files.filter(|file| file.file_name() == "samples.jsonl");
    samples.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

#[test]
fn ignored_signals_stay_ignored_and_two_sigterms_still_seal_the_samples() {
    let lab = Lab::new();
    let run = ["run", "small.toml", "--set", "trials.frames=1000000"];
    let mut coordinator = start(&lab, "trap '' HUP INT", &run);
    let id = coordinator.id().to_string();
    wait_until(|| samples_written(&lab) > 0);
    for name in ["HUP", "INT"] {
        signal(&id, name);
        let before = samples_written(&lab);
        wait_until(|| samples_written(&lab) > before + 100_000 || !is_running(&id));
        assert!(is_running(&id), "{name} ended it");
    }
    lab.write("pids", super::worker_of(&coordinator));
    let twice = format!("kill {id}; sleep 0.01; kill {id}");
    super::text_of("sh", &["-c", &twice]);
    assert_eq!(coordinator.wait().unwrap().code(), Some(130));
    wait_until(|| is_clean(&lab));
    assert_has(&lab.read(&format!("{}/run.json", lab.newest("incomplete"))), &["an interrupt"]);
}

#[test]
fn no_signal_leaves_another_engine_its_children_or_temporary_files() {
    let engine = format!("stuck={STUCK}");
    let commands: [&[_]; 3] = [
        &["run", "game.toml", "--engine", &engine],
        &["preview", "game.toml", "--engine", &engine],
        &["check-worker", STUCK],
    ];
    for (arguments, name) in commands.into_iter().flat_map(|line| [(line, "TERM"), (line, "KILL")])
    {
        let lab = Lab::new();
        lab.write("game.toml", "engine = 'stuck'");
        let mut coordinator = start(&lab, ":", arguments);
        wait_until(|| lab.path("pids").exists());
        assert!(!is_clean(&lab));
        let id = coordinator.id().to_string();
        // It is not reaped before the second, so that one reaches no other process.
        [name, name].iter().for_each(|name| signal(&id, name));
        assert!(!coordinator.wait().unwrap().success());
        wait_until(|| is_clean(&lab));
    }
}
