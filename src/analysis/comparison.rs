//! Ratios of times, and what their intervals show.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::interval::Method;
use super::timings::Timings;
use crate::experiment::{Backend, Name};
use crate::metric::Metric;
use crate::record::{Adapter, Arm, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// The whole interval is below the margin.
    Faster,
    /// The whole interval is above the margin.
    Slower,
    /// The whole interval is within the margin.
    Same,
    Inconclusive,
}

impl Change {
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

impl fmt::Display for Change {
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
    pub verdict: Change,
    /// The smallest rise that an interval this wide could have called slower.
    pub detectable: Option<f64>,
    pub side: Side,
    pub software: bool,
    pub sweep: Option<String>,
    pub engine: Option<Name>,
}

impl Design<'_> {
    /// Every comparison on one adapter.
    pub fn compare(&self, adapter: &Adapter, timings: &Timings<'_>) -> Vec<Comparison> {
        let mut rows = Vec::new();
        let pairs = self.pairs(adapter.backend).into_iter();
        let on = |arm: &Arm| self.adapter_of(arm, adapter);
        for (arm, reference) in pairs.filter(|(arm, reference)| on(arm).resembles(on(reference))) {
            for metric in Metric::compared() {
                let Some(estimate) = self.estimate(&timings.log_ratios(&arm, &reference, metric))
                else {
                    continue;
                };
                let interval = estimate.interval.map(|ends| ends.map(libm::exp));
                let ratio = libm::exp(estimate.shift);
                let margin =
                    self.margin(metric).unwrap_or(self.experiment.settings.gate.margin.frame());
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
                    verdict: interval.map_or(Change::Inconclusive, |ends| Change::of(ends, margin)),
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
            ([1.021, 1.3], Change::Slower),
            ([1.019, 1.3], Change::Inconclusive),
            ([0.99, 1.019], Change::Same),
            ([0.97, 1.0], Change::Inconclusive),
            ([0.5, 0.98], Change::Faster),
        ];
        for (interval, verdict) in cases {
            assert_eq!(Change::of(interval, 0.02), verdict, "{interval:?}");
        }
    }
}
