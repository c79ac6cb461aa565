//! The lab folder: where evidence lies, in what format, and how it is sealed.

pub mod archive;
mod derivation;
mod draft;
pub mod files;
mod lab;
mod listing;
mod manifest;
pub mod ownership;
pub mod pictures;
mod retry;
mod seal;
mod stored;

pub use derivation::Derivation;
pub use draft::Draft;
pub use lab::{Lab, RunKey};
pub use listing::{Discrepancy, Entry, Listing, find_by_hash, sha256, sha256_of_file};
pub use manifest::Manifest;
pub use stored::StoredRun;

/// The names of a run's raw files, and of the one that seals them.
pub const INFO: &str = "run.json";
pub const EXPERIMENT: &str = "experiment.toml";
/// What the baseline side of a gate was given, if that was another file.
const BASELINE: &str = "baseline.toml";
pub const SAMPLES: &str = "samples.jsonl.gz";
pub const OBSERVATIONS: &str = "observations.jsonl.gz";
const RAYCASTS: &str = "raycasts.jsonl.gz";
pub const SEAL: &str = "SHA256SUMS";

/// The names of the derived files in a run's folder.
pub const DERIVATION: &str = "derived.json";
pub const TABLES: [&str; 6] = [
    "summary.csv",
    "comparisons.csv",
    "quality.csv",
    "checks.csv",
    "conditions.csv",
    "residuals.csv",
];
