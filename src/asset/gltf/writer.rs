//! A copy of a file that can be added to. What it does not touch stays as it was, known or not.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::accessor::{FLOAT, SHAPES, UNSIGNED_INT, UNSIGNED_SHORT};
use super::{Document, container, images, parse};
use crate::asset::rig::Influence;
use crate::asset::{FileResult, bounding_box};

const ARRAY_BUFFER: Option<u32> = Some(34962);
const ELEMENT_ARRAY_BUFFER: Option<u32> = Some(34963);
const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// The key in `asset.extras` that says what was added, so that a second run can take it out.
const MARK: &str = "harnessLod";
const ADDED_TO: [&str; 5] = ["nodes", "meshes", "accessors", "bufferViews", "skins"];

/// The lengths of the lists [`ADDED_TO`], and of the binary chunk. An older mark has fewer lists.
type Lengths = (Vec<usize>, usize);

#[derive(Serialize, Deserialize)]
struct Mark {
    before: Lengths,
    after: Lengths,
}

pub struct Writer {
    pub json: Value,
    binary: Vec<u8>,
}

/// Whether the bytes of a file have the mark that adding levels leaves.
pub fn has_added_levels(file: &[u8]) -> bool {
    let key = format!("\"{MARK}\"");
    file.windows(key.len()).any(|part| part == key.as_bytes())
}

/// The entries of a list that may be missing.
fn entries<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    object.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Adds to a list that may be missing, and returns the new entry's index.
pub fn push(object: &mut Value, key: &str, entry: Value) -> usize {
    let mut list = if let Value::Array(list) = object[key].take() { list } else { Vec::new() };
    list.push(entry);
    let index = list.len() - 1;
    object[key] = list.into();
    index
}

pub fn use_extension(json: &mut Value, name: &str) {
    if !entries(json, "extensionsUsed").contains(&name.into()) {
        push(json, "extensionsUsed", name.into());
    }
}

/// Keeps some of a list, and removes it if that is none, as glTF asks.
fn retain(object: &mut Value, key: &str, keep: impl FnMut(&Value) -> bool) {
    let Some(list) = object.get_mut(key).and_then(Value::as_array_mut) else { return };
    list.retain(keep);
    if list.is_empty() {
        remove(object, key);
    }
}

pub fn remove(object: &mut Value, key: &str) {
    if let Some(object) = object.as_object_mut() {
        object.shift_remove(key);
    }
}

impl Writer {
    pub fn blank(json: Value) -> Self {
        Self { json, binary: Vec::new() }
    }

    /// Gathers every buffer and image into one chunk.
    pub fn new(document: &Document<'_>) -> FileResult<Self> {
        let mut writer = Self::blank(document.json.clone());
        // Each old buffer's new index, and where it starts there.
        let mut buffers = vec![json!({})];
        let places = document.buffers.iter().enumerate().map(|(index, bytes)| match bytes {
            Some(bytes) => (0, writer.append(bytes)),
            None => {
                buffers.push(document.json["buffers"][index].clone());
                (buffers.len() - 1, 0)
            }
        });
        let places: Vec<(usize, usize)> = places.collect();
        writer.json["buffers"] = buffers.into();

        let relocate = |range: &mut Value| {
            let place = range["buffer"].as_u64().and_then(|old| places.get(old as usize));
            let Some(&(buffer, start)) = place else { return };
            range["byteOffset"] =
                range["byteOffset"].as_u64().unwrap_or(0).saturating_add(start as u64).into();
            range["buffer"] = buffer.into();
        };
        for view in entries(&mut writer.json, "bufferViews") {
            relocate(view);
            for extension in MESHOPT {
                view.pointer_mut(&format!("/extensions/{extension}")).map(relocate);
            }
        }
        for (index, image) in document.root.images.iter().enumerate() {
            if image.uri.is_none() {
                continue;
            }
            let (view, media_type) = document.with_image(index, |bytes| {
                Ok((writer.add_view(bytes, None), images::media_type(bytes)?))
            })?;
            let image = &mut writer.json["images"][index];
            remove(image, "uri");
            image["bufferView"] = view.into();
            image["mimeType"] = media_type.into();
        }
        Ok(writer)
    }

