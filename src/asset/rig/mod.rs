//! What moves a model: joints, morph targets, and the clips that drive them.

mod clip;
mod poser;
mod reduce;
mod skin;
#[cfg(test)]
mod tests;
mod travel;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

pub(crate) use clip::{Clip, Interpolation, Property, Track, TrackTarget};
pub(crate) use poser::{Poser, Scratch};
pub(crate) use skin::{BoneBox, Influence, Skinning};
pub use travel::Gait;

/// Of skins and of nodes that clips move, together.
pub(super) const MOST_JOINTS: usize = 1024;
pub(super) const MOST_MORPH_WEIGHTS: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rig {
    /// Parents come before their children.
    pub joints: Vec<Joint>,
    pub bones: Vec<Bone>,
    /// Each morph target's weight, where no clip sets it.
    pub weights: Vec<f32>,
    pub deltas: Vec<Delta>,
    pub clips: Vec<Clip>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Joint {
    pub parent: Option<usize>,
    /// What lies between it and its parent, and never moves.
    pub offset: Affine3A,
    /// Translation, rotation and scale, where no clip sets them.
    pub rest: [Vec4; 3],
    /// Whether a small body can do without it, as without a finger.
    pub is_minor: bool,
}

/// What vertices are bound to. A joint has several if skins bind to it in different poses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bone {
    /// `None` for what stands still.
    pub joint: Option<usize>,
    pub joint_from_mesh: Affine3A,
    /// The nearest bone above it in its skin. A rigid prop's bone has none.
    pub parent: Option<u16>,
}

/// How far one morph target moves one vertex.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, Serialize, Deserialize)]
pub struct Delta {
    pub position: Vec3,
    /// An index into the rig's weights.
    pub weight: f32,
    pub normal: Vec3,
    pub padding: f32,
}

impl Rig {
    /// A joint, its parent, and so on up.
    pub(super) fn lineage(&self, joint: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(joint, |joint| self.joints[*joint].parent)
    }

    /// For each joint, whether any of `bones` moves with it.
    pub(super) fn joints_moving(&self, bones: &[u16]) -> Vec<bool> {
        let mut needed = vec![false; self.joints.len()];
        for bone in bones {
            for joint in self.lineage(self.bones[usize::from(*bone)].joint) {
                if std::mem::replace(&mut needed[joint], true) {
                    break;
                }
            }
        }
        needed
    }

    /// Whether any clip can give a bone a mirroring matrix, which turns its triangles over.
    pub fn may_mirror(&self) -> bool {
        let rest = |joint: &Joint| joint.rest[Property::Scale as usize];
        let mut ranges: Vec<[Vec4; 2]> = self.joints.iter().map(|joint| [rest(joint); 2]).collect();
        for track in self.clips.iter().flat_map(|clip| &clip.tracks) {
            if let TrackTarget::Joint(joint, Property::Scale) = track.target {
                let [low, high] = &mut ranges[joint];
                track.hull().for_each(|scale| (*low, *high) = (low.min(scale), high.max(scale)));
            }
        }
        let changes_sign = |[low, high]: &[Vec4; 2]| (*low * *high).min_element() < 0.0;
        let sign = |joint: usize| {
            let [low, high] = ranges[joint];
            let offset = self.joints[joint].offset.matrix3.determinant();
            (low + high).truncate().signum().element_product() * offset.signum()
        };
        let is_mirrored = |bone: &Bone| {
            let above: f32 = self.lineage(bone.joint).map(sign).product();
            above * bone.joint_from_mesh.matrix3.determinant() < 0.0
        };
        ranges.iter().any(changes_sign) || self.bones.iter().any(is_mirrored)
    }

    /// A bone, its parent, and so on up.
    pub fn bone_lineage(&self, bone: u16) -> impl Iterator<Item = u16> {
        std::iter::successors(Some(bone), |bone| self.bones[usize::from(*bone)].parent)
    }
}

impl Bone {
    /// Where its joint is among the vertices.
    pub fn pivot(&self) -> Vec3 {
        let pivot = Vec3::from(self.joint_from_mesh.inverse().translation);
        if pivot.is_finite() { pivot } else { Vec3::ZERO }
    }
}

fn compose([translation, rotation, scale]: &[Vec4; 3]) -> Affine3A {
    let rotation = Quat::from_vec4(*rotation);
    Affine3A::from_scale_rotation_translation(scale.truncate(), rotation, translation.truncate())
}
