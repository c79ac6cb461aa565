//! The bot's clips. Feet are placed and legs follow, so that nothing slides.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3};
use libm::{acosf, atan2f, cosf, sinf};

use super::skeleton::{Side, Skeleton};
use crate::asset::rig::{Clip, Interpolation, Property, Track, TrackTarget};

const KEYS_A_SECOND: f32 = 30.0;
/// Of two steps.
const STRIDE: f32 = 1.3;
/// The share of a lap for which a foot is on the ground.
const STANCE: f32 = 0.58;
const ANKLE: f32 = 0.09;

/// The pose at each share of a lap.
type Motion = fn(f32) -> Pose;

/// Angles are in radians, and a pitch leans forwards.
#[derive(Clone, Copy, Default)]
struct Pose {
    /// How far the root has gone.
    way: f32,
    hips: Vec3,
    pitch: f32,
    bow: f32,
    twist: f32,
    look: f32,
    sides: [Limbs; 2],
}

#[derive(Clone, Copy, Default)]
struct Limbs {
    /// Ahead of the root, and above the ground.
    ankle: Vec2,
    heel: f32,
    swing: f32,
    spread: f32,
    elbow: f32,
    grip: f32,
}

pub fn all(skeleton: &Skeleton) -> Vec<Clip> {
    let clips: [(_, _, Motion); 4] =
        [("Idle", 3.0, idle), ("Walk", 1.0, walk), ("Kneel", 3.0, kneel), ("Fall", 3.0, fall)];
    clips.map(|(name, seconds, pose)| bake(skeleton, name, seconds, pose)).into()
}

