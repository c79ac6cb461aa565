//! A primitive as a list of triangles, whichever way it was stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::accessor::Attribute;
use super::{Document, compression, item, schema};
use crate::asset::mesh::compact;
use crate::asset::{FileResult, MOST_TRIANGLES, MOST_VERTICES, Vertex};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

pub type Attributes = BTreeMap<String, Arc<Attribute>>;

pub struct Primitive {
    /// Its place in its mesh.
    pub index: usize,
    pub attributes: Attributes,
    pub targets: Vec<Attributes>,
    /// The rows of the attributes that are used, which is what `indices` count.
    pub rows: Vec<u32>,
    pub indices: Vec<u32>,
    pub material: Option<usize>,
}

impl schema::Primitive {
    pub fn is_triangles(&self) -> bool {
        matches!(self.mode.unwrap_or(TRIANGLES), TRIANGLES | STRIP | FAN)
            && self.attributes.contains_key("POSITION")
    }
}

impl Primitive {
    /// Its vertices as stored, with the texture coordinates of the attribute `uv`.
    pub fn vertices(&self, uv: &str) -> Vec<Vertex> {
        let [position, normal, color, uv] =
            ["POSITION", "NORMAL", "COLOR_0", uv].map(|name| self.attributes.get(name));
        let vertices = self.rows.iter().map(|&row| {
            let vector = |attribute: Option<&Arc<Attribute>>| {
                attribute.map(|attribute| Vec3::from_slice(attribute.row(row)))
            };
            Vertex {
                position: vector(position).unwrap_or_default(),
                normal: vector(normal).unwrap_or_default().normalize_or_zero(),
                color: vector(color).unwrap_or(Vec3::ONE),
                alpha: color.and_then(|color| color.row(row).get(3).copied()).unwrap_or(1.0),
                uv: uv.map_or(Vec2::ZERO, |uv| Vec2::from_slice(uv.row(row))),
            }
        });
        vertices.collect()
    }
}

