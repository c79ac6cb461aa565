//! The tree of nodes, and which of them each level draws.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat4, Quat, Vec3};

use super::item;
use super::level_names::{LevelName, split_name};
use super::schema::{Node, Root};
use crate::asset::{Outcome, bounding_box};
use crate::experiment::MOST_LEVELS;

pub struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    /// Every node, with parents before their children.
    order: Vec<usize>,
    /// The top nodes of the scene that is drawn.
    roots: Vec<usize>,
    /// Nodes that stand in for each other, with their level numbers, finest first.
    pub families: Vec<Vec<(u32, usize)>>,
    /// For a level by `MSFT_lod`, the node that it replaces.
    replaced: BTreeMap<usize, usize>,
    /// How many nodes have each parent and stem.
    namesakes: BTreeMap<(Option<usize>, String), usize>,
}

impl Node {
    pub fn transform(&self) -> Option<Mat4> {
        if let Some(matrix) = &self.matrix {
            return Some(Mat4::from_cols_array(matrix));
        }
        let is_given =
            self.translation.is_some() || self.rotation.is_some() || self.scale.is_some();
        is_given.then(|| {
            trs(
                self.translation.as_ref().map(|v| &v[..]),
                self.rotation.as_ref().map(|v| &v[..]),
                self.scale.as_ref().map(|v| &v[..]),
            )
        })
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
fn coincide(root: &Root, first: usize, second: usize) -> Option<bool> {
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
    pub fn new(root: &Root) -> Outcome<Self> {
        let nodes = &root.nodes;
        let mut parents = vec![None; nodes.len()];
        for (parent, child) in nodes
            .iter()
            .enumerate()
            .flat_map(|(parent, node)| node.children.iter().map(move |child| (parent, *child)))
        {
            item(nodes, child, "node")?;
            if parents[child].replace(parent).is_some() {
                return Err(format!("node {child} has two parents, or is in a cycle"));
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
            return Err(format!(
                "node {} is in a cycle, or under one",
                (0..).find(|node| !reached.contains(node)).unwrap_or(0)
            ));
        }

        let mut namesakes = BTreeMap::new();
        for (node, parent) in nodes.iter().zip(&parents) {
            *namesakes.entry((*parent, split_name(&node.name).0)).or_default() += 1;
        }
        let mut hierarchy = Self {
            namesakes,
            parents,
            order,
            roots: tops,
            families: Vec::new(),
            replaced: BTreeMap::new(),
        };
        if !root.scenes.is_empty() {
            hierarchy
                .roots
                .clone_from(&item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes);
            hierarchy.roots.iter().try_for_each(|node| item(nodes, *node, "node").map(drop))?;
        }
        hierarchy.link_by_extension(nodes)?;
        let sibling_lists = root
            .scenes
            .iter()
            .map(|scene| scene.nodes.clone())
            .chain(root.scenes.is_empty().then(|| hierarchy.roots.clone()));
        for siblings in
            sibling_lists.chain(nodes.iter().map(|node| node.children.clone())).collect::<Vec<_>>()
        {
            hierarchy.link_by_name(root, &siblings)?;
        }
        Ok(hierarchy)
    }

    pub fn is_only_sibling_named(&self, node: usize, stem: &str) -> bool {
        self.namesakes.get(&(self.parents[node], stem.to_owned())) == Some(&1)
    }

    fn link_by_extension(&mut self, nodes: &[Node]) -> Outcome<()> {
        for (finest, lod) in nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Some((index, node.extensions.lod.as_ref()?)))
        {
            for &id in &lod.ids {
                item(nodes, id, "node")?;
                self.replaced.insert(id, finest);
            }
            self.families
                .push((0..).zip([finest].into_iter().chain(lod.ids.iter().copied())).collect());
        }
        Ok(())
    }

    fn link_by_name(&mut self, root: &Root, siblings: &[usize]) -> Outcome<()> {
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
        let (mut families, plain): (Vec<_>, Vec<_>) = stems
            .into_values()
            .partition(|members| members.iter().any(|(level, _)| level.is_some()));
        // A finest level that was renamed is known by its place, if nothing else could be it.
        let meshes: Vec<_> =
            plain.iter().flatten().filter(|(_, node)| nodes[*node].mesh.is_some()).collect();
        let orphans: Vec<_> = families
            .iter_mut()
            .filter(|members| members.iter().all(|(level, _)| *level > Some(0)))
            .collect();
        if let (Ok([orphan]), [only]) = (<[_; 1]>::try_from(orphans), meshes.as_slice())
            && coincide(root, orphan[0].1, only.1) == Some(true)
        {
            orphan.push(**only);
        }
        for members in families {
            let mut members: Vec<_> =
                members.into_iter().map(|(level, node)| (level.unwrap_or(0), node)).collect();
            members.sort_unstable();
            self.families.push(members);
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
            worlds[node] = self.parents[place].map_or(Mat4::IDENTITY, |parent| worlds[parent])
                * local
                * bends[node];
        }
        worlds
    }

    /// For each level, the nodes whose meshes it draws.
    pub fn levels(&self, nodes: &[Node]) -> Vec<Vec<usize>> {
        let numbers: BTreeSet<u32> =
            self.families.iter().flatten().map(|(number, _)| *number).chain([0]).collect();
        let mut levels: Vec<Vec<usize>> = numbers
            .into_iter()
            .take(MOST_LEVELS + 1)
            .map(|number| self.drawn(nodes, number))
            .collect();
        levels.dedup();
        levels.truncate(MOST_LEVELS);
        levels
    }

    fn drawn(&self, nodes: &[Node], level: u32) -> Vec<usize> {
        // What a node that is not this level's takes with it: its children too, or only its mesh.
        let mut hidden: BTreeMap<usize, bool> = BTreeMap::new();
        let mut stand_ins: BTreeMap<usize, usize> = BTreeMap::new();
        for family in &self.families {
            let (number, chosen) =
                *family.iter().rfind(|(number, _)| *number <= level).unwrap_or(&family[0]);
            for (own, node) in family.iter().filter(|(own, _)| *own != number) {
                // Props that hang on the finest mesh stay, unless its stand-in brings its own.
                let is_prop_holder = *own == family[0].0
                    && nodes[*node].mesh.is_some()
                    && nodes[chosen].children.is_empty();
                hidden.insert(*node, !is_prop_holder);
            }
            stand_ins.insert(family[0].1, chosen);
        }
        let (mut drawn, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), self.roots.clone());
        while let Some(node) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            pending.extend(stand_ins.get(&node));
            drawn.extend(nodes[node].mesh.filter(|_| !hidden.contains_key(&node)).map(|_| node));
            if hidden.get(&node) != Some(&true) {
                pending.extend(&nodes[node].children);
            }
        }
        drawn.sort_unstable();
        drawn
    }
}
