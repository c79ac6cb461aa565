//! A glTF mesh through the simplifier, with all its attributes and morph targets.

use std::hash::Hasher;

use glam::{Mat4, Vec3};
use rustc_hash::FxHasher;
use serde_json::{Map, Value};

use super::{LevelOptions, MeshReport};
use crate::asset::gltf::Document;
use crate::asset::gltf::flatten::require_within;
use crate::asset::gltf::materials::{Appearance, TextureList};
use crate::asset::gltf::primitive::{Attributes, Primitive};
use crate::asset::gltf::writer::{Writer, push, remove};
use crate::asset::mesh::{bounding_box, compact};
use crate::asset::rig::Influence;
use crate::asset::simplify::{self, Reduced, Surface, TEST_BEND};
use crate::asset::{Alpha, FileResult, Mesh, Vertex};
use crate::experiment::LARGEST_COORDINATE;
use crate::random_stream;

pub struct MeshLevels {
    pub report: MeshReport,
    inputs: Vec<PreparedPrimitive>,
    levels: Vec<Vec<Reduced>>,
}

/// A primitive, ready for the simplifier.
struct PreparedPrimitive {
    primitive: Primitive,
    mesh: Mesh,
    /// The attribute that the mesh's texture coordinates are from.
    uv: String,
    textured: bool,
    see_through: bool,
    poses: Vec<[Vec3; 2]>,
    charts: Vec<u64>,
}

impl Document<'_> {
    pub(super) fn mesh_levels(
        &self,
        mesh: usize,
        nodes: &[usize],
        options: &LevelOptions,
    ) -> FileResult<MeshLevels> {
        let triangles = self.triangle_count(mesh)?;
        let node_names = nodes.iter().map(|node| &self.root.nodes[*node].name);
        let mut names = [&self.root.meshes[mesh].name].into_iter().chain(node_names);
        let name = names.find(|name| !name.is_empty()).cloned().unwrap_or(format!("mesh {mesh}"));
        let fewest = options.min_triangles.max(1);
        let skipped = if nodes.is_empty() {
            Some("it has levels already, or is one".to_owned())
        } else {
            (triangles < fewest)
                .then(|| format!("it has under {fewest} triangles (--min-triangles)"))
        };
        let is_skipped = skipped.is_some();
        let skin = nodes.iter().find_map(|node| self.root.nodes[*node].skin);
        let mut inputs = Vec::new();
        // A mesh that gets no levels may still get a skin with fewer joints.
        if !is_skipped || options.bones && skin.is_some() {
            for primitive in self.primitives(mesh)? {
                inputs.push(self.prepare(primitive, skin)?);
            }
        }
        let report = MeshReport { name, triangles, skipped, levels: Vec::new() };
        let mut made = MeshLevels { report, inputs, levels: Vec::new() };
        if is_skipped {
            return Ok(made);
        }
        let surfaces = made.inputs.iter().map(|input| Surface {
            mesh: &input.mesh,
            textured: input.textured,
            see_through: input.see_through,
            poses: &input.poses,
            charts: &input.charts,
        });
        for level in simplify::levels(&Vec::from_iter(surfaces), &options.ratios) {
            made.report.levels.push(level.report);
            made.levels.extend(level.surfaces);
        }
        Ok(made)
    }

    fn prepare(
        &self,
        mut primitive: Primitive,
        skin: Option<usize>,
    ) -> FileResult<PreparedPrimitive> {
        weld(&mut primitive);
        let Appearance { uv, material, .. } =
            self.appearance(primitive.material, &mut TextureList::default())?;
        let mesh = Mesh { vertices: primitive.vertices(&uv), indices: primitive.indices.clone() };
        require_within(&mesh, LARGEST_COORDINATE)?;
        // Any of a material's maps would show a smear, so it is enough that there are textures.
        let textured = primitive.attributes.contains_key(&uv) && !self.root.textures.is_empty();
        let mut other_uvs = primitive.attributes.clone();
        other_uvs.retain(|name, _| name.starts_with("TEXCOORD_") && *name != uv);
        let charts = match other_uvs.is_empty() {
            true => Vec::new(),
            false => primitive.rows.iter().map(|row| hash([&other_uvs], *row)).collect(),
        };
        let poses = self.test_poses(&primitive, &mesh, skin)?;
        let see_through = material.alpha != Alpha::Opaque;
        Ok(PreparedPrimitive { primitive, mesh, uv, textured, see_through, poses, charts })
    }

    /// Bends every joint and applies every morph target, in two ways. A loop of edges that bending
    /// needs then matters to the simplifier, even where the mesh is straight at rest.
    fn test_poses(
        &self,
        primitive: &Primitive,
        rest: &Mesh,
        skin: Option<usize>,
    ) -> FileResult<Vec<[Vec3; 2]>> {
        if skin.is_none() && primitive.targets.is_empty() {
            return Ok(Vec::new());
        }
        let posed = |bend: f32, seed: u64| -> FileResult<Vec<Vec3>> {
            let mut random = random_stream(seed, "test pose");
            let mut signed = move || random() as f32 * 2.0 - 1.0;
            let mut vertices = rest.vertices.clone();
            let weights: Vec<f32> = primitive
                .targets
                .iter()
                .map(|_| if bend > 0.0 { signed().signum() } else { 0.0 })
                .collect();
            primitive.morph(&mut vertices, &weights);
            let worlds = self.hierarchy.worlds(&self.root.nodes, |_| {
                let axis = Vec3::new(signed(), signed(), signed()).normalize_or(Vec3::X);
                Mat4::from_axis_angle(axis, bend)
            });
            let mut positions = Vec::from_iter(vertices.iter().map(|vertex| vertex.position));
            if let Some(skin) = skin
                && let Some(blends) = primitive.skinning(&self.joint_matrices(skin, &worlds)?)?
            {
                for (position, blend) in positions.iter_mut().zip(blends) {
                    *position = blend.transform_point3(*position);
                }
            }
            Ok(positions)
        };
        // A rig may be authored at any scale against its mesh.
        let diagonal = |[low, high]: [Vec3; 2]| (high - low).length();
        let scale =
            diagonal(bounding_box(rest.positions())) / diagonal(bounding_box(posed(0.0, 0)?));
        let pairs = posed(TEST_BEND, 1)?.into_iter().zip(posed(TEST_BEND, 2)?);
        let poses = Vec::from_iter(pairs.map(|(a, b)| [a * scale, b * scale]));
        let is_finite = poses.as_flattened().iter().all(|point| point.is_finite());
        Ok(if is_finite { poses } else { Vec::new() })
    }
}

