//! The default scene as a [`Model`]: in one space, with one part for each material.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use glam::{DVec3, Mat4, Vec3};
use rayon::prelude::*;

use super::hierarchy::{MeshNode, trs};
use super::materials::{Appearance, TextureList};
use super::pose::transform;
use super::primitive::{Primitive, require_within_limit};
use super::rigging::Rigging;
use super::schema::Node;
use super::{Document, item};
use crate::asset::mesh::area_normal;
use crate::asset::rig::Rig;
use crate::asset::{AT_REST, FileResult, Level, MOST_VERTICES, Mesh, Model, Part, Vertex, pivot};
use crate::experiment::{FARTHEST, LARGEST_COORDINATE};

impl Document<'_> {
    /// At rest, and standing on its [pivot](Self::pivot).
    pub fn model(&self) -> FileResult<Model> {
        let (mut levels, textures, origin) = self.levels_about(Self::pivot)?;
        pivot::align(&mut levels);
        let mut model = Model { origin, ..self.finish(levels, &textures, None)? };
        model.notes.extend(self.note_on_moving(origin));
        if !self.root.animations.is_empty() {
            model.notes.push(format!("{}: {AT_REST}", self.files.name()));
        }
        Ok(model)
    }

    /// Like [`Self::model`], but its origin is no pivot: it is to be put back where it was.
    pub fn ground(&self) -> FileResult<Model> {
        let (levels, textures, origin) = self.levels_about(Self::ground_origin)?;
        Ok(Model { origin, ..self.finish(levels, &textures, None)? })
    }

    pub fn animated_model(&self) -> FileResult<Model> {
        let (levels, textures, mut rigging) = self.rigged_levels()?;
        rigging.rig.clips = self.clips(&rigging)?;
        let mut model = self.finish(levels, &textures, Some(rigging.rig.into()))?;
        let at_rest = model.at_rest();
        require_levels_near(&at_rest.levels)?;
        let origin = self.pivot(&at_rest.levels[0]);
        if let Some(note) = self.note_on_moving(origin) {
            model = model.measured_from(origin);
            model.notes.push(note);
        }
        let mut primitives = self.root.meshes.iter().flat_map(|mesh| &mesh.primitives);
        if primitives.any(|primitive| primitive.attributes.contains_key("WEIGHTS_1")) {
            let name = self.files.name();
            model.notes.push(format!("{name}: each vertex follows only its four strongest joints"));
        }
        Ok(model)
    }

    fn note_on_moving(&self, origin: DVec3) -> Option<String> {
        let name = self.files.name();
        (origin != DVec3::ZERO).then(|| {
            format!(
                "{name}: it is away from its origin, so instances stand on its point {origin:.3}"
            )
        })
    }

    /// The levels at rest, measured from the point that `choose` finds for the finest.
    pub(super) fn levels_about(
        &self,
        choose: fn(&Self, &Level) -> DVec3,
    ) -> FileResult<(Vec<Level>, TextureList, DVec3)> {
        let (mut levels, mut textures) = self.levels(DVec3::ZERO, None)?;
        let origin = choose(self, &levels[0]);
        if origin != DVec3::ZERO {
            // Moving the vertices would not bring back the digits that they have lost.
            (levels, textures) = self.levels(origin, None)?;
        }
        require_levels_near(&levels)?;
        Ok((levels, textures, origin))
    }

    fn finish(
        &self,
        mut levels: Vec<Level>,
        textures: &TextureList,
        rig: Option<Arc<Rig>>,
    ) -> FileResult<Model> {
        levels.par_iter_mut().for_each(|level| {
            level.parts =
                std::mem::take(&mut level.parts).into_par_iter().map(Part::optimized).collect();
        });
        let ignored = self.ignored();
        let note = (!ignored.is_empty())
            .then(|| format!("{}: not drawn: {}", self.files.name(), ignored.join(", ")));
        Ok(Model {
            notes: note.into_iter().collect(),
            ..Model::rigged(levels, self.textures(textures)?, rig)
        })
    }

    /// The rig has no clips yet.
    pub(super) fn rigged_levels(&self) -> FileResult<(Vec<Level>, TextureList, Rigging)> {
        let mut rigging = Rigging::new(self)?;
        let (mut levels, textures) = self.levels(DVec3::ZERO, Some(&mut rigging))?;
        for level in &mut levels {
            level.bones = (0..rigging.rig.bones.len() as u16).collect();
            level.rebind(|bone| bone);
        }
        rigging.rig.mark_minor_joints(&levels[0]);
        Ok((levels, textures, rigging))
    }

    /// With a `rigging`, vertices are bound to it. Without one, they are put where they rest.
    fn levels(
        &self,
        origin: DVec3,
        mut rigging: Option<&mut Rigging>,
    ) -> FileResult<(Vec<Level>, TextureList)> {
        let worlds = self.worlds_from(origin);
        let (mut textures, mut meshes) = (TextureList::default(), BTreeMap::new());
        let mut levels = Vec::new();
        for nodes in self.hierarchy.levels(&self.root.nodes) {
            require_within_limit(self.triangles_of(&nodes)?)?;
            let mut level = Flattened::default();
            for drawn @ MeshNode { mesh, .. } in nodes {
                let primitives = match meshes.entry(mesh) {
                    Entry::Vacant(entry) => entry.insert(self.primitives(mesh)?),
                    Entry::Occupied(entry) => entry.into_mut(),
                };
                for primitive in primitives {
                    let appearance = self.appearance(primitive.material, &mut textures)?;
                    let rigging = rigging.as_deref_mut();
                    self.add_primitive(
                        &mut level,
                        drawn,
                        primitive,
                        &appearance,
                        &worlds,
                        rigging,
                    )?;
                }
            }
            levels.push(Level::new(level.parts));
        }
        if levels[0].parts.is_empty() {
            return Err("its scene has no triangles".into());
        }
        Ok((levels, textures))
    }

    pub(super) fn triangles_of(&self, nodes: &[MeshNode]) -> FileResult<usize> {
        let mut sum = 0usize;
        for &MeshNode { node, mesh } in nodes {
            let instances = match self.root.nodes[node].first_instance_accessor() {
                Some(accessor) => item(&self.root.accessors, accessor, "accessor")?.count,
                None => 1,
            };
            sum = sum.saturating_add(self.triangle_count(mesh)?.saturating_mul(instances));
        }
        Ok(sum)
    }

    fn add_primitive(
        &self,
        level: &mut Flattened,
        drawn: MeshNode,
        primitive: &Primitive,
        appearance: &Appearance,
        worlds: &[Mat4],
        rigging: Option<&mut Rigging>,
    ) -> FileResult<()> {
        let mut mesh = Mesh {
            vertices: primitive.vertices(&appearance.uv),
            indices: primitive.indices.clone(),
        };
        apply_appearance(&mut mesh.vertices, appearance);
        let node = drawn.node;
        let mut bound = match rigging {
            Some(rigging) => Some((rigging.bind(self, node, primitive, worlds)?, rigging)),
            None => None,
        };
        let world = match &bound {
            Some((binding, _)) => binding.model_from_mesh,
            None => self.rest(&mut mesh, drawn, primitive, worlds)?,
        };
        let corners = (!primitive.attributes.contains_key("NORMAL")).then(|| flat_shade(&mut mesh));
        for instance in self.instances(&self.root.nodes[node])? {
            let mut part = Part::new(mesh.clone(), appearance.material);
            place(&mut part.mesh, |_| world * instance);
            if let Some((binding, rigging)) = &mut bound {
                part.influences =
                    rigging.influences(self, drawn, primitive, binding, world * instance)?;
                if let Some(corners) = &corners {
                    part.influences = part.influences_of(corners);
                }
            }
            level.add(part).map_err(|cause| format!("node {node}: {cause}"))?;
        }
        Ok(())
    }

    /// Morphs and skins a mesh as it is at rest, and returns what then takes it into the scene.
    fn rest(
        &self,
        mesh: &mut Mesh,
        drawn: MeshNode,
        primitive: &Primitive,
        worlds: &[Mat4],
    ) -> FileResult<Mat4> {
        primitive.morph(&mut mesh.vertices, self.morph_weights(drawn));
        let blends = match self.root.nodes[drawn.node].skin {
            Some(skin) => primitive.skinning(&self.joint_matrices(skin, worlds)?)?,
            None => None,
        };
        let Some(blends) = blends else { return Ok(worlds[drawn.node]) };
        // A skin places its mesh alone, whatever the node says.
        place(mesh, |vertex| blends[vertex]);
        Ok(Mat4::IDENTITY)
    }

    fn instances(&self, node: &Node) -> FileResult<Vec<Mat4>> {
        let Some(instancing) = &node.extensions.instancing else { return Ok(vec![Mat4::IDENTITY]) };
        let count = match node.first_instance_accessor() {
            Some(accessor) => self.attribute(accessor)?.count(),
            None => 1,
        };
        let read = |name, width| {
            let Some(accessor) = instancing.attributes.get(name) else { return Ok(None) };
            let values = self.attribute(*accessor)?;
            if values.width != width || values.count() != count {
                return Err(format!("its instances' {name} does not fit them"));
            }
            Ok(Some(values))
        };
        let parts = [read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?];
        let instances = (0..count as u32).map(|row| {
            let [translation, rotation, scale] =
                parts.each_ref().map(|part| part.as_ref().map(|values| values.row(row)));
            trs(translation, rotation, scale)
        });
        Ok(instances.collect())
    }
}

