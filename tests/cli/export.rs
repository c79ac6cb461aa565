use serde_json::Value;

use crate::lab::{Lab, assert_has, shipped};

fn json(lab: &Lab, path: &str) -> Value {
    serde_json::from_str(&lab.read(path)).unwrap()
}

fn picture(lab: &Lab, arguments: &[&str], variant: &str) -> Vec<u8> {
    let output = lab.harness(&[&["preview"], arguments].concat(), 0);
    let path =
        output.split_whitespace().find(|word| word.ends_with(&format!("/{variant}.png"))).unwrap();
    image::open(lab.path(path)).unwrap().into_bytes()
}

fn bytes_off(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a.abs_diff(**b) > 2).count()
}

#[test]
fn an_export_has_every_level_with_its_switch_point_in_both_measures() {
    let lab = Lab::new();
    let keys = [
        "--set",
        "groups.trees.lod.distances=[8, 20]",
        "--set",
        "variants.cards.groups.trees.impostor.layout=hemi-octahedral",
    ];
    lab.harness(
        &[
            &["export", "small.toml", "--variant", "cards", "-o", "out", "--for", "unity"],
            &keys[..],
        ]
        .concat(),
        0,
    );
    let levels = &json(&lab, "out/scene.json")["groups"][0]["levels"];
    let column = |key: &str| {
        Value::from_iter(levels.as_array().unwrap().iter().map(|level| level[key].clone()))
    };
    assert_eq!(column("node"), serde_json::json!(["trees_LOD0", "trees_LOD1", "trees_LOD2"]));
    assert_eq!(column("distance"), serde_json::json!([0.0, 8.0, 20.0]));
    assert!((levels[2]["screen_height"].as_f64().unwrap() - 6.0 / 20.0 / 0.9326).abs() < 1e-3);

    let facts = |file| {
        serde_json::from_str::<Value>(&lab.harness(&["inspect", file, "--json"], 0)).unwrap()
    };
    assert_eq!(
        Value::from_iter(
            facts("out/trees.glb")["levels"]
                .as_array()
                .unwrap()
                .iter()
                .map(|level| level["triangles"].clone())
        ),
        column("triangles")
    );
    assert_eq!(facts("out/trees.instances.glb")["triangles"], 36 * 640);
    assert_eq!(json(&lab, "out/trees.atlas.json")["views"].as_array().unwrap().len(), 16);
    assert_eq!(image::image_dimensions(lab.path("out/trees.shapes.png")).unwrap(), (128, 128));

    lab.harness(&["export", "small.toml", "--variant", "cards", "-o", "out", "--for", "godot"], 0);
    assert_has(
        &lab.read("out/trees.tscn"),
        &[
            "[node name=\"trees_LOD1\" parent=\".\"]\nvisibility_range_begin = 7.2000\nvisibility_range_begin_margin = 0.8000",
        ],
    );
    assert!(!lab.path("out/trees.shapes.png").exists());
}

#[test]
fn exported_models_and_placements_draw_the_same_picture_again() {
    let lab = Lab::new();
    let crowd = shipped("crowd");
    let cases = [
        (
            "small.toml",
            "full",
            "trees",
            "groups.trees.model=builtin:broadleaf",
            "camera={ eye = [0, 9, 30], target = [0, 2, 0] }",
        ),
        (
            &crowd,
            "all",
            "bots",
            "groups.bots.animation.phase=[0.3, 0.3]",
            "render={ size = [240, 135], shadows = false }",
        ),
    ];
    for (file, variant, group, first, second) in cases {
        let own = [file, "--set", first, "--set", second];
        lab.harness(&[&["export"], &own[..], &["--variant", variant, "-o", group]].concat(), 0);
        let again = format!(
            "groups.{group}={{ model = '{}', placements = '{}' }}",
            lab.path(&format!("{group}/{group}.glb")).display(),
            lab.path(&format!("{group}/{group}.csv")).display()
        );
        let fixed = ["--set", "terrain.size=120"];
        let before = picture(&lab, &[&own[..], &fixed].concat(), variant);
        let after = picture(&lab, &[&own[..], &fixed, &["--set", &again]].concat(), variant);
        assert!(
            bytes_off(&before, &after) < before.len() / 500,
            "{group}: {}",
            bytes_off(&before, &after)
        );
    }
}

#[test]
fn an_export_overwrites_nothing_of_the_user_s_and_needs_a_known_variant() {
    let lab = Lab::new();
    lab.write("out/trees.glb", "mine");
    assert_has(
        &lab.harness(&["export", "small.toml", "--variant", "full", "-o", "out"], 2),
        &["trees.glb exists, and no export wrote it"],
    );
    assert!(lab.read("out/trees.glb") == "mine" && !lab.path("out/scene.json").exists());
    for choice in [&[][..], &["--variant", "best"]] {
        assert_has(
            &lab.harness(&[&["export", "small.toml", "-o", "new"], choice].concat(), 2),
            &["its variants are: full, cards"],
        );
    }
}

#[test]
fn an_export_replaces_neither_its_own_input_nor_evidence() {
    let lab = Lab::with_run();
    let export = ["export", "small.toml", "--variant", "full", "-o"];
    lab.harness(&[&export[..], &["out"]].concat(), 0);
    let model = std::fs::read(lab.path("out/trees.glb")).unwrap();
    let from_export = ["out", "--set", "groups.trees.model=out/trees.glb"];
    assert_has(&lab.harness(&[&export[..], &from_export].concat(), 2), &["is an input"]);
    assert!(std::fs::read(lab.path("out/trees.glb")).unwrap() == model);

    let run = lab.newest("results");
    assert_has(&lab.harness(&[&export[..], &[&run]].concat(), 2), &["evidence"]);
    lab.harness(&["verify"], 0);
}
