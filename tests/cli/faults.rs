//! Runs that do not reach their end.

mod signals;
#[cfg(target_os = "linux")]
mod writing;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{SigHandler, Signal};

use crate::lab::{Lab, assert_has, output_of};

/// A run that would take hours, once it has recorded some frames.
fn long_run(lab: &Lab, more: &[&str]) -> Child {
    let mut command = lab.command(&["run", "small.toml", "--set", "trials.frames=1000000"]);
    // Tests that a script starts in the background would pass on an ignored SIGINT.
    // SAFETY: setting a default disposition is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            Ok(nix::sys::signal::signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?)
        });
    }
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

/// Its newest child, since its first is the shell that cleans up after it.
fn worker_of(coordinator: &Child) -> String {
    text_of("pgrep", &["-n", "-P", &coordinator.id().to_string()])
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

/// The runs that were there are untouched, and the next commands work.
fn assert_recovers(lab: &Lab, before: &harness::evidence::Listing) {
    let files = lab.files();
    assert!(before.under("results").all(|(path, entry)| files.0.get(path) == Some(entry)));
    harness::evidence::Manifest::parse(&lab.read("manifest.toml")).unwrap();
    lab.harness(&["report"], 0);
    lab.harness(&["verify"], 0);
}

#[test]
fn a_kill_at_any_point_harms_no_sealed_run() {
    let lab = Lab::with_run();
    let before = lab.files();
    // Each step of a run leaves a file, from its first to the last that its report writes.
    let steps = [
        "run.json",
        "full.png",
        "samples.jsonl.gz",
        "SHA256SUMS",
        "summary.csv",
        "report.html",
        "derived.json",
    ];
    let count = |name: &str| {
        walkdir::WalkDir::new(lab.path(""))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_name() == name)
            .count()
    };
    for (name, at_worker) in
        steps.map(|name| (name, false)).into_iter().chain([("full.png", true), ("cards.png", true)])
    {
        let earlier = count(name);
        let mut coordinator = lab
            .command(&["run", "small.toml"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while count(name) == earlier && coordinator.try_wait().unwrap().is_none() {}
        if at_worker {
            text_of("pkill", &["-KILL", "-P", &coordinator.id().to_string()]);
        } else {
            coordinator.kill().unwrap();
        }
        coordinator.wait().unwrap();
        assert_recovers(&lab, &before);
    }
}

#[test]
fn a_full_disk_is_named_and_harms_no_sealed_run() {
    let lab = Lab::with_run();
    let before = lab.files();
    let cases: [(_, &[_]); 3] = [
        (2, &["run", "small.toml"]),
        (100, &["run", "small.toml", "--set", "trials.frames=400"]),
        (16, &["report", "--force"]),
    ];
    for (blocks, arguments) in cases {
        // Writes past this size fail as they do on a full disk.
        let full = format!("trap '' XFSZ; ulimit -f {blocks}");
        assert_has(&output_of(&mut lab.command_after(&full, arguments), 4), &["File too large"]);
        assert_recovers(&lab, &before);
    }
}

#[test]
fn a_read_only_lab_can_be_verified_and_refuses_a_run_at_once() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;
    let lab = Lab::with_run();
    let (before, root) = (lab.files(), lab.path(""));
    // Root can write anywhere, and another user may not reach the build folder.
    fs::copy(crate::lab::HARNESS, lab.path("harness")).unwrap();
    let harness = |arguments: &[&str], code| {
        let mut command = Command::new(lab.path("harness"));
        if root.metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        output_of(command.args(arguments).current_dir(&root), code)
    };
    text_of("chmod", &["-R", "a+rX,a-w", root.to_str().unwrap()]);
    harness(&["verify"], 0);
    for arguments in [&["run", "small.toml"][..], &["report"]] {
        let output = harness(arguments, 4);
        assert!(output.contains("Permission denied") && !output.contains("trial"), "{output}");
    }
    text_of("chmod", &["-R", "u+w", root.to_str().unwrap()]);
    assert_recovers(&lab, &before);
}

#[test]
fn two_runs_and_a_report_can_share_a_lab() {
    let lab = Lab::with_run();
    std::thread::scope(|scope| {
        let runs = [(); 2].map(|()| scope.spawn(|| lab.harness(&["run", "small.toml"], 0)));
        while !runs.iter().all(|run| run.is_finished()) {
            lab.harness(&["report", "--force"], 0);
            lab.harness(&["verify"], 0);
        }
    });
    assert_has(&lab.harness(&["verify"], 0), &["Verified 3 runs"]);
}
