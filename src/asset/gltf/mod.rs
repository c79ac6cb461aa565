//! glTF 2.0, in and out.
//!
//! The `gltf` crate refuses quantized, compressed and instanced files, and its typed round trip
//! loses extensions. So a file is read through a small schema, and written by editing its JSON.

mod accessor;
mod add_levels;
mod clips;
mod compose;
mod compression;
mod container;
mod flatten;
mod hierarchy;
mod images;
mod info;
mod level_names;
mod materials;
mod origin;
mod pose;
mod primitive;
mod rigging;
mod schema;
#[cfg(test)]
pub(crate) mod tests;
mod writer;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

pub use add_levels::{LevelOptions, LevelStyle, MeshReport};
pub(crate) use compose::{Composer, Placed};
pub use info::{LevelInfo, MaterialInfo, ModelInfo};
pub(crate) use writer::has_added_levels;

use super::{FileResult, Files};
use accessor::Attribute;
use hierarchy::Hierarchy;
use schema::Root;

const SUPPORTED: [&str; 11] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
];

/// How the names start of extensions that light, shade or describe a model and leave its shape and
/// base colour alone. A file that requires one is drawn without it.
const COSMETIC: [&str; 6] = [
    "KHR_lights_",
    "EXT_lights_",
    "KHR_materials_",
    "EXT_materials_",
    "ADOBE_materials_",
    "KHR_xmp",
];

pub struct Document<'a> {
    files: &'a Files,
    json: serde_json::Value,
    root: Root,
    hierarchy: Hierarchy,
    /// `None` for one that only stands in for compressed data.
    buffers: Vec<Option<Vec<u8>>>,
    decompressed: Vec<OnceLock<FileResult<Vec<u8>>>>,
    attributes: Vec<OnceLock<FileResult<Arc<Attribute>>>>,
    /// The bytes that decoding has produced so far.
    decoded: AtomicUsize,
}

impl<'a> Document<'a> {
    pub fn open(files: &'a Files) -> FileResult<Self> {
        let (json, binary) = container::split(files.read_main()?)?;
        let root = parse(&json)?;
        let buffers = container::buffers(&root, binary, files)?;
        Self::assemble(files, json, root, buffers)
    }

    fn assemble(
        files: &'a Files,
        json: serde_json::Value,
        root: Root,
        buffers: Vec<Option<Vec<u8>>>,
    ) -> FileResult<Self> {
        Ok(Self {
            hierarchy: Hierarchy::new(&root)?,
            decompressed: root.buffer_views.iter().map(|_| OnceLock::new()).collect(),
            attributes: root.accessors.iter().map(|_| OnceLock::new()).collect(),
            decoded: AtomicUsize::new(0),
            files,
            json,
            root,
            buffers,
        })
    }
}

fn parse(json: &serde_json::Value) -> FileResult<Root> {
    let root: Root = serde_path_to_error::deserialize(json)
        .map_err(|cause| format!("it is not valid glTF: {cause}"))?;
    if !root.asset.version.starts_with("2.") {
        return Err(format!("its glTF version is {:?}, and only 2.0 is read", root.asset.version));
    }
    let can_load = |name: &str| {
        SUPPORTED.contains(&name) || COSMETIC.iter().any(|start| name.starts_with(start))
    };
    match root.extensions_required.iter().find(|name| !can_load(name)) {
        Some(name) => Err(format!(
            "it requires the extension {name}, which is not supported; export it without that, \
             or take it out of extensionsRequired if the model can do without"
        )),
        None => Ok(root),
    }
}

/// What a reference points at.
fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> FileResult<&'a T> {
    list.get(index)
        .ok_or_else(|| format!("it refers to {kind} {index}, but has only {}", list.len()))
}
