//! What a group's instances are doing in a frame: their levels, and whether they are seen.

use std::ops::Range;

use glam::Vec3;

use super::animator::Animator;
use super::choice::Choice;
use super::list::SortKey;
use super::sight::{Seen, Sight};
use super::{Batch, Culling, DrawList, Group, Instance, Shape, View};
use crate::asset::rig::BoneBox;

pub(super) struct GroupState {
    pub choices: Vec<Choice>,
    /// Those of the frame before.
    pub previous: Vec<Choice>,
    pub seen: Vec<Seen>,
    pub animator: Option<Animator>,
    /// For each cell, the level that all of it has in both frames, if there is one. It is then drawn whole.
    calm: Vec<Option<u8>>,
    /// The instances of no such cell.
    loose: Vec<Range<usize>>,
}

impl GroupState {
    pub fn new(group: &Group, animator: Option<Animator>) -> Self {
        let choices = vec![Choice::default(); group.instances.len()];
        Self {
            previous: choices.clone(),
            seen: vec![Seen::NOT; choices.len()],
            choices,
            animator,
            calm: vec![None; group.cells.len()],
            loose: Vec::with_capacity(group.cells.len() + 1),
        }
    }

    pub fn instances<'a>(&'a self, group: &'a Group) -> &'a [Instance] {
        self.animator.as_ref().map_or(&group.instances, |animator| &animator.instances)
    }

    pub fn forget(&mut self) {
        self.choices.fill(Choice::default());
        self.calm.fill(None);
    }

    /// `forced` is a level in place of the group's rule. On `entering` the timeline, nothing fades.
    pub fn choose(&mut self, group: &Group, view: &View, forced: Option<u8>, entering: bool) {
        let Self { choices, previous, animator, calm, loose, .. } = self;
        let instances = animator.as_ref().map_or(&group.instances, |animator| &animator.instances);
        let judged = group.judges.as_ref().map_or(instances, |judges| &judges.instances);
        std::mem::swap(choices, previous);
        let choose = |span: Range<usize>, choices: &mut [Choice], previous: &[Choice]| {
            for ((instance, choice), previous) in judged[span].iter().zip(choices).zip(previous) {
                let wanted = forced.unwrap_or_else(|| {
                    group.levels.level_at(group.remoteness(instance, view), previous.level)
                });
                *choice = if group.fade > 0 && !entering {
                    previous.next(wanted, group)
                } else {
                    Choice::settled(wanted)
                };
            }
        };
        loose.clear();
        if group.cells.is_empty() {
            choose(loose.push_mut(0..judged.len()).clone(), choices, previous);
        }
        for (cell, calm) in group.cells.iter().zip(calm) {
            let span = &cell.instances;
            let (choices, previous) = (&mut choices[span.clone()], &mut previous[span.clone()]);
            let before = calm.unwrap_or_else(|| previous[0].level);
            let level = cell.level_after(before, group, view).filter(|_| forced.is_none());
            let is_calm = level == Some(before)
                && (calm.is_some()
                    || previous.iter().all(|choice| *choice == Choice::settled(before)));
            let level = level.filter(|_| is_calm || entering);
            match level {
                Some(level) if calm.is_none() => [choices, previous]
                    .into_iter()
                    .for_each(|both| both.fill(Choice::settled(level))),
                Some(_) => {}
                None => choose(loose.push_mut(span.clone()).clone(), choices, previous),
            }
            *calm = level;
        }
    }

    pub fn cull(&mut self, group: &Group, sight: &Sight) {
        let Self { seen, animator, loose, .. } = self;
        match (group.culling, animator) {
            (Culling::On, Some(animator)) => animator.cull(group, sight, seen),
            (Culling::Careless, Some(_)) => {
                let bounds = group.bounds();
                let corner =
                    |side: f32, y| Vec3::new(side * bounds.radius, y, side * bounds.radius).into();
                let at_rest =
                    BoneBox::between([corner(-1.0, bounds.bottom), corner(1.0, bounds.top)]);
                group
                    .instances
                    .iter()
                    .zip(seen)
                    .for_each(|(instance, seen)| *seen = sight.of_box(instance, &at_rest));
            }
            _ => {
                let lookout = Lookout::new(group, sight);
                loose.iter().for_each(|span| lookout.look(span.clone(), seen));
            }
        }
    }

    fn loose(&self) -> impl Iterator<Item = usize> {
        self.loose.iter().cloned().flatten()
    }

    pub fn count(&self, list: &mut DrawList) {
        let activity = &mut list.activity;
        self.loose().for_each(|at| {
            let (level, in_view) = (self.choices[at].level, self.seen[at].in_view);
            activity.levels.0[usize::from(level)] += u32::from(in_view);
            activity.culled += u32::from(!in_view);
            activity.switches += u32::from(in_view && level != self.previous[at].level);
        });
    }

