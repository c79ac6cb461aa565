//! Which joints a small body can do without. It goes by what they move, never by their names.

use glam::Vec3;

use super::Rig;
use crate::asset::Level;
use crate::asset::mesh::longest_side;

/// The share of the joints that is aimed for.
const KEPT: f32 = 1.0 / 3.0;
/// A joint stays in any case if it swings vertices further from it than this share of the model.
const LONGEST_LEVER: f32 = 0.085;
/// How far off its parent's limb a twist helper may lie, as a share of that limb's length.
const ON_THE_LIMB: f32 = 0.05;

impl Rig {
    /// Marks joints as minor from the tips inwards, the one with the shortest lever first.
    pub fn mark_minor_joints(&mut self, finest: &Level) {
        let mut levers = self.levers(finest);
        let mut children = vec![0; self.joints.len()];
        self.joints.iter().flat_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);
        let longest = LONGEST_LEVER * longest_side(finest.positions());

        let kept = (self.joints.len() as f32 * KEPT).ceil() as usize;
        for _ in kept..self.joints.len() {
            let tips = (0..levers.len())
                .filter(|joint| children[*joint] == 0 && levers[*joint] <= longest);
            let Some(tip) = tips.min_by(|a, b| levers[*a].total_cmp(&levers[*b])) else { break };
            self.joints[tip].is_minor = true;
            levers[tip] = f32::INFINITY;
            if let Some(parent) = self.joints[tip].parent {
                children[parent] -= 1;
            }
        }
    }

    /// The bone that takes over from `bone` once minor joints are gone.
    pub fn nearest_major(&self, bone: u16) -> u16 {
        let is_major = |bone: &u16| {
            self.bones[usize::from(*bone)].joint.is_none_or(|joint| !self.joints[joint].is_minor)
        };
        self.bone_lineage(bone).find(is_major).unwrap_or(bone)
    }

    /// For each joint, how far a turn of one radian moves any vertex at or below it.
    fn levers(&self, level: &Level) -> Vec<f32> {
        let pivots: Vec<Vec3> = self.bones.iter().map(super::Bone::pivot).collect();
        let axes: Vec<Option<Vec3>> =
            (0..self.bones.len()).map(|bone| self.twist_axis(bone, &pivots)).collect();
        let mut levers = vec![0.0f32; self.joints.len()];
        for (vertex, influence) in level.skinned_vertices() {
            for (bone, weight) in influence.bone_weights() {
                for bone in self.bone_lineage(level.bones[bone]).map(usize::from) {
                    let Some(joint) = self.bones[bone].joint else { break };
                    let arm = vertex.position - pivots[bone];
                    let lever = match self.bones[bone].parent {
                        Some(_) => {
                            weight * axes[bone].map_or(arm, |axis| arm.reject_from(axis)).length()
                        }
                        // It holds a prop, or is the top of its skin.
                        None => f32::INFINITY,
                    };
                    levers[joint] = levers[joint].max(lever);
                }
            }
        }
        levers
    }

    /// A tip that lies along the limb from its parent to a sibling only ever rolls about that limb.
    fn twist_axis(&self, bone: usize, pivots: &[Vec3]) -> Option<Vec3> {
        let children = |parent: usize| {
            (0..self.bones.len())
                .filter(move |child| self.bones[*child].parent == Some(parent as u16))
        };
        let parent = usize::from(self.bones[bone].parent?);
        if children(bone).next().is_some() {
            return None;
        }
        let offset = pivots[bone] - pivots[parent];
        let limbs = children(parent).filter(|sibling| children(*sibling).next().is_some());
        limbs.map(|sibling| pivots[sibling] - pivots[parent]).find(|limb| {
            let along = offset.dot(*limb) / limb.length_squared();
            (-ON_THE_LIMB..=1.0 + ON_THE_LIMB).contains(&along)
                && offset.reject_from(*limb).length() <= ON_THE_LIMB * limb.length()
        })
    }
}
