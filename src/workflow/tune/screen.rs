//! A cheap reading of many candidates: a few pictures, and a few timed frames. It is not evidence.

use super::Cost;
use super::search::Reading;
use crate::analysis::stats::{mean, quantile, sorted};
use crate::error::{Error, Result};
use crate::experiment::Name;
use crate::measure::protocol::Take;
use crate::measure::{Crew, Worker, path};
use crate::record::Arm;

/// Each candidate is timed this often at each frame, for at least this long.
const ROUNDS: usize = 2;
const BURST_MS: f64 = 8.0;

pub struct Screen {
    pub cost: Cost,
    /// Where pictures are compared and frames are timed.
    pub frames: Vec<u32>,
    /// Where popping is measured, if it is.
    pub pop_frames: Vec<u32>,
    /// Whether the first frame is the user's own still view, which must hold by itself.
    pub has_own_view: bool,
}

impl Screen {
    /// The first of `arms` is full detail. It returns readings of the rest.
    pub fn read(&self, crew: &mut Crew, arms: &[Arm]) -> Result<Vec<Reading>> {
        let pairs: Vec<_> = arms[1..].iter().map(|arm| (arm.clone(), arms[0].clone())).collect();
        let scores = path::score(crew, &pairs, &self.frames, |_, _, _| Ok(()))?;
        let worker = crew.worker(&arms[0]);
        let censuses =
            arms.iter().map(|arm| worker.count(&arm.variant)).collect::<Result<Vec<_>>>()?;
        let costs = match self.cost {
            Cost::Triangles => censuses
                .iter()
                .map(|census| census.timeline.iter().map(|counts| counts.triangles as f64).sum())
                .collect(),
            Cost::Frame | Cost::Gpu => self.times(worker, arms)?,
        };
        let readings = (1..).zip(scores).map(|(at, scores)| {
            let errors = || scores.iter().map(|score| score.covered.unwrap_or(0.0));
            let own_view = errors().next().filter(|_| self.has_own_view);
            let pops = self.pop_frames.iter().map(|frame| {
                let picture = worker.capture(&arms[at].variant, Take::of(*frame))?;
                Ok(path::pop(worker, &arms[at], Take::of(*frame), &picture)?.0)
            });
            Ok(Reading {
                cost: costs[at] / costs[0],
                flip: mean(errors()).into_iter().chain(own_view).fold(0.0, f64::max),
                pop: pops.collect::<Result<Vec<f64>>>()?.into_iter().fold(0.0, f64::max),
                bytes: censuses[at].atlas_bytes,
            })
        });
        readings.collect()
    }

    /// For each arm, the sum over the frames of the least of its bursts, since noise only ever adds.
    fn times(&self, worker: &mut Worker, arms: &[Arm]) -> Result<Vec<f64>> {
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
    fn burst(&self, worker: &mut Worker, variant: &Name, frame: u32, count: u32) -> Result<f64> {
        let mut times = Vec::new();
        worker.draw(variant, frame, count, None, |frames| {
            times.extend(frames.iter().filter_map(|frame| match self.cost {
                Cost::Gpu => frame.gpu.gpu_ns,
                _ => Some(frame.update_ns + frame.submit_ns + frame.wait_ns),
            }));
            Ok(())
        })?;
        if times.is_empty() {
            return Err(
                Error::machine("the adapter gives no GPU times").with_help("use --cost frame")
            );
        }
        Ok(quantile(&sorted(times.into_iter().map(|time| time as f64 / 1e6)), 0.25))
    }
}
