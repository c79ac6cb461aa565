use clap::{Args, ValueEnum};
use harness::error::Result;
use harness::evidence::files;
use harness::experiment;
use harness::measure::protocol;

use super::Outcome;
use super::terminal::say;

/// Print a JSON Schema
#[derive(Args)]
#[command(after_help = "Example:\n  harness schema experiment > experiment.schema.json")]
pub struct Schema {
    of: Subject,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// The experiment file, for editors
    Experiment,
    /// A line of the worker protocol
    Worker,
}

impl Schema {
    pub fn execute(self) -> Result<Outcome> {
        let schema = match self.of {
            Subject::Experiment => experiment::schema(),
            Subject::Worker => protocol::schema(),
        };
        say(files::pretty_json(&schema).trim_end());
        Ok(Outcome::Fine)
    }
}
