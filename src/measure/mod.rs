//! Measuring: a coordinator that schedules and records, and sources that yield frames.

pub mod adapters;
mod contender;
mod coordinator;
mod gpu_state;
mod load;
pub mod machine;
pub mod path;
mod process;
mod progress;
pub mod protocol;
mod requests;
mod schedule;
pub mod source;
pub mod support;
mod survey;
pub mod worker;
mod workers;

pub use contender::Contender;
pub use coordinator::Coordinator;
pub use process::Launcher;
pub use progress::Progress;
pub use workers::Workers;
