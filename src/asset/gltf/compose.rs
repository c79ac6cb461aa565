//! A new file, made of models as the renderer has them.

use glam::{Mat4, Quat, Vec3, Vec4};
use image::RgbaImage;
use serde_json::{Value, json};

use super::materials;
use super::writer::{Writer, push, use_extension};
use crate::asset::rig::{Interpolation, Rig, TrackTarget};
use crate::asset::texture::{Sampling, png};
use crate::asset::{Alpha, FileResult, Level, Material, Model, Part, Vertex};

const INSTANCING: &str = "EXT_mesh_gpu_instancing";
const UNLIT: &str = "KHR_materials_unlit";

pub struct Composer {
    writer: Writer,
    /// The node of each of the rig's bones, once it has been added.
    bones: Vec<(usize, Mat4)>,
    /// Those of the file, in its order.
    materials: Vec<Material>,
}

/// One of the instances of a node.
pub struct Placed {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
}

impl Default for Composer {
    fn default() -> Self {
        let json = json!({ "asset": { "version": "2.0", "generator": "harness" }, "scene": 0, "scenes": [{}], "buffers": [{}] });
        Self { writer: Writer::blank(json), bones: Vec::new(), materials: Vec::new() }
    }
}

impl Composer {
    /// Starts a file with a model's textures, and its joints and clips if it has any.
    pub fn of(model: &Model) -> Self {
        let mut composer = Self::default();
        for texture in &model.textures {
            composer.add_texture(&texture.picture(), texture.sampling);
        }
        model.rig.iter().for_each(|rig| composer.add_rig(rig));
        composer
    }

    pub fn add_texture(&mut self, picture: &RgbaImage, sampling: Sampling) -> usize {
        let view = self.writer.add_view(&png(picture), None);
        let json = &mut self.writer.json;
        let sampler = push(json, "samplers", materials::sampler(sampling));
        let source = push(json, "images", json!({ "bufferView": view, "mimeType": "image/png" }));
        push(json, "textures", json!({ "source": source, "sampler": sampler }))
    }

    /// Adds a node at the top of the scene, and returns its JSON.
    pub fn add_level(&mut self, name: &str, level: &Level) -> &mut Value {
        let primitives: Vec<Value> = level.parts.iter().map(|part| self.primitive(part)).collect();
        let mesh = json!({ "name": name, "primitives": primitives });
        let mesh = push(&mut self.writer.json, "meshes", mesh);
        let mut node = json!({ "name": name, "mesh": mesh });
        if !level.bones.is_empty() {
            let (joints, binds): (Vec<_>, Vec<_>) =
                level.bones.iter().map(|bone| self.bones[usize::from(*bone)]).unzip();
            let binds = self.writer.add_matrices(&binds);
            let skin = json!({ "joints": joints, "inverseBindMatrices": binds });
            node["skin"] = push(&mut self.writer.json, "skins", skin).into();
        }
        let index = self.add_node(node, None);
        &mut self.writer.json["nodes"][index]
    }

    /// The same, drawn at each of `copies`. `further` are attributes with four numbers for each.
    pub fn add_copies(
        &mut self,
        name: &str,
        level: &Level,
        copies: &[Placed],
        further: &[(&str, Vec<Vec4>)],
    ) {
        let column =
            |numbers: fn(&Placed) -> Vec<f32>| Vec::from_iter(copies.iter().flat_map(numbers));
        let mut attributes = json!({});
        let mut add = |name: &str, width, values: &[f32]| {
            attributes[name] = self.writer.add_floats(width, values).into();
        };
        add("TRANSLATION", 3, &column(|copy| copy.position.to_array().into()));
        add("ROTATION", 4, &column(|copy| copy.rotation.to_array().into()));
        add("SCALE", 3, &column(|copy| vec![copy.scale; 3]));
        for (name, values) in further {
            add(name, 4, bytemuck::cast_slice(values));
        }
        self.add_level(name, level)["extensions"] =
            json!({ INSTANCING: { "attributes": attributes } });
        use_extension(&mut self.writer.json, INSTANCING);
    }

    pub fn finish(self) -> FileResult<Vec<u8>> {
        self.writer.finish(false)
    }

    fn add_node(&mut self, node: Value, parent: Option<usize>) -> usize {
        let json = &mut self.writer.json;
        let index = push(json, "nodes", node);
        match parent {
            Some(parent) => push(&mut json["nodes"][parent], "children", index.into()),
            None => push(&mut json["scenes"][0], "nodes", index.into()),
        };
        index
    }

