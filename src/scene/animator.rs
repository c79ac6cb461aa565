//! A crowd from frame to frame: every clock runs, and only bodies that show are posed.

use std::time::{Duration, Instant};

use super::choice::{Choice, Layer};
use super::crowd::{Body, Crowd, SLACK};
use super::list::Poses;
use super::sight::{Seen, Sight};
use super::{Culling, DrawList, Group, Instance, Shape, Terrain};
use crate::asset::rig::{BoneBox, Poser, Scratch, Skinning};

/// Bodies are posed this many at a time, so that their joints are still in the cache when skinned.
const BATCH: usize = 8;

pub(super) struct Animator {
    /// Where the bodies are now.
    pub instances: Vec<Instance>,
    pub clocks: Vec<Clock>,
    /// How often each of the crowd's events happened in this frame.
    pub fired: Vec<u32>,
    frame: i32,
    /// For each layer of each body, what its two palettes hold, and where the frame has its bones.
    held: Vec<[Option<Pose>; 2]>,
    first_bones: Vec<u32>,
    layers: usize,
    /// Where the palettes start in the store, how long each is, and how many entries a layer has.
    first: usize,
    length: usize,
    stride: usize,
    jobs: Vec<Job>,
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
struct Pose {
    ticks: i32,
    level: u8,
}

struct Job {
    body: usize,
    pose: Pose,
    start: usize,
}

fn crowd(group: &Group) -> &Crowd {
    group.crowd.as_ref().expect("it is animated")
}

impl Crowd {
    fn poser(&self, body: &Body, level: u8) -> &Poser {
        &self.acts[body.act].posers[usize::from(level)]
    }

    /// How many frames ago it was a body's turn to be posed.
    #[inline]
    fn since_turn(&self, body: &Body, level: u8, frame: i32) -> i32 {
        match self.intervals[usize::from(level)] as i32 {
            1 => 0,
            interval => (frame + body.turn as i32).rem_euclid(interval),
        }
    }
}

impl Animator {
    pub fn new(group: &Group, first: usize) -> Self {
        let (crowd, count) = (crowd(group), group.instances.len());
        Self {
            instances: group.instances.clone(),
            clocks: vec![Clock::default(); count],
            fired: vec![0; crowd.events.len()],
            frame: 0,
            held: vec![[None; 2]; count * group.layers()],
            first_bones: vec![0; count * group.layers()],
            layers: group.layers(),
            first,
            length: crowd.entries(),
            stride: crowd.entries_held(),
            jobs: Vec::with_capacity(2 * count * group.layers()),
            scratch: vec![Scratch::new(group.rig()); BATCH],
        }
    }

    /// Puts the clocks one frame before `frame`.
    pub fn rewind(&mut self, frame: i32) {
        self.clocks.fill(Clock { ticks: frame - 1, posed: i32::MIN });
        self.held.fill([None; 2]);
    }

    /// Runs clocks, events and root motion, which no level thins. `choices` are the last frame's.
    pub fn tick(
        &mut self,
        group: &Group,
        terrain: Option<&Terrain>,
        frame: i32,
        choices: &[Choice],
        list: &mut DrawList,
    ) {
        let (crowd, started) = (crowd(group), Instant::now());
        self.frame = frame;
        self.fired.fill(0);
        for (index, (body, clock)) in crowd.bodies.iter().zip(&mut self.clocks).enumerate() {
            // A body that changes level must not go back to an earlier pose than it has shown.
            let level = choices[index].level;
            if frame >= 0 {
                clock.posed =
                    clock.posed.max(clock.ticks - crowd.since_turn(body, level, frame - 1));
            }
            if crowd.clocks_stop && crowd.since_turn(body, level, frame) > 0 {
                continue;
            }
            clock.ticks += 1;
            let act = &crowd.acts[body.act];
            for &(time, event) in &act.events {
                let [before, now] = [clock.ticks - 1, clock.ticks]
                    .map(|ticks| act.gait.lap(body.clock(ticks) - time).0);
                self.fired[event] += (now - before) as u32;
            }
            self.instances[index].position =
                crowd.position(body, &group.instances[index], clock.ticks, terrain);
        }
        list.activity.events += self.fired.iter().sum::<u32>();
        list.poses.animate_time += started.elapsed();
    }

    /// By bounds that hold in every pose, so that a body far out of view needs no pose at all.
    pub fn cull(&self, group: &Group, sight: &Sight, seen: &mut [Seen]) {
        let crowd = crowd(group);
        for ((body, instance), seen) in crowd.bodies.iter().zip(&self.instances).zip(seen) {
            *seen = sight.of_sphere(instance.position, crowd.acts[body.act].reach * instance.scale);
        }
    }

