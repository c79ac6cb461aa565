//! All but those of shaders need an adapter, and run on every one that there is.

mod cards;
mod culling;
mod materials;
mod shaders;
mod skins;
mod techniques;

use std::sync::{Arc, Mutex};

use glam::{Vec3, vec2, vec3};
use image::{Rgba, RgbaImage};

use super::*;
use crate::asset::{Alpha, Level, Material, Mesh, Model, Part, Vertex};
use crate::scene::tests::forest;
use crate::scene::{Impostor, Instance, Player, Shape};

fn on_every_adapter(test: impl Fn(&mut Renderer)) {
    // Not every GL driver can be opened from two threads at once.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let adapters = adapters();
    assert!(!adapters.is_empty(), "no adapter: `make setup` installs one");
    for adapter in adapters {
        println!("on {adapter}");
        test(&mut Renderer::open(&adapter, 0).unwrap());
    }
}

fn uploaded(renderer: &mut Renderer, scene: &Scene) -> GpuScene {
    let atlases: Vec<_> = scene.groups.iter().map(|group| renderer.bake(group).unwrap()).collect();
    renderer.upload(scene, &atlases).unwrap()
}

fn picture(renderer: &mut Renderer, scene: &Scene) -> RgbaImage {
    let mut gpu_scene = uploaded(renderer, scene);
    renderer.capture(&mut gpu_scene, Player::new(scene).advance(scene)).unwrap()
}

fn film(renderer: &mut Renderer, scene: &Scene, frames: &[u32]) -> Vec<RgbaImage> {
    let (mut gpu_scene, mut player) = (uploaded(renderer, scene), Player::new(scene));
    frames
        .iter()
        .map(|frame| renderer.capture(&mut gpu_scene, player.list_at(scene, *frame)).unwrap())
        .collect()
}

fn pixels_off(a: &RgbaImage, b: &RgbaImage, slack: u8) -> usize {
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| (0..3).any(|at| a[at].abs_diff(b[at]) > slack))
        .count()
}

/// One tree at the origin, coloured by position, as a card seen from `eye` with nothing behind.
fn painted_card(eye: &str, side: u32, paint: fn(Vec3) -> Vec3) -> Scene {
    let size = format!("render.size=[{side}, {side}]");
    let mut scene = forest(&[
        "terrain=false",
        "groups.trees.count=1",
        "camera.target=[0, 3, 0]",
        "camera.fov=8",
        eye,
        &size,
    ]);
    scene.sky = false;
    let group = &mut scene.groups[0];
    let mut mesh = group.model.levels[0].parts[0].mesh.clone();
    mesh.vertices.iter_mut().for_each(|vertex| vertex.color = paint(vertex.position));
    group.model = Model::new(vec![Level::plain(mesh)], Vec::new()).into();
    group.instances = vec![Instance::AT_ORIGIN];
    group.impostor = Some(Impostor::new(
        &group.model,
        &crate::experiment::Impostor { cell: 64, ..Default::default() },
        0,
    ));
    scene
}

/// The mean position of the pixels in which `channel` is the strongest, from 0 to 1.
fn center_of(picture: &RgbaImage, channel: usize) -> glam::Vec2 {
    let is_strongest =
        |pixel: &Rgba<u8>| (0..3).all(|other| other == channel || pixel[other] < pixel[channel]);
    let points = picture.enumerate_pixels().filter(|(_, _, pixel)| is_strongest(pixel));
    let points: Vec<_> = points.map(|(x, y, _)| vec2(x as f32 + 0.5, y as f32 + 0.5)).collect();
    points.iter().sum::<glam::Vec2>()
        / points.len() as f32
        / vec2(picture.width() as f32, picture.height() as f32)
}

#[test]
fn pictures_are_straight_at_widths_that_need_padding() {
    on_every_adapter(|renderer| {
        for size in ["render.size=[961, 541]", "render.size=[100, 100]"] {
            let scene = forest(&[
                size,
                "terrain=false",
                "groups.trees={ count = 1, jitter = 0 }",
                "camera.eye=[0, 3, 12]",
            ]);
            let tree = center_of(&picture(renderer, &scene), 1);
            assert!((tree.x - 0.5).abs() < 0.01, "{size}: {tree}");
        }
    });
}

