use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Mat4, vec3};

use super::adding_levels::{animated_tube, options, reopened, with_levels};
use super::*;
use crate::asset::deviation;
use crate::asset::gltf::accessor::UNSIGNED_BYTE;
use crate::asset::gltf::{LevelOptions, LevelStyle};
use crate::experiment::Builtin;

const QUARTER_TURN: [[f32; 4]; 2] =
    [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]];

impl Builder {
    /// Adds a channel of one second to the first clip.
    pub fn animate<T: bytemuck::Pod>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        values: &[T],
    ) {
        let input = self.floats("SCALAR", &[0.0f32, 1.0]);
        let output = self.floats(["SCALAR", "", "VEC3", "VEC4"][size_of::<T>() / 4 - 1], values);
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([{}]);
        }
        let clip = &mut self.json["animations"][0];
        let sampler = push(
            clip,
            "samplers",
            json!({ "input": input, "output": output, "interpolation": interpolation }),
        );
        push(
            clip,
            "channels",
            json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
        );
    }

    fn character(&self) -> FileResult<Model> {
        open(&self.bytes(), |document| document.animated_model())
    }
}

/// The model of a `.glb`, once `change` has edited its JSON.
pub fn reloaded(bytes: &[u8], change: impl FnOnce(&mut Value)) -> Model {
    let (mut json, binary) = container::split(bytes.into()).unwrap();
    change(&mut json);
    Builder { json, binary: binary.unwrap() }.model().unwrap()
}

/// The tube, with its elbow (node 1) turning a quarter as it bulges. Its shoulder is node 2.
pub fn bending_tube() -> Builder {
    let mut file = animated_tube();
    file.animate(1, "rotation", "LINEAR", &QUARTER_TURN);
    file
}

fn at(model: &Model, level: usize, seconds: f32) -> Level {
    let rig = model.rig.as_ref().unwrap();
    model.levels[level].posed(rig, &rig.clips[0], seconds)
}

fn distance(from: &Level, to: &Level) -> f32 {
    deviation::farthest(&Vec::from_iter(from.positions()), to.triangles())
}

#[test]
fn a_clip_s_last_pose_is_that_of_a_file_saved_in_it() {
    let mut saved = animated_tube();
    (saved.json["nodes"][1]["rotation"], saved.json["nodes"][0]["weights"]) =
        (json!(QUARTER_TURN[1]), json!([1]));
    let (played, saved) = (bending_tube().character().unwrap(), saved.model().unwrap());
    assert!(distance(&at(&played, 0, 1.0), &saved.levels[0]) < 1e-5);
    assert!(distance(&at(&played, 0, 0.9), &saved.levels[0]) > 0.1);
}

#[test]
fn a_tube_that_is_simplified_on_the_fly_still_bends_smoothly() {
    let tube = bending_tube().character().unwrap();
    let unbent = Model { rig: None, ..tube.clone() }.simplified("control", &[0.2]);
    let [error, control] = [tube.simplified("tube", &[0.2]), Model { rig: tube.rig, ..unbent }]
        .map(|model| {
            assert!(model.levels[1].triangle_count() < 210);
            distance(&at(&model, 0, 1.0), &at(&model, 1, 1.0))
        });
    assert!(error < control / 3.0, "{error} against {control}, on a radius of 0.4");
}

#[test]
fn one_mesh_with_two_skins_and_a_prop_each_follow_their_own_joints_at_every_level() {
    let mut file = bending_tube();
    // A second arm to the left that never bends, and a quad in the first one's hand.
    let elbow = push(&mut file.json, "nodes", json!({ "translation": [0, 4, 0] }));
    let shoulder = file.node(json!({ "children": [elbow], "translation": [10, 0, 0] }));
    let skin = json!({ "joints": [shoulder, elbow], "inverseBindMatrices": file.json["skins"][0]["inverseBindMatrices"] });
    let skin = push(&mut file.json, "skins", skin);
    file.node(json!({ "name": "Other", "mesh": 0, "skin": skin }));
    let quad = json!({ "attributes": { "POSITION": file.floats("VEC3", &QUAD) }, "mode": 6 });
    let mesh = push(&mut file.json, "meshes", json!({ "primitives": [quad] }));
    let prop = push(
        &mut file.json,
        "nodes",
        json!({ "mesh": mesh, "translation": [0, 6, 0], "scale": [2, 2, 2] }),
    );
    file.json["nodes"][1]["children"] = json!([prop]);

    let written = [LevelStyle::Siblings, LevelStyle::MsftLod].map(|style| {
        let options =
            LevelOptions { bones: true, style, min_triangles: 100, ..options(&[0.5, 0.2]) };
        reopened(with_levels(&file.bytes(), &options)).character().unwrap()
    });
    for model in written.into_iter().chain([file
        .character()
        .unwrap()
        .simplified("arms", &[0.5, 0.2])
        .switched(true, true, 3)])
    {
        for level in 0..3 {
            let posed = at(&model, level, 1.0);
            let landmarks = [vec3(-8.0, 6.0, 0.0), vec3(-4.0, 4.0, 0.4), vec3(10.0, 8.0, 0.4)];
            let miss = deviation::farthest(&landmarks, posed.triangles());
            assert!(miss < 0.15, "level {level}: {miss}");
        }
    }
}

