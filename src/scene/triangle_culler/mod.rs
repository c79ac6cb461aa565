//! Aggressive culling: drops each triangle that faces away, falls between pixels, or is hidden.
//!
//! Meshes are projected on the CPU from near to far, and tested against a depth buffer that they fill as
//! they go. What is left of each gets a draw call of its own, in the order that it had.

mod projection;
mod strip;

use std::ops::Range;

use rayon::prelude::*;

use super::{DrawList, Group, Scene, Shape};
use crate::asset::rig::Skinning;
use crate::asset::{Level, Part};
use crate::experiment::Culling;
use projection::Projection;
use strip::Strip;

/// Of a frame. What lies beyond is drawn whole.
const MOST_TRIANGLES: usize = 8_000_000;
/// With fewer, a draw call costs more than culling can save.
const FEWEST_TRIANGLES: usize = 256;
/// Meshes are taken in rounds of about this many vertices, which stay in the cache.
const ROUND: usize = 1 << 16;
const STRIPS: usize = 8;

/// The triangles that are left of one part of one instance.
#[derive(Clone, Debug, PartialEq)]
pub struct VisibleIndices {
    pub part: u32,
    /// A position in [`DrawList::instances`].
    pub instance: u32,
    /// Positions in [`DrawList::indices`].
    pub indices: Range<u32>,
}

pub(super) struct TriangleCuller {
    strips: Vec<Strip>,
    /// One for each part of each instance of a round.
    projections: Vec<Projection>,
    palettes: Vec<Skinning>,
}

/// The parts of a level, if its triangles are to be culled and the CPU can tell where they will be.
fn cullable_parts<'a>(group: &Group, level: &'a Level) -> Option<&'a [Part]> {
    let is_wanted = group.culling == Culling::Aggressive
        && level.triangle_count() >= FEWEST_TRIANGLES * level.parts.len().max(1);
    let mirrors = group.crowd().is_some_and(|crowd| crowd.may_mirror);
    let is_predictable = group.wind.is_none() && !group.morphs() && !mirrors;
    (is_wanted && is_predictable && !level.is_blended()).then_some(&level.parts)
}

impl Scene {
    /// The most that [`DrawList::indices`] can hold.
    pub fn most_indices(&self) -> usize {
        // With several samples, a pixel has more than its centre.
        if self.sampling.count > 1 {
            return 0;
        }
        let triangles = self.groups.iter().map(|group| {
            let levels = group.model.levels.iter();
            let culled = levels.filter(|level| cullable_parts(group, level).is_some());
            culled.map(Level::triangle_count).max().unwrap_or(0) * group.instances.len()
        });
        3 * triangles.sum::<usize>().min(MOST_TRIANGLES)
    }
}

impl TriangleCuller {
    pub fn new(scene: &Scene) -> Option<Self> {
        let [width, height] = scene.size.map(|side| side as usize);
        let strips = (0..STRIPS)
            .map(|at| Strip::new(width * at / STRIPS..width * (at + 1) / STRIPS, height));
        (scene.most_indices() > 0).then(|| Self {
            strips: strips.collect(),
            projections: Vec::new(),
            palettes: Vec::new(),
        })
    }

    pub fn cull(&mut self, scene: &Scene, list: &mut DrawList) {
        self.strips.iter_mut().for_each(Strip::clear);
        self.palettes.clear();
        list.poses.palettes().for_each(|palette| self.palettes.extend(palette));
        let mut budget = MOST_TRIANGLES;
        for at in 0..list.batches.len() {
            let batch = list.batches[at].clone();
            let Shape::Mesh(level) = batch.shape else { continue };
            let group = &scene.groups[batch.group];
            let parts = cullable_parts(group, &group.model.levels[usize::from(level)]);
            let Some(parts) = parts.filter(|_| !batch.fades && !batch.is_resident) else {
                continue;
            };
            let triangles: usize = parts.iter().map(|part| part.mesh.triangle_count()).sum();
            let count = batch.instances.len().min(budget / triangles);
            budget -= count * triangles;

            let (first, end) = (list.visible.len(), batch.instances.start + count as u32);
            let per_round = ROUND.div_ceil(parts.iter().map(|part| part.mesh.vertices.len()).sum());
            for start in (batch.instances.start..end).step_by(per_round) {
                self.round(scene.size, parts, start..end.min(start + per_round as u32), list);
            }
            list.visible[first..].sort_unstable_by_key(|visible| (visible.part, visible.instance));
            list.batches[at].visible = first..list.visible.len();
            list.batches[at].instances.start = end;
        }
    }

    fn round(
        &mut self,
        size: [u32; 2],
        parts: &[Part],
        instances: Range<u32>,
        list: &mut DrawList,
    ) {
        let count = instances.len() * parts.len();
        self.projections.resize_with(count.max(self.projections.len()), Projection::default);
        let projections = &mut self.projections[..count];
        let whose = |at: usize| (at % parts.len(), instances.start as usize + at / parts.len());
        projections.par_iter_mut().enumerate().for_each(|(at, projection)| {
            let (part, instance) = whose(at);
            let instance = &list.instances[instance];
            projection.project(&parts[part], instance, &self.palettes, &list.view, size);
        });
        self.strips.par_iter_mut().with_max_len(1).for_each(|strip| {
            for (projection, part) in projections.iter().zip(parts.iter().cycle()) {
                projection.test(part, strip);
            }
        });
        for (at, projection) in projections.iter_mut().enumerate() {
            let ((part, instance), start) = (whose(at), list.indices.len() as u32);
            projection.add_shown(&parts[part], &mut list.indices);
            let indices = start..list.indices.len() as u32;
            if !indices.is_empty() {
                let (part, instance) = (part as u32, instance as u32);
                list.visible.push(VisibleIndices { part, instance, indices });
            }
        }
    }
}
