//! Runs whose worker has a fault. `sed` plants it in the requests, or in the replies.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use harness::experiment::ExperimentFile;
use harness::measure::Launcher;
use harness::workflow::{self, Job, Runner};

use super::failed;
use crate::lab::{HARNESS, Lab, ROOT};

const SCENE: &str = r#"
seed = 0
render = { size = [160, 90], duration = 0.2, backends = ["vulkan"] }
trials = { count = 1, warmup = 0, frames = 1 }
quality.every = 6
terrain.slope = [0.1, 0]
camera.orbit.speed = 100
groups.trees = { model = "builtin:conifer", count = 16, impostor.cell = 32, lod.distances = [14] }
groups.bots = { model = "builtin:bot", count = 1, animation.intervals = [2], lod.distances = [8] }
"#;

/// The checks that fail with these `sed` scripts on the way to the worker and back.
fn failures(requests: &str, replies: &str, overrides: &[&str]) -> Vec<String> {
    let lab = Lab::new();
    let script =
        format!("#!/bin/sh\nsed -uE '{requests}' | '{HARNESS}' worker | sed -uE '{replies}'\n");
    lab.write("faulty", script);
    std::fs::set_permissions(lab.path("faulty"), PermissionsExt::from_mode(0o755)).unwrap();
    lab.write("scene.toml", SCENE);
    let launcher = Launcher::new(lab.path("faulty"), Duration::from_secs(120), Default::default());
    let job = Job {
        file: ExperimentFile::read(&lab.path("scene.toml")).unwrap(),
        overrides: overrides.iter().map(ToString::to_string).collect(),
        quick: false,
    };
    let runner = Runner { launcher, adapter: None, engines: Default::default(), progress: &|_| {} };
    workflow::run(&harness::evidence::Lab::new(lab.path("")), &job, &runner).unwrap();
    failed(lab.table("checks.csv"))
}

#[test]
fn a_worker_that_draws_no_instance() {
    assert_eq!(failures(r#"s/"instances":true/"instances":false/"#, "", &[]), ["picture pixels"]);
}

#[test]
fn a_worker_whose_scene_depends_on_its_process() {
    assert_eq!(failures("s/seed = 0/seed = '$$'/", "", &[]), ["repeatable pixels_off"]);
}

#[test]
fn a_backend_that_draws_fewer_trees() {
    let fewer = r#"/"backend":"gl"/s/count = 16/count = 9/"#;
    assert_eq!(
        failures(fewer, "", &["render.backends=['vulkan', 'gl']"]),
        ["backends-agree flip_mean", "backends-agree frames_off"]
    );
}

#[test]
fn a_lagging_capture_that_moves_the_camera() {
    assert_eq!(failures(r#"/"lags":true/s/"frame":/&1/"#, "", &[]), ["popping pop"]);
}

#[test]
fn a_worker_that_stands_its_instances_on_another_ground() {
    let coarse = "terrain={ segments = 2, waves = { height = 2, frequency = [0.5, 0.5] } }";
    assert_eq!(
        failures(r#"s/count = 16/&, anchor = \\"formula\\"/"#, "", &[coarse]),
        ["terrain-residual max", "terrain-residual rms"]
    );
}

/// These faults are deep in the renderer, where only the controls reach. So what the worker
/// measured with each one planted is passed off as the real thing.
#[test]
fn a_worker_with_the_fault_of_each_of_its_controls() {
    let exchanges = [
        r#"s/"value":([0-9]+|\{[^}]*\}),"control":([0-9]+|\{[^}]*\})/"value":\2,"control":\1/g"#,
        r#"s/"card":("[^"]*"),"flipped_card":("[^"]*")/"card":\2,"flipped_card":\1/"#,
        r#"s/"driver":[0-9]+,("driver_with_one_dropped":([0-9]+))/"driver":\2,\1/"#,
    ];
    let failures = failures("", &exchanges.join("; "), &[]);
    let mut checks = Vec::from_iter(failures.iter().map(|name| name.split(' ').next().unwrap()));
    checks.dedup();
    assert_eq!(
        checks,
        ["animation-clock", "atlas-orientation", "culling-safe", "lod-stable", "triangle-count"]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn an_engine_that_draws_mesh_lod_where_full_detail_was_asked() {
    let lab = Lab::new();
    let variants =
        "variants=[{ name = 'full', groups.trees.lod.level = 0 }, { name = 'mesh-lod' }]";
    let engine = format!(
        "three=sh -c \"sed -u s/scene-0/scene-1/ | node '{ROOT}/engines/three/worker.mjs'\""
    );
    let sets = [variants, "engine=three", "render.size=[480, 270]"].map(|key| ["--set", key]);
    lab.harness(&[&["run", "small.toml", "--engine", &engine], sets.as_flattened()].concat(), 1);
    assert_eq!(lab.statuses("same-scene"), "fail pass");
}
