//! Each command as a library call. Nothing here knows of a terminal.

mod calibrate;
mod check_worker;
mod derive;
mod engines;
pub mod export;
mod gate;
mod init;
mod inputs;
mod job;
mod measurement;
mod models;
mod pack;
mod preview;
mod replay;
mod report;
mod run;
pub mod tune;
mod verify;

pub use calibrate::calibrate;
pub use check_worker::check_worker;
pub use gate::{Against, gate};
pub use init::init;
pub use job::{Job, Runner};
pub use measurement::Finished;
pub use models::{LodReport, inspect, lod};
pub use pack::{Packed, pack};
pub use preview::{Previewed, preview};
pub use report::{Reported, report};
pub use run::run;
pub use verify::{Verification, VerifyOptions, verify};
