//! What an animated group plays, and which body plays what.

use std::sync::Arc;

use glam::{DVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Group, Instance, Scene, Terrain};
use crate::asset::rig::{BoneBox, Gait, Interpolation, Poser, Rig, Track};
use crate::error::{Error, Result};
use crate::experiment::{Anchor, Animation, AnimationLod, FRAME_RATE, Name};
use crate::random_stream;

/// Rounding, in sums over long chains, must not take a vertex out of its bounds.
pub(super) const SLACK: f32 = 1.001;
/// A clip loops smoothly if it ends within this share of the model's height from how it began.
const SEAM: f32 = 0.05;
/// At how many moments a body's path is searched for the edge of the ground.
const LOOKS_AHEAD: u32 = 256;

#[derive(Clone, Debug)]
pub struct Crowd {
    pub rig: Arc<Rig>,
    pub clips: Vec<PreparedClip>,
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
}

/// One clip, ready for every level.
#[derive(Clone, Debug)]
pub struct PreparedClip {
    /// Among the clips of the rig.
    pub index: usize,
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
    pub clip: usize,
    /// Its clock at frame 0, and what a frame adds to it.
    pub(super) start: f64,
    pub(super) step: f64,
    travel_at_start: DVec2,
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
    pub(super) fn new(
        seed: u64,
        group: &Group,
        animation: &Animation,
        scene: &Scene,
    ) -> Result<Self> {
        let (terrain, eye, anchor) = (scene.terrain.as_ref(), scene.view(0).eye, group.spec.anchor);
        let unplayable = || Error::input(format!("the model of `{}` lacks its clips", group.name));
        let rig = group.model.rig.clone().ok_or_else(unplayable)?;
        let boxes = Vec::from_iter(group.model.levels.iter().map(|level| level.bone_boxes(&rig)));
        let mut names = Vec::from_iter(animation.clips());
        names.sort_unstable();
        names.dedup();
        let clips =
            names.iter().map(|name| PreparedClip::new(group, &rig, animation, name, &boxes));
        let clips: Vec<_> = clips.collect::<Option<_>>().ok_or_else(unplayable)?;

        let mut random = random_stream(seed, &format!("animation {}", group.name));
        let mut between = |[least, most]: [f64; 2]| least + (most - least) * random();
        let ranges = [[0.0, 1.0], animation.phase, animation.speed];
        let draws = Vec::from_iter(group.instances.iter().map(|_| ranges.map(&mut between)));
        let shuffled = ranks(draws.iter().map(|[order, ..]| *order));
        // Bodies of one level are neighbours in distance, so this spreads each level's turns evenly.
        let remoteness = |at: &Instance| f64::from(at.position.distance(eye) / at.scale);
        let turns = ranks(group.instances.iter().map(remoteness));
        let bodies = group.instances.iter().enumerate().map(|(index, instance)| {
            let name = &animation.clips()[shuffled[index] as usize % animation.clips().len()];
            let clip = names.partition_point(|other| *other < name);
            let ([_, phase, speed], gait) = (draws[index], &clips[clip].gait);
            let start = phase * f64::from(gait.clip.seconds);
            let at = instance.position.xz().as_dvec2();
            let ground = terrain.map_or(0.0, |terrain| terrain.height(at, anchor));
            Body {
                clip,
                start,
                step: speed / FRAME_RATE,
                travel_at_start: gait.way(start),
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
            may_mirror: rig.may_mirror(),
            rig,
            anchor,
            clips,
            boxes,
        };
        Ok(crowd.stopping_at_edges(&group.instances, scene))
    }

    pub(super) fn poser(&self, body: usize, level: u8) -> &Poser {
        &self.clips[self.bodies[body].clip].posers[usize::from(level)]
    }

    /// Which lap of its clip a body is in after `ticks` frames, and how many seconds into it.
    #[inline]
    pub(super) fn lap(&self, body: usize, ticks: i32) -> (f64, f32) {
        let body = &self.bodies[body];
        self.clips[body.clip].gait.lap(body.clock(ticks))
    }

    /// How many frames ago it was a body's turn to be posed.
    #[inline]
    pub(super) fn since_turn(&self, body: &Body, level: u8, frame: i32) -> i32 {
        match self.intervals[usize::from(level)] as i32 {
            1 => 0,
            interval => (frame + body.turn as i32).rem_euclid(interval),
        }
    }

    /// The longest palette.
    pub(super) fn entries(&self) -> usize {
        self.clips.iter().flat_map(|clip| &clip.posers).map(Poser::entries).max().unwrap_or(0)
    }

    /// Where a body that was `placed` is after `ticks` frames.
    #[inline]
    pub(super) fn position(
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
        let gait = &self.clips[body.clip].gait;
        if !gait.travels() {
            return Some(placed.position);
        }
        let way = (gait.way(body.clock(ticks)) - body.travel_at_start).as_vec2();
        let at = placed.position + placed.vector(Vec3::new(way.x, 0.0, way.y));
        let Some(terrain) = terrain else { return Some(at) };
        Some(at.with_y(terrain.height_if_any(at.xz().as_dvec2(), self.anchor)? as f32 + body.lift))
    }

    /// Makes each body stop before the first frame in which it would have no ground under it.
    fn stopping_at_edges(mut self, placed: &[Instance], scene: &Scene) -> Self {
        let (frames, terrain) = (scene.frames, scene.terrain.as_ref());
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

impl PreparedClip {
    fn new(
        group: &Group,
        rig: &Rig,
        animation: &Animation,
        name: &str,
        boxes: &[Vec<BoneBox>],
    ) -> Option<Self> {
        let (model, index) = (&group.model, rig.clips.iter().position(|clip| clip.name == name)?);
        let gait = Gait::new(model, &rig.clips[index], animation.travel);
        let mut reach =
            group.impostor.as_ref().map_or(0.0, |card| card.center().length() + group.radius);
        let mut posers = Vec::new();
        for level in 0..=group.levels.coarsest() {
            let (mesh, is_full) =
                (group.mesh(level), animation.lod == AnimationLod::Full || level == 0);
            let poser = Poser::new(rig, &gait.clip, &model.levels[mesh].bones, is_full);
            reach = reach.max(poser.reach(&boxes[mesh]));
            posers.push(poser);
        }
        let exact = Poser::new(rig, &gait.clip, &model.levels[0].bones, true);
        let [first, last] = [0.0, gait.clip.seconds]
            .map(|seconds| exact.palette(rig, seconds).split_off(exact.weight_entries()));
        let mut seams = first.iter().zip(&last).zip(&boxes[0]).map(|((first, last), bone)| {
            bone.moved(first).center.distance(bone.moved(last).center)
        });
        let jumps = |track: &Track| track.moves() && track.interpolation == Interpolation::Step;
        let events = animation.events.iter().enumerate().filter(|(_, event)| event.clip == name);
        Some(Self {
            index,
            reach: reach * SLACK,
            exact_reach: exact.reach(&boxes[0]),
            events: events.map(|(index, event)| (event.time, index)).collect(),
            is_smooth: !gait.clip.tracks.iter().any(jumps),
            loops_smoothly: seams.all(|seam| seam < SEAM * model.bounds.height()),
            gait,
            posers,
            exact,
        })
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
