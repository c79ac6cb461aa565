//! A crowd from frame to frame: every clock runs, and only bodies that show are posed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::crowd::{Crowd, SLACK};
use super::fade::{FadeLayer, LevelState};
use super::frustums::{Frustums, Visibility};
use super::{DrawList, Group, Instance, Poses, Shape, Terrain};
use crate::asset::rig::{BoneBox, Scratch, Skinning};

/// Bodies are posed this many at a time, so that their joints are still in the cache when skinned.
const BATCH: usize = 8;

pub(super) struct Animator {
    pub crowd: Arc<Crowd>,
    /// Where the bodies are now.
    pub instances: Vec<Instance>,
    pub clocks: Vec<Clock>,
    /// How often each of the crowd's events happened in this frame.
    pub fired: Vec<u32>,
    frame: i32,
    /// For each layer of each body, what its two palettes hold, and where the frame has its bones.
    held: Vec<[Option<HeldPose>; 2]>,
    first_bones: Vec<u32>,
    layers: usize,
    /// Where the palettes start in the store, how long each is, and how many entries a layer has.
    first: usize,
    length: usize,
    stride: usize,
    jobs: Vec<PoseJob>,
    scratch: Vec<Scratch>,
}

/// In frames from frame 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Clock {
    pub ticks: i32,
    /// The moment of the pose that was last due.
    posed: i32,
}

#[derive(Clone, Copy, PartialEq)]
struct HeldPose {
    ticks: i32,
    level: u8,
}

struct PoseJob {
    body: usize,
    pose: HeldPose,
    start: usize,
}

impl Animator {
    /// Makes room for its palettes in `poses`.
    pub fn new(group: &Group, crowd: &Arc<Crowd>, poses: &mut Poses) -> Self {
        let (first, places) = (poses.store.len(), group.most_drawn());
        // A palette, and the two that it is interpolated between.
        let stride = if crowd.interpolate { 3 * crowd.entries() } else { crowd.entries() };
        poses.store.resize(first + places * stride, Skinning::IDENTITY);
        poses.drawn.reserve(poses.drawn.capacity() + places);
        Self {
            crowd: crowd.clone(),
            instances: group.instances.clone(),
            clocks: vec![Clock::default(); group.instances.len()],
            fired: vec![0; crowd.events.len()],
            frame: 0,
            held: vec![[None; 2]; places],
            first_bones: vec![0; places],
            layers: group.layers(),
            first,
            length: crowd.entries(),
            stride,
            jobs: Vec::with_capacity(2 * places),
            scratch: vec![Scratch::new(&crowd.rig); BATCH],
        }
    }

    /// Puts the clocks one frame before `frame`.
    pub fn rewind(&mut self, frame: i32) {
        self.clocks.fill(Clock { ticks: frame - 1, posed: i32::MIN });
        self.held.fill([None; 2]);
    }

    /// Runs clocks, events and root motion, at full rate whatever the level. `levels` are the last frame's.
    pub fn tick(
        &mut self,
        group: &Group,
        terrain: Option<&Terrain>,
        frame: i32,
        levels: &[LevelState],
        list: &mut DrawList,
    ) {
        let (crowd, started) = (&*self.crowd, Instant::now());
        self.frame = frame;
        self.fired.fill(0);
        for (index, (body, clock)) in crowd.bodies.iter().zip(&mut self.clocks).enumerate() {
            // A body that changes level must not go back to an earlier pose than it has shown.
            let level = levels[index].level;
            if frame >= 0 {
                clock.posed =
                    clock.posed.max(clock.ticks - crowd.since_turn(body, level, frame - 1));
            }
            clock.ticks += 1;
            let clip = &crowd.clips[body.clip];
            for &(time, event) in &clip.events {
                let [before, now] = [clock.ticks - 1, clock.ticks]
                    .map(|ticks| clip.gait.lap(body.clock(ticks) - time).0);
                self.fired[event] += (now - before) as u32;
            }
            self.instances[index].position =
                crowd.position(body, &group.instances[index], clock.ticks, terrain);
        }
        list.activity.events += self.fired.iter().sum::<u32>();
        list.poses.animate_time += started.elapsed();
    }

    /// By bounds that hold in every pose, so that a body far out of view needs no pose at all.
    pub fn cull(&self, frustums: &Frustums, visibility: &mut [Visibility]) {
        for (body, visibility) in visibility.iter_mut().enumerate() {
            *visibility = frustums.of_sphere(self.instances[body].position, self.reach(body));
        }
    }

    fn reach(&self, body: usize) -> f32 {
        self.crowd.clips[self.crowd.bodies[body].clip].reach * self.instances[body].scale
    }

