use std::path::PathBuf;

use clap::Args;
use harness::analysis::checks::OFF_THE_GROUND;
use harness::error::Result;
use harness::experiment::ExperimentFile;
use harness::report::numbers::{bytes, counted, optional};
use harness::workflow::{self, Previewed};

use super::Exit;
use super::options::{EngineOptions, LabOption, OverrideOptions};
use super::terminal::{eprint, print, print_table, printable};

/// Draw one frame of each variant into preview/, and print its counts
#[derive(Args)]
#[command(
    after_help = "Example:\n  harness preview forest.toml --frame 30 --set groups.trees.count=400"
)]
pub struct Preview {
    /// The experiment, a TOML file
    file: PathBuf,
    #[command(flatten)]
    overrides: OverrideOptions,
    /// The frame of a moving camera's timeline, at 60 a second
    #[arg(long, default_value_t = 0)]
    frame: u32,
    #[command(flatten)]
    lab: LabOption,
    #[command(flatten)]
    device: EngineOptions,
}

impl Preview {
    pub fn execute(self) -> Result<Exit> {
        let runner = self.device.runner(&|_| {})?;
        let job = self.overrides.job(ExperimentFile::read(&self.file)?);
        let (previews, notes) = workflow::preview(&self.lab.lab(), &job, self.frame, &runner)?;
        for previews in previews.chunk_by(|a, b| a.adapter == b.adapter) {
            print(format_args!("\n{}\n", previews[0].adapter));
            let header = ["variant", "triangles", "draws", "atlases", "picture"];
            print_table(header, previews.iter().map(row), 1..4);
        }
        notes.iter().for_each(|note| print(printable(note)));
        if let Some(preview) = previews.iter().find(|preview| preview.off_the_ground > 0) {
            let instances = counted(preview.off_the_ground as usize, "instance");
            eprint(format_args!(
                "warning: {} has {instances} off the ground, which fails a run; {OFF_THE_GROUND}",
                preview.arm.label()
            ));
        }
        Ok(Exit::Fine)
    }
}

fn row(preview: &Previewed) -> Vec<String> {
    vec![
        preview.arm.label(),
        optional(preview.counts.map(|counts| counts.triangles as f64)),
        optional(preview.counts.map(|counts| counts.draws.into())),
        bytes(preview.atlas_bytes),
        preview.picture.as_ref().map_or("none".into(), |path| path.display().to_string()),
    ]
}
