//! Plays a scene's crowds beside changed copies of them, for the checks and their controls.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4Swizzles};

use super::animator::Animator;
use super::fade::FadeLayer;
use super::state::GroupState;
use super::{Group, GroupKind, Player, Poses, Scene, Shape, faults, probes};
use crate::asset::Level;
use crate::record::{CrowdEvidence, Drift, JointError, Planted};

/// Joint error is taken in as many frames as hold about this many bodies in all.
const BODIES_COMPARED: usize = 300_000;
/// A body flickers if it switches back within this many frames, and this share of its distance.
const FLICKER_FRAMES: u32 = 15;
const FLICKER_SHARE: f32 = 0.01;

/// `None` if nothing is animated.
pub fn crowd_evidence(scene: &Scene) -> Option<CrowdEvidence> {
    let groups = Vec::from_iter(scene.groups.iter().filter(|of| of.crowd().is_some()).cloned());
    if groups.is_empty() {
        return None;
    }
    let crowds = Scene { groups, ground_colors: Vec::new(), ..scene.clone() };
    let full_rate = crowds.with_groups(|group| {
        if let GroupKind::Crowd(crowd) = &mut group.kind {
            Arc::make_mut(crowd).intervals.fill(1);
        }
    });
    let all_flickers = |scene: &Scene| {
        // With no hysteresis of its own, a group would fail the probe whatever its camera does.
        let pairs = scene.groups.iter().zip(&crowds.groups);
        let probed = pairs.filter(|(_, own)| own.levels.has_hysteresis());
        let probes = probed.flat_map(|(group, _)| probes::at_thresholds(scene.size, group));
        flickers(scene) + probes.map(|probe| flickers(&probe)).sum::<u64>()
    };
    Some(CrowdEvidence {
        drift: Planted {
            value: drift(&crowds, &full_rate),
            control: drift(&faults::with_slow_clocks(&crowds), &full_rate),
        },
        flickers: Planted {
            value: all_flickers(&crowds),
            control: all_flickers(&faults::without_hysteresis(&crowds)),
        },
        joint_error: joint_error(&crowds),
        events: event_totals(&crowds),
    })
}

fn animators(player: &Player) -> impl Iterator<Item = &Animator> {
    player.groups.iter().flat_map(|state| &state.animator)
}

/// How far clocks, events and places get from those of `exact`.
fn drift(scene: &Scene, exact: &Scene) -> Drift {
    let (mut ours, mut theirs, mut drift) =
        (Player::new(scene), Player::new(exact), Drift::default());
    for _ in 0..scene.frames {
        ours.step(scene);
        theirs.step(exact);
        for (ours, theirs) in animators(&ours).zip(animators(&theirs)) {
            for (ours, theirs) in ours.fired.iter().zip(&theirs.fired) {
                drift.events += u64::from(ours.abs_diff(*theirs));
            }
            for body in 0..ours.instances.len() {
                let clock = |of: &Animator| of.crowd.bodies[body].clock(of.clocks[body].ticks);
                drift.seconds = drift.seconds.max((clock(ours) - clock(theirs)).abs());
                let apart = ours.instances[body].position.distance(theirs.instances[body].position);
                drift.distance = drift.distance.max(apart.into());
            }
        }
    }
    drift
}

fn event_totals(scene: &Scene) -> BTreeMap<String, u64> {
    let (mut player, mut totals) = (Player::new(scene), BTreeMap::new());
    for _ in 0..scene.frames {
        player.step(scene);
        for (name, count) in animators(&player).flat_map(|of| of.crowd.events.iter().zip(&of.fired))
        {
            *totals.entry(name.to_string()).or_default() += u64::from(*count);
        }
    }
    totals
}

