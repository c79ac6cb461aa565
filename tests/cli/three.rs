//! three.js in Chromium: our scenes as it draws them, and the sample game under a gate.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::lab::{Lab, ROOT, assert_has};

fn worker(argument: &str) -> String {
    format!("node '{ROOT}/engines/three/worker.mjs' {argument}")
}

const SCENES: &str = r#"
engine = "three"
render = { size = [320, 180], duration = 0.1 }
trials = { count = 1, warmup = 0, frames = 1 }
terrain.slope = [0.03, 0]
groups.g = { model = "builtin:conifer", count = 36, lod.distances = [12, 17] }
variants = [
  { name = "meshes" },
  { name = "azimuth", groups.g.impostor = { views = 8, from_level = 1, blend = true } },
  { name = "hemi", groups.g.impostor = { layout = "hemi-octahedral", cell = 64, from_level = 0, blend = true, trim = true } },
  { name = "leaves", groups.g = { model = "builtin:broadleaf", impostor = { layout = "octahedral", cell = 64, from_level = 2, depth = false } } },
  { name = "patches", groups.g = { model = "builtin:grass", count = 400, spacing = 0.8, scale = [3, 3], impostor = { layout = "hemi-octahedral", views = 4, patch = 3.2 } } },
  { name = "crowd", groups.g = { model = "builtin:bot", count = 9, scale = [3, 3], animation = { clip = ["Walk", "Kneel"], lod = "full", travel = "none" } } },
  { name = "windy", groups.g.wind = {} },
]
"#;

#[test]
#[ignore = "needs Chromium"]
fn three_js_draws_our_scenes_as_we_do_or_says_what_it_lacks() {
    let lab = Lab::new();
    lab.write("scenes.toml", SCENES);
    let output =
        lab.harness(&["run", "scenes.toml", "--engine", &format!("three={}", worker(""))], 0);
    assert_has(&output, &["(it lacks wind): windy."]);
    // Nearly all of `leaves` is at full detail, which is also its control.
    assert_eq!(lab.statuses("same-scene"), "pass pass pass uninformative pass pass");

    let output = lab.harness(
        &["run", "scenes.toml", "--engine", &format!("three={}", worker("--webgpu-gl"))],
        0,
    );
    assert_has(&output, &["(it lacks azimuth-cards): azimuth."]);
    assert_eq!(lab.statuses("same-scene"), "pass pass");
}

#[test]
#[ignore = "needs Chromium"]
fn distant_leaves_do_not_thin_out_in_three_js() {
    let lab = Lab::new();
    let text = "engine = 'three'\nrender.size = [160, 90]\ngroups.g.model = 'builtin:broadleaf'";
    lab.write("leaves.toml", text);
    lab.harness(
        &["run", "leaves.toml", "--quick", "--engine", &format!("three={}", worker(""))],
        0,
    );
    assert_eq!(lab.statuses("same-scene"), "pass");
}

/// One two-sided triangle, with these corners and this alpha mode.
fn sheet(corners: [[f32; 3]; 3], mode: &str) -> String {
    let data = BASE64_STANDARD.encode(bytemuck::bytes_of(&corners));
    let color = json!({ "baseColorFactor": [0.9, 0.1, 0.05, 0.5] });
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{ "alphaMode": mode, "doubleSided": true, "pbrMetallicRoughness": color }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{data}") }],
    });
    file.to_string()
}

#[test]
#[ignore = "needs Chromium"]
fn three_js_blends_as_we_do_and_sees_all_of_a_field_of_flat_models() {
    let lab = Lab::new();
    lab.write("glass.gltf", sheet([[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 3.0, 0.0]], "BLEND"));
    lab.write("pad.gltf", sheet([[-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 0.0, -1.0]], "OPAQUE"));
    for group in ["model = 'glass.gltf', count = 36", "model = 'pad.gltf', sink = -0.1"] {
        let text = format!("engine = 'three'\nrender.size = [160, 90]\ngroups.g = {{ {group} }}");
        lab.write("sheets.toml", text);
        let engine = format!("three={}", worker(""));
        lab.harness(&["run", "sheets.toml", "--quick", "--engine", &engine], 0);
        assert_eq!(lab.statuses("same-scene"), "uninformative");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_sample_game_passes_against_itself_and_fails_with_a_slowdown_or_a_visual_fault() {
    let lab = Lab::new();
    let game = format!("{ROOT}/engines/three/game");
    for name in ["index.html", "main.mjs", "belt.mjs"] {
        let text = fs::read_to_string(format!("{game}/{name}")).unwrap();
        lab.write(&format!("new/{name}"), text.replace("\"../", &format!("\"file://{game}/../")));
    }
    let (old, new) = (worker(&format!("'{game}/index.html'")), worker("new/index.html"));
    assert_has(&lab.harness(&["check-worker", &old], 0), &["planted work", "Nothing is wrong"]);
    lab.write("broken.html", "<script>null.rocks</script>");
    for (page, cause) in
        [("broken.html", "reading 'rocks'"), ("missing.html", "ERR_FILE_NOT_FOUND")]
    {
        assert_has(&lab.harness(&["check-worker", &worker(page)], 1), &[cause, page]);
    }
    // The margin is wide and the slowdown large, since other tests are running.
    let failures = |code| {
        let sides = [
            "gate",
            &format!("{game}/game.toml"),
            "--engine",
            &format!("game={new}"),
            "--against-engine",
            &format!("game={old}"),
        ];
        let brief = [
            "trials={ count = 8, warmup = 2, frames = 3, burst = 1 }",
            "variants=[{ name = 'low' }]",
            "gate.margin.frame=1",
            "render={ size = [160, 90], duration = 0.05 }",
        ];
        lab.harness(
            &[&sides[..], &brief.map(|key| ["--set", key]).concat(), &["--inconclusive", "pass"]]
                .concat(),
            code,
        );
        ["gate-time", "gate-picture"].map(|check| lab.statuses(check) == "fail")
    };
    assert_eq!(failures(0), [false, false]);
    let belt = lab.read("new/belt.mjs");
    lab.edit(
        "new/belt.mjs",
        "camera.position.z =",
        "for (const end = Date.now() + 200; Date.now() < end; ); camera.position.z =",
    );
    assert_eq!(failures(1), [true, false]);
    lab.write("new/belt.mjs", belt.replace("0x9a8a78", "0x788a9a"));
    assert_eq!(failures(1), [false, true]);
}
