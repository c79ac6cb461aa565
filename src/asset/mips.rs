//! Mip chains for alpha-tested pictures, which neither thin out nor grow a dark rim.

use image::imageops::{FilterType, resize};
use image::{Rgba, Rgba32FImage, RgbaImage};

/// Texels at or above this alpha are drawn.
pub const ALPHA_CUTOFF: f32 = 0.5;
const GAMMA: f32 = 2.2;

/// Every mip of an sRGB cut-out, down to one texel.
///
/// Each keeps the share of texels that pass the alpha test (Castaño, "Computing Alpha Mipmaps"),
/// and clear texels take the colour around them, since filtering blends them in.
pub fn cutout_chain(picture: &RgbaImage) -> Vec<RgbaImage> {
    let mut levels = vec![premultiplied(picture)];
    while let Some(last) = levels.last().filter(|last| last.dimensions() != (1, 1)) {
        let half = |side: u32| (side / 2).max(1);
        levels.push(resize(last, half(last.width()), half(last.height()), FilterType::Triangle));
    }
    let solid = levels[0].pixels().filter(|texel| texel[3] >= ALPHA_CUTOFF).count();
    let coverage = solid as f32 / levels[0].pixels().len() as f32;

    let mut chain: Vec<RgbaImage> = Vec::new();
    for (index, level) in levels.iter().enumerate().rev() {
        let gain = if index == 0 { 1.0 } else { alpha_gain(level, coverage) };
        chain.push(encoded(level, gain, chain.last()));
    }
    chain.reverse();
    chain
}

fn premultiplied(picture: &RgbaImage) -> Rgba32FImage {
    let linear: [f32; 256] = std::array::from_fn(|byte| (byte as f32 / 255.0).powf(GAMMA));
    Rgba32FImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0;
        let alpha = f32::from(alpha) / 255.0;
        let [red, green, blue] = [red, green, blue].map(|byte| linear[usize::from(byte)] * alpha);
        Rgba([red, green, blue, alpha])
    })
}

/// The factor on alpha that lets `coverage` of the texels pass.
fn alpha_gain(level: &Rgba32FImage, coverage: f32) -> f32 {
    let mut alphas: Vec<f32> = level.pixels().map(|texel| texel[3]).collect();
    let passing = ((coverage * alphas.len() as f32).round() as usize).max(1);
    let (_, faintest, _) = alphas.select_nth_unstable_by(passing - 1, |a, b| b.total_cmp(a));
    // One step of a byte keeps the faintest texel above the cutoff after rounding.
    (ALPHA_CUTOFF + 1.0 / 255.0) / faintest.max(0.01)
}

fn encoded(level: &Rgba32FImage, gain: f32, coarser: Option<&RgbaImage>) -> RgbaImage {
    let byte = |value: f32| (value * 255.0).round() as u8;
    RgbaImage::from_fn(level.width(), level.height(), |x, y| {
        let [red, green, blue, alpha] = level[(x, y)].0;
        let [red, green, blue] = match coarser {
            Some(coarser) if alpha == 0.0 => {
                let at = ((x / 2).min(coarser.width() - 1), (y / 2).min(coarser.height() - 1));
                let [red, green, blue, _] = coarser[at].0;
                [red, green, blue]
            }
            _ => [red, green, blue].map(|value| byte((value / alpha).powf(GAMMA.recip()))),
        };
        Rgba([red, green, blue, byte(alpha * gain)])
    })
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    fn white_needles() -> RgbaImage {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        RgbaImage::from_fn(128, 128, |_, _| {
            Rgba([if random.next_u32() % 4 == 0 { 255 } else { 0 }; 4])
        })
    }

    #[test]
    fn thin_needles_keep_their_coverage() {
        let chain = cutout_chain(&white_needles());
        assert_eq!(chain.len(), 8);
        for mip in &chain[..5] {
            let solid = mip.pixels().filter(|texel| texel[3] >= 128).count();
            let coverage = solid as f32 / mip.pixels().len() as f32;
            assert!((coverage - 0.25).abs() < 0.06, "{coverage} at {}", mip.width());
        }
    }

    #[test]
    fn white_over_transparent_black_has_no_dark_texel() {
        for mip in cutout_chain(&white_needles()) {
            assert!(mip.pixels().all(|texel| texel.0[..3] == [255; 3]));
        }
    }
}