impl Document<'_> {
    /// How many triangles a mesh has, without decoding it.
    pub(super) fn triangle_count(&self, mesh: usize) -> FileResult<usize> {
        let mut sum = 0usize;
        for primitive in &item(&self.root.meshes, mesh, "mesh")?.primitives {
            if primitive.is_triangles() {
                sum = sum.saturating_add(self.stated_triangles(primitive)?);
            }
        }
        Ok(sum)
    }

    fn stated_triangles(&self, primitive: &schema::Primitive) -> FileResult<usize> {
        let accessor = primitive.indices.unwrap_or(primitive.attributes["POSITION"]);
        let corners = item(&self.root.accessors, accessor, "accessor")?.count;
        Ok(match primitive.mode.unwrap_or(TRIANGLES) {
            TRIANGLES => corners / 3,
            _ => corners.saturating_sub(2),
        })
    }

    /// The primitives of a mesh that have triangles.
    pub(super) fn primitives(&self, mesh: usize) -> FileResult<Vec<Primitive>> {
        require_within_limit(self.triangle_count(mesh)?)?;
        let mut primitives = Vec::new();
        for (index, stored) in self.root.meshes[mesh].primitives.iter().enumerate() {
            if stored.is_triangles() {
                let primitive = self.primitive(index, stored);
                primitives.push(primitive.map_err(|cause| format!("mesh {mesh}: {cause}"))?);
            }
        }
        primitives.retain(|primitive| !primitive.indices.is_empty());
        Ok(primitives)
    }

    fn primitive(&self, index: usize, stored: &schema::Primitive) -> FileResult<Primitive> {
        if !stored.attributes.contains_key("NORMAL")
            && self.stated_triangles(stored)? > MOST_VERTICES / 3
        {
            return Err(format!(
                "flat-shaded for lack of normals, it is over the limit of {MOST_VERTICES} vertices"
            ));
        }
        let unpacked = stored.extensions.draco.as_ref().map(|draco| self.unpack(stored, draco));
        let (attributes, packed_indices) = unpacked.transpose()?.unzip();
        let mut attributes = attributes.unwrap_or_default();
        let read = |(name, accessor): (&String, &usize)| {
            let attribute =
                self.attribute(*accessor).map_err(|cause| format!("{name}: {cause}"))?;
            Ok((name.clone(), attribute))
        };
        let plain = stored.attributes.iter().filter(|(name, _)| !attributes.contains_key(*name));
        attributes.extend(plain.map(read).collect::<FileResult<Attributes>>()?);
        let targets = stored
            .targets
            .iter()
            .map(|target| target.iter().map(read).collect())
            .collect::<FileResult<Vec<Attributes>>>()?;
        let count = attributes["POSITION"].count();
        for (name, attribute) in attributes.iter().chain(targets.iter().flatten()) {
            check(name, attribute, count)?;
        }

        let mut indices = match (packed_indices, stored.indices) {
            (Some(list), _) => list,
            (None, Some(accessor)) => triangle_list(stored.mode, self.indices(accessor)?),
            (None, None) => triangle_list(stored.mode, (0..count as u32).collect()),
        };
        if let Some(index) = indices.iter().find(|index| **index as usize >= count) {
            return Err(format!("the index {index} is out of range of {count} vertices"));
        }
        let rows = compact(&mut indices, count);
        Ok(Primitive { index, attributes, targets, rows, indices, material: stored.material })
    }

    fn unpack(
        &self,
        stored: &schema::Primitive,
        draco: &schema::Draco,
    ) -> FileResult<(Attributes, Vec<u32>)> {
        let mesh = compression::draco(self.view(draco.buffer_view)?)?;
        let attributes = draco
            .attributes
            .iter()
            .filter_map(|(name, id)| Some((name, *id, *stored.attributes.get(name)?)));
        let attributes = attributes.map(|(name, id, accessor)| {
            let accessor = item(&self.root.accessors, accessor, "accessor")?;
            let packed = mesh
                .attribute_by_unique_id(id)
                .ok_or_else(|| format!("its Draco data lacks {name}"))?;
            let width = accessor.width()?;
            self.reserve(mesh.num_points() * width * 4)?;
            let values = packed
                .read_f32s(mesh.num_points(), width)
                .into_iter()
                .map(|value| accessor.denormalized(value));
            Ok((name.clone(), Attribute { width, values: values.collect() }.checked()?))
        });
        let indices = mesh.faces().iter().flatten().map(|point| point.0);
        Ok((attributes.collect::<FileResult<_>>()?, indices.collect()))
    }
}

pub fn require_within_limit(triangles: usize) -> FileResult<()> {
    if triangles > MOST_TRIANGLES {
        return Err(format!("it has {triangles} triangles, over the limit of {MOST_TRIANGLES}"));
    }
    Ok(())
}

fn check(name: &str, attribute: &Attribute, count: usize) -> FileResult<()> {
    let widths = match name.split('_').next() {
        Some("POSITION" | "NORMAL") => 3..=3,
        Some("TEXCOORD") => 2..=2,
        Some("COLOR" | "TANGENT") => 3..=4,
        Some("JOINTS" | "WEIGHTS") => 4..=4,
        _ => 1..=16,
    };
    let (rows, width) = (attribute.count(), attribute.width);
    if rows < count || !widths.contains(&width) {
        return Err(format!("{name} has {rows} elements of {width} numbers, for {count} vertices"));
    }
    Ok(())
}

fn triangle_list(mode: Option<u32>, mut corners: Vec<u32>) -> Vec<u32> {
    let steps = 0..corners.len().saturating_sub(2);
    match mode {
        Some(STRIP) => steps
            .flat_map(|at| [at, at + 1 + at % 2, at + 2 - at % 2])
            .map(|at| corners[at])
            .collect(),
        Some(FAN) => steps.flat_map(|at| [at + 1, at + 2, 0]).map(|at| corners[at]).collect(),
        _ => {
            corners.truncate(corners.len() / 3 * 3);
            corners
        }
    }
}
