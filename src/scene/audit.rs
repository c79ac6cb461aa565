//! Plays a crowd beside changed copies of it, for the checks and their controls. No GPU.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec4Swizzles};

use super::choice::Layer;
use super::sight::Sight;
use super::{CameraPath, Culling, Group, Instance, Player, Scene, Shape, View};
use crate::experiment::{Camera, CameraKey, FRAME_RATE};
use crate::record::{CrowdEvidence, Drift, JointError, Planted};

/// Joint error is taken in as many frames as hold about this many bodies in all.
const BODIES_COMPARED: usize = 300_000;
const MOST_SWAPPED_TRIANGLES: usize = 5_000_000;
/// A body flickers if it switches back within this many frames, and this share of its distance.
const FLICKER_FRAMES: u32 = 15;
const FLICKER_SHARE: f32 = 0.01;
/// The camera of the probe swings this far to each side of a threshold, for this many frames.
const WOBBLE: f64 = 0.004;
const WOBBLES: u32 = 12;

impl Scene {
    pub fn with_culling(&self, culling: Culling) -> Self {
        self.with_groups(|group| {
            if group.culling == Culling::On {
                group.culling = culling;
                group.sifts &= culling == Culling::On;
            }
        })
    }

    /// See [`Scene::swap_at`]. Level 0 is then a mesh in any case.
    pub fn with_swap_at(&self, frame: u32) -> Self {
        let view = self.view(frame);
        let hard = self.with_groups(|group| {
            keep_nearest(group, &view);
            group.fade = 0;
            group.impostor.iter_mut().for_each(|card| card.from_level = card.from_level.max(1));
        });
        Self { swap_at: Some(frame), ..hard }
    }

    /// Copies whose camera has one instance half in view in the last frame, where bounds that are
    /// too tight lose it: at the left edge and at the right, for each group that is culled.
    pub fn edge_probes(&self) -> impl Iterator<Item = Self> {
        let mut player = Player::new(self);
        let eye = player.list_at(self, self.frames - 1).view.eye;
        let mut cameras = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            let ends = player.instances(self, index).iter().zip(&group.instances);
            let walks = ends.map(|(end, start)| (end, end.position - start.position));
            // The one that has walked furthest, and among those that stand still, the nearest.
            let chosen = walks.max_by(|(a, a_walk), (b, b_walk)| {
                let nearer = b.position.distance(eye).total_cmp(&a.position.distance(eye));
                a_walk.length().total_cmp(&b_walk.length()).then(nearer)
            });
            if let Some((instance, walk)) = chosen.filter(|_| group.culling != Culling::Off) {
                let towards_eye = (eye - instance.position).with_y(0.0).normalize_or(Vec3::Z);
                let from = walk.cross(Vec3::Y).normalize_or(towards_eye);
                cameras
                    .extend([-1.0, 1.0].map(|side| self.edge_camera(group, instance, from, side)));
            }
        }
        cameras.into_iter().map(|camera| Self { camera, ..self.clone() })
    }

    /// It stands level with `instance`, in the direction `from`, and has its middle just outside
    /// one `side` of the picture.
    fn edge_camera(&self, group: &Group, instance: &Instance, from: Vec3, side: f32) -> CameraPath {
        let radius = group.radius() * instance.scale;
        let middle = instance.position + Vec3::Y * group.bounds().middle() * instance.scale;
        let eye = middle + from * 4.0 * radius;
        let (fov, aspect) = (Camera::default().fov, self.size[0] as f32 / self.size[1] as f32);
        let to_edge = libm::atanf(libm::tanf(fov.to_radians() as f32 / 2.0) * aspect);
        let forward = Quat::from_rotation_y(side * to_edge * 1.01) * -from;
        CameraPath::new(&Camera {
            eye: Some(eye.as_dvec3().into()),
            target: Some((eye + forward * radius).as_dvec3().into()),
            near: Some(f64::from(radius) / 10.0),
            ..Camera::default()
        })
    }

    fn with_groups(&self, change: impl FnMut(&mut Group)) -> Self {
        let mut scene = self.clone();
        scene.groups.iter_mut().for_each(change);
        scene
    }

    /// `None` if nothing is animated.
    pub fn audit_crowds(&self) -> Option<CrowdEvidence> {
        let mut crowds = self.clone();
        crowds.covers.clear();
        crowds.groups.retain(|group| group.crowd.is_some());
        if crowds.groups.is_empty() {
            return None;
        }
        let stopping = crowds.with_groups(|group| {
            group.crowd.iter_mut().for_each(|crowd| Arc::make_mut(crowd).clocks_stop = true)
        });
        let slack = crowds.with_groups(|group| group.levels = group.levels.without_hysteresis());
        // With no hysteresis of its own, a group would fail the probe whatever its camera does.
        let probed = |scene: &Scene| -> u64 {
            let pairs = scene.groups.iter().zip(&crowds.groups);
            pairs
                .filter(|(_, own)| own.levels.has_hysteresis())
                .flat_map(|(group, _)| wobbles(scene, group))
                .map(|probe| flickers(&probe))
                .sum()
        };
        Some(CrowdEvidence {
            drift: Planted { value: drift(&crowds), control: drift(&stopping) },
            flickers: Planted {
                value: flickers(&crowds) + probed(&crowds),
                control: flickers(&slack) + probed(&slack),
            },
            joint_error: joint_error(&crowds),
            events: event_totals(&crowds),
        })
    }
}

