use std::collections::BTreeSet;

use super::super::*;
use super::variant;
use crate::asset::rig::Skinning;
use crate::record::Activity;

/// The shipped crowd with every technique, and overrides.
pub fn crowd(overrides: &[&str]) -> Scene {
    variant(include_str!("../../../experiments/crowd.toml"), 5, overrides)
}

fn activity(scene: &Scene) -> Vec<Activity> {
    let mut player = Player::new(scene);
    (0..scene.frames).map(|_| player.advance(scene).activity).collect()
}

const ONE_WALKER: &str = "groups.bots={ count = 1, jitter = 0, animation = { clip = \"Walk\", speed = [1, 1], phase = [0, 0] } }";

#[test]
fn a_frame_has_the_same_poses_and_work_however_it_is_reached() {
    for interpolate in ["false", "true"] {
        let scene = crowd(&[
            "camera.orbit={ radius = 14, height = 2, speed = 120 }",
            &format!("groups.bots.animation.interpolate={interpolate}"),
        ]);
        let drawn = |list: &DrawList| -> (_, _, Vec<Skinning>) {
            (
                list.instances.clone(),
                list.activity,
                list.poses.palettes().flatten().copied().collect(),
            )
        };
        let mut player = Player::new(&scene);
        let in_order: Vec<_> = (0..scene.frames).map(|_| drawn(player.advance(&scene))).collect();
        assert!(in_order.iter().any(|(_, activity, _)| activity.switches > 0));
        for frame in [70, 3, 3, 119, 0, 41, 42, 44] {
            assert!(drawn(player.list_at(&scene, frame)) == in_order[frame as usize], "{frame}");
        }
    }
}

#[test]
fn bodies_take_turns_so_that_frames_stay_even() {
    let far = activity(&crowd(&[
        "groups.bots={ count = 100, lod.level = 3, culling = false, animation.clip = \"Walk\" }",
    ]));
    assert_eq!(BTreeSet::from_iter(far.iter().map(|frame| frame.joints)), [25 * 22].into());
}

#[test]
fn each_technique_has_a_switch_of_its_own() {
    let work = |keys: &str| {
        let scene =
            crowd(&[ONE_WALKER, "camera.eye=[0, 2, -60]", &format!("groups.bots={{ {keys} }}")]);
        let joints = activity(&scene)[..4].iter().map(|frame| frame.joints).sum::<u32>();
        let level =
            &scene.groups[0].model.levels[scene.groups[0].mesh(scene.groups[0].levels.coarsest())];
        (level.triangle_count() > 10_000, level.bones.len(), joints)
    };
    let full = "animation.lod = \"full\"";
    assert_eq!(
        work(&format!("lod = {{ mesh = false, bones = false }}, {full}")),
        (true, 61, 4 * 62)
    );
    assert_eq!(work(&format!("lod.bones = false, {full}")), (false, 61, 4 * 62));
    assert_eq!(work(&format!("lod.mesh = false, {full}")), (true, 21, 4 * 22));
    assert_eq!(work("lod = { mesh = false, bones = false }"), (true, 61, 22));
    assert_eq!(work("lod.level = 1"), (false, 61, 2 * 22));
    assert_eq!(work("lod = false"), (true, 61, 4 * 62));
}

#[test]
fn a_body_out_of_sight_costs_no_joint_and_still_walks_and_fires_its_events() {
    let scene = crowd(&[
        ONE_WALKER,
        "camera={ eye = [30, 2, 30], target = [60, 2, 60] }",
        "render.duration=3.1",
    ]);
    let frames = activity(&scene);
    assert!(frames.iter().all(|frame| (frame.joints, frame.culled) == (0, 1)));
    let fired = (0..).zip(&frames).filter(|(_, frame)| frame.events > 0).map(|(frame, _)| frame);
    assert_eq!(Vec::from_iter(fired), [0, 30, 60, 90, 120, 150, 180]);
}

