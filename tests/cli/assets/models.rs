//! Models as exporters leave them.

use std::fs;

use serde_json::{Value, json};

use super::{BRIEF, write_cone, write_surface};
use crate::lab::{Lab, assert_has};

fn edit_json(lab: &Lab, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_str(&lab.read(path)).unwrap();
    edit(&mut json);
    lab.write(path, json.to_string());
}

#[test]
fn a_blender_export_with_lights_goes_through_every_command() {
    let lab = Lab::new();
    write_cone(&lab, "lit", 32, 6.0);
    edit_json(&lab, "lit.gltf", |file| {
        file["extensionsUsed"] = json!(["KHR_lights_punctual"]);
        file["extensionsRequired"] = json!(["KHR_lights_punctual"]);
        file["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] } });
    });
    lab.harness(&["lod", "lit.gltf", "-o", "levels.glb"], 0);
    assert_has(&lab.harness(&["inspect", "levels.glb"], 0), &["KHR_lights_punctual"]);
    lab.write("lit.toml", "groups.g = { model = 'lit.gltf', count = 1, lod.ratios = [0.5] }");
    assert_has(
        &lab.harness(&["export", "lit.toml", "-o", "out"], 0),
        &["not drawn: cameras, KHR_lights_punctual", "g.source.glb"],
    );
}

#[test]
fn paths_that_differ_only_in_letter_case_load_and_replay() {
    let lab = Lab::new();
    write_cone(&lab, "Models/Tree", 4, 6.0);
    lab.write("Data/TREE.bin", fs::read(lab.path("Models/Tree.bin")).unwrap());
    edit_json(&lab, "Models/Tree.gltf", |file| {
        file["buffers"][0]["uri"] = "../data/tree.BIN".into()
    });
    lab.write("Spots.CSV", "x,z\n0,0\n");
    lab.write(
        "own.toml",
        format!("{BRIEF}groups.a = {{ model = 'models/tree.gltf', placements = 'spots.csv' }}"),
    );
    lab.harness(&["run", "own.toml"], 0);
    lab.harness(&["verify", "--replay"], 0);
    lab.harness(&["pack", "own", "-o", "whole.zip"], 0);
    lab.harness(&["verify", "whole.zip", "--replay"], 0);
}

/// Other systems cannot hold both files.
#[cfg(target_os = "linux")]
#[test]
fn two_files_that_match_in_all_but_case_are_both_named() {
    let lab = Lab::new();
    write_cone(&lab, "tree", 4, 6.0);
    fs::copy(lab.path("tree.bin"), lab.path("Tree.bin")).unwrap();
    lab.harness(&["inspect", "tree.gltf"], 0);
    fs::rename(lab.path("tree.bin"), lab.path("TREE.bin")).unwrap();
    assert_has(
        &lab.harness(&["inspect", "tree.gltf"], 2),
        &["TREE.bin", "Tree.bin", "letter case"],
    );
}

#[test]
fn a_model_away_from_its_origin_gets_the_same_experiment_and_pictures() {
    let [home, away] = [[0, 0, 0], [30, 0, -12]].map(|place| {
        let lab = Lab::new();
        write_cone(&lab, "tree", 8, 6.0);
        edit_json(&lab, "tree.gltf", |file| file["nodes"][0]["translation"] = json!(place));
        lab.harness(&["init", "--model", "tree.gltf"], 0);
        let file = "experiments/tree.toml";
        lab.harness(&["preview", file, "--set", "render.size=[160, 90]"], 0);
        lab.harness(&["export", file, "--variant", "mesh-lod", "-o", "out"], 0);
        let scene: Value = serde_json::from_str(&lab.read("out/scene.json")).unwrap();
        assert_eq!(scene["groups"][0]["pivot"], json!(place.map(f64::from)));
        (lab.read(file), fs::read(lab.path("preview/tree/vulkan/impostors.png")).ok())
    });
    assert!(home == away && home.1.is_some());
}

#[test]
fn init_and_a_crowd_play_the_first_clip_that_moves() {
    let lab = Lab::new();
    lab.write("bot.toml", "groups.bot = { model = 'builtin:bot', count = 1, animation = {} }");
    lab.harness(&["export", "bot.toml", "-o", "out"], 0);
    let bytes = fs::read(lab.path("out/bot.glb")).unwrap();
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let mut file: Value = serde_json::from_slice(&bytes[20..end]).unwrap();
    file["buffers"][0]["uri"] = "bot.bin".into();
    // The first clip keeps only the first key of its first channel.
    let mut sampler = file["animations"][0]["samplers"][0].clone();
    sampler["interpolation"] = "STEP".into();
    for key in ["input", "output"] {
        file["accessors"][sampler[key].as_u64().unwrap() as usize]["count"] = 1.into();
    }
    let channel = file["animations"][0]["channels"][0].clone();
    let mut moving = file["animations"][1].clone();
    moving["name"] = "mixamo.com".into();
    file["animations"] =
        json!([{ "name": "Take 001", "samplers": [sampler], "channels": [channel] }, moving]);
    lab.write("bot.gltf", file.to_string());
    lab.write("bot.bin", &bytes[end + 8..]);

    lab.harness(&["init", "--model", "bot.gltf"], 0);
    assert_has(&lab.read("experiments/bot.toml"), &["clip = \"mixamo.com\""]);
    lab.harness(&["export", "bot.toml", "--set", "groups.bot.model=bot.gltf", "-o", "out"], 0);
    assert_eq!(lab.read("out/bot.csv").lines().nth(1).unwrap().split(',').nth(5), Some("1"));
}

#[test]
fn what_init_says_of_a_wide_and_low_model_is_true() {
    let lab = Lab::new();
    write_surface(&lab, "deck", 4, |u, v| [10.0 * u - 5.0, 0.5 * u * v, 4.0 * v - 2.0]);
    lab.harness(&["init", "--model", "deck.gltf"], 0);
    let text = lab.read("experiments/deck.toml");
    assert_has(&text, &["10 units wide and 0.5 high", "its width spans a quarter and an eighth"]);
    let file: toml::Table = text.parse().unwrap();
    let distances = file["groups"]["deck"]["lod"]["distances"].as_array().unwrap();
    for (distance, share) in distances.iter().zip([0.25, 0.125]) {
        let span = 2.0 * 25f64.to_radians().tan() * distance.as_integer().unwrap() as f64;
        assert!((10.0 / span / share - 1.0).abs() < 0.05, "{distance}");
    }
    let slope = file["terrain"]["slope"][0].as_float().unwrap();
    assert!(slope * 5.0 <= 0.05, "a slope of {slope} buries one end");
}

#[test]
fn init_keeps_instances_out_of_each_other() {
    let lab = Lab::new();
    write_cone(&lab, "cone", 4, 6.0);
    lab.harness(&["init", "--model", "cone.gltf"], 0);
    let file: toml::Table = lab.read("experiments/cone.toml").parse().unwrap();
    let number = |key: &str| file["groups"]["cone"][key].clone().try_into::<f64>().unwrap();
    // It is 3 units wide, and scaled by up to 1.2.
    assert!(number("spacing") - 2.0 * number("jitter") > 3.59);
}
