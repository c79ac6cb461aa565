mod cli;

use std::process::ExitCode;

use clap::Parser;
use cli::{Cli, Outcome, terminal};

const RUNTIME_FOLDER: &str = "XDG_RUNTIME_DIR";

fn main() -> ExitCode {
    // Without it, Mesa's search for a display prints errors that mean nothing here.
    if cfg!(target_os = "linux") && std::env::var_os(RUNTIME_FOLDER).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(RUNTIME_FOLDER, "/nonexistent") };
    }
    let outcome = match Cli::try_parse() {
        Ok(cli) => cli.execute(),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            terminal::note_output(help.print());
            Ok(Outcome::Fine)
        }
    };
    let outcome = outcome.and_then(|outcome| terminal::finish_output().map(|()| outcome));
    let outcome = outcome.unwrap_or_else(|error| {
        let outcome = Outcome::from(error.fault);
        terminal::show_error(error);
        outcome
    });
    ExitCode::from(outcome as u8)
}
