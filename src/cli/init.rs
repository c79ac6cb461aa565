use std::path::PathBuf;

use clap::Args;
use harness::error::Result;
use harness::evidence::Lab;
use harness::workflow;

use super::Exit;
use super::terminal::print;

/// Start a lab with a commented experiment that compares full detail, mesh LOD and impostors
#[derive(Args)]
#[command(after_help = "Example:\n  harness init lab --model pine.glb --model oak.glb")]
pub struct Init {
    /// The lab's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// A .gltf or .glb to fit the experiment to; can be repeated [default: a built-in tree]
    #[arg(long = "model", value_name = "FILE")]
    models: Vec<PathBuf>,
}

impl Init {
    pub fn execute(self) -> Result<Exit> {
        let path = workflow::init(&Lab::new(&self.folder), &self.models)?;
        let quoted = |path: &PathBuf| match path.display().to_string() {
            text if text.contains(' ') => format!("\"{text}\""),
            text => text,
        };
        print(format_args!("Wrote {}. To measure it:", path.display()));
        print(format_args!("  harness run {} --out {}", quoted(&path), quoted(&self.folder)));
        Ok(Exit::Fine)
    }
}
