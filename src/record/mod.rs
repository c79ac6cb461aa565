//! Plain types for what is measured. Their serialized form is the stored format.

mod activity;
mod adapter;
mod info;
mod observation;
mod readings;
mod sample;

pub(crate) use activity::{Activity, Counts};
pub use adapter::{Adapter, AdapterKind};
pub use info::*;
pub use observation::*;
pub use readings::Readings;
pub use sample::*;

use crate::experiment::{Backend, Experiment, Settings};

/// The version of a run's raw files. Each only adds to the one before, so all are read alike.
pub const FORMAT: u32 = 2;

/// All of a run's raw evidence but the pixels of its pictures.
#[derive(Clone, Debug)]
pub struct Run {
    pub info: RunInfo,
    pub experiment: Experiment,
    pub samples: Vec<Sample>,
    pub observations: Vec<Observation>,
    pub raycasts: Vec<Raycast>,
}

impl Run {
    pub fn observation(&self, arm: &Arm) -> Option<&Observation> {
        self.observations.iter().find(|observation| observation.arm == *arm)
    }

    /// The observations of what the user is studying.
    pub fn subjects(&self) -> impl Iterator<Item = &Observation> {
        self.observations.iter().filter(|observation| observation.arm.side.is_subject())
    }

    pub fn settings(&self, arm: &Arm) -> Option<&Settings> {
        Some(&self.experiment.variant(&arm.variant)?.settings)
    }

    /// The length of an arm's timeline.
    pub fn frames(&self, arm: &Arm) -> u32 {
        self.settings(arm).map_or(1, Settings::timeline_frames)
    }

    /// The one that drew an arm.
    pub fn adapter_of(&self, arm: &Arm) -> Option<&Adapter> {
        EngineSupport::of(&self.info.support, arm)
            .map(|support| &support.adapter)
            .or(self.adapter(arm.backend))
    }

    /// Whether an arm's times can be ranked with the others of its backend.
    pub fn shares_driver(&self, arm: &Arm) -> bool {
        self.adapter_of(arm)
            .zip(self.adapter(arm.backend))
            .is_some_and(|(own, usual)| own.resembles(usual))
    }

    pub fn adapter(&self, backend: Backend) -> Option<&Adapter> {
        self.info.adapters().find(|adapter| adapter.backend == backend)
    }
}
