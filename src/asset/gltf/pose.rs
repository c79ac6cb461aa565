//! Vertices moved by their morph targets and their skin.

use glam::{Mat3, Mat4, Vec3};

use super::primitive::Primitive;
use super::{Document, item};
use crate::asset::{Outcome, Vertex};

impl Document<'_> {
    /// For each joint of a skin, what takes a vertex from its mesh into the scene.
    pub(super) fn joint_matrices(&self, skin: usize, worlds: &[Mat4]) -> Outcome<Vec<Mat4>> {
        let stored = item(&self.root.skins, skin, "skin")?;
        let binds =
            stored.inverse_bind_matrices.map(|accessor| self.attribute(accessor)).transpose()?;
        if binds
            .as_ref()
            .is_some_and(|binds| binds.width != 16 || binds.count() < stored.joints.len())
        {
            return Err(format!("skin {skin} lacks a bind matrix for some joint"));
        }
        let matrices = (0..).zip(&stored.joints).map(|(index, joint)| {
            Ok(*item(worlds, *joint, "node")?
                * binds
                    .as_ref()
                    .map_or(Mat4::IDENTITY, |binds| Mat4::from_cols_slice(binds.row(index))))
        });
        matrices.collect()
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

    /// Each vertex's blend of `joints`, or `None` if the primitive has no weights.
    ///
    /// Weights are scaled to add up to one, and a vertex with none follows its first joint.
    pub fn skinning(&self, joints: &[Mat4]) -> Outcome<Option<Vec<Mat4>>> {
        let set = |number: u32| {
            self.attributes
                .get(&format!("JOINTS_{number}"))
                .zip(self.attributes.get(&format!("WEIGHTS_{number}")))
        };
        let sets: Vec<_> = (0..).map_while(set).collect();
        let Some((first, _)) = sets.first() else { return Ok(None) };
        let blends = self.rows.iter().map(|&row| {
            let (mut blend, mut total) = (Mat4::ZERO, 0.0);
            let influences = sets
                .iter()
                .flat_map(|(indices, weights)| indices.row(row).iter().zip(weights.row(row)));
            for (joint, weight) in influences.filter(|(_, weight)| **weight > 0.0) {
                blend += *item(joints, *joint as usize, "joint")? * *weight;
                total += weight;
            }
            if total > 0.0 {
                Ok(blend / total)
            } else {
                item(joints, first.row(row)[0] as usize, "joint").copied()
            }
        });
        blends.collect::<Outcome<_>>().map(Some)
    }
}

pub fn transform(vertex: &mut Vertex, matrix: &Mat4) {
    // The cofactors keep normals true under any scale, even one that has no inverse.
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(*matrix);
    let cofactors =
        Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum();
    vertex.position = matrix.transform_point3(vertex.position);
    vertex.normal = (cofactors * vertex.normal).normalize_or_zero();
}
