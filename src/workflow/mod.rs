//! Each command as a library call. Nothing here knows of a terminal.

mod derive;
mod pack;
mod preview;
mod replay;
mod report;
mod run;
mod verify;

pub use pack::{Packed, pack};
pub use preview::{Previewed, preview};
pub use report::{Reported, report};
pub use run::{Finished, Job, Rig, run};
pub use verify::{Verification, VerifyOptions, verify};
