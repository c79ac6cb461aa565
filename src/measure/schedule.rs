//! Who draws which frames, and when. Nothing here measures anything.

use super::source::Playback;
use crate::analysis::stats::mean;
use crate::experiment::{Order, Trials};
use crate::random_stream;
use crate::record::Plan;

/// Short enough for noise to hit all arms alike, long enough that the switch is not measured.
const BURST_MS: f64 = 25.0;
const SHORTEST_FRAME_MS: f64 = 0.01;
/// Of each arm in each trial.
const RECORDED_MS: f64 = 1200.0;
const FEWEST_BURSTS: f64 = 8.0;
/// Long enough for a GPU's clocks to rise.
const WARMUP_MS: f64 = 250.0;
const FEWEST_WARMUP_FRAMES: f64 = 3.0;
/// Long enough for caches and threads to recover from another arm's turn.
const LEAD_IN_MS: f64 = 5.0;

/// What the survey found out about an arm.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The length of its timeline.
    pub timeline: u32,
    pub pilot_ms: f64,
    pub playback: Playback,
}

/// Works out what `trials` leaves to `"auto"`. All arms go through the timeline as the least able
/// of them can.
pub fn plan(trials: &Trials, paces: &[Pace]) -> (Plan, Playback) {
    let plan = plan_for(trials, mean(paces.iter().map(|pace| pace.pilot_ms)).unwrap_or(0.0));
    let playback = paces.iter().map(|pace| pace.playback).min().unwrap_or(Playback::Seek);
    let timeline = paces.iter().map(|pace| pace.timeline).min().unwrap_or(1);
    let plan = match playback {
        Playback::Seek => plan,
        Playback::Forward => {
            let frames = timeline - trials.warmup.0.unwrap_or(u32::MAX).min(timeline / 4);
            Plan { frames, burst: plan.burst.min(frames) }
        }
        Playback::Whole => Plan { frames: timeline, burst: timeline },
    };
    (plan, playback)
}

fn plan_for(trials: &Trials, frame_ms: f64) -> Plan {
    let frame_ms = frame_ms.max(SHORTEST_FRAME_MS);
    let natural_burst = (BURST_MS / frame_ms).floor().max(1.0);
    let bursts = (RECORDED_MS / (natural_burst * frame_ms)).round().max(FEWEST_BURSTS);
    let frames = trials.frames.0.unwrap_or((bursts * natural_burst) as u32);
    Plan { frames, burst: trials.burst.0.unwrap_or(natural_burst as u32).min(frames) }
}

/// What the schedule needs to know of one arm.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Lane {
    timeline: u32,
    warmup: u32,
    /// Warm-up frames before each later burst.
    lead_in: u32,
}

impl Lane {
    /// All arms record the same frames, so one that is much faster than the rest gets bursts so
    /// short that the switch would be measured. It is led in.
    fn new(trials: &Trials, plan: Plan, timeline: u32, frame_ms: f64) -> Self {
        let frames_in = |ms: f64| ms / frame_ms.max(SHORTEST_FRAME_MS);
        let is_brief =
            trials.burst.0.is_none() && f64::from(plan.burst) < frames_in(BURST_MS / 2.0);
        Self {
            timeline,
            warmup: trials
                .warmup
                .0
                .unwrap_or(frames_in(WARMUP_MS).ceil().max(FEWEST_WARMUP_FRAMES) as u32),
            lead_in: if is_brief { frames_in(LEAD_IN_MS).round() as u32 } else { 0 },
        }
    }
}

/// Consecutive frames of one arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    /// An index into the trial's arms.
    pub arm: usize,
    /// The round of bursts.
    pub burst: u32,
    pub warmup: bool,
    /// The number of its first frame among the arm's warm-up or recorded frames.
    pub frame: u32,
    pub count: u32,
    /// Where its first frame is on the timeline.
    pub scene_frame: u32,
}

