//! Where instances stand.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, dvec2, vec2, vec3};

use super::Terrain;
use crate::asset::{Bounds, Library, Placement};
use crate::error::Result;
use crate::experiment::{Assets, GroupSpec, Placements};
use crate::random_stream;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    pub position: Vec3,
    pub scale: f32,
    /// Sine and cosine of the turn about +y.
    pub yaw: Vec2,
    /// If it is animated, where its first bone is among the frame's palettes.
    pub pose: u32,
    /// While it fades in, the share of its pixels that show. While it fades out, minus the share
    /// that do not.
    pub fade: f32,
}

impl Instance {
    pub const AT_ORIGIN: Self =
        Self { position: Vec3::ZERO, scale: 1.0, yaw: Vec2::Y, pose: 0, fade: 1.0 };

    /// Where the middle of a model with these bounds is.
    #[inline]
    pub(super) fn middle(&self, bounds: Bounds) -> Vec3 {
        self.position + Vec3::Y * (bounds.middle() * self.scale)
    }

    /// From the model's space into the world's.
    #[inline]
    pub fn vector(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let [sin, cos] = self.yaw.to_array();
        vec3(x * cos + z * sin, y, z * cos - x * sin) * self.scale
    }
}

/// The rows of a group's placement file, in the scene's coordinates.
pub struct Rows {
    pub list: Vec<Placement>,
    /// How far a row may be from the drawn ground and still count as on it.
    pub tolerance: f64,
}

pub fn load(group: &GroupSpec, origin: DVec3, library: &mut Library) -> Result<Placements<Rows>> {
    let mut list = match group.placements {
        Placements::File(ref path) => library.placements(path)?,
        Placements::Grid { count, spacing, jitter } => {
            return Ok(Placements::Grid { count, spacing, jitter });
        }
    };
    for row in &mut list {
        (row.x, row.z) = (row.x - origin.x, row.z - origin.z);
        row.y = row.y.map(|y| y - origin.y);
    }
    let [low, high] = library.model_extent(&group.model[0])?;
    // With room for rounding, and for levels of another height.
    Ok(Placements::File(Rows { list, tolerance: 0.9 * group.residual_limit * (high[1] - low[1]) }))
}

/// One instance for each row of a file, or a square grid about `center`, filled row by row.
pub fn place(
    seed: u64,
    group: &GroupSpec,
    placements: &Placements<Rows>,
    center: DVec3,
    terrain: Option<&Terrain>,
) -> Vec<Instance> {
    let mut random = random_stream(seed, &format!("placement {}", group.name));
    let count = match placements {
        Placements::Grid { count, .. } => *count,
        Placements::File(rows) => rows.list.len() as u32,
    };
    let [least, most] = group.scale;
    let instances = (0..count).map(|index| {
        // Every instance takes four numbers, so that one row's cells move no other row.
        let offset = dvec2(random(), random()) * 2.0 - 1.0;
        let (scale, turn) = (least + (most - least) * random(), TAU * random());
        let row = match *placements {
            Placements::File(ref rows) => rows.list[index as usize],
            Placements::Grid { spacing, jitter, .. } => {
                let at = center.xz() + (on_grid(count, index) * spacing + offset * jitter);
                Placement { x: at.x, z: at.y, y: None, yaw: None, scale: None }
            }
        };
        let at = dvec2(row.x, row.z).as_vec2();
        let ground =
            || terrain.map_or(center.y, |terrain| terrain.height(at.as_dvec2(), group.anchor));
        let (sin, cos) = libm::sincos(row.yaw.map_or(turn, f64::to_radians));
        Instance {
            position: vec3(at.x, (row.y.unwrap_or_else(ground) - group.sink) as f32, at.y),
            scale: row.scale.unwrap_or(scale) as f32,
            yaw: vec2(sin as f32, cos as f32),
            ..Instance::AT_ORIGIN
        }
    });
    instances.collect()
}

fn on_grid(count: u32, index: u32) -> DVec2 {
    let columns = f64::from(count).sqrt().ceil() as u32;
    let center = dvec2((columns - 1).into(), (count.div_ceil(columns) - 1).into()) / 2.0;
    dvec2((index % columns).into(), (index / columns).into()) - center
}
