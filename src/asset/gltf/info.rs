//! What a file holds.

use std::collections::BTreeSet;

use serde::Serialize;

use super::hierarchy::MeshNode;
use super::schema::{AlphaMode, Material};
use super::{Document, SUPPORTED, images, item};
use crate::asset::{Alpha, FileResult, bounding_box};

#[derive(Clone, Debug, Serialize)]
pub struct ModelInfo {
    /// Of the default scene's finest level, with every instance counted.
    pub triangles: usize,
    pub vertices: usize,
    /// Its primitives, which is how many draw calls an engine makes of one instance.
    pub primitives: usize,
    pub materials: Vec<MaterialInfo>,
    /// The width and height of each image.
    pub textures: Vec<[u32; 2]>,
    /// Of all of them, as RGBA8 with mips.
    pub texture_bytes: u64,
    pub joints: usize,
    pub morph_targets: usize,
    pub clips: Vec<String>,
    pub levels: Vec<LevelInfo>,
    /// Along x, y and z, at rest.
    pub size: [f32; 3],
    /// The least corner of that box.
    pub corner: [f32; 3],
    /// The point that experiments stand it on: its origin, unless it is away from that.
    pub pivot: [f64; 3],
    /// What experiments do not draw.
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LevelInfo {
    pub triangles: usize,
    pub joints: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct MaterialInfo {
    pub name: String,
    pub alpha: &'static str,
    pub double_sided: bool,
    /// Whether it is masked or blended although nothing in it is see-through.
    pub needless_alpha: bool,
}

impl Document<'_> {
    pub fn info(&self) -> FileResult<ModelInfo> {
        let (levels, mut textures, origin) = self.levels_about(Self::pivot)?;
        let level_nodes = self.hierarchy.levels(&self.root.nodes);
        let meshes = || level_nodes[0].iter().map(|drawn| &self.root.meshes[drawn.mesh]);
        let primitives = || {
            meshes().flat_map(|mesh| &mesh.primitives).filter(|primitive| primitive.is_triangles())
        };
        let used: BTreeSet<usize> =
            primitives().filter_map(|primitive| primitive.material).collect();
        let appearances = used
            .iter()
            .map(|index| self.appearance(Some(*index), &mut textures))
            .collect::<FileResult<Vec<_>>>()?;
        let textures = self.textures(&textures)?;
        let materials = used.iter().zip(appearances).map(|(index, appearance)| {
            let Material { name, alpha_mode, double_sided, .. } = &self.root.materials[*index];
            let parts = levels[0].parts.iter().filter(|part| part.material == appearance.material);
            let mut vertices = parts.flat_map(|part| &part.mesh.vertices);
            let texels =
                appearance.material.texture.map_or(&[][..], |texture| &textures[texture].mips[0]);
            let is_solid = vertices.all(|vertex| vertex.alpha >= 1.0)
                && texels.chunks(4).all(|texel| texel[3] == u8::MAX);
            MaterialInfo {
                name: if name.is_empty() { format!("material {index}") } else { name.clone() },
                alpha: match alpha_mode {
                    AlphaMode::Opaque => "opaque",
                    AlphaMode::Mask => "mask",
                    AlphaMode::Blend => "blend",
                },
                double_sided: *double_sided,
                needless_alpha: appearance.material.alpha != Alpha::Opaque && is_solid,
            }
        });

        let shown: BTreeSet<usize> =
            self.root.textures.iter().filter_map(|texture| texture.image()).collect();
        let sizes = shown
            .into_iter()
            .map(|image| self.with_image(image, images::size))
            .collect::<FileResult<Vec<_>>>()?;
        let [low, high] = bounding_box(levels[0].positions());
        Ok(ModelInfo {
            triangles: levels[0].triangle_count(),
            vertices: levels[0].positions().count(),
            primitives: primitives().count(),
            materials: materials.collect(),
            texture_bytes: sizes
                .iter()
                .map(|[width, height]| u64::from(*width) * u64::from(*height) * 4 * 4 / 3)
                .sum(),
            textures: sizes,
            joints: self.joints_of(&level_nodes[0]),
            morph_targets: meshes()
                .map(|mesh| mesh.primitives.first().map_or(0, |primitive| primitive.targets.len()))
                .sum(),
            clips: self.clip_names()?,
            levels: level_nodes
                .iter()
                .map(|nodes| self.level_info(nodes))
                .collect::<FileResult<_>>()?,
            size: (high - low).into(),
            corner: (low + origin.as_vec3()).into(),
            pivot: origin.into(),
            ignored: self.ignored(),
        })
    }

    pub(super) fn level_info(&self, nodes: &[MeshNode]) -> FileResult<LevelInfo> {
        Ok(LevelInfo { triangles: self.triangles_of(nodes)?, joints: self.joints_of(nodes) })
    }

    /// The distinct joints of the skins of `nodes`.
    fn joints_of(&self, nodes: &[MeshNode]) -> usize {
        let skins =
            nodes.iter().filter_map(|drawn| self.root.skins.get(self.root.nodes[drawn.node].skin?));
        skins.flat_map(|skin| &skin.joints).collect::<BTreeSet<_>>().len()
    }

    /// Their names, once their data has been found sound.
    fn clip_names(&self) -> FileResult<Vec<String>> {
        let clips = self.root.animations.iter().enumerate().map(|(index, clip)| {
            for channel in &clip.channels {
                let sampler = item(&clip.samplers, channel.sampler, "animation sampler")?;
                channel.target.node.map(|node| item(&self.root.nodes, node, "node")).transpose()?;
                self.attribute(sampler.input)?;
                self.attribute(sampler.output)?;
            }
            Ok(self.clip_name(index))
        });
        clips.collect()
    }

    pub(super) fn ignored(&self) -> Vec<String> {
        let root = &self.root;
        let any_material = |has: fn(&Material) -> bool| root.materials.iter().any(has);
        let mut primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let features = [
            ("normal maps", any_material(|material| material.normal_texture.is_some())),
            ("occlusion maps", any_material(|material| material.occlusion_texture.is_some())),
            (
                "metal and roughness maps",
                any_material(|material| material.base().metallic_roughness_texture.is_some()),
            ),
            ("emission", any_material(|material| material.emissive_factor != [0.0; 3])),
            ("levels of materials", any_material(|material| material.extensions.lod.is_some())),
            ("points and lines", primitives.any(|primitive| !primitive.is_triangles())),
            ("cameras", !root.cameras.is_empty()),
            ("scenes other than the default", root.scenes.len() > 1),
        ];
        let features =
            features.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name.to_owned());
        let only_required =
            root.extensions_required.iter().filter(|name| !root.extensions_used.contains(name));
        let extensions = root.extensions_used.iter().chain(only_required);
        features
            .chain(extensions.filter(|name| !SUPPORTED.contains(&name.as_str())).cloned())
            .collect()
    }
}
