//! One part of one instance on the screen, and which of its triangles may show.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Mat4, Vec3, Vec4, Vec4Swizzles, vec3, vec4};

use super::strip::{RasterTolerance, Strip};
use crate::asset::rig::Skinning;
use crate::asset::{Alpha, Part};
use crate::scene::{Instance, View};

/// Rasterizers round corners to a 256th of a pixel, and again where they clip.
const SNAP: f32 = 1.0 / 200.0;
/// How far the GPU's arithmetic may stray from ours, as a share of the largest number in it.
const ROUNDING: f32 = 4.0 * f32::EPSILON;
const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Projection {
    /// In pixels, whose centres are whole numbers, and with depth in z.
    points: Vec<Vec4>,
    /// The least and the greatest x.
    extent: [f32; 2],
    /// `None` if no triangle can safely be dropped, as when the mesh reaches the near plane.
    tolerance: Option<RasterTolerance>,
    /// A bit for each triangle.
    shown: Vec<AtomicU64>,
    /// The matrix of each bone.
    bones: Vec<Mat4>,
}

impl Projection {
    pub fn project(
        &mut self,
        Part { mesh, influences, .. }: &Part,
        instance: &Instance,
        palettes: &[Skinning],
        view: &View,
        size: [u32; 2],
    ) {
        let [x, y] = size.map(|side| side as f32 / 2.0);
        let pixel_from_clip =
            Mat4::from_translation(vec3(x - 0.5, y - 0.5, 0.0)) * Mat4::from_scale(vec3(x, y, 1.0));
        let [right, up, ahead] = Vec3::AXES.map(|axis| instance.vector(axis).extend(0.0));
        let pixel_from_model = pixel_from_clip
            * view.clip_from_world
            * Mat4::from_cols(right, up, ahead, instance.position.extend(1.0));

        self.points.clear();
        let positions = mesh.vertices.iter().map(|vertex| vertex.position.extend(1.0));
        if influences.is_empty() {
            self.points.extend(positions.map(|position| pixel_from_model * position));
        } else {
            let last = influences.iter().flat_map(|influence| influence.bones).max().unwrap_or(0);
            let palette = &palettes[instance.pose as usize..][..=usize::from(last)];
            self.bones.clear();
            self.bones.extend(palette.iter().map(|bone| pixel_from_model * bone.matrix()));
            self.points.extend(positions.zip(influences).map(|(position, influence)| {
                let weighted = influence.bone_weights();
                weighted.map(|(bone, weight)| self.bones[bone] * position * weight).sum::<Vec4>()
            }));
        }

        let (mut low, mut high, mut is_finite) = (Vec4::INFINITY, Vec4::NEG_INFINITY, true);
        for point in &mut self.points {
            *point /= point.wwww();
            (low, high) = (low.min(*point), high.max(*point));
            is_finite &= point.is_finite();
        }
        // Depth is the near plane's distance over a point's.
        let near = view.clip_from_world.w_axis.z;
        let stray =
            ROUNDING * (instance.position.length() + view.eye.length() + near / low.z) * high.z
                / near;
        let reach = low.abs().max(high.abs()).dot(vec4(1.0, 1.0, 0.0, 0.0)) + 2.0 * y / view.span;
        let tolerance = RasterTolerance { pixels: SNAP + stray * reach, depth: 4.0 * stray };
        self.tolerance = (is_finite && low.z > 0.0 && high.z < 0.5 && tolerance.pixels < 0.25)
            .then_some(tolerance);
        self.extent = [low.x, high.x];
        self.shown.clear();
        self.shown.resize_with(mesh.triangle_count().div_ceil(WORD), AtomicU64::default);
    }

    pub fn test(&self, Part { mesh, material, .. }: &Part, strip: &mut Strip) {
        let Some(tolerance) = self.tolerance.filter(|_| strip.meets(self.extent)) else { return };
        let (hides, double_sided) = (material.alpha == Alpha::Opaque, material.double_sided);
        for (triangles, shown) in mesh.indices.as_chunks::<3>().0.chunks(WORD).zip(&self.shown) {
            let corners = |bit: usize| triangles[bit].map(|index| self.points[index as usize]);
            // Bits in place of branches, which could not be predicted.
            let (mut candidates, mut drawn) = (0, 0);
            for bit in 0..triangles.len() {
                let may_cover = strip.may_cover(corners(bit), tolerance, double_sided);
                candidates |= u64::from(may_cover) << bit;
            }
            for bit in ones(candidates) {
                drawn |= u64::from(strip.draw(corners(bit), tolerance, double_sided, hides)) << bit;
            }
            shown.fetch_or(drawn, Ordering::Relaxed);
        }
    }

    pub fn add_shown(&mut self, part: &Part, indices: &mut Vec<u32>) {
        if self.tolerance.is_none() {
            return indices.extend(&part.mesh.indices);
        }
        for (triangles, shown) in
            part.mesh.indices.as_chunks::<3>().0.chunks(WORD).zip(&mut self.shown)
        {
            ones(*shown.get_mut()).for_each(|bit| indices.extend(triangles[bit]));
        }
    }
}

fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}
