//! A device, as one backend presents it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::experiment::Backend;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adapter {
    pub backend: Backend,
    pub name: String,
    pub kind: AdapterKind,
    /// The PCI vendor id, where the backend knows it.
    pub vendor: u32,
    pub driver: String,
    pub timestamps: bool,
    pub pipeline_statistics: bool,
}

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
