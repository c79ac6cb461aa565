use std::fs::{self, File};
use std::io::Write;

use harness::evidence::{archive, sha256_of_file};

use crate::lab::{Lab, assert_has};

fn sha256(lab: &Lab, path: &str) -> String {
    sha256_of_file(&lab.path(path)).unwrap().sha256
}

/// Changes a raw file and seals the run again.
pub fn reseal(lab: &Lab, name: &str, change: impl FnOnce(&str)) {
    let path = lab.in_run(name);
    let before = sha256(lab, &path);
    change(&path);
    lab.edit(&lab.in_run("SHA256SUMS"), &before, &sha256(lab, &path));
}

#[cfg(target_os = "linux")]
#[test]
fn report_gives_the_same_bytes_again_with_no_adapter() {
    use crate::lab::{output_of, without_adapters};
    let lab = Lab::with_run();
    let before = (lab.files(), lab.read("manifest.toml"));
    assert_has(&lab.harness(&["report"], 0), &["0 runs derived, 1 already current"]);
    fs::remove_dir_all(lab.path("charts")).unwrap();
    fs::remove_file(lab.path(&lab.in_run("summary.csv"))).unwrap();
    assert_has(&output_of(&mut without_adapters(lab.command(&["report"])), 0), &["1 run derived"]);
    assert_eq!((lab.files(), lab.read("manifest.toml")), before);
    output_of(
        std::process::Command::new("sha256sum")
            .args(["-c", "SHA256SUMS"])
            .current_dir(lab.path(&lab.newest("results"))),
        0,
    );
}

#[test]
fn verify_names_every_changed_missing_and_unlisted_file() {
    let lab = Lab::with_run();
    let (info, page, stray) = (
        lab.in_run("run.json"),
        format!("{}/report.html", lab.newest("charts")),
        lab.in_run("extra.txt"),
    );
    lab.write("results/.DS_Store", "litter");
    lab.harness(&["verify"], 0);

    lab.edit(&info, "\"quick\": false", "\"quick\":  true");
    fs::remove_file(lab.path(&page)).unwrap();
    lab.write(&stray, "new");
    let named =
        [format!("{info}: changed"), format!("{page}: missing"), format!("{stray}: unlisted")];
    for arguments in [vec!["verify"], vec!["verify", &lab.newest("results")]] {
        assert_has(&lab.harness(&arguments, 1), &named.each_ref().map(String::as_str));
    }
}

#[test]
fn an_edited_figure_fails_even_with_its_hash_updated() {
    let lab = Lab::with_run();
    let charts = lab.newest("charts");
    let time = lab.table("summary.csv")[1]["frame_ms"].clone();
    let edits = [
        (lab.in_run("summary.csv"), time.as_str(), "0.001", "frame_ms = \"0.001\""),
        (lab.in_run("checks.csv"), ",pass,", ",fail,", "status = \"fail\""),
        (
            format!("{charts}/report.html"),
            "cannot show",
            "proves",
            "report.html: not what the raw data give",
        ),
        (
            format!("{charts}/residuals.svg"),
            "RMS",
            "rms",
            "residuals.svg: not what the raw data give",
        ),
        (
            "charts/index.html".to_owned(),
            "small",
            "large",
            "index.html: not what the raw data give",
        ),
    ];
    for (path, from, to, complaint) in edits {
        let (text, before) = (lab.read(&path), sha256(&lab, &path));
        let stamp = lab.read(&lab.in_run("derived.json"));
        lab.edit(&path, from, to);
        lab.write(&lab.in_run("derived.json"), stamp.replace(&before, &sha256(&lab, &path)));
        lab.forge_manifest();
        assert_has(&lab.harness(&["verify"], 1), &[complaint]);
        lab.write(&path, text);
        lab.write(&lab.in_run("derived.json"), stamp);
    }
    lab.forge_manifest();
    lab.harness(&["verify"], 0);
}

#[test]
fn what_another_analysis_derived_is_unverified_until_it_is_derived_again() {
    let lab = Lab::with_run();
    lab.edit(
        &lab.in_run("derived.json"),
        &format!("\"analysis\": {}", harness::analysis::VERSION),
        "\"analysis\": 0",
    );
    lab.forge_manifest();
    let output = lab.harness(&["verify"], 3);
    assert!(output.contains("unverified") && !output.contains("Verified"), "{output}");
    lab.harness(&["report"], 0);
    lab.harness(&["verify"], 0);
}

#[test]
fn report_does_not_bless_a_broken_or_a_renewed_seal() {
    let lab = Lab::with_run();
    let (path, text) = (lab.in_run("experiment.toml"), lab.read(&lab.in_run("experiment.toml")));
    lab.edit(&path, "count = 36", "count = 99");
    assert_has(&lab.harness(&["report"], 1), &["refused", "experiment.toml: changed"]);
    assert_has(&lab.harness(&["verify"], 1), &["experiment.toml: changed"]);

    lab.write(&path, text);
    reseal(&lab, "experiment.toml", |path| lab.edit(path, "count = 36", "count = 99"));
    assert_has(&lab.harness(&["report"], 1), &["SHA256SUMS: changed since"]);
    lab.harness(&["verify"], 1);
}

#[test]
fn only_a_replay_catches_a_forgery_that_is_consistent() {
    let lab = Lab::with_run();
    assert_has(&lab.harness(&["verify", "--replay"], 0), &["the same counts"]);
    reseal(&lab, "experiment.toml", |path| lab.edit(path, "count = 36", "count = 20"));
    fs::remove_file(lab.path("manifest.toml")).unwrap();
    fs::remove_file(lab.path(&lab.in_run("derived.json"))).unwrap();
    lab.harness(&["report"], 0);
    lab.harness(&["verify"], 0);
    assert_has(
        &lab.harness(&["verify", "--replay"], 1),
        &["gives other counts", "full.png: a replay differs"],
    );
}

