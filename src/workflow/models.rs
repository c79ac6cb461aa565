//! The commands that take one model: `inspect` and `lod`.

use std::io::Write;
use std::path::Path;

use crate::asset::Files;
use crate::asset::gltf::{Document, Facts, LevelOptions, MeshReport};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::files;

pub fn inspect(model: &Path) -> Result<Facts> {
    Document::open(&Files::new(model))
        .and_then(|document| document.facts())
        .reading(model, Fault::Input)
}

#[derive(Debug, serde::Serialize)]
pub struct Levelled {
    /// Of the whole scene at each level, finest first.
    pub triangles: Vec<usize>,
    pub joints: Vec<usize>,
    pub meshes: Vec<MeshReport>,
}

/// Writes `model`, with coarser levels of its meshes added, to `output`.
pub fn lod(model: &Path, output: &Path, options: &LevelOptions) -> Result<Levelled> {
    let inputs = Files::new(model);
    let (bytes, levels, meshes) = Document::open(&inputs)
        .and_then(|document| document.add_levels(options))
        .reading(model, Fault::Input)?;
    let existing = output.canonicalize().ok();
    if existing.is_some()
        && inputs.into_list().iter().any(|input| input.path.canonicalize().ok() == existing)
    {
        return Err(Error::input(format!(
            "{} is an input, and would be overwritten",
            output.display()
        ))
        .with_help("name another file with -o"));
    }
    files::replace(output, |file| file.write_all(&bytes).writing(output))?;
    let (triangles, joints) = levels.iter().map(|level| (level.triangles, level.joints)).unzip();
    Ok(Levelled { triangles, joints, meshes })
}
