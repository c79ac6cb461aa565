//! Headless, reproducible rendering experiments: what a rendering choice costs, and what it
//! does to the picture.
//!
//! [`workflow`] has each command as a library call. Every module uses only those before it in
//! this order: [`error`], [`metric`], [`experiment`], [`asset`], [`record`], [`scene`], [`render`],
//! [`analysis`], [`evidence`], [`measure`], [`report`], [`workflow`].

pub mod analysis;
pub mod asset;
pub mod error;
pub mod evidence;
pub mod experiment;
pub mod measure;
pub mod metric;
mod random;
pub mod record;
pub mod render;
pub mod report;
pub mod scene;
pub mod workflow;

pub use random::random_stream;

/// Property tests are quick, and the same every time.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
