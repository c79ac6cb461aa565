//! Image error by NVIDIA's LDR-FLIP, at 67 pixels per degree.

use std::borrow::Cow;
use std::ops::Range;

use image::imageops::{self, FilterType};
use image::{GrayImage, RgbImage};

use super::stats::mean;
use crate::error::{Error, Result};

/// The mean error up to which two drivers, or two machines, have drawn the same picture.
pub const SAME_PICTURE: f64 = 0.01;
pub const TILE: u32 = 32;
/// FLIP's filters reach 10 pixels, so an error is 0 further than that from any change, and needs as
/// many pixels again around it.
const MARGIN: usize = 20;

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
        let mut errors = vec![0.0; reference.pixels().len()];
        for (columns, rows) in changed_regions(reference, &test) {
            let part = |image: &RgbImage| {
                let bytes = rows.clone().flat_map(|row| {
                    &image.as_raw()[3 * (row * width as usize + columns.start)..]
                        [..3 * columns.len()]
                });
                flip_rs::RgbImage::new(columns.len(), rows.len(), bytes.copied().collect())
            };
            let compare =
                || flip_rs::ldr_flip(&part(reference)?, &part(&test)?, flip_rs::DEFAULT_PPD);
            let map = compare()
                .map_err(|cause| Error::machine(format!("cannot compare pictures: {cause}")))?;
            for (row, found) in rows.clone().zip(map.into_pixels().chunks(columns.len())) {
                errors[row * width as usize..][columns.clone()].copy_from_slice(found);
            }
        }
        Ok(Self { width, height, errors })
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

    /// The highest mean of a 32×32 tile, and its corner. Tiles at the far edges move in, so that all are whole.
    pub fn worst_tile(&self) -> (f64, [u32; 2]) {
        let spans = |length: u32| {
            let ends = (1..=length.div_ceil(TILE)).map(move |tile| (tile * TILE).min(length));
            ends.map(|end| end.saturating_sub(TILE) as usize..end as usize)
        };
        let tiles = spans(self.height)
            .flat_map(|rows| spans(self.width).map(move |columns| (rows.clone(), columns)));
        let means = tiles.filter_map(|(rows, columns)| {
            let corner = [columns.start, rows.start].map(|start| start as u32);
            let cells =
                rows.flat_map(|row| &self.errors[row * self.width as usize..][columns.clone()]);
            Some((mean(cells.map(|error| f64::from(*error)))?, corner))
        });
        means.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }

    pub fn to_image(&self) -> GrayImage {
        let bytes = self.errors.iter().map(|error| (error * 255.0).round() as u8).collect();
        GrayImage::from_raw(self.width, self.height, bytes).expect("one error a pixel")
    }
}

/// The columns and rows of rectangles that hold every change, with a margin.
fn changed_regions(a: &RgbImage, b: &RgbImage) -> Vec<(Range<usize>, Range<usize>)> {
    let (width, height) = (a.width() as usize, a.height() as usize);
    let row = |index: usize| {
        [a, b].map(|image| image.as_raw()[3 * width * index..][..3 * width].as_chunks::<3>().0)
    };
    let regions = spans((0..height).map(|index| row(index)[0] != row(index)[1]), height)
        .into_iter()
        .flat_map(|rows| {
            let mut changed = vec![false; width];
            for [a, b] in rows.clone().map(row) {
                changed
                    .iter_mut()
                    .zip(a.iter().zip(b))
                    .for_each(|(changed, (a, b))| *changed |= a != b);
            }
            spans(changed.into_iter(), width)
                .into_iter()
                .map(move |columns| (columns, rows.clone()))
        });
    regions.collect()
}

fn spans(changed: impl Iterator<Item = bool>, length: usize) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, _) in changed.enumerate().filter(|(_, is_changed)| *is_changed) {
        let around = at.saturating_sub(MARGIN)..length.min(at + MARGIN + 1);
        match spans.last_mut().filter(|last| last.end >= around.start) {
            Some(last) => last.end = around.end,
            None => spans.push(around),
        }
    }
    spans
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
        assert!(map.mean() < 0.02 && map.worst_tile().0 > 0.8 && map.worst_tile().1 == [298; 2]);

        let patch = Mask::of_differences(&test, &reference, &reference);
        assert_eq!(patch.count(), 32 * 32);
        assert_eq!(map.mean_within(&patch), Some(map.worst_tile().0));
    }

    #[test]
    fn comparing_only_what_changed_gives_the_errors_of_the_whole() {
        let reference =
            RgbImage::from_fn(200, 150, |x, y| Rgb([(x * y % 251) as u8, x as u8, (y * 7) as u8]));
        let mut test = reference.clone();
        for (x, y) in [(0, 0), (60, 3), (100, 80), (125, 80), (199, 149)] {
            test[(x, y)] = Rgb([255, 0, 255]);
        }
        assert_eq!(changed_regions(&reference, &test).len(), 4);
        let [whole_reference, whole_test] = [&reference, &test]
            .map(|image| flip_rs::RgbImage::new(200, 150, image.to_vec()).unwrap());
        let whole = flip_rs::ldr_flip(&whole_reference, &whole_test, flip_rs::DEFAULT_PPD).unwrap();
        assert!(ErrorMap::between(&reference, &test).unwrap().errors == whole.into_pixels());
    }
}
