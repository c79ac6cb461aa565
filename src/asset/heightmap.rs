//! Ground heights from a PNG.

use std::io::Cursor;

use glam::DVec2;
use image::{GenericImageView, ImageFormat, ImageReader, Rgba};
use serde::{Deserialize, Serialize};

use super::FileResult;

const LONGEST_SIDE: u32 = 8193;
/// How far apart the channels of a grey pixel may be, of 255. Editors dither each on its own.
const GREY: u8 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heightmap {
    pub size: [u32; 2],
    samples: Vec<u16>,
}

impl Heightmap {
    pub(super) fn decode(bytes: &[u8]) -> FileResult<Self> {
        let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
        let not_png = |cause| format!("it is not a sound PNG ({cause})");
        let (width, height) = reader().into_dimensions().map_err(not_png)?;
        if width.min(height) < 2 || width.max(height) > LONGEST_SIDE {
            return Err(format!(
                "it is {width}×{height}, and a heightmap has 2 to {LONGEST_SIDE} pixels a side"
            ));
        }
        let picture = reader().decode().map_err(not_png)?;
        for (x, y, Rgba([red, green, blue, _])) in picture.pixels() {
            if red.max(green).max(blue) - red.min(green).min(blue) > GREY {
                return Err(format!(
                    "it is coloured (pixel {x}, {y} is RGB {red}, {green}, {blue}), and a heightmap is grey; \
                     convert Terrain-RGB or a colour relief to a 16-bit grey PNG"
                ));
            }
        }
        Ok(Self { size: [width, height], samples: picture.into_luma16().into_raw() })
    }

    /// Its least and greatest height.
    pub fn range(&self) -> [f64; 2] {
        [self.samples.iter().min(), self.samples.iter().max()]
            .map(|sample| sample.map_or(0.0, |sample| f64::from(*sample) / f64::from(u16::MAX)))
    }

    /// From 0 for black to 1 for white, between the pixels around `at`. The corner pixels are at
    /// (0, 0), top left, and (1, 1).
    pub fn height(&self, at: DVec2) -> f64 {
        let ([a, b, c, d], within) = self.square(at);
        let (top, bottom) = (a + (b - a) * within.x, c + (d - c) * within.x);
        (top + (bottom - top) * within.y) / f64::from(u16::MAX)
    }

    /// The most that two triangles over the pixels around `at` differ from [`Self::height`].
    pub fn twist(&self, at: DVec2) -> f64 {
        let ([a, b, c, d], _) = self.square(at);
        (a - b - c + d).abs() / 4.0 / f64::from(u16::MAX)
    }

    /// The four pixels around `at`, row by row, and where it is between them.
    fn square(&self, at: DVec2) -> ([f64; 4], DVec2) {
        let last = DVec2::from(self.size.map(f64::from)) - 1.0;
        let point = (at * last).clamp(DVec2::ZERO, last);
        let cell = point.floor().min(last - 1.0);
        let width = self.size[0] as usize;
        let first = cell.y as usize * width + cell.x as usize;
        ([0, 1, width, width + 1].map(|step| self.samples[first + step].into()), point - cell)
    }
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage};

    use super::*;

    fn decoded(picture: DynamicImage) -> FileResult<Heightmap> {
        let mut file = Cursor::new(Vec::new());
        picture.write_to(&mut file, ImageFormat::Png).unwrap();
        Heightmap::decode(file.get_ref())
    }

    #[test]
    fn grey_loads_however_it_is_saved_and_colour_is_refused() {
        let grey = DynamicImage::from(GrayImage::from_fn(3, 3, |x, y| Luma([(x * 90 + y) as u8])));
        let saved: [DynamicImage; 4] = [
            grey.to_rgb8().into(),
            grey.to_rgba8().into(),
            grey.to_luma_alpha8().into(),
            grey.to_rgb16().into(),
        ];
        for picture in saved {
            assert_eq!(decoded(picture).unwrap().samples, decoded(grey.clone()).unwrap().samples);
        }
        let sea_level = RgbImage::from_pixel(3, 3, Rgb([1, 134, 160]));
        let error = decoded(sea_level.into()).unwrap_err();
        assert!(error.contains("coloured (pixel 0, 0 is RGB 1, 134, 160)"), "{error}");
    }
}