pub struct Schedule {
    pub plan: Plan,
    playback: Playback,
    order: Order,
    seed: u64,
    lanes: Vec<Lane>,
}

impl Schedule {
    pub fn new(trials: &Trials, seed: u64, plan: Plan, playback: Playback, paces: &[Pace]) -> Self {
        let lane = |&Pace { timeline, pilot_ms, .. }| match playback {
            Playback::Seek => Lane::new(trials, plan, timeline, pilot_ms),
            // One pass, which warms up on the frames that are not recorded.
            Playback::Forward | Playback::Whole => {
                let shortest = paces.iter().map(|pace| pace.timeline).fold(timeline, u32::min);
                Lane { timeline, warmup: shortest - plan.frames, lead_in: 0 }
            }
        };
        Self { plan, playback, order: trials.order, seed, lanes: paces.iter().map(lane).collect() }
    }

    /// Each arm warms up on the frames that lead to its first burst, and all record the same ones.
    pub fn turns(&self, trial: u32) -> Vec<Turn> {
        let Plan { frames, burst: length } = self.plan;
        let mut random = random_stream(self.seed, &format!("trial {trial}"));
        let offset = random();
        let mut turns = Vec::new();
        for (burst, frame) in (0..).zip((0..frames).step_by(length as usize)) {
            for arm in self.order(trial, &mut random) {
                let Lane { timeline, warmup, lead_in } = self.lanes[arm];
                let scene_frame = match self.playback {
                    Playback::Seek => window(timeline, frames, frame, offset),
                    Playback::Forward | Playback::Whole => warmup + frame,
                };
                let turn = Turn {
                    arm,
                    burst,
                    warmup: false,
                    frame,
                    count: length.min(frames - frame),
                    scene_frame,
                };
                let count = if burst == 0 { warmup } else { lead_in };
                if count > 0 {
                    let scene_frame = (scene_frame + timeline - count % timeline) % timeline;
                    let frame =
                        burst.checked_sub(1).map_or(0, |earlier| warmup + earlier * lead_in);
                    turns.push(Turn { warmup: true, frame, count, scene_frame, ..turn });
                }
                turns.push(turn);
            }
        }
        turns
    }

    fn order(&self, trial: u32, random: &mut impl FnMut() -> f64) -> Vec<usize> {
        let mut arms: Vec<usize> = (0..self.lanes.len()).collect();
        match self.order {
            Order::Alternating if trial % 2 == 1 => arms.reverse(),
            Order::Alternating => {}
            // Fisher and Yates, here so that no library's release can change a seed's order.
            Order::Random => (1..arms.len())
                .rev()
                .for_each(|last| arms.swap(last, (random() * (last + 1) as f64) as usize)),
        }
        arms
    }
}

