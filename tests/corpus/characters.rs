//! Public characters, against three.js. `make test-corpus` installs it.

use std::process::Command;

use glam::Vec3;
use harness::asset::gltf::{Document, LevelOptions, LevelStyle};
use harness::asset::rig::Gait;
use harness::asset::{Files, Model};
use harness::experiment::Travel;
use harness::workflow;
use rayon::prelude::*;

use crate::corpus;

const MANNEQUIN: &str = "characters/quaternius-ual/AnimationLibrary_Godot_Standard.gltf";
const CHARACTERS: [&str; 6] = [
    MANNEQUIN,
    "characters/kaykit-knight/Knight.glb",
    "characters/RobotExpressive/robot_expressive.glb",
    "characters/Fox/Fox.glb",
    "characters/RiggedSimple/RiggedSimple.glb",
    "characters/SimpleSkin/SimpleSkin.gltf",
];

fn load(path: &std::path::Path) -> Model {
    Document::open(&Files::new(path)).unwrap().animated_model().unwrap()
}

fn farthest(from: &[Vec3], to: &[Vec3]) -> f32 {
    let nearest = |point: &Vec3| {
        to.iter().map(|other| point.distance_squared(*other)).fold(f32::MAX, f32::min)
    };
    from.par_iter().map(nearest).reduce(|| 0.0, f32::max).sqrt()
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn skinned_vertices_are_where_three_js_has_them() {
    for path in CHARACTERS.map(corpus) {
        let model = load(&path);
        let (rig, count) = (model.rig.as_ref().unwrap(), model.rig.as_ref().unwrap().clips.len());
        let moments: Vec<(usize, f32)> = (0..6)
            .map(|at| at * count / 6)
            .zip([0.13, 0.29, 0.47, 0.61, 0.79, 0.93])
            .map(|(clip, share)| (clip, rig.clips[clip].seconds * share))
            .collect();
        let script =
            concat!(env!("CARGO_MANIFEST_DIR"), "/engines/three/test/skinned-vertices.mjs");
        let output = Command::new("node")
            .arg(script)
            .arg(&path)
            .arg(serde_json::json!(moments).to_string())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let poses: Vec<Vec<Vec3>> = serde_json::from_slice(&output.stdout).unwrap();
        let errors = moments.iter().zip(&poses).map(|((clip, seconds), theirs)| {
            let ours =
                Vec::from_iter(model.levels[0].posed(rig, &rig.clips[*clip], *seconds).positions());
            farthest(&ours, theirs).max(farthest(theirs, &ours)) / model.bounds.height()
        });
        let worst = errors.fold(0.0, f32::max);
        let control = farthest(&Vec::from_iter(model.at_rest().levels[0].positions()), &poses[3])
            / model.bounds.height();
        println!("{}: {worst:.1e} of its height, and {control:.1e} at rest", path.display());
        // That file rounds its rotations to three digits, and three.js does not normalize them.
        let limit = if path.ends_with("SimpleSkin.gltf") { 1e-3 } else { 1e-5 };
        assert!(poses.len() == 6 && worst < limit && control > 1e-2);
    }
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn the_mannequin_keeps_21_joints_and_all_its_limbs() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("levels.glb");
    let options = LevelOptions {
        ratios: vec![0.5, 0.2],
        min_triangles: 0,
        bones: true,
        style: LevelStyle::Siblings,
        as_text: false,
    };
    assert_eq!(workflow::lod(&corpus(MANNEQUIN), &output, &options).unwrap().joints, [53, 53, 21]);
    let model = load(&output);
    let rig = model.rig.as_ref().unwrap();
    let sprint = rig.clips.iter().find(|clip| clip.name == "Sprint_Loop").unwrap();
    let [full, reduced] =
        [0, 2].map(|level| Vec::from_iter(model.levels[level].posed(rig, sprint, 0.2).positions()));
    // Flat hands in place of fists are the whole difference.
    assert!(farthest(&reduced, &full) < 0.12);
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn clips_carry_the_mannequin_by_their_root_or_by_their_feet() {
    let model = load(&corpus(MANNEQUIN));
    let pace = |name: &str, travel| {
        let clip = model.rig.as_ref().unwrap().clips.iter().find(|clip| clip.name == name).unwrap();
        Gait::new(&model, clip, travel).stride.y / clip.seconds
    };
    assert!(pace("Roll_RM", Travel::Root) > 2.0);
    assert_eq!(["Walk_Loop", "Death01"].map(|name| pace(name, Travel::Root)), [0.0; 2]);
    assert_eq!(
        ["Idle_Loop", "Dance_Loop", "Death01", "Punch_Jab"].map(|name| pace(name, Travel::Feet)),
        [0.0; 4]
    );
    let [walk, jog] = ["Walk_Loop", "Jog_Fwd_Loop"].map(|name| pace(name, Travel::Feet));
    assert!((0.8..1.5).contains(&walk) && jog > 2.0 * walk, "{walk} and {jog}");
}
