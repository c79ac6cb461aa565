//! Measuring: a coordinator that schedules and records, and worker processes that draw.

pub mod adapters;
mod contender;
mod coordinator;
mod crew;
pub mod engines;
mod gpu_state;
mod load;
pub mod machine;
pub mod path;
mod process;
mod progress;
pub mod protocol;
mod requests;
mod schedule;
mod survey;
pub mod worker;

pub use contender::{Contender, fingerprint};
pub use coordinator::Coordinator;
pub use crew::Crew;
pub use engines::Engine;
pub use process::{Launcher, Worker};
pub use progress::Progress;
