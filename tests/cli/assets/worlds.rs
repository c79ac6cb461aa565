//! Placements with heights of their own, and far from the origin.

use std::path::Path;

use glam::{DVec3, dvec3};
use harness::asset::{Cache, Library};
use harness::experiment::{Experiment, ExperimentFile, NoAssets};
use harness::scene::Scene;
use serde_json::{Value, json};

use super::{BRIEF, write_surface};
use crate::lab::{Lab, assert_has};

const TREES: &str = "groups.trees = { model = 'builtin:conifer', placements = 'trees.csv' }\n";

/// Resolves `world.toml`, and holds that the resolved file says the same.
fn open(lab: &Lab) -> (Experiment, Library) {
    let source = ExperimentFile::read(&lab.path("world.toml")).unwrap();
    let (experiment, library) = Library::open(&source, Cache::default()).unwrap();
    let resolved = ExperimentFile { text: experiment.to_toml(), ..source };
    assert_eq!(Library::open(&resolved, Cache::default()).unwrap().0, experiment);
    assert_eq!(resolved.resolve(&mut NoAssets).unwrap(), experiment);
    (experiment, library)
}

fn scene(lab: &Lab) -> Scene {
    let (experiment, mut library) = open(lab);
    Scene::new(experiment.variants[0].scene(), &mut library).unwrap()
}

/// 7 × 7 places within 25 units of the origin, off every grid.
fn spots() -> impl Iterator<Item = (f64, f64)> {
    (0..49).map(|at| (f64::from(at % 7) * 7.31 - 21.0, f64::from(at / 7) * 7.13 - 22.0))
}

fn write_rows(lab: &Lab, offset: DVec3, height: impl Fn(f64, f64) -> Option<f64>) {
    let rows = spots().map(|(x, z)| {
        let y = height(x, z).map_or(String::new(), |y| (y + offset.y).to_string());
        format!("{},{},{y}\n", x + offset.x, z + offset.z)
    });
    lab.write("trees.csv", format!("x,z,y\n{}", String::from_iter(rows)));
}

#[test]
fn heights_with_no_terrain_are_no_fault_and_the_ground_lies_under_them() {
    let lab = Lab::new();
    lab.write("world.toml", format!("{BRIEF}{TREES}"));
    lab.write("trees.csv", "x,z,y,yaw,scale\n-4.5,12,,90,1.2\n3,7.25,0.4,,\n");
    lab.harness(&["run", "world.toml"], 0);
    assert_eq!(lab.statuses("terrain-residual"), "n/a");
    assert_eq!(scene(&lab).terrain.unwrap().extent[1].y, 0.0);
    lab.harness(&["run", "world.toml", "--set", "terrain.slope=[0.5, 0]"], 1);

    let views = [0.0, -80.0, 1200.0].map(|y| {
        write_rows(&lab, DVec3::Y * y, |x, _| Some(x / 4.0));
        let scene = scene(&lab);
        let ground = scene.terrain.as_ref().unwrap().extent[1].y;
        let heights = scene.groups[0].instances.iter().map(|tree| tree.position.y);
        assert_eq!(heights.reduce(f32::min), Some(ground));
        scene.view(0).eye - glam::Vec3::Y * ground
    });
    assert!(views.iter().all(|eye| eye.abs_diff_eq(views[0], 1e-3)), "{views:?}");
}

#[test]
fn variants_with_other_rows_share_their_camera_and_keep_a_terrain_that_they_ask_for() {
    let lab = Lab::new();
    write_rows(&lab, dvec3(400_000.0, -9.0, 0.0), |x, _| Some(x / 4.0));
    lab.write("few.csv", "x,z,y\n400003,1,-2\n");
    let variants = "variants = [{ name = 'all' }, { name = 'few', groups.trees.placements = 'few.csv' }, { name = 'hill', terrain.slope = [0.25, 0] }]";
    lab.write("world.toml", format!("{TREES}{variants}"));
    let [all, few, hill] = open(&lab).0.variants.try_into().unwrap();
    assert_eq!(
        (&all.settings.camera, &all.settings.terrain),
        (&few.settings.camera, &few.settings.terrain)
    );
    assert_eq!(all.settings.camera, hill.settings.camera);
    assert_eq!(
        hill.settings.terrain.get().map(|own| (own.backdrop, own.base)),
        Some((false, Some(0.0)))
    );
}

