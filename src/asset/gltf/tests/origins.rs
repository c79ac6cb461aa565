//! Models that do not stand at the origin of their file.

use std::sync::Arc;

use glam::{DVec3, dvec3, vec3};

use super::skins::bending_tube;
use super::*;
use crate::asset::deviation;
use crate::asset::rig::Poser;

/// A unit quad whose vertices are moved by `baked`, and its node by `translation`.
fn quad_at(baked: Vec3, translation: DVec3) -> Builder {
    let mut file = Builder::quad();
    let moved = QUAD.map(|corner| Vec3::from(corner) + baked);
    file.binary[..size_of_val(&moved)].copy_from_slice(bytemuck::cast_slice(&moved));
    file.json["nodes"][0]["translation"] = json!(translation);
    file
}

fn corner(model: &Model, level: usize) -> Vec3 {
    shape(&model.levels[level]).0[0]
}

#[test]
fn a_model_that_its_node_moved_away_is_as_at_its_origin() {
    let places = [
        dvec3(30.0, 0.0, -12.0),
        dvec3(0.0, -40.0, 0.0),
        dvec3(512_345.678, 1234.5, 4_101_234.321),
    ];
    let at_origin = quad_at(Vec3::splat(0.1), DVec3::ZERO).model().unwrap();
    for place in places {
        let model = quad_at(Vec3::splat(0.1), place).model().unwrap();
        assert_eq!(model.levels[0].parts[0].mesh, at_origin.levels[0].parts[0].mesh);
        assert_eq!((model.origin, model.bounds), (place, at_origin.bounds));
        assert!(model.notes[0].contains("away from its origin"));
    }
}

#[test]
fn a_model_with_no_pivot_of_its_own_stands_on_the_middle_of_its_foot() {
    for (baked, bottom) in [
        (vec3(30.0, 7.0, -12.0), 0.0),
        (vec3(30.0, -0.25, 0.0), -0.25),
        (vec3(0.0, 90.0, 0.0), 0.0),
    ] {
        let model = quad_at(baked, DVec3::ZERO).model().unwrap();
        assert_eq!(corner(&model, 0), vec3(-0.5, bottom, 0.0), "{baked}");
    }
}

#[test]
fn a_model_about_its_origin_keeps_its_pivot_and_a_ground_its_place() {
    for baked in [Vec3::ZERO, vec3(0.125, 0.0, 0.125), vec3(-0.5, -1.0, 0.0), vec3(-0.5, 1.5, 0.0)]
    {
        let model = quad_at(baked, DVec3::ZERO).model().unwrap();
        assert_eq!((corner(&model, 0), model.notes.len()), (baked, 0));
    }
    for place in [dvec3(30.0, 5.0, 0.0), dvec3(512_345.678, 1234.5, 4_101_234.321)] {
        let ground = open(&quad_at(Vec3::ZERO, place).bytes(), |file| file.ground()).unwrap();
        assert!((ground.origin + corner(&ground, 0).as_dvec3()).abs_diff_eq(place, 1e-6));
    }
}

#[test]
fn levels_lie_on_each_other_whether_they_were_saved_in_place_or_side_by_side() {
    let model = |baked, place| Arc::new(quad_at(baked, place).model().unwrap());
    let (away, aside) = (vec3(30.0, 0.0, 0.0), Vec3::X * 0.25);
    let in_place = Model::stacked(&[model(away, DVec3::ZERO), model(away + aside, DVec3::ZERO)]);
    assert_eq!(corner(&in_place, 1) - corner(&in_place, 0), aside);
    let apart =
        Model::stacked(&[model(Vec3::ZERO, DVec3::ZERO), model(Vec3::ZERO, DVec3::X * 5.0)]);
    assert_eq!(corner(&apart, 1), Vec3::ZERO);

    let mut file = Builder::quad();
    file.json["nodes"][0]["name"] = "t_LOD0".into();
    file.node(json!({ "name": "t_LOD1", "mesh": 0, "translation": [5, 0, 0] }));
    assert_eq!(corner(&file.model().unwrap(), 1), Vec3::ZERO);
}

#[test]
fn a_character_away_from_its_origin_moves_as_at_its_origin() {
    let character = |x: f32| {
        let mut file = bending_tube();
        let children = file.json["scenes"][0]["nodes"].take();
        let root = file.node(json!({ "translation": [x, 0, 0], "children": children }));
        file.animate(root, "translation", "LINEAR", &[[x, 0.0, 0.0], [x, 0.5, 0.0]]);
        open(&file.bytes(), |document| document.animated_model()).unwrap()
    };
    let [(home, reach), (away, own_reach)] = [character(0.0), character(300.0)].map(|model| {
        let (rig, level) = (model.rig.as_ref().unwrap(), &model.levels[0]);
        let poser = Poser::new(rig, &rig.clips[0], &level.bones, true);
        (level.posed(rig, &rig.clips[0], 0.7), poser.reach(&level.bone_boxes(rig)))
    });
    assert!(deviation::farthest(&Vec::from_iter(away.positions()), home.triangles()) < 1e-3);
    assert!((own_reach - reach).abs() < 1e-2, "{own_reach} against {reach}");
}
