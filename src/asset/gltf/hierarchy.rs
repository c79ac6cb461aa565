//! The tree of nodes, and which of them each level draws.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat4, Quat, Vec3};

use super::item;
use super::level_names::{LevelName, split_name};
use super::schema::{Node, Root};
use crate::asset::{FileResult, bounding_box};
use crate::experiment::MOST_LEVELS;

pub struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    /// Every node, with parents before their children.
    order: Vec<usize>,
    /// The top nodes of the scene that is drawn.
    roots: Vec<usize>,
    /// Nodes that stand in for each other, with their level numbers, finest first.
    pub lod_groups: Vec<Vec<(u32, usize)>>,
    /// For a level by `MSFT_lod`, the node that it replaces.
    replaced: BTreeMap<usize, usize>,
    /// How many nodes have each parent and stem.
    name_counts: BTreeMap<(Option<usize>, String), usize>,
}

/// A node that is drawn, and its mesh.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshNode {
    pub node: usize,
    pub mesh: usize,
}

impl Node {
    pub fn transform(&self) -> Option<Mat4> {
        if let Some(matrix) = &self.matrix {
            return Some(Mat4::from_cols_array(matrix));
        }

        let translation = self.translation.as_ref().map(|values| values.as_slice());
        let rotation = self.rotation.as_ref().map(|values| values.as_slice());
        let scale = self.scale.as_ref().map(|values| values.as_slice());
        translation.or(rotation).or(scale).is_some().then(|| trs(translation, rotation, scale))
    }
}

pub fn trs(translation: Option<&[f32]>, rotation: Option<&[f32]>, scale: Option<&[f32]>) -> Mat4 {
    let rotation = rotation
        .and_then(|values| glam::Vec4::from_slice(values).try_normalize())
        .map_or(Quat::IDENTITY, Quat::from_vec4);
    Mat4::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from_slice),
        rotation,
        translation.map_or(Vec3::ZERO, Vec3::from_slice),
    )
}

/// Whether two siblings' meshes fill about the same box, by the bounds that the file states.
fn fill_same_box(root: &Root, first: usize, second: usize) -> Option<bool> {
    let extent = |node: &Node| {
        let transform = node.transform().unwrap_or_default();
        let primitives = root.meshes.get(node.mesh?)?.primitives.iter();
        let corners = primitives.map(|primitive| {
            let accessor = root.accessors.get(*primitive.attributes.get("POSITION")?)?;
            let corner = |values: &[f32]| {
                Some(transform.transform_point3(Vec3::from_array(values.try_into().ok()?)))
            };
            Some([corner(&accessor.min)?, corner(&accessor.max)?])
        });
        Some(bounding_box(corners.collect::<Option<Vec<_>>>()?.into_iter().flatten()))
    };
    let ([low, high], [other_low, other_high]) =
        (extent(&root.nodes[first])?, extent(&root.nodes[second])?);
    Some(low.distance(other_low).max(high.distance(other_high)) <= low.distance(high) / 4.0)
}

impl Hierarchy {
    pub fn new(root: &Root) -> FileResult<Self> {
        let nodes = &root.nodes;
        let mut parents = vec![None; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                item(nodes, child, "node")?;
                if parents[child].replace(parent).is_some() {
                    return Err(format!("node {child} has two parents, or is in a cycle"));
                }
            }
        }
        let tops: Vec<usize> = (0..nodes.len()).filter(|node| parents[*node].is_none()).collect();
        let mut order = tops.clone();
        for next in 0.. {
            let Some(node) = order.get(next) else { break };
            order.extend(&nodes[*node].children);
        }
        if order.len() < nodes.len() {
            let reached = BTreeSet::from_iter(&order);
            let node = (0..).find(|node| !reached.contains(node)).unwrap_or(0);
            return Err(format!("node {node} is in a cycle, or under one"));
        }