/// Writes `hill.png`, 64 units wide and 10 high, and returns its height at (x, z), bilinearly.
fn write_hill(
    lab: &Lab,
    side: u32,
    shade: impl Fn(u32, u32) -> f64,
) -> impl Fn(f64, f64) -> Option<f64> {
    let map = image::ImageBuffer::from_fn(side, side, |x, y| {
        image::Luma([(shade(x, y) * 65535.0) as u16])
    });
    map.save(lab.path("hill.png")).unwrap();
    move |x, z| {
        let [u, v] = [x, z].map(|at| (at / 64.0 + 0.5) * f64::from(side - 1));
        let pixel = |right, down| f64::from(map.get_pixel(u as u32 + right, v as u32 + down).0[0]);
        let row = |down| pixel(0, down) * (1.0 - u.fract()) + pixel(1, down) * u.fract();
        Some((row(0) * (1.0 - v.fract()) + row(1) * v.fract()) / 6553.5)
    }
}

const HILL: &str = "terrain = { heightmap = 'hill.png', size = 64 }\n";

#[test]
fn auto_segments_are_as_many_as_the_heights_of_placements_need() {
    let lab = Lab::new();
    lab.write("world.toml", format!("{BRIEF}{HILL}{TREES}"));
    let ripples = |x: u32, y: u32| 0.5 + 0.04 * (f64::from(x) / 2.5).sin() + f64::from(y) / 4000.0;
    let height = write_hill(&lab, 1025, ripples);
    let triangles = || scene(&lab).terrain.unwrap().model.levels[0].triangle_count();
    write_rows(&lab, DVec3::ZERO, |_, _| None);
    assert_eq!(triangles(), 2 * 256 * 256);
    write_rows(&lab, DVec3::ZERO, &height);
    let scene = scene(&lab);
    assert_eq!(scene.terrain.unwrap().model.levels[0].triangle_count(), 2 * 512 * 512);
    for (tree, (x, z)) in scene.groups[0].instances.iter().zip(spots()) {
        assert_eq!(Some(tree.position.y), height(x, z).map(|y| y as f32));
    }
}

#[test]
fn heights_on_a_heightmap_too_fine_to_draw_pass_and_those_off_it_fail() {
    let lab = Lab::new();
    lab.write("world.toml", format!("{BRIEF}{HILL}{TREES}"));
    let height = write_hill(&lab, 2049, |x, y| 0.5 + 0.05 * f64::from((x * 7 + y * y) % 5) / 5.0);
    write_rows(&lab, DVec3::ZERO, &height);
    assert_has(&lab.harness(&["run", "world.toml"], 0), &["stand on the drawn triangles"]);
    lab.harness(&["run", "world.toml", "--set", "terrain.segments=64"], 1);
    write_rows(&lab, DVec3::ZERO, |x, z| Some(height(x, z)? + if x > 20.0 { 1.0 } else { 0.0 }));
    lab.harness(&["run", "world.toml"], 1);
}

const OFFSETS: [DVec3; 3] =
    [DVec3::ZERO, dvec3(400_000.0, 0.0, 0.0), dvec3(500_000.0, 30_000.0, -4_100_000.0)];

/// Previews `world.toml` at each of [`OFFSETS`], as `write` makes it, and holds that the pictures agree.
fn assert_same_everywhere(frame: &str, write: impl Fn(&Lab, DVec3)) {
    let pictures = OFFSETS.map(|offset| {
        let lab = Lab::new();
        write(&lab, offset);
        open(&lab);
        let output = lab.harness(&["preview", "world.toml", "--frame", frame], 0);
        assert!(!output.contains("off the ground"), "{output}");
        let path = output.split_whitespace().find(|word| Path::new(word).ends_with("default.png"));
        image::open(lab.path(path.unwrap())).unwrap().into_bytes()
    });
    for (picture, offset) in pictures.iter().zip(OFFSETS) {
        let off = picture.iter().zip(&pictures[0]).filter(|(a, b)| a.abs_diff(**b) > 2).count();
        assert!(off < 10, "{off} bytes differ at {offset}");
    }
}

