use clap::{Args, ValueEnum};
use harness::error::Result;
use harness::evidence::files;
use harness::experiment;
use harness::measure::protocol;

use super::Exit;
use super::terminal::print;

/// Print a JSON Schema
#[derive(Args)]
#[command(after_help = "Example:\n  harness schema experiment > experiment.schema.json")]
pub struct Schema {
    of: SchemaKind,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaKind {
    /// The experiment file, for editors
    Experiment,
    /// A line of the worker protocol
    Worker,
}

impl Schema {
    pub fn execute(self) -> Result<Exit> {
        let schema = match self.of {
            SchemaKind::Experiment => experiment::schema(),
            SchemaKind::Worker => protocol::schema(),
        };
        print(files::pretty_json(&schema).trim_end());
        Ok(Exit::Fine)
    }
}
