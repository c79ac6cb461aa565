//! FLIP error as a picture, in the magma colours that FLIP's authors use.

use image::GrayImage;

use crate::evidence::pictures;
use crate::record::Arm;

/// Few enough colours for a small file, and enough for the eye.
const SHADES: u8 = 32;
/// A little over the most that a channel changes from one shade to the next.
const ONE_SHADE: u8 = 20;

/// Its path in a run's folder under `charts/`.
pub fn path(arm: &Arm) -> String {
    format!("flip/{}.png", arm.file_stem())
}

/// From no error to the most.
pub(super) fn palette() -> Vec<[u8; 3]> {
    let errors = (0..SHADES).map(|shade| f32::from(shade) / f32::from(SHADES - 1)).collect();
    let colors = flip_rs::ErrorMap::new(SHADES.into(), 1, errors).and_then(|map| map.colorize());
    let channels = colors.expect("a valid map").into_pixels();
    channels
        .as_chunks::<3>()
        .0
        .iter()
        .map(|color| color.map(|value| (value * 255.0).round() as u8))
        .collect()
}

pub fn encode(errors: &GrayImage) -> Vec<u8> {
    let shade = |error: &u8| (f32::from(*error) / 255.0 * f32::from(SHADES - 1)).round() as u8;
    let shades: Vec<u8> = errors.iter().map(shade).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, errors.width(), errors.height());
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette().concat());
    encoder.set_filter(png::Filter::NoFilter);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&shades))
        .expect("writing to memory");
    bytes
}

/// Whether two heat maps differ only as rounding on another system could make them: in a few
/// pixels, by one shade.
pub fn agree(stored: &[u8], fresh: &[u8]) -> bool {
    let (Ok(stored), Ok(fresh)) = (pictures::decode(stored), pictures::decode(fresh)) else {
        return false;
    };
    let (stored, fresh) = (stored.into_rgba8(), fresh.into_rgba8());
    let steps: Vec<u8> = stored
        .iter()
        .zip(fresh.iter())
        .map(|(a, b)| a.abs_diff(*b))
        .filter(|step| *step > 0)
        .collect();
    stored.dimensions() == fresh.dimensions()
        && steps.len() <= fresh.len() / 100
        && steps.iter().all(|step| *step <= ONE_SHADE)
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    #[test]
    fn rounding_is_forgiven_and_retouching_is_not() {
        let plain = |error| GrayImage::from_pixel(40, 40, Luma([error]));
        let with_one = |error, other| {
            let mut errors = plain(error);
            errors[(3, 3)] = Luma([other]);
            encode(&errors)
        };
        for error in 0..255 {
            assert!(agree(&with_one(error, error + 1), &encode(&plain(error))), "{error}");
        }
        assert!(!agree(&with_one(200, 0), &encode(&plain(200))));
        assert!(!agree(&encode(&plain(92)), &encode(&plain(100))));
    }
}