/// The bot as a file, with names that say nothing and its rig in other units than its mesh.
fn bot_file(mesh_scale: f32) -> Builder {
    let bot = crate::asset::builtin::model(Builtin::Bot);
    let (rig, level) = (bot.rig.as_ref().unwrap(), &bot.levels[2]);
    let mut file = Builder::new();
    let mut mesh = level.parts[0].mesh.clone();
    mesh.vertices.iter_mut().for_each(|vertex| vertex.position *= mesh_scale);
    let mut primitive = file.primitive(&mesh);
    let influences = || level.parts[0].influences.iter();
    let joints = influences()
        .map(|influence| influence.bones.map(|bone| level.bones[usize::from(bone)] as u8));
    primitive["attributes"]["JOINTS_0"] =
        file.accessor("VEC4", UNSIGNED_BYTE, &Vec::from_iter(joints)).into();
    primitive["attributes"]["WEIGHTS_0"] = file
        .floats("VEC4", &Vec::from_iter(influences().map(|influence| influence.weights)))
        .into();
    for (index, joint) in rig.joints.iter().enumerate() {
        push(
            &mut file.json,
            "nodes",
            json!({ "name": "Bone", "translation": joint.rest[0].truncate() * mesh_scale }),
        );
        joint.parent.map(|parent| push(&mut file.json["nodes"][parent], "children", index.into()));
    }
    file.node(json!({ "children": [0], "scale": Vec3::splat(mesh_scale.recip()) }));
    let binds = rig.bones.iter().map(|bone| Mat4::from_translation(-bone.pivot() * mesh_scale));
    file.json["skins"] = json!([{ "joints": Vec::from_iter(0..62), "inverseBindMatrices": file.floats("MAT4", &Vec::from_iter(binds)) }]);
    file.mesh_node(primitive, json!({ "name": "Body", "skin": 0 }));
    file.animate(2, "rotation", "LINEAR", &QUARTER_TURN);
    file
}

#[test]
fn a_rig_has_the_same_size_and_minor_joints_in_any_units_and_with_any_names() {
    let [plain, scaled] = [1.0, 0.01].map(|scale| bot_file(scale).character().unwrap());
    let minor = |model: &Model| {
        Vec::from_iter(model.rig.as_ref().unwrap().joints.iter().map(|joint| joint.is_minor))
    };
    assert_eq!(minor(&plain), minor(&scaled));
    assert_eq!(minor(&plain).into_iter().filter(|is_minor| !is_minor).count(), 22);
    assert!(
        (plain.bounds.height() - 1.8).abs() < 0.01
            && (scaled.bounds.height() - plain.bounds.height()).abs() < 1e-5
    );
    assert!(distance(&at(&plain, 0, 1.0), &at(&scaled, 0, 1.0)) < 1e-4);
}

#[test]
fn the_last_level_gets_a_smaller_skin_that_moves_alike_and_a_second_run_replaces_it() {
    let options = LevelOptions { bones: true, ..options(&[0.7, 0.5]) };
    let once = with_levels(&bot_file(0.01).bytes(), &options);
    let levels = open(&once, |document| document.info()).unwrap().levels;
    assert_eq!(Vec::from_iter(levels.iter().map(|level| level.joints)), [62, 62, 22]);
    let model = reopened(once.clone()).character().unwrap();
    assert_eq!(model.levels[2].bones.len(), 21);
    assert!(distance(&at(&model, 2, 1.0), &at(&model, 0, 1.0)) < 0.03);
    assert_eq!(with_levels(&once, &options), once);
}

#[test]
fn bad_rigs_and_clips_are_refused_with_the_cause() {
    let refusal = |change: fn(&mut Builder)| {
        let mut file = bending_tube();
        change(&mut file);
        file.character().unwrap_err()
    };
    let crowded = refusal(|file| {
        for _ in 0..1023 {
            let joint = file.node(json!({}));
            push(&mut file.json["skins"][0], "joints", joint.into());
        }
    });
    assert!(crowded.contains("1025 joints") && crowded.contains("limit of 1024"), "{crowded}");
    assert!(
        refusal(|file| file.animate(2, "scale", "CUBICSPLINE", &[Vec3::ONE; 2]))
            .contains("6 numbers for 2 times")
    );
    let backwards = refusal(|file| {
        file.json["animations"][0]["samplers"][1]["input"] =
            file.floats("SCALAR", &[1.0f32, 0.0]).into()
    });
    assert!(backwards.contains("clip 0: its times are missing or out of order"), "{backwards}");
}
