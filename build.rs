//! Stamps the binary with the commit it was built from, for the record of each run.

use std::path::Path;
use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    let sources = ["src", "build.rs", "Cargo.toml", "Cargo.lock"];
    for path in sources {
        println!("cargo::rerun-if-changed={path}");
    }
    // A package archive unpacked inside some other repository must not take that one's commit.
    if !Path::new(".git").exists() {
        return;
    }
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
        println!("cargo::rerun-if-changed={log}");
    }
    if let Some(commit) = git(&["rev-parse", "HEAD"]) {
        let changes = git(&[&["status", "--porcelain", "--"], sources.as_slice()].concat());
        let suffix = if changes.is_some_and(|list| list.is_empty()) { "" } else { "-modified" };
        println!("cargo::rustc-env=HARNESS_COMMIT={commit}{suffix}");
    }
}
