//! Copies with a fault planted, which the checks' controls must catch. Each is made of ordinary
//! parts, so the code that plays and draws it is the code that is measured.

use std::sync::Arc;

use glam::Vec3A;

use super::frustums::Frustums;
use super::{DrawList, Group, GroupKind, Instance, LevelRule, Player, Scene, View};
use crate::experiment::Culling;

const MOST_SWAPPED_TRIANGLES: usize = 5_000_000;

/// Whatever is culled has bounds that are one point.
pub fn with_point_bounds(scene: &Scene) -> Scene {
    scene.with_groups(|group| {
        group.radius = 0.0;
        if group.culling == Culling::Aggressive {
            group.culling = Culling::Frustum;
        }
        if let GroupKind::Crowd(crowd) = &mut group.kind {
            let crowd = Arc::make_mut(crowd);
            crowd.clips.iter_mut().for_each(|clip| clip.reach = 0.0);
            // A body whose shadow shows is culled by its bones.
            for boxes in &mut crowd.boxes {
                boxes.truncate(1);
                boxes.iter_mut().for_each(|first| first.half = Vec3A::ZERO);
            }
        }
    })
}

/// One side of a swap of every instance in `frame`: all at full detail, or if it `has_swapped`, at
/// their coarsest.
pub fn with_swap(scene: &Scene, frame: u32, has_swapped: bool) -> Scene {
    let view = scene.view(frame);
    scene.with_groups(|group| {
        if let GroupKind::Static | GroupKind::Cells(_) = group.kind {
            keep_nearest(group, &view);
        }
        group.levels = LevelRule::Pinned(if has_swapped { group.levels.coarsest() } else { 0 });
        if let Some(cards) = &mut group.impostor {
            cards.from_level = cards.from_level.max(1);
        }
    })
}

/// Leaves no more instances than can be drawn at full detail, and those the nearest in view.
fn keep_nearest(group: &mut Group, view: &View) {
    let most = MOST_SWAPPED_TRIANGLES.div_ceil(group.model.levels[0].triangle_count());
    if group.instances.len() > most {
        let frustums = Frustums::new(view, None);
        group.instances.select_nth_unstable_by_key(most, |Instance { position, scale, .. }| {
            let is_hidden = !frustums.of_sphere(*position, group.radius * scale).in_view;
            (is_hidden, position.distance_squared(view.eye).to_bits())
        });
        group.instances.truncate(most);
        group.kind = GroupKind::Static;
    }
}

/// Over the timeline, each body's clock loses the frames in which its pose is held.
pub(super) fn with_slow_clocks(scene: &Scene) -> Scene {
    let (mut player, mut faulty) = (Player::new(scene), scene.clone());
    for frame in 0..scene.frames as i32 {
        player.step(scene);
        for (group, state) in faulty.groups.iter_mut().zip(&player.groups) {
            let (GroupKind::Crowd(slow), Some(animator)) = (&mut group.kind, &state.animator)
            else {
                continue;
            };
            let bodies = Arc::make_mut(slow).bodies.iter_mut().zip(&animator.crowd.bodies);
            for ((slow, body), state) in bodies.zip(&state.previous) {
                if animator.crowd.since_turn(body, state.level, frame) > 0 {
                    let loss = body.step / f64::from(scene.frames);
                    (slow.start, slow.step) = (slow.start - loss, slow.step - loss);
                }
            }
        }
    }
    faulty
}

pub(super) fn without_hysteresis(scene: &Scene) -> Scene {
    scene.with_groups(|group| {
        if let LevelRule::Distance(rule) | LevelRule::ScreenHeight(rule) = &mut group.levels {
            rule.hysteresis = 1.0;
        }
    })
}

/// `None` if there is no instance to drop.
pub fn without_nearest_instance(list: &DrawList) -> Option<DrawList> {
    let mut list = list.clone();
    let batch = list.batches.first_mut().or(list.casters.first_mut())?;
    if batch.visible.next().is_none() {
        batch.instances.next();
    }
    if let Some(again) = list.blended.iter_mut().rfind(|again| again.draws_like(batch)) {
        again.instances.next_back();
    }
    Some(list)
}
