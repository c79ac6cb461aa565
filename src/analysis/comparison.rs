//! Ratios of times, their verdicts, and when there are trials enough.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::interval::{self, Estimate, Method};
use super::timings::{Metric, Timings};
use crate::experiment::{Backend, Experiment, Name};
use crate::record::{Adapter, Arm, Purpose, Run, Side};

/// With `count = "auto"`, the data are looked at after this many trials and at no other time.
const LOOKS: [u32; 3] = [12, 24, 48];
const STUDY_ERROR_RATE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The whole interval is below the margin.
    Faster,
    /// The whole interval is above the margin.
    Slower,
    /// The whole interval is within the margin.
    Same,
    Inconclusive,
}

impl Verdict {
    fn of([low, high]: [f64; 2], margin: f64) -> Self {
        let (least, most) = (1.0 / (1.0 + margin), 1.0 + margin);
        if low > most {
            Self::Slower
        } else if high < least {
            Self::Faster
        } else if low >= least && high <= most {
            Self::Same
        } else {
            Self::Inconclusive
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A row of `comparisons.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub backend: Backend,
    pub variant: Name,
    pub baseline: Name,
    pub metric: Metric,
    /// The variant's time over the baseline's.
    pub ratio: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub confidence: Option<f64>,
    pub margin: f64,
    pub trials: u32,
    pub method: Method,
    pub verdict: Verdict,
    /// The smallest rise that an interval this wide could have called slower.
    pub detectable: Option<f64>,
    pub side: Side,
    pub software: bool,
}

impl Comparison {
    pub fn arm(&self) -> Arm {
        Arm { backend: self.backend, side: self.side, variant: self.variant.clone() }
    }
}

/// What a run compares, and how sure it has to be. It is fixed before the first trial.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub experiment: &'a Experiment,
    pub purpose: &'a Purpose,
}

impl<'a> Design<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { experiment: &run.experiment, purpose: &run.info.purpose }
    }

    /// Each arm that is compared, and what with.
    pub fn pairs(&self, backend: Backend) -> Vec<(Arm, Arm)> {
        let arm = |side, variant: &Name| Arm { backend, side, variant: variant.clone() };
        let baseline = &self.experiment.baseline;
        let names = self.experiment.variants.iter().map(|variant| &variant.name);
        match self.purpose {
            Purpose::Study => names
                .filter(|name| *name != baseline)
                .map(|name| (arm(Side::Main, name), arm(Side::Main, baseline)))
                .collect(),
        }
    }

    /// The trial counts at which the run may stop. It stops at the last one in any case.
    pub fn looks(&self) -> Vec<u32> {
        self.experiment.settings.trials.count.0.map_or(LOOKS.to_vec(), |count| vec![count])
    }

    /// The chance that one interval, at one look, may miss.
    fn alpha(&self) -> f64 {
        STUDY_ERROR_RATE / self.looks().len() as f64
    }

    fn estimate(&self, log_ratios: &[f64]) -> Estimate {
        let ranked = interval::signed_rank(log_ratios, self.alpha());
        if ranked.interval.is_some() {
            ranked
        } else {
            interval::student_t(log_ratios, self.alpha())
        }
    }

    pub fn compare(&self, adapter: &Adapter, timings: &Timings<'_>) -> Vec<Comparison> {
        let margin = self.experiment.settings.gate.margin.frame;
        let mut rows = Vec::new();
        for (arm, reference) in self.pairs(adapter.backend) {
            for metric in Metric::ALL {
                let log_ratios = timings.log_ratios(&arm, &reference, metric);
                if log_ratios.is_empty() {
                    continue;
                }
                let estimate = self.estimate(&log_ratios);
                let interval = estimate.interval.map(|ends| ends.map(libm::exp));
                let ratio = libm::exp(estimate.shift);
                rows.push(Comparison {
                    backend: arm.backend,
                    variant: arm.variant.clone(),
                    baseline: reference.variant.clone(),
                    metric,
                    ratio,
                    low: interval.map(|[low, _]| low),
                    high: interval.map(|[_, high]| high),
                    confidence: interval.map(|_| 1.0 - self.alpha()),
                    margin,
                    trials: log_ratios.len() as u32,
                    method: estimate.method,
                    verdict: interval
                        .map_or(Verdict::Inconclusive, |ends| Verdict::of(ends, margin)),
                    detectable: interval.map(|[low, _]| (1.0 + margin) * ratio / low - 1.0),
                    side: arm.side,
                    software: adapter.is_software(),
                });
            }
        }
        rows
    }

    /// Whether more trials have nothing left to decide.
    pub fn is_settled(&self, comparisons: &[Comparison]) -> bool {
        let mut frames = comparisons.iter().filter(|row| row.metric == Metric::Frame);
        frames.all(|row| row.verdict != Verdict::Inconclusive)
    }
}
