mod cli;

use std::process::ExitCode;

use clap::Parser;

const RUNTIME_FOLDER: &str = "XDG_RUNTIME_DIR";

fn main() -> ExitCode {
    // Without it, Mesa's search for a display prints errors that mean nothing here.
    if cfg!(target_os = "linux") && std::env::var_os(RUNTIME_FOLDER).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(RUNTIME_FOLDER, "/nonexistent") };
    }
    let outcome = cli::Cli::parse().execute().unwrap_or_else(|error| {
        let outcome = cli::Outcome::from(error.fault);
        cli::terminal::show_error(error);
        outcome
    });
    ExitCode::from(outcome as u8)
}
