//! The user's own files, where a command writes.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::lab::{Lab, SMALL, assert_has, output_of};

const THEIRS: &str = "the user's own\n";

#[track_caller]
fn assert_refused(lab: &Lab, arguments: &[&str], named: &str) {
    let output = lab.harness(arguments, 2);
    assert!(output.contains(named) && !output.contains("%]"), "{output}");
}

#[test]
fn unrelated_files_are_neither_touched_nor_listed_nor_in_the_way() {
    let lab = Lab::new();
    let paths = [
        "results/2026/q3/a.csv",
        "results/small/notes/a.txt",
        "results/notes.txt",
        "results/.gitattributes",
        "charts/2026/q3/a.svg",
        "charts/~trends/mine.svg",
        ".harness/pipeline.yaml",
        "incomplete/small/draft.txt",
        "run.json",
        "SHA256SUMS",
    ];
    paths.iter().for_each(|path| lab.write(path, THEIRS));
    symlink("2026", lab.path("results/latest")).unwrap();
    lab.harness(&["run", "small.toml"], 0);
    assert_has(&lab.harness(&["verify"], 0), &["Verified 1 run", "not part of any run"]);
    let manifest = lab.read("manifest.toml");
    assert!(paths[..6].iter().all(|path| !manifest.contains(path)), "{manifest}");

    fs::remove_dir_all(lab.path("results/2026")).unwrap();
    lab.write("charts/later.txt", THEIRS);
    lab.harness(&["verify"], 0);
    lab.harness(&["report", "--force"], 0);
    lab.harness(&["pack", "small"], 0);
    paths[1..].iter().for_each(|path| assert_eq!(lab.read(path), THEIRS, "{path}"));
}

#[test]
fn a_clash_is_refused_before_anything_is_measured() {
    let clashes = [
        "charts/index.html",
        "manifest.toml",
        "results",
        "charts",
        "incomplete",
        ".harness",
        "results/small",
        "charts/small",
        "incomplete/small",
    ];
    for path in clashes {
        let lab = Lab::new();
        lab.write(path, THEIRS);
        assert_refused(&lab, &["run", "small.toml"], path);
        assert_eq!(lab.read(path), THEIRS);
    }
    let lab = Lab::new();
    lab.write("charts/index.html", THEIRS);
    lab.write("results/a.csv", THEIRS);
    let others: [&[_]; 4] = [
        &["report"],
        &["tune", "small.toml"],
        &["calibrate", "small.toml"],
        &["gate", "small.toml", "--against-file", "small.toml"],
    ];
    others.iter().for_each(|arguments| assert_refused(&lab, arguments, "charts/index.html"));
    assert_eq!(lab.read("charts/index.html"), THEIRS);
}

#[test]
fn an_older_lab_works_with_a_manifest_that_lists_the_user_s_files_or_with_none() {
    let lab = Lab::with_run();
    lab.write("charts/2026/q3/a.svg", THEIRS);
    lab.write("results/2026/q3/a.csv", THEIRS);
    lab.forge_manifest();
    fs::remove_dir_all(lab.path("results/2026")).unwrap();
    lab.harness(&["verify"], 0);
    lab.harness(&["report"], 0);
    assert_eq!(lab.read("charts/2026/q3/a.svg"), THEIRS);

    let released = include_str!("index-0.2.0.html");
    for index in [lab.read("charts/index.html").as_str(), released] {
        lab.write("charts/index.html", index);
        fs::remove_file(lab.path("manifest.toml")).unwrap();
        lab.harness(&["report"], 0);
        lab.harness(&["verify"], 0);
    }
}

#[test]
fn a_file_among_a_run_s_charts_is_named_and_outlives_the_run() {
    let lab = Lab::with_run();
    let planted = format!("{}/notes.html", lab.newest("charts"));
    lab.write(&planted, THEIRS);
    lab.harness(&["report"], 0);
    assert_has(&lab.harness(&["verify"], 1), &[&format!("{planted}: unlisted")]);
    fs::remove_dir_all(lab.path(&lab.newest("results"))).unwrap();
    lab.harness(&["report"], 0);
    assert_eq!(lab.read(&planted), THEIRS);
}

#[test]
fn git_keeps_the_line_endings_of_our_files_and_treats_the_user_s_as_before() {
    let lab = Lab::new();
    lab.write("results/.gitattributes", "*.csv diff\n");
    lab.write(".harness/pipeline.yaml", THEIRS);
    lab.harness(&["run", "small.toml"], 0);
    let git = |arguments: &[&str]| {
        output_of(Command::new("git").args(arguments).current_dir(lab.path("")), 0)
    };
    git(&["init", "-q"]);
    let page = format!("{}/report.html", lab.newest("charts"));
    for ours in [&lab.in_run("summary.csv"), &page, "charts/index.html"] {
        assert_has(&git(&["check-attr", "text", ours]), &["text: unset"]);
    }
    for theirs in ["results/2026/q3/a.csv", "charts/2026/q3/a.svg"] {
        assert_has(&git(&["check-attr", "text", theirs]), &["text: unspecified"]);
    }
    assert_eq!(git(&["status", "--short", "-uall", ".harness"]), "?? .harness/pipeline.yaml\n");
}

#[test]
fn a_ci_file_may_be_no_input_no_evidence_and_no_other_output() {
    let lab = Lab::with_run();
    lab.write("places.csv", "x,z\n0,0");
    let (before, summary) = (lab.files(), lab.in_run("summary.csv"));
    let run = [
        "run",
        "small.toml",
        "--set",
        "groups.trees.placements='places.csv'",
        "--markdown",
        "a.md",
    ];
    for path in ["./small.toml", "places.csv", "manifest.toml", &summary, "results", "a.md"] {
        assert_refused(&lab, &[&run[..], &["--junit", path]].concat(), path);
    }
    assert_eq!((lab.files(), lab.read("small.toml").as_str()), (before, SMALL));
}

#[test]
fn preview_pack_and_lod_replace_only_what_they_wrote() {
    let lab = Lab::with_run();
    lab.harness(&["export", "small.toml", "--variant", "full", "-o", "out"], 0);
    let backend = &lab.table("summary.csv")[0]["backend"];
    let preview = format!("preview/small/{backend}/full.png");
    let cases: [(&[_], &str); 4] = [
        (&["preview", "small.toml"], &preview),
        (&["pack", "small", "-o", "run.zip"], "run.zip"),
        (&["lod", "out/trees.glb"], "out/trees-lod.glb"),
        (&["lod", "out/trees.glb", "-o", "other.glb"], "other.glb"),
    ];
    for (arguments, path) in cases {
        lab.harness(arguments, 0);
        lab.harness(arguments, 0);
        lab.write(path, THEIRS);
        assert_refused(&lab, arguments, path);
        assert_eq!(lab.read(path), THEIRS);
    }
    for ratios in ["0.5", "0.3"] {
        lab.harness(&["lod", "out/trees.glb", "--ratios", ratios, "-o", "again.glb"], 0);
    }
    assert_refused(&lab, &["pack", "small", "-o", &lab.in_run("run.zip")], "evidence");
}
