//! How vertices follow bones.

use std::ops::Mul;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4, Vec4Swizzles};
use serde::{Deserialize, Serialize};

use super::{Clip, Delta, Poser, Rig, TrackTarget};
use crate::asset::{Level, Mesh, Part, Vertex};

/// An affine transform as the GPU takes it: its three rows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Skinning([Vec4; 3]);

impl Skinning {
    pub const IDENTITY: Self = Self([Vec4::X, Vec4::Y, Vec4::Z]);
    pub const FLOATS: usize = 12;

    pub fn point(&self, point: Vec3) -> Vec3 {
        self.0.map(|row| row.dot(point.extend(1.0))).into()
    }

    pub fn matrix(&self) -> Mat4 {
        Mat4::from_cols(self.0[0], self.0[1], self.0[2], Vec4::W).transpose()
    }

    /// By its cofactors, which keep a normal true under any scale.
    fn normal(&self, normal: Vec3) -> Vec3 {
        let [x, y, z] = self.0.map(Vec4::truncate);
        let normal = Vec3::from([y.cross(z), z.cross(x), x.cross(y)].map(|row| row.dot(normal)));
        let normal = if self.mirrors() { -normal } else { normal };
        normal.normalize_or_zero()
    }

    fn mirrors(&self) -> bool {
        let [x, y, z] = self.0.map(Vec4::truncate);
        x.dot(y.cross(z)) < 0.0
    }

    pub fn lerp(&self, other: &Self, share: f32) -> Self {
        Self([0, 1, 2].map(|row| self.0[row] + (other.0[row] - self.0[row]) * share))
    }
}

impl From<Affine3A> for Skinning {
    #[inline]
    fn from(affine: Affine3A) -> Self {
        let Mat4 { x_axis, y_axis, z_axis, .. } = Mat4::from(affine).transpose();
        Self([x_axis, y_axis, z_axis])
    }
}

impl Mul for Skinning {
    type Output = Self;

    #[inline]
    fn mul(self, Self([x, y, z]): Self) -> Self {
        let times =
            |row: Vec4| (row.xxxx() * x + row.yyyy() * y) + (row.zzzz() * z + row * Vec4::W);
        Self([times(self.0[0]), times(self.0[1]), times(self.0[2])])
    }
}

/// What moves one vertex.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
pub struct Influence {
    /// Indices into its level's bones, strongest first.
    pub bones: [u16; 4],
    /// They add up to one.
    pub weights: [f32; 4],
    /// The start and the end of its run of the rig's deltas.
    pub deltas: [u32; 2],
}

impl Influence {
    /// The four strongest of `weighted`, which must not all be zero.
    pub fn new(weighted: impl IntoIterator<Item = (u16, f32)>) -> Self {
        let mut merged: Vec<(u16, f32)> = Vec::new();
        for (bone, weight) in weighted.into_iter().filter(|(_, weight)| *weight > 0.0) {
            match merged.iter_mut().find(|(known, _)| *known == bone) {
                Some((_, total)) => *total += weight,
                None => merged.push((bone, weight)),
            }
        }
        merged.sort_by(|a, b| b.1.total_cmp(&a.1));
        merged.resize(4, (merged[0].0, 0.0));
        let total: f32 = merged.iter().map(|(_, weight)| weight).sum();
        Self {
            bones: std::array::from_fn(|at| merged[at].0),
            weights: std::array::from_fn(|at| merged[at].1 / total),
            deltas: [0; 2],
        }
    }

    pub fn bone_weights(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        self.bones
            .map(usize::from)
            .into_iter()
            .zip(self.weights)
            .filter(|(_, weight)| *weight > 0.0)
    }

    fn deltas<'a>(&self, rig: &'a Rig) -> &'a [Delta] {
        &rig.deltas[self.deltas[0] as usize..self.deltas[1] as usize]
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneBox {
    pub center: Vec3A,
    pub half: Vec3A,
}

impl BoneBox {
    pub fn between([low, high]: [Vec3A; 2]) -> Self {
        Self { center: (low + high) / 2.0, half: (high - low) / 2.0 }
    }

    /// The box around this one, once `matrix` has moved it.
    #[inline]
    pub fn moved(&self, Skinning([x, y, z]): &Skinning) -> Self {
        let columns = Mat4::from_cols(*x, *y, *z, Vec4::W).transpose();
        Self {
            center: columns.transform_point3a(self.center),
            half: columns.abs().transform_vector3a(self.half),
        }
    }

