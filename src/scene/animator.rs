//! A crowd from frame to frame: every clock runs, and only bodies that show are posed.

use std::time::{Duration, Instant};

use super::crowd::{Body, Crowd};
use super::list::Poses;
use super::player::Choice;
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
    /// For each body, what its two palettes hold.
    held: Vec<[Option<Pose>; 2]>,
    /// Where its palettes start in the store, how long each is, and how many entries a body has.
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
            held: vec![[None; 2]; count],
            first,
            length: crowd.entries(),
            stride: crowd.entries_held(),
            jobs: Vec::with_capacity(2 * count),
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
        let needs_pose = |index: usize, seen: &Seen| {
            seen.at_all() && group.shape(choices[index].level) != Shape::Card
        };
        let mut watch = Instant::now();
        let mut lap = |time: &mut Duration| {
            let started = std::mem::replace(&mut watch, Instant::now());
            *time += watch - started;
        };
        self.jobs.clear();
        for (index, seen) in seen.iter().enumerate() {
            if needs_pose(index, seen) {
                self.plan(crowd, index, choices[index].level);
            } else {
                // What a frame evaluates then depends on the frame before it, and on no earlier one.
                self.held[index] = [None; 2];
            }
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
            for index in (0..seen.len()).filter(|index| needs_pose(*index, &seen[*index])) {
                self.interpolate(crowd, index, choices[index].level, store);
            }
            lap(skin_time);
        }
        for (index, seen) in
            seen.iter_mut().enumerate().filter(|(index, seen)| needs_pose(*index, seen))
        {
            self.show(group, index, choices[index].level, seen, sight, &mut list.poses);
        }
    }

    /// Adds a job for each pose that a body needs and does not hold.
    fn plan(&mut self, crowd: &Crowd, index: usize, level: u8) {
        let Clock { ticks, posed } = self.clocks[index];
        let due = ticks - crowd.since_turn(&crowd.bodies[index], level, self.frame);
        let interval = crowd.intervals[usize::from(level)] as i32;
        let wanted: &[(usize, i32)] = if crowd.interpolate && interval > 1 {
            // The pose that was ahead is behind one interval later, in the same palette.
            let behind = due.div_euclid(interval).rem_euclid(2) as usize;
            &[(behind, due), (1 - behind, due + interval)]
        } else {
            &[(0, due.max(posed))]
        };
        for &(slot, ticks) in wanted {
            let pose = Pose { ticks, level };
            if self.held[index][slot].replace(pose) != Some(pose) {
                self.jobs.push(Job { body: index, pose, start: self.start(index, slot) });
            }
        }
        if wanted.len() == 1 {
            self.held[index][1] = None;
        }
    }

    fn interpolate(&self, crowd: &Crowd, index: usize, level: u8, store: &mut [Skinning]) {
        let [Some(first), Some(second)] = self.held[index] else { return };
        let share =
            (self.clocks[index].ticks - first.ticks) as f32 / (second.ticks - first.ticks) as f32;
        let (ends, between) =
            store[self.start(index, 0)..][..self.stride].split_at_mut(2 * self.length);
        let between = &mut between[..crowd.poser(&crowd.bodies[index], level).entries()];
        for ((between, first), second) in between.iter_mut().zip(&*ends).zip(&ends[self.length..]) {
            *between = first.lerp(second, share);
        }
    }

    fn show(
        &mut self,
        group: &Group,
        index: usize,
        level: u8,
        seen: &mut Seen,
        sight: &Sight,
        poses: &mut Poses,
    ) {
        let (crowd, instance) = (crowd(group), self.instances[index]);
        let body = &crowd.bodies[index];
        let reach = crowd.acts[body.act].reach * instance.scale;
        if group.culling == Culling::On && !sight.holds_sphere(instance.position, reach) {
            let extent = BoneBox::around(
                &crowd.boxes[group.mesh(level)],
                self.matrices(group, index, level, poses),
            );
            *seen = sight.of_box(&instance, &BoneBox { half: extent.half * 1.001, ..extent });
        }
        if seen.at_all() {
            let (poser, start) = (crowd.poser(body, level), self.shown(index) as u32);
            self.instances[index].pose = poses.drawn_entries + poser.weight_entries() as u32;
            poses.drawn.push(start..start + poser.entries() as u32);
            poses.drawn_entries += poser.entries() as u32;
        }
    }

    /// The bones of a body that has been posed in this frame.
    pub fn matrices<'a>(
        &self,
        group: &Group,
        index: usize,
        level: u8,
        poses: &'a Poses,
    ) -> &'a [Skinning] {
        let poser = crowd(group).poser(&crowd(group).bodies[index], level);
        &poses.store[self.shown(index)..][poser.weight_entries()..poser.entries()]
    }

    fn shown(&self, index: usize) -> usize {
        self.start(index, if self.held[index][1].is_some() { 2 } else { 0 })
    }

    fn start(&self, index: usize, slot: usize) -> usize {
        self.first + index * self.stride + slot * self.length
    }
}
