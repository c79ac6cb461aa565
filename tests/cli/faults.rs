//! Runs that do not reach their end.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::lab::{Lab, assert_has};

/// A run that would take hours, once it has recorded some frames.
fn long_run(lab: &Lab, more: &[&str]) -> Child {
    let mut command = lab.command(&["run", "small.toml", "--set", "trials.frames=1000000"]);
    let child = command.args(more).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let has_samples = |entry: walkdir::DirEntry| {
        entry.file_name() == "samples.jsonl" && entry.metadata().unwrap().len() > 2000
    };
    wait_until(|| {
        walkdir::WalkDir::new(lab.path("incomplete")).into_iter().flatten().any(has_samples)
    });
    child
}

fn wait_until(holds: impl Fn() -> bool) {
    let held = (0..1200).any(|_| {
        sleep(Duration::from_millis(50));
        holds()
    });
    assert!(held, "waited for a minute");
}

fn text_of(program: &str, arguments: &[&str]) -> String {
    String::from_utf8(Command::new(program).args(arguments).output().unwrap().stdout)
        .unwrap()
        .trim()
        .to_owned()
}

fn worker_of(coordinator: &Child) -> String {
    text_of("pgrep", &["-P", &coordinator.id().to_string()])
}

fn signal(process: &str, name: &str) {
    assert!(Command::new("kill").args(["-s", name, process]).status().unwrap().success());
}

pub fn is_running(process: &str) -> bool {
    !matches!(text_of("ps", &["-o", "stat=", "-p", process]).chars().next(), None | Some('Z'))
}

#[test]
fn a_run_that_is_cut_short_keeps_its_samples_and_harms_no_other() {
    let lab = Lab::with_run();
    let before = (lab.files(), lab.read("manifest.toml"));
    let cases =
        [(false, "INT", 130, "interrupted"), (true, "KILL", 4, "died"), (true, "STOP", 4, "hung")];
    for (at_worker, name, code, message) in cases {
        let coordinator =
            long_run(&lab, if name == "STOP" { &["--worker-timeout", "5"] } else { &[] });
        let worker = worker_of(&coordinator);
        signal(&if at_worker { worker.clone() } else { coordinator.id().to_string() }, name);
        let output = coordinator.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));

        let folder = lab.newest("incomplete");
        assert_has(&String::from_utf8(output.stderr).unwrap(), &[message, &folder]);
        assert_has(&lab.read(&format!("{folder}/run.json")), &["\"status\": \"incomplete\""]);
        assert!(lab.samples("incomplete").len() > 5 && !is_running(&worker));
        assert_has(&lab.harness(&["verify", &folder], 1), &["the run is incomplete"]);
        lab.harness(&["report"], 0);
        assert_eq!((lab.files(), lab.read("manifest.toml")), before);
        fs::remove_dir_all(lab.path("incomplete")).unwrap();
    }
}

#[test]
fn a_killed_coordinator_leaves_its_samples_and_no_worker() {
    let lab = Lab::new();
    let mut coordinator = long_run(&lab, &[]);
    let worker = worker_of(&coordinator);
    coordinator.kill().unwrap();
    coordinator.wait().unwrap();
    wait_until(|| !is_running(&worker));

    let folder = lab.newest("incomplete");
    assert_has(&lab.read(&format!("{folder}/run.json")), &["\"status\": \"incomplete\""]);
    assert_has(&lab.read(&format!("{folder}/samples.jsonl")), &["\"wait_ns\""]);
    lab.harness(&["run", "small.toml"], 0);
    assert_has(&lab.harness(&["verify"], 0), &["Verified 1 run"]);
}