    fn append(&mut self, bytes: &[u8]) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        start
    }

    pub fn add_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view =
            json!({ "buffer": 0, "byteOffset": self.append(bytes), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        push(&mut self.json, "bufferViews", view)
    }

    fn add_accessor<T: Pod>(
        &mut self,
        values: &[T],
        component: u32,
        width: usize,
        target: Option<u32>,
    ) -> usize {
        let (shape, _) =
            SHAPES.iter().find(|(_, known)| *known == width).expect("it was read as one");
        let view = self.add_view(bytemuck::cast_slice(values), target);
        let count = values.len() / width;
        let accessor = json!({ "bufferView": view, "componentType": component, "count": count, "type": shape });
        push(&mut self.json, "accessors", accessor)
    }

    /// Writes joints as shorts and all else as floats, which any glTF may hold.
    pub fn add_attribute(&mut self, name: &str, width: usize, values: &[f32]) -> usize {
        if name.starts_with("JOINTS_") {
            let joints = Vec::from_iter(values.iter().map(|joint| *joint as u16));
            return self.add_accessor(&joints, UNSIGNED_SHORT, width, ARRAY_BUFFER);
        }
        let accessor = self.add_accessor(values, FLOAT, width, ARRAY_BUFFER);
        if name == "POSITION" {
            let [low, high] = bounding_box(values.chunks(3).map(glam::Vec3::from_slice));
            self.json["accessors"][accessor]["min"] = json!(low.as_dvec3());
            self.json["accessors"][accessor]["max"] = json!(high.as_dvec3());
        }
        accessor
    }

    pub fn add_matrices(&mut self, matrices: &[glam::Mat4]) -> usize {
        self.add_floats(16, bytemuck::cast_slice(matrices))
    }

    /// Of anything but vertices.
    pub fn add_floats(&mut self, width: usize, values: &[f32]) -> usize {
        self.add_accessor(values, FLOAT, width, None)
    }

    /// Sets the joints and weights among a primitive's `attributes`.
    pub fn add_influences(
        &mut self,
        attributes: &mut Value,
        influences: impl Iterator<Item = Influence> + Clone,
    ) {
        // glTF wants a joint of no weight to be 0.
        let joints = |Influence { bones, weights, .. }| {
            [0, 1, 2, 3].map(|at| if weights[at] > 0.0 { bones[at].into() } else { 0.0 })
        };
        let joints = Vec::from_iter(influences.clone().flat_map(joints));
        let weights = Vec::from_iter(influences.flat_map(|influence| influence.weights));
        attributes["JOINTS_0"] = self.add_attribute("JOINTS_0", 4, &joints).into();
        attributes["WEIGHTS_0"] = self.add_attribute("WEIGHTS_0", 4, &weights).into();
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> usize {
        // The largest short means a restart.
        if indices.iter().all(|index| *index < u16::MAX.into()) {
            let shorts = Vec::from_iter(indices.iter().map(|index| *index as u16));
            return self.add_accessor(&shorts, UNSIGNED_SHORT, 1, ELEMENT_ARRAY_BUFFER);
        }
        self.add_accessor(indices, UNSIGNED_INT, 1, ELEMENT_ARRAY_BUFFER)
    }

    pub fn lengths(&self) -> Lengths {
        let lists = ADDED_TO.map(|key| self.json[key].as_array().map_or(0, Vec::len));
        (lists.into(), self.binary.len())
    }

    /// Records that all which came after `before` is levels.
    pub fn mark(&mut self, before: Lengths) {
        let mark = json!(Mark { before, after: self.lengths() });
        let extras = &mut self.json["asset"]["extras"];
        if extras.is_null() || extras.is_object() {
            extras[MARK] = mark;
        }
    }

    /// The file without the levels that an earlier run added, unless it has been edited since.
    pub fn without_own_levels<'a>(
        mut self,
        document: &Document<'a>,
    ) -> FileResult<Option<Document<'a>>> {
        let mark = Mark::deserialize(&self.json["asset"]["extras"][MARK]).ok();
        let (lists, length) = self.lengths();
        let is_intact = |Mark { before, after }: &Mark| {
            !before.0.is_empty() && lists.starts_with(&after.0) && after.1 == length
        };
        let Some(Mark { before: (counts, bytes), .. }) = mark.filter(is_intact) else {
            return Ok(None);
        };
        for (key, count) in ADDED_TO.into_iter().zip(counts.clone()) {
            if let Some(list) = self.json.get_mut(key).and_then(Value::as_array_mut) {
                list.truncate(count);
                if list.is_empty() {
                    remove(&mut self.json, key);
                }
            }
        }
        self.binary.truncate(bytes);
        let is_old = |node: &Value| node.as_u64().is_none_or(|node| node < counts[0] as u64);
        for scene in entries(&mut self.json, "scenes") {
            retain(scene, "nodes", is_old);
        }
        for clip in entries(&mut self.json, "animations") {
            retain(clip, "channels", |channel| is_old(&channel["target"]["node"]));
        }
        let mut uses_extension = false;
        for node in entries(&mut self.json, "nodes") {
            retain(node, "children", is_old);
            match node.pointer("/extensions/MSFT_lod/ids/0").map(is_old) {
                Some(false) => remove_level_list(node),
                Some(true) => uses_extension = true,
                None => {}
            }
        }
        uses_extension |=
            document.root.materials.iter().any(|material| material.extensions.lod.is_some());
        retain(&mut self.json, "extensionsUsed", |name| uses_extension || name != "MSFT_lod");
        remove(&mut self.json["asset"]["extras"], MARK);

        let root = parse(&self.json)?;
        let mut buffers = vec![Some(self.binary)];
        buffers.resize(root.buffers.len(), None);
        Document::assemble(document.files, self.json, root, buffers).map(Some)
    }

    /// A `.glb`, or if `as_text`, a `.gltf` with everything embedded.
    pub fn finish(mut self, as_text: bool) -> FileResult<Vec<u8>> {
        self.json["buffers"][0] = json!({ "byteLength": self.binary.len() });
        if !as_text {
            return container::glb(&self.json, &self.binary);
        }
        self.json["buffers"][0]["uri"] = container::data_uri(&self.binary).into();
        Ok(self.json.to_string().into_bytes())
    }
}

fn remove_level_list(node: &mut Value) {
    for (holder, key) in [("extensions", "MSFT_lod"), ("extras", "MSFT_screencoverage")] {
        let Some(object) = node.get_mut(holder) else { continue };
        remove(object, key);
        if *object == json!({}) {
            remove(node, holder);
        }
    }
}
