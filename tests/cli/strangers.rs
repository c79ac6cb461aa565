//! Someone else's results are only data, and ours say nothing of us.

mod own_files;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;

use harness::evidence::{Entry, Manifest, files};
use zip::write::SimpleFileOptions;

use crate::evidence::reseal;
use crate::lab::{Lab, assert_has, output_of};

/// So that a forged run is judged as one that was never seen before.
fn forget(lab: &Lab) {
    for path in ["manifest.toml".into(), lab.in_run("derived.json")] {
        fs::remove_file(lab.path(&path)).unwrap();
    }
}

#[test]
fn a_manifest_s_paths_are_never_followed() {
    let lab = Lab::with_run();
    let (other, mut listing) = (Lab::new(), lab.files());
    let outside = other.path("small.toml").to_str().unwrap().to_owned();
    let paths = [
        outside.clone(),
        format!("charts/trends/../../../..{outside}"),
        "charts/trends/../../small.toml".into(),
    ];
    listing.0.extend(paths.clone().map(|path| (path, Entry::of(crate::lab::SMALL.as_bytes()))));
    lab.write(
        "manifest.toml",
        Manifest { analysis: harness::analysis::VERSION, files: listing }.to_toml(),
    );
    assert_has(&lab.harness(&["verify"], 1), &paths.each_ref().map(String::as_str));
    lab.harness(&["report"], 0);
    assert!(other.path("small.toml").exists() && lab.path("small.toml").exists());
}

#[test]
fn links_are_refused_and_nothing_is_written_through_them() {
    let (lab, other) = (Lab::with_run(), Lab::new());
    let page = format!("{}/report.html", lab.newest("charts"));
    for name in ["charts", "results", &page, "manifest.toml", ".harness", "charts/.gitattributes"] {
        fs::rename(lab.path(name), other.path("moved")).unwrap();
        symlink(other.path("moved"), lab.path(name)).unwrap();
        let output = lab.command(&["report", "--force"]).output().unwrap();
        assert!(
            !output.status.success()
                && String::from_utf8_lossy(&output.stderr).contains("is a link"),
            "{name}"
        );
        if name != ".harness" {
            assert_has(&lab.harness(&["verify"], 1), &["is a link"]);
        }
        fs::remove_file(lab.path(name)).unwrap();
        fs::rename(other.path("moved"), lab.path(name)).unwrap();
    }
    symlink(lab.path(&lab.newest("results")), other.path("my run")).unwrap();
    other.harness(&["verify", "my run"], 0);
}

#[test]
fn archives_with_links_or_too_much_in_them_are_refused() {
    let lab = Lab::new();
    let mut zip = zip::ZipWriter::new(File::create(lab.path("link.zip")).unwrap());
    zip.add_symlink("results", "..", SimpleFileOptions::default()).unwrap();
    zip.finish().unwrap();
    assert_has(&lab.harness(&["verify", "link.zip"], 1), &["is a link"]);

    let mut zip = zip::ZipWriter::new(File::create_new(lab.path("large.zip")).unwrap());
    zip.start_file("0", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 16 << 20]).unwrap();
    (1..=256).for_each(|copy| zip.deep_copy_file("0", &copy.to_string()).unwrap());
    zip.finish().unwrap();
    assert_has(&lab.harness(&["verify", "large.zip"], 1), &["4 GiB"]);
}

#[test]
fn a_picture_that_unpacks_past_the_limit_is_refused() {
    let lab = Lab::with_run();
    let backend = lab.table("summary.csv")[0]["backend"].clone();
    reseal(&lab, &format!("captures/{backend}/full.png"), |path| {
        let mut encoder = png::Encoder::new(File::create(lab.path(path)).unwrap(), 60_000, 60_000);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0; 64]).unwrap();
    });
    forget(&lab);
    assert_has(
        &output_of(&mut lab.command_after("ulimit -d 1000000", &["report"]), 1),
        &["full.png", "limit"],
    );
}

#[test]
fn edited_samples_are_refused_by_the_seal_and_then_by_the_figures() {
    let lab = Lab::with_run();
    let mut samples = lab.samples("results");
    samples.iter_mut().for_each(|sample| sample["wait_ns"] = 1.into());
    let (path, before) = (lab.path(&lab.in_run("samples.jsonl.gz")), lab.files());
    files::write_gzip(&path, files::json_lines(&samples).as_slice()).unwrap();
    assert_has(&lab.harness(&["verify"], 1), &["samples.jsonl.gz: changed"]);

    for (name, list) in [("samples.jsonl.gz", "SHA256SUMS"), ("SHA256SUMS", "derived.json")] {
        let path = lab.in_run(name);
        lab.edit(
            &lab.in_run(list),
            before.sha256(&path).unwrap(),
            lab.files().sha256(&path).unwrap(),
        );
    }
    lab.forge_manifest();
    assert_has(&lab.harness(&["verify"], 1), &["summary.csv", "frame_ms"]);
}

#[test]
fn no_evidence_holds_a_host_name_a_user_name_or_an_absolute_path() {
    let lab = Lab::new();
    lab.write("places.csv", "x,z\n0,0\n3,3");
    let [file, places] =
        ["small.toml", "places.csv"].map(|name| lab.path(name).to_str().unwrap().to_owned());
    let mut command =
        lab.command(&["gate", &file, "--against", crate::lab::HARNESS, "--inconclusive", "pass"]);
    command.args([
        "--set",
        &format!("groups.trees.placements='{places}'"),
        "--set",
        "trials.count=2",
    ]);
    output_of(command.envs([("USER", "a-private-name"), ("HOSTNAME", "a-private-name")]), 0);
    let host = format!("\"{}\"", sysinfo::System::host_name().unwrap());
    for path in lab.files().0.keys().map(String::as_str).chain(["manifest.toml"]) {
        let mut bytes = fs::read(lab.path(path)).unwrap();
        if path.ends_with(".gz") {
            flate2::read::GzDecoder::new(&std::mem::take(&mut bytes)[..])
                .read_to_end(&mut bytes)
                .unwrap();
        }
        let text = String::from_utf8_lossy(&bytes);
        for secret in [
            "a-private-name",
            &host,
            "a lab é",
            crate::lab::HARNESS,
            std::env::temp_dir().to_str().unwrap(),
        ] {
            assert!(!text.contains(secret), "{path} holds {secret}");
        }
    }
}