    /// Poses the bodies that may be seen, culls them by their joints, and lists the palettes of the rest.
    pub fn pose(
        &mut self,
        group: &Group,
        choices: &[Choice],
        seen: &mut [Seen],
        sight: &Sight,
        list: &mut DrawList,
    ) {
        let crowd = crowd(group);
        let is_mesh = |layer: &Layer| matches!(group.shape(layer.level), Some(Shape::Mesh(_)));
        let layers = |body: usize, seen: Seen| {
            choices[body].layers(body).filter(move |layer| seen.at_all() && is_mesh(layer))
        };
        let mut watch = Instant::now();
        let mut lap = |time: &mut Duration| {
            let started = std::mem::replace(&mut watch, Instant::now());
            *time += watch - started;
        };
        self.jobs.clear();
        for (body, seen) in seen.iter().enumerate() {
            // What is not needed is dropped, so that a frame's work depends on the frame before it
            // and on no earlier one.
            let own = &mut self.held[body * self.layers..][..self.layers];
            let before = [0, own.len() - 1].map(|layer| std::mem::take(&mut own[layer]));
            layers(body, *seen)
                .for_each(|layer| self.plan(crowd, layer, before[usize::from(layer.is_leaving)]));
        }
        let Poses { store, animate_time, skin_time, .. } = &mut list.poses;
        for jobs in self.jobs.chunks(BATCH) {
            for (Job { body, pose, .. }, scratch) in jobs.iter().zip(&mut self.scratch) {
                let body = &crowd.bodies[*body];
                let (_, seconds) = crowd.acts[body.act].gait.lap(body.clock(pose.ticks));
                crowd.poser(body, pose.level).animate(seconds, scratch);
                list.activity.joints += crowd.poser(body, pose.level).joints() as u32;
            }
            lap(animate_time);
            for (Job { body, pose, start }, scratch) in jobs.iter().zip(&self.scratch) {
                crowd.poser(&crowd.bodies[*body], pose.level).skin(scratch, &mut store[*start..]);
            }
            lap(skin_time);
        }
        lap(animate_time);
        if crowd.interpolate {
            for (body, seen) in seen.iter().enumerate() {
                layers(body, *seen).for_each(|layer| self.interpolate(crowd, layer, store));
            }
            lap(skin_time);
        }
        for (body, seen) in seen.iter_mut().enumerate().filter(|(_, seen)| seen.at_all()) {
            let (choice, instance) = (choices[body], &self.instances[body]);
            let reach = crowd.acts[crowd.bodies[body].act].reach * instance.scale;
            let layer = Layer { body, level: choice.level, is_leaving: false };
            if group.culling == Culling::On
                && is_mesh(&layer)
                && !choice.is_fading()
                && !sight.holds_sphere(instance.position, reach)
            {
                let extent = BoneBox::around(
                    &crowd.boxes[group.mesh(layer.level)],
                    self.matrices(group, layer, &list.poses),
                );
                *seen = sight.of_box(instance, &BoneBox { half: extent.half * SLACK, ..extent });
            }
            layers(body, *seen).for_each(|layer| self.show(crowd, layer, &mut list.poses));
        }
    }

    /// Adds a job for each pose that a layer needs and did not hold `before`.
    fn plan(&mut self, crowd: &Crowd, layer: Layer, before: [Option<Pose>; 2]) {
        let Layer { body, level, .. } = layer;
        let Clock { ticks, posed } = self.clocks[body];
        let due = ticks - crowd.since_turn(&crowd.bodies[body], level, self.frame);
        let interval = crowd.intervals[usize::from(level)] as i32;
        let can_blend = || {
            let (body, act) = (&crowd.bodies[body], &crowd.acts[crowd.bodies[body].act]);
            let [first, second] =
                [due, due + interval].map(|ticks| act.gait.lap(body.clock(ticks)).0);
            act.is_smooth && (act.loops_smoothly || first == second)
        };
        let wanted: &[(usize, i32)] = if crowd.interpolate && interval > 1 && can_blend() {
            // The pose that was ahead is behind one interval later, in the same palette.
            let behind = due.div_euclid(interval).rem_euclid(2) as usize;
            &[(behind, due), (1 - behind, due + interval)]
        } else {
            &[(0, due.max(posed))]
        };
        for &(slot, ticks) in wanted {
            let (pose, place) = (Pose { ticks, level }, self.place(layer));
            self.held[place][slot] = Some(pose);
            if before[slot] != Some(pose) {
                self.jobs.push(Job { body, pose, start: self.start(layer, slot) });
            }
        }
    }

    fn interpolate(&self, crowd: &Crowd, layer: Layer, store: &mut [Skinning]) {
        let [Some(first), Some(second)] = self.held[self.place(layer)] else { return };
        let share = (self.clocks[layer.body].ticks - first.ticks) as f32
            / (second.ticks - first.ticks) as f32;
        let (ends, between) =
            store[self.start(layer, 0)..][..self.stride].split_at_mut(2 * self.length);
        let between = &mut between[..crowd.poser(&crowd.bodies[layer.body], layer.level).entries()];
        for ((between, first), second) in between.iter_mut().zip(&*ends).zip(&ends[self.length..]) {
            *between = first.lerp(second, share);
        }
    }

    fn show(&mut self, crowd: &Crowd, layer: Layer, poses: &mut Poses) {
        let (poser, start, place) = (
            crowd.poser(&crowd.bodies[layer.body], layer.level),
            self.shown(layer) as u32,
            self.place(layer),
        );
        self.first_bones[place] = poses.drawn_entries + poser.weight_entries() as u32;
        poses.drawn.push(start..start + poser.entries() as u32);
        poses.drawn_entries += poser.entries() as u32;
    }

    /// See [`Instance::pose`]. A card has none, and must not show what an earlier frame left.
    pub fn first_bone(&self, body: usize, is_leaving: bool) -> u32 {
        let place = self.place(Layer { body, level: 0, is_leaving });
        self.held[place][0].map_or(0, |_| self.first_bones[place])
    }

    /// The bones of a layer that has been posed in this frame.
    pub fn matrices<'a>(&self, group: &Group, layer: Layer, poses: &'a Poses) -> &'a [Skinning] {
        let poser = crowd(group).poser(&crowd(group).bodies[layer.body], layer.level);
        &poses.store[self.shown(layer)..][poser.weight_entries()..poser.entries()]
    }

    fn shown(&self, layer: Layer) -> usize {
        self.start(layer, if self.held[self.place(layer)][1].is_some() { 2 } else { 0 })
    }

    fn place(&self, layer: Layer) -> usize {
        layer.body * self.layers + usize::from(layer.is_leaving)
    }

    fn start(&self, layer: Layer, slot: usize) -> usize {
        self.first + self.place(layer) * self.stride + slot * self.length
    }
}