        let mut name_counts = BTreeMap::new();
        for (node, parent) in nodes.iter().zip(&parents) {
            *name_counts.entry((*parent, split_name(&node.name).0)).or_default() += 1;
        }
        let roots = match root.scenes.is_empty() {
            true => tops.clone(),
            false => item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone(),
        };
        roots.iter().try_for_each(|node| item(nodes, *node, "node").map(drop))?;
        let (lod_groups, replaced) = Default::default();
        let mut hierarchy = Self { parents, order, roots, lod_groups, replaced, name_counts };
        hierarchy.link_by_extension(nodes)?;
        if root.scenes.is_empty() {
            hierarchy.link_by_name(root, &tops)?;
        }
        let in_scenes = root.scenes.iter().map(|scene| &scene.nodes);
        for siblings in in_scenes.chain(nodes.iter().map(|node| &node.children)) {
            hierarchy.link_by_name(root, siblings)?;
        }
        Ok(hierarchy)
    }

    /// A node, its parent, and so on up.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.parents[*node])
    }

    pub fn is_only_sibling_named(&self, node: usize, stem: &str) -> bool {
        self.name_counts.get(&(self.parents[node], stem.to_owned())) == Some(&1)
    }

    fn link_by_extension(&mut self, nodes: &[Node]) -> FileResult<()> {
        for (finest, node) in nodes.iter().enumerate() {
            let Some(lod) = &node.extensions.lod else { continue };
            for &id in &lod.ids {
                item(nodes, id, "node")?;
                self.replaced.insert(id, finest);
            }
            let members = [finest].into_iter().chain(lod.ids.iter().copied());
            self.lod_groups.push((0..).zip(members).collect());
        }
        Ok(())
    }

    fn link_by_name(&mut self, root: &Root, siblings: &[usize]) -> FileResult<()> {
        let nodes = &root.nodes;
        let mut names = Vec::new();
        for &sibling in siblings {
            let node = item(nodes, sibling, "node")?;
            if node.extensions.lod.is_none() && !self.replaced.contains_key(&sibling) {
                names.push((sibling, node.name.as_str()));
            }
        }
        // Levels that are named part by part switch as a whole, since each may have other parts.
        let parts = names.iter().filter_map(|(_, name)| LevelName::parse(name));
        let wholes: BTreeMap<String, &str> = parts
            .filter(|name| name.level > 0)
            .filter_map(|name| Some((name.stem(), name.whole()?)))
            .collect();
        let in_parts: BTreeSet<&str> = wholes.values().copied().collect();
        let mut stems: BTreeMap<Option<String>, Vec<(Option<u32>, usize)>> = BTreeMap::new();
        for (sibling, name) in names {
            let (stem, level) = split_name(name);
            let whole = LevelName::parse(name)
                .and_then(|name| name.whole())
                .filter(|whole| in_parts.contains(whole))
                .or_else(|| wholes.get(&stem).copied());
            // A node with no name is not the finest level of a bare `LOD1`.
            let key = (!name.is_empty()).then(|| whole.map_or(stem, str::to_owned));
            stems.entry(key).or_default().push((level, sibling));
        }
        let (mut lod_groups, plain): (Vec<_>, Vec<_>) = stems
            .into_values()
            .partition(|members| members.iter().any(|(level, _)| level.is_some()));
        // A finest level that was renamed is known by its place, if nothing else could be it.
        let meshes: Vec<_> =
            plain.iter().flatten().filter(|(_, node)| nodes[*node].mesh.is_some()).collect();
        let mut without_finest = lod_groups
            .iter_mut()
            .filter(|members| members.iter().all(|(level, _)| *level > Some(0)));
        if let Some(members) = without_finest.next()
            && without_finest.next().is_none()
            && let [only] = meshes[..]
            && fill_same_box(root, members[0].1, only.1) == Some(true)
        {
            members.push(*only);
        }
        for members in lod_groups {
            let mut members: Vec<_> =
                members.into_iter().map(|(level, node)| (level.unwrap_or(0), node)).collect();
            members.sort_unstable();
            self.lod_groups.push(members);
        }
        Ok(())
    }

    /// Every node after its parent, with the node whose place it takes: itself, unless it is a
    /// level by `MSFT_lod`.
    pub fn placing_order(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut is_late = vec![false; self.order.len()];
        for &node in &self.order {
            is_late[node] = self.replaced.contains_key(&node)
                || self.parents[node].is_some_and(|parent| is_late[parent]);
        }
        let mut order = self.order.clone();
        order.sort_by_key(|node| is_late[*node]);
        order.into_iter().map(|node| (node, self.replaced.get(&node).copied().unwrap_or(node)))
    }

    /// Each node's transform into the scene, with `bend` applied after its own.
    pub fn worlds(&self, nodes: &[Node], bend: impl FnMut(usize) -> Mat4) -> Vec<Mat4> {
        let mut worlds = vec![Mat4::IDENTITY; nodes.len()];
        let bends: Vec<Mat4> = (0..nodes.len()).map(bend).collect();
        for (node, place) in self.placing_order() {
            let local =
                nodes[node].transform().or_else(|| nodes[place].transform()).unwrap_or_default();
            let above = self.parents[place].map_or(Mat4::IDENTITY, |parent| worlds[parent]);
            worlds[node] = above * local * bends[node];
        }
        worlds
    }

    /// For each level, the nodes whose meshes it draws.
    pub fn levels(&self, nodes: &[Node]) -> Vec<Vec<MeshNode>> {
        let numbers: BTreeSet<u32> =
            self.lod_groups.iter().flatten().map(|(number, _)| *number).chain([0]).collect();
        let numbers = numbers.into_iter().take(MOST_LEVELS + 1);
        let mut levels = Vec::from_iter(numbers.map(|number| self.drawn(nodes, number)));
        levels.dedup();
        levels.truncate(MOST_LEVELS);
        levels
    }

    fn drawn(&self, nodes: &[Node], level: u32) -> Vec<MeshNode> {
        // The nodes of other levels, and whether the children of each are hidden too.
        let mut hidden: BTreeMap<usize, bool> = BTreeMap::new();
        let mut replacements: BTreeMap<usize, usize> = BTreeMap::new();
        for group in &self.lod_groups {
            let (number, chosen) =
                *group.iter().rfind(|(number, _)| *number <= level).unwrap_or(&group[0]);
            for (own, node) in group.iter().filter(|(own, _)| *own != number) {
                // Props that hang on the finest mesh stay, unless its replacement has its own.
                let is_prop_holder = *own == group[0].0
                    && nodes[*node].mesh.is_some()
                    && nodes[chosen].children.is_empty();
                hidden.insert(*node, !is_prop_holder);
            }
            replacements.insert(group[0].1, chosen);
        }
        let (mut drawn, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), self.roots.clone());
        while let Some(node) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            pending.extend(replacements.get(&node));
            if !hidden.contains_key(&node) {
                drawn.extend(nodes[node].mesh.map(|mesh| MeshNode { node, mesh }));
            }
            if hidden.get(&node) != Some(&true) {
                pending.extend(&nodes[node].children);
            }
        }
        drawn.sort_unstable();
        drawn
    }
}
