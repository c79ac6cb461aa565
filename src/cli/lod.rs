use std::path::PathBuf;

use clap::Args;
use harness::asset::gltf::{LevelOptions, LevelStyle, MeshReport};
use harness::error::{Error, Result};
use harness::evidence::files::pretty_json;
use harness::experiment::{RATIOS_RULE, are_ratios};
use harness::report::model::FEWEST_TRIANGLES_FOR_LEVELS;
use harness::report::numbers::{percent, whole};
use harness::workflow::{self, LodReport};

use super::Exit;
use super::terminal::{print, print_table, printable};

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
    pub fn execute(self) -> Result<Exit> {
        if !are_ratios(&self.ratios) {
            return Err(
                Error::input("--ratios is out of range or out of order").with_help(RATIOS_RULE)
            );
        }
        let stem = self.model.file_stem().unwrap_or_default().to_string_lossy();
        let output =
            self.output.unwrap_or_else(|| self.model.with_file_name(format!("{stem}-lod.glb")));
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "glb" && extension != "gltf" {
            let message = format!("{} does not end in .glb or .gltf", output.display());
            return Err(Error::input(message));
        }
        let style = if self.msft_lod { LevelStyle::MsftLod } else { LevelStyle::Siblings };
        let options = LevelOptions {
            ratios: self.ratios,
            min_triangles: self.min_triangles,
            bones: self.bones,
            style,
            as_text: extension == "gltf",
        };
        let levelled = workflow::lod(&self.model, &output, &options)?;
        if self.json {
            print(pretty_json(&levelled).trim_end());
        } else {
            print_levels(&levelled, self.bones);
            print(format_args!("Wrote {}", output.display()));
        }
        Ok(Exit::Fine)
    }
}

fn print_levels(LodReport { triangles, joints, meshes }: &LodReport, bones: bool) {
    let header = ["mesh", "level", "triangles", "asked", "reached", "error", "note"];
    print_table(header, meshes.iter().flat_map(rows), 1..6);
    let totals = |counts: &[usize]| {
        Vec::from_iter(counts.iter().map(|count| whole(*count as f64))).join(" / ")
    };
    print(format_args!("\nThe whole model has {} triangles.", totals(triangles)));
    match joints.as_slice() {
        _ if !bones => {}
        [0, ..] => print("It has no skin, so --bones changes nothing."),
        [first, .., last] if last < first => {
            print(format_args!("Its skins have {} joints.", totals(joints)))
        }
        _ => print("None of its joints is small enough to do without."),
    }
}

fn rows(mesh: &MeshReport) -> Vec<[String; 7]> {
    let row = |cells: [&str; 7]| cells.map(String::from);
    let (name, triangles) = (printable(&mesh.name), whole(mesh.triangles as f64));
    let skipped = mesh.skipped.as_deref().unwrap_or_default();
    let mut rows = vec![row([&name, "0", &triangles, "", "", "", skipped])];
    let mut number = 0;
    for level in &mesh.levels {
        let (asked, reason) = (percent(level.ratio), level.reason.unwrap_or_default());
        if level.dropped {
            rows.push(row(["", "", "", &asked, "", "", &format!("dropped: {reason}")]));
            continue;
        }
        number += 1;
        let (triangles, reached) = (whole(level.triangles as f64), percent(level.reached));
        let error = format!("{:.2}%", level.error * 100.0);
        rows.push(row(["", &number.to_string(), &triangles, &asked, &reached, &error, reason]));
    }
    rows
}
