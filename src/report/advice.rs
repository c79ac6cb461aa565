//! The conditions of a run, in words.

use super::numbers::{percent, whole};
use crate::analysis::conditions::{Condition, Kind};

pub fn reading(kind: Kind, value: f64) -> String {
    match kind {
        Kind::GpuClockMhz => whole(value),
        _ => percent(value),
    }
}

pub fn meaning(kind: Kind) -> &'static str {
    match kind {
        Kind::Noise => "The spread of a ratio from trial to trial",
        Kind::Drift => "Frame time in the last third of the trials, over the first",
        Kind::UnsettledWarmup => "Frame time in a trial's first quarter, over the rest",
        Kind::OutsideLoad => "The share of the CPUs that other programs took",
        Kind::GpuClockMhz => "The GPU's clock as trials ended, as a median",
        Kind::GpuClockSwing => "How far its lowest reading was under its highest",
        Kind::GpuThrottled => "The share of trials that ended with heat or power holding it down",
        Kind::Margin12 | Kind::Margin24 | Kind::Margin48 => {
            "The least margin that clears unchanged code 19 times in 20, estimated"
        }
    }
}

/// What a flagged condition means, and what to do about it.
pub fn warning(row: &Condition) -> Option<String> {
    let size = percent(row.value.filter(|_| row.flagged)?);
    let text = match row.condition {
        Kind::Drift => format!(
            "frame times drifted by {size} during the run. Ratios from short bursts withstand that; long bursts and the times themselves do not"
        ),
        Kind::UnsettledWarmup => format!(
            "the first frames of a trial differed from the rest by {size}. Raise trials.warmup"
        ),
        Kind::OutsideLoad => {
            format!("other programs took {size} of the CPUs. Close them, or expect wider intervals")
        }
        Kind::GpuClockSwing => format!("the GPU's clock varied by {size}. Lock it if you can"),
        Kind::GpuThrottled => format!(
            "the GPU was throttled in {size} of the trials. Let it cool, or lower its clock"
        ),
        _ => return None,
    };
    Some(format!("On {}, {text}.", row.backend))
}
