//! Ratios of times, and their verdicts.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::interval::Method;
use super::timings::{Metric, Timings};
use crate::experiment::{Backend, Name};
use crate::record::{Adapter, Arm, Side};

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
    pub sweep: Option<String>,
    pub engine: Option<Name>,
}

impl Comparison {
    /// Whether a slowdown past the margin is ruled out. It can be, though it is open whether
    /// the variant is faster or the same.
    pub fn is_cleared(&self) -> bool {
        self.high.is_some_and(|high| high <= 1.0 + self.margin)
    }
}

impl Design<'_> {
    /// Every comparison on one adapter.
    pub fn compare(&self, adapter: &Adapter, timings: &Timings<'_>) -> Vec<Comparison> {
        let mut rows = Vec::new();
        let (pairs, on) =
            (self.pairs(adapter.backend).into_iter(), |arm: &Arm| self.adapter_of(arm, adapter));
        for (arm, reference) in pairs.filter(|(arm, reference)| on(arm).resembles(on(reference))) {
            for metric in Metric::ALL {
                let Some(estimate) = self.estimate(&timings.log_ratios(&arm, &reference, metric))
                else {
                    continue;
                };
                let interval = estimate.interval.map(|ends| ends.map(libm::exp));
                let ratio = libm::exp(estimate.shift);
                let margin =
                    self.margin(metric).unwrap_or(self.experiment.settings.gate.margin.frame);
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
                    trials: estimate.count as u32,
                    method: estimate.method,
                    verdict: interval
                        .map_or(Verdict::Inconclusive, |ends| Verdict::of(ends, margin)),
                    detectable: interval.map(|[low, _]| (1.0 + margin) * ratio / low - 1.0),
                    side: arm.side,
                    software: on(&arm).is_software(),
                    sweep: self.experiment.sweep_of(&arm.variant),
                    engine: self.experiment.engine_of(&arm.variant),
                });
            }
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_the_whole_interval() {
        let cases = [
            ([1.021, 1.3], Verdict::Slower),
            ([1.019, 1.3], Verdict::Inconclusive),
            ([0.99, 1.019], Verdict::Same),
            ([0.97, 1.0], Verdict::Inconclusive),
            ([0.5, 0.98], Verdict::Faster),
        ];
        for (interval, verdict) in cases {
            assert_eq!(Verdict::of(interval, 0.02), verdict, "{interval:?}");
        }
    }
}