#[test]
fn a_far_scene_is_drawn_as_at_the_origin_with_a_fitted_camera() {
    assert_same_everywhere("0", |lab, offset| {
        write_rows(lab, offset, |x, _| Some(x / 4.0));
        lab.write("world.toml", format!("{BRIEF}{TREES}"));
    });
}

#[test]
fn a_far_scene_is_drawn_as_at_the_origin_with_keys_a_heightmap_and_all_that_moves() {
    assert_same_everywhere("20", |lab, offset| {
        write_rows(lab, offset, write_hill(lab, 9, |x, y| f64::from(x + y) / 16.0));
        let [first, last, target] =
            [dvec3(0.0, 20.0, 40.0), dvec3(9.0, 14.0, 20.0), DVec3::Y].map(|point| point + offset);
        lab.write("world.toml", format!(
            "render = {{ size = [160, 90], shadows = true, shadow_size = 256 }}\n{HILL}
            camera = {{ target = {target}, keys = [{{ time = 0, eye = {first} }}, {{ time = 0.5, eye = {last} }}] }}
            groups.trees = {{ model = 'builtin:conifer', placements = 'trees.csv', wind.strength = 0.3, impostor = {{ patch = 15, cell = 16, from_level = 2 }} }}
            groups.bots = {{ model = 'builtin:bot', count = 2, scale = [4, 4], animation = {{}} }}"
        ));
    });
}

#[test]
fn a_far_terrain_mesh_carries_placements_and_grids_as_at_the_origin() {
    for groups in [TREES, "groups.trees = { model = 'builtin:conifer', count = 25 }"] {
        assert_same_everywhere("0", |lab, offset| {
            write_surface(lab, "hill", 8, |u, v| {
                [60.0 * u - 30.0, (9.0 * u * v).sin(), 60.0 * v - 30.0]
            });
            let node = format!("\"translation\":{offset},\"name\"");
            lab.edit("hill.gltf", "\"name\"", &node);
            write_rows(lab, offset, |_, _| None);
            lab.write("world.toml", format!("{BRIEF}terrain.mesh = 'hill.gltf'\n{groups}"));
        });
    }
}

#[test]
fn a_camera_at_the_far_end_of_a_wide_scene_sees_it_as_at_the_origin() {
    let lab = Lab::new();
    lab.write("trees.csv", "x,z\n0,0\n400000.01,0\n");
    lab.write(
        "world.toml",
        format!("{TREES}camera = {{ eye = [400000, 3, 9], target = [400000, 3, 0] }}"),
    );
    let scene = scene(&lab);
    assert_eq!(scene.groups[0].instances[1].position.x - scene.view(0).eye.x, 0.01);
}

#[test]
fn what_is_read_back_from_a_far_scene_is_in_the_user_s_coordinates() {
    let lab = Lab::new();
    lab.write("trees.csv", "x,z,y\n512345.67,4101234.56,1203\n512350,4101240,\n");
    let site = "origin = [512340, 1200, 4101230]\nterrain.slope = [0.1, 0]\n";
    lab.write("world.toml", format!("{BRIEF}{site}{TREES}"));
    assert_has(
        &lab.harness(&["run", "world.toml"], 1),
        &["x = 512345.67, z = 4101234.56", "1203.000", "1200.567"],
    );
    let worst = &lab.table("residuals.csv")[0];
    let read = ["x", "z", "ground_y"].map(|column| worst[column].parse::<f64>().unwrap());
    assert!(
        DVec3::from(read).abs_diff_eq(dvec3(512_345.67, 4_101_234.56, 1200.567), 1e-3),
        "{read:?}"
    );

    assert_has(
        &lab.harness(&["export", "world.toml", "-o", "out"], 0),
        &["measured from [512340, 1200, 4101230]"],
    );
    let layout: Value = serde_json::from_str(&lab.read("out/scene.json")).unwrap();
    assert_eq!(layout["origin"], json!([512_340.0, 1200.0, 4_101_230.0]));
    assert_has(&lab.read("out/trees.csv"), &["\n5.67,3,4.56,"]);
}
