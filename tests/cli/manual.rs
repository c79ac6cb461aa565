//! Every sample and command in the manual works, and every link leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::lab::{HARNESS, Lab, ROOT, SMALL, assert_has, copy_folder, output_of};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|page| page.unwrap().path());
    let paths = docs.filter(|path| path.is_file()).chain([Path::new(ROOT).join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let (pages, fence) = (pages(), format!("```{language}\n"));
    let starts = pages.iter().flat_map(|(_, text)| text.split(&fence).skip(1));
    starts.map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// With the models that the manual names.
fn reader_s_lab() -> Lab {
    let lab = Lab::new();
    lab.harness(&["export", "small.toml", "--variant", "full", "-o", "out"], 0);
    for name in ["pine", "pine-near", "pine-far", "oak", "birch", "tree"] {
        fs::copy(lab.path("out/trees.glb"), lab.path(&format!("{name}.glb"))).unwrap();
    }
    lab
}

#[test]
fn every_toml_sample_previews() {
    let (lab, samples) = (reader_s_lab(), blocks("toml"));
    assert!(samples.len() >= 5);
    for sample in samples {
        lab.write("sample.toml", sample);
        lab.harness(&["preview", "sample.toml", "--set", "render.size=[64, 36]"], 0);
    }
}

/// Makes each measurement brief. What builds or installs has been done by the time that tests run.
const PRELUDE: &str = r#"set -e
make() { :; }; cargo() { :; }; npm() { :; }
harness() {
  brief='--set render.size=[320,180] --set render.duration=0.05 --set quality.every=9'
  case $1 in
    run) set -- "$@" $brief --set 'trials={ count = 1, warmup = 1, frames = 1 }' ;;
    gate) set -- "$@" $brief --set 'trials={ count = 2, warmup = 1, frames = 1 }' --inconclusive pass ;;
    tune) set -- "$@" --cost triangles --max-time 20s ;;
  esac
  "$HARNESS" "$@"
}"#;

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn every_command_runs() {
    use std::os::unix::fs::symlink;
    let (lab, scripts) = (reader_s_lab(), blocks("sh"));
    assert!(scripts.len() >= 8);
    copy_folder(&Path::new(ROOT).join("experiments"), &lab.path("experiments"));
    for name in ["forest.toml", "release/forest.toml"] {
        lab.write(name, SMALL.replace("\"small\"", "\"forest\"").replace("\"cards\"", "\"tuned\""));
    }
    lab.harness(&["run", "forest.toml"], 0);
    // Bevy is not built here, so the example worker takes its place, and refuses the scenes.
    let bevy = "engines/bevy/target/release/harness-bevy";
    lab.write(bevy, "#!/bin/sh\nexec node engines/three/example-worker.mjs");
    fs::set_permissions(lab.path(bevy), fs::metadata(HARNESS).unwrap().permissions()).unwrap();
    symlink(format!("{ROOT}/engines/three"), lab.path("engines/three")).unwrap();
    fs::create_dir_all(lab.path("path/to/baseline")).unwrap();
    symlink(HARNESS, lab.path("path/to/baseline/harness")).unwrap();
    for script in scripts {
        let mut shell = std::process::Command::new("sh");
        output_of(
            shell
                .args(["-xc", &format!("{PRELUDE}\n{script}\nrm -rf lab")])
                .env("HARNESS", HARNESS)
                .current_dir(lab.path("")),
            0,
        );
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = |line: &str| {
                let words = line
                    .to_lowercase()
                    .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                line.starts_with('#') && words.trim().replace(' ', "-") == anchor
            };
            assert!(
                target.exists()
                    && (anchor.is_empty()
                        || fs::read_to_string(&target).unwrap().lines().any(is_there)),
                "{link} in {page:?}"
            );
        }
    }
}

#[test]
fn every_command_s_help_has_an_example_and_no_colour_off_a_terminal() {
    let lab = Lab::new();
    let help = lab.harness(&["--help"], 0);
    let list = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.starts_with("  help"));
    for command in
        list.filter(|line| !line.starts_with("   ")).flat_map(|line| line.split_whitespace().next())
    {
        let help = lab.harness(&[command, "--help"], 0);
        assert_has(help.split_once("Example").expect(command).1, &[&format!("harness {command}")]);
    }
    assert_has(&lab.harness(&["completions", "bash"], 0), &["check-worker"]);
    assert!(!(help + &lab.harness(&["run", "small.toml", "--set", "sede=1"], 2)).contains('\x1b'));
}