    pub fn list(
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
        self.loose().filter(|at| self.seen[*at].in_pass(casts)).for_each(|at| {
            let (choice, distance_squared) =
                (self.choices[at], instances[at].position.distance_squared(view.eye));
            choice.layers(at).for_each(|layer| {
                if let Some(shape) = group.shape(layer.level) {
                    keys.push(SortKey::new(shape, choice.is_fading(), distance_squared, layer));
                }
            });
        });
        let is_blended = |shape| match shape {
            Shape::Mesh(level) => group.model.levels[usize::from(level)].is_blended(),
            Shape::Card => false,
        };
        let instance = |key: SortKey| {
            let (body, is_leaving) = key.body();
            let share = if group.fade > 0 { self.choices[body].share(group) } else { 1.0 };
            let pose =
                self.animator.as_ref().map_or(0, |animator| animator.first_bone(body, is_leaving));
            Instance { pose, fade: if is_leaving { -share } else { share }, ..instances[body] }
        };
        let first = list.batches.len();
        list.add(index, keys, instance, casts);
        // Culled instances count too, so that culling does not reorder these batches.
        for batch in list.batches[first..].iter_mut().filter(|batch| is_blended(batch.shape)) {
            let is_in = |(at, choice): &(usize, &Choice)| {
                choice.is_fading() == batch.fades
                    && choice.layers(*at).any(|layer| group.shape(layer.level) == Some(batch.shape))
            };
            let members = self.choices.iter().enumerate().filter(is_in);
            batch.distance = members
                .map(|(at, _)| instances[at].position.distance_squared(view.eye))
                .fold(f32::MAX, f32::min);
        }
    }

    /// Culls, counts and lists the calm cells. Only one at the edge of the view is taken apart.
    pub fn list_cells(&mut self, index: usize, group: &Group, sight: &Sight, list: &mut DrawList) {
        let lookout = Lookout::new(group, sight);
        for (at, (cell, calm)) in group.cells.iter().zip(&self.calm).enumerate() {
            let Some(level) = *calm else { continue };
            let (span, count) = (cell.instances.clone(), cell.instances.len() as u32);
            let whole =
                lookout.radius.map_or(Some(sight.everything()), |radius| cell.seen(radius, sight));
            match whole {
                Some(whole) => self.seen[span.clone()].fill(whole),
                None => lookout.look(span.clone(), &mut self.seen),
            }
            let seen = &self.seen[span.clone()];
            let in_view = whole.map_or_else(
                || seen.iter().map(|seen| u32::from(seen.in_view)).sum(),
                |whole| count * u32::from(whole.in_view),
            );
            list.activity.levels.0[usize::from(level)] += in_view;
            list.activity.culled += count - in_view;

            let Some(shape) = group.shape(level) else { continue };
            for casts in [false, true]
                .into_iter()
                .filter(|casts| whole.is_none_or(|whole| whole.in_pass(*casts)))
            {
                let (mut instances, start) =
                    (span.start as u32..span.end as u32, list.instances.len() as u32);
                if whole.is_none() {
                    let members = group.instances[span.clone()].iter().zip(seen);
                    list.instances.extend(
                        members.filter(|(_, seen)| seen.in_pass(casts)).map(|(member, _)| member),
                    );
                    instances = start..list.instances.len() as u32;
                }
                let distance = cell.center.distance_squared(list.view.eye);
                list.push_cell(
                    Batch {
                        is_resident: whole.is_some(),
                        ..Batch::new(index, shape, instances, distance)
                    },
                    at as u32,
                    casts,
                );
            }
        }
    }
}

/// Frustum culling of instances that stand still.
struct Lookout<'a> {
    instances: &'a [Instance],
    sight: &'a Sight,
    middle: f32,
    /// `None` if nothing is culled.
    radius: Option<f32>,
}

impl<'a> Lookout<'a> {
    fn new(group: &'a Group, sight: &'a Sight) -> Self {
        let radius = match group.culling {
            Culling::Off => None,
            Culling::On => Some(group.radius()),
            Culling::Careless => Some(0.0),
        };
        Self { instances: &group.instances, sight, middle: group.bounds().middle(), radius }
    }

    fn look(&self, span: Range<usize>, seen: &mut [Seen]) {
        let Some(radius) = self.radius else { return seen[span].fill(self.sight.everything()) };
        for (Instance { position, scale, .. }, seen) in
            self.instances[span.clone()].iter().zip(&mut seen[span])
        {
            *seen =
                self.sight.of_sphere(position + Vec3::Y * (self.middle * scale), radius * scale);
        }
    }
}