fn flickers(scene: &Scene) -> u64 {
    // For each group's body, its last switch: the level that it left, the frame, and its remoteness.
    let mut switches = BTreeMap::new();
    let (mut player, mut flickers) = (Player::new(scene), 0);
    for frame in 0..scene.frames {
        player.step(scene);
        for (index, (group, state)) in scene.groups.iter().zip(&player.groups).enumerate() {
            for (body, instance) in state.instances(group).iter().enumerate() {
                let (from, to) = (state.previous[body].level, state.levels[body].level);
                if from == to {
                    continue;
                }
                let here = group.remoteness(instance, &player.list.view);
                if let Some((left, then, there)) =
                    switches.insert((index, body), (from, frame, here))
                    && left == to
                    && frame - then <= FLICKER_FRAMES
                    && (here / there).max(there / here) < 1.0 + FLICKER_SHARE
                {
                    flickers += 1;
                }
            }
        }
    }
    flickers
}

/// How far the joints in the picture are from where every track, in every frame, would put them.
fn joint_error(scene: &Scene) -> Option<JointError> {
    // An odd step meets every phase of the usual intervals.
    let step = (scene.frames as usize * scene.instance_count()).div_ceil(BODIES_COMPARED) | 1;
    let (mut player, mut sum, mut count, mut max) = (Player::new(scene), 0.0, 0u64, 0.0f64);
    let half = Vec2::from(scene.size.map(|side| side as f32 / 2.0));
    for frame in (0..scene.frames).step_by(step) {
        let view = player.list_at(scene, frame).view;
        let on_screen = |point: Vec3| {
            let clip = view.clip_from_world * point.extend(1.0);
            (clip.z <= clip.w).then(|| clip.xy() / clip.w)
        };
        let groups = scene.groups.iter().zip(&player.groups);
        for pair in groups.flat_map(|(group, state)| joint_pairs(group, state, &player.list.poses))
        {
            if let [Some(exact), Some(drawn)] = pair.map(on_screen)
                && exact.abs().max_element() <= 1.0
            {
                let error = f64::from(((exact - drawn) * half).length());
                (sum, count, max) = (sum + error, count + 1, max.max(error));
            }
        }
    }
    (count > 0).then(|| JointError { mean: sum / count as f64, max })
}

/// Each joint of each mesh in view: where it should be, and where the level that is drawn has it.
fn joint_pairs(group: &Group, state: &GroupState, poses: &Poses) -> Vec<[Vec3; 2]> {
    let Some(animator) = &state.animator else { return Vec::new() };
    let (crowd, rig, finest) = (&animator.crowd, &animator.crowd.rig, &group.model.levels[0].bones);
    let pivots = Vec::from_iter(finest.iter().map(|bone| rig.bones[usize::from(*bone)].pivot()));
    // For each level, which of its bones moves each bone of the finest.
    let remaps = |level: &Level| {
        let ancestor = |bone: &u16| {
            rig.bone_lineage(*bone).find_map(|ancestor| level.bones.binary_search(&ancestor).ok())
        };
        Vec::from_iter(finest.iter().map(ancestor))
    };
    let remaps = Vec::from_iter(group.model.levels.iter().map(remaps));

    let mut pairs = Vec::new();
    for body in (0..crowd.bodies.len()).filter(|body| state.visibility[*body].in_view) {
        let (level, instance) = (state.levels[body].level, &animator.instances[body]);
        let Some(Shape::Mesh(mesh)) = group.shape(level) else { continue };
        let poser = &crowd.clips[crowd.bodies[body].clip].exact;
        let exact = poser.palette(rig, crowd.lap(body, animator.clocks[body].ticks).1);
        let drawn = animator.matrices(FadeLayer { body, level, is_leaving: false }, poses);
        let joints = exact[poser.weight_entries()..].iter().zip(&remaps[usize::from(mesh)]);
        for ((exact, ancestor), pivot) in joints.zip(&pivots) {
            let Some(ancestor) = *ancestor else { continue };
            let points = [exact.point(*pivot), drawn[ancestor].point(*pivot)];
            pairs.push(points.map(|point| instance.position + instance.vector(point)));
        }
    }
    pairs
}
