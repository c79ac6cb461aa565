//! A new file, made of models as the renderer has them.

use glam::{Mat4, Quat, Vec3, Vec4};
use image::RgbaImage;
use serde_json::{Value, json};

use super::materials;
use super::writer::{Writer, push};
use crate::asset::rig::{Interpolation, Property, Rig, Target};
use crate::asset::texture::{Sampling, png};
use crate::asset::{Alpha, Level, Material, Model, Outcome, Part, Vertex};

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
        let mesh = push(
            &mut self.writer.json,
            "meshes",
            json!({ "name": name, "primitives": primitives }),
        );
        let mut node = json!({ "name": name, "mesh": mesh });
        if !level.bones.is_empty() {
            let (joints, binds): (Vec<_>, Vec<_>) =
                level.bones.iter().map(|bone| self.bones[usize::from(*bone)]).unzip();
            let binds = self.writer.add_matrices(&binds);
            node["skin"] = push(
                &mut self.writer.json,
                "skins",
                json!({ "joints": joints, "inverseBindMatrices": binds }),
            )
            .into();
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
        let own = [
            ("TRANSLATION", 3, column(|copy| copy.position.to_array().into())),
            ("ROTATION", 4, column(|copy| copy.rotation.to_array().into())),
            ("SCALE", 3, column(|copy| vec![copy.scale; 3])),
        ];
        let columns = own.into_iter().chain(
            further.iter().map(|(name, values)| (*name, 4, bytemuck::cast_slice(values).to_vec())),
        );
        let attributes = Value::from_iter(
            columns.map(|(name, width, values)| (name, self.writer.add_floats(width, &values))),
        );
        self.add_level(name, level)["extensions"] =
            json!({ INSTANCING: { "attributes": attributes } });
        self.uses(INSTANCING);
    }

    pub fn finish(self) -> Outcome<Vec<u8>> {
        self.writer.finish(false)
    }

    fn uses(&mut self, extension: &str) {
        if !self.writer.json["extensionsUsed"]
            .as_array()
            .is_some_and(|used| used.contains(&extension.into()))
        {
            push(&mut self.writer.json, "extensionsUsed", extension.into());
        }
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
        let column = |numbers: fn(&Vertex) -> Vec<f32>| {
            Vec::from_iter(mesh.vertices.iter().flat_map(numbers))
        };
        let mut columns = vec![
            ("POSITION", 3, column(|vertex| vertex.position.to_array().into())),
            ("NORMAL", 3, column(|vertex| vertex.normal.normalize_or(Vec3::Y).to_array().into())),
            (
                "COLOR_0",
                4,
                column(|vertex| vertex.color.extend(vertex.alpha).saturate().to_array().into()),
            ),
        ];
        columns.extend(
            material
                .texture
                .map(|_| ("TEXCOORD_0", 2, column(|vertex| vertex.uv.to_array().into()))),
        );
        let mut attributes =
            Value::from_iter(columns.iter().map(|(name, width, values)| {
                (*name, self.writer.add_attribute(name, *width, values))
            }));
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
                (material["alphaMode"], material["alphaCutoff"]) = ("MASK".into(), (*cutoff).into())
            }
            Alpha::Blend => material["alphaMode"] = "BLEND".into(),
        }
        if *unlit {
            material["extensions"] = json!({ UNLIT: {} });
            self.uses(UNLIT);
        }
        push(&mut self.writer.json, "materials", material)
    }

    fn add_times(&mut self, times: &[f32]) -> usize {
        let index = self.writer.add_floats(1, times);
        let accessor = &mut self.writer.json["accessors"][index];
        (accessor["min"], accessor["max"]) = (json!([times[0]]), json!([times[times.len() - 1]]));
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
                let Target::Joint(joint, property) = track.target else { continue };
                let width = if property == Property::Rotation { 4 } else { 3 };
                // A track that stands still keeps the clip's length.
                let is_held = !track.moves() && clip.seconds > 0.0;
                let (times, repeats) =
                    if is_held { (&[0.0, clip.seconds][..], 2) } else { (&track.times[..], 1) };
                let values: Vec<f32> = track
                    .values
                    .repeat(repeats)
                    .iter()
                    .flat_map(|value| value.to_array().into_iter().take(width))
                    .collect();
                let (input, output) =
                    (self.add_times(times), self.writer.add_floats(width, &values));
                let interpolation =
                    if is_held { Interpolation::Linear } else { track.interpolation };
                let sampler = push(
                    &mut stored,
                    "samplers",
                    json!({ "input": input, "output": output, "interpolation": interpolation }),
                );
                push(
                    &mut stored,
                    "channels",
                    json!({ "sampler": sampler, "target": { "node": nodes[joint], "path": property } }),
                );
            }
            if stored.get("channels").is_none() {
                // A clip needs a channel, and keeps its number.
                let (input, output) =
                    (self.add_times(&[0.0]), self.writer.add_floats(3, &[0.0; 3]));
                push(&mut stored, "samplers", json!({ "input": input, "output": output }));
                push(
                    &mut stored,
                    "channels",
                    json!({ "sampler": 0, "target": { "node": top, "path": "translation" } }),
                );
            }
            push(&mut self.writer.json, "animations", stored);
        }
    }
}
