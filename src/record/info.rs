//! `run.json`: what was run, by what, and on what.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Adapter, Arm, Side};
use crate::experiment::{Backend, Name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunInfo {
    pub format: u32,
    pub experiment: Name,
    pub id: String,
    pub status: Status,
    /// Why an incomplete run ended, if it lived to say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<String>,
    /// A smoke run, too short to draw conclusions from.
    pub quick: bool,
    pub purpose: Purpose,
    /// UTC, in RFC 3339.
    pub started: String,
    pub seconds: f64,
    pub machine: Machine,
    /// The variables that were set for every worker.
    pub worker_environment: BTreeMap<String, String>,
    pub builds: Vec<Build>,
    pub inputs: Vec<Input>,
    /// How the assets were taken: what is not drawn, and the levels that were made.
    #[serde(default)]
    pub notes: BTreeSet<String>,
    pub backends: Vec<BackendInfo>,
    /// One for each variant of another engine, on each backend.
    #[serde(rename = "castings", default, skip_serializing_if = "Vec::is_empty")]
    pub support: Vec<EngineSupport>,
}

/// What an engine draws a variant on, or why it does not draw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EngineSupport {
    pub backend: Backend,
    pub variant: Name,
    /// As the engine names it.
    pub adapter: Adapter,
    /// Why it was not drawn.
    pub unsupported: Option<String>,
}

impl EngineSupport {
    pub fn of<'a>(all: &'a [Self], arm: &Arm) -> Option<&'a Self> {
        all.iter().find(|support| support.is_of(arm.backend, &arm.variant))
    }

    pub fn is_of(&self, backend: Backend, variant: &Name) -> bool {
        self.backend == backend && self.variant == *variant
    }
}

impl RunInfo {
    /// The work that was added to a gate's candidate as a drill.
    pub fn drill(&self) -> Option<f64> {
        self.builds.iter().find(|build| build.side.is_subject())?.planted
    }

    pub fn adapters(&self) -> impl Iterator<Item = &Adapter> {
        self.backends.iter().map(|backend| &backend.adapter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Incomplete,
}

/// What is compared with what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Purpose {
    /// Each variant with the baseline variant.
    Study,
    /// The candidate's and the baseline's versions of each of these variants.
    Gate {
        variants: Vec<Name>,
        /// The baseline's variants that the candidate lacks.
        lost: Vec<Name>,
        /// Whether the file had too few trials for any verdict, so that the defaults were used.
        trials_replaced: bool,
    },
    /// One variant with its identical twin, and with a copy that has extra work.
    Calibration { variant: Name },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub os: Option<String>,
    pub architecture: String,
    pub cpu: Option<String>,
    pub threads: Option<u32>,
    pub memory_bytes: Option<u64>,
}

/// The program behind one side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub side: Side,
    pub engine: String,
    pub version: String,
    pub commit: Option<String>,
    /// Whether it was compiled with optimizations; if not, its CPU times mean little.
    pub optimized: bool,
    pub sha256: String,
    /// The share of each frame's time that was added on purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planted: Option<f64>,
}

/// A file that the run read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// As the run's `experiment.toml` names it, and as a pack has it under `inputs/`.
    pub path: String,
    pub sha256: String,
    #[serde(default)]
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Experiment,
    /// A file that the experiment names, or a side file of one.
    Asset,
    /// Either of those, for a gate's baseline.
    Baseline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BackendInfo {
    pub adapter: Adapter,
    pub plan: Plan,
    pub trials: Vec<Trial>,
    /// Whether `trials.max_seconds` ended the trials.
    pub out_of_time: bool,
}

/// The recorded frames of each variant in each trial, with `"auto"` worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub frames: u32,
    pub burst: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub seconds: f64,
    /// The share of all CPUs that other programs took.
    pub outside_load: Option<f64>,
    /// As the trial ended.
    pub gpu: GpuState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GpuState {
    pub clock_mhz: Option<u32>,
    /// Whether heat or power was holding the clock down.
    pub throttled: Option<bool>,
}
