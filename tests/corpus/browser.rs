//! An export as three.js draws it in Chromium, against our own picture.

use std::path::Path;
use std::process::Command;

use harness::analysis::flip::{ErrorMap, Mask};
use image::{DynamicImage, imageops};

use crate::corpus;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// `flip_covered` of three.js's picture against ours.
fn error(folder: &Path, keys: &str, theirs: &str) -> f64 {
    let scene = "render.size = [480, 270]\nterrain.slope = [0.03, 0]\ngroups.g.count = 100";
    let harness = |keys: &str, arguments: &[&str]| {
        std::fs::write(folder.join("a.toml"), format!("{scene}\n{keys}")).unwrap();
        succeed(
            Command::new(env!("CARGO_BIN_EXE_harness"))
                .current_dir(folder)
                .args(arguments)
                .arg("a.toml"),
        )
    };
    let preview =
        |keys: &str| {
            let output = harness(keys, &["preview"]);
            image::open(folder.join(
                output.split_whitespace().find(|word| word.ends_with("default.png")).unwrap(),
            ))
            .unwrap()
        };
    let (ours, background) = (preview(keys), preview(&format!("{keys}\ngroups.g.sink = 1000")));
    harness(theirs, &["export", "-o", "out"]);
    succeed(
        Command::new("node")
            .arg(format!("{ROOT}/engines/three/test/draw-export.mjs"))
            .args(["out", "theirs.png"])
            .current_dir(folder),
    );
    // The sky is not exported.
    let mut drawn = background.to_rgba8();
    imageops::overlay(&mut drawn, &image::open(folder.join("theirs.png")).unwrap(), 0, 0);
    let [ours, background, drawn] =
        [ours, background, DynamicImage::from(drawn)].map(DynamicImage::into_rgb8);
    ErrorMap::between(&ours, &drawn)
        .unwrap()
        .mean_within(&Mask::of_differences(&ours, &background, &ours))
        .unwrap()
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn three_js_draws_an_export_as_we_do() {
    let folder = tempfile::tempdir().unwrap();
    let (conifer, levels) =
        ("groups.g.model = 'builtin:conifer'", "groups.g.lod.distances = [18, 26]");
    let pine = format!(
        "groups.g.model = {:?}\ngroups.g.lod.ratios = [0.5]",
        corpus("vegetation/quaternius-megakit/Pine_1.gltf")
    );
    let cases = [
        format!("{conifer}\n{levels}"),
        format!("{conifer}\n{levels}\ngroups.g.impostor = {{ views = 8, from_level = 1, blend = true }}"),
        format!("{conifer}\n{levels}\ngroups.g.impostor = {{ layout = 'hemi-octahedral', from_level = 0, blend = true, trim = true }}"),
        format!("{pine}\ngroups.g.impostor = {{ layout = 'octahedral', cell = 64, from_level = 2, depth = false }}"),
        "groups.g.model = 'builtin:grass'\ngroups.g.lod.distances = [5]\ngroups.g.impostor = { layout = 'hemi-octahedral', views = 4, patch = 1.7 }".into(),
    ];
    for keys in &cases {
        let error = error(folder.path(), keys, keys);
        println!("{error:.3}: {}", keys.lines().last().unwrap());
        // Most of it is that three.js lights each pixel, and we each vertex.
        assert!(error < 0.08);
    }
    let control = error(folder.path(), &cases[1], &cases[0]);
    assert!(control > 0.15, "meshes in place of cards give only {control}");
}