    /// Poses the bodies that may be seen, culls them by their joints, and lists the palettes of the rest.
    pub fn pose(
        &mut self,
        group: &Group,
        levels: &[LevelState],
        visibility: &mut [Visibility],
        frustums: &Frustums,
        list: &mut DrawList,
    ) {
        let is_mesh = |layer: &FadeLayer| matches!(group.shape(layer.level), Some(Shape::Mesh(_)));
        let layers = |body: usize, seen: Visibility| {
            levels[body].layers(body).filter(move |layer| seen.at_all() && is_mesh(layer))
        };
        let mut watch = Instant::now();
        let mut lap = |time: &mut Duration| {
            let started = std::mem::replace(&mut watch, Instant::now());
            *time += watch - started;
        };
        self.jobs.clear();
        for (body, seen) in visibility.iter().enumerate() {
            // What is not needed is dropped, so that a frame's work depends on the frame before it
            // and on no earlier one.
            let own = &mut self.held[body * self.layers..][..self.layers];
            let before = [0, own.len() - 1].map(|layer| std::mem::take(&mut own[layer]));
            layers(body, *seen).for_each(|layer| self.plan(layer, before[layer.index()]));
        }
        let (crowd, Poses { store, animate_time, skin_time, .. }) = (&*self.crowd, &mut list.poses);
        for jobs in self.jobs.chunks(BATCH) {
            for (PoseJob { body, pose, .. }, scratch) in jobs.iter().zip(&mut self.scratch) {
                let poser = crowd.poser(*body, pose.level);
                poser.animate(crowd.lap(*body, pose.ticks).1, scratch);
                list.activity.joints += poser.joints() as u32;
            }
            lap(animate_time);
            for (PoseJob { body, pose, start }, scratch) in jobs.iter().zip(&self.scratch) {
                crowd.poser(*body, pose.level).skin(scratch, &mut store[*start..]);
            }
            lap(skin_time);
        }
        lap(animate_time);
        if crowd.interpolate {
            for (body, seen) in visibility.iter().enumerate() {
                layers(body, *seen).for_each(|layer| self.interpolate(layer, store));
            }
            lap(skin_time);
        }
        for (body, seen) in visibility.iter_mut().enumerate().filter(|(_, seen)| seen.at_all()) {
            let (state, instance) = (levels[body], &self.instances[body]);
            let layer = FadeLayer { body, level: state.level, is_leaving: false };
            let can_cull = group.culling.is_on() && is_mesh(&layer) && !state.is_fading();
            if can_cull && !frustums.holds_sphere(instance.position, self.reach(body)) {
                let boxes = &self.crowd.boxes[group.mesh(layer.level)];
                let extent = BoneBox::around(boxes, self.matrices(layer, &list.poses));
                *seen = frustums.of_box(instance, &BoneBox { half: extent.half * SLACK, ..extent });
            }
            layers(body, *seen).for_each(|layer| self.show(layer, &mut list.poses));
        }
    }

    /// Adds a job for each pose that a layer needs and did not hold `before`.
    fn plan(&mut self, layer: FadeLayer, before: [Option<HeldPose>; 2]) {
        let (crowd, FadeLayer { body, level, .. }) = (&*self.crowd, layer);
        let Clock { ticks, posed } = self.clocks[body];
        let due = ticks - crowd.since_turn(&crowd.bodies[body], level, self.frame);
        let interval = crowd.intervals[usize::from(level)] as i32;
        let can_blend = || {
            let clip = &crowd.clips[crowd.bodies[body].clip];
            let is_one_lap = crowd.lap(body, due).0 == crowd.lap(body, due + interval).0;
            clip.is_smooth && (clip.loops_smoothly || is_one_lap)
        };
        let wanted: &[(usize, i32)] = if crowd.interpolate && interval > 1 && can_blend() {
            // The pose that was ahead is behind one interval later, in the same palette.
            let behind = due.div_euclid(interval).rem_euclid(2) as usize;
            &[(behind, due), (1 - behind, due + interval)]
        } else {
            &[(0, due.max(posed))]
        };
        for &(slot, ticks) in wanted {
            let (pose, place) = (HeldPose { ticks, level }, self.place(layer));
            self.held[place][slot] = Some(pose);
            if before[slot] != Some(pose) {
                self.jobs.push(PoseJob { body, pose, start: self.start(layer, slot) });
            }
        }
    }

    fn interpolate(&self, layer: FadeLayer, store: &mut [Skinning]) {
        let [Some(first), Some(second)] = self.held[self.place(layer)] else { return };
        let share = (self.clocks[layer.body].ticks - first.ticks) as f32
            / (second.ticks - first.ticks) as f32;
        let (ends, between) =
            store[self.start(layer, 0)..][..self.stride].split_at_mut(2 * self.length);
        let between = &mut between[..self.crowd.poser(layer.body, layer.level).entries()];
        for ((between, first), second) in between.iter_mut().zip(&*ends).zip(&ends[self.length..]) {
            *between = first.lerp(second, share);
        }
    }

    fn show(&mut self, layer: FadeLayer, poses: &mut Poses) {
        let poser = self.crowd.poser(layer.body, layer.level);
        let (start, place) = (self.shown(layer) as u32, self.place(layer));
        self.first_bones[place] = poses.drawn_entries + poser.weight_entries() as u32;
        poses.drawn.push(start..start + poser.entries() as u32);
        poses.drawn_entries += poser.entries() as u32;
    }

    /// See [`Instance::pose`]. A card has none, and must not show what an earlier frame left.
    pub fn first_bone(&self, body: usize, is_leaving: bool) -> u32 {
        let place = self.place(FadeLayer { body, level: 0, is_leaving });
        self.held[place][0].map_or(0, |_| self.first_bones[place])
    }

    /// The bones of a layer that has been posed in this frame.
    pub fn matrices<'a>(&self, layer: FadeLayer, poses: &'a Poses) -> &'a [Skinning] {
        let poser = self.crowd.poser(layer.body, layer.level);
        &poses.store[self.shown(layer)..][poser.weight_entries()..poser.entries()]
    }

    fn shown(&self, layer: FadeLayer) -> usize {
        self.start(layer, if self.held[self.place(layer)][1].is_some() { 2 } else { 0 })
    }

    fn place(&self, layer: FadeLayer) -> usize {
        layer.body * self.layers + layer.index()
    }

    fn start(&self, layer: FadeLayer, slot: usize) -> usize {
        self.first + self.place(layer) * self.stride + slot * self.length
    }
}
