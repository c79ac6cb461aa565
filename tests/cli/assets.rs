//! Users' own files, from a model to a packed run.

mod models;
mod worlds;

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Lab, assert_has};

/// Writes `NAME.gltf` with `NAME.bin`: a grid of `side` squares a side over the unit square.
fn write_surface(lab: &Lab, name: &str, side: u32, point: impl Fn(f32, f32) -> [f32; 3]) {
    let points: Vec<_> = (0..(side + 1).pow(2))
        .map(|at| {
            point((at % (side + 1)) as f32 / side as f32, (at / (side + 1)) as f32 / side as f32)
        })
        .collect();
    let cells = (0..side).flat_map(|row| (0..side).map(move |column| row * (side + 1) + column));
    let indices: Vec<u32> = cells
        .flat_map(|at| [at, at + side + 1, at + 1, at + 1, at + side + 1, at + side + 2])
        .collect();
    let parts: [&[u8]; 2] = [bytemuck::cast_slice(&points), bytemuck::cast_slice(&indices)];
    lab.write(&format!("{name}.bin"), parts.concat());
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "name": "Thing" }],
        "cameras": [{}],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": points.len() },
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": indices.len() },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": parts[0].len() }, { "buffer": 0, "byteOffset": parts[0].len(), "byteLength": parts[1].len() }],
        "buffers": [{ "uri": format!("{}.bin", name.rsplit('/').next().unwrap()), "byteLength": parts.concat().len() }],
    });
    lab.write(&format!("{name}.gltf"), file.to_string());
}

/// A cone that is `height` high.
fn write_cone(lab: &Lab, name: &str, side: u32, height: f32) {
    write_surface(lab, name, side, |u, v| {
        let (sin, cos) = ((u * std::f32::consts::TAU) % std::f32::consts::TAU).sin_cos();
        [sin * v * height / 4.0, (1.0 - v) * height, cos * v * height / 4.0]
    });
}

const BRIEF: &str = "render.size = [160, 90]\ntrials = { count = 2, warmup = 0, frames = 1 }\n";

#[test]
fn a_model_in_centimetres_gets_to_a_report_in_two_commands() {
    let lab = Lab::new();
    write_cone(&lab, "My Tree", 32, 700.0);
    assert_has(
        &lab.harness(&["inspect", "My Tree.gltf"], 0),
        &["2,048", "centimetres", "`harness lod`"],
    );
    assert_has(
        &lab.harness(&["init", "lab", "--model", "My Tree.gltf"], 0),
        &["harness run lab/experiments/my-tree.toml --out lab"],
    );
    assert_has(&lab.harness(&["init", "lab", "--model", "My Tree.gltf"], 2), &["exists already"]);

    let output = lab.harness(
        &[
            "run",
            "lab/experiments/my-tree.toml",
            "--set",
            "trials={ count = 1, warmup = 0, frames = 1 }",
            "--set",
            "render.size=[320, 180]",
        ],
        0,
    );
    assert_eq!(output.matches("not drawn: cameras").count(), 1);
    let triangles: Vec<f64> =
        lab.table("summary.csv").iter().map(|row| row["triangles"].parse().unwrap()).collect();
    assert!(triangles.is_sorted_by(|finer, coarser| *finer > coarser * 1.2), "{triangles:?}");
    assert!(
        lab.table("checks.csv")
            .iter()
            .all(|row| ["pass", "not-applicable"].contains(&row["status"].as_str()))
    );
}

#[test]
fn levels_come_from_the_file_from_a_list_or_from_ratios() {
    let lab = Lab::new();
    write_cone(&lab, "fine", 32, 6.0);
    write_cone(&lab, "coarse", 16, 6.0);
    assert_has(
        &lab.harness(&["lod", "fine.gltf", "--ratios", "0.25", "-o", "levels.glb"], 0),
        &["2,048 / 512 triangles"],
    );
    assert_has(
        &lab.harness(&["lod", "fine.gltf", "-o", "./fine.gltf"], 2),
        &["would be overwritten"],
    );
    let facts: Value =
        serde_json::from_str(&lab.harness(&["inspect", "levels.glb", "--json"], 0)).unwrap();
    assert_eq!(
        facts["levels"],
        json!([{ "triangles": 2048, "joints": 0 }, { "triangles": 512, "joints": 0 }])
    );

    let variants =
        ["model = 'levels.glb'", "model = ['fine.gltf', 'coarse.gltf']", "lod.ratios = [0.25]"];
    let variants: String = (0..)
        .zip(variants)
        .map(|(name, keys)| format!("[[variants]]\nname = 'v{name}'\ngroups.g.{keys}\n"))
        .collect();
    lab.write("levels.toml", format!("{BRIEF}terrain = false\ngroups.g = {{ model = 'fine.gltf', count = 1, lod.level = 1 }}\n{variants}"));
    lab.harness(&["run", "levels.toml"], 0);
    assert!(lab.table("summary.csv").iter().all(|row| row["triangles"] == "513"));
}

