use std::path::PathBuf;

use clap::Args;
use harness::asset::gltf::{LevelOptions, LevelStyle, MeshReport};
use harness::error::{Error, Result};
use harness::evidence::files::pretty_json;
use harness::experiment::{RATIOS_RULE, are_ratios};
use harness::report::model::FEWEST_TRIANGLES_FOR_LEVELS;
use harness::report::numbers::{percent, whole};
use harness::report::overview::Grid;
use harness::workflow::{self, Levelled};

use super::Outcome;
use super::terminal::{printable, say, show_grid};

/// Write a copy of a glTF model with coarser levels of its meshes
#[derive(Args)]
#[command(
    after_help = "Examples:\n  harness lod tree.gltf --ratios 0.5,0.2 -o tree-lod.glb\n  harness lod knight.glb --bones"
)]
pub struct Lod {
    /// A .gltf or .glb file
    model: PathBuf,
    /// The share of the triangles in each level
    #[arg(long, value_delimiter = ',', default_value = "0.5,0.2")]
    ratios: Vec<f64>,
    /// The .glb or .gltf to write, with everything embedded [default: MODEL-lod.glb]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave smaller meshes as they are
    #[arg(long, value_name = "N", default_value_t = FEWEST_TRIANGLES_FOR_LEVELS)]
    min_triangles: usize,
    /// Give the last level skins without fingers, toes and twist helpers
    #[arg(long)]
    bones: bool,
    /// Link the levels by the MSFT_lod extension, in place of _LOD1, _LOD2... siblings
    #[arg(long)]
    msft_lod: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Lod {
    pub fn execute(self) -> Result<Outcome> {
        if !are_ratios(&self.ratios) {
            return Err(
                Error::input("--ratios is out of range or out of order").with_help(RATIOS_RULE)
            );
        }
        let stem = self.model.file_stem().unwrap_or_default().to_string_lossy();
        let output =
            self.output.unwrap_or_else(|| self.model.with_file_name(format!("{stem}-lod.glb")));
        let as_text = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "glb" || extension == "gltf" => extension == "gltf",
            _ => {
                return Err(Error::input(format!(
                    "{} does not end in .glb or .gltf",
                    output.display()
                )));
            }
        };
        let style = if self.msft_lod { LevelStyle::MsftLod } else { LevelStyle::Siblings };
        let options = LevelOptions {
            ratios: self.ratios,
            min_triangles: self.min_triangles,
            bones: self.bones,
            style,
            as_text,
        };
        let levelled = workflow::lod(&self.model, &output, &options)?;
        if self.json {
            say(pretty_json(&levelled).trim_end());
        } else {
            show(&levelled, self.bones);
            say(format_args!("Wrote {}", output.display()));
        }
        Ok(Outcome::Fine)
    }
}

fn show(Levelled { triangles, joints, meshes }: &Levelled, bones: bool) {
    let columns = ["mesh", "level", "triangles", "asked", "reached", "error", "note"]
        .map(String::from)
        .into();
    show_grid(&Grid { columns, rows: meshes.iter().flat_map(rows).collect() }, 1..6);
    let totals = |counts: &[usize]| {
        Vec::from_iter(counts.iter().map(|count| whole(*count as f64))).join(" / ")
    };
    say(format_args!("\nThe whole model has {} triangles.", totals(triangles)));
    match joints.as_slice() {
        _ if !bones => {}
        [0, ..] => say("It has no skin, so --bones changes nothing."),
        [first, .., last] if last < first => {
            say(format_args!("Its skins have {} joints.", totals(joints)))
        }
        _ => say("None of its joints is small enough to do without."),
    }
}

fn rows(mesh: &MeshReport) -> Vec<Vec<String>> {
    let blank = String::new;
    let full = vec![
        printable(&mesh.name),
        "0".into(),
        whole(mesh.triangles as f64),
        blank(),
        blank(),
        blank(),
        mesh.skipped.clone().unwrap_or_default(),
    ];
    let mut number = 0;
    let levels = mesh.levels.iter().map(|level| {
        let (asked, reason) = (percent(level.ratio), level.reason.unwrap_or_default());
        if level.dropped {
            return vec![
                blank(),
                blank(),
                blank(),
                asked,
                blank(),
                blank(),
                format!("dropped: {reason}"),
            ];
        }
        number += 1;
        let error = format!("{:.2}%", level.error * 100.0);
        vec![
            blank(),
            number.to_string(),
            whole(level.triangles as f64),
            asked,
            percent(level.reached),
            error,
            reason.to_owned(),
        ]
    });
    [full].into_iter().chain(levels).collect()
}
