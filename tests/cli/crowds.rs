use std::collections::BTreeMap;

use crate::lab::{Lab, assert_has, shipped};

const BRIEF: [&str; 7] = [
    "--quick",
    "--set",
    "render={ size = [240, 135], shadow_size = 512 }",
    "--set",
    "trials={ count = 1, frames = 4 }",
    "--set",
    "quality.every=40",
];

fn run(name: &str) -> Lab {
    let lab = Lab::new();
    lab.harness(&[&["run", &shipped(name)], &BRIEF[..]].concat(), 0);
    lab
}

#[test]
fn the_crowd_records_its_work_and_each_technique_cuts_its_own_share() {
    let lab = run("crowd");
    assert_eq!(lab.statuses("culling-safe"), "pass pass pass pass pass");
    assert_eq!(lab.statuses("animation-clock"), "n/a n/a n/a n/a pass pass pass pass pass pass");
    assert_eq!(lab.statuses("lod-stable"), "pass pass pass pass pass pass");

    let summary: BTreeMap<_, _> =
        lab.table("summary.csv").into_iter().map(|row| (row["variant"].clone(), row)).collect();
    let figure = |variant: &str, column: &str| summary[variant][column].parse::<f64>().unwrap();
    let shrinks = |column| {
        ["mesh-lod", "skeleton-lod", "animation-lod", "all"]
            .map(|variant| figure(variant, column) < 0.7 * figure("culling", column))
    };
    assert_eq!(
        (shrinks("triangles"), shrinks("joints")),
        ([true, false, false, true], [false, true, true, true])
    );
    let bodies =
        ["level_0", "level_1", "level_2", "level_3", "culled"].map(|column| figure("all", column));
    assert!(
        bodies.iter().all(|count| *count > 0.0) && (bodies.iter().sum::<f64>() - 24.0).abs() < 1e-3,
        "{bodies:?}"
    );

    let sample = lab.samples("results").pop().unwrap();
    assert!(
        ["animate_ns", "skin_ns", "joints"].iter().all(|field| sample[field].as_u64() > Some(0)),
        "{sample}"
    );
    assert!(
        sample["animate_ns"].as_u64() < sample["update_ns"].as_u64() && sample["levels"].is_array()
    );
    let errors: Vec<_> =
        lab.table("quality.csv").iter().map(|row| row["joint_error_px"] != "0").collect();
    assert_eq!(errors, [false, false, false, true, true, true]);
    assert_has(
        &lab.read(&format!("{}/report.html", lab.newest("charts"))),
        &["animation-", "joint-error-", "left foot "],
    );
    lab.harness(&["verify", "--replay"], 0);
}

#[test]
fn culling_leaves_nothing_of_a_crowd_behind_the_camera() {
    let lab = run("crowd-offscreen");
    let culled = &lab.table("summary.csv")[1];
    assert_eq!([&culled["triangles"], &culled["joints"], &culled["culled"]], ["8193", "0", "24"]);
    assert_eq!([lab.statuses("picture"), lab.statuses("culling-safe")], ["n/a n/a", "pass"]);
}

#[test]
fn the_tour_loses_no_body() {
    let lab = run("crowd-tour");
    assert_eq!(
        [lab.statuses("culling-safe"), lab.statuses("lod-stable")],
        ["pass pass", "n/a pass pass"]
    );
}

#[test]
fn a_crowd_can_walk_through_grass_that_colours_the_ground() {
    let lab = Lab::new();
    let bots = "groups.bots={ model = 'builtin:bot', count = 2, animation = {} }";
    let grass = "groups.trees={ model = 'builtin:grass', ground_color = {} }";
    lab.harness(
        &["run", "small.toml", "--set", bots, "--set", grass, "--set", "render.duration=0.1"],
        0,
    );
}

#[test]
fn what_cannot_be_played_is_named_with_a_way_out() {
    let lab = Lab::new();
    for (change, parts) in [
        (
            "groups.bots.animation.clip=Run",
            &["builtin:bot has no clip `Run`", "Idle, Walk, Kneel, Fall"][..],
        ),
        (
            "groups.bots.animation.events=[{ clip = 'Walk', time = 2, name = 'late' }]",
            &["`late` is outside its clip", "0 to 1.000"],
        ),
        ("groups.bots.model=builtin:conifer", &["has no clips", "remove `animation`"]),
        ("groups.bots.animation.speed=[2, 1]", &["runs backwards"]),
        ("groups.bots.count=200000", &["over the limit of 8000000"]),
    ] {
        assert_has(&lab.harness(&["preview", &shipped("crowd"), "--set", change], 2), parts);
    }
}
