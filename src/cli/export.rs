use std::path::PathBuf;

use clap::{Args, ValueEnum};
use harness::error::Result;
use harness::experiment::{ExperimentFile, Name};
use harness::workflow::export::{self, Convention};

use super::Exit;
use super::options::OverrideOptions;
use super::terminal::{print, printable};

/// Write a variant out for an engine: levels, impostors, switch points and placements
#[derive(Args)]
#[command(
    after_help = "Example:\n  harness export forest.toml --variant best -o forest --for unity"
)]
pub struct Export {
    /// The experiment, a TOML file
    file: PathBuf,
    /// The variant to write; needed if the file has several
    #[arg(long, value_name = "NAME")]
    variant: Option<Name>,
    /// The folder to write: an earlier export in it is replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The engine whose conventions to follow
    #[arg(long = "for", value_enum, value_name = "ENGINE", default_value_t = Engine::Three)]
    engine: Engine,
    /// Bake on this adapter: a number from `harness adapters`, or part of a name
    #[arg(long, value_name = "N|NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    overrides: OverrideOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    /// Plain glTF, and a module that draws it
    Three,
    /// Levels named from _LOD0
    Unity,
    /// A scene for each model, with visibility ranges
    Godot,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let convention = match self.engine {
            Engine::Three => Convention::Three,
            Engine::Unity => Convention::Unity,
            Engine::Godot => Convention::Godot,
        };
        let job = self.overrides.job(ExperimentFile::read(&self.file)?);
        let (variant, adapter) = (self.variant.as_ref(), self.adapter.as_deref());
        let exported = export::export(&job, variant, convention, adapter, &self.output)?;
        exported.notes.iter().for_each(|note| print(printable(note)));
        for file in &exported.files {
            print(format_args!("Wrote {}", self.output.join(file).display()));
        }
        Ok(Exit::Fine)
    }
}
