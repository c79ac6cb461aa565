//! `builtin:conifer`: a capped trunk and six capped cones, six units high.

use glam::{Vec2, Vec3, vec2, vec3};

use super::BARK;
use super::lathe::Lathe;
use crate::asset::{Level, Model};

/// Segments around the tree, and rows up each cone. They give 640, 96 and 48 triangles.
const LEVELS: [(u32, u32); 3] = [(16, 3), (6, 1), (3, 1)];
const CONES: u32 = 6;
const LOW_NEEDLES: Vec3 = vec3(0.025, 0.13, 0.045);
const HIGH_NEEDLES: Vec3 = vec3(0.09, 0.28, 0.07);

pub fn model() -> Model {
    Model::new(LEVELS.iter().map(|&(segments, rows)| level(segments, rows)).collect(), Vec::new())
}

fn level(segments: u32, rows: u32) -> Level {
    let mut lathe = Lathe { mesh: Default::default(), segments };
    // From the top down, since a camera above the tree then meets the nearer cones first.
    for cone in (0..CONES).rev() {
        let rise = cone as f32 / (CONES - 1) as f32;
        let rim = vec2(1.5 - rise, 1.1 + 3.5 * rise);
        let tip = vec2(0.0, rim.y + 1.9 - 0.5 * rise);
        let color = LOW_NEEDLES.lerp(HIGH_NEEDLES, rise);
        lathe.turn(rim, tip, rows, color);
        lathe.turn(vec2(0.0, rim.y), rim, 1, color);
    }
    let (foot, neck) = (vec2(0.2, 0.0), vec2(0.14, 1.6));
    lathe.turn(foot, neck, 1, BARK);
    lathe.turn(neck, vec2(0.0, neck.y), 1, BARK);
    lathe.turn(Vec2::ZERO, foot, 1, BARK);
    Level::plain(lathe.mesh.optimized())
}
