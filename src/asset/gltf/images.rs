//! PNG, JPEG, WebP and KTX2 pictures.

use std::borrow::Cow;
use std::io::Cursor;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ImageReader, RgbaImage};

use super::{Document, container, item};
use crate::asset::FileResult;
use crate::asset::texture::LONGEST_SIDE;

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

impl Document<'_> {
    /// Runs `read` on the stored bytes of an image, and names that image in any error.
    pub(super) fn with_image<T>(
        &self,
        index: usize,
        read: impl FnOnce(&[u8]) -> FileResult<T>,
    ) -> FileResult<T> {
        let image = item(&self.root.images, index, "image")?;
        let bytes: Cow<'_, [u8]> = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => container::fetch(uri, self.files)?.into(),
            (None, Some(view)) => self.view(view)?.into(),
            (None, None) => return Err(format!("image {index} has no data")),
        };
        read(&bytes)
            .map_err(|cause| format!("image {}: {cause}", container::name(&image.uri, index)))
    }
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().expect("reading from memory");
    // `size` has a limit of its own.
    reader.no_limits();
    reader
}

fn transcoder(bytes: &[u8]) -> FileResult<Transcoder<'_>> {
    Transcoder::new(bytes).map_err(not_basis)
}

fn not_basis(cause: basisu::Error) -> String {
    format!("it is not a sound Basis Universal texture ({cause:?})")
}

pub fn media_type(bytes: &[u8]) -> FileResult<&'static str> {
    if bytes.starts_with(KTX2_MAGIC) {
        return Ok("image/ktx2");
    }
    image::guess_format(bytes)
        .map(|format| format.to_mime_type())
        .map_err(|cause| cause.to_string())
}

/// Reads no more than the header.
pub fn size(bytes: &[u8]) -> FileResult<[u32; 2]> {
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) {
        transcoder(bytes)?.base_dimensions()
    } else {
        reader(bytes).into_dimensions().map_err(|cause| cause.to_string())?
    };
    if width.min(height) == 0 || width.max(height) > LONGEST_SIDE {
        return Err(format!(
            "it is {width}×{height}, and the limit is {LONGEST_SIDE} pixels a side"
        ));
    }
    Ok([width, height])
}

pub fn decode(bytes: &[u8]) -> FileResult<RgbaImage> {
    let [width, height] = size(bytes)?;
    if !bytes.starts_with(KTX2_MAGIC) {
        return Ok(reader(bytes).decode().map_err(|cause| cause.to_string())?.into_rgba8());
    }
    // Only the full size: our own mips keep coverage.
    let texels = transcoder(bytes)?
        .transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE)
        .map_err(not_basis)?;
    RgbaImage::from_raw(width, height, texels).ok_or_else(|| "it has too few texels".into())
}