/// Where on a `timeline` the burst starts that has recorded frame `frame` of `frames`.
///
/// Enough frames lap the timeline; fewer are spread evenly over it. Either way they start at the
/// trial's own `offset`, a share of the timeline, so that no part is favoured.
fn window(timeline: u32, frames: u32, frame: u32, offset: f64) -> u32 {
    let stride = (f64::from(timeline) / f64::from(frames)).max(1.0);
    (offset * f64::from(timeline) + f64::from(frame) * stride) as u32 % timeline
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn schedule(order: Order, [warmup, frames, burst]: [u32; 3], timeline: u32) -> Schedule {
        Schedule {
            plan: Plan { frames, burst },
            playback: Playback::Seek,
            order,
            seed: 1,
            lanes: vec![Lane { timeline, warmup, lead_in: 0 }; 3],
        }
    }

    #[test]
    fn the_study_s_second_trial_is_reversed() {
        let study = schedule(Order::Alternating, [30, 180, 180], 1);
        let turns = |trial| {
            study.turns(trial).iter().map(|turn| (turn.arm, turn.count)).collect::<Vec<_>>()
        };
        assert_eq!(turns(0), [(0, 30), (0, 180), (1, 30), (1, 180), (2, 30), (2, 180)]);
        assert_eq!(turns(1), [(2, 30), (2, 180), (1, 30), (1, 180), (0, 30), (0, 180)]);
        assert_eq!(turns(2), turns(0));
    }

    #[test]
    fn random_order_is_seeded_and_puts_every_arm_first_about_equally() {
        let random = schedule(Order::Random, [0, 600, 1], 1);
        assert_eq!(random.turns(0), random.turns(0));
        assert_ne!(random.turns(0), random.turns(1));
        for arm in 0..3 {
            let firsts = random.turns(0).chunks(3).filter(|round| round[0].arm == arm).count();
            assert!((160..240).contains(&firsts), "{firsts}");
        }
    }

    #[test]
    fn all_arms_draw_the_same_frames_spread_over_a_long_timeline() {
        let turns = schedule(Order::Random, [0, 10, 3], 1000).turns(4);
        let windows = |arm| {
            turns
                .iter()
                .filter(|turn| turn.arm == arm)
                .map(|turn| (turn.scene_frame, turn.count))
                .collect::<Vec<_>>()
        };
        assert_eq!(windows(0), windows(2));
        assert_eq!(windows(0).iter().map(|(_, count)| count).sum::<u32>(), 10);
        assert_eq!(
            windows(0).iter().map(|(start, _)| start / 100).collect::<BTreeSet<_>>().len(),
            4
        );
    }

    #[test]
    fn enough_frames_lap_the_timeline() {
        let turns = schedule(Order::Random, [0, 120, 7], 60).turns(0);
        let mut drawn = [0; 60];
        for turn in turns.iter().filter(|turn| turn.arm == 0) {
            (0..turn.count).for_each(|step| drawn[(turn.scene_frame + step) as usize % 60] += 1);
        }
        assert_eq!(drawn, [2; 60]);
    }

    #[test]
    fn beside_an_arm_that_cannot_seek_all_make_one_pass_from_the_start() {
        let turns = |least| {
            let paces = [Playback::Seek, least].map(|playback| Pace {
                timeline: 12,
                pilot_ms: 5.0,
                playback,
            });
            let (plan, playback) = plan(&Trials::default(), &paces);
            let turns = Schedule::new(&Trials::default(), 1, plan, playback, &paces).turns(3);
            let own = turns.into_iter().filter(|turn| turn.arm == 0);
            Vec::from_iter(own.map(|turn| (turn.warmup, turn.scene_frame, turn.count)))
        };
        assert_eq!(turns(Playback::Forward), [(true, 0, 3), (false, 3, 5), (false, 8, 4)]);
        assert_eq!(turns(Playback::Whole), [(false, 0, 12)]);
    }

    #[test]
    fn one_file_suits_fast_and_slow_frames() {
        let sized = |ms| {
            let plan = plan_for(&Trials::default(), ms);
            let lane = Lane::new(&Trials::default(), plan, 1, ms);
            [lane.warmup, lane.lead_in, plan.frames, plan.burst]
        };
        assert_eq!(sized(0.2), [1250, 0, 6000, 125]);
        assert_eq!(sized(200.0), [3, 0, 8, 1]);
    }

    #[test]
    fn a_fast_arm_in_slow_company_keeps_its_warm_up_and_is_led_into_each_burst() {
        let plan = plan_for(&Trials::default(), 200.0);
        let lanes = vec![Lane::new(&Trials::default(), plan, 100, 0.2)];
        let turns =
            Schedule { plan, playback: Playback::Seek, order: Order::Random, seed: 1, lanes }
                .turns(0);
        let counts: Vec<_> = turns[..4].iter().map(|turn| (turn.warmup, turn.count)).collect();
        assert_eq!(counts, [(true, 1250), (false, 1), (true, 25), (false, 1)]);
        assert_eq!((turns[2].scene_frame + 25) % 100, turns[3].scene_frame);
    }
}
