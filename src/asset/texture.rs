//! sRGB textures, with mips that neither thin out nor grow a dark rim.

use std::sync::LazyLock;

use image::RgbaImage;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Alpha;

pub const LONGEST_SIDE: u32 = 16_384;
const GAMMA: f32 = 2.2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    pub size: [u32; 2],
    /// RGBA8 texels, from the full size down to one if its sampling reads mips.
    pub mips: Vec<ByteBuf>,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    pub magnify: Filter,
    pub minify: Filter,
    /// Between mips. `None` if only the full size is read.
    pub mips: Option<Filter>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            wrap: [Wrap::Clamp; 2],
            magnify: Filter::Linear,
            minify: Filter::Linear,
            mips: Some(Filter::Linear),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wrap {
    Clamp,
    Repeat,
    Mirror,
}

/// Linear colour times alpha, and alpha.
type Texel = glam::Vec4;

struct Mip {
    width: usize,
    texels: Vec<Texel>,
}

impl Texture {
    /// A mask's mips keep the share of texels that pass its test (Castaño, "Computing Alpha
    /// Mipmaps"). Clear texels take the colour around them, since filtering blends them in.
    pub fn new(picture: RgbaImage, alpha: Alpha, sampling: Sampling) -> Self {
        let size = [picture.width(), picture.height()];
        let mut full = picture.into_raw();
        let texels = full.as_chunks_mut::<4>().0;
        if alpha == Alpha::Opaque {
            texels.iter_mut().for_each(|texel| texel[3] = u8::MAX);
        }
        let cutoff = if let Alpha::Mask(cutoff) = alpha { Some(cutoff) } else { None };
        let passing = |cutoff: f32| {
            texels.iter().filter(|texel| f32::from(texel[3]) / 255.0 >= cutoff).count()
        };
        let coverage = cutoff.map(|cutoff| (cutoff, passing(cutoff) as f32 / texels.len() as f32));

        let first = halved(size[0] as usize, texels.len(), |at| decoded(texels[at]));
        let smaller = std::iter::successors(first, |mip| {
            halved(mip.width, mip.texels.len(), |at| mip.texels[at])
        });
        let mut mips: Vec<(usize, Vec<u8>)> =
            smaller.map(|mip| (mip.width, encoded(&mip.texels, coverage))).collect();
        mips.insert(0, (size[0] as usize, full));
        for finer in (0..mips.len() - 1).rev() {
            let [(width, texels), (coarser_width, coarser)] =
                mips.get_disjoint_mut([finer, finer + 1]).expect("neighbours");
            fill_clear(texels.as_chunks_mut().0, *width, coarser.as_chunks().0, *coarser_width);
        }
        if sampling.mips.is_none() {
            mips.truncate(1);
        }
        let mips = mips.into_iter().map(|(_, texels)| ByteBuf::from(texels)).collect();
        Self { size, mips, sampling }
    }

    pub fn upside_down(&self) -> Self {
        let mips = (0..).zip(&self.mips).map(|(level, mip)| {
            let rows = mip.rchunks(4 * (self.size[0] as usize >> level).max(1));
            ByteBuf::from(rows.flatten().copied().collect::<Vec<u8>>())
        });
        Self { mips: mips.collect(), ..*self }
    }

    pub fn picture(&self) -> RgbaImage {
        RgbaImage::from_raw(self.size[0], self.size[1], self.mips[0].to_vec())
            .expect("of that size")
    }
}

pub fn png(picture: &RgbaImage) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).expect("writing to memory");
    bytes.into_inner()
}

/// The linear value of a byte of sRGB, exactly as the GPU has it.
pub fn linear(byte: u8) -> f32 {
    static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as f32 / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            value => libm::powf((value + 0.055) / 1.055, 2.4),
        })
    });
    LINEAR[usize::from(byte)]
}

fn decoded([red, green, blue, alpha]: [u8; 4]) -> Texel {
    static LINEAR: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| libm::powf(byte as f32 / 255.0, GAMMA)));
    let [red, green, blue] = [red, green, blue].map(|byte| LINEAR[usize::from(byte)]);
    Texel::new(red, green, blue, 1.0) * (f32::from(alpha) / 255.0)
}

/// The next mip after one of `count` texels, if there is one. An odd side's last texel takes three.
fn halved(width: usize, count: usize, texel: impl Fn(usize) -> Texel) -> Option<Mip> {
    let height = count / width;
    let spans = |side: usize| {
        let half = (side / 2).max(1);
        (0..half).map(move |at| 2 * at..if at + 1 == half { side } else { 2 * at + 2 })
    };
    let boxes =
        spans(height).flat_map(|rows| spans(width).map(move |columns| (rows.clone(), columns)));
    let texels = boxes.map(|(rows, columns)| {
        let area = (rows.len() * columns.len()) as f32;
        rows.flat_map(|row| columns.clone().map(move |column| row * width + column))
            .map(&texel)
            .sum::<Texel>()
            / area
    });
    (count > 1).then(|| Mip { width: (width / 2).max(1), texels: texels.collect() })
}

