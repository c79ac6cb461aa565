//! A run's samples, sorted by arm and trial.

use std::collections::BTreeMap;

use super::stats::mean;
use crate::experiment::{Backend, Name};
use crate::metric::Metric;
use crate::record::{Arm, Sample, Side};

/// Over the samples that have the metric.
pub fn mean_of<'a>(metric: Metric, samples: impl IntoIterator<Item = &'a Sample>) -> Option<f64> {
    mean(samples.into_iter().filter_map(|sample| sample.readings.value(metric)))
}

/// One arm's frames in one trial, in the order drawn.
#[derive(Debug, Default)]
pub struct TrialFrames<'a> {
    pub warmup: Vec<&'a Sample>,
    pub recorded: Vec<&'a Sample>,
}

impl TrialFrames<'_> {
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        mean_of(metric, self.recorded.iter().copied())
    }

    /// Over the batches that `other` was in too.
    fn mean_beside(&self, other: &Self, metric: Metric) -> Option<f64> {
        let mut batches: Vec<_> = other.recorded.iter().map(|sample| sample.batch).collect();
        batches.dedup();
        mean_of(
            metric,
            self.recorded.iter().copied().filter(|sample| batches.contains(&sample.batch)),
        )
    }
}

pub struct Timings<'a>(BTreeMap<(Backend, Side, &'a Name), BTreeMap<u32, TrialFrames<'a>>>);

impl<'a> Timings<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let mut timings = Self(BTreeMap::new());
        for sample in samples {
            let trials =
                timings.0.entry((sample.backend, sample.side, &sample.variant)).or_default();
            let trial = trials.entry(sample.trial).or_default();
            let frames = if sample.warmup { &mut trial.warmup } else { &mut trial.recorded };
            frames.push(sample);
        }
        timings
    }

    /// By number.
    pub fn trials<'s>(&'s self, arm: &'s Arm) -> impl Iterator<Item = (u32, &'s TrialFrames<'s>)> {
        let trials = self.0.get(&(arm.backend, arm.side, &arm.variant));
        trials.into_iter().flatten().map(|(number, frames)| (*number, frames))
    }

    pub fn recorded<'s>(&'s self, arm: &'s Arm) -> impl Iterator<Item = &'s Sample> {
        self.trials(arm).flat_map(|(_, trial)| trial.recorded.iter().copied())
    }

    /// For each trial that timed both, the log of `arm`'s mean time over `reference`'s.
    ///
    /// Means keep hitches and work that falls on every fourth frame, which medians would hide.
    pub fn log_ratios(&self, arm: &Arm, reference: &Arm, metric: Metric) -> Vec<f64> {
        let references: BTreeMap<_, _> = self.trials(reference).collect();
        let ratios = self.trials(arm).filter_map(|(number, trial)| {
            let reference = references.get(&number)?;
            Some(libm::log(
                trial.mean_beside(reference, metric)? / reference.mean_beside(trial, metric)?,
            ))
        });
        ratios.filter(|ratio| ratio.is_finite()).collect()
    }
}