impl Node {
    /// The accessor whose count is that of its instances.
    fn first_instance_accessor(&self) -> Option<usize> {
        self.extensions.instancing.as_ref()?.attributes.values().next().copied()
    }
}

#[derive(Default)]
struct Flattened {
    parts: Vec<Part>,
    vertices: usize,
}

impl Flattened {
    fn add(&mut self, new: Part) -> FileResult<()> {
        self.vertices += new.mesh.vertices.len();
        if self.vertices > MOST_VERTICES {
            return Err(format!("the model has over the limit of {MOST_VERTICES} vertices"));
        }
        require_within(&new.mesh, LARGEST_COORDINATE)?;
        match self.parts.iter_mut().find(|part| part.material == new.material) {
            Some(part) => {
                part.mesh.append(&new.mesh);
                part.influences.extend(new.influences);
            }
            None => self.parts.push(new),
        }
        Ok(())
    }
}

fn require_levels_near(levels: &[Level]) -> FileResult<()> {
    let mut parts = levels.iter().flat_map(|level| &level.parts);
    parts.try_for_each(|part| require_within(&part.mesh, FARTHEST))
}

pub(super) fn require_within(mesh: &Mesh, limit: f64) -> FileResult<()> {
    // This is false of NaN too.
    let is_near = |vertex: &Vertex| vertex.position.abs().cmple(Vec3::splat(limit as f32)).all();
    if !mesh.vertices.iter().all(is_near) {
        return Err(format!("a vertex is over the limit of {limit} units from the origin"));
    }
    Ok(())
}