/// Leaves a group no more instances than can be drawn at full detail, and those the nearest in view.
fn keep_nearest(group: &mut Group, view: &View) {
    let most = MOST_SWAPPED_TRIANGLES.div_ceil(group.model.levels[0].triangle_count());
    if group.instances.len() > most && group.crowd.is_none() && group.judges.is_none() {
        let (sight, radius) = (Sight::new(view, None), group.radius());
        group.instances.select_nth_unstable_by_key(most, |Instance { position, scale, .. }| {
            (
                !sight.of_sphere(*position, radius * scale).in_view,
                position.distance_squared(view.eye).to_bits(),
            )
        });
        group.instances.truncate(most);
        group.cells.clear();
    }
}

/// How far clocks, events and places get from those of the same crowd at full rate.
fn drift(scene: &Scene) -> Drift {
    let exact = scene.with_groups(|group| {
        group.crowd.iter_mut().for_each(|crowd| Arc::make_mut(crowd).intervals.fill(1));
    });
    let (mut ours, mut theirs, mut drift) =
        (Player::new(scene), Player::new(&exact), Drift::default());
    for _ in 0..scene.frames {
        ours.step(scene);
        theirs.step(&exact);
        for (group, (ours, theirs)) in
            scene.groups.iter().zip(ours.state().0.iter().zip(theirs.state().0))
        {
            let (Some(crowd), Some(ours), Some(theirs)) =
                (&group.crowd, &ours.animator, &theirs.animator)
            else {
                continue;
            };
            drift.events += ours
                .fired
                .iter()
                .zip(&theirs.fired)
                .map(|(a, b)| u64::from(a.abs_diff(*b)))
                .sum::<u64>();
            for (index, body) in crowd.bodies.iter().enumerate() {
                let seconds =
                    body.clock(ours.clocks[index].ticks) - body.clock(theirs.clocks[index].ticks);
                drift.seconds = drift.seconds.max(seconds.abs());
                let way = ours.instances[index].position.distance(theirs.instances[index].position);
                drift.distance = drift.distance.max(way.into());
            }
        }
    }
    drift
}

fn event_totals(scene: &Scene) -> BTreeMap<String, u64> {
    let (mut player, mut totals) = (Player::new(scene), BTreeMap::new());
    for _ in 0..scene.frames {
        player.step(scene);
        for (group, state) in scene.groups.iter().zip(player.state().0) {
            let fired = group
                .crowd
                .iter()
                .zip(&state.animator)
                .flat_map(|(crowd, animator)| crowd.events.iter().zip(&animator.fired));
            fired.for_each(|(name, count)| {
                *totals.entry(name.to_string()).or_default() += u64::from(*count)
            });
        }
    }
    totals
}

fn flickers(scene: &Scene) -> u64 {
    // For each body's last switch: the level that it left, the frame, and its remoteness.
    let mut switches: Vec<Vec<Option<(u8, u32, f32)>>> =
        scene.groups.iter().map(|group| vec![None; group.instances.len()]).collect();
    let (mut player, mut flickers) = (Player::new(scene), 0);
    for frame in 0..scene.frames {
        player.step(scene);
        let (states, list) = player.state();
        for ((group, state), switches) in scene.groups.iter().zip(states).zip(&mut switches) {
            let bodies =
                state.choices.iter().zip(&state.previous).zip(state.instances(group)).zip(switches);
            for (((choice, previous), instance), last) in
                bodies.filter(|(((now, then), _), _)| now.level != then.level)
            {
                let remoteness = group.remoteness(instance, &list.view);
                flickers +=
                    u64::from(last.replace((previous.level, frame, remoteness)).is_some_and(
                        |(left, then, there)| {
                            left == choice.level
                                && frame - then <= FLICKER_FRAMES
                                && (remoteness / there).max(there / remoteness)
                                    < 1.0 + FLICKER_SHARE
                        },
                    ));
            }
        }
    }
    flickers
}

