//! Measuring: a coordinator that schedules and records, and worker processes that draw.

pub mod adapters;
mod coordinator;
pub mod machine;
mod process;
mod progress;
pub mod protocol;
mod requests;
mod schedule;
mod survey;
pub mod worker;

pub use coordinator::{Contender, Coordinator};
pub use process::{Launcher, Worker};
pub use progress::Progress;
