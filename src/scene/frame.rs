//! A frame's CPU work: culling, level choice, and ordering from near to far.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::camera::Frustum;
use super::{Group, Instance, Scene, View};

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

/// What one frame draws besides the ground and the sky, nearest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrawList {
    pub view: View,
    pub instances: Vec<Instance>,
    pub batches: Vec<Batch>,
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
        Self { view, instances: vec![instance], batches: batches.collect() }
    }

    pub fn without_instances(&self) -> Self {
        Self { view: self.view, ..Self::default() }
    }

    /// `None` if there is no instance to drop.
    pub fn without_nearest_instance(&self) -> Option<Self> {
        let mut list = self.clone();
        let batch = list.batches.first_mut()?;
        batch.instances.start += 1;
        batch.far_to_near.end -= 1;
        Some(list)
    }
}

/// Sorts by shape, then by distance, then by index, so that the order is total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u64);

impl SortKey {
    const CARD: u8 = u8::MAX;

    fn new(shape: Shape, distance_squared: f32, index: usize) -> Self {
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

/// Steps through a scene's timeline without allocating.
///
/// Hysteresis makes each frame depend on those before it, back to frame 0.
pub struct Player {
    next_frame: u32,
    /// For each group, each instance's level in the frame before.
    levels: Vec<Vec<u8>>,
    keys: Vec<SortKey>,
    list: DrawList,
}

impl Player {
    pub fn new(scene: &Scene) -> Self {
        let sizes = || scene.groups.iter().map(|group| group.instances.len());
        let shapes = scene.groups.iter().map(|group| group.model.levels.len() + 1).sum();
        Self {
            next_frame: 0,
            levels: sizes().map(|size| vec![0; size]).collect(),
            keys: Vec::with_capacity(sizes().max().unwrap_or(0)),
            list: DrawList {
                view: View::default(),
                instances: Vec::with_capacity(scene.longest_list()),
                batches: Vec::with_capacity(shapes),
            },
        }
    }

    /// Replays as much history as it takes for `frame` to come next.
    pub fn seek(&mut self, scene: &Scene, frame: u32) {
        if frame < self.next_frame {
            self.levels.iter_mut().for_each(|levels| levels.fill(0));
            self.next_frame = 0;
        }
        for skipped in self.next_frame..frame {
            self.choose_levels(scene, &scene.view(skipped));
        }
        self.next_frame = frame;
    }

    /// Does all the work of the next frame, even if nothing has moved.
    pub fn advance(&mut self, scene: &Scene) -> &DrawList {
        let view = scene.view(self.next_frame);
        self.next_frame += 1;
        self.choose_levels(scene, &view);

        self.list.view = view;
        self.list.instances.clear();
        self.list.batches.clear();
        for (index, group) in scene.groups.iter().enumerate() {
            self.add_visible(index, group);
        }
        let DrawList { instances, batches, .. } = &mut self.list;
        batches.sort_unstable_by_key(|batch| {
            let nearest = instances[batch.instances.start as usize].position;
            (nearest.distance_squared(view.eye).to_bits(), batch.instances.start)
        });
        &self.list
    }

    pub fn list_at(&mut self, scene: &Scene, frame: u32) -> &DrawList {
        self.seek(scene, frame);
        self.advance(scene)
    }

    /// Culled instances get a level too, so that culling cannot change the picture.
    fn choose_levels(&mut self, scene: &Scene, view: &View) {
        for (group, levels) in scene.groups.iter().zip(&mut self.levels) {
            let bounds = group.model.bounds;
            for (instance, level) in group.instances.iter().zip(levels) {
                let center = instance.position + Vec3::Y * (bounds.middle() * instance.scale);
                *level =
                    group.levels.level_for(center, bounds.height() * instance.scale, view, *level);
            }
        }
    }

    fn add_visible(&mut self, group_index: usize, group: &Group) {
        let DrawList { view, instances, batches } = &mut self.list;
        let frustum = Frustum::new(view);
        let bounds = group.bounds();
        let radius = Vec2::new(bounds.radius, bounds.height() / 2.0).length();

        self.keys.clear();
        for (index, (instance, level)) in
            group.instances.iter().zip(&self.levels[group_index]).enumerate()
        {
            let center = instance.position + Vec3::Y * (bounds.middle() * instance.scale);
            if !group.culling || frustum.touches_sphere(center, radius * instance.scale) {
                let distance_squared = instance.position.distance_squared(view.eye);
                self.keys.push(SortKey::new(group.shape(*level), distance_squared, index));
            }
        }
        self.keys.sort_unstable();

        for run in self.keys.chunk_by(|a, b| a.shape() == b.shape()) {
            let start = instances.len() as u32;
            instances.extend(run.iter().map(|key| group.instances[key.index()]));
            let (shape, end) = (run[0].shape(), instances.len() as u32);
            if matches!(shape, Shape::Mesh(level) if group.model.levels[usize::from(level)].is_blended())
            {
                instances.extend(run.iter().rev().map(|key| group.instances[key.index()]));
            }
            batches.push(Batch {
                group: group_index,
                shape,
                instances: start..end,
                far_to_near: end..instances.len() as u32,
            });
        }
    }
}
