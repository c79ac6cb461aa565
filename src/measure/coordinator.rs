//! Runs the trials of an experiment, in fresh workers, and records what they measure.

use std::time::Instant;

use super::contender::Contender;
use super::gpu_state;
use super::load::LoadWatch;
use super::progress::{Meter, Progress};
use super::protocol::{Device, FrameTiming};
use super::schedule::{self, Pace, Schedule, Turn};
use super::source::Worker;
use super::survey::{self, Survey};
use super::workers::Workers;
use crate::analysis::design::Design;
use crate::analysis::stats::mean;
use crate::analysis::verdict;
use crate::error::Result;
use crate::evidence::RunWriter;
use crate::experiment::Settings;
use crate::record::{Arm, BackendInfo, Readings, Sample, Trial};

/// An automatic warm-up is stored in about this many lines.
const WARMUP_LINES: u32 = 32;

pub struct Coordinator<'a> {
    pub design: Design<'a>,
    pub contenders: &'a [Contender],
    pub progress: &'a dyn Fn(&Progress),
}

/// Arms that share their workers, and take turns.
struct Batch {
    arms: Vec<Arm>,
    paces: Vec<Pace>,
    schedule: Schedule,
}

/// The trials of one backend.
struct Series<'a> {
    device: &'a Device,
    batches: Vec<Batch>,
    samples: Vec<Sample>,
}

impl Series<'_> {
    /// How long the pilot expects `trials` trials to take.
    fn work(&self, trials: u32) -> f64 {
        let turns = self.batches.iter().flat_map(|batch| {
            batch
                .schedule
                .turns(0)
                .into_iter()
                .map(|turn| f64::from(turn.count) * batch.paces[turn.arm].pilot_ms)
        });
        f64::from(trials) * turns.sum::<f64>()
    }
}

