pub(crate) mod crowds;

use std::path::Path;

use glam::{Vec3, vec3};

use super::*;
use crate::analysis::raycast::Ground;
use crate::asset::{Cache, Library};
use crate::experiment::ExperimentFile;

pub fn scene_in(folder: &Path, text: &str, variant: usize, overrides: &[&str]) -> Scene {
    let overrides = overrides.iter().map(ToString::to_string).collect();
    let source = ExperimentFile {
        overrides,
        folder: folder.into(),
        ..ExperimentFile::new("test.toml", text)
    };
    let (experiment, mut library) = Library::open(&source, Cache::default()).unwrap();
    Scene::new(experiment.variants[variant].scene(), &mut library).unwrap()
}

fn variant(text: &str, variant: usize, overrides: &[&str]) -> Scene {
    scene_in(Path::new(""), text, variant, overrides)
}

/// The study's mesh-LOD variant, with overrides.
pub fn forest(overrides: &[&str]) -> Scene {
    variant(include_str!("../../../experiments/forest.toml"), 1, overrides)
}

/// The shape that a lone tree at the origin has in each frame.
fn shapes_of_one_tree(overrides: &[&str]) -> Vec<Shape> {
    let scene =
        forest(&[&["groups.trees={ count = 1, jitter = 0, scale = [1, 1] }"], overrides].concat());
    let mut player = Player::new(&scene);
    (0..scene.frames).map(|_| player.advance(&scene).batches[0].shape).collect()
}

#[test]
fn the_study_s_bands_come_out_of_the_scene() {
    let bands = |scene: Scene| {
        Vec::from_iter(
            Player::new(&scene).advance(&scene).batches.iter().map(|batch| batch.instances.len()),
        )
    };
    assert_eq!(bands(forest(&[])), [133, 629, 838]);
    assert_ne!(bands(forest(&["seed=2"])), [133, 629, 838]);
}

#[test]
fn a_new_group_moves_no_other() {
    let mixed = forest(&["groups.saplings.model=builtin:conifer"]);
    assert_eq!(mixed.groups[1].instances, forest(&[]).groups[0].instances);
}

#[test]
fn instances_are_drawn_from_near_to_far() {
    let scene = forest(&["variants.mesh-lod.groups.trees.lod.level=0"]);
    let mut player = Player::new(&scene);
    let list = player.advance(&scene);
    let distances: Vec<f32> =
        list.instances.iter().map(|instance| instance.position.distance(list.view.eye)).collect();
    assert!(distances.is_sorted_by(|near, far| *near <= far * 1.001));
}

#[test]
fn wobbling_about_a_threshold_switches_levels_only_without_hysteresis() {
    let keys = (0..20).map(|key| {
        format!(
            "{{ time = {}, eye = [0, 3, {}] }}",
            f64::from(key) / 10.0,
            [45.45, 44.55][key as usize % 2]
        )
    });
    let wobble = format!("camera.keys=[{}]", keys.collect::<Vec<_>>().join(", "));
    let switches = |hysteresis| {
        shapes_of_one_tree(&[&wobble, hysteresis])
            .windows(2)
            .filter(|pair| pair[0] != pair[1])
            .count()
    };
    assert_eq!(switches("groups.trees.lod.hysteresis=1.25"), 0);
    assert_eq!(switches("groups.trees.lod.hysteresis=1"), 19);
}

#[test]
fn zooming_in_makes_screen_based_levels_finer() {
    let zoom = "camera.keys=[{ time = 0, eye = [0, 3, 60], fov = 60 }, { time = 1, eye = [0, 3, 60], fov = 10 }]";
    let mut shapes = shapes_of_one_tree(&[zoom, "groups.trees.lod.heights=[0.3, 0.12]"]);
    shapes.dedup();
    assert_eq!(shapes, [Shape::Mesh(2), Shape::Mesh(1), Shape::Mesh(0)]);
}

