//! A frame's CPU work: animation, level choice, culling, and ordering from near to far.

mod blend;

use super::animator::Animator;
use super::list::SortKey;
use super::sieve::Sieve;
use super::sight::Sight;
use super::state::GroupState;
use super::{DrawList, Group, Instance, Scene};
use crate::asset::rig::Skinning;
use crate::experiment::FRAME_RATE;
use blend::BlendSorter;

/// Steps through a scene's timeline. Only aggressive culling allocates, until its buffers have grown.
///
/// Hysteresis and held poses make each frame depend on those before it. The timeline is entered
/// one frame early, so that frame 0 finds poses in place as every other frame does.
pub struct Player {
    next_frame: i32,
    groups: Vec<GroupState>,
    keys: Vec<SortKey>,
    sieve: Option<Sieve>,
    blend_sorter: BlendSorter,
    list: DrawList,
}

const LEAD_IN: i32 = -1;

impl Player {
    pub fn new(scene: &Scene) -> Self {
        let mut list =
            DrawList { instances: Vec::with_capacity(scene.longest_list()), ..DrawList::default() };
        let shapes =
            |group: &Group| (group.model.levels.len() + 1) * group.layers() + group.cells.len();
        let shapes = scene.groups.iter().map(shapes).sum();
        list.indices.reserve(scene.most_indices());
        list.batches.reserve(shapes);
        list.casters.reserve(shapes);
        let groups = scene.groups.iter().map(|group| {
            let animator = group.crowd.as_ref().map(|crowd| {
                let first = list.poses.store.len();
                list.poses.store.resize(
                    first + group.instances.len() * group.layers() * crowd.entries_held(),
                    Skinning::IDENTITY,
                );
                list.poses
                    .drawn
                    .reserve(list.poses.drawn.capacity() + group.instances.len() * group.layers());
                Animator::new(group, first)
            });
            GroupState::new(group, animator)
        });
        let groups = groups.collect();
        let largest = scene.groups.iter().map(|group| group.instances.len() * group.layers()).max();
        let mut player = Self {
            next_frame: i32::MAX,
            groups,
            keys: Vec::with_capacity(largest.unwrap_or(0)),
            sieve: Sieve::new(scene),
            blend_sorter: BlendSorter::new(scene, &mut list),
            list,
        };
        player.seek(scene, 0);
        player
    }

    /// Replays as much history as it takes for `frame` to come next.
    pub fn seek(&mut self, scene: &Scene, frame: u32) {
        let frame = frame as i32;
        if frame < self.next_frame {
            for state in &mut self.groups {
                state.forget();
                state.animator.iter_mut().for_each(|animator| animator.rewind(LEAD_IN));
            }
            self.next_frame = LEAD_IN;
        }
        while self.next_frame < frame {
            if self.next_frame + 1 == frame && scene.is_animated() {
                self.advance(scene);
            } else {
                self.step(scene);
            }
        }
    }

    /// Only what has history: clocks, places and levels. Culled instances get them too, so that
    /// culling cannot change the picture.
    pub(super) fn step(&mut self, scene: &Scene) {
        let frame = self.next_frame;
        self.next_frame += 1;
        let list = &mut self.list;
        list.view = scene.view(frame.max(0) as u32);
        list.seconds = (f64::from(frame) / FRAME_RATE) as f32;
        (list.activity, list.poses.animate_time, list.poses.skin_time) = Default::default();
        for (group, state) in scene.groups.iter().zip(&mut self.groups) {
            if let Some(animator) = &mut state.animator {
                animator.tick(group, scene.terrain.as_ref(), frame, &state.choices, list);
            }
            let forced =
                scene.swap_at.map(|swap| group.levels.coarsest() * u8::from(frame >= swap as i32));
            state.choose(group, &list.view, forced, frame == LEAD_IN);
        }
    }

    /// Does all the work of the next frame, even if nothing has moved.
    pub fn advance(&mut self, scene: &Scene) -> &DrawList {
        self.step(scene);
        self.assemble(scene)
    }

    /// The next frame as it would be with the levels, fades and impostor views of the one before.
    pub fn advance_lagging(&mut self, scene: &Scene) -> &DrawList {
        let before = scene.view((self.next_frame - 1).max(0) as u32).eye;
        self.step(scene);
        let swap = |groups: &mut [GroupState]| {
            groups
                .iter_mut()
                .for_each(|state| std::mem::swap(&mut state.choices, &mut state.previous))
        };
        swap(&mut self.groups);
        self.assemble(scene);
        swap(&mut self.groups);
        self.list.chooser = before;
        &self.list
    }

    fn assemble(&mut self, scene: &Scene) -> &DrawList {
        let Self { groups, keys, sieve, blend_sorter, list, .. } = self;
        (list.chooser, list.covers) = (list.view.eye, scene.cover_distances(&list.view));
        list.shadow = scene.shadows.as_ref().map(|shadows| shadows.view(&list.view));
        list.instances.clear();
        list.batches.clear();
        list.casters.clear();
        list.indices.clear();
        list.remnants.clear();
        list.poses.drawn.clear();
        list.poses.drawn_entries = 0;
        let sight = Sight::new(&list.view, list.shadow.as_ref());
        for (index, (group, state)) in scene.groups.iter().zip(groups).enumerate() {
            state.cull(group, &sight);
            if let Some(animator) = &mut state.animator {
                animator.pose(group, &state.choices, &mut state.seen, &sight, list);
            }
            if !group.is_stand_in {
                state.count(list);
            }
            state.list(index, group, &{ list.view }, false, keys, list);
            if let Some(shadow) = list.shadow {
                state.list(index, group, &shadow.view, true, keys, list);
            }
            state.list_cells(index, group, &sight, list);
        }
        list.batches.sort_unstable_by_key(|batch| {
            (batch.distance.to_bits(), batch.group, batch.instances.start)
        });
        blend_sorter.sort(scene, list);
        sieve.iter_mut().for_each(|sieve| sieve.sift(scene, list));
        list
    }

    pub fn list_at(&mut self, scene: &Scene, frame: u32) -> &DrawList {
        self.seek(scene, frame);
        self.advance(scene)
    }

    /// As the last frame left them.
    pub(super) fn state(&self) -> (&[GroupState], &DrawList) {
        (&self.groups, &self.list)
    }

    /// Whether its last frame culled anything that the last frame of `other` drew.
    pub fn lacks_any_of(&self, other: &Self) -> bool {
        let mut pairs = self
            .groups
            .iter()
            .zip(&other.groups)
            .flat_map(|(ours, theirs)| ours.seen.iter().zip(&theirs.seen));
        pairs.any(|(ours, theirs)| {
            theirs.in_view && !ours.in_view || theirs.by_shadow && !ours.by_shadow
        })
    }

    /// Where a group's instances were in the last frame.
    pub fn instances<'a>(&'a self, scene: &'a Scene, group: usize) -> &'a [Instance] {
        self.groups[group].instances(&scene.groups[group])
    }
}
