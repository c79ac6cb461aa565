//! Runs the trials of an experiment, in fresh workers, and records what they measure.

use std::time::Instant;

use super::load::LoadWatch;
use super::progress::{Meter, Progress};
use super::protocol::{Device, Effort, FrameTiming};
use super::schedule::{self, Lane, Schedule, Turn};
use super::{Contender, Worker, gpu_state, survey};
use crate::analysis::design::Design;
use crate::analysis::stats::mean;
use crate::error::Result;
use crate::evidence::Draft;
use crate::record::{Arm, BackendInfo, Sample, Trial};

/// An automatic warm-up is stored in about this many lines.
const WARMUP_LINES: u32 = 32;

/// Of each backend, for all variants together.
const EFFORT: u64 = 600_000_000;
const QUICK_EFFORT: u64 = 20_000_000;

pub struct Coordinator<'a> {
    pub design: Design<'a>,
    pub contenders: &'a [Contender],
    pub progress: &'a dyn Fn(&Progress),
}

/// An arm, with what the survey found out about it.
struct Entrant {
    arm: Arm,
    /// An index into the contenders.
    contender: usize,
    timeline: u32,
    pilot_ms: f64,
}

/// The trials of one backend.
struct Series<'a> {
    device: &'a Device,
    entrants: Vec<Entrant>,
    schedule: Schedule,
    samples: Vec<Sample>,
}

impl Series<'_> {
    /// How long the pilot expects `trials` trials to take.
    fn work(&self, trials: u32) -> f64 {
        let turns = self.schedule.turns(0).into_iter();
        f64::from(trials)
            * turns
                .map(|turn| f64::from(turn.count) * self.entrants[turn.arm].pilot_ms)
                .sum::<f64>()
    }
}

