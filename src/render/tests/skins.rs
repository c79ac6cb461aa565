use serde_json::json;

use super::*;
use crate::asset::gltf::tests::Builder;
use crate::asset::gltf::tests::skins::bending_tube;
use crate::experiment::Culling;
use crate::scene::tests::{crowds::crowd, scene_in};
use crate::scene::{GroupKind, faults};

/// One body at `x` on a ground, played from its start.
fn lone(file: &Builder, x: f32, keys: &str) -> Scene {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("body.glb"), file.bytes()).unwrap();
    std::fs::write(folder.path().join("at.csv"), format!("x,z,yaw\n{x},0,0\n")).unwrap();
    let text = format!(
        "render.size = [96, 96]\nrender.duration = 1\n{keys}\n[groups.body]\nmodel = 'body.glb'\nplacements = 'at.csv'\nlod = false\n\
         animation = {{ phase = [0, 0], travel = 'none' }}"
    );
    scene_in(folder.path(), &text, 0, &[])
}

/// Culling changes nothing, though it drops something, and bounds that are a point would.
#[track_caller]
fn assert_culling_is_safe(renderer: &mut Renderer, scene: &Scene) {
    let frames = Vec::from_iter((0..scene.frames).step_by(3));
    let [all, culled, faulty] =
        [&scene.without_culling(), scene, &faults::with_point_bounds(scene)]
            .map(|scene| film(renderer, scene, &frames));
    assert!(all == culled && all != faulty);
    let mut player = Player::new(scene);
    assert!(frames.iter().any(|frame| player.list_at(scene, *frame).activity.culled > 0));
}

#[test]
fn the_gpu_skins_and_morphs_as_the_cpu_does() {
    on_every_adapter(|renderer| {
        let mut file = bending_tube();
        file.animate(
            2,
            "translation",
            "CUBICSPLINE",
            &[Vec3::ZERO, Vec3::ZERO, Vec3::X * 9.0, Vec3::ZERO, Vec3::Z, Vec3::ZERO],
        );
        let scene = lone(&file, 0.0, "camera = { eye = [0, 4, 11], target = [0, 4, 0] }");
        let [early, late] = film(renderer, &scene, &[20, 45]).try_into().unwrap();
        let mut frozen = scene.clone();
        let (model, group) = (&scene.groups[0].model, &mut frozen.groups[0]);
        let rig = model.rig.as_ref().unwrap();
        let posed = model.levels[0].posed(rig, &rig.clips[0], 0.75);
        group.set_model(Model::new(vec![posed], Vec::new()).into(), None);
        group.kind = GroupKind::Static;
        let expected = picture(renderer, &frozen);
        assert!(pixels_off(&late, &expected, 1) <= 2 && pixels_off(&early, &expected, 1) > 200);
    });
}

#[test]
fn a_clip_that_carries_the_root_ten_units_away_is_not_culled() {
    on_every_adapter(|renderer| {
        let mut file = bending_tube();
        file.animate(2, "translation", "LINEAR", &[Vec3::ZERO, Vec3::X * 10.0]);
        assert_culling_is_safe(
            renderer,
            &lone(&file, 0.0, "camera = { eye = [9, 4, 9], target = [9, 4, 0] }"),
        );
    });
}

#[test]
fn the_rim_of_a_joint_scaled_fifty_times_is_not_culled() {
    on_every_adapter(|renderer| {
        let mut file = bending_tube();
        file.animate(2, "scale", "LINEAR", &[Vec3::ONE, Vec3::splat(50.0)]);
        assert_culling_is_safe(
            renderer,
            &lone(&file, 0.0, "camera = { eye = [21, 4, 22], target = [21, 4, 0], fov = 20 }"),
        );
    });
}

#[test]
fn a_body_that_falls_or_kneels_at_the_edge_is_not_culled_while_its_pose_is_held() {
    on_every_adapter(|renderer| {
        for interpolate in ["false", "true"] {
            let bodies = format!(
                "groups.bots={{ count = 9, spacing = 2, jitter = 0.5, lod.level = 3, animation.interpolate = {interpolate} }}"
            );
            let pan = "camera.keys=[{ time = 0, eye = [0, 2, 5], target = [-7, 0, 0] }, { time = 0.7, eye = [0, 2, 5], target = [7, 0, 0] }]";
            let clips = "groups.bots.animation.clip=['Fall', 'Kneel', 'Walk']";
            assert_culling_is_safe(
                renderer,
                &crowd(&["render={ size = [64, 64], shadow_size = 256 }", pan, &bodies, clips]),
            );
        }
    });
}