/// For each threshold of a group, a scene of one of its bodies and a camera that wobbles about it.
fn wobbles<'a>(scene: &'a Scene, group: &'a Group) -> impl Iterator<Item = Scene> + 'a {
    let lone =
        Group { instances: vec![Instance::AT_ORIGIN], crowd: None, fade: 0, ..group.clone() };
    let target = [0.0, group.model.bounds.middle().into(), 0.0];
    let camera = move |distances: &mut dyn Iterator<Item = f64>| {
        let keys = (0..).zip(distances).map(|(frame, distance)| CameraKey {
            time: f64::from(frame) / FRAME_RATE,
            eye: [0.0, target[1], distance],
            target: Some(target),
            fov: Some(Camera::default().fov),
        });
        CameraPath::new(&Camera {
            keys: Some(keys.collect()),
            near: Some(0.1),
            ..Camera::default()
        })
    };
    let unit =
        lone.remoteness(&Instance::AT_ORIGIN, &camera(&mut [1.0].into_iter()).view(0.0, 1.0));
    group.levels.starts().iter().map(move |start| {
        let sides = [1.0 - WOBBLE, 1.0 + WOBBLE].into_iter().cycle().take(WOBBLES as usize);
        let camera = camera(&mut sides.map(|side| side * f64::from(start / unit)));
        Scene::of(scene.size, WOBBLES, camera, vec![lone.clone()])
    })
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
        for index in 0..scene.groups.len() {
            for [exact, drawn] in joint_pairs(scene, index, &player) {
                let shown = on_screen(exact)
                    .filter(|at| at.abs().max_element() <= 1.0)
                    .zip(on_screen(drawn));
                let Some(error) =
                    shown.map(|(exact, drawn)| f64::from(((exact - drawn) * half).length()))
                else {
                    continue;
                };
                (sum, count, max) = (sum + error, count + 1, max.max(error));
            }
        }
    }
    (count > 0).then(|| JointError { mean: sum / count as f64, max })
}

/// Each joint of each mesh in view: where it should be, and where the level that is drawn has it.
fn joint_pairs(scene: &Scene, group: usize, player: &Player) -> Vec<[Vec3; 2]> {
    let (states, list) = player.state();
    let (state, group) = (&states[group], &scene.groups[group]);
    let (Some(crowd), Some(animator)) = (&group.crowd, &state.animator) else { return Vec::new() };
    let (rig, finest) = (group.rig(), &group.model.levels[0].bones);
    let pivots: Vec<Vec3> =
        finest.iter().map(|bone| rig.bones[usize::from(*bone)].pivot()).collect();
    let stand_ins =
        group.model.levels.iter().map(|level| {
            Vec::from_iter(finest.iter().map(|bone| {
                rig.heirs(*bone).find_map(|heir| level.bones.binary_search(&heir).ok())
            }))
        });
    let stand_ins: Vec<Vec<Option<usize>>> = stand_ins.collect();

    let mut pairs = Vec::new();
    for (index, body) in
        crowd.bodies.iter().enumerate().filter(|(index, _)| state.seen[*index].in_view)
    {
        let (level, instance, act) =
            (state.choices[index].level, &animator.instances[index], &crowd.acts[body.act]);
        let Some(Shape::Mesh(mesh)) = group.shape(level) else { continue };
        let exact =
            act.exact.palette(rig, act.gait.lap(body.clock(animator.clocks[index].ticks)).1);
        let drawn =
            animator.matrices(group, Layer { body: index, level, is_leaving: false }, &list.poses);
        let joints = exact[act.exact.weight_entries()..]
            .iter()
            .zip(&stand_ins[usize::from(mesh)])
            .zip(&pivots);
        pairs.extend(joints.filter_map(|((exact, stand_in), pivot)| {
            Some(
                [exact, &drawn[(*stand_in)?]]
                    .map(|matrix| instance.position + instance.vector(matrix.point(*pivot))),
            )
        }));
    }
    pairs
}
