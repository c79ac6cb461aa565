//! `builtin:broadleaf`: a trunk, seven boughs, and a crown of alpha-tested leaf cards.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use image::{Rgba, RgbaImage};

use super::lathe::Lathe;
use super::{BARK, direction};
use crate::asset::texture::{Sampling, Texture};
use crate::asset::{Alpha, Level, Material, Mesh, Model, Part, Vertex};
use crate::random_stream;

/// Segments around the wood, boughs, and leaf cards.
const LEVELS: [(u32, usize, usize); 3] = [(10, 7, 480), (5, 4, 150), (3, 0, 48)];
const BOUGHS: usize = 7;
const FORK: Vec3 = vec3(0.0, 2.2, 0.0);
const CROWN_CENTER: Vec3 = vec3(0.0, 4.6, 0.0);
const CROWN_RADII: Vec3 = vec3(2.7, 2.3, 2.7);
/// Of all the cards together, which is the same at every level.
const LEAF_AREA: f32 = 280.0;
const GOLDEN_TURN: f32 = 0.381_966;
const CUTOUT: Alpha = Alpha::Mask(0.5);
const TEXTURE_SIDE: u32 = 128;

pub fn model() -> Model {
    let foliage = Material { texture: Some(0), alpha: CUTOUT, double_sided: true, unlit: false };
    let levels = LEVELS.map(|(segments, boughs, cards)| {
        Level::new([
            Part::new(wood(segments, boughs).optimized(), Material::default()),
            Part::new(crown(cards), foliage),
        ])
    });
    Model::new(levels.into(), vec![Arc::new(Texture::new(spray(), CUTOUT, Sampling::default()))])
}

fn wood(segments: u32, boughs: usize) -> Mesh {
    let mut wood = Mesh::default();
    let mut limb = |from: Vec3, to: Vec3, [thick, thin]: [f32; 2]| {
        let mut lathe = Lathe { mesh: Mesh::default(), segments };
        lathe.turn(vec2(thick, 0.0), vec2(thin, from.distance(to)), 1, BARK);
        let lean = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        for vertex in &mut lathe.mesh.vertices {
            (vertex.position, vertex.normal) =
                (from + lean * vertex.position, lean * vertex.normal);
        }
        wood.append(&lathe.mesh);
    };
    limb(Vec3::ZERO, CROWN_CENTER, [0.28, 0.1]);
    for bough in (0..boughs).map(|bough| bough as f32) {
        let tip = CROWN_CENTER
            + direction(bough * GOLDEN_TURN, bough / BOUGHS as f32 - 0.2) * CROWN_RADII * 0.75;
        limb(FORK + Vec3::Y * 0.2 * bough, tip, [0.11, 0.03]);
    }
    wood
}

/// Cards spread evenly over a shell, facing roughly outwards, and lit as the crown is.
fn crown(cards: usize) -> Mesh {
    let mut random = random_stream(0, "broadleaf crown");
    let mut random = || random() as f32;
    let half = (LEAF_AREA / cards as f32).sqrt() / 2.0;
    let mut crown = Mesh::default();
    for card in (0..cards).map(|card| card as f32) {
        let outwards = direction(card * GOLDEN_TURN, 1.0 - 1.75 * (card + 0.5) / cards as f32);
        // Larger cards sit deeper, so that the outline stays where it is.
        let center =
            CROWN_CENTER + outwards * (CROWN_RADII - 0.45 * half) * (0.62 + 0.38 * random());
        let facing = (outwards + 0.8 * direction(random(), 2.0 * random() - 1.0)).normalize();
        let right = Quat::from_axis_angle(facing, 6.0 * random()) * facing.any_orthonormal_vector();
        let shade = Vec3::splat(0.75 + 0.25 * random());
        crown.add_quad([vec2(0.0, 1.0), vec2(1.0, 1.0), vec2(1.0, 0.0), vec2(0.0, 0.0)].map(
            |uv| {
                let offset = right * (2.0 * uv.x - 1.0) + facing.cross(right) * (1.0 - 2.0 * uv.y);
                Vertex { uv, ..Vertex::new(center + offset * half, outwards, shade) }
            },
        ));
    }
    crown
}

/// Pointed leaves around a centre, on a clear ground.
fn spray() -> RgbaImage {
    let mut random = random_stream(0, "broadleaf spray");
    let mut picture = RgbaImage::new(TEXTURE_SIDE, TEXTURE_SIDE);
    for leaf in (0..26).map(|leaf| leaf as f32) {
        let heading = |turns: f32| Vec2::from_angle(std::f32::consts::TAU * turns);
        let center = 0.5 + heading(leaf * GOLDEN_TURN) * 0.36 * ((leaf + 0.5) / 26.0).sqrt();
        let axis = heading(leaf * GOLDEN_TURN + 0.2 * (random() as f32 - 0.5));
        let green = vec3(70.0, 122.0, 38.0).lerp(vec3(128.0, 168.0, 58.0), random() as f32);
        for (x, y, texel) in picture.enumerate_pixels_mut() {
            let offset = (vec2(x as f32, y as f32) + 0.5) / TEXTURE_SIDE as f32 - center;
            let (along, across) = (offset.dot(axis) / 0.125, offset.perp_dot(axis) / 0.058);
            if across.abs() < 1.0 - along * along {
                let [red, green, blue] = (green * if across < 0.0 { 0.88 } else { 1.0 })
                    .to_array()
                    .map(|value| value as u8);
                *texel = Rgba([red, green, blue, 255]);
            }
        }
    }
    picture
}