fn hash<'a>(sets: impl IntoIterator<Item = &'a Attributes>, row: u32) -> u64 {
    let mut hasher = FxHasher::default();
    for value in
        sets.into_iter().flat_map(Attributes::values).flat_map(|attribute| attribute.row(row))
    {
        hasher.write_u32(value.to_bits());
    }
    hasher.finish()
}

/// Joins the vertices that are alike in everything.
fn weld(primitive: &mut Primitive) {
    let keys = primitive.rows.iter().map(|&row| {
        let position = Vec3::from_slice(primitive.attributes["POSITION"].row(row))
            .to_array()
            .map(f32::to_bits);
        let rest = hash([&primitive.attributes].into_iter().chain(&primitive.targets), row);
        [position[0], position[1], position[2], rest as u32, (rest >> 32) as u32]
    });
    let (count, numbers) = meshopt::generate_vertex_remap(&Vec::from_iter(keys), None);
    let mut rows = vec![0; count];
    for (number, row) in numbers.iter().zip(&primitive.rows) {
        rows[*number as usize] = *row;
    }
    primitive.indices.iter_mut().for_each(|index| *index = numbers[*index as usize]);
    primitive.rows = compact(&mut primitive.indices, count)
        .into_iter()
        .map(|number| rows[number as usize])
        .collect();
}

impl MeshLevels {
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Adds a copy of mesh `original` for each of the first `count` levels, and returns their indices.
    pub fn write(&self, writer: &mut Writer, original: usize, count: usize) -> Vec<usize> {
        let levels = (1..=count).zip(&self.levels);
        levels
            .map(|(number, level)| self.write_level(writer, original, number, level, &[]))
            .collect()
    }