#[test]
fn red_is_on_top_in_the_atlas_and_on_the_card() {
    on_every_adapter(|renderer| {
        let scene =
            painted_card(
                "camera.eye=[0, 3, 50]",
                96,
                |at| if at.y > 3.0 { Vec3::X } else { Vec3::Z },
            );
        let atlas = renderer.bake(&scene.groups[0]).unwrap().unwrap();
        for picture in [atlas.sheet(), picture(renderer, &scene)] {
            assert!(center_of(&picture, 0).y < 0.5 && center_of(&picture, 2).y > 0.5);
        }
    });
}

#[test]
fn a_card_shows_the_side_that_the_mesh_would_for_any_yaw_and_eye() {
    on_every_adapter(|renderer| {
        for (eye, degrees) in [
            ("[0, 3, 50]", 0.0),
            ("[0, 3, 50]", 135.0),
            ("[-50, 3, 0]", 45.0),
            ("[35, 3, -35]", 270.0),
            ("[0, 3, -50]", 10.0),
        ] {
            let quarters = |at: Vec3| vec3(at.x.max(0.0), (-at.x).max(0.0), at.z.max(0.0));
            let mut scene = painted_card(&format!("camera.eye={eye}"), 96, quarters);
            scene.groups[0].instances[0].yaw = f32::to_radians(degrees).sin_cos().into();
            let card = picture(renderer, &scene);
            scene.groups[0].impostor = None;
            let mesh = picture(renderer, &scene);

            let hue = |pixel: &Rgba<u8>| (0..3).max_by_key(|channel| pixel[*channel]);
            let both: Vec<_> =
                card.pixels().zip(mesh.pixels()).filter(|(a, b)| a[3] > 0 && b[3] > 0).collect();
            let alike = both.iter().filter(|(a, b)| hue(a) == hue(b)).count();
            assert!(
                alike * 10 > both.len() * 8,
                "from {eye} at {degrees}°: {alike} of {}",
                both.len()
            );
        }
    });
}

#[test]
fn no_cell_is_empty_or_full_or_cut_off() {
    on_every_adapter(|renderer| {
        for (views, cell) in [(1, 16), (6, 100), (16, 128)] {
            let scene = forest(&[
                &format!("groups.trees.impostor={{ views = {views}, cell = {cell} }}"),
                "render.size=[32, 32]",
            ]);
            let atlas = renderer.bake(&scene.groups[0]).unwrap().unwrap();
            assert_eq!(atlas.bytes(), u64::from(views * cell * cell * 4));
            for index in 0..views {
                let view = image::imageops::crop_imm(&atlas.sheet(), index * cell, 0, cell, cell)
                    .to_image();
                let solid: Vec<_> =
                    view.enumerate_pixels().filter(|(_, _, texel)| texel[3] > 0).collect();
                assert!((0.2..0.6).contains(&(solid.len() as f32 / (cell * cell) as f32)));
                assert!(solid.iter().all(|(x, y, _)| *x.min(y) > 0 && *x.max(y) < cell - 1));
            }
            picture(renderer, &scene);
        }
    });
}

#[test]
fn a_white_card_has_no_dark_rim_near_or_far() {
    on_every_adapter(|renderer| {
        for side in [16, 40, 300] {
            let card = picture(
                renderer,
                &painted_card("camera.eye=[0, 3, 50]", side, |_| Vec3::splat(100.0)),
            );
            let drawn: Vec<_> = card.pixels().filter(|pixel| pixel[3] > 0).collect();
            assert!(
                !drawn.is_empty() && drawn.iter().all(|pixel| pixel.0 == [255; 4]),
                "at {side}"
            );
        }
    });
}