impl Coordinator<'_> {
    pub fn measure(&self, devices: &[Device], writer: &mut RunWriter) -> Result<()> {
        let started = Instant::now();
        let mut meter = Meter::new(self.progress);
        // Every backend is surveyed first, so that one that cannot draw fails early.
        let surveys = devices.iter().map(|device| self.series(device, writer, &mut meter));
        let all = surveys.collect::<Result<Vec<_>>>()?;
        meter.planned = all.iter().map(|series| series.work(self.design.looks()[0])).sum();

        for (index, mut series) in all.into_iter().enumerate() {
            let seconds =
                self.design.experiment.settings.trials.max_seconds.unwrap_or(f64::INFINITY);
            let share =
                (seconds - started.elapsed().as_secs_f64()) / (devices.len() - index) as f64;
            self.run_trials(&mut series, share, writer, &mut meter)?;
        }
        Ok(())
    }

    fn series<'d>(
        &self,
        device: &'d Device,
        writer: &mut RunWriter,
        meter: &mut Meter<'_>,
    ) -> Result<Series<'d>> {
        let Self { design, contenders, .. } = *self;
        let paces = Survey { design, contenders, device, writer, meter }.run()?;
        let Settings { trials, seed, .. } = &design.experiment.settings;
        let (plan, playback) = schedule::plan(trials, &Vec::from_iter(paces.values().copied()));
        let batches = design.batches(device.adapter.backend).into_iter().map(|arms| {
            let paces: Vec<Pace> = arms.iter().map(|arm| paces[arm]).collect();
            Batch { schedule: Schedule::new(trials, *seed, plan, playback, &paces), arms, paces }
        });
        Ok(Series { device, batches: batches.collect(), samples: Vec::new() })
    }

    /// Runs trials until a look settles every verdict, or until the next would pass `seconds`.
    fn run_trials(
        &self,
        series: &mut Series<'_>,
        seconds: f64,
        writer: &mut RunWriter,
        meter: &mut Meter<'_>,
    ) -> Result<()> {
        let adapter = &series.device.adapter;
        let plan = series.batches[0].schedule.plan;
        let index = writer.info.backends.len();
        writer.info.backends.push(BackendInfo {
            adapter: adapter.clone(),
            plan,
            trials: Vec::new(),
            out_of_time: false,
        });
        let started = Instant::now();
        let mut done = 0;
        for look in self.design.looks() {
            if done > 0 {
                meter.planned += series.work(look - done);
            }
            while done < look {
                let pace = f64::from(done + 1) / f64::from(done);
                if done > 0 && started.elapsed().as_secs_f64() * pace > seconds {
                    meter.planned -= series.work(look - done);
                    writer.info.backends[index].out_of_time = true;
                    return Ok(());
                }
                meter.begin(format!("{}: trial {} of {look}", adapter.backend, done + 1));
                let trial = self.run_trial(series, done, writer, meter)?;
                writer.info.backends[index].trials.push(trial);
                writer.save_info()?;
                done += 1;
            }
            if verdict::is_settled(&self.design, adapter, &series.samples) {
                break;
            }
        }
        Ok(())
    }

    fn run_trial(
        &self,
        series: &mut Series<'_>,
        trial: u32,
        writer: &mut RunWriter,
        meter: &mut Meter<'_>,
    ) -> Result<Trial> {
        let mut record = Trial::default();
        let mut loads = Vec::new();
        // The sides take turns to start first, since the first gets its pick of the GPU's memory.
        let (later, first) = self.contenders.split_at(trial as usize % self.contenders.len());
        for (index, batch) in (0..).zip(&series.batches) {
            let mut workers =
                Workers::spawn(first.iter().chain(later), series.device, &batch.arms)?;
            let (load, started) = (LoadWatch::start(), Instant::now());
            let number = (series.batches.len() > 1).then_some(index);
            for turn in batch.schedule.turns(trial) {
                let (arm, pilot_ms) = (&batch.arms[turn.arm], batch.paces[turn.arm].pilot_ms);
                self.take_turn(workers.of(arm), arm, trial, &turn, |samples, frames| {
                    let first = series.samples.len();
                    series.samples.extend(
                        samples.into_iter().map(|sample| Sample { batch: number, ..sample }),
                    );
                    meter.advance(frames as f64 * pilot_ms);
                    writer.add_samples(&series.samples[first..])
                })?;
            }
            record.seconds += started.elapsed().as_millis() as f64 / 1000.0;
            record.gpu = gpu_state::read(&series.device.adapter);
            loads.extend(load.and_then(LoadWatch::finish));

            // A worker that has drawn a whole trial must still give the survey's pictures.
            for arm in batch.arms.iter().filter(|arm| trial == 0 && arm.side.is_subject()) {
                survey::capture_again(workers.of(arm), arm, writer)?;
            }
        }
        Ok(Trial { outside_load: mean(loads), ..record })
    }

    /// Hands `take` the lines as they come, and how many frames they stand for.
    fn take_turn(
        &self,
        worker: &mut dyn Worker,
        arm: &Arm,
        trial: u32,
        turn: &Turn,
        mut take: impl FnMut(Vec<Sample>, usize) -> Result<()>,
    ) -> Result<()> {
        let is_automatic = self.design.experiment.settings.trials.warmup.0.is_none();
        let per_line = match (turn.warmup, turn.burst) {
            (true, 0) if is_automatic => turn.count.div_ceil(WARMUP_LINES),
            (true, 1..) => turn.count,
            _ => 1,
        };
        let planted = self
            .contenders
            .iter()
            .find(|contender| contender.side == arm.side)
            .and_then(|contender| contender.planted);
        let mut next = turn.frame;
        worker.draw(
            &arm.variant,
            turn.scene_frame..turn.scene_frame + turn.count,
            planted,
            &mut |frames| {
                let lines = frames.chunks(per_line as usize).map(|frames| {
                    next += frames.len() as u32;
                    sample(arm, trial, turn, next - frames.len() as u32, frames)
                });
                take(lines.collect(), frames.len())
            },
        )
    }
}

/// The line for one frame, or for the mean of several.
fn sample(arm: &Arm, trial: u32, turn: &Turn, frame: u32, frames: &[FrameTiming]) -> Sample {
    Sample {
        backend: arm.backend,
        trial,
        variant: arm.variant.clone(),
        frame,
        warmup: turn.warmup,
        side: arm.side,
        scene_frame: frames[0].scene_frame,
        burst: turn.burst,
        batch: None,
        mean_of: (frames.len() > 1).then_some(frames.len() as u32),
        readings: Readings::mean(frames.iter().map(|frame| frame.readings)),
        counts: frames[0].counts,
        activity: frames[0].activity,
    }
}
