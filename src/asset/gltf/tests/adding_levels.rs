use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use glam::{Mat4, vec3};
use serde_json::json;

use super::*;
use crate::asset::deviation;
use crate::asset::gltf::accessor::UNSIGNED_BYTE;
use crate::asset::gltf::{LevelOptions, LevelStyle};
use crate::asset::simplify::tests::patches;

pub fn options(ratios: &[f64]) -> LevelOptions {
    LevelOptions {
        ratios: ratios.into(),
        min_triangles: 0,
        bones: false,
        style: LevelStyle::Siblings,
        as_text: false,
    }
}

/// A straight tube of 32 rings, 8 long, with a joint at its middle and a bulge as a morph target.
pub fn animated_tube() -> Builder {
    let tube = patches(16, 32, |u, v| vec3(0.4 * (TAU * u).sin(), 8.0 * v, 0.4 * (TAU * u).cos()));
    let positions = || tube.vertices.iter().map(|vertex| vertex.position);
    let mut file = Builder::new();
    let mut primitive = file.primitive(&tube);
    let weights = positions()
        .map(|at| ((at.y - 2.5) / 3.0).clamp(0.0, 1.0))
        .map(|upper| [1.0 - upper, upper, 0.0, 0.0]);
    primitive["attributes"]["WEIGHTS_0"] = file.floats("VEC4", &Vec::from_iter(weights)).into();
    primitive["attributes"]["JOINTS_0"] =
        file.accessor("VEC4", UNSIGNED_BYTE, &vec![[0u8, 1, 0, 0]; tube.vertices.len()]).into();
    let bulge = positions().map(|at| at.with_y(0.0) * (1.0 - (at.y - 1.0).abs() * 2.0).max(0.0));
    primitive["targets"] = json!([{ "POSITION": file.floats("VEC3", &Vec::from_iter(bulge)) }]);
    file.mesh_node(primitive, json!({ "name": "Arm", "skin": 0, "extras": { "kept": true } }));

    let elbow = push(&mut file.json, "nodes", json!({ "translation": [0, 4, 0] }));
    let shoulder = file.node(json!({ "children": [elbow] }));
    let binds =
        file.floats("MAT4", &[Mat4::IDENTITY, Mat4::from_translation(vec3(0.0, -4.0, 0.0))]);
    file.json["skins"] = json!([{ "joints": [shoulder, elbow], "inverseBindMatrices": binds }]);
    let keys = file.floats("SCALAR", &[0.0f32, 1.0]);
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "weights" } });
    file.json["animations"] =
        json!([{ "samplers": [{ "input": keys, "output": keys }], "channels": [channel] }]);
    file.json["extensions"] = json!({ "VENDOR_unknown": { "accessor": 2 } });
    file
}

pub fn with_levels(bytes: &[u8], options: &LevelOptions) -> Vec<u8> {
    open(bytes, |document| document.add_levels(options)).unwrap().0
}

pub fn reopened(bytes: Vec<u8>) -> Builder {
    let (json, binary) = container::split(bytes).unwrap();
    Builder { json, binary: binary.unwrap() }
}

fn error_of_coarsest(file: &Builder) -> f32 {
    let model = file.model().unwrap();
    deviation::farthest(
        &Vec::from_iter(model.levels[0].positions()),
        model.levels.last().unwrap().triangles(),
    )
}

#[test]
fn a_straight_tube_still_bends_smoothly_and_still_morphs() {
    let posed_error = |file: &Builder| {
        let mut file = reopened(with_levels(&file.bytes(), &options(&[0.2])));
        // The control was simplified without its skin, so it is given it back.
        for node in [0, 3] {
            (file.json["nodes"][node]["skin"], file.json["nodes"][node]["weights"]) =
                (0.into(), json!([0]));
        }
        file.json["nodes"][1]["rotation"] = json!([0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]);
        let bent = error_of_coarsest(&file);
        for node in [0, 3] {
            file.json["nodes"][node]["weights"] = json!([1]);
        }
        [bent, error_of_coarsest(&file)]
    };
    let [bent, bulged] = posed_error(&animated_tube());
    assert!(bent < 0.1 && bulged < 0.1, "{bent} and {bulged}, on a radius of 0.4");

    let mut control = animated_tube();
    control.json["nodes"][0]["skin"] = Value::Null;
    control.json["meshes"][0]["primitives"][0]["targets"] = json!([]);
    assert!(posed_error(&control)[0] > 2.0 * bent);
}

#[test]
fn levels_are_siblings_with_the_same_skin_and_clips_and_all_else_stays() {
    let original = animated_tube();
    let written = reopened(with_levels(&original.bytes(), &options(&[0.5, 0.2])));
    let json = &written.json;
    assert_eq!(json["nodes"][4], json!({ "name": "Arm_LOD2", "mesh": 2, "skin": 0 }));
    assert_eq!(json["scenes"][0]["nodes"], json!([0, 2, 3, 4]));
    assert_eq!(
        json["animations"][0]["channels"][2]["target"],
        json!({ "node": 4, "path": "weights" })
    );
    for pointer in ["/nodes/0", "/meshes/0", "/skins", "/extensions", "/accessors/2"] {
        assert_eq!(json.pointer(pointer), original.json.pointer(pointer), "{pointer}");
    }
    assert!(written.binary.starts_with(&original.binary));
    for (found, wanted) in
        triangle_counts(&written.model().unwrap()).into_iter().zip([1024.0, 512.0, 204.8])
    {
        assert!((found as f64 / wanted - 1.0).abs() <= 0.02, "{found}");
    }
}

#[test]
fn a_second_run_replaces_the_levels_of_the_first_in_either_style() {
    let original = animated_tube().bytes();
    let styles = [LevelStyle::Siblings, LevelStyle::MsftLod];
    for (first, second) in styles.into_iter().flat_map(|first| styles.map(|second| (first, second)))
    {
        let once = with_levels(
            &original,
            &LevelOptions { style: first, as_text: true, ..options(&[0.6, 0.3, 0.1]) },
        );
        let wanted = LevelOptions { style: second, ..options(&[0.25]) };
        let (twice, direct) =
            (reopened(with_levels(&once, &wanted)), reopened(with_levels(&original, &wanted)));
        assert_eq!((&twice.json, &twice.binary), (&direct.json, &direct.binary));
        assert!(matches!(triangle_counts(&twice.model().unwrap())[..], [1024, 251..=261]));
    }
}

#[test]
fn levels_that_an_artist_made_and_small_meshes_are_left_alone() {
    let mut file = animated_tube();
    let skipped = |file: &Builder, min_triangles| {
        let options = LevelOptions { min_triangles, ..options(&[0.5]) };
        open(&file.bytes(), |document| document.add_levels(&options)).unwrap().2.remove(0).skipped
    };
    assert_eq!(skipped(&file, 1024), None);
    assert_eq!(skipped(&file, 2000).unwrap(), "it has under 2000 triangles (--min-triangles)");
    file.node(json!({ "name": "Arm_LOD1", "mesh": 0 }));
    assert_eq!(skipped(&file, 0).unwrap(), "it has levels already, or is one");
}

#[test]
fn nodes_with_one_name_or_none_each_keep_their_own_levels() {
    let mut file = animated_tube();
    file.node(json!({ "name": "Arm", "mesh": 0 }));
    file.node(json!({ "mesh": 0 }));
    let written = reopened(with_levels(&file.bytes(), &options(&[0.25])));
    assert!(matches!(triangle_counts(&written.model().unwrap())[..], [3072, 753..=783]));
}
