//! A file with coarser levels of its meshes added.

mod meshes;
mod nodes;
mod skins;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::writer::Writer;
use super::{Document, LevelInfo};
use crate::asset::FileResult;
use crate::asset::simplify::LevelReport;
use meshes::MeshLevels;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelStyle {
    /// Sibling nodes named `_LOD1`, `_LOD2`…
    Siblings,
    MsftLod,
}

#[derive(Clone, Debug)]
pub struct LevelOptions {
    /// The share of a mesh's triangles in each level, falling.
    pub ratios: Vec<f64>,
    /// Smaller meshes are left alone.
    pub min_triangles: usize,
    /// Whether the last level gets skins without minor joints.
    pub bones: bool,
    pub style: LevelStyle,
    /// Whether to write a `.gltf` in place of a `.glb`.
    pub as_text: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct MeshReport {
    pub name: String,
    pub triangles: usize,
    /// Why it got no levels at all.
    pub skipped: Option<String>,
    pub levels: Vec<LevelReport>,
}

impl Document<'_> {
    /// The new file, what its scene has at each level, and what became of each mesh.
    /// Levels that an earlier call added are replaced, and any others are kept.
    pub fn add_levels(
        &self,
        options: &LevelOptions,
    ) -> FileResult<(Vec<u8>, Vec<LevelInfo>, Vec<MeshReport>)> {
        let stripped = match self.json["asset"]["extras"].is_object() {
            true => Writer::new(self)?.without_own_levels(self)?,
            false => None,
        };
        let document = stripped.as_ref().unwrap_or(self);
        let users = document.mesh_users();
        let all_levels =
            users.par_iter().map(|(mesh, nodes)| document.mesh_levels(*mesh, nodes, options));
        let all_levels = all_levels.collect::<FileResult<Vec<_>>>()?;

        let mut writer = Writer::new(document)?;
        let before = writer.lengths();
        let mut reports = Vec::new();
        let uses = nodes::NodeUses::new(document);
        let former_users = self.mesh_users();
        let minor = if options.bones { document.minor_nodes()? } else { BTreeSet::new() };
        let depth = all_levels.iter().map(MeshLevels::depth).fold(1, usize::max);
        let mut skins = BTreeMap::new();
        for ((mesh, nodes), mut levels) in users.iter().zip(all_levels) {
            let reduced_skin =
                |node: &usize| document.root.nodes[*node].skin.filter(|_| !minor.is_empty());
            let mut by_skin: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
            nodes
                .iter()
                .for_each(|node| by_skin.entry(reduced_skin(node)).or_default().push(*node));
            for (skin, nodes) in by_skin {
                if let Some(skin) = skin
                    && let Entry::Vacant(entry) = skins.entry(skin)
                {
                    entry.insert(document.write_reduced_skin(&mut writer, skin, &minor)?);
                }
                let reduced = skin.map(|skin| &skins[&skin]);
                let meshes = match reduced {
                    Some(skin) => levels.write_with_fewer_joints(
                        &mut writer,
                        *mesh,
                        depth,
                        &skin.joint_remap,
                    )?,
                    None => levels.write(&mut writer, *mesh, levels.depth()),
                };
                if meshes.is_empty() {
                    continue;
                }
                for node in nodes {
                    let last =
                        nodes::add(&mut writer, document, &uses, node, &meshes, options.style);
                    if let Some(skin) = reduced {
                        writer.json["nodes"][last]["skin"] = skin.index.into();
                    }
                }
            }
            if let Some(why) = &mut levels.report.skipped
                && former_users.get(mesh) != Some(nodes)
            {
                *why += "; its earlier levels were removed";
            }
            reports.push(levels.report);
        }
        writer.mark(before);

        let root = super::parse(&writer.json)?;
        let written = Document::assemble(self.files, serde_json::Value::Null, root, Vec::new())?;
        let levels = written.hierarchy.levels(&written.root.nodes);
        let levels =
            levels.iter().map(|nodes| written.level_info(nodes)).collect::<FileResult<_>>()?;
        Ok((writer.finish(options.as_text)?, levels, reports))
    }

    /// For each mesh in use, those of its nodes that neither have levels nor are one.
    fn mesh_users(&self) -> BTreeMap<usize, Vec<usize>> {
        let has_levels = |group: &&Vec<(u32, usize)>| group[0].0 != group[group.len() - 1].0;
        let lod_groups = self.hierarchy.lod_groups.iter().filter(has_levels);
        let mut pending: Vec<usize> = lod_groups.flatten().map(|(_, node)| *node).collect();
        let mut levelled = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if levelled.insert(node) {
                pending.extend(&self.root.nodes[node].children);
            }
        }
        let mut users: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, node) in self.root.nodes.iter().enumerate() {
            let Some(mesh) = node.mesh else { continue };
            let nodes = users.entry(mesh).or_default();
            if !levelled.contains(&index) {
                nodes.push(index);
            }
        }
        users
    }
}
