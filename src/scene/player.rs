//! A frame's CPU work: animation, level choice, culling, and ordering from near to far.

use glam::Vec3;

use super::animator::Animator;
use super::choice::Choice;
use super::list::SortKey;
use super::sight::{Seen, Sight};
use super::{Culling, DrawList, Group, Instance, Scene, Shape, View};
use crate::asset::rig::{BoneBox, Skinning};
use crate::experiment::FRAME_RATE;

/// Steps through a scene's timeline without allocating.
///
/// Hysteresis and held poses make each frame depend on those before it. The timeline is entered
/// one frame early, so that frame 0 finds poses in place as every other frame does.
pub struct Player {
    next_frame: i32,
    groups: Vec<GroupState>,
    keys: Vec<SortKey>,
    list: DrawList,
}

pub(super) struct GroupState {
    pub choices: Vec<Choice>,
    /// Those of the frame before.
    pub previous: Vec<Choice>,
    pub seen: Vec<Seen>,
    pub animator: Option<Animator>,
}

const LEAD_IN: i32 = -1;

impl Player {
    pub fn new(scene: &Scene) -> Self {
        let mut list =
            DrawList { instances: Vec::with_capacity(scene.longest_list()), ..DrawList::default() };
        let shapes =
            scene.groups.iter().map(|group| (group.model.levels.len() + 1) * group.layers()).sum();
        list.batches.reserve(shapes);
        list.casters.reserve(shapes);
        let groups = scene.groups.iter().map(|group| GroupState {
            choices: vec![Choice::default(); group.instances.len()],
            previous: vec![Choice::default(); group.instances.len()],
            seen: vec![Seen::NOT; group.instances.len()],
            animator: group.crowd.as_ref().map(|crowd| {
                let first = list.poses.store.len();
                list.poses.store.resize(
                    first + group.instances.len() * group.layers() * crowd.entries_held(),
                    Skinning::IDENTITY,
                );
                list.poses
                    .drawn
                    .reserve(list.poses.drawn.capacity() + group.instances.len() * group.layers());
                Animator::new(group, first)
            }),
        });
        let groups = groups.collect();
        let largest = scene.groups.iter().map(|group| group.instances.len() * group.layers()).max();
        let mut player = Self {
            next_frame: i32::MAX,
            groups,
            keys: Vec::with_capacity(largest.unwrap_or(0)),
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
                state.choices.fill(Choice::default());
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
        for (group, GroupState { choices, previous, animator, .. }) in
            scene.groups.iter().zip(&mut self.groups)
        {
            if let Some(animator) = animator {
                animator.tick(group, scene.terrain.as_ref(), frame, choices, list);
            }
            let instances =
                animator.as_ref().map_or(&group.instances, |animator| &animator.instances);
            let judged = group.judges.as_ref().map_or(instances, |judges| &judges.instances);
            std::mem::swap(choices, previous);
            for ((instance, choice), previous) in judged.iter().zip(choices).zip(&*previous) {
                let wanted = match scene.swap_at {
                    Some(swap) => group.levels.coarsest() * u8::from(frame >= swap as i32),
                    None => group
                        .levels
                        .level_at(group.remoteness(instance, &list.view), previous.level),
                };
                let fades = group.fade > 0 && frame > LEAD_IN;
                *choice =
                    if fades { previous.next(wanted, group) } else { Choice::settled(wanted) };
            }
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
        let Self { groups, keys, list, .. } = self;
        (list.chooser, list.covers) = (list.view.eye, scene.cover_distances(&list.view));
        list.shadow = scene.shadows.as_ref().map(|shadows| shadows.view(&list.view));
        list.instances.clear();
        list.batches.clear();
        list.casters.clear();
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
        }
        list.put_nearest_batch_first();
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

impl GroupState {
    pub fn instances<'a>(&'a self, group: &'a Group) -> &'a [Instance] {
        self.animator.as_ref().map_or(&group.instances, |animator| &animator.instances)
    }

    fn cull(&mut self, group: &Group, sight: &Sight) {
        let (bounds, radius) = (group.bounds(), group.radius());
        let middle =
            |instance: &Instance| instance.position + Vec3::Y * (bounds.middle() * instance.scale);
        let placed = group.instances.iter().zip(&mut self.seen);
        match (group.culling, &self.animator) {
            (Culling::Off, _) => self.seen.fill(sight.everything()),
            (Culling::On, Some(animator)) => animator.cull(group, sight, &mut self.seen),
            (Culling::On, None) => placed.for_each(|(instance, seen)| {
                *seen = sight.of_sphere(middle(instance), radius * instance.scale);
            }),
            (Culling::Careless, Some(_)) => {
                let corner =
                    |side: f32, y| Vec3::new(side * bounds.radius, y, side * bounds.radius).into();
                let at_rest =
                    BoneBox::between([corner(-1.0, bounds.bottom), corner(1.0, bounds.top)]);
                placed.for_each(|(instance, seen)| *seen = sight.of_box(instance, &at_rest));
            }
            (Culling::Careless, None) => {
                placed.for_each(|(instance, seen)| *seen = sight.of_sphere(middle(instance), 0.0));
            }
        }
    }

    fn count(&self, list: &mut DrawList) {
        let activity = &mut list.activity;
        for ((choice, previous), seen) in self.choices.iter().zip(&self.previous).zip(&self.seen) {
            activity.levels.0[usize::from(choice.level)] += u32::from(seen.in_view);
            activity.culled += u32::from(!seen.in_view);
            activity.switches += u32::from(seen.in_view && choice.level != previous.level);
        }
    }

    fn list(
        &self,
        index: usize,
        group: &Group,
        view: &View,
        casts: bool,
        keys: &mut Vec<SortKey>,
        list: &mut DrawList,
    ) {
        let instances = self.instances(group);
        keys.clear();
        for (at, ((instance, choice), seen)) in
            instances.iter().zip(&self.choices).zip(&self.seen).enumerate()
        {
            if if casts { seen.by_shadow } else { seen.in_view } {
                let distance_squared = instance.position.distance_squared(view.eye);
                choice.layers(at).for_each(|layer| {
                    if let Some(shape) = group.shape(layer.level) {
                        keys.push(SortKey::new(shape, choice.is_fading(), distance_squared, layer));
                    }
                });
            }
        }
        let is_blended = |shape| matches!(shape, Shape::Mesh(level) if group.model.levels[usize::from(level)].is_blended());
        let instance = |key: SortKey| {
            let (body, is_leaving) = key.body();
            let share = if group.fade > 0 { self.choices[body].share(group) } else { 1.0 };
            let pose =
                self.animator.as_ref().map_or(0, |animator| animator.first_bone(body, is_leaving));
            Instance { pose, fade: if is_leaving { -share } else { share }, ..instances[body] }
        };
        list.add(index, keys, instance, is_blended, casts);
    }
}
