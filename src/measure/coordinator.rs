//! Runs the trials of an experiment, in fresh workers, and records what they measure.

use std::time::Instant;

use super::progress::{Meter, Progress};
use super::protocol::{Device, FrameTiming};
use super::schedule::{self, Schedule, Turn};
use super::{Launcher, Worker, survey};
use crate::analysis::comparison::Design;
use crate::analysis::stats::mean;
use crate::analysis::timings::Timings;
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{Draft, sha256_of_file};
use crate::experiment::Source;
use crate::record::{Arm, BackendInfo, Build, Sample, Side, Trial};

/// An automatic warm-up is stored as this many lines at most.
const WARMUP_LINES: u32 = 32;

/// A program and the experiment that it is given. Each has its own worker in every trial.
#[derive(Clone, Debug)]
pub struct Contender {
    pub side: Side,
    pub launcher: Launcher,
    pub source: Source,
}

impl Contender {
    pub fn build(&self) -> Result<Build> {
        let Worker { greeting, .. } = self.launcher.start()?;
        let program = &self.launcher.program;
        Ok(Build {
            side: self.side,
            engine: greeting.engine,
            version: greeting.version,
            commit: greeting.commit,
            optimized: greeting.optimized,
            sha256: sha256_of_file(program).reading(program, Fault::Input)?.sha256,
        })
    }

    fn start(&self, device: &Device) -> Result<Worker> {
        let mut worker = self.launcher.start()?;
        let adapter = worker.prepare(device, &self.source)?.adapter;
        if adapter != device.adapter {
            return Err(Error::machine(format!(
                "a worker opened {adapter} in place of {}",
                device.adapter
            )));
        }
        Ok(worker)
    }
}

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
        let frames = f64::from(self.schedule.plan.warmup + self.schedule.plan.frames);
        f64::from(trials)
            * frames
            * self.entrants.iter().map(|entrant| entrant.pilot_ms).sum::<f64>()
    }
}

impl Coordinator<'_> {
    pub fn measure(&self, devices: &[Device], draft: &mut Draft) -> Result<()> {
        let mut meter = Meter::new(self.progress);
        // Every backend is surveyed first, so that one that cannot draw fails early.
        let surveys = devices.iter().map(|device| self.survey(device, draft, &mut meter));
        let all = surveys.collect::<Result<Vec<_>>>()?;
        meter.planned = all.iter().map(|series| series.work(self.design.looks()[0])).sum();

        let started = Instant::now();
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
        let mut workers = self.start_all(device)?;
        let mut entrants = Vec::new();
        for variant in &experiment.variants {
            for (contender, worker) in workers.iter_mut().enumerate() {
                let arm = Arm {
                    backend,
                    side: self.contenders[contender].side,
                    variant: variant.name.clone(),
                };
                let observation = survey::observe(worker, &arm, draft)?;
                let timeline = observation.timeline.len() as u32;
                draft.observations.push(observation);
                entrants.push(Entrant {
                    pilot_ms: survey::pilot(worker, &arm.variant)?,
                    arm,
                    contender,
                    timeline,
                });
            }
        }
        let trials = &experiment.settings.trials;
        let schedule = Schedule {
            plan: schedule::plan(
                trials,
                mean(entrants.iter().map(|entrant| entrant.pilot_ms)).expect("a variant"),
            ),
            order: trials.order,
            seed: experiment.settings.seed,
            timelines: entrants.iter().map(|entrant| entrant.timeline).collect(),
        };
        Ok(Series { device, entrants, schedule, samples: Vec::new() })
    }

    fn start_all(&self, device: &Device) -> Result<Vec<Worker>> {
        self.contenders.iter().map(|contender| contender.start(device)).collect()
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
            if self.design.is_settled(&self.design.compare(adapter, &Timings::new(&series.samples)))
            {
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
        let mut workers = self.start_all(series.device)?;
        let started = Instant::now();
        let is_automatic = self.design.experiment.settings.trials.warmup.0.is_none();
        for turn in series.schedule.turns(trial) {
            let Entrant { arm, contender, pilot_ms, .. } = &series.entrants[turn.arm];
            let per_line =
                if turn.warmup && is_automatic { turn.count.div_ceil(WARMUP_LINES) } else { 1 };
            let mut next = turn.frame;
            workers[*contender].draw(&arm.variant, turn.scene_frame, turn.count, |frames| {
                let first = series.samples.len();
                for frames in frames.chunks(per_line as usize) {
                    series.samples.push(sample(arm, trial, &turn, next, frames));
                    next += frames.len() as u32;
                }
                meter.advance(frames.len() as f64 * pilot_ms);
                draft.add_samples(&series.samples[first..])
            })?;
        }
        let seconds = started.elapsed().as_millis() as f64 / 1000.0;

        // A worker that has drawn a whole trial must still give the survey's pictures.
        for Entrant { arm, contender, .. } in
            series.entrants.iter().filter(|entrant| trial == 0 && entrant.arm.side.is_subject())
        {
            let repeats = survey::repeat(&mut workers[*contender], arm, draft)?;
            let observation =
                draft.observations.iter_mut().find(|observation| observation.arm == *arm);
            observation.expect("surveyed").repeats = Some(repeats);
        }
        Ok(Trial { seconds })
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
        gpu_ns: average(|frame| frame.gpu_ns),
        triangles: frames[0].counts.triangles,
        draws: frames[0].counts.draws,
        side: arm.side,
        scene_frame: frames[0].scene_frame,
        burst: turn.burst,
        page_faults: average(|frame| frame.page_faults),
        mean_of: (frames.len() > 1).then_some(frames.len() as u32),
    }
}