fn encoded(texels: &[Texel], coverage: Option<(f32, f32)>) -> Vec<u8> {
    let alphas: Vec<f32> = texels.iter().map(|texel| texel.w).collect();
    let alphas = match coverage {
        Some((cutoff, share)) if share > 0.0 => covering(alphas, cutoff, share),
        _ => alphas.into_iter().map(byte).collect(),
    };
    let texel = |(texel, alpha): (&Texel, u8)| {
        let [red, green, blue] =
            (texel.truncate() / texel.w).to_array().map(|value| byte(value.powf(GAMMA.recip())));
        // What has any colour must not count as clear.
        [red, green, blue, alpha.max(u8::from(texel.w > 0.0))]
    };
    texels.iter().zip(alphas).flat_map(texel).collect()
}

fn byte(value: f32) -> u8 {
    (value * 255.0).round() as u8
}

/// Scales `alphas`, by as little as it takes, so that `share` of them reach `cutoff`.
fn covering(mut alphas: Vec<f32>, cutoff: f32, share: f32) -> Vec<u8> {
    // Fine patterns leave many texels with the same alpha, and a test could only take all or none.
    for (at, alpha) in alphas.iter_mut().enumerate() {
        *alpha *= 1.0 + 0.05 * (at as f64 * 0.618_034).fract() as f32;
    }
    let passing = ((share * alphas.len() as f32).round() as usize).max(1);
    let mut ranked = alphas.clone();
    let (_, faintest, failing) = ranked.select_nth_unstable_by(passing - 1, |a, b| b.total_cmp(a));
    let faintest = faintest.max(f32::MIN_POSITIVE);
    let gain =
        (cutoff / failing.iter().copied().fold(0.0, f32::max)).min(1.0).max(cutoff / faintest);
    // Rounding must not move a texel across the cutoff.
    let edge = (cutoff * 255.0).ceil() as u8;
    let scaled = |alpha: f32| {
        if alpha >= faintest {
            byte(alpha * gain).max(edge)
        } else {
            byte(alpha * gain).min(edge.saturating_sub(1))
        }
    };
    alphas.into_iter().map(scaled).collect()
}

fn fill_clear(texels: &mut [[u8; 4]], width: usize, coarser: &[[u8; 4]], coarser_width: usize) {
    let last_row = coarser.len() / coarser_width - 1;
    for (at, texel) in texels.iter_mut().enumerate().filter(|(_, texel)| texel[3] == 0) {
        let (row, column) =
            ((at / width / 2).min(last_row), (at % width / 2).min(coarser_width - 1));
        texel[..3].copy_from_slice(&coarser[row * coarser_width + column][..3]);
    }
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;
    use crate::random_stream;

    /// White needles, one texel wide and of any length, over a quarter of transparent black.
    fn needles(width: u32, height: u32) -> RgbaImage {
        let mut random = random_stream(1, "needles");
        let mut picture = RgbaImage::new(width, height);
        while picture.pixels().filter(|texel| texel[3] > 0).count() * 4 < picture.pixels().len() {
            let [x, y, length] =
                [width, height, 12].map(|most| (random() * f64::from(most)) as u32);
            (y..(y + length).min(height)).for_each(|y| picture[(x, y)] = Rgba([255; 4]));
        }
        picture
    }

    #[test]
    fn thin_needles_keep_their_coverage_at_any_cutoff() {
        for cutoff in [0.2, 0.5, 0.9] {
            let texture = Texture::new(needles(128, 128), Alpha::Mask(cutoff), Sampling::default());
            assert_eq!(texture.mips.len(), 8);
            for mip in &texture.mips[..6] {
                let solid =
                    mip.chunks(4).filter(|texel| f32::from(texel[3]) / 255.0 >= cutoff).count();
                let coverage = solid as f32 / (mip.len() / 4) as f32;
                assert!(
                    (coverage - 0.25).abs() < 0.04,
                    "{coverage} of {} at {cutoff}",
                    mip.len() / 4
                );
            }
        }
    }

    #[test]
    fn white_over_transparent_black_has_no_dark_texel_at_any_size() {
        for alpha in [Alpha::Mask(0.5), Alpha::Blend] {
            let texture = Texture::new(needles(101, 7), alpha, Sampling::default());
            assert_eq!(
                Vec::from_iter(texture.mips.iter().map(|mip| mip.len() / 4)),
                [707, 150, 25, 12, 6, 3, 1]
            );
            assert!(
                texture
                    .mips
                    .iter()
                    .flat_map(|mip| mip.chunks(4))
                    .all(|texel| texel[..3] == [255; 3])
            );
        }
    }

    #[test]
    fn an_opaque_material_ignores_its_texture_s_alpha() {
        let texture = Texture::new(
            RgbaImage::from_pixel(2, 2, Rgba([9, 9, 200, 0])),
            Alpha::Opaque,
            Sampling::default(),
        );
        assert_eq!(*texture.mips[1], [9, 9, 200, 255]);
    }
}
