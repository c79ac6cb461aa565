//! One frame's measurements, and whose they are.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Activity, Counts, Readings};
use crate::experiment::{Backend, Name};

/// One of the worker processes that take turns in a trial.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The experiment as given, outside a gate.
    #[default]
    #[serde(rename = "")]
    Main,
    Candidate,
    Baseline,
    /// A control that is identical to the main side.
    Twin,
    /// A control with extra work.
    Planted,
}

impl Side {
    /// Whether this is what the user is studying, as opposed to what it is held against.
    pub fn is_subject(self) -> bool {
        matches!(self, Self::Main | Self::Candidate)
    }

    fn is_main(&self) -> bool {
        *self == Self::Main
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A variant, as one side draws it on one backend.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Arm {
    pub backend: Backend,
    #[serde(default, skip_serializing_if = "Side::is_main")]
    pub side: Side,
    pub variant: Name,
}

impl Arm {
    pub fn is(&self, backend: Backend, side: Side, variant: &Name) -> bool {
        (self.backend, self.side, &self.variant) == (backend, side, variant)
    }

    /// The variant, with its side if it has one.
    pub fn label(&self) -> String {
        match self.side {
            Side::Main => self.variant.to_string(),
            side => format!("{} ({side})", self.variant),
        }
    }

    /// Where files about this arm go under some folder, without an extension.
    pub fn file_stem(&self) -> String {
        match self.side {
            side if side.is_subject() => format!("{}/{}", self.backend, self.variant.file_stem()),
            side => format!("{}/{side}/{}", self.backend, self.variant.file_stem()),
        }
    }
}

/// One line of `samples.jsonl.gz`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub backend: Backend,
    /// From 0.
    pub trial: u32,
    pub variant: Name,
    /// From 0 in each trial, for warm-up and recorded frames apart.
    pub frame: u32,
    pub warmup: bool,
    #[serde(default, skip_serializing_if = "Side::is_main")]
    pub side: Side,
    /// The frame of the timeline that was drawn.
    pub scene_frame: u32,
    /// Which of the trial's turns this frame was part of.
    pub burst: u32,
    /// Which of the trial's sets of workers drew it, if there were too many variants for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<u32>,
    /// How many frames of a long automatic warm-up this line is the mean of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_of: Option<u32>,
    #[serde(flatten)]
    pub readings: Readings,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    #[serde(flatten)]
    pub activity: Option<Activity>,
}
