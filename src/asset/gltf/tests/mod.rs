//! Files built in the test, one for each way in which exporters and loaders disagree.

mod adding_levels;
mod bad_input;
mod loading;
mod origins;
pub(crate) mod skins;

use glam::Vec3;
use serde_json::{Value, json};

use super::accessor::{FLOAT, UNSIGNED_INT};
use super::writer::push;
use super::{Document, container};
use crate::asset::{FileResult, Files, Level, Mesh, Model};

const QUAD: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub struct Builder {
    pub json: Value,
    binary: Vec<u8>,
}

impl Builder {
    fn new() -> Self {
        Self { json: json!({ "asset": { "version": "2.0" }, "scenes": [{}] }), binary: Vec::new() }
    }

    /// One node with one quad, whose positions are accessor 0.
    fn quad() -> Self {
        let mut file = Self::new();
        let (positions, indices) = (file.floats("VEC3", &QUAD), file.indices(&[0, 1, 2, 0, 2, 3]));
        file.mesh_node(
            json!({ "attributes": { "POSITION": positions }, "indices": indices }),
            json!({}),
        );
        file
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        push(&mut self.json, "bufferViews", view)
    }

    fn accessor<T: bytemuck::Pod>(&mut self, shape: &str, component: u32, rows: &[T]) -> usize {
        let view = self.view(bytemuck::cast_slice(rows));
        push(
            &mut self.json,
            "accessors",
            json!({ "bufferView": view, "type": shape, "componentType": component, "count": rows.len() }),
        )
    }

    pub fn floats<T: bytemuck::Pod>(&mut self, shape: &str, rows: &[T]) -> usize {
        self.accessor(shape, FLOAT, rows)
    }

    fn indices(&mut self, indices: &[u32]) -> usize {
        self.accessor("SCALAR", UNSIGNED_INT, indices)
    }

    fn primitive(&mut self, mesh: &Mesh) -> Value {
        let positions = self
            .floats("VEC3", &Vec::from_iter(mesh.vertices.iter().map(|vertex| vertex.position)));
        json!({ "attributes": { "POSITION": positions }, "indices": self.indices(&mesh.indices) })
    }

    /// Adds a node at the top of the scene.
    fn node(&mut self, node: Value) -> usize {
        let index = push(&mut self.json, "nodes", node);
        push(&mut self.json["scenes"][0], "nodes", index.into());
        index
    }

    fn mesh_node(&mut self, primitive: Value, mut node: Value) -> usize {
        node["mesh"] = push(&mut self.json, "meshes", json!({ "primitives": [primitive] })).into();
        self.node(node)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        container::glb(&json, &self.binary).unwrap()
    }

    fn model(&self) -> FileResult<Model> {
        open(&self.bytes(), |document| document.model())
    }
}

fn open<T>(bytes: &[u8], read: impl FnOnce(&Document<'_>) -> FileResult<T>) -> FileResult<T> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    std::fs::write(&path, bytes).unwrap();
    read(&Document::open(&Files::new(&path))?)
}

fn triangle_counts(model: &Model) -> Vec<usize> {
    model.levels.iter().map(Level::triangle_count).collect()
}

/// The box around a level, and its area along each axis as its winding has it.
fn shape(level: &Level) -> ([Vec3; 2], Vec3) {
    (
        crate::asset::bounding_box(level.positions()),
        level.triangles().map(crate::asset::mesh::area_normal).sum::<Vec3>() / 2.0,
    )
}