#[test]
fn instances_from_a_csv_stand_on_a_heightmap_or_a_mesh_and_misses_are_counted() {
    let lab = Lab::new();
    image::ImageBuffer::from_fn(9, 9, |x, y| image::Luma([(x * 7001 + y * y * 100) as u16]))
        .save(lab.path("hill.png"))
        .unwrap();
    write_surface(&lab, "hill", 12, |u, v| {
        [40.0 * u - 20.0, 3.0 * (5.0 * u).sin() * v, 40.0 * v - 20.0]
    });
    lab.write("trees.csv", "X;Z;Scale\r\n-20;-20;1\r\n0;0;0,5\r\n7,25;-3,1;\r\n");
    lab.write("ground.toml", format!("{BRIEF}groups.trees = {{ model = 'builtin:conifer', placements = 'trees.csv' }}\ngroups.grass.model = 'builtin:grass'"));

    for ground in
        ["terrain={ heightmap = 'hill.png', size = 40, height = 6.5535 }", "terrain.mesh=hill.gltf"]
    {
        lab.harness(&["run", "ground.toml", "--set", ground], 0);
        let rows =
            lab.table("checks.csv").into_iter().filter(|row| row["check"] == "terrain-residual");
        assert_eq!(
            rows.filter(
                |row| row["status"] == "pass" && row["value"].parse::<f64>().unwrap() < 1e-4
            )
            .count(),
            4
        );
        if ground.contains("heightmap") {
            // The middle pixel is 4 × 7001 + 16 × 100, which eight bits could not hold.
            let middle = lab
                .table("residuals.csv")
                .into_iter()
                .find(|row| row["group"] == "trees" && row["x"] == "0")
                .unwrap();
            assert_eq!(middle["y"], "2.9604");
        }
    }
    lab.write("trees.csv", "x,z,y\n0,0,\n1,1,5\n30,0,\n");
    let output = lab.harness(&["run", "ground.toml", "--set", "terrain.mesh=hill.gltf"], 1);
    assert_has(
        &output,
        &["1 of 3 instances are off the ground", "max is 4.", "at x = 1.00, z = 1.00"],
    );

    image::GrayImage::from_pixel(2, 2, [255].into()).save(lab.path("plateau.png")).unwrap();
    lab.write("trees.csv", "x,z\n0,0\n");
    lab.harness(
        &["run", "ground.toml", "--set", "terrain={ heightmap = 'plateau.png', height = 100 }"],
        0,
    );
}

