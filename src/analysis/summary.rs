//! Each arm's counts and times, over all its trials.

use serde::{Deserialize, Serialize};

use super::stats::{mean, quantile, sorted};
use super::timings::{Metric, Timings};
use crate::error::{Error, Result};
use crate::experiment::{Backend, Name};
use crate::record::{Activity, Arm, Observation, Run, Sample, Side};

/// A row of `summary.csv`. Times are means over recorded frames, unless named otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub backend: Backend,
    pub variant: Name,
    pub trials: u32,
    pub frames: u64,
    pub triangles: f64,
    pub draws: f64,
    pub atlas_bytes: u64,
    pub frame_ms: f64,
    pub frame_p50_ms: f64,
    pub frame_p95_ms: f64,
    pub frame_p99_ms: f64,
    pub update_ms: f64,
    pub submit_ms: f64,
    pub wait_ms: f64,
    pub gpu_ms: Option<f64>,
    /// The share of frames that fit the refresh interval.
    pub within_budget: f64,
    /// Modelled, with each frame rounded up to whole refresh intervals.
    pub paced_fps: f64,
    pub fps: f64,
    pub triangles_max: u64,
    pub draws_max: u32,
    pub page_faults: Option<f64>,
    pub side: Side,
    pub software: bool,
    pub animate_ms: Option<f64>,
    pub skin_ms: Option<f64>,
    pub shadow_gpu_ms: Option<f64>,
    pub scene_gpu_ms: Option<f64>,
    /// From here on, means over the timeline. These four are instances in view.
    pub level_0: Option<f64>,
    pub level_1: Option<f64>,
    pub level_2: Option<f64>,
    /// With all coarser ones.
    pub level_3: Option<f64>,
    pub culled: Option<f64>,
    pub switches: Option<f64>,
    pub joints: Option<f64>,
    pub events: Option<f64>,
    pub sweep: Option<String>,
    pub engine: Option<Name>,
}

impl Summary {
    pub fn arm(&self) -> Arm {
        Arm { backend: self.backend, side: self.side, variant: self.variant.clone() }
    }
}

pub fn summarise(run: &Run, timings: &Timings<'_>) -> Result<Vec<Summary>> {
    let row = |observation: &Observation| {
        summary(run, observation, timings).ok_or_else(|| {
            let Arm { backend, .. } = observation.arm;
            Error::evidence(format!(
                "the run has no frames of {} on {backend}",
                observation.arm.label()
            ))
        })
    };
    run.observations.iter().map(row).collect()
}

fn summary(run: &Run, observation: &Observation, timings: &Timings<'_>) -> Option<Summary> {
    let Observation { arm, timeline, .. } = observation;
    let stage = |metric: Metric| metric.mean(timings.recorded(arm));
    let frame_ms = stage(Metric::Frame)?;
    let times =
        sorted(timings.recorded(arm).filter_map(|sample| Metric::Frame.milliseconds(sample)));
    let interval_ms = 1000.0 / run.experiment.settings.render.refresh_hz;
    let paced_ms = times.iter().map(|time| (time / interval_ms).ceil().max(1.0) * interval_ms);
    let pass = |time: fn(&Sample) -> Option<u64>| {
        mean(timings.recorded(arm).filter_map(time).map(|time| time as f64 / 1e6))
    };
    let a_frame = |count: fn(&Activity) -> u32| {
        mean(observation.activity.iter().map(|frame| count(frame).into()))
    };
    Some(Summary {
        backend: arm.backend,
        variant: arm.variant.clone(),
        trials: timings.trials(arm).count() as u32,
        frames: times.len() as u64,
        triangles: mean(timeline.iter().map(|counts| counts.triangles as f64))?,
        draws: mean(timeline.iter().map(|counts| counts.draws.into()))?,
        atlas_bytes: observation.atlas_bytes,
        frame_ms,
        frame_p50_ms: quantile(&times, 0.50),
        frame_p95_ms: quantile(&times, 0.95),
        frame_p99_ms: quantile(&times, 0.99),
        update_ms: stage(Metric::Update)?,
        submit_ms: stage(Metric::Submit)?,
        wait_ms: stage(Metric::Wait)?,
        gpu_ms: stage(Metric::Gpu),
        within_budget: times.partition_point(|time| *time <= interval_ms) as f64
            / times.len() as f64,
        paced_fps: 1000.0 / mean(paced_ms)?,
        fps: 1000.0 / frame_ms,
        triangles_max: timeline.iter().map(|counts| counts.triangles).max()?,
        draws_max: timeline.iter().map(|counts| counts.draws).max()?,
        page_faults: mean(
            timings.recorded(arm).filter_map(|sample| Some(sample.page_faults? as f64)),
        ),
        side: arm.side,
        software: run.adapter_of(arm)?.is_software(),
        animate_ms: stage(Metric::Animate),
        skin_ms: stage(Metric::Skin),
        shadow_gpu_ms: pass(|sample| sample.shadow_gpu_ns),
        scene_gpu_ms: pass(|sample| sample.scene_gpu_ns),
        level_0: a_frame(|frame| frame.levels.0[0]),
        level_1: a_frame(|frame| frame.levels.0[1]),
        level_2: a_frame(|frame| frame.levels.0[2]),
        level_3: a_frame(|frame| {
            frame.levels.0[3..].iter().fold(0, |sum, count| sum.saturating_add(*count))
        }),
        culled: a_frame(|frame| frame.culled),
        switches: a_frame(|frame| frame.switches),
        joints: a_frame(|frame| frame.joints),
        events: a_frame(|frame| frame.events),
        sweep: run.experiment.sweep_of(&arm.variant),
        engine: run.experiment.engine_of(&arm.variant),
    })
}
