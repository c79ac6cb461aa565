//! Output that cannot be written, and files that another program holds.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::lab::{Lab, assert_has, output_of};

const FULL: &str = "/dev/full";

#[test]
fn lost_output_exits_with_4_and_the_rest_is_still_written() {
    let lab = Lab::new();
    let commands: [&[_]; 7] = [
        &["run", "small.toml", "--json", "--junit", "junit.xml"],
        &["report"],
        &["verify"],
        &["pack", "small"],
        &["schema", "experiment"],
        &["completions", "bash"],
        &["--help"],
    ];
    for arguments in commands {
        let output = output_of(lab.command(arguments).stdout(File::create(FULL).unwrap()), 4);
        assert_has(&output, &["cannot write standard output"]);
    }
    assert_has(&lab.read("junit.xml"), &["</testsuites>"]);

    let files = ["run", "small.toml", "--markdown", FULL, "--bencher", "bencher.json"];
    assert_has(&lab.harness(&files, 4), &["cannot write /dev/full"]);
    assert_has(&lab.read("bencher.json"), &["cards"]);
    output_of(lab.command(&["run", "small.toml"]).env("GITHUB_STEP_SUMMARY", FULL), 4);
}

#[test]
fn a_reader_that_has_left_changes_no_exit_code() {
    let lab = Lab::new();
    for (budget, code) in [("budgets.draws=99", 0), ("budgets.draws=1", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command =
            lab.command(&["run", "small.toml", "--set", budget, "--junit", "/dev/stdout"]);
        assert!(!output_of(command.stdout(Stdio::from(writer)), code).contains("error"));
    }
}

/// Fails two of every three renames and removals, or with `HOLD_FOLDERS` every rename of a folder.
const SCANNER: &str = r#"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_held(const char *path) {
    static __thread int calls;
    struct stat found;
    if (stat(path, &found) != 0) return 0;
    int held = getenv("HOLD_FOLDERS") ? S_ISDIR(found.st_mode) : ++calls % 3 != 0;
    if (held) fprintf(stderr, "held: %s\n", path);
    errno = EACCES;
    return held;
}
int rename(const char *from, const char *to) {
    return is_held(from) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
int unlink(const char *path) { return is_held(path) ? -1 : unlinkat(AT_FDCWD, path, 0); }
"#;

#[test]
fn a_run_is_sealed_although_a_scanner_holds_its_files() {
    let lab = Lab::new();
    // The loader splits its list at spaces, which the lab's path has.
    let folder = tempfile::tempdir().unwrap();
    let scanner = folder.path().join("scanner.so");
    lab.write("scanner.c", SCANNER);
    output_of(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&scanner, &lab.path("scanner.c")]),
        0,
    );
    let scanned = |arguments: &[&str]| {
        let mut command = lab.command(arguments);
        command.env("LD_PRELOAD", &scanner);
        command
    };
    let run = ["run", "small.toml"];
    assert_has(&output_of(&mut scanned(&run), 0), &["held: incomplete/small/", "samples.jsonl"]);
    assert_has(&output_of(scanned(&run).env("HOLD_FOLDERS", "1"), 0), &["held: incomplete/small/"]);
    assert_has(&output_of(&mut scanned(&["pack", "small"]), 0), &["held: "]);
    assert_has(&lab.harness(&["verify"], 0), &["Verified 2 runs"]);
    assert!(!lab.path("incomplete").exists());
}
