//! PNG files.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ImageFormat, ImageReader, RgbImage};

use super::files;
use crate::error::{Fault, FileContext, Result};

#[derive(Clone, Copy)]
pub enum PngCompression {
    /// For a picture that is only passed between processes.
    Fast,
    /// For one that is kept.
    Small,
}

pub fn write(path: &Path, picture: &DynamicImage, level: PngCompression) -> Result<()> {
    files::write(path, encode(picture, level).writing(path)?)
}

/// Writes a preview over an earlier one, and over no other file. An earlier one is known by being
/// the very bytes that its pixels would be written as.
pub fn write_preview(path: &Path, picture: &DynamicImage) -> Result<()> {
    files::require_replaceable(path, |path| {
        let bytes = files::read(path).unwrap_or_default();
        decode(&bytes)
            .and_then(|old| encode(&old, PngCompression::Fast))
            .is_ok_and(|again| again == bytes)
    })?;
    files::replace_with(path, encode(picture, PngCompression::Fast).writing(path)?)
}

fn encode(picture: &DynamicImage, level: PngCompression) -> image::ImageResult<Vec<u8>> {
    let compression = match level {
        PngCompression::Fast => CompressionType::Fast,
        PngCompression::Small => CompressionType::Default,
    };
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, compression, FilterType::Adaptive);
    picture.write_with_encoder(encoder)?;
    Ok(bytes)
}

/// An animated PNG, slow enough to follow.
pub(super) fn write_clip(path: &Path, frames: &[RgbImage]) -> Result<()> {
    const FRAMES_A_SECOND: u16 = 4;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, frames[0].width(), frames[0].height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_animated(frames.len() as u32, 0).writing(path)?;
    encoder.set_frame_delay(1, FRAMES_A_SECOND).writing(path)?;
    let mut writer = encoder.write_header().writing(path)?;
    for frame in frames {
        writer.write_image_data(frame).writing(path)?;
    }
    writer.finish().writing(path)?;
    files::write(path, bytes)
}

pub fn read(path: &Path) -> Result<DynamicImage> {
    decode(&files::read(path)?).reading(path, Fault::Evidence)
}

/// Refuses a picture of over 512 MiB before unpacking it, by the decoder's default limits.
pub fn decode(bytes: &[u8]) -> image::ImageResult<DynamicImage> {
    ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png).decode()
}
