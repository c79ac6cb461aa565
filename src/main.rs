mod cli;

use std::process::ExitCode;

use clap::Parser;
use cli::{Cli, Exit, terminal};

const RUNTIME_FOLDER: &str = "XDG_RUNTIME_DIR";

fn main() -> ExitCode {
    // Without it, Mesa's search for a display prints errors that mean nothing here.
    if cfg!(target_os = "linux") && std::env::var_os(RUNTIME_FOLDER).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(RUNTIME_FOLDER, "/nonexistent") };
    }
    let exit = match Cli::try_parse() {
        Ok(cli) => cli.execute(),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            terminal::record_failure(help.print());
            Ok(Exit::Fine)
        }
    };
    let exit = exit.and_then(|exit| terminal::finish_output().map(|()| exit));
    let exit = exit.unwrap_or_else(|error| {
        let exit = Exit::from(error.fault);
        terminal::print_error(error);
        exit
    });
    ExitCode::from(exit as u8)
}
