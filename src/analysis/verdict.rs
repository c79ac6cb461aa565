//! The only place that decides how a run ends. The exit code, the pages, the index and the CI
//! formats all read it.

use std::fmt;

use serde::Serialize;

use super::checks::{self, Check, Status};
use super::comparison::{Change, Comparison};
use super::design::Design;
use super::timings::Timings;
use crate::record::{Adapter, Purpose, Sample};

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Inconclusive,
    Pass,
}

impl Verdict {
    /// Any failed check fails a run. A gate or a calibration passes only if its timing does.
    pub fn of_run(purpose: &Purpose, checks: &[Check]) -> Self {
        if checks.iter().any(|check| check.status == Status::Fail) {
            return Self::Fail;
        }
        let timing = match purpose {
            Purpose::Study => return Self::Pass,
            // A variant that was renamed or removed may have taken a regression with it.
            Purpose::Gate { lost, .. } if !lost.is_empty() => return Self::Inconclusive,
            Purpose::Gate { .. } => &checks::GATE_TIME,
            Purpose::Calibration { .. } => &checks::TIMING,
        };
        let statuses = checks.iter().filter(|check| check.is(timing)).map(|check| check.status);
        if statuses.min() == Some(Status::Pass) { Self::Pass } else { Self::Inconclusive }
    }

    /// Of one gated time. It passes once a slowdown past the margin is ruled out, though it may be
    /// open whether the candidate is faster or the same.
    pub fn of_time(row: &Comparison) -> Self {
        match row.verdict {
            Change::Slower => Self::Fail,
            _ if row.high.is_some_and(|high| high <= 1.0 + row.margin) => Self::Pass,
            _ => Self::Inconclusive,
        }
    }

    /// What a job makes of it that counts an inconclusive run as `policy`.
    pub fn counted(self, policy: Self) -> Self {
        if self == Self::Inconclusive { policy } else { self }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Whether, at a look, more trials on `adapter` have nothing left to decide.
pub fn is_settled(design: &Design<'_>, adapter: &Adapter, samples: &[Sample]) -> bool {
    let rows = design.compare(adapter, &Timings::new(samples));
    let mut deciding = rows.iter().filter(|row| design.margin(row.metric).is_some());
    match design.purpose {
        Purpose::Gate { .. } => deciding.map(Verdict::of_time).min() != Some(Verdict::Inconclusive),
        _ => deciding.all(|row| row.verdict != Change::Inconclusive),
    }
}
