use std::path::PathBuf;

use clap::Args;
use harness::error::Result;
use harness::evidence::files::pretty_json;
use harness::report::model;
use harness::workflow;

use super::Exit;
use super::terminal::{print, printable};

/// Say what a glTF model holds, and what in it will hurt
#[derive(Args)]
#[command(after_help = "Example:\n  harness inspect pine.glb --json")]
pub struct Inspect {
    /// A .gltf or .glb file
    model: PathBuf,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn execute(self) -> Result<Exit> {
        let info = workflow::inspect(&self.model)?;
        let advice = model::advice(&info);
        if self.json {
            let mut json = serde_json::json!(info);
            json["advice"] = advice.into();
            print(pretty_json(&json).trim_end());
            return Ok(Exit::Fine);
        }
        for (name, value) in model::describe(&info) {
            print(format_args!("{name:<16}{}", printable(&value)));
        }
        if !advice.is_empty() {
            print("\nWhat will hurt:");
        }
        advice.iter().for_each(|text| print(format_args!("- {}", printable(text))));
        Ok(Exit::Fine)
    }
}