#[test]
fn a_run_s_folder_stands_alone_and_merges_by_copying() {
    let (lab, other) = (Lab::with_run(), Lab::with_run());
    let run = other.newest("results");
    fs::rename(other.path(&run), lab.path("loose")).unwrap();
    lab.harness(&["verify", "loose"], 0);
    fs::rename(lab.path("loose"), lab.path(&run)).unwrap();
    assert_has(&lab.harness(&["report"], 0), &["1 run derived, 1 already current"]);
    assert_has(&lab.harness(&["verify"], 0), &["Verified 2 runs"]);
}

#[test]
fn a_gutted_run_is_refused_and_a_deleted_one_takes_its_charts_along() {
    let lab = Lab::with_run();
    lab.harness(&["run", "small.toml"], 0);
    let (run, charts) = (lab.newest("results"), lab.newest("charts"));
    for name in ["run.json", "SHA256SUMS", "samples.jsonl.gz"] {
        fs::remove_file(lab.path(&format!("{run}/{name}"))).unwrap();
    }
    assert_has(&lab.harness(&["report"], 1), &["SHA256SUMS: missing"]);
    fs::remove_dir_all(lab.path(&run)).unwrap();
    lab.harness(&["report"], 0);
    assert!(!lab.path(&charts).exists());
    lab.harness(&["verify"], 0);

    lab.write(&format!("{charts}/report.html"), "invented");
    lab.forge_manifest();
    assert_has(&lab.harness(&["verify"], 3), &["follows from no run"]);
}

#[cfg(unix)]
#[test]
fn an_input_whose_name_windows_forbids_is_recorded_and_packed() {
    let lab = Lab::new();
    lab.write(r"at 12:30\.toml", crate::lab::SMALL);
    lab.harness(&["run", r"at 12:30\.toml"], 0);
    lab.harness(&["pack", "small", "-o", "run.zip"], 0);
    lab.harness(&["verify", "run.zip"], 0);
}

fn names_in(lab: &Lab, zip: &str) -> Vec<String> {
    let zip = zip::ZipArchive::new(File::open(lab.path(zip)).unwrap()).unwrap();
    zip.file_names().map(|name| name.unwrap().into_owned()).collect()
}

fn append(lab: &Lab, zip: &str, name: &str) {
    let file = File::options().read(true).write(true).open(lab.path(zip)).unwrap();
    let mut zip = zip::ZipWriter::new_append(file).unwrap();
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"added").unwrap();
    zip.finish().unwrap();
}

#[test]
fn a_pack_has_the_inputs_as_they_were_and_verifies_against_its_digest() {
    let lab = Lab::with_run();
    lab.edit("small.toml", "count = 36", "count = 37");
    let output = lab.harness(&["pack", &lab.newest("results"), "-o", "run.zip"], 0);
    let digest = output.split_whitespace().last().unwrap();
    lab.harness(&["verify", "run.zip", "--expect", digest], 0);
    assert_has(
        &lab.harness(&["verify", "run.zip", "--expect", &"0".repeat(64)], 1),
        &["not the one expected"],
    );

    archive::unpack(&lab.path("run.zip"), &lab.path("unpacked")).unwrap();
    assert_eq!(lab.read("unpacked/inputs/small.toml"), crate::lab::SMALL);
    lab.harness(&["verify", "unpacked", "--expect", digest], 0);

    lab.harness(&["pack", "small", "--no-assets", "-o", "bare.zip"], 0);
    assert!(!names_in(&lab, "bare.zip").iter().any(|name| name.starts_with("inputs")));
    lab.harness(&["verify", "bare.zip"], 0);
}

#[test]
fn in_a_pack_litter_is_ignored_and_any_other_addition_is_refused() {
    let lab = Lab::with_run();
    lab.harness(&["pack", "small", "-o", "run.zip"], 0);
    for litter in [".DS_Store", "results/Thumbs.db", "__MACOSX/results/._small"] {
        append(&lab, "run.zip", litter);
    }
    lab.harness(&["verify", "run.zip"], 0);
    append(&lab, "run.zip", "notes.txt");
    assert_has(&lab.harness(&["verify", "run.zip"], 1), &["notes.txt: unlisted"]);
    append(&lab, "run.zip", "../outside.txt");
    assert_has(&lab.harness(&["verify", "run.zip"], 1), &["leads out of the archive"]);
}

#[test]
fn evidence_survives_a_checkout_that_converts_line_endings() {
    let lab = Lab::with_run();
    let digest = sha256(&lab, "manifest.toml");
    for line in ["init -q", "add .", "commit -qm evidence", "clone -q . copy"] {
        let settings = [
            "core.autocrlf=true",
            "core.safecrlf=false",
            "user.name=test",
            "user.email=test@example.com",
        ];
        let mut git = std::process::Command::new("git");
        crate::lab::output_of(
            git.args(settings.iter().flat_map(|pair| ["-c", pair]))
                .args(line.split(' '))
                .current_dir(lab.path("")),
            0,
        );
    }
    assert!(lab.read("copy/small.toml").contains("\r\n"));
    lab.harness(&["verify", "copy", "--expect", &digest], 0);
    assert_has(&lab.harness(&["report", "--out", "copy"], 0), &["1 already current"]);
}
