//! How steady the machine was. Nothing here drops a sample or changes a verdict.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::design::{Design, GATE_ERROR_RATE, LOOKS};
use super::interval::signed_rank;
use super::stats::{mean, median};
use super::timings::{Timings, TrialFrames, mean_of};
use crate::experiment::Backend;
use crate::metric::Metric;
use crate::record::{Arm, BackendInfo, Run, Side};

/// Makes the median absolute deviation of normal noise its standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;
/// The standard errors that a 95% interval spans.
const WIDTH_95: f64 = 2.0 * 1.96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Noise,
    Drift,
    UnsettledWarmup,
    OutsideLoad,
    GpuClockMhz,
    GpuClockSwing,
    GpuThrottled,
    #[serde(rename = "margin-12-trials")]
    Margin12,
    #[serde(rename = "margin-24-trials")]
    Margin24,
    #[serde(rename = "margin-48-trials")]
    Margin48,
}

impl Kind {
    /// The margin that a gate can hold at each of [`LOOKS`].
    pub const MARGINS: [Self; 3] = [Self::Margin12, Self::Margin24, Self::Margin48];

    /// The size past which a reader is warned.
    fn limit(self) -> Option<f64> {
        match self {
            Self::Drift | Self::OutsideLoad | Self::GpuClockSwing => Some(0.1),
            Self::UnsettledWarmup => Some(0.05),
            Self::GpuThrottled => Some(0.0),
            _ => None,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A row of `conditions.csv`. Values are shares, but for the clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub backend: Backend,
    pub condition: Kind,
    pub value: Option<f64>,
    pub limit: Option<f64>,
    pub flagged: bool,
}

pub fn assess(run: &Run, timings: &Timings<'_>) -> Vec<Condition> {
    let rows = run.info.backends.iter().flat_map(|info| {
        readings(Design::of(run), info, timings).into_iter().map(|(condition, value)| {
            let limit = condition.limit();
            let flagged = value.zip(limit).is_some_and(|(value, limit)| value.abs() > limit);
            Condition { backend: info.adapter.backend, condition, value, limit, flagged }
        })
    });
    rows.collect()
}

fn readings(
    design: Design<'_>,
    info: &BackendInfo,
    timings: &Timings<'_>,
) -> Vec<(Kind, Option<f64>)> {
    let (arms, pairs) = (design.arms(info.adapter.backend), design.pairs(info.adapter.backend));
    let ratios = |(arm, reference): &(Arm, Arm)| timings.log_ratios(arm, reference, Metric::Frame);
    let levels = by_trial(&arms, timings, |trial| Some(libm::log(trial.mean(Metric::Frame)?)));
    let clocks = || info.trials.iter().filter_map(|trial| trial.gpu.clock_mhz.map(f64::from));
    let mut readings = vec![
        (Kind::Noise, median(pairs.iter().filter_map(|pair| spread(&ratios(pair))))),
        (Kind::Drift, drift(&levels)),
        (Kind::UnsettledWarmup, median(by_trial(&arms, timings, slow_start)).map(libm::expm1)),
        (Kind::OutsideLoad, mean(info.trials.iter().filter_map(|trial| trial.outside_load))),
        (Kind::GpuClockMhz, median(clocks())),
        (
            Kind::GpuClockSwing,
            clocks().reduce(f64::min).map(|least| 1.0 - least / clocks().fold(1.0, f64::max)),
        ),
        (
            Kind::GpuThrottled,
            mean(info.trials.iter().filter_map(|trial| trial.gpu.throttled.map(f64::from))),
        ),
    ];
    if let Some(twin) = pairs.iter().find(|(arm, _)| arm.side == Side::Twin).map(ratios) {
        readings
            .extend(Kind::MARGINS.into_iter().zip(LOOKS.map(|trials| margin_held(&twin, trials))));
    }
    readings
}

/// For each trial, the mean over arms of `measure`.
fn by_trial(
    arms: &[Arm],
    timings: &Timings<'_>,
    measure: impl Fn(&TrialFrames<'_>) -> Option<f64>,
) -> Vec<f64> {
    let mut trials: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for (number, trial) in arms.iter().flat_map(|arm| timings.trials(arm)) {
        trials.entry(number).or_default().extend(measure(trial));
    }
    trials.into_values().filter_map(mean).collect()
}

/// A standard deviation that one odd trial cannot move.
fn spread(values: &[f64]) -> Option<f64> {
    let middle = median(values.iter().copied()).filter(|_| values.len() >= 3)?;
    median(values.iter().map(|value| (value - middle).abs() * MAD_TO_SIGMA))
}

/// The change from the first third of the trials to the last.
fn drift(log_times: &[f64]) -> Option<f64> {
    let third = log_times.len() / 3;
    let [first, last] = [&log_times[..third], &log_times[log_times.len() - third..]]
        .map(|part| median(part.iter().copied()));
    Some(libm::expm1(last? - first?))
}

/// The log of the first quarter's mean frame time over that of the rest.
fn slow_start(trial: &TrialFrames<'_>) -> Option<f64> {
    let (start, rest) = trial.recorded.split_at(trial.recorded.len() / 4);
    let [start, rest] = [start, rest].map(|part| mean_of(Metric::Frame, part.iter().copied()));
    Some(libm::log(start? / rest?))
}

/// The least margin at which a gate of one variant would clear unchanged code, 19 times in 20,
/// within `trials`. It scales the width of the twin's own interval.
fn margin_held(twin: &[f64], trials: u32) -> Option<f64> {
    let [low, high] = (!twin.is_empty()).then(|| signed_rank(twin, 0.05).interval)??;
    let standard_error = (high - low) / WIDTH_95 * (twin.len() as f64 / f64::from(trials)).sqrt();
    let t = StudentsT::new(0.0, 1.0, f64::from(trials - 1)).ok()?;
    let reach =
        t.inverse_cdf(1.0 - GATE_ERROR_RATE / LOOKS.len() as f64 / 2.0) + t.inverse_cdf(0.95);
    Some(libm::expm1(reach * standard_error))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Sample;

    #[test]
    fn drift_sees_a_slope_and_not_one_odd_trial() {
        let drift_of = |times: [f64; 9]| drift(&times.map(f64::ln)).unwrap();
        assert!(
            (drift_of([10.0, 10.0, 10.0, 11.0, 11.0, 11.0, 12.0, 12.0, 12.0]) - 0.2).abs() < 1e-9
        );
        assert_eq!(drift_of([10.0, 10.0, 10.0, 10.0, 10.0, 10.0, 10.0, 10.0, 19.0]), 0.0);
        assert_eq!(drift(&[1.0, 2.0]), None);
    }

    #[test]
    fn a_trial_that_starts_slow_is_unsettled() {
        let frame = |frame_ns: u64| -> Sample {
            let line = r#""backend":"gl","trial":0,"variant":"v","frame":0,"warmup":false,"scene_frame":0,"burst":0"#;
            serde_json::from_str(&format!("{{{line},\"frame_ns\":{frame_ns}}}")).unwrap()
        };
        let frames = [160, 140, 100, 100, 100, 100, 100, 100].map(frame);
        let trial = TrialFrames { warmup: Vec::new(), recorded: frames.iter().collect() };
        assert!((slow_start(&trial).unwrap().exp() - 1.5).abs() < 1e-9);
    }
}
