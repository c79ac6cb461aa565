//! What a group's instances are doing in a frame: their levels, and whether they are seen.

use std::ops::Range;

use super::animator::Animator;
use super::fade::LevelState;
use super::frustums::{Frustums, Visibility};
use super::list::SortKey;
use super::{Batch, DrawList, Group, Instance, View, Viewer};

pub(super) struct GroupState {
    pub levels: Vec<LevelState>,
    /// Those of the frame before.
    pub previous: Vec<LevelState>,
    pub visibility: Vec<Visibility>,
    pub animator: Option<Animator>,
    /// For each cell, the level that all of it has in both frames, if there is one. It is then drawn whole.
    cell_levels: Vec<Option<u8>>,
    /// The instances of no such cell, which are taken one by one.
    singles: Vec<Range<usize>>,
}

impl GroupState {
    pub fn new(group: &Group, animator: Option<Animator>) -> Self {
        let levels = vec![LevelState::default(); group.instances.len()];
        Self {
            previous: levels.clone(),
            visibility: vec![Visibility::HIDDEN; levels.len()],
            levels,
            animator,
            cell_levels: vec![None; group.cells().len()],
            singles: Vec::with_capacity(group.cells().len() + 1),
        }
    }

    pub fn instances<'a>(&'a self, group: &'a Group) -> &'a [Instance] {
        self.animator.as_ref().map_or(&group.instances, |animator| &animator.instances)
    }

    pub fn forget(&mut self) {
        self.levels.fill(LevelState::default());
        self.cell_levels.fill(None);
    }

    pub fn swap_levels(&mut self) {
        std::mem::swap(&mut self.levels, &mut self.previous);
    }

    /// On `entering` the timeline, nothing fades.
    pub fn choose_levels(&mut self, group: &Group, view: &View, entering: bool) {
        self.swap_levels();
        let Self { levels, previous, animator, cell_levels, singles, .. } = self;
        singles.clear();
        if group.cells().is_empty() {
            singles.push(0..levels.len());
        }
        for (cell, shared) in group.cells().iter().zip(cell_levels) {
            let span = cell.instances.clone();
            let before = shared.unwrap_or_else(|| previous[span.start].level);
            let level = cell.level_after(before, group, view);
            let is_settled = |state: &LevelState| *state == LevelState::settled(before);
            let is_steady = level == Some(before)
                && (shared.is_some() || previous[span.clone()].iter().all(is_settled));
            let level = level.filter(|_| is_steady || entering);
            match level {
                Some(level) if shared.is_none() => {
                    levels[span.clone()].fill(LevelState::settled(level));
                    previous[span].fill(LevelState::settled(level));
                }
                Some(_) => {}
                None => singles.push(span),
            }
            *shared = level;
        }

        let instances = animator.as_ref().map_or(&group.instances, |animator| &animator.instances);
        let anchors = group.lod_anchors().map_or(instances, |anchors| &anchors.instances);
        let fades = group.fade > 0 && !entering;
        for span in singles {
            let states = levels[span.clone()].iter_mut().zip(&previous[span.clone()]);
            for (anchor, (state, previous)) in anchors[span.clone()].iter().zip(states) {
                let wanted = group.levels.level_at(group.remoteness(anchor, view), previous.level);
                *state =
                    if fades { previous.next(wanted, group) } else { LevelState::settled(wanted) };
            }
        }
    }

    pub fn cull(&mut self, group: &Group, frustums: &Frustums) {
        match &self.animator {
            Some(animator) if group.culling.is_on() => {
                animator.cull(frustums, &mut self.visibility)
            }
            _ => {
                for span in &self.singles {
                    cull_static(group, span.clone(), frustums, &mut self.visibility);
                }
            }
        }
    }

    fn singles(&self) -> impl Iterator<Item = usize> {
        self.singles.iter().cloned().flatten()
    }

