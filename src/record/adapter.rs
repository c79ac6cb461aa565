//! A device, as one backend presents it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::experiment::Backend;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Adapter {
    pub backend: Backend,
    pub name: String,
    pub kind: AdapterKind,
    /// The PCI vendor id, where the backend knows it.
    #[serde(default)]
    pub vendor: u32,
    #[serde(default)]
    pub driver: String,
    #[serde(default)]
    pub timestamps: bool,
    #[serde(default)]
    pub pipeline_statistics: bool,
}

/// In order of preference.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum AdapterKind {
    Discrete,
    Integrated,
    Virtual,
    Other,
    Software,
}

impl Adapter {
    /// Whether times on the two can be compared.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.backend, &self.name, &self.driver) == (other.backend, &other.name, &other.driver)
    }

    /// Whether two engines mean one device, though a browser wraps its name in more words.
    pub fn resembles(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|adapter| adapter.name.replace(|c: char| !c.is_alphanumeric(), ""));
        let is_in =
            |part: &str, whole: &str| part == whole || !part.is_empty() && whole.contains(part);
        self.backend == other.backend && (is_in(&ours, &theirs) || is_in(&theirs, &ours))
    }

    pub fn is_software(&self) -> bool {
        self.kind == AdapterKind::Software
    }
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let software = if self.is_software() { ", a software adapter" } else { "" };
        write!(formatter, "{} on {}{software}", self.backend, self.name)
    }
}