    fn primitive(&mut self, Part { mesh, material, influences }: &Part) -> Value {
        let mut attributes = json!({});
        let mut add = |name: &str, width, numbers: fn(&Vertex) -> Vec<f32>| {
            let values = Vec::from_iter(mesh.vertices.iter().flat_map(numbers));
            attributes[name] = self.writer.add_attribute(name, width, &values).into();
        };
        add("POSITION", 3, |vertex| vertex.position.to_array().into());
        add("NORMAL", 3, |vertex| vertex.normal.normalize_or(Vec3::Y).to_array().into());
        add("COLOR_0", 4, |vertex| vertex.color.extend(vertex.alpha).saturate().to_array().into());
        if material.texture.is_some() {
            add("TEXCOORD_0", 2, |vertex| vertex.uv.to_array().into());
        }
        if !influences.is_empty() {
            self.writer.add_influences(&mut attributes, influences.iter().copied());
        }
        json!({ "attributes": attributes, "indices": self.writer.add_indices(&mesh.indices), "material": self.material(material) })
    }

    fn material(&mut self, wanted: &Material) -> usize {
        if let Some(known) = self.materials.iter().position(|known| known == wanted) {
            return known;
        }
        self.materials.push(*wanted);
        let Material { texture, alpha, double_sided, unlit } = wanted;
        let mut material =
            json!({ "pbrMetallicRoughness": { "metallicFactor": 0 }, "doubleSided": double_sided });
        if let Some(index) = texture {
            material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": index });
        }
        match alpha {
            Alpha::Opaque => {}
            Alpha::Mask(cutoff) => {
                material["alphaMode"] = "MASK".into();
                material["alphaCutoff"] = (*cutoff).into();
            }
            Alpha::Blend => material["alphaMode"] = "BLEND".into(),
        }
        if *unlit {
            material["extensions"] = json!({ UNLIT: {} });
            use_extension(&mut self.writer.json, UNLIT);
        }
        push(&mut self.writer.json, "materials", material)
    }

    fn add_times(&mut self, times: &[f32]) -> usize {
        let index = self.writer.add_floats(1, times);
        let accessor = &mut self.writer.json["accessors"][index];
        accessor["min"] = json!([times[0]]);
        accessor["max"] = json!([times[times.len() - 1]]);
        index
    }

    /// Morph targets are left out.
    fn add_rig(&mut self, rig: &Rig) {
        let top = self.add_node(json!({ "name": "rig" }), None);
        let mut nodes: Vec<usize> = Vec::new();
        for (index, joint) in rig.joints.iter().enumerate() {
            let mut parent = joint.parent.map_or(top, |parent| nodes[parent]);
            if joint.offset != glam::Affine3A::IDENTITY {
                parent = self.add_node(json!({ "matrix": Mat4::from(joint.offset) }), Some(parent));
            }
            let [translation, rotation, scale] = joint.rest;
            let node = json!({ "name": format!("joint{index}"), "translation": translation.truncate(), "rotation": rotation, "scale": scale.truncate() });
            nodes.push(self.add_node(node, Some(parent)));
        }
        for bone in &rig.bones {
            // A skin may list a node only once.
            let own = bone.joint.map_or(top, |joint| nodes[joint]);
            let node = if self.bones.iter().any(|(taken, _)| *taken == own) {
                self.add_node(json!({}), Some(own))
            } else {
                own
            };
            self.bones.push((node, bone.joint_from_mesh.into()));
        }
        for clip in &rig.clips {
            let mut stored = json!({ "name": clip.name });
            for track in &clip.tracks {
                let TrackTarget::Joint(joint, property) = track.target else { continue };
                let width = property.width();
                // A track that stands still keeps the clip's length.
                let is_held = !track.moves() && clip.seconds > 0.0;
                let (times, repeats) =
                    if is_held { (&[0.0, clip.seconds][..], 2) } else { (&track.times[..], 1) };
                let keys = track.values.repeat(repeats);
                let values = Vec::from_iter(
                    keys.iter().flat_map(|key| key.to_array().into_iter().take(width)),
                );
                let (input, output) =
                    (self.add_times(times), self.writer.add_floats(width, &values));
                let interpolation =
                    if is_held { Interpolation::Linear } else { track.interpolation };
                let sampler =
                    json!({ "input": input, "output": output, "interpolation": interpolation });
                add_channel(
                    &mut stored,
                    sampler,
                    json!({ "node": nodes[joint], "path": property }),
                );
            }
            if stored.get("channels").is_none() {
                // A clip needs a channel, and keeps its number.
                let (input, output) =
                    (self.add_times(&[0.0]), self.writer.add_floats(3, &[0.0; 3]));
                let sampler = json!({ "input": input, "output": output });
                add_channel(&mut stored, sampler, json!({ "node": top, "path": "translation" }));
            }
            push(&mut self.writer.json, "animations", stored);
        }
    }
}

fn add_channel(clip: &mut Value, sampler: Value, target: Value) {
    let sampler = push(clip, "samplers", sampler);
    push(clip, "channels", json!({ "sampler": sampler, "target": target }));
}
