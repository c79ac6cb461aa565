//! What is past a stated limit is refused before memory is spent on it.

use std::fs::File;

use crate::lab::{Lab, assert_has, output_of};

#[test]
fn each_limit_is_named_under_a_memory_cap() {
    let lab = Lab::new();
    File::create(lab.path("huge.glb")).unwrap().set_len(3 << 30).unwrap();
    let accessor = r#"{"componentType":5126,"type":"VEC3","count":900000000}"#;
    let mesh = r#""scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]"#;
    lab.write(
        "dense.gltf",
        format!(r#"{{"asset":{{"version":"2.0"}},{mesh},"accessors":[{accessor}]}}"#),
    );
    let values = format!("{:?}", Vec::from_iter(16..116));
    let sweep = format!(
        "variants.cards.sweep={{ seed = {values}, 'groups.trees.impostor.cell' = {values}, 'groups.trees.count' = {values} }}"
    );
    let cases = [
        ("groups.trees.count=10000001", "10000000"),
        ("render.size=[100000, 100000]", "8192"),
        (&sweep, "1000"),
        ("trials={ count = 500, frames = 1000000 }", "10000000"),
        ("render.duration=100000", "600"),
        ("terrain.segments=100000", "2048"),
        (
            "variants.cards.groups.trees.impostor={ layout = 'octahedral', views = 16, cell = 1024 }",
            "4096",
        ),
        ("groups.trees.model=huge.glb", "2 GiB"),
        ("groups.trees.model=dense.gltf", "limit"),
    ];
    for (change, limit) in cases {
        let mut command =
            lab.command_after("ulimit -d 200000", &["run", "small.toml", "--set", change]);
        assert_has(&output_of(&mut command, 2), &[limit]);
    }
}
