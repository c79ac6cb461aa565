use glam::{Quat, Vec3, Vec4, vec4};

use super::*;
use crate::asset::builtin;
use crate::experiment::{Builtin, Travel};

fn track(
    property: Property,
    interpolation: Interpolation,
    times: &[f32],
    values: &[Vec4],
) -> Track {
    Track {
        target: TrackTarget::Joint(0, property),
        interpolation,
        times: times.into(),
        values: values.into(),
    }
    .normalized()
}

#[test]
fn a_step_holds_until_the_next_key_and_the_ends_hold_for_ever() {
    let steps = track(
        Property::Translation,
        Interpolation::Step,
        &[1.0, 2.0, 3.0],
        &[Vec4::X, Vec4::Y, Vec4::Z],
    );
    assert_eq!(
        [0.0, 1.99, 2.0, 3.0, 9.0].map(|time| steps.value_at(time)),
        [Vec4::X, Vec4::X, Vec4::Y, Vec4::Z, Vec4::Z]
    );
}

#[test]
fn a_spline_scales_its_tangents_by_the_time_between_keys() {
    let values = [9.0, 1.0, 3.0, -1.0, 2.0, 9.0].map(|x| vec4(x, 0.0, 0.0, 0.0));
    let spline = track(Property::Translation, Interpolation::CubicSpline, &[1.0, 3.0], &values);
    // The formula of the glTF specification, appendix C, at t = 0.25.
    let expected = 0.84375 * 1.0 + 2.0 * 0.140625 * 3.0 + 0.15625 * 2.0 + 2.0 * 0.046875;
    assert_eq!([0.0, 1.5, 3.0].map(|time| spline.value_at(time).x), [1.0, expected, 2.0]);
    let peak = (0..100).map(|step| spline.value_at(1.0 + step as f32 / 50.0).x).fold(0.0, f32::max);
    assert!(peak > 2.0 && spline.hull().any(|point| point.x >= peak));
}

#[test]
fn rotations_turn_at_an_even_pace_and_the_short_way_round() {
    for degrees in [0.1, 5.0, 35.0, 37.0, 170.0] {
        let turn = |share: f32| Quat::from_rotation_y(f32::to_radians(degrees) * share);
        let rotation = track(
            Property::Rotation,
            Interpolation::Linear,
            &[0.0, 1.0],
            &[turn(0.0).into(), (-turn(1.0)).into()],
        );
        for share in [0.1, 0.3, 0.5, 0.8] {
            assert!(rotation.value_at(share).abs_diff_eq(turn(share).into(), 2e-5), "{degrees}°");
        }
    }
}

#[test]
fn the_bot_has_62_joints_and_keeps_22_without_its_fingers_toes_and_twists() {
    let bot = builtin::model(Builtin::Bot);
    let rig = bot.rig.as_ref().unwrap();
    assert_eq!(
        Vec::from_iter(rig.clips.iter().map(|clip| &clip.name)),
        ["Idle", "Walk", "Kneel", "Fall"]
    );
    let reduced = bot.switched(true, true, 3);
    let joints = reduced.levels.iter().map(|level| {
        rig.joints_moving(&level.bones).into_iter().filter(|is_used| *is_used).count()
    });
    assert_eq!(Vec::from_iter(joints), [62, 62, 22]);
    // Wrists and ankles are the lowest joints that have children.
    let kept_heights = rig
        .bones
        .iter()
        .zip(&rig.joints)
        .filter(|(_, joint)| !joint.is_minor)
        .map(|(bone, _)| bone.pivot().y);
    assert_eq!(kept_heights.filter(|y| [0.9, 0.09].contains(y)).count(), 4);
}

#[test]
fn the_bot_s_feet_stay_on_the_ground_and_do_not_slide() {
    let bot = builtin::model(Builtin::Bot);
    let rig = bot.rig.as_ref().unwrap();
    for clip in &rig.clips {
        for step in 0..20 {
            let posed = bot.levels[2].posed(rig, clip, clip.seconds * step as f32 / 20.0);
            let lowest = posed.positions().map(|at| at.y).fold(f32::MAX, f32::min);
            assert!((-0.045..0.02).contains(&lowest), "{} at {step}: {lowest}", clip.name);
        }
    }
    let walk = Gait::new(&bot, &rig.clips[1], Travel::Root);
    let by_feet = Gait::new(&bot, &walk.clip, Travel::Feet);
    assert!(
        walk.stride.abs_diff_eq([0.0, 1.3].into(), 1e-5)
            && by_feet.stride.abs_diff_eq(walk.stride, 0.03),
        "{}",
        by_feet.stride
    );
    for clip in [0, 2, 3] {
        assert!(!Gait::new(&bot, &rig.clips[clip], Travel::Feet).travels(), "{clip}");
    }
}

#[test]
fn bounds_hold_every_vertex_of_every_pose() {
    let bot = builtin::model(Builtin::Bot);
    let (rig, level) = (bot.rig.as_ref().unwrap(), &bot.levels[2]);
    let boxes = level.bone_boxes(rig);
    for clip in &rig.clips {
        let poser = Poser::new(rig, clip, &level.bones, true);
        for seconds in (0..12).map(|step| clip.seconds * step as f32 / 12.0) {
            let BoneBox { center, half } = BoneBox::around(&boxes, &poser.palette(rig, seconds));
            let [low, high] =
                crate::asset::bounding_box(level.posed(rig, clip, seconds).positions());
            let spare = (low - Vec3::from(center - half)).min(Vec3::from(center + half) - high);
            assert!(
                spare.min_element() > -1e-5 && spare.max_element() < 0.2,
                "{}: {spare}",
                clip.name
            );
            assert!(low.abs().max(high.abs()).length() < poser.reach(&boxes));
        }
    }
}
