//! What an animated group plays, and which body plays what.

use glam::{DVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Group, Instance, Scene, Terrain};
use crate::asset::rig::{BoneBox, Gait, Interpolation, Poser, Rig};
use crate::experiment::{self, Anchor, Animation, AnimationLod, FRAME_RATE, Name};
use crate::random_stream;

/// Rounding, in sums over long chains, must not take a vertex out of its bounds.
pub(super) const SLACK: f32 = 1.001;
/// A clip loops smoothly if it ends within this share of the model's height from how it began.
const SEAM: f32 = 0.05;
/// At how many moments a body's way is searched for the edge of the ground.
const LOOKS_AHEAD: u32 = 256;

#[derive(Clone, Debug)]
pub struct Crowd {
    pub acts: Vec<Act>,
    pub bodies: Vec<Body>,
    /// For each level, how many frames a pose lasts.
    pub intervals: Vec<u32>,
    pub interpolate: bool,
    /// For each level of the model.
    pub boxes: Vec<Vec<BoneBox>>,
    pub events: Vec<Name>,
    /// See [`Rig::may_mirror`].
    pub may_mirror: bool,
    anchor: Anchor,
    /// A planted fault: clocks stop while poses are held.
    pub clocks_stop: bool,
}

/// One clip, ready for every level.
#[derive(Clone, Debug)]
pub struct Act {
    pub gait: Gait,
    pub posers: Vec<Poser>,
    /// Every track on every bone of the finest level.
    pub exact: Poser,
    /// How far from its origin a body gets in any pose: at any level, and at the finest.
    pub reach: f32,
    pub exact_reach: f32,
    /// Whether poses of one lap can be blended, and those of two.
    pub is_smooth: bool,
    pub loops_smoothly: bool,
    /// The time of each event, and its index in the crowd's.
    pub events: Vec<(f64, usize)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub act: usize,
    /// Its clock at frame 0, and what a frame adds to it.
    start: f64,
    step: f64,
    way_at_start: DVec2,
    /// How far above the ground it was placed.
    lift: f32,
    /// The last frame in which it moves.
    stops_at: i32,
    /// Which of the frames of an interval is its turn.
    pub turn: u32,
}

impl Body {
    #[inline]
    pub fn clock(&self, ticks: i32) -> f64 {
        self.start + self.step * f64::from(ticks)
    }
}

impl Crowd {
    /// `group` is complete but for this, and `scene` but for its groups.
    pub fn new(seed: u64, group: &Group, spec: &experiment::Group, scene: &Scene) -> Self {
        let (terrain, eye) = (scene.terrain.as_ref(), scene.view(0).eye);
        let animation = spec.animation.get().expect("it is animated");
        let boxes: Vec<_> =
            group.model.levels.iter().map(|level| level.bone_boxes(group.rig())).collect();
        let mut names: Vec<&String> = animation.clips().iter().collect();
        names.sort_unstable();
        names.dedup();
        let acts: Vec<_> =
            names.iter().map(|name| Act::new(group, animation, name, &boxes)).collect();

        let mut random = random_stream(seed, &format!("animation {}", group.name));
        let mut between = |[least, most]: [f64; 2]| least + (most - least) * random();
        let draws: Vec<[f64; 3]> = group
            .instances
            .iter()
            .map(|_| [[0.0, 1.0], animation.phase, animation.speed].map(&mut between))
            .collect();
        let deals = ranks(draws.iter().map(|[lot, ..]| *lot));
        // Bodies of one level are neighbours in distance, so this spreads each level's turns evenly.
        let turns = ranks(
            group
                .instances
                .iter()
                .map(|instance| (instance.position.distance(eye) / instance.scale).into()),
        );
        let bodies = group.instances.iter().enumerate().map(|(index, instance)| {
            let clip = &animation.clips()[deals[index] as usize % animation.clips().len()];
            let act = names.partition_point(|name| *name < clip);
            let ([_, phase, speed], gait) = (draws[index], &acts[act].gait);
            let start = phase * f64::from(gait.clip.seconds);
            let ground = terrain.map_or(0.0, |terrain| {
                terrain.height(instance.position.xz().as_dvec2(), spec.anchor)
            });
            Body {
                act,
                start,
                step: speed / FRAME_RATE,
                way_at_start: gait.way(start),
                lift: instance.position.y - ground as f32,
                stops_at: i32::MAX,
                turn: turns[index],
            }
        });
        let crowd = Self {
            bodies: bodies.collect(),
            intervals: (0..=group.levels.coarsest())
                .map(|level| animation.interval(level.into()))
                .collect(),
            interpolate: animation.interpolate,
            events: animation.events.iter().map(|event| event.name.clone()).collect(),
            may_mirror: group.rig().may_mirror(),
            anchor: spec.anchor,
            clocks_stop: false,
            acts,
            boxes,
        };
        crowd.stopping_at_edges(&group.instances, scene.frames, terrain)
    }

