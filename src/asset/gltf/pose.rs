//! Vertices moved by their morph targets and their skin.

use glam::{Mat3, Mat4, Vec3};

use super::hierarchy::MeshNode;
use super::primitive::Primitive;
use super::{Document, item};
use crate::asset::rig::Influence;
use crate::asset::{FileResult, Vertex};

impl Document<'_> {
    /// For each joint of a skin, what takes a vertex from its mesh to that joint.
    pub(super) fn bind_matrices(&self, skin: usize) -> FileResult<Vec<Mat4>> {
        let stored = item(&self.root.skins, skin, "skin")?;
        let Some(accessor) = stored.inverse_bind_matrices else {
            return Ok(vec![Mat4::IDENTITY; stored.joints.len()]);
        };
        let binds = self.attribute(accessor)?;
        if binds.width != 16 || binds.count() < stored.joints.len() {
            return Err(format!("skin {skin} lacks a bind matrix for some joint"));
        }
        Ok(binds.values.chunks(16).take(stored.joints.len()).map(Mat4::from_cols_slice).collect())
    }

    /// For each joint of a skin, what takes a vertex from its mesh into the scene.
    pub(super) fn joint_matrices(&self, skin: usize, worlds: &[Mat4]) -> FileResult<Vec<Mat4>> {
        let binds = self.bind_matrices(skin)?.into_iter().zip(&self.root.skins[skin].joints);
        binds.map(|(bind, joint)| Ok(*item(worlds, *joint, "node")? * bind)).collect()
    }

    /// Where no clip sets them.
    pub(super) fn morph_weights(&self, MeshNode { node, mesh }: MeshNode) -> &[f32] {
        self.root.nodes[node].weights.as_ref().unwrap_or(&self.root.meshes[mesh].weights)
    }

    pub(super) fn morph_count(&self, mesh: usize) -> usize {
        let primitives = self.root.meshes[mesh].primitives.iter();
        primitives.map(|primitive| primitive.targets.len()).max().unwrap_or(0)
    }
}

impl Primitive {
    pub fn morph(&self, vertices: &mut [Vertex], weights: &[f32]) {
        for (target, weight) in
            self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            let [positions, normals] = ["POSITION", "NORMAL"].map(|name| target.get(name));
            for (vertex, &row) in vertices.iter_mut().zip(&self.rows) {
                vertex.position += positions
                    .map_or(Vec3::ZERO, |deltas| Vec3::from_slice(deltas.row(row)) * weight);
                vertex.normal +=
                    normals.map_or(Vec3::ZERO, |deltas| Vec3::from_slice(deltas.row(row)) * weight);
            }
        }
    }

    pub fn is_skinned(&self) -> bool {
        ["JOINTS_0", "WEIGHTS_0"].iter().all(|name| self.attributes.contains_key(*name))
    }

    /// For each vertex of a skinned primitive, what `mix` makes of its `joints` and their weights.
    ///
    /// Weights are scaled to add up to one, and a vertex with none follows its first joint.
    fn blend<J: Copy, T>(
        &self,
        joints: &[J],
        mix: impl Fn(&[(J, f32)]) -> T,
    ) -> FileResult<Vec<T>> {
        let set = |number: u32| {
            let attribute = |name| self.attributes.get(&format!("{name}_{number}"));
            attribute("JOINTS").zip(attribute("WEIGHTS"))
        };
        let (sets, mut weighted) = (Vec::from_iter((0..).map_while(set)), Vec::new());
        let blends = self.rows.iter().map(|&row| {
            let all = sets
                .iter()
                .flat_map(|(indices, weights)| indices.row(row).iter().zip(weights.row(row)));
            let positive = all.filter(|(_, weight)| weight.is_normal() && **weight > 0.0);
            let total: f64 = positive.clone().map(|(_, weight)| f64::from(*weight)).sum();
            weighted.clear();
            for (joint, weight) in positive {
                let share = (f64::from(*weight) / total) as f32;
                weighted.push((*item(joints, *joint as usize, "joint")?, share));
            }
            if weighted.is_empty() {
                weighted.push((*item(joints, sets[0].0.row(row)[0] as usize, "joint")?, 1.0));
            }
            Ok(mix(&weighted))
        });
        blends.collect()
    }

    /// Each vertex's influence, given the bone of each joint of its skin.
    pub fn influences(&self, bones: &[u16]) -> FileResult<Vec<Influence>> {
        self.blend(bones, |weighted| Influence::new(weighted.iter().copied()))
    }

    /// Each vertex's blend of `joints`, or `None` if the primitive has no weights.
    pub fn skinning(&self, joints: &[Mat4]) -> FileResult<Option<Vec<Mat4>>> {
        let mix = |weighted: &[(Mat4, f32)]| {
            weighted.iter().map(|(matrix, weight)| *matrix * *weight).sum()
        };
        self.is_skinned().then(|| self.blend(joints, mix)).transpose()
    }
}

/// The matrix for normals. It is right under any scale, even one that has no inverse.
pub fn cofactors(matrix: &Mat4) -> Mat3 {
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(*matrix);
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

pub fn transform(vertex: &mut Vertex, matrix: &Mat4) {
    vertex.position = matrix.transform_point3(vertex.position);
    vertex.normal = (cofactors(matrix) * vertex.normal).normalize_or_zero();
}
