//! Materials, as far as they are drawn: base colour, alpha and sidedness.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::schema::{self, AlphaMode, Pbr};
use super::{Document, images, item};
use crate::asset::texture::{Filter, Sampling, Texture, Wrap};
use crate::asset::{Alpha, FileResult, Material};

// glTF's numbers for what a sampler does.
const WRAPS: [(u32, Wrap); 3] =
    [(33071, Wrap::Clamp), (10497, Wrap::Repeat), (33648, Wrap::Mirror)];
const MAG_FILTERS: [(u32, Filter); 2] = [(9728, Filter::Nearest), (9729, Filter::Linear)];
/// Within a mip, and between mips.
const MIN_FILTERS: [(u32, (Filter, Option<Filter>)); 6] = [
    (9728, (Filter::Nearest, None)),
    (9729, (Filter::Linear, None)),
    (9984, (Filter::Nearest, Some(Filter::Nearest))),
    (9985, (Filter::Linear, Some(Filter::Nearest))),
    (9986, (Filter::Nearest, Some(Filter::Linear))),
    (9987, (Filter::Linear, Some(Filter::Linear))),
];
/// Masks whose cutoffs are this close share the mips of an image, which bounds its copies.
const SIMILAR_CUTOFFS: f32 = 0.05;
/// Of all the textures that one model draws with, before mips.
const MOST_TEXELS: u64 = 1 << 29;

/// A material, with what is baked into the vertices that use it.
pub struct Appearance {
    pub material: Material,
    pub color: Vec4,
    /// The name of the attribute with its texture coordinates.
    pub uv: String,
    pub uv_transform: Affine2,
}

/// The distinct textures that materials use: an image, and how it is treated.
#[derive(Default)]
pub struct TextureList(Vec<(usize, Alpha, Sampling)>);

impl TextureList {
    /// Returns the texture's index.
    fn add(&mut self, image: usize, alpha: Alpha, sampling: Sampling) -> usize {
        let shares_mips = |other: Alpha| match (alpha, other) {
            (Alpha::Mask(a), Alpha::Mask(b)) => (a.min(1.0) - b.min(1.0)).abs() < SIMILAR_CUTOFFS,
            _ => alpha == other,
        };
        let known = self.0.iter().position(|&(other_image, other_alpha, other_sampling)| {
            (image, sampling) == (other_image, other_sampling) && shares_mips(other_alpha)
        });
        known.unwrap_or_else(|| {
            self.0.push((image, alpha, sampling));
            self.0.len() - 1
        })
    }
}

fn meaning<T: Copy>(table: &[(u32, T)], number: Option<u32>) -> Option<T> {
    table.iter().find(|(known, _)| Some(*known) == number).map(|(_, meaning)| *meaning)
}

fn number<T: PartialEq>(table: &[(u32, T)], meaning: T) -> Option<u32> {
    table.iter().find(|(_, known)| *known == meaning).map(|(number, _)| *number)
}

/// The glTF sampler that reads back as `sampling`.
pub fn sampler(Sampling { wrap, magnify, minify, mips }: Sampling) -> Value {
    json!({
        "wrapS": number(&WRAPS, wrap[0]),
        "wrapT": number(&WRAPS, wrap[1]),
        "minFilter": number(&MIN_FILTERS, (minify, mips)),
        "magFilter": number(&MAG_FILTERS, magnify),
    })
}

impl schema::Material {
    pub fn base(&self) -> &Pbr {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }
}

impl schema::Texture {
    pub fn image(&self) -> Option<usize> {
        self.extensions.basis.source.or(self.extensions.webp.source).or(self.source)
    }
}

impl Document<'_> {
    pub(super) fn appearance(
        &self,
        material: Option<usize>,
        textures: &mut TextureList,
    ) -> FileResult<Appearance> {
        let default = schema::Material::default();
        let stored =
            material.map_or(Ok(&default), |index| item(&self.root.materials, index, "material"))?;
        let alpha = match stored.alpha_mode {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(stored.alpha_cutoff.unwrap_or(0.5)),
            AlphaMode::Blend => Alpha::Blend,
        };
        let mut appearance = Appearance {
            material: Material {
                texture: None,
                alpha,
                double_sided: stored.double_sided,
                unlit: stored.extensions.unlit.is_some(),
            },
            color: stored.base().base_color_factor.map_or(Vec4::ONE, Vec4::from),
            uv: "TEXCOORD_0".into(),
            uv_transform: Affine2::IDENTITY,
        };
        let Some(used) = &stored.base().base_color_texture else { return Ok(appearance) };
        let transform = &used.extensions.transform;
        appearance.uv = format!("TEXCOORD_{}", transform.tex_coord.unwrap_or(used.tex_coord));
        // Counter-clockwise, with v pointing down.
        appearance.uv_transform = Affine2::from_scale_angle_translation(
            transform.scale.map_or(Vec2::ONE, Vec2::from),
            -transform.rotation,
            transform.offset.into(),
        );

        let texture = item(&self.root.textures, used.index, "texture")?;
        let Some(image) = texture.image() else { return Ok(appearance) };
        // The test is of the texture's alpha times the factor's.
        let alpha = match alpha {
            Alpha::Mask(cutoff) => Alpha::Mask(cutoff / appearance.color.w.max(0.01)),
            other => other,
        };
        appearance.material.texture = Some(textures.add(image, alpha, self.sampling(texture)?));
        Ok(appearance)
    }

    fn sampling(&self, texture: &schema::Texture) -> FileResult<Sampling> {
        let default = schema::Sampler::default();
        let sampler = texture
            .sampler
            .map_or(Ok(&default), |index| item(&self.root.samplers, index, "sampler"))?;
        let (minify, mips) = meaning(&MIN_FILTERS, sampler.min_filter)
            .unwrap_or((Filter::Linear, Some(Filter::Linear)));
        let wrap = |number| meaning(&WRAPS, number).unwrap_or(Wrap::Repeat);
        Ok(Sampling {
            wrap: [wrap(sampler.wrap_s), wrap(sampler.wrap_t)],
            magnify: meaning(&MAG_FILTERS, sampler.mag_filter).unwrap_or(Filter::Linear),
            minify,
            mips,
        })
    }

    pub(super) fn textures(&self, list: &TextureList) -> FileResult<Vec<Arc<Texture>>> {
        let mut texels = 0;
        for (image, ..) in &list.0 {
            texels += self.with_image(*image, images::size)?.map(u64::from).iter().product::<u64>();
            if texels > MOST_TEXELS {
                return Err("its textures unpack to over the limit of 2 GiB".into());
            }
        }
        let textures = list.0.par_iter().map(|&(image, alpha, sampling)| {
            Ok(Arc::new(Texture::new(self.with_image(image, images::decode)?, alpha, sampling)))
        });
        textures.collect()
    }
}
