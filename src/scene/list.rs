//! What one frame draws.

use std::ops::Range;
use std::time::Duration;

use glam::Vec3;

use super::fade::FadeLayer;
use super::triangle_culler::VisibleIndices;
use super::{Instance, ShadowView, View};
use crate::asset::rig::Skinning;
use crate::experiment::MOST_GROUND_COLORS;
use crate::record::Activity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A level of the group's model.
    Mesh(u8),
    Card,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Viewer {
    Camera,
    Sun,
}

/// Instances that one draw call takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub group: usize,
    pub shape: Shape,
    /// Whether its instances are dithered in or out.
    pub fades: bool,
    /// Positions in [`DrawList::instances`].
    pub instances: Range<u32>,
    /// Whether the positions are in its group's own instances, which the GPU keeps.
    pub is_resident: bool,
    /// Positions in [`DrawList::visible`]: instances that lost triangles to culling, drawn first.
    pub visible: Range<usize>,
    /// The square of how far its nearest instance is, or roughly how far its cells are.
    pub distance: f32,
}

impl Batch {
    pub(super) fn new(group: usize, shape: Shape, instances: Range<u32>, distance: f32) -> Self {
        Self { group, shape, fades: false, instances, is_resident: false, visible: 0..0, distance }
    }

    /// Whether one draw call could take the instances of both.
    pub(super) fn draws_like(&self, other: &Self) -> bool {
        (self.group, self.shape, self.fades) == (other.group, other.shape, other.fades)
    }
}

/// All but the ground and the sky, nearest first.
#[derive(Clone, Debug, Default)]
pub struct DrawList {
    pub view: View,
    /// The eye for which cards pick their views.
    pub card_eye: Vec3,
    pub seconds: f32,
    pub shadow: Option<ShadowView>,
    /// From how far each of the scene's ground colours shows.
    pub ground_color_distances: Option<[f32; MOST_GROUND_COLORS]>,
    pub instances: Vec<Instance>,
    pub batches: Vec<Batch>,
    /// The instances that have blended parts once more, from far to near across all groups.
    pub blended: Vec<Batch>,
    /// What the shadow map is drawn from.
    pub casters: Vec<Batch>,
    pub visible: Vec<VisibleIndices>,
    pub indices: Vec<u32>,
    pub poses: Poses,
    pub activity: Activity,
}

/// The palettes of animated bodies. They stay here from frame to frame, so that a pose can be held.
#[derive(Clone, Debug, Default)]
pub struct Poses {
    pub(super) store: Vec<Skinning>,
    /// The parts of the store that are drawn. [`Instance::pose`] counts through them.
    pub(super) drawn: Vec<Range<u32>>,
    /// Their length together.
    pub drawn_entries: u32,
    /// Spent on clocks, root motion, tracks and the hierarchy.
    pub animate_time: Duration,
    /// Spent on turning joints into palettes.
    pub skin_time: Duration,
}

impl Poses {
    pub fn palettes(&self) -> impl Iterator<Item = &[Skinning]> {
        self.drawn.iter().map(|span| &self.store[span.start as usize..span.end as usize])
    }
}

impl DrawList {
    /// An instance at the origin for each of `shapes`, which are a group's index and a shape of that group.
    pub fn of(view: View, shapes: impl IntoIterator<Item = (usize, Shape)>) -> Self {
        let batches: Vec<Batch> =
            shapes.into_iter().map(|(group, shape)| Batch::new(group, shape, 0..1, 0.0)).collect();
        let (instances, blended) = (vec![Instance::AT_ORIGIN], batches.clone());
        Self { view, card_eye: view.eye, instances, batches, blended, ..Self::default() }
    }

    /// Lists the instances that `keys` name, and a batch for each shape among them.
    pub(super) fn add(
        &mut self,
        group: usize,
        keys: &mut [SortKey],
        instance: impl Fn(SortKey) -> Instance,
        viewer: Viewer,
    ) {
        keys.sort_unstable();
        for run in keys.chunk_by(|a, b| a.0 >> 56 == b.0 >> 56) {
            let (shape, start) = (run[0].shape(), self.instances.len() as u32);
            self.instances.extend(run.iter().copied().map(&instance));
            let end = self.instances.len() as u32;
            let distance = self.instances[start as usize].position.distance_squared(self.view.eye);
            let fades = run[0].0 & SortKey::FADES != 0;
            let batch = Batch { fades, ..Batch::new(group, shape, start..end, distance) };
            self.batches_of(viewer).push(batch);
        }
    }

    /// Cells that are about as far away keep their own order, so that neighbours share a draw call.
    pub(super) fn push_cell(&mut self, batch: Batch, cell: u32, viewer: Viewer) {
        const EXPONENT: u32 = 0xff << 23;
        let kind = |batch: &Batch| {
            (batch.group, batch.shape, batch.is_resident, batch.distance.to_bits() & EXPONENT)
        };
        if let Some(last) = self.batches_of(viewer).last_mut()
            && last.is_resident
            && kind(last) == kind(&batch)
            && last.instances.end == batch.instances.start
        {
            last.instances.end = batch.instances.end;
        } else if !batch.instances.is_empty() {
            let distance = f32::from_bits(batch.distance.to_bits() & EXPONENT | cell);
            self.batches_of(viewer).push(Batch { distance, ..batch });
        }
    }

    fn batches_of(&mut self, viewer: Viewer) -> &mut Vec<Batch> {
        match viewer {
            Viewer::Camera => &mut self.batches,
            Viewer::Sun => &mut self.casters,
        }
    }
}

/// Sorts by whether it fades, by shape, by distance, and then by index, so that the order is total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey(u64);

impl SortKey {
    const FADES: u64 = 1 << 63;
    const CARD: u8 = 0x7f;

    #[inline]
    pub fn new(shape: Shape, fades: bool, distance_squared: f32, layer: FadeLayer) -> Self {
        let shape = match shape {
            Shape::Mesh(level) => level,
            Shape::Card => Self::CARD,
        };
        // Positive floats sort as their bits do.
        let distance = u64::from(distance_squared.to_bits() >> 8);
        let which = (layer.body as u64) << 1 | u64::from(layer.is_leaving);
        let fades = if fades { Self::FADES } else { 0 };
        Self(fades | u64::from(shape) << 56 | distance << 32 | which)
    }

    fn shape(self) -> Shape {
        match (self.0 >> 56) as u8 & Self::CARD {
            Self::CARD => Shape::Card,
            level => Shape::Mesh(level),
        }
    }

    /// The instance, and whether this is the level that it is leaving.
    pub fn body(self) -> (usize, bool) {
        (self.0 as u32 as usize >> 1, self.0 & 1 == 1)
    }
}
