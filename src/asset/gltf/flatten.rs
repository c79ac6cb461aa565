//! The default scene as a [`Model`]: at rest, in one space, with one part for each material.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::{Mat4, Vec3};
use rayon::prelude::*;

use super::hierarchy::trs;
use super::materials::{Look, TextureList};
use super::pose::transform;
use super::primitive::{Primitive, require_within_limit};
use super::schema::Node;
use super::{Document, item};
use crate::asset::mesh::area_normal;
use crate::asset::{Alpha, Level, MOST_VERTICES, Mesh, Model, Outcome, Part, Vertex};
use crate::experiment::FARTHEST;

impl Document<'_> {
    pub fn model(&self) -> Outcome<Model> {
        let (levels, textures) = self.levels()?;
        // Reordering blended triangles would change the picture.
        let optimized = |Part { mesh, material }| Part {
            mesh: if material.alpha == Alpha::Blend { mesh } else { mesh.optimized() },
            material,
        };
        let levels = levels
            .into_par_iter()
            .map(|level| Level { parts: level.parts.into_par_iter().map(optimized).collect() });
        let ignored = self.ignored();
        let note = (!ignored.is_empty())
            .then(|| format!("{}: not drawn: {}", self.files.name(), ignored.join(", ")));
        Ok(Model {
            notes: note.into_iter().collect(),
            ..Model::new(levels.collect(), self.textures(&textures)?)
        })
    }

    pub(super) fn levels(&self) -> Outcome<(Vec<Level>, TextureList)> {
        let worlds = self.hierarchy.worlds(&self.root.nodes, |_| Mat4::IDENTITY);
        let (mut textures, mut meshes) = (TextureList::default(), BTreeMap::new());
        let mut levels = Vec::new();
        for nodes in self.hierarchy.levels(&self.root.nodes) {
            require_within_limit(self.triangles_of(&nodes)?)?;
            let mut level = Flattened::default();
            for node in nodes {
                let mesh = self.root.nodes[node].mesh.expect("it is drawn");
                let primitives = match meshes.entry(mesh) {
                    Entry::Vacant(entry) => entry.insert(self.primitives(mesh)?),
                    Entry::Occupied(entry) => entry.into_mut(),
                };
                self.add_node(&mut level, node, primitives, &worlds, &mut textures)?;
            }
            levels.push(Level { parts: level.parts });
        }
        if levels[0].parts.is_empty() {
            return Err("its scene has no triangles".into());
        }
        Ok((levels, textures))
    }

    pub(super) fn triangles_of(&self, nodes: &[usize]) -> Outcome<usize> {
        nodes.iter().map(|node| &self.root.nodes[*node]).try_fold(0usize, |sum, node| {
            let instances = match node
                .extensions
                .instancing
                .iter()
                .flat_map(|instancing| instancing.attributes.values())
                .next()
            {
                Some(accessor) => item(&self.root.accessors, *accessor, "accessor")?.count,
                None => 1,
            };
            Ok(sum.saturating_add(
                self.triangle_count(node.mesh.expect("it is drawn"))?.saturating_mul(instances),
            ))
        })
    }

    fn add_node(
        &self,
        level: &mut Flattened,
        index: usize,
        primitives: &[Primitive],
        worlds: &[Mat4],
        textures: &mut TextureList,
    ) -> Outcome<()> {
        let node = &self.root.nodes[index];
        let joints = node.skin.map(|skin| self.joint_matrices(skin, worlds)).transpose()?;
        let weights = node
            .weights
            .as_ref()
            .unwrap_or(&self.root.meshes[node.mesh.expect("it is drawn")].weights);
        for primitive in primitives {
            let look = self.look(primitive.material, textures)?;
            let mut mesh =
                Mesh { vertices: primitive.vertices(&look.uv), indices: primitive.indices.clone() };
            primitive.morph(&mut mesh.vertices, weights);
            paint(&mut mesh.vertices, &look);
            // A skin places its mesh alone, whatever the node says.
            let skinning =
                joints.as_ref().map(|joints| primitive.skinning(joints)).transpose()?.flatten();
            let world = skinning.as_ref().map_or(worlds[index], |_| Mat4::IDENTITY);
            if let Some(blends) = skinning {
                place(&mut mesh, |vertex| blends[vertex]);
            }
            if !primitive.attributes.contains_key("NORMAL") {
                mesh = flat_shaded(&mesh);
            }
            for instance in self.instances(node)? {
                let mut placed = mesh.clone();
                place(&mut placed, |_| world * instance);
                level.add(placed, &look).map_err(|cause| format!("node {index}: {cause}"))?;
            }
        }
        Ok(())
    }

    fn instances(&self, node: &Node) -> Outcome<Vec<Mat4>> {
        let Some(instancing) = &node.extensions.instancing else { return Ok(vec![Mat4::IDENTITY]) };
        let count = instancing
            .attributes
            .values()
            .next()
            .map_or(Ok(1), |accessor| self.attribute(*accessor).map(|values| values.count()))?;
        let read = |name, width| match instancing
            .attributes
            .get(name)
            .map(|accessor| self.attribute(*accessor))
            .transpose()?
        {
            Some(values) if values.width != width || values.count() != count => {
                Err(format!("its instances' {name} does not fit them"))
            }
            values => Ok(values),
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

#[derive(Default)]
struct Flattened {
    parts: Vec<Part>,
    vertices: usize,
}

impl Flattened {
    fn add(&mut self, mesh: Mesh, look: &Look) -> Outcome<()> {
        self.vertices += mesh.vertices.len();
        if self.vertices > MOST_VERTICES {
            return Err(format!("the model has over the limit of {MOST_VERTICES} vertices"));
        }
        require_near(&mesh)?;
        match self.parts.iter_mut().find(|part| part.material == look.material) {
            Some(part) => part.mesh.append(&mesh),
            None => self.parts.push(Part { mesh, material: look.material }),
        }
        Ok(())
    }
}

pub(super) fn require_near(mesh: &Mesh) -> Outcome<()> {
    // This is false of NaN too.
    let is_near = |vertex: &Vertex| vertex.position.abs().cmple(Vec3::splat(FARTHEST as f32)).all();
    if !mesh.vertices.iter().all(is_near) {
        return Err(format!("a vertex is over the limit of {FARTHEST} units from the origin"));
    }
    Ok(())
}

fn paint(vertices: &mut [Vertex], look: &Look) {
    for vertex in vertices {
        vertex.color *= look.color.truncate();
        vertex.alpha *= look.color.w;
        vertex.uv = look.uv_transform.transform_point2(vertex.uv);
    }
}

/// Moves each vertex by its matrix, and turns the triangles of a mirrored mesh right side out.
fn place(mesh: &mut Mesh, matrix: impl Fn(usize) -> Mat4) {
    for (index, vertex) in mesh.vertices.iter_mut().enumerate() {
        transform(vertex, &matrix(index));
    }
    if matrix(0).determinant() < 0.0 {
        mesh.indices.chunks_mut(3).for_each(|corners| corners.swap(1, 2));
    }
}

/// What glTF asks for where there are no normals.
fn flat_shaded(mesh: &Mesh) -> Mesh {
    let corners = mesh.triangles().zip(mesh.indices.chunks(3)).flat_map(|(triangle, corners)| {
        let normal = area_normal(triangle).normalize_or(Vec3::Y);
        corners.iter().map(move |corner| Vertex { normal, ..mesh.vertices[*corner as usize] })
    });
    Mesh { vertices: corners.collect(), indices: (0..mesh.indices.len() as u32).collect() }
}