    /// Exactly `count` levels, the last with its joints replaced by `joint_remap`. A mesh that has
    /// fewer repeats its coarsest, so that all meshes of a body change skeleton together.
    pub fn write_with_fewer_joints(
        &self,
        writer: &mut Writer,
        original: usize,
        count: usize,
        joint_remap: &[u16],
    ) -> FileResult<Vec<usize>> {
        let mut meshes = self.write(writer, original, count - 1);
        meshes.resize(count - 1, meshes.last().copied().unwrap_or(original));
        let influences = self.inputs.iter().map(|PreparedPrimitive { primitive, .. }| {
            primitive.is_skinned().then(|| primitive.influences(joint_remap)).transpose()
        });
        let influences = influences.collect::<FileResult<Vec<_>>>()?;
        let whole = |PreparedPrimitive { mesh, .. }: &PreparedPrimitive| Reduced {
            mesh: mesh.clone(),
            sources: (0..mesh.vertices.len() as u32).collect(),
        };
        let full: Vec<_> = self.inputs.iter().map(whole).collect();
        let coarsest = self.levels.last().unwrap_or(&full);
        meshes.push(self.write_level(writer, original, count, coarsest, &influences));
        Ok(meshes)
    }

    fn write_level(
        &self,
        writer: &mut Writer,
        original: usize,
        number: usize,
        level: &[Reduced],
        influences: &[Option<Vec<Influence>>],
    ) -> usize {
        let mut mesh = writer.json["meshes"][original].clone();
        let mut primitives = mesh["primitives"].as_array().cloned().unwrap_or_default();
        for (index, (input, reduced)) in self.inputs.iter().zip(level).enumerate() {
            let stored = &mut primitives[input.primitive.index];
            let influences = influences.get(index).and_then(Option::as_deref);
            *stored = match reduced.mesh.indices.is_empty() {
                true => Value::Null,
                false => input.write(writer, stored.take(), reduced, influences),
            };
        }
        mesh["primitives"] =
            primitives.into_iter().filter(|primitive| !primitive.is_null()).collect();
        mesh["name"] = format!("{}_LOD{number}", self.report.name).into();
        push(&mut writer.json, "meshes", mesh)
    }
}

impl PreparedPrimitive {
    /// With `influences`, one for each of its vertices, they replace its joints and weights.
    fn write(
        &self,
        writer: &mut Writer,
        mut stored: Value,
        reduced: &Reduced,
        influences: Option<&[Influence]>,
    ) -> Value {
        let mut set = |attributes: &Attributes, is_target: bool| -> Value {
            let accessors = attributes.iter().map(|(name, attribute)| {
                let mut values = Vec::with_capacity(reduced.sources.len() * attribute.width);
                for (source, vertex) in reduced.sources.iter().zip(&reduced.mesh.vertices) {
                    let start = values.len();
                    values.extend(attribute.row(self.primitive.rows[*source as usize]));
                    if !is_target {
                        self.update(name, &mut values[start..], vertex);
                    }
                }
                (name.clone(), writer.add_attribute(name, attribute.width, &values).into())
            });
            Map::from_iter(accessors).into()
        };
        let mut attributes = self.primitive.attributes.clone();
        if influences.is_some() {
            attributes
                .retain(|name, _| !name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_"));
        }
        stored["attributes"] = set(&attributes, false);
        if !self.primitive.targets.is_empty() {
            stored["targets"] =
                self.primitive.targets.iter().map(|target| set(target, true)).collect();
        }
        if let Some(influences) = influences {
            let kept = reduced.sources.iter().map(|source| influences[*source as usize]);
            writer.add_influences(&mut stored["attributes"], kept);
        }
        stored["indices"] = writer.add_indices(&reduced.mesh.indices).into();
        remove(&mut stored, "mode");
        if let Some(extensions) = stored.get_mut("extensions") {
            remove(extensions, "KHR_draco_mesh_compression");
        }
        stored
    }

    /// Puts what the simplifier made of a vertex over the values that it had.
    fn update(&self, name: &str, values: &mut [f32], vertex: &Vertex) {
        match name {
            "POSITION" => vertex.position.write_to_slice(values),
            "NORMAL" => vertex.normal.normalize_or(Vec3::Y).write_to_slice(values),
            "COLOR_0" => {
                vertex.color.write_to_slice(values);
                values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
            }
            // As floats, they must be nearer to unit length than quantized ones are.
            "TANGENT" => Vec3::from_slice(values).normalize_or(Vec3::X).write_to_slice(values),
            "WEIGHTS_0" if !self.primitive.attributes.contains_key("WEIGHTS_1") => {
                let total: f32 = values.iter().sum();
                values.iter_mut().filter(|_| total > 0.0).for_each(|weight| *weight /= total);
            }
            _ if name == self.uv => vertex.uv.write_to_slice(values),
            _ => {}
        }
    }
}
