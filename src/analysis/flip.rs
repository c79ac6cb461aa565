//! Image error by NVIDIA's LDR-FLIP, at 67 pixels per degree.

use std::borrow::Cow;

use image::imageops::{self, FilterType};
use image::{GrayImage, RgbImage};

use super::stats::mean;
use crate::error::{Error, Result};

/// The mean error up to which two drivers, or two machines, have drawn the same picture.
pub const SAME_PICTURE: f64 = 0.01;
const TILE: u32 = 32;

/// Each pixel's error, from 0 to 1.
pub struct ErrorMap {
    width: u32,
    height: u32,
    errors: Vec<f32>,
}

impl ErrorMap {
    /// A `test` of another size is first scaled to the reference's, as a display would.
    pub fn between(reference: &RgbImage, test: &RgbImage) -> Result<Self> {
        let (width, height) = reference.dimensions();
        let test = scaled_like(reference, test, FilterType::Triangle);
        if *reference == *test {
            return Ok(Self { width, height, errors: vec![0.0; reference.pixels().len()] });
        }
        let convert = |image: &RgbImage| {
            flip_rs::RgbImage::new(width as usize, height as usize, image.to_vec())
        };
        let compare =
            || flip_rs::ldr_flip(&convert(reference)?, &convert(&test)?, flip_rs::DEFAULT_PPD);
        let map = compare()
            .map_err(|cause| Error::machine(format!("cannot compare pictures: {cause}")))?;
        Ok(Self { width, height, errors: map.into_pixels() })
    }

    pub fn mean(&self) -> f64 {
        mean(self.errors.iter().map(|error| f64::from(*error))).unwrap_or(0.0)
    }

    /// The mean over the pixels of `mask`, if it has any.
    pub fn mean_within(&self, mask: &Mask) -> Option<f64> {
        let inside = self.errors.iter().zip(&mask.0).filter(|(_, inside)| **inside);
        mean(inside.map(|(error, _)| f64::from(*error)))
    }

    pub fn p99(&self) -> f64 {
        let mut errors = self.errors.clone();
        let rank = (errors.len() - 1) * 99 / 100;
        (*errors.select_nth_unstable_by(rank, f32::total_cmp).1).into()
    }

    /// The highest mean of a 32×32 tile. Tiles at the far edges move in, so that all are whole.
    pub fn worst_tile(&self) -> f64 {
        let spans = |length: u32| {
            let ends = (1..=length.div_ceil(TILE)).map(move |tile| (tile * TILE).min(length));
            ends.map(|end| end.saturating_sub(TILE) as usize..end as usize)
        };
        let tiles = spans(self.height)
            .flat_map(|rows| spans(self.width).map(move |columns| (rows.clone(), columns)));
        let means = tiles.filter_map(|(rows, columns)| {
            let cells =
                rows.flat_map(|row| &self.errors[row * self.width as usize..][columns.clone()]);
            mean(cells.map(|error| f64::from(*error)))
        });
        means.fold(0.0, f64::max)
    }

    pub fn to_image(&self) -> GrayImage {
        let bytes = self.errors.iter().map(|error| (error * 255.0).round() as u8).collect();
        GrayImage::from_raw(self.width, self.height, bytes).expect("one error a pixel")
    }
}

/// A set of pixels.
pub struct Mask(Vec<bool>);

impl Mask {
    /// Where `picture` is not `background`, at the size of `frame`.
    pub fn of_differences(picture: &RgbImage, background: &RgbImage, frame: &RgbImage) -> Self {
        let [picture, background] =
            [picture, background].map(|image| scaled_like(frame, image, FilterType::Nearest));
        Self(picture.pixels().zip(background.pixels()).map(|(a, b)| a != b).collect())
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a | b).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().filter(|inside| **inside).count()
    }
}

fn scaled_like<'a>(frame: &RgbImage, image: &'a RgbImage, filter: FilterType) -> Cow<'a, RgbImage> {
    if frame.dimensions() == image.dimensions() {
        Cow::Borrowed(image)
    } else {
        Cow::Owned(imageops::resize(image, frame.width(), frame.height(), filter))
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn one_wrong_patch_shows_in_its_tile_and_hardly_in_the_mean() {
        let reference = RgbImage::from_pixel(330, 330, Rgb([200; 3]));
        let test =
            RgbImage::from_fn(330, 330, |x, y| Rgb([if x.min(y) >= 298 { 0 } else { 200 }; 3]));
        let map = ErrorMap::between(&reference, &test).unwrap();
        assert!(map.mean() < 0.02 && map.worst_tile() > 0.8, "{} {}", map.mean(), map.worst_tile());

        let patch = Mask::of_differences(&test, &reference, &reference);
        assert_eq!(patch.count(), 32 * 32);
        assert_eq!(map.mean_within(&patch), Some(map.worst_tile()));
    }
}
