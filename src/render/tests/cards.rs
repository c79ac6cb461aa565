//! Cards of models that are far from round.

use super::*;
use crate::asset::builtin;
use crate::experiment::{self, Builtin, Layout};
use crate::scene::View;

const SIDE: u32 = 96;

/// A box about the y axis, standing on `foot`, with a colour for each corner. A flat one is one face.
fn block(size: Vec3, foot: Vec3, turn: f32) -> Model {
    let mut mesh = Mesh::default();
    let rotation = glam::Quat::from_rotation_y(turn);
    for normal in [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z] {
        let right = vec3(normal.y, normal.z, normal.x);
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| (normal + right * x + normal.cross(right) * y) / 2.0);
        if size.min_element() > 0.0 || (size.dot(normal) == 0.0 && normal.element_sum() > 0.0) {
            mesh.add_quad(corners.map(|corner| {
                let position = foot + rotation * ((corner + Vec3::Y / 2.0) * size);
                Vertex::new(position, rotation * normal, corner * 0.8 + 0.5)
            }));
        }
    }
    Model::new(vec![Level::plain(mesh)], Vec::new())
}

/// The mesh and its card, from each of `directions`: an azimuth and an elevation in degrees.
fn pairs(
    renderer: &mut Renderer,
    model: &Model,
    layout: Layout,
    directions: &[(f32, f32)],
) -> Vec<[RgbaImage; 2]> {
    let mut scene = painted_card("camera.eye=[0, 3, 50]", SIDE, |_| Vec3::ONE);
    let spec = experiment::Impostor { layout, cell: 64, ..Default::default() };
    let impostor = Impostor::new(model, &spec, 0);
    scene.groups[0].set_model(model.clone().into(), Some(impostor.clone()));
    let mut gpu_scene = uploaded(renderer, &scene);
    let distance = 10.0 * model.bounds.height().max(2.0 * model.bounds.radius);
    let pairs = directions.iter().map(|(azimuth, elevation)| {
        let turn = glam::Quat::from_rotation_y(azimuth.to_radians())
            * glam::Quat::from_rotation_x(-elevation.to_radians());
        let (eye, view_from_world) = impostor.look(turn * Vec3::Z, distance);
        let clip_from_view =
            glam::camera::rh::proj::directx::perspective_infinite_reverse(0.11, 1.0, 0.1);
        let view = View { eye, clip_from_world: clip_from_view * view_from_world, span: 0.11 };
        [Shape::Mesh(0), Shape::Card].map(|shape| {
            renderer.capture(&mut gpu_scene, &DrawList::of(view, [(0, shape)])).unwrap()
        })
    });
    pairs.collect()
}

/// The pixels that differ plainly, as a share of the mesh's.
fn mismatch([mesh, card]: &[RgbaImage; 2]) -> f32 {
    let covered = mesh.pixels().filter(|pixel| pixel[3] > 0).count();
    pixels_off(mesh, card, 40) as f32 / covered.max(1) as f32
}

fn worst_mismatch(
    renderer: &mut Renderer,
    model: &Model,
    layout: Layout,
    directions: &[(f32, f32)],
) -> f32 {
    pairs(renderer, model, layout, directions).iter().map(mismatch).fold(0.0, f32::max)
}

#[test]
fn a_flat_model_s_card_looks_like_it_in_every_layout() {
    let directions = [
        (0.0, 3.0),
        (20.0, 10.0),
        (50.0, 25.0),
        (110.0, 5.0),
        (100.0, 55.0),
        (200.0, 15.0),
        (10.0, -20.0),
    ];
    let lying = block(vec3(6.0, 0.0, 4.0), Vec3::ZERO, 0.0);
    let upright = block(vec3(6.0, 4.0, 0.0), Vec3::Z, 0.5);
    let low = block(vec3(6.0, 0.4, 5.0), Vec3::ZERO, 0.2);
    on_every_adapter(|renderer| {
        for (name, model) in [("lying", &lying), ("upright", &upright), ("low", &low)] {
            for layout in [Layout::Azimuth, Layout::HemiOctahedral, Layout::Octahedral] {
                let worst = worst_mismatch(renderer, model, layout, &directions);
                assert!(worst < 0.2, "{name} as {layout:?}: {worst}");
            }
        }
    });
}

#[test]
fn the_card_of_a_plane_just_above_the_ground_is_not_buried_or_culled() {
    on_every_adapter(|renderer| {
        let mut scene = forest(&[
            "render.size=[128, 72]",
            "terrain.waves=false",
            "camera={ eye = [0, 8, 30], target = [0, 0, 0], fov = 20 }",
            "groups.trees={ count = 25, spacing = 7, lod = false, culling = true }",
        ]);
        let bare = Scene { groups: Vec::new(), ..scene.clone() };
        scene.groups[0]
            .set_model(block(vec3(4.0, 0.0, 3.0), vec3(1.0, 0.02, 0.0), 0.0).into(), None);
        let mut carded = scene.clone();
        let spec = experiment::Impostor { cell: 64, ..Default::default() };
        let model = &scene.groups[0].model;
        carded.groups[0].set_model(model.clone(), Some(Impostor::new(model, &spec, 0)));
        let unculled = carded.without_culling();
        let [bare, mesh, card, unculled] =
            [bare, scene, carded, unculled].map(|scene| picture(renderer, &scene));
        let (shown, off) = (pixels_off(&mesh, &bare, 40), pixels_off(&mesh, &card, 40));
        assert!(shown > 500 && off * 10 < shown, "{off} of {shown}");
        assert!(card == unculled);
    });
}

#[test]
fn tall_models_tear_no_more_on_the_whole_sphere_than_on_its_upper_half() {
    let spiral: Vec<_> =
        (27..120).map(|step| (step as f32 * 137.5, step as f32 * 0.75 - 20.0)).collect();
    let [conifer, bot] =
        [Builtin::Conifer, Builtin::Bot].map(|name| builtin::model(name).at_rest());
    let pole = block(vec3(0.5, 6.0, 0.5), Vec3::ZERO, 0.2);
    on_every_adapter(|renderer| {
        for model in [&conifer, &bot, &pole] {
            let [whole, half] = [Layout::Octahedral, Layout::HemiOctahedral]
                .map(|layout| worst_mismatch(renderer, model, layout, &spiral));
            assert!(whole <= half, "{whole} against {half}");
        }
    });
}