#[test]
fn blended_instances_are_drawn_from_far_to_near_and_back_faces_only_if_double_sided() {
    on_every_adapter(|renderer| {
        let center = |renderer: &mut Renderer, double_sided| {
            let mut scene = painted_card("camera.eye=[0, 3, 50]", 16, |_| Vec3::ONE);
            // Red to the left of its origin and green to the right, so a half turn swaps them.
            let mut mesh = Mesh::default();
            for (left, color) in [(-4.0, Vec3::X), (0.0, Vec3::Y)] {
                let corners = [(0.0, 0.0), (4.0, 0.0), (4.0, 6.0), (0.0, 6.0)];
                mesh.add_quad(corners.map(|(x, y)| Vertex {
                    alpha: 0.8,
                    ..Vertex::new(vec3(left + x, y, 0.0), Vec3::Z, color)
                }));
            }
            let material =
                Material { alpha: Alpha::Blend, double_sided, unlit: true, texture: None };
            let group = &mut scene.groups[0];
            group.model =
                Model::new(vec![Level::new([Part::new(mesh, material)])], Vec::new()).into();
            group.impostor = None;
            group.instances.push(Instance {
                position: Vec3::Z,
                yaw: vec2(0.0, -1.0),
                ..Instance::AT_ORIGIN
            });
            picture(renderer, &scene)[(4, 8)].0
        };
        // In sRGB, 0.8 is 231 and 0.16 is 111.
        for (double_sided, expected) in [(true, [111, 231, 0]), (false, [231, 0, 0])] {
            let found = center(renderer, double_sided);
            assert!(
                found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 2),
                "{found:?}"
            );
        }
    });
}

#[test]
fn culling_drops_instances_and_changes_no_pixel() {
    on_every_adapter(|renderer| {
        let tour = [
            "render.size=[160, 90]",
            "camera.orbit={ radius = 30, height = 5, speed = 170 }",
            "groups.trees.impostor={ from_level = 1 }",
        ];
        let scenes = ["false", "true"]
            .map(|on| forest(&[&tour[..], &[&format!("groups.trees.culling={on}")]].concat()));
        let [all, culled] = scenes.map(|scene| {
            let (mut gpu_scene, mut player) = (uploaded(renderer, &scene), Player::new(&scene));
            [0, 31, 64, 100].map(|frame| {
                let list = player.list_at(&scene, frame);
                (list.instances.len(), renderer.capture(&mut gpu_scene, list).unwrap())
            })
        });
        for ((all, whole), (few, picture)) in all.into_iter().zip(culled) {
            assert!(few < all * 2 / 3 && whole == picture);
        }
    });
}

#[test]
fn each_timed_frame_has_a_gpu_time_exactly_where_there_are_timestamps() {
    let timed = |renderer: &mut Renderer, shadows: bool| {
        let scene = forest(&[&format!("render={{ size = [160, 90], shadows = {shadows} }}")]);
        let (mut gpu_scene, mut player) = (uploaded(renderer, &scene), Player::new(&scene));
        for slot in 0..3 {
            renderer.submit(&mut gpu_scene, player.list_at(&scene, 0), slot);
            renderer.wait().unwrap();
        }
        let measured: Vec<_> = renderer
            .gpu_times(&gpu_scene, 3)
            .unwrap()
            .iter()
            .map(|times| times.map(|(_, time)| time.is_some()))
            .collect();
        let frames = if renderer.adapter().timestamps { 3 } else { 0 };
        assert_eq!(measured, vec![[true, shadows, true]; frames]);
    };
    on_every_adapter(|renderer| {
        [true, false].into_iter().for_each(|shadows| timed(renderer, shadows))
    });
}

#[test]
fn a_lost_device_is_the_machine_s_fault_and_gives_no_time_or_picture() {
    on_every_adapter(|renderer| {
        let scene = forest(&[]);
        let (mut gpu_scene, mut player) = (uploaded(renderer, &scene), Player::new(&scene));
        renderer.context.gpu.device.destroy();
        renderer.submit(&mut gpu_scene, player.advance(&scene), 0);
        assert_eq!(renderer.wait().unwrap_err().fault, crate::error::Fault::Machine);
        assert!(renderer.capture(&mut gpu_scene, player.list_at(&scene, 0)).is_err());
    });
}
