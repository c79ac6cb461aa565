mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let outcome = cli::Cli::parse().execute().unwrap_or_else(|error| {
        let outcome = cli::Outcome::from(error.fault);
        cli::terminal::show_error(error);
        outcome
    });
    ExitCode::from(outcome as u8)
}
