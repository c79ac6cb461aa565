//! Aggressive culling: drops each triangle that faces away, falls between pixels, or is hidden.
//!
//! Meshes are projected on the CPU from near to far, and tested against a depth buffer that they fill as
//! they go. What is left of each gets a draw call of its own, in the order that it had.

mod projection;
mod strip;

use rayon::prelude::*;

use super::{DrawList, Group, Scene, Shape};
use crate::asset::Part;
use crate::asset::rig::Skinning;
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
pub struct Remnant {
    pub part: u32,
    /// A position in [`DrawList::instances`].
    pub instance: u32,
    /// Positions in [`DrawList::indices`].
    pub indices: std::ops::Range<u32>,
}

pub(super) struct Sieve {
    strips: Vec<Strip>,
    /// One for each part of each instance of a round.
    projections: Vec<Projection>,
    palettes: Vec<Skinning>,
}

impl Group {
    /// The parts of a shape, if the CPU can tell where each of their pixels will be.
    fn siftable(&self, shape: Shape) -> Option<&[Part]> {
        let Shape::Mesh(level) = shape else { return None };
        let level = &self.model.levels[usize::from(level)];
        let morphs = self.model.rig.as_ref().is_some_and(|rig| !rig.deltas.is_empty());
        let is_worth_it = level.triangle_count() >= FEWEST_TRIANGLES * level.parts.len().max(1);
        let mirrors = self.crowd.as_ref().is_some_and(|crowd| crowd.may_mirror);
        let is_predictable = self.wind.is_none() && !morphs && !mirrors;
        (self.sifts && is_worth_it && is_predictable && !level.is_blended()).then_some(&level.parts)
    }
}

impl Scene {
    /// The most that [`DrawList::indices`] can hold.
    pub fn most_indices(&self) -> usize {
        let largest = |group: &Group| {
            let levels = group
                .model
                .levels
                .iter()
                .zip(0..)
                .filter(|(_, level)| group.siftable(Shape::Mesh(*level)).is_some());
            levels.map(|(level, _)| level.triangle_count()).max().unwrap_or(0)
                * group.instances.len()
        };
        // With several samples, a pixel has more than its centre.
        if self.sampling.count > 1 {
            0
        } else {
            3 * self.groups.iter().map(largest).sum::<usize>().min(MOST_TRIANGLES)
        }
    }
}

impl Sieve {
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

    pub fn sift(&mut self, scene: &Scene, list: &mut DrawList) {
        self.strips.iter_mut().for_each(Strip::clear);
        self.palettes.clear();
        list.poses.palettes().for_each(|palette| self.palettes.extend(palette));
        let mut budget = MOST_TRIANGLES;
        for at in 0..list.batches.len() {
            let batch = list.batches[at].clone();
            let Some(parts) = scene.groups[batch.group]
                .siftable(batch.shape)
                .filter(|_| !batch.fades && !batch.is_resident)
            else {
                continue;
            };
            let triangles: usize = parts.iter().map(|part| part.mesh.triangle_count()).sum();
            let count = batch.instances.len().min(budget / triangles);
            budget -= count * triangles;

            let (first, end) = (list.remnants.len(), batch.instances.start + count as u32);
            let per_round = ROUND.div_ceil(parts.iter().map(|part| part.mesh.vertices.len()).sum());
            for start in (batch.instances.start..end).step_by(per_round) {
                self.round(scene.size, parts, start..end.min(start + per_round as u32), list);
            }
            list.remnants[first..].sort_unstable_by_key(|remnant| (remnant.part, remnant.instance));
            list.batches[at].remnants = first..list.remnants.len();
            list.batches[at].instances.start = end;
        }
    }

    fn round(
        &mut self,
        size: [u32; 2],
        parts: &[Part],
        instances: std::ops::Range<u32>,
        list: &mut DrawList,
    ) {
        let count = instances.len() * parts.len();
        self.projections.resize_with(count.max(self.projections.len()), Projection::default);
        let projections = &mut self.projections[..count];
        let whose = |at: usize| (at % parts.len(), instances.start as usize + at / parts.len());
        projections.par_iter_mut().enumerate().for_each(|(at, projection)| {
            let (part, instance) = whose(at);
            projection.project(
                &parts[part],
                &list.instances[instance],
                &self.palettes,
                &list.view,
                size,
            );
        });
        self.strips.par_iter_mut().with_max_len(1).for_each(|strip| {
            projections
                .iter()
                .zip(parts.iter().cycle())
                .for_each(|(projection, part)| projection.test(part, strip));
        });
        for (at, projection) in projections.iter_mut().enumerate() {
            let ((part, instance), start) = (whose(at), list.indices.len() as u32);
            projection.add_shown(&parts[part], &mut list.indices);
            let remnant = Remnant {
                part: part as u32,
                instance: instance as u32,
                indices: start..list.indices.len() as u32,
            };
            list.remnants.extend(Some(remnant).filter(|remnant| !remnant.indices.is_empty()));
        }
    }
}
