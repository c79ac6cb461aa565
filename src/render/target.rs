//! The textures that a frame is drawn into.

use image::RgbaImage;

use super::gpu::Gpu;
use crate::error::Result;

pub const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const SHADOW_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth16Unorm;

fn attachment(
    gpu: &Gpu,
    label: &str,
    size: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
    samples: u32,
) -> Result<wgpu::TextureView> {
    let texture =
        gpu.texture(label, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT | usage, samples)?;
    Ok(texture
        .create_view(&wgpu::TextureViewDescriptor { label: Some(label), ..Default::default() }))
}

pub fn shadow_map(gpu: &Gpu, side: u32) -> Result<wgpu::TextureView> {
    attachment(gpu, "shadow map", [side; 2], SHADOW_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING, 1)
}

#[derive(Clone)]
pub struct Target {
    pub size: [u32; 2],
    pub color: wgpu::TextureView,
    /// With several samples a pixel, what is drawn into and then resolved into `color`.
    pub samples: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
}

impl Target {
    pub fn new(gpu: &Gpu, size: [u32; 2], samples: u32) -> Result<Self> {
        let attachment =
            |label, format, usage, samples| attachment(gpu, label, size, format, usage, samples);
        Ok(Self {
            size,
            color: attachment("color", COLOR_FORMAT, wgpu::TextureUsages::COPY_SRC, 1)?,
            samples: (samples > 1)
                .then(|| attachment("samples", COLOR_FORMAT, wgpu::TextureUsages::empty(), samples))
                .transpose()?,
            depth: attachment("depth", DEPTH_FORMAT, wgpu::TextureUsages::empty(), samples)?,
        })
    }

    /// The last frame, top row first.
    pub fn read(&self, gpu: &Gpu) -> Result<RgbaImage> {
        let [width, height] = self.size;
        let row = width * 4;
        let padded_row = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let padded =
            gpu.read_back(u64::from(padded_row) * u64::from(height), |encoder, buffer| {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(padded_row),
                    ..Default::default()
                };
                let texture = self.color.texture();
                let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    destination,
                    texture.size(),
                );
            })?;
        let rows: Vec<&[u8]> =
            padded.chunks(padded_row as usize).map(|bytes| &bytes[..row as usize]).collect();
        Ok(RgbaImage::from_raw(width, height, rows.concat()).expect("sized to fit"))
    }
}
