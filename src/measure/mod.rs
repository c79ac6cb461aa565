//! Measuring: a coordinator that schedules and records, and sources that yield frames.

pub mod adapters;
mod contender;
mod coordinator;
mod gpu_state;
mod load;
pub(crate) mod machine;
pub(crate) mod path;
mod process;
mod progress;
pub mod protocol;
mod requests;
mod schedule;
pub mod source;
pub(crate) mod support;
mod survey;
pub mod worker;
mod workers;

pub(crate) use contender::Contender;
pub(crate) use coordinator::Coordinator;
pub use process::Launcher;
pub use progress::Progress;
pub(crate) use workers::Workers;