impl Coordinator<'_> {
    pub fn measure(&self, devices: &[Device], draft: &mut Draft) -> Result<()> {
        let started = Instant::now();
        let mut meter = Meter::new(self.progress);
        // Every backend is surveyed first, so that one that cannot draw fails early.
        let surveys = devices.iter().map(|device| self.survey(device, draft, &mut meter));
        let all = surveys.collect::<Result<Vec<_>>>()?;
        meter.planned = all.iter().map(|series| series.work(self.design.looks()[0])).sum();

        for (index, mut series) in all.into_iter().enumerate() {
            let seconds =
                self.design.experiment.settings.trials.max_seconds.unwrap_or(f64::INFINITY);
            let share =
                (seconds - started.elapsed().as_secs_f64()) / (devices.len() - index) as f64;
            self.run_trials(&mut series, share, draft, &mut meter)?;
        }
        Ok(())
    }

    fn survey<'d>(
        &self,
        device: &'d Device,
        draft: &mut Draft,
        meter: &mut Meter<'_>,
    ) -> Result<Series<'d>> {
        let backend = device.adapter.backend;
        let experiment = self.design.experiment;
        meter.begin(format!("{backend}: pictures and counts"));
        let mut workers = self.start_all(device, 0, draft)?;
        let mut entrants = Vec::new();
        let effort = if draft.info.quick { QUICK_EFFORT } else { EFFORT };
        let effort = Effort(effort / experiment.variants.len() as u64);
        for arm in self.design.arms(backend) {
            let contender = self.contenders.iter().position(|contender| contender.side == arm.side);
            let contender = contender.expect("every side has one");
            let observation = survey::observe(&mut workers[contender], &arm, effort, draft)?;
            let timeline = observation.timeline.len() as u32;
            draft.observations.push(observation);
            let pilot_ms = survey::pilot(&mut workers[contender], &arm.variant)?;
            entrants.push(Entrant { arm, contender, timeline, pilot_ms });
        }
        let trials = &experiment.settings.trials;
        let plan = schedule::plan(
            trials,
            mean(entrants.iter().map(|entrant| entrant.pilot_ms)).expect("a variant"),
        );
        let lanes = entrants
            .iter()
            .map(|entrant| Lane::new(trials, plan, entrant.timeline, entrant.pilot_ms));
        let schedule = Schedule {
            plan,
            order: trials.order,
            seed: experiment.settings.seed,
            lanes: lanes.collect(),
        };
        Ok(Series { device, entrants, schedule, samples: Vec::new() })
    }

    /// The sides take turns to start first, since the first gets its pick of the GPU's memory.
    fn start_all(&self, device: &Device, trial: u32, draft: &mut Draft) -> Result<Vec<Worker>> {
        let first = trial as usize % self.contenders.len();
        let in_turn = self.contenders[first..].iter().chain(&self.contenders[..first]);
        let mut workers = Vec::new();
        for contender in in_turn {
            let (worker, notes) = contender.start(device)?;
            draft.info.notes.extend(notes.into_iter().filter(|_| contender.side.is_subject()));
            workers.push(worker);
        }
        workers.rotate_right(first);
        Ok(workers)
    }

    /// Runs trials until a look settles every verdict, or until the next would pass `seconds`.
    fn run_trials(
        &self,
        series: &mut Series<'_>,
        seconds: f64,
        draft: &mut Draft,
        meter: &mut Meter<'_>,
    ) -> Result<()> {
        let adapter = &series.device.adapter;
        let plan = series.schedule.plan;
        draft.info.backends.push(BackendInfo {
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
                    draft.info.backends.last_mut().expect("pushed above").out_of_time = true;
                    return Ok(());
                }
                meter.begin(format!("{}: trial {} of {look}", adapter.backend, done + 1));
                let trial = self.run_trial(series, done, draft, meter)?;
                draft.info.backends.last_mut().expect("pushed above").trials.push(trial);
                draft.save_info()?;
                done += 1;
            }
            if self.design.is_settled(adapter, &series.samples) {
                break;
            }
        }
        Ok(())
    }

    fn run_trial(
        &self,
        series: &mut Series<'_>,
        trial: u32,
        draft: &mut Draft,
        meter: &mut Meter<'_>,
    ) -> Result<Trial> {
        let mut workers = self.start_all(series.device, trial, draft)?;
        let load = LoadWatch::start(&workers);
        let started = Instant::now();
        let is_automatic = self.design.experiment.settings.trials.warmup.0.is_none();
        for turn in series.schedule.turns(trial) {
            let Entrant { arm, contender, pilot_ms, .. } = &series.entrants[turn.arm];
            let per_line = match (turn.warmup, turn.burst) {
                (true, 0) if is_automatic => turn.count.div_ceil(WARMUP_LINES),
                (true, 1..) => turn.count,
                _ => 1,
            };
            let mut next = turn.frame;
            workers[*contender].draw(
                &arm.variant,
                turn.scene_frame,
                turn.count,
                self.contenders[*contender].planted,
                |frames| {
                    let first = series.samples.len();
                    for frames in frames.chunks(per_line as usize) {
                        series.samples.push(sample(arm, trial, &turn, next, frames));
                        next += frames.len() as u32;
                    }
                    meter.advance(frames.len() as f64 * pilot_ms);
                    draft.add_samples(&series.samples[first..])
                },
            )?;
        }
        let record = Trial {
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            gpu: gpu_state::read(&series.device.adapter),
            outside_load: load.and_then(LoadWatch::finish),
        };

        // A worker that has drawn a whole trial must still give the survey's pictures.
        for Entrant { arm, contender, .. } in
            series.entrants.iter().filter(|entrant| trial == 0 && entrant.arm.side.is_subject())
        {
            let repeats = survey::repeat(&mut workers[*contender], arm, draft)?;
            let observation =
                draft.observations.iter_mut().find(|observation| observation.arm == *arm);
            observation.expect("surveyed").repeats = Some(repeats);
        }
        Ok(record)
    }
}

/// The line for one frame, or for the mean of several.
fn sample(arm: &Arm, trial: u32, turn: &Turn, frame: u32, frames: &[FrameTiming]) -> Sample {
    let average = |field: fn(&FrameTiming) -> Option<u64>| {
        mean(frames.iter().filter_map(field).map(|value| value as f64))
            .map(|value| value.round() as u64)
    };
    Sample {
        backend: arm.backend,
        trial,
        variant: arm.variant.clone(),
        frame,
        warmup: turn.warmup,
        update_ns: average(|frame| Some(frame.update_ns)).expect("not empty"),
        submit_ns: average(|frame| Some(frame.submit_ns)).expect("not empty"),
        wait_ns: average(|frame| Some(frame.wait_ns)).expect("not empty"),
        gpu_ns: average(|frame| frame.gpu.gpu_ns),
        triangles: frames[0].counts.triangles,
        draws: frames[0].counts.draws,
        side: arm.side,
        scene_frame: frames[0].scene_frame,
        burst: turn.burst,
        page_faults: average(|frame| frame.page_faults),
        mean_of: (frames.len() > 1).then_some(frames.len() as u32),
        animate_ns: average(|frame| frame.animate_ns),
        skin_ns: average(|frame| frame.skin_ns),
        shadow_gpu_ns: average(|frame| frame.gpu.shadow_gpu_ns),
        scene_gpu_ns: average(|frame| frame.gpu.scene_gpu_ns),
        activity: frames[0].activity,
    }
}
