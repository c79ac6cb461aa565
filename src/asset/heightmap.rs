//! Ground heights from a PNG.

use std::io::Cursor;

use glam::DVec2;
use image::{ImageFormat, ImageReader};
use serde::{Deserialize, Serialize};

use super::Outcome;

const LONGEST_SIDE: u32 = 8193;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heightmap {
    pub size: [u32; 2],
    samples: Vec<u16>,
}

impl Heightmap {
    pub(super) fn decode(bytes: &[u8]) -> Outcome<Self> {
        let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
        let not_png = |cause| format!("it is not a sound PNG ({cause})");
        let (width, height) = reader().into_dimensions().map_err(not_png)?;
        if width.min(height) < 2 || width.max(height) > LONGEST_SIDE {
            return Err(format!(
                "it is {width}×{height}, and a heightmap has 2 to {LONGEST_SIDE} pixels a side"
            ));
        }
        Ok(Self {
            size: [width, height],
            samples: reader().decode().map_err(not_png)?.into_luma16().into_raw(),
        })
    }

    /// Its least and greatest height.
    pub fn range(&self) -> [f64; 2] {
        [self.samples.iter().min(), self.samples.iter().max()]
            .map(|sample| sample.map_or(0.0, |sample| f64::from(*sample) / f64::from(u16::MAX)))
    }

    /// From 0 for black to 1 for white, between the pixels around `at`. The corner pixels are at
    /// (0, 0), top left, and (1, 1).
    pub fn height(&self, at: DVec2) -> f64 {
        let last = DVec2::from(self.size.map(f64::from)) - 1.0;
        let point = (at * last).clamp(DVec2::ZERO, last);
        let cell = point.floor().min(last - 1.0);
        let sample = |x: usize, y: usize| {
            f64::from(
                self.samples[(cell.y as usize + y) * self.size[0] as usize + cell.x as usize + x],
            )
        };
        let row = |y| sample(0, y) + (sample(1, y) - sample(0, y)) * (point.x - cell.x);
        (row(0) + (row(1) - row(0)) * (point.y - cell.y)) / f64::from(u16::MAX)
    }
}
