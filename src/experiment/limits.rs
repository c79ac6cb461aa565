//! The tables of an experiment file that say what is acceptable.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    pub margin: Margins,
}

/// The share by which a figure may rise. A time with no margin is not gated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Margins {
    pub frame: f64,
    pub update: Option<f64>,
    pub submit: Option<f64>,
    pub wait: Option<f64>,
    pub gpu: Option<f64>,
    pub animate: Option<f64>,
    pub skin: Option<f64>,
    pub triangles: f64,
    pub draws: f64,
    pub bytes: f64,
    /// Not a share: the error that the candidate's picture may have against the baseline's.
    pub flip: f64,
}

impl Default for Margins {
    fn default() -> Self {
        Self {
            frame: 0.02,
            update: None,
            submit: None,
            wait: None,
            gpu: None,
            animate: None,
            skin: None,
            triangles: 0.0,
            draws: 0.0,
            bytes: 0.0,
            flip: 0.005,
        }
    }
}

/// Absolute limits on a variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// In the fullest frame of the timeline.
    pub triangles: Option<u64>,
    pub draws: Option<u64>,
    /// Of atlases, before mips.
    pub bytes: Option<u64>,
    /// `flip_covered`, against the baseline variant.
    pub flip: Option<f64>,
    /// `pop_max`.
    pub pop: Option<f64>,
    pub frame_ms: Option<f64>,
    pub frame_p99_ms: Option<f64>,
}
