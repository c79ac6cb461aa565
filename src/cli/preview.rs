use std::path::PathBuf;

use clap::Args;
use harness::analysis::checks::OFF_THE_GROUND;
use harness::error::Result;
use harness::experiment::ExperimentFile;
use harness::report::numbers::{bytes, counted, optional};
use harness::report::overview::Grid;
use harness::workflow::{self, Previewed};

use super::Outcome;
use super::options::{EngineOptions, LabOption, OverrideOptions};
use super::terminal::{printable, remark, say, show_grid};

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
    pub fn execute(self) -> Result<Outcome> {
        let runner = self.device.runner(&|_| {})?;
        let (previews, notes) = workflow::preview(
            &self.lab.lab(),
            &self.overrides.job(ExperimentFile::read(&self.file)?),
            self.frame,
            &runner,
        )?;
        for previews in previews.chunk_by(|a, b| a.adapter == b.adapter) {
            say(format_args!("\n{}\n", previews[0].adapter));
            let columns =
                ["variant", "triangles", "draws", "atlases", "picture"].map(String::from).into();
            show_grid(&Grid { columns, rows: previews.iter().map(row).collect() }, 1..4);
        }
        notes.iter().for_each(|note| say(printable(note)));
        if let Some(preview) = previews.iter().find(|preview| preview.off_the_ground > 0) {
            let instances = counted(preview.off_the_ground as usize, "instance");
            remark(format_args!(
                "warning: {} has {instances} off the ground, which fails a run; {OFF_THE_GROUND}",
                preview.arm.label()
            ));
        }
        Ok(Outcome::Fine)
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