#[test]
fn a_bias_of_two_switches_at_half_the_distance() {
    let at = |eye, bias| shapes_of_one_tree(&[eye, bias])[0];
    assert_eq!(at("camera.eye=[0, 3, 23]", "groups.trees.lod.bias=1"), Shape::Mesh(0));
    assert_eq!(at("camera.eye=[0, 3, 23]", "groups.trees.lod.bias=2"), Shape::Mesh(1));
    assert_eq!(at("camera.eye=[0, 3, 22]", "groups.trees.lod.bias=2"), Shape::Mesh(0));
}

#[test]
fn a_level_starts_where_its_error_is_that_many_pixels() {
    let error = forest(&[]).groups[0].model.level_errors()[0];
    // 540 pixels span 0.9326 units at a distance of one.
    let switch = error * 540.0 / 0.9326 / 4.0;
    let at = |distance: f32| {
        shapes_of_one_tree(&[
            &format!("camera.eye=[0, 3, {distance}]"),
            "groups.trees.lod.pixel_error=4",
        ])[0]
    };
    assert_eq!([at(switch * 0.98), at(switch * 1.02)], [Shape::Mesh(0), Shape::Mesh(1)]);
    assert_eq!(
        shapes_of_one_tree(&[
            "camera.eye=[0, 3, 900]",
            "groups.trees={ lod.pixel_error = 1, impostor = {} }"
        ]),
        [Shape::Card]
    );
}

#[test]
fn a_frame_is_the_same_however_it_is_reached() {
    let scene = forest(&["camera.orbit={ radius = 60, speed = 90 }"]);
    let mut player = Player::new(&scene);
    let drawn = |list: &DrawList| (list.view, list.instances.clone(), list.batches.clone());
    let in_order: Vec<_> = (0..scene.frames).map(|_| drawn(player.advance(&scene))).collect();
    for frame in [70, 3, 3, 119, 0, 41] {
        assert_eq!(drawn(player.list_at(&scene, frame)), in_order[frame as usize]);
    }
}

#[test]
fn an_orbit_turns_at_its_speed_and_keys_are_joined_by_lines() {
    let orbit = forest(&["camera.orbit={ radius = 10, height = 5, speed = 90 }"]);
    assert!(orbit.view(60).eye.abs_diff_eq(vec3(10.0, 5.0, 0.0), 1e-5));
    let path = forest(&[
        "camera.keys=[{ time = 1, eye = [0, 9, 0] }, { time = 2, eye = [8, 9, 0] }]",
        "render.duration=3",
    ]);
    assert_eq!([0, 75, 179].map(|frame| path.view(frame).eye.x), [0.0, 2.0, 8.0]);
    assert!(path.view(0).clip_from_world.is_finite(), "it looks straight down");
}

fn raycast(overrides: &[&str], sink: f32) -> crate::record::Raycast {
    let scene = forest(overrides);
    Ground::new(&scene.terrain.unwrap().model.levels[0]).raycast(&scene.groups[0], &[], sink)
}

#[test]
fn residuals_are_those_that_three_js_finds() {
    let cast = raycast(&[], 0.0);
    let found = [cast.placed.max, cast.placed.rms, cast.control.max, cast.control.rms];
    for (found, expected) in found.into_iter().zip([0.0085, 0.0034, 1.7, 0.77]) {
        assert!((found / expected - 1.0).abs() < 0.05, "{found} against {expected}");
    }
}

#[test]
fn anchoring_on_the_mesh_gives_contact_even_on_its_edges_and_when_sunk() {
    let on_vertices = "groups.trees={ jitter = 0, spacing = 2.1875, count = 4225 }";
    for (change, sink) in [("seed=1", 0.0), (on_vertices, 0.0), ("groups.trees.sink=0.5", 0.5)] {
        let cast = raycast(&["groups.trees.anchor=mesh", change], sink);
        assert!(
            cast.placed.max < 1e-4 && cast.misses == 0,
            "{change}: {} and {} misses",
            cast.placed.max,
            cast.misses
        );
    }
}

#[test]
fn instances_beyond_the_ground_are_counted() {
    let scene = forest(&["terrain.size=100"]);
    let outside = scene.groups[0]
        .instances
        .iter()
        .filter(|tree| (tree.position * (Vec3::ONE - Vec3::Y)).abs().max_element() > 50.0);
    assert_eq!(raycast(&["terrain.size=100"], 0.0).misses, outside.count() as u64);
}
