//! The height of any mesh, from its triangles sorted into strips along x.
//!
//! The raycast that checks placement uses a library's BVH, so this must not.

use glam::{DVec2, Vec3, Vec3Swizzles};

use crate::asset::{Level, bounding_box};

/// How far outside a triangle still counts as on it, as a share of its size.
const SLACK: f64 = 1e-9;

#[derive(Clone, Debug)]
pub struct Bins {
    triangles: Vec<[Vec3; 3]>,
    /// For each strip, the triangles that reach into it: their spans of x, and their indices.
    strips: Vec<Vec<([f32; 2], u32)>>,
    first_z: f32,
    strip_depth: f32,
}

impl Bins {
    pub fn new(level: &Level) -> Self {
        let triangles: Vec<_> = level.triangles().collect();
        let [low, high] = bounding_box(level.positions());
        // Strips as deep as the mean triangle hold each about twice, however uneven the mesh is.
        let boxes = || triangles.iter().map(|triangle| bounding_box(*triangle));
        let depths: f64 = boxes().map(|[low, high]| f64::from(high.z - low.z)).sum();
        let least = ((high.z - low.z) / 65_536.0).max(f32::MIN_POSITIVE);
        let strip_depth = ((depths / triangles.len() as f64) as f32).max(least);
        let mut bins =
            Self { triangles: Vec::new(), strips: Vec::new(), first_z: low.z, strip_depth };
        bins.strips.resize(bins.strip(high.z) + 1, Vec::new());
        for (index, [low, high]) in (0..).zip(boxes()) {
            for strip in bins.strip(low.z)..=bins.strip(high.z) {
                bins.strips[strip].push(([low.x, high.x], index));
            }
        }
        Self { triangles, ..bins }
    }

    fn strip(&self, z: f32) -> usize {
        ((z - self.first_z) / self.strip_depth) as usize
    }

    /// Of the topmost triangle at (x, z).
    pub fn height(&self, at: DVec2) -> Option<f64> {
        let strip = self.strips.get(self.strip(at.y as f32))?;
        let near =
            strip.iter().filter(|([least, most], _)| (*least..=*most).contains(&(at.x as f32)));
        let heights = near.filter_map(|(_, index)| {
            let [a, b, c] = self.triangles[*index as usize].map(|corner| corner.as_dvec3());
            let (along_b, along_c, offset) = ((b - a).xz(), (c - a).xz(), at - a.xz());
            let [u, v] = [offset.perp_dot(along_c), along_b.perp_dot(offset)]
                .map(|area| area / along_b.perp_dot(along_c));
            (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK)
                .then_some(a.y + u * (b.y - a.y) + v * (c.y - a.y))
        });
        heights.reduce(f64::max)
    }
}
