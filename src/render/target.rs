//! The textures that a frame is drawn into.

use image::RgbaImage;

use super::gpu::Gpu;
use crate::error::Result;

pub const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

#[derive(Clone)]
pub struct Target {
    pub size: [u32; 2],
    pub color: wgpu::TextureView,
    pub depth: wgpu::TextureView,
}

impl Target {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let [width, height] = size;
        gpu.require_side(width.max(height))?;
        let attachment = |label, format, usage| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some(label),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            texture.create_view(&wgpu::TextureViewDescriptor {
                label: Some(label),
                ..Default::default()
            })
        };
        Ok(Self {
            size,
            color: attachment("color", COLOR_FORMAT, wgpu::TextureUsages::COPY_SRC),
            depth: attachment("depth", DEPTH_FORMAT, wgpu::TextureUsages::empty()),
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
