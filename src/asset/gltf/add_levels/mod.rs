//! A file with coarser levels of its meshes added.

mod meshes;
mod nodes;
mod skins;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::writer::Writer;
use super::{Document, LevelFacts};
use crate::asset::Outcome;
use crate::asset::simplify::Report;
use meshes::Ladder;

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
    pub levels: Vec<Report>,
}

impl Document<'_> {
    /// The new file, what its scene has at each level, and what became of each mesh.
    /// Levels that an earlier call added are replaced, and any others are kept.
    pub fn add_levels(
        &self,
        options: &LevelOptions,
    ) -> Outcome<(Vec<u8>, Vec<LevelFacts>, Vec<MeshReport>)> {
        let stripped = match self.json["asset"]["extras"].is_object() {
            true => Writer::new(self)?.without_own_levels(self)?,
            false => None,
        };
        let document = stripped.as_ref().unwrap_or(self);
        let users = document.mesh_users();
        let ladders = users.par_iter().map(|(mesh, nodes)| document.ladder(*mesh, nodes, options));
        let ladders = ladders.collect::<Outcome<Vec<_>>>()?;

        let mut writer = Writer::new(document)?;
        let before = writer.lengths();
        let mut reports = Vec::new();
        let (ties, formerly_bare) = (nodes::Ties::new(document), self.mesh_users());
        let minor = if options.bones { document.minor_nodes()? } else { BTreeSet::new() };
        let depth = ladders.iter().map(Ladder::depth).fold(1, usize::max);
        let mut skins = BTreeMap::new();
        for ((mesh, nodes), mut ladder) in users.iter().zip(ladders) {
            let reduced_skin =
                |node: &usize| document.root.nodes[*node].skin.filter(|_| !minor.is_empty());
            let mut kinds: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
            nodes.iter().for_each(|node| kinds.entry(reduced_skin(node)).or_default().push(*node));
            for (skin, nodes) in kinds {
                let reduced = match skin.map(|skin| skins.entry(skin)) {
                    Some(Entry::Occupied(known)) => Some(&*known.into_mut()),
                    Some(Entry::Vacant(entry)) => {
                        let written =
                            document.write_reduced_skin(&mut writer, *entry.key(), &minor)?;
                        Some(&*entry.insert(written))
                    }
                    None => None,
                };
                let meshes = match reduced {
                    Some(skin) => {
                        ladder.write_with_fewer_joints(&mut writer, *mesh, depth, &skin.heirs)?
                    }
                    None => ladder.write(&mut writer, *mesh, ladder.depth()),
                };
                for node in nodes.iter().filter(|_| !meshes.is_empty()) {
                    let last =
                        nodes::add(&mut writer, document, &ties, *node, &meshes, options.style);
                    reduced
                        .iter()
                        .for_each(|skin| writer.json["nodes"][last]["skin"] = skin.index.into());
                }
            }
            if let Some(why) = &mut ladder.report.skipped
                && formerly_bare.get(mesh) != Some(nodes)
            {
                *why += "; its earlier levels were removed";
            }
            reports.push(ladder.report);
        }
        writer.mark(before);

        let root = super::parse(&writer.json)?;
        let written = Document::assemble(self.files, serde_json::Value::Null, root, Vec::new())?;
        let levels = written.hierarchy.levels(&written.root.nodes);
        let levels =
            levels.iter().map(|nodes| written.level_facts(nodes)).collect::<Outcome<_>>()?;
        Ok((writer.finish(options.as_text)?, levels, reports))
    }

    /// For each mesh in use, those of its nodes that have no levels and are none.
    fn mesh_users(&self) -> BTreeMap<usize, Vec<usize>> {
        let has_levels = |family: &&Vec<(u32, usize)>| family[0].0 != family[family.len() - 1].0;
        let families = self.hierarchy.families.iter().filter(has_levels);
        let mut pending: Vec<usize> = families.flatten().map(|(_, node)| *node).collect();
        let mut levelled = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if levelled.insert(node) {
                pending.extend(&self.root.nodes[node].children);
            }
        }
        let mut users: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, mesh) in
            self.root.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.mesh?)))
        {
            users.entry(mesh).or_default().extend((!levelled.contains(&index)).then_some(index));
        }
        users
    }
}
