//! A cheap reading of many candidates: a few pictures, and a few timed frames. It is not evidence.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::search::Reading;
use super::{Budget, Cost};
use crate::analysis::stats::{mean, quantile, sorted};
use crate::error::{Error, Result};
use crate::experiment::{Name, Settings};
use crate::measure::protocol::{CaptureRequest, Census};
use crate::measure::source::Worker;
use crate::measure::{Workers, path};
use crate::metric::Metric;
use crate::record::{Activity, Arm};

/// Each candidate is timed this often at each frame, for at least this long.
const ROUNDS: usize = 2;
const BURST_MS: f64 = 8.0;
const PICTURES: u32 = 3;
const POP_FRAMES: usize = 12;

pub struct Screening {
    pub cost: Cost,
    /// Where pictures are compared and frames are timed.
    pub frames: Vec<u32>,
    pub measures_popping: bool,
    /// Whether the first frame is the user's own still view, which must hold by itself.
    pub has_own_view: bool,
}

impl Screening {
    pub fn new(settings: &Settings, timeline: u32, budget: Budget, cost: Cost) -> Self {
        let has_own_view = !settings.camera.moves();
        let mut frames = if has_own_view { vec![0] } else { Vec::new() };
        let count = PICTURES - frames.len() as u32;
        let spread = (0..count).map(|at| timeline * (2 * at + 1) / (2 * count));
        // Odd frames, since the confirmation takes even ones.
        frames.extend(spread.map(|frame| (frame | 1).min(timeline - 1)));
        Self { cost, frames, measures_popping: budget.pop.is_some(), has_own_view }
    }

    /// The first of `arms` is full detail. It returns readings of the rest.
    pub fn read(&self, workers: &mut Workers, arms: &[Arm]) -> Result<Vec<Reading>> {
        let pairs: Vec<_> = arms[1..].iter().map(|arm| (arm.clone(), arms[0].clone())).collect();
        let scores = path::score(workers, &pairs, &self.frames, |_, _, _| Ok(()))?;
        let worker = workers.of(&arms[0]);
        let censuses =
            arms.iter().map(|arm| worker.census(&arm.variant)).collect::<Result<Vec<_>>>()?;
        let total =
            |census: &Census| census.timeline.iter().map(|counts| counts.triangles as f64).sum();
        let triangles: Vec<f64> = censuses.iter().map(total).collect();
        let costs = match self.cost {
            Cost::Triangles => triangles.clone(),
            Cost::Frame | Cost::Gpu => self.times(worker, arms)?,
        };
        let readings = (1..).zip(scores).map(|(at, scores)| {
            let errors = || scores.iter().map(|score| score.covered.unwrap_or(0.0));
            let own_view = errors().next().filter(|_| self.has_own_view);
            let flip = mean(errors()).into_iter().chain(own_view).fold(0.0, f64::max);
            let frames = busiest_frames(&censuses[at].activity).into_iter();
            let pops = frames.filter(|_| self.measures_popping).map(|frame| {
                let picture = worker.capture(&arms[at].variant, CaptureRequest::of(frame))?;
                Ok(path::pop(worker, &arms[at], CaptureRequest::of(frame), &picture)?.0)
            });
            // What draws the same as full detail can seem cheaper only through noise.
            let is_full_detail = flip == 0.0 && triangles[at] == triangles[0];
            Ok(Reading {
                cost: if is_full_detail { 1.0 } else { costs[at] / costs[0] },
                flip,
                pop: pops.collect::<Result<Vec<f64>>>()?.into_iter().fold(0.0, f64::max),
                bytes: censuses[at].atlas_bytes,
            })
        });
        readings.collect()
    }

    /// For each arm, the sum over the frames of the least of its bursts, since noise only ever adds.
    fn times(&self, worker: &mut dyn Worker, arms: &[Arm]) -> Result<Vec<f64>> {
        let mut least = vec![vec![f64::INFINITY; self.frames.len()]; arms.len()];
        for (at, frame) in (0..ROUNDS).flat_map(|_| self.frames.iter().enumerate()) {
            for (arm, least) in arms.iter().zip(&mut least) {
                let count = (BURST_MS / least[at]).clamp(2.0, 200.0) as u32;
                least[at] = least[at].min(self.burst(worker, &arm.variant, *frame, count)?);
            }
        }
        Ok(least.iter().map(|times| times.iter().sum()).collect())
    }

    /// The lower quartile, in milliseconds.
    fn burst(
        &self,
        worker: &mut dyn Worker,
        variant: &Name,
        frame: u32,
        count: u32,
    ) -> Result<f64> {
        let mut times = Vec::new();
        let metric = if self.cost == Cost::Gpu { Metric::Gpu } else { Metric::Frame };
        worker.draw(variant, frame..frame + count, None, &mut |frames| {
            times.extend(frames.iter().filter_map(|frame| frame.readings.value(metric)));
            Ok(())
        })?;
        if times.is_empty() {
            let error = Error::machine("the adapter gives no GPU times");
            return Err(error.with_help("use --cost frame"));
        }
        Ok(quantile(&sorted(times), 0.25))
    }
}

/// The frames in which most instances switch level. Cards pop between their views too, so the rest
/// are spread over the timeline, as numbers are when their bits are reversed.
pub fn busiest_frames(activity: &[Activity]) -> BTreeSet<u32> {
    let mut frames = Vec::from_iter(1..activity.len() as u32);
    frames.sort_by_key(|frame| (Reverse(activity[*frame as usize].switches), frame.reverse_bits()));
    frames.into_iter().take(POP_FRAMES).collect()
}
