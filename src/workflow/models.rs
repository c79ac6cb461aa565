//! The commands that take one model: `inspect` and `lod`.

use std::path::Path;

use crate::asset::Files;
use crate::asset::gltf::{Document, LevelOptions, MeshReport, ModelInfo, has_added_levels};
use crate::error::{Fault, FileContext, Result};
use crate::evidence::{files, ownership};

pub fn inspect(model: &Path) -> Result<ModelInfo> {
    Document::open(&Files::new(model))
        .and_then(|document| document.info())
        .reading(model, Fault::Input)
}

#[derive(Debug, serde::Serialize)]
pub struct LodReport {
    /// Of the whole scene at each level, finest first.
    pub triangles: Vec<usize>,
    pub joints: Vec<usize>,
    pub meshes: Vec<MeshReport>,
}

/// Writes `model`, with coarser levels of its meshes added, to `output`.
pub fn lod(model: &Path, output: &Path, options: &LevelOptions) -> Result<LodReport> {
    let inputs = Files::new(model);
    let (bytes, levels, meshes) = Document::open(&inputs)
        .and_then(|document| document.add_levels(options))
        .reading(model, Fault::Input)?;
    let inputs = Vec::from_iter(inputs.into_list().into_iter().map(|input| input.path));
    ownership::require_no_input(output, &inputs)?;
    ownership::require_outside_evidence(output)?;
    files::require_replaceable(output, |path| {
        std::fs::read(path).is_ok_and(|old| old == bytes || has_added_levels(&old))
    })?;
    files::replace_with(output, &bytes)?;
    let (triangles, joints) = levels.iter().map(|level| (level.triangles, level.joints)).unzip();
    Ok(LodReport { triangles, joints, meshes })
}