#[test]
fn the_shadow_of_a_body_out_of_view_is_drawn_and_moves() {
    on_every_adapter(|renderer| {
        for extent in ["", "render.shadow_distance = 12"] {
            let keys = format!(
                "render.shadows = true\n{extent}\nterrain.size = 40\ncamera = {{ eye = [-5, 3, -3.7], target = [-6, 0, -4.2], fov = 80 }}"
            );
            let scene = lone(&bending_tube(), 0.0, &keys);
            let list = Player::new(&scene).advance(&scene).clone();
            assert_eq!((list.batches.len(), list.casters.len()), (0, 1));
            let [first, later] = film(renderer, &scene, &[0, 15]).try_into().unwrap();
            let mut gpu_scene = uploaded(renderer, &scene);
            let bare = renderer.capture(&mut gpu_scene, &scene.background(0)).unwrap();
            assert!(pixels_off(&first, &bare, 20) > 500 && pixels_off(&first, &later, 20) > 300);
            assert!(first == film(renderer, &scene.without_culling(), &[0])[0]);
        }
    });
}

#[test]
fn weights_that_do_not_add_up_make_no_spikes_far_from_the_origin() {
    on_every_adapter(|renderer| {
        let mut far_off = |weights: [f32; 4]| {
            let mut file = bending_tube();
            let accessor = file.json["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"]
                .as_u64()
                .unwrap() as usize;
            let count = file.json["accessors"][accessor]["count"].as_u64().unwrap() as usize;
            file.json["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"] =
                file.floats("VEC4", &vec![weights; count]).into();
            file.animate(2, "translation", "LINEAR", &[Vec3::X * 3000.0; 2]);
            film(renderer, &lone(&file, 0.0, "terrain = false\ncamera = { eye = [3000, 4, 11], target = [3000, 4, 0], near = 0.1 }"), &[30]).remove(0)
        };
        let [half, short, first, none] =
            [[0.5, 0.5, 0.0, 0.0], [0.49, 0.49, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0; 4]]
                .map(&mut far_off);
        assert!(half == short && first == none && pixels_off(&half, &first, 1) > 200);
    });
}

#[test]
fn a_body_that_a_track_mirrors_looks_and_casts_like_one_that_was_saved_mirrored() {
    on_every_adapter(|renderer| {
        let mirror = vec3(-1.0, 1.0, 1.0);
        for double_sided in [false, true] {
            let mut played = bending_tube();
            played.json["materials"] = json!([{ "doubleSided": double_sided }]);
            played.json["meshes"][0]["primitives"][0]["material"] = json!(0);
            let mut saved = played.clone();
            played.animate(2, "scale", "LINEAR", &[mirror, mirror]);
            saved.json["nodes"][2]["scale"] = json!(mirror);
            let keys = "render.shadows = true\nrender.shadow_size = 256\nterrain.size = 30\n\
                camera = { eye = [3, 9, 11], target = [0, 4, 0] }";
            let [played, saved] = [played, saved].map(|file| lone(&file, 0.0, keys));
            let may_mirror = |scene: &Scene| scene.groups[0].crowd().unwrap().may_mirror;
            assert!(may_mirror(&played) && !may_mirror(&saved));

            let expected = film(renderer, &saved, &[45]).remove(0);
            let (mut aggressive, mut frozen) = (played.clone(), played.clone());
            aggressive.groups[0].culling = Culling::Aggressive;
            let rig = played.groups[0].model.rig.as_ref().unwrap();
            let posed = played.groups[0].model.levels[0].posed(rig, &rig.clips[0], 0.75);
            frozen.groups[0].set_model(Model::new(vec![posed], Vec::new()).into(), None);
            frozen.groups[0].kind = GroupKind::Static;
            for scene in [played, aggressive, frozen] {
                let off = pixels_off(&film(renderer, &scene, &[45])[0], &expected, 2);
                assert!(off <= 2, "{off} pixels");
            }
        }
    });
}