#[test]
fn a_held_body_moves_a_little_in_every_frame_and_stays_on_the_ground() {
    let scene = crowd(&[ONE_WALKER, "groups.bots={ lod.level = 3, scale = [1, 1] }"]);
    let (mut player, terrain) = (Player::new(&scene), scene.terrain.as_ref().unwrap());
    let places: Vec<_> =
        (0..scene.frames).map(|_| player.advance(&scene).instances[0].position).collect();
    for pair in places.windows(2) {
        assert!(((pair[1] - pair[0]).with_y(0.0).length() - 1.3 / 60.0).abs() < 1e-4);
        let ground = terrain
            .height([pair[1].x, pair[1].z].map(f64::from).into(), crate::experiment::Anchor::Mesh);
        assert!((f64::from(pair[1].y) - ground).abs() < 1e-5);
    }
}

#[test]
fn a_walker_stops_at_the_edge_of_the_ground() {
    let scene = crowd(&[ONE_WALKER, "terrain.size=2", "groups.bots.culling=false"]);
    let [late, end] =
        [90, 119].map(|frame| Player::new(&scene).list_at(&scene, frame).instances[0].position);
    assert!(late == end && (0.97..=1.0).contains(&end.x.abs().max(end.z.abs())), "{end}");
}

#[test]
fn clips_are_dealt_in_equal_shares_with_phases_from_the_seed() {
    let bodies = |seed| crowd(&[seed]).groups[0].crowd().unwrap().bodies.clone();
    let shares =
        [0, 1, 2, 3].map(|clip| bodies("seed=1").iter().filter(|body| body.clip == clip).count());
    assert_eq!(shares, [4, 4, 4, 12]);
    let clocks = |seed| Vec::from_iter(bodies(seed).iter().map(|body| body.clock(7)));
    assert!(clocks("seed=1") == clocks("seed=1") && clocks("seed=1") != clocks("seed=2"));
}

#[test]
fn interpolation_cuts_the_joint_error_of_held_poses_and_full_rate_has_none() {
    let error = |keys: &str| {
        let scene = crowd(&[
            ONE_WALKER,
            "camera.eye=[0, 2, -8]",
            "groups.bots.lod={ level = 2, bones = false }",
            keys,
        ]);
        crowd_evidence(&scene).unwrap().joint_error.unwrap().mean
    };
    let [full, held, blended] = ["lod=full", "interpolate=false", "interpolate=true"]
        .map(|key| error(&format!("groups.bots.animation.{key}")));
    assert!(full == 0.0 && held > 0.5 && blended < held / 2.0, "{full}, {held} and {blended}");
}

#[test]
fn a_wobbling_camera_makes_a_body_flicker_only_without_hysteresis() {
    let keys = (0..20).map(|key| {
        format!(
            "{{ time = {}, eye = [0, 1, {}] }}",
            f64::from(key) / 10.0,
            [9.9, 10.1][key as usize % 2]
        )
    });
    let wobble = format!("camera.keys=[{}]", Vec::from_iter(keys).join(", "));
    let flickers = |hysteresis| {
        let body = "groups.bots={ count = 1, jitter = 0, animation.clip = \"Idle\", lod.distances = [10] }";
        crowd_evidence(&crowd(&[body, &wobble, hysteresis])).unwrap().flickers.value
    };
    assert_eq!(
        [flickers("groups.bots.lod.hysteresis=1.25"), flickers("groups.bots.lod.hysteresis=1")],
        [0, 18]
    );
}

#[test]
fn slow_clocks_lose_the_frames_in_which_a_pose_is_held_and_no_others() {
    let lost = |level| {
        let drift = crowd_evidence(&crowd(&[ONE_WALKER, level])).unwrap().drift;
        [drift.value.seconds, drift.control.seconds].map(|seconds| (seconds * 60.0).round())
    };
    assert_eq!(lost("groups.bots.lod.level=0"), [0.0, 0.0]);
    assert_eq!(lost("groups.bots.lod.level=1"), [0.0, 60.0]);
    assert_eq!(lost("groups.bots.lod.level=3"), [0.0, 90.0]);
}