fn eased(from: f32, to: f32, at: f32) -> f32 {
    let t = ((at - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn idle(lap: f32) -> Pose {
    let (sway, breath) = (sinf(TAU * lap), sinf(2.0 * TAU * lap));
    let limbs = |sign: f32| Limbs {
        ankle: vec2(0.03 * sign, ANKLE),
        heel: 0.0,
        swing: 0.05 * sway * sign,
        spread: 0.02 * breath,
        elbow: 0.25 + 0.05 * breath,
        grip: 0.3 + 0.15 * sway,
    };
    Pose {
        hips: vec3(0.0, 0.945 + 0.006 * breath, 0.012 * sway),
        bow: 0.04 * breath,
        twist: 0.15 * sway,
        look: 0.5 * sway,
        sides: [1.0, -1.0].map(limbs),
        ..Pose::default()
    }
}

fn walk(lap: f32) -> Pose {
    let limbs = |start: f32| {
        let step = (lap + start).fract();
        let carried = ((step - STANCE) / (1.0 - STANCE)).max(0.0);
        let heel = 0.7 * (eased(0.36, 0.64, step) - eased(0.64, 0.92, step));
        let back = cosf(TAU * step);
        Limbs {
            // The heel rises about the toes, which carries the ankle up and ahead.
            ankle: vec2(
                STRIDE * (0.23 - step + eased(0.0, 1.0, carried))
                    + 0.12 * (1.0 - cosf(heel))
                    + 0.065 * sinf(heel),
                0.025 + 0.065 * cosf(heel) + 0.12 * sinf(heel) + 0.04 * sinf(PI * carried),
            ),
            heel,
            swing: -0.42 * back,
            spread: 0.03,
            elbow: 0.4 - 0.2 * back,
            grip: 0.45 + 0.15 * back,
        }
    };
    let turn = cosf(TAU * lap);
    Pose {
        way: STRIDE * lap,
        hips: vec3(0.0, 0.917 - 0.021 * cosf(2.0 * TAU * lap), 0.0),
        pitch: 0.04 + 0.01 * turn,
        bow: 0.04,
        twist: 0.2 * turn,
        look: -0.2 * turn,
        sides: [0.0, 0.5].map(limbs),
    }
}

fn kneel(lap: f32) -> Pose {
    let stepped = eased(0.0, 0.15, lap) - eased(0.85, 1.0, lap);
    let down = eased(0.08, 0.33, lap) - eased(0.67, 0.92, lap);
    let mut pose = idle(lap);
    pose.hips =
        pose.hips.lerp(vec3(0.0, 0.52, -0.38), down) - Vec3::Z * 0.1 * stepped * (1.0 - down);
    pose.hips.y -= 0.06 * stepped * (1.0 - down);
    (pose.pitch, pose.bow) = (0.15 * down, 0.35 * down);
    let [front, back] = &mut pose.sides;
    back.ankle = back.ankle.lerp(vec2(-0.35 - 0.4 * down, 0.17), stepped);
    back.heel = 1.2 * stepped;
    (front.swing, front.elbow) = (0.7 * down, front.elbow + 0.9 * down);
    pose
}

/// Backwards onto the ground, where it lies until it gets up again.
fn fall(lap: f32) -> Pose {
    let sat = eased(0.05, 0.27, lap) - eased(0.76, 1.0, lap);
    let flat = eased(0.12, 0.36, lap) - eased(0.64, 0.84, lap);
    let mut pose = idle(lap);
    pose.hips = pose.hips.lerp(vec3(0.0, 0.125, -0.5 - 0.26 * flat), sat);
    (pose.pitch, pose.bow) = (-FRAC_PI_2 * flat, 0.7 * (sat - flat));
    for limbs in &mut pose.sides {
        (limbs.heel, limbs.swing, limbs.spread) = (-0.9 * flat, 1.2 * (sat - flat), 1.1 * flat);
    }
    pose
}

fn bake(skeleton: &Skeleton, name: &str, seconds: f32, pose_at: Motion) -> Clip {
    let keys = (seconds * KEYS_A_SECOND) as u32;
    let times: Vec<f32> = (0..=keys).map(|key| key as f32 / KEYS_A_SECOND).collect();
    let poses: Vec<Pose> = times.iter().map(|time| pose_at(time / seconds)).collect();
    let turns: Vec<Vec<Quat>> = poses.iter().map(|pose| rotations(skeleton, pose)).collect();
    let track = |joint: usize, property, values: Vec<Vec4>| {
        Track {
            target: TrackTarget::Joint(joint, property),
            interpolation: Interpolation::Linear,
            times: times.clone(),
            values,
        }
        .normalized()
    };
    let moved = |joint: u16, place: fn(&Pose) -> Vec3| {
        track(
            joint.into(),
            Property::Translation,
            poses.iter().map(|pose| place(pose).extend(0.0)).collect(),
        )
    };
    let tracks = (0..skeleton.count())
        .map(|joint| {
            track(
                joint,
                Property::Rotation,
                turns.iter().map(|turns| turns[joint].into()).collect(),
            )
        })
        .chain([
            moved(skeleton.root, |pose| Vec3::Z * pose.way),
            moved(skeleton.hips, |pose| pose.hips),
        ]);
    Clip { name: name.into(), seconds, tracks: tracks.collect() }
}

fn rotations(skeleton: &Skeleton, pose: &Pose) -> Vec<Quat> {
    let (pitch, yaw, roll) = (Quat::from_rotation_x, Quat::from_rotation_y, Quat::from_rotation_z);
    let mut turns = vec![Quat::IDENTITY; skeleton.count()];
    let mut set = |joint: u16, turn: Quat| turns[usize::from(joint)] = turn;
    set(skeleton.hips, pitch(pose.pitch));
    skeleton
        .spine
        .into_iter()
        .for_each(|joint| set(joint, pitch(pose.bow / 4.0) * yaw(pose.twist / 4.0)));
    [skeleton.neck, skeleton.head].into_iter().for_each(|joint| set(joint, yaw(pose.look / 2.0)));
    for (side @ Side { sign, arm, leg, .. }, limbs) in skeleton.sides.iter().zip(&pose.sides) {
        set(side.clavicle, yaw(-0.12 * limbs.swing * sign));
        set(arm.upper, roll(limbs.spread * sign) * pitch(-limbs.swing));
        set(arm.lower, pitch(-limbs.elbow));
        set(arm.end, roll(-0.3 * limbs.grip * sign));
        side.fingers.as_flattened().iter().for_each(|joint| set(*joint, roll(-limbs.grip * sign)));

        let [thigh, shin] = reach(skeleton, side, pose, limbs.ankle);
        set(leg.upper, pitch(thigh - pose.pitch));
        set(leg.lower, pitch(shin - thigh));
        set(leg.end, pitch(limbs.heel - shin));
        set(side.toes, pitch(-limbs.heel.max(0.0)));
        for (limb, amount) in [(arm, limbs.swing), (leg, thigh)] {
            for (twist, end) in limb.twists.into_iter().zip([limb.lower, limb.end]) {
                let axis = (skeleton.place(end) - skeleton.place(twist)).normalize();
                set(twist, Quat::from_axis_angle(axis, 0.25 * amount * sign));
            }
        }
    }
    turns
}

/// The pitch of the thigh and of the shin that put the ankle at `ankle`, by the law of cosines.
fn reach(skeleton: &Skeleton, side: &Side, pose: &Pose, ankle: Vec2) -> [f32; 2] {
    let [top, knee, end] =
        [side.leg.upper, side.leg.lower, side.leg.end].map(|joint| skeleton.place(joint));
    let hip = pose.hips + Quat::from_rotation_x(pose.pitch) * (top - skeleton.place(skeleton.hips));
    let way = ankle - vec2(hip.z, hip.y);
    let (line, distance) = (atan2f(-way.x, -way.y), way.length());
    let (thigh, shin) = (top.distance(knee), knee.distance(end));
    let angle = |near: f32, far: f32| {
        acosf(
            ((near * near + distance * distance - far * far) / (2.0 * near * distance))
                .clamp(-1.0, 1.0),
        )
    };
    [line - angle(thigh, shin), line + angle(shin, thigh)]
}