#[test]
fn every_file_read_is_recorded_packed_and_named_when_a_replay_lacks_it() {
    let (lab, elsewhere) = (Lab::new(), Lab::new());
    write_cone(&lab, "models/near", 4, 6.0);
    write_cone(&elsewhere, "private/far", 5, 6.0);
    lab.write(
        "experiments/own.toml",
        format!("{BRIEF}groups.a = {{ model = '../models/near.gltf', count = 4 }}"),
    );
    let far = format!(
        "groups.b={{ model = '{}', count = 4 }}",
        elsewhere.path("private/far.gltf").display()
    );
    lab.harness(&["run", "experiments/own.toml", "--set", &far], 0);

    let info = lab.info();
    let names: Vec<_> = info["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|input| input["path"].as_str().unwrap().rsplit('/').next().unwrap())
        .collect();
    assert_eq!(names, ["own.toml", "near.bin", "near.gltf", "far.bin", "far.gltf"]);
    assert!(!(lab.read(&lab.in_run("experiment.toml")) + &info.to_string()).contains("private"));
    lab.harness(&["verify", "--replay"], 0);

    write_cone(&lab, "models/near", 4, 7.0);
    fs::remove_file(elsewhere.path("private/far.gltf")).unwrap();
    assert_has(
        &lab.harness(&["verify", "--replay"], 1),
        &["models/near.bin: different", "far.gltf: missing"],
    );
    lab.harness(&["pack", "own", "-o", "whole.zip"], 0);
    lab.harness(&["verify", "whole.zip", "--replay"], 0);
    lab.harness(&["pack", "own", "--no-assets", "-o", "bare.zip"], 0);
    assert_has(
        &lab.harness(&["verify", "bare.zip", "--replay"], 1),
        &["models/near.gltf: missing"],
    );
}

#[test]
fn a_pack_has_no_absolute_path_and_replays_from_the_assets_own_folder() {
    let (lab, elsewhere) = (Lab::new(), Lab::new());
    write_cone(&elsewhere, "far", 5, 6.0);
    let (model, folder) = (elsewhere.path("far.gltf"), elsewhere.path(""));
    lab.write(
        "own.toml",
        format!("{BRIEF}groups.a = {{ model = '{}', count = 4 }}", model.display()),
    );
    lab.harness(&["run", "own.toml"], 0);
    assert_has(
        &lab.harness(&["pack", "own", "-o", "whole.zip"], 0),
        &["own.toml has absolute paths"],
    );
    let zip = zip::ZipArchive::new(fs::File::open(lab.path("whole.zip")).unwrap()).unwrap();
    assert!(!zip.file_names().any(|name| name.unwrap().ends_with("own.toml")));
    lab.harness(&["verify", "whole.zip", "--replay"], 0);
    lab.harness(&["pack", "own", "--no-assets", "-o", "bare.zip"], 0);
    lab.harness(&["verify", "bare.zip", "--replay", "--inputs", folder.to_str().unwrap()], 0);
}

#[test]
fn init_writes_only_an_experiment_that_resolves() {
    let lab = Lab::new();
    write_cone(&lab, "millimetres", 4, 70_000.0);
    lab.harness(&["init", ".", "--model", "millimetres.gltf"], 0);
    lab.harness(&["preview", "experiments/millimetres.toml", "--set", "render.size=[64, 36]"], 0);
    write_cone(&lab, "speck", 4, 1e-7);
    assert_has(
        &lab.harness(&["init", ".", "--model", "speck.gltf"], 2),
        &["no scene can be fitted"],
    );
}

#[test]
fn a_bad_asset_is_named_at_its_line_before_anything_is_measured() {
    let lab = Lab::new();
    write_cone(&lab, "tree", 4, 6.0);
    fs::remove_file(lab.path("tree.bin")).unwrap();
    lab.edit("small.toml", "builtin:conifer", "tree.gltf");
    assert_has(
        &lab.harness(&["run", "small.toml"], 2),
        &["small.toml:6:", "cannot load tree.gltf: its side file tree.bin"],
    );
    assert!(!lab.path("incomplete").exists());
}

#[test]
fn a_later_worker_takes_levels_from_the_cache_and_reads_no_file() {
    use harness::asset::{Cache, Library};
    let lab = Lab::new();
    write_cone(&lab, "tree", 8, 6.0);
    let source = [harness::experiment::ModelRef::File("tree.gltf".into())];
    let recipe = harness::asset::Recipe { source: &source, ratios: &[0.5], animated: false };
    let coarse = || {
        Library::new(lab.path(""), Cache(Some(lab.path("")))).model(&recipe).unwrap().levels[1]
            .parts[0]
            .mesh
            .clone()
    };
    let first = coarse();
    fs::remove_file(lab.path("tree.gltf")).unwrap();
    assert_eq!(coarse(), first);
}

#[test]
fn the_foliage_experiment_passes_its_checks() {
    let lab = Lab::new();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/foliage.toml");
    lab.harness(
        &["run", file, "--set", "trials={ count = 1, warmup = 0, frames = 1 }", "--backend", "all"],
        0,
    );
    assert!(
        lab.table("checks.csv")
            .iter()
            .all(|row| ["pass", "not-applicable"].contains(&row["status"].as_str()))
    );
}

#[test]
fn a_name_in_another_script_or_with_spaces_is_kept_from_init_to_pack() {
    let lab = Lab::new();
    lab.harness(&["export", "small.toml", "--variant", "full", "-o", "out"], 0);
    std::fs::rename(lab.path("out/trees.glb"), lab.path("Ель 松.glb")).unwrap();
    lab.harness(&["init", "--model", "Ель 松.glb"], 0);
    let file = "experiments/ель-松.toml";
    lab.write(file, format!("\u{feff}{}", lab.read(file).replace('\n', "\r\n")));
    lab.harness(
        &[
            "run",
            file,
            "--quick",
            "--set",
            "render.size=[160, 90]",
            "--set",
            "groups.*.count=9",
            "--set",
            "name=mes forêts",
        ],
        0,
    );
    lab.harness(&["pack", "mes forêts", "-o", "un lot.zip"], 0);
    lab.harness(&["export", file, "--variant", "mesh-lod", "-o", "é", "--for", "godot"], 0);
    assert_has(&lab.read("é/ель-松.tscn"), &["name=\"ель_松_LOD1\""]);
}
