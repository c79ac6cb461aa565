use clap::Args;
use harness::error::{Error, Result};
use harness::workflow;

use super::Exit;
use super::options::{WorkerOptions, words};
use super::terminal::{print, printable};

/// Take another engine's worker through the protocol, and say what is wrong with it
#[derive(Args)]
#[command(
    after_help = "Example:\n  harness check-worker 'node engines/three/worker.mjs game/index.html'"
)]
pub struct CheckWorker {
    /// The command that starts the worker, in quotes or as several words
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
    /// The params of the variant that it is given, as JSON
    #[arg(long, default_value = "{}", value_parser = |text: &str| text.parse::<serde_json::Value>())]
    params: serde_json::Value,
    #[command(flatten)]
    worker: WorkerOptions,
}

impl CheckWorker {
    pub fn execute(self) -> Result<Exit> {
        let command = if let [line] = &self.command[..] {
            words(line).map_err(Error::input)?
        } else {
            self.command
        };
        let launcher = self.worker.launcher()?.for_command(&command[0], &command[1..]);
        workflow::check_worker(&launcher, self.params, &mut |step| print(printable(&step)))?;
        print("Nothing is wrong with it.");
        Ok(Exit::Fine)
    }
}
