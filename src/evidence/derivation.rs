//! `derived.json`: which analysis derived which files, from which raw evidence.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derivation {
    pub analysis: u32,
    /// The SHA-256 of the run's seal.
    pub seal: String,
    /// The SHA-256 of each derived file, by its path in the lab.
    pub files: BTreeMap<String, String>,
}
