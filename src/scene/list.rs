//! What one frame draws.

use std::ops::Range;
use std::time::Duration;

use super::{Instance, ShadowView, View};
use crate::asset::rig::Skinning;
use crate::record::Activity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A level of the group's model.
    Mesh(u8),
    Card,
}

/// Instances that one draw call takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub group: usize,
    pub shape: Shape,
    /// Positions in [`DrawList::instances`].
    pub instances: Range<u32>,
    /// The same instances the other way round, if the shape has blended parts.
    pub far_to_near: Range<u32>,
}

/// All but the ground and the sky, nearest first.
#[derive(Clone, Debug, Default)]
pub struct DrawList {
    pub view: View,
    pub shadow: Option<ShadowView>,
    pub instances: Vec<Instance>,
    pub batches: Vec<Batch>,
    /// What the shadow map is drawn from.
    pub casters: Vec<Batch>,
    pub poses: Poses,
    pub activity: Activity,
}

/// The palettes of animated bodies. They stay here from frame to frame, so that a pose can be held.
#[derive(Clone, Debug, Default)]
pub struct Poses {
    pub(super) store: Vec<Skinning>,
    /// The parts of the store that are drawn. [`Instance::pose`] counts through them.
    pub(super) drawn: Vec<Range<u32>>,
    pub(super) drawn_entries: u32,
    /// Spent on clocks, root motion, tracks and the hierarchy.
    pub animate_time: Duration,
    /// Spent on turning joints into palettes.
    pub skin_time: Duration,
}

impl Poses {
    pub fn palettes(&self) -> impl Iterator<Item = &[Skinning]> {
        self.drawn.iter().map(|span| &self.store[span.start as usize..span.end as usize])
    }

    /// The length of all palettes together.
    pub fn entries(&self) -> u32 {
        self.drawn_entries
    }
}

impl DrawList {
    /// One instance of each of `shapes`, which are a group's index and a shape of that group.
    pub fn of(
        view: View,
        instance: Instance,
        shapes: impl IntoIterator<Item = (usize, Shape)>,
    ) -> Self {
        let batches = shapes.into_iter().map(|(group, shape)| Batch {
            group,
            shape,
            instances: 0..1,
            far_to_near: 0..1,
        });
        Self { view, instances: vec![instance], batches: batches.collect(), ..Self::default() }
    }

    pub fn without_instances(&self) -> Self {
        Self { view: self.view, shadow: self.shadow, ..Self::default() }
    }

    /// `None` if there is no instance to drop.
    pub fn without_nearest_instance(&self) -> Option<Self> {
        let mut list = self.clone();
        let batch = list.batches.first_mut().or(list.casters.first_mut())?;
        batch.instances.start += 1;
        batch.far_to_near.end -= 1;
        Some(list)
    }

    /// Lists the instances that `keys` name, and a batch for each shape among them.
    pub(super) fn add(
        &mut self,
        group: usize,
        keys: &mut [SortKey],
        instances: &[Instance],
        is_blended: impl Fn(Shape) -> bool,
        casts: bool,
    ) {
        keys.sort_unstable();
        for run in keys.chunk_by(|a, b| a.shape() == b.shape()) {
            let (shape, start) = (run[0].shape(), self.instances.len() as u32);
            self.instances.extend(run.iter().map(|key| instances[key.index()]));
            let end = self.instances.len() as u32;
            if !casts && is_blended(shape) {
                self.instances.extend(run.iter().rev().map(|key| instances[key.index()]));
            }
            let batch = Batch {
                group,
                shape,
                instances: start..end,
                far_to_near: end..self.instances.len() as u32,
            };
            if casts { &mut self.casters } else { &mut self.batches }.push(batch);
        }
    }

    pub(super) fn put_nearest_batch_first(&mut self) {
        self.batches.sort_unstable_by_key(|batch| {
            let nearest = self.instances[batch.instances.start as usize].position;
            (nearest.distance_squared(self.view.eye).to_bits(), batch.instances.start)
        });
    }
}

/// Sorts by shape, then by distance, then by index, so that the order is total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey(u64);

impl SortKey {
    const CARD: u8 = u8::MAX;

    pub fn new(shape: Shape, distance_squared: f32, index: usize) -> Self {
        let shape = match shape {
            Shape::Mesh(level) => level,
            Shape::Card => Self::CARD,
        };
        // Positive floats sort as their bits do.
        let distance = u64::from(distance_squared.to_bits() >> 8);
        Self(u64::from(shape) << 56 | distance << 32 | index as u64)
    }

    fn shape(self) -> Shape {
        match (self.0 >> 56) as u8 {
            Self::CARD => Shape::Card,
            level => Shape::Mesh(level),
        }
    }

    fn index(self) -> usize {
        self.0 as u32 as usize
    }
}
