//! A frame's CPU work: animation, level choice, culling, and ordering from near to far.

mod blend;

use super::animator::Animator;
use super::frustums::Frustums;
use super::list::SortKey;
use super::state::GroupState;
use super::triangle_culler::TriangleCuller;
use super::{DrawList, Group, Instance, Scene, Viewer};
use crate::experiment::{FRAME_RATE, MOST_GROUND_COLORS};
use blend::BlendSorter;

/// Steps through a scene's timeline. Only aggressive culling allocates, until its buffers have grown.
///
/// Hysteresis and held poses make each frame depend on those before it. The timeline is entered
/// one frame early, so that frame 0 finds poses in place as every other frame does.
pub struct Player {
    next_frame: i32,
    pub(super) groups: Vec<GroupState>,
    keys: Vec<SortKey>,
    triangle_culler: Option<TriangleCuller>,
    blend_sorter: BlendSorter,
    pub(super) list: DrawList,
}

const LEAD_IN: i32 = -1;

impl Player {
    pub fn new(scene: &Scene) -> Self {
        let mut list =
            DrawList { instances: Vec::with_capacity(scene.longest_list()), ..DrawList::default() };
        let batches =
            |group: &Group| (group.model.levels.len() + 1) * group.layers() + group.cells().len();
        let batches = scene.groups.iter().map(batches).sum();
        list.indices.reserve(scene.most_indices());
        list.batches.reserve(batches);
        list.casters.reserve(batches);
        let groups = scene.groups.iter().map(|group| {
            let animator = group.crowd().map(|crowd| Animator::new(group, crowd, &mut list.poses));
            GroupState::new(group, animator)
        });
        let groups = groups.collect();
        let largest = scene.groups.iter().map(Group::most_drawn).max();
        let mut player = Self {
            next_frame: i32::MAX,
            groups,
            keys: Vec::with_capacity(largest.unwrap_or(0)),
            triangle_culler: TriangleCuller::new(scene),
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
                animator.tick(group, scene.terrain.as_ref(), frame, &state.levels, list);
            }
            state.choose_levels(group, &list.view, frame == LEAD_IN);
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
        self.groups.iter_mut().for_each(GroupState::swap_levels);
        self.assemble(scene);
        self.groups.iter_mut().for_each(GroupState::swap_levels);
        self.list.card_eye = before;
        &self.list
    }

    fn assemble(&mut self, scene: &Scene) -> &DrawList {
        let Self { groups, keys, triangle_culler, blend_sorter, list, .. } = self;
        list.card_eye = list.view.eye;
        let mut distances = [f32::MAX; MOST_GROUND_COLORS];
        for (distance, color) in distances.iter_mut().zip(&scene.ground_colors) {
            *distance = color.distance(&scene.groups, &list.view);
        }
        list.ground_color_distances = Some(distances);
        list.shadow = scene.shadows.as_ref().map(|shadows| shadows.view(&list.view));
        list.instances.clear();
        list.batches.clear();
        list.casters.clear();
        list.indices.clear();
        list.visible.clear();
        list.poses.drawn.clear();
        list.poses.drawn_entries = 0;
        let frustums = Frustums::new(&list.view, list.shadow.as_ref());
        for (index, (group, state)) in scene.groups.iter().zip(groups).enumerate() {
            state.cull(group, &frustums);
            if let Some(animator) = &mut state.animator {
                animator.pose(group, &state.levels, &mut state.visibility, &frustums, list);
            }
            if !group.is_patch_cards() {
                state.count(list);
            }
            state.list(index, group, Viewer::Camera, keys, list);
            state.list(index, group, Viewer::Sun, keys, list);
            state.list_cells(index, group, &frustums, list);
        }
        list.batches.sort_unstable_by_key(|batch| {
            (batch.distance.to_bits(), batch.group, batch.instances.start)
        });
        blend_sorter.sort(scene, list);
        if let Some(culler) = triangle_culler {
            culler.cull(scene, list);
        }
        list
    }

    pub fn list_at(&mut self, scene: &Scene, frame: u32) -> &DrawList {
        self.seek(scene, frame);
        self.advance(scene)
    }

    /// Whether its last frame culled anything that the last frame of `other` drew.
    pub fn lacks_any_of(&self, other: &Self) -> bool {
        let groups = self.groups.iter().zip(&other.groups);
        let mut pairs =
            groups.flat_map(|(ours, theirs)| ours.visibility.iter().zip(&theirs.visibility));
        pairs.any(|(ours, theirs)| {
            theirs.in_view && !ours.in_view || theirs.by_shadow && !ours.by_shadow
        })
    }

    /// Where a group's instances were in the last frame.
    pub fn instances<'a>(&'a self, scene: &'a Scene, group: usize) -> &'a [Instance] {
        self.groups[group].instances(&scene.groups[group])
    }
}