    /// The longest palette.
    pub fn entries(&self) -> usize {
        self.acts.iter().flat_map(|act| &act.posers).map(Poser::entries).max().unwrap_or(0)
    }

    /// What is kept for each level that a body shows: its palette, and the two that it is interpolated between.
    pub fn entries_held(&self) -> usize {
        self.entries() * if self.interpolate { 3 } else { 1 }
    }

    /// Where a body that was `placed` is after `ticks` frames.
    #[inline]
    pub fn position(
        &self,
        body: &Body,
        placed: &Instance,
        ticks: i32,
        terrain: Option<&Terrain>,
    ) -> Vec3 {
        self.walked(body, placed, ticks.min(body.stops_at), terrain).unwrap_or(placed.position)
    }

    /// `None` if there is no ground there.
    #[inline]
    fn walked(
        &self,
        body: &Body,
        placed: &Instance,
        ticks: i32,
        terrain: Option<&Terrain>,
    ) -> Option<Vec3> {
        let gait = &self.acts[body.act].gait;
        if !gait.travels() {
            return Some(placed.position);
        }
        let way = (gait.way(body.clock(ticks)) - body.way_at_start).as_vec2();
        let at = placed.position + placed.vector(Vec3::new(way.x, 0.0, way.y));
        let Some(terrain) = terrain else { return Some(at) };
        Some(at.with_y(terrain.height_if_any(at.xz().as_dvec2(), self.anchor)? as f32 + body.lift))
    }

    /// Makes each body stop before the first frame in which it would have no ground under it.
    fn stopping_at_edges(
        mut self,
        placed: &[Instance],
        frames: u32,
        terrain: Option<&Terrain>,
    ) -> Self {
        let stride = frames.div_ceil(LOOKS_AHEAD) as usize;
        let stops = self.bodies.par_iter().zip(placed).map(|(body, placed)| {
            let is_off = |ticks: &i32| self.walked(body, placed, *ticks, terrain).is_none();
            let far = (0..frames as i32 + stride as i32).step_by(stride).find(is_off);
            far.and_then(|far| (far + 1 - stride as i32..=far).find(is_off))
                .map_or(i32::MAX, |ticks| ticks - 1)
        });
        let stops: Vec<i32> = stops.collect();
        self.bodies.iter_mut().zip(stops).for_each(|(body, stop)| body.stops_at = stop);
        self
    }
}

impl Act {
    fn new(group: &Group, animation: &Animation, name: &str, boxes: &[Vec<BoneBox>]) -> Self {
        let (model, rig): (_, &Rig) = (&group.model, group.rig());
        let clip = rig.clips.iter().find(|clip| clip.name == name).expect("validated");
        let gait = Gait::new(model, clip, animation.travel);
        let meshes = (0..=group.levels.coarsest()).map(|level| (level, group.mesh(level)));
        let posers = meshes.clone().map(|(level, mesh)| {
            let is_full = animation.lod == AnimationLod::Full || level == 0;
            Poser::new(rig, &gait.clip, &model.levels[mesh].bones, is_full)
        });
        let posers: Vec<Poser> = posers.collect();
        let exact = Poser::new(rig, &gait.clip, &model.levels[0].bones, true);
        let reaches = posers.iter().zip(meshes).map(|(poser, (_, mesh))| poser.reach(&boxes[mesh]));
        let ends = [0.0, gait.clip.seconds]
            .map(|seconds| exact.palette(rig, seconds).split_off(exact.weight_entries()));
        let events = animation.events.iter().enumerate().filter(|(_, event)| event.clip == name);
        Self {
            reach: reaches.fold(
                group.impostor.as_ref().map_or(0.0, |card| card.center().length() + group.radius()),
                f32::max,
            ) * SLACK,
            exact_reach: exact.reach(&boxes[0]),
            events: events.map(|(index, event)| (event.time, index)).collect(),
            is_smooth: !gait
                .clip
                .tracks
                .iter()
                .any(|track| track.moves() && track.interpolation == Interpolation::Step),
            loops_smoothly: ends[0].iter().zip(&ends[1]).zip(&boxes[0]).all(
                |((first, last), extent)| {
                    extent.moved(first).center.distance(extent.moved(last).center)
                        < SEAM * model.bounds.height()
                },
            ),
            gait,
            posers,
            exact,
        }
    }
}

/// Each value's place in their order.
fn ranks(values: impl Iterator<Item = f64>) -> Vec<u32> {
    let mut order: Vec<(f64, usize)> = values.zip(0..).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0; order.len()];
    (0..).zip(order).for_each(|(rank, (_, index))| ranks[index] = rank);
    ranks
}
