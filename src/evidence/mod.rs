//! The lab folder: where evidence lies, in what format, and how it is sealed.

pub mod archive;
mod derivation;
pub mod files;
mod lab;
mod listing;
mod manifest;
pub(crate) mod ownership;
pub(crate) mod pictures;
mod retry;
mod run_writer;
mod seal;
mod stored;

pub(crate) use derivation::Derivation;
pub use lab::{Lab, RunKey};
pub use listing::{Discrepancy, Entry, Listing, find_by_hash, sha256, sha256_of_file};
pub use manifest::Manifest;
pub(crate) use run_writer::RunWriter;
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
pub const SUMMARY: &str = "summary.csv";
pub const COMPARISONS: &str = "comparisons.csv";
pub const QUALITY: &str = "quality.csv";
pub const CHECKS: &str = "checks.csv";
pub const CONDITIONS: &str = "conditions.csv";
pub const RESIDUALS: &str = "residuals.csv";
pub const TABLES: [&str; 6] = [SUMMARY, COMPARISONS, QUALITY, CHECKS, CONDITIONS, RESIDUALS];
