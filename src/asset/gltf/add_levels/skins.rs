//! Skins without their minor joints.

use std::collections::{BTreeMap, BTreeSet};

use crate::asset::Outcome;
use crate::asset::gltf::Document;
use crate::asset::gltf::writer::{Writer, push};

/// A skin that has been written.
pub struct ReducedSkin {
    pub index: usize,
    /// For each joint of the full skin, the one of this that takes its vertices.
    pub heirs: Vec<u16>,
}

impl Document<'_> {
    /// The nodes that `lod.bones` would do without.
    pub(super) fn minor_nodes(&self) -> Outcome<BTreeSet<usize>> {
        let (_, _, rigging) = self.rigged_levels()?;
        let joints = rigging.rig.joints.iter().zip(rigging.nodes);
        Ok(joints.filter(|(joint, _)| joint.is_minor).map(|(_, node)| node).collect())
    }

    pub(super) fn write_reduced_skin(
        &self,
        writer: &mut Writer,
        skin: usize,
        minor: &BTreeSet<usize>,
    ) -> Outcome<ReducedSkin> {
        let (binds, joints) = (self.bind_matrices(skin)?, &self.root.skins[skin].joints);
        let places: BTreeMap<usize, usize> = joints.iter().copied().zip(0..).collect();
        let heirs = joints.iter().map(|&node| {
            let mut lineage =
                std::iter::successors(Some(node), |node| self.hierarchy.parents[*node]);
            places[&lineage
                .find(|node| places.contains_key(node) && !minor.contains(node))
                .unwrap_or(node)]
        });
        let heirs: Vec<usize> = heirs.collect();
        let kept: Vec<usize> = (0..joints.len()).filter(|place| heirs[*place] == *place).collect();

        let mut stored = writer.json["skins"][skin].clone();
        stored["joints"] = kept.iter().map(|place| joints[*place]).collect();
        stored["inverseBindMatrices"] =
            writer.add_matrices(&Vec::from_iter(kept.iter().map(|place| binds[*place]))).into();
        Ok(ReducedSkin {
            index: push(&mut writer.json, "skins", stored),
            heirs: heirs
                .iter()
                .map(|heir| kept.partition_point(|place| place < heir) as u16)
                .collect(),
        })
    }
}