    /// The box around a posed body. A vertex is a blend of points in its bones' boxes, so it is inside.
    pub fn around(boxes: &[Self], matrices: &[Skinning]) -> Self {
        let moved = boxes.iter().zip(matrices).map(|(extent, matrix)| extent.moved(matrix));
        Self::between(moved.fold([Vec3A::MAX, Vec3A::MIN], |[low, high], Self { center, half }| {
            [low.min(center - half), high.max(center + half)]
        }))
    }
}

impl Level {
    pub fn skinned_vertices(&self) -> impl Iterator<Item = (&Vertex, &Influence)> {
        self.parts.iter().flat_map(|part| part.mesh.vertices.iter().zip(&part.influences))
    }

    /// Binds each bone's vertices to the rig's bone `remap(bone)`, and keeps only the bones in use.
    pub fn rebind(&mut self, remap: impl Fn(u16) -> u16) {
        let remapped: Vec<u16> = self.bones.iter().map(|bone| remap(*bone)).collect();
        let mut used = vec![false; remapped.len()];
        for (bone, _) in self.skinned_vertices().flat_map(|(_, influence)| influence.bone_weights())
        {
            used[bone] = true;
        }
        self.bones =
            remapped.iter().zip(used).filter(|(_, used)| *used).map(|(bone, _)| *bone).collect();
        self.bones.sort_unstable();
        self.bones.dedup();
        for influence in self.parts.iter_mut().flat_map(|part| &mut part.influences) {
            let place =
                |bone: usize| self.bones.partition_point(|known| *known < remapped[bone]) as u16;
            let weighted = influence.bone_weights().map(|(bone, weight)| (place(bone), weight));
            *influence = Influence { deltas: influence.deltas, ..Influence::new(weighted) };
        }
    }

    /// For each of its bones, the box around the vertices that it moves, however they morph.
    pub fn bone_boxes(&self, rig: &Rig) -> Vec<BoneBox> {
        let mut strongest: Vec<f32> = rig.weights.iter().map(|weight| weight.abs()).collect();
        for track in rig.clips.iter().flat_map(|clip| &clip.tracks) {
            if let TrackTarget::Weight(index) = track.target {
                strongest[index] =
                    track.hull().fold(strongest[index], |most, value| most.max(value.x.abs()));
            }
        }
        let mut corners = vec![[Vec3A::MAX, Vec3A::MIN]; self.bones.len()];
        for (vertex, influence) in self.skinned_vertices() {
            let deltas = influence.deltas(rig).iter();
            let margin: Vec3 =
                deltas.map(|delta| delta.position.abs() * strongest[delta.weight as usize]).sum();
            for (bone, _) in influence.bone_weights() {
                let [low, high] = &mut corners[bone];
                *low = low.min((vertex.position - margin).into());
                *high = high.max((vertex.position + margin).into());
            }
        }
        corners.into_iter().map(BoneBox::between).collect()
    }

    /// A rigid copy, as it is at one moment of a clip. The vertex shader does the same.
    pub fn posed(&self, rig: &Rig, clip: &Clip, seconds: f32) -> Self {
        let poser = Poser::new(rig, clip, &self.bones, true);
        let palette = poser.palette(rig, seconds);
        let (weights, matrices) = palette.split_at(poser.weight_entries());
        let weights: &[f32] = bytemuck::cast_slice(weights);
        let posed = |(vertex, influence): (&Vertex, &Influence)| {
            let Vertex { mut position, mut normal, .. } = *vertex;
            for delta in influence.deltas(rig) {
                let weight = weights[weights.len() - 1 - delta.weight as usize];
                position += delta.position * weight;
                normal += delta.normal * weight;
            }
            let row = |row: usize| {
                influence.bone_weights().map(|(bone, weight)| matrices[bone].0[row] * weight).sum()
            };
            let blend = Skinning([0, 1, 2].map(row));
            let (position, normal) = (blend.point(position), blend.normal(normal));
            (Vertex { position, normal, ..*vertex }, blend.mirrors())
        };
        Self::new(self.parts.iter().map(|Part { mesh, material, influences }| {
            let (vertices, is_mirrored): (Vec<Vertex>, Vec<bool>) =
                mesh.vertices.iter().zip(influences).map(posed).unzip();
            let mut indices = mesh.indices.clone();
            for corners in indices.chunks_mut(3).filter(|corners| is_mirrored[corners[0] as usize])
            {
                corners.swap(1, 2);
            }
            Part::new(Mesh { vertices, indices }, *material)
        }))
    }
}