    pub fn count(&self, list: &mut DrawList) {
        let activity = &mut list.activity;
        self.singles().for_each(|at| {
            let (level, in_view) = (self.levels[at].level, self.visibility[at].in_view);
            activity.levels.0[usize::from(level)] += u32::from(in_view);
            activity.culled += u32::from(!in_view);
            activity.switches += u32::from(in_view && level != self.previous[at].level);
        });
    }

    /// Lists the single instances that `viewer` sees, if the frame has that viewer.
    pub fn list(
        &self,
        index: usize,
        group: &Group,
        viewer: Viewer,
        keys: &mut Vec<SortKey>,
        list: &mut DrawList,
    ) {
        let eye = match (viewer, list.shadow) {
            (Viewer::Camera, _) => list.view.eye,
            (Viewer::Sun, Some(shadow)) => shadow.view.eye,
            (Viewer::Sun, None) => return,
        };
        let instances = self.instances(group);
        keys.clear();
        self.singles().filter(|at| self.visibility[*at].to(viewer)).for_each(|at| {
            let (state, distance) = (self.levels[at], instances[at].position.distance_squared(eye));
            state.layers(at).for_each(|layer| {
                if let Some(shape) = group.shape(layer.level) {
                    keys.push(SortKey::new(shape, state.is_fading(), distance, layer));
                }
            });
        });
        let instance = |key: SortKey| {
            let (body, is_leaving) = key.body();
            let share = if group.fade > 0 { self.levels[body].share(group) } else { 1.0 };
            let pose =
                self.animator.as_ref().map_or(0, |animator| animator.first_bone(body, is_leaving));
            Instance { pose, fade: if is_leaving { -share } else { share }, ..instances[body] }
        };
        list.add(index, keys, instance, viewer);
    }

    /// Culls, counts and lists the cells that have one level. Only one at the edge of the view is taken apart.
    pub fn list_cells(
        &mut self,
        index: usize,
        group: &Group,
        frustums: &Frustums,
        list: &mut DrawList,
    ) {
        for (at, (cell, level)) in group.cells().iter().zip(&self.cell_levels).enumerate() {
            let Some(level) = *level else { continue };
            let (span, whole) = (cell.instances.clone(), cell.visibility(group, frustums));
            match whole {
                Some(whole) => self.visibility[span.clone()].fill(whole),
                None => cull_static(group, span.clone(), frustums, &mut self.visibility),
            }
            let members = group.instances[span.clone()].iter().zip(&self.visibility[span.clone()]);
            let seen_by = |viewer| members.clone().filter(move |(_, seen)| seen.to(viewer));
            let in_view = match whole {
                Some(whole) if whole.in_view => span.len(),
                Some(_) => 0,
                None => seen_by(Viewer::Camera).count(),
            };
            list.activity.levels.0[usize::from(level)] += in_view as u32;
            list.activity.culled += (span.len() - in_view) as u32;

            let Some(shape) = group.shape(level) else { continue };
            let distance = cell.center.distance_squared(list.view.eye);
            for viewer in [Viewer::Camera, Viewer::Sun] {
                let Range { start, end } = match whole {
                    Some(whole) if whole.to(viewer) => span.clone(),
                    Some(_) => continue,
                    None => {
                        let start = list.instances.len();
                        list.instances.extend(seen_by(viewer).map(|(member, _)| member));
                        start..list.instances.len()
                    }
                };
                let batch = Batch::new(index, shape, start as u32..end as u32, distance);
                list.push_cell(Batch { is_resident: whole.is_some(), ..batch }, at as u32, viewer);
            }
        }
    }
}

/// Frustum culling of the instances in `span`, where they were placed.
fn cull_static(group: &Group, span: Range<usize>, frustums: &Frustums, all: &mut [Visibility]) {
    if !group.culling.is_on() {
        return all[span].fill(frustums.everything());
    }
    let bounds = group.bounds();
    for (instance, visibility) in group.instances[span.clone()].iter().zip(&mut all[span]) {
        *visibility = frustums.of_sphere(instance.middle(bounds), group.radius * instance.scale);
    }
}
