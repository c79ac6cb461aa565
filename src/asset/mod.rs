//! Models, textures, heightmaps and placement files, with no knowledge of scenes or of the GPU.

pub(crate) mod builtin;
mod cache;
mod deviation;
mod files;
pub mod gltf;
mod heightmap;
mod levelled;
mod library;
mod mesh;
mod model;
mod pivot;
mod placements;
pub mod rig;
mod simplify;
pub(crate) mod texture;

pub use cache::Cache;
pub use files::{Files, ReadFile};
pub(crate) use heightmap::Heightmap;
pub use library::{Library, Recipe};
pub(crate) use mesh::{Mesh, Vertex, bounding_box};
pub use model::{Alpha, Bounds, Level, Material, Model, Part};
pub(crate) use placements::Placement;

/// The error says why a file cannot be used. Whoever opened the file adds its name.
type FileResult<T> = Result<T, String>;

const AT_REST: &str = "it stands at rest; `animation = {}` plays a clip";

/// Of one level of a model, with every instance counted.
pub const MOST_TRIANGLES: usize = 20_000_000;
const MOST_VERTICES: usize = 30_000_000;