fn apply_appearance(vertices: &mut [Vertex], appearance: &Appearance) {
    for vertex in vertices {
        vertex.color *= appearance.color.truncate();
        vertex.alpha *= appearance.color.w;
        vertex.uv = appearance.uv_transform.transform_point2(vertex.uv);
    }
}

/// Moves each vertex by its matrix, and turns the triangles of a mirrored mesh right side out.
fn place(mesh: &mut Mesh, matrix: impl Fn(usize) -> Mat4) {
    for (index, vertex) in mesh.vertices.iter_mut().enumerate() {
        transform(vertex, &matrix(index));
    }
    for corners in mesh.indices.chunks_mut(3) {
        if matrix(corners[0] as usize).determinant() < 0.0 {
            corners.swap(1, 2);
        }
    }
}

/// What glTF asks for where there are no normals. It returns the old number of each vertex.
fn flat_shade(mesh: &mut Mesh) -> Vec<u32> {
    let corners = mesh.triangles().zip(mesh.indices.chunks(3)).flat_map(|(triangle, corners)| {
        let normal = area_normal(triangle).normalize_or(Vec3::Y);
        let vertices = &mesh.vertices;
        corners.iter().map(move |corner| Vertex { normal, ..vertices[*corner as usize] })
    });
    let flat =
        Mesh { vertices: corners.collect(), indices: (0..mesh.indices.len() as u32).collect() };
    std::mem::replace(mesh, flat).indices
}
