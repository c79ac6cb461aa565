//! Skins without their minor joints.

use std::collections::{BTreeMap, BTreeSet};

use crate::asset::FileResult;
use crate::asset::gltf::Document;
use crate::asset::gltf::writer::{Writer, push};

/// A skin that has been written.
pub struct ReducedSkin {
    pub index: usize,
    /// For each joint of the full skin, the one of this that takes its vertices.
    pub joint_remap: Vec<u16>,
}

impl Document<'_> {
    /// The nodes that `lod.bones` would do without.
    pub(super) fn minor_nodes(&self) -> FileResult<BTreeSet<usize>> {
        let (_, _, rigging) = self.rigged_levels()?;
        let joints = rigging.rig.joints.iter().zip(rigging.nodes);
        Ok(joints.filter(|(joint, _)| joint.is_minor).map(|(_, node)| node).collect())
    }

    pub(super) fn write_reduced_skin(
        &self,
        writer: &mut Writer,
        skin: usize,
        minor: &BTreeSet<usize>,
    ) -> FileResult<ReducedSkin> {
        let (binds, joints) = (self.bind_matrices(skin)?, &self.root.skins[skin].joints);
        let places: BTreeMap<usize, usize> = joints.iter().copied().zip(0..).collect();
        let is_kept = |node: &usize| places.contains_key(node) && !minor.contains(node);
        let nearest_kept = |node| self.hierarchy.lineage(node).find(is_kept).unwrap_or(node);
        let joint_remap = Vec::from_iter(joints.iter().map(|node| places[&nearest_kept(*node)]));
        let kept: Vec<usize> =
            (0..joints.len()).filter(|place| joint_remap[*place] == *place).collect();

        let mut stored = writer.json["skins"][skin].clone();
        stored["joints"] = kept.iter().map(|place| joints[*place]).collect();
        stored["inverseBindMatrices"] =
            writer.add_matrices(&Vec::from_iter(kept.iter().map(|place| binds[*place]))).into();
        let renumber = |old: &usize| kept.partition_point(|place| place < old) as u16;
        let joint_remap = joint_remap.iter().map(renumber).collect();
        Ok(ReducedSkin { index: push(&mut writer.json, "skins", stored), joint_remap })
    }
}
