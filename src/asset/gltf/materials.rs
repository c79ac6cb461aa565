//! Materials, as far as they are drawn: base colour, alpha and sidedness.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};
use rayon::prelude::*;

use super::schema::{self, AlphaMode, Pbr};
use super::{Document, images, item};
use crate::asset::texture::{Sampling, Texture, Wrap};
use crate::asset::{Alpha, Material, Outcome};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;
/// Of all the textures that one model draws with, before mips.
const MOST_TEXELS: u64 = 1 << 29;

/// A material, with what is baked into the vertices that use it.
pub struct Look {
    pub material: Material,
    pub color: Vec4,
    /// The name of the attribute with its texture coordinates.
    pub uv: String,
    pub uv_transform: Affine2,
}

/// The distinct textures that looks have asked for: an image, and how it is treated.
#[derive(Default)]
pub struct TextureList(Vec<(usize, Alpha, Sampling)>);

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
    pub(super) fn look(
        &self,
        material: Option<usize>,
        textures: &mut TextureList,
    ) -> Outcome<Look> {
        let default = schema::Material::default();
        let stored =
            material.map_or(Ok(&default), |index| item(&self.root.materials, index, "material"))?;
        let alpha = match stored.alpha_mode {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(stored.alpha_cutoff.unwrap_or(0.5)),
            AlphaMode::Blend => Alpha::Blend,
        };
        let mut look = Look {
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
        let Some(used) = &stored.base().base_color_texture else { return Ok(look) };
        let transform = &used.extensions.transform;
        look.uv = format!("TEXCOORD_{}", transform.tex_coord.unwrap_or(used.tex_coord));
        // Counter-clockwise, with v pointing down.
        look.uv_transform = Affine2::from_scale_angle_translation(
            transform.scale.map_or(Vec2::ONE, Vec2::from),
            -transform.rotation,
            transform.offset.into(),
        );

        let texture = item(&self.root.textures, used.index, "texture")?;
        let Some(image) = texture.image() else { return Ok(look) };
        // The test is of the texture's alpha times the factor's.
        let alpha = if let Alpha::Mask(cutoff) = alpha {
            Alpha::Mask(cutoff / look.color.w.max(0.01))
        } else {
            alpha
        };
        let wanted = (image, alpha, self.sampling(texture)?);
        if !textures.0.contains(&wanted) {
            textures.0.push(wanted);
        }
        look.material.texture = textures.0.iter().position(|known| *known == wanted);
        Ok(look)
    }

    fn sampling(&self, texture: &schema::Texture) -> Outcome<Sampling> {
        let default = schema::Sampler::default();
        let sampler = texture
            .sampler
            .map_or(Ok(&default), |index| item(&self.root.samplers, index, "sampler"))?;
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            Some(CLAMP_TO_EDGE) => Wrap::Clamp,
            Some(MIRRORED_REPEAT) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        Ok(Sampling { wrap, blocky: sampler.mag_filter == Some(NEAREST) })
    }

    pub(super) fn textures(&self, list: &TextureList) -> Outcome<Vec<Arc<Texture>>> {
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
