//! Textures on the GPU: those that shaders read, and those that a frame is drawn into.

use image::RgbaImage;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{
    TexelCopyBufferLayout, TextureFormat, TextureUsages, TextureView, TextureViewDimension,
};

use super::binding::Resource;
use super::gpu::Gpu;
use crate::asset::texture::{Filter, Sampling, Texture, Wrap};
use crate::error::Result;

pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub const SHADOW_FORMAT: TextureFormat = TextureFormat::Depth16Unorm;

/// With one layer, mip and sample.
fn descriptor(
    gpu: &Gpu,
    label: &'static str,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> Result<wgpu::TextureDescriptor<'static>> {
    let most = gpu.device.limits().max_texture_dimension_2d;
    if width.max(height) > most {
        return Err(gpu.failed(format!("it takes pictures of {most} pixels a side at most")));
    }
    Ok(wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// Uploads textures of one size as the layers of one.
pub fn upload(
    gpu: &Gpu,
    layers: &[Texture],
    dimension: TextureViewDimension,
    format: TextureFormat,
) -> Result<Resource> {
    let mut descriptor =
        descriptor(gpu, "map", layers[0].size, format, TextureUsages::TEXTURE_BINDING)?;
    descriptor.size.depth_or_array_layers = layers.len() as u32;
    descriptor.mip_level_count = layers[0].mips.len() as u32;
    descriptor.texture_binding_view_dimension = Some(dimension);
    let mips: Vec<&[u8]> =
        layers.iter().flat_map(|layer| &layer.mips).map(|mip| &mip[..]).collect();
    let order = TextureDataOrder::LayerMajor;
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, order, &mips.concat());
    let view = wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() };
    Ok(Resource::Texture(texture.create_view(&view), dimension))
}

pub fn sampler(gpu: &Gpu, sampling: Sampling) -> Resource {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let filter = |filter| match filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    };
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("map"),
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampling.magnify),
        min_filter: filter(sampling.minify),
        mipmap_filter: match sampling.mips {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            Some(Filter::Nearest) | None => wgpu::MipmapFilterMode::Nearest,
        },
        ..Default::default()
    });
    Resource::Sampler(sampler, wgpu::SamplerBindingType::Filtering)
}

/// Room for `count` of `T` in rows of `width`, and how those lie in a buffer.
pub fn table<T>(
    gpu: &Gpu,
    label: &'static str,
    width: u32,
    count: usize,
) -> Result<(wgpu::Texture, TexelCopyBufferLayout)> {
    let row_bytes = width * size_of::<T>() as u32;
    let size = [row_bytes / size_of::<[f32; 4]>() as u32, (count as u32).div_ceil(width).max(1)];
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let descriptor = descriptor(gpu, label, size, TextureFormat::Rgba32Float, usage)?;
    Ok((gpu.device.create_texture(&descriptor), rows_of(row_bytes)))
}

fn rows_of(bytes: u32) -> TexelCopyBufferLayout {
    TexelCopyBufferLayout { bytes_per_row: Some(bytes), ..Default::default() }
}

pub fn shadow_map(gpu: &Gpu, side: u32) -> Result<TextureView> {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    let descriptor = descriptor(gpu, "shadow map", [side; 2], SHADOW_FORMAT, usage)?;
    Ok(gpu.device.create_texture(&descriptor).create_view(&Default::default()))
}

#[derive(Clone)]
pub struct Framebuffer {
    pub color: TextureView,
    /// With several samples a pixel, what is drawn into and then resolved into `color`.
    pub multisampled: Option<TextureView>,
    pub depth: TextureView,
}

impl Framebuffer {
    pub fn new(gpu: &Gpu, size: [u32; 2], samples: u32) -> Result<Self> {
        let attachment = |label, format, usage, sample_count| -> Result<TextureView> {
            let descriptor = wgpu::TextureDescriptor {
                sample_count,
                ..descriptor(gpu, label, size, format, usage)?
            };
            Ok(gpu.device.create_texture(&descriptor).create_view(&Default::default()))
        };
        let usage = TextureUsages::RENDER_ATTACHMENT;
        let multisampled =
            (samples > 1).then(|| attachment("samples", COLOR_FORMAT, usage, samples));
        Ok(Self {
            color: attachment("color", COLOR_FORMAT, usage | TextureUsages::COPY_SRC, 1)?,
            multisampled: multisampled.transpose()?,
            depth: attachment("depth", DEPTH_FORMAT, usage, samples)?,
        })
    }

    /// The last frame, top row first.
    pub fn read(&self, gpu: &Gpu) -> Result<RgbaImage> {
        let texture = self.color.texture();
        let wgpu::Extent3d { width, height, .. } = texture.size();
        let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let padded = gpu.read_back(u64::from(stride) * u64::from(height), |encoder, buffer| {
            let destination = wgpu::TexelCopyBufferInfo { buffer, layout: rows_of(stride) };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        })?;
        let rows = padded.chunks(stride as usize).map(|row| &row[..4 * width as usize]);
        Ok(RgbaImage::from_raw(width, height, Vec::from_iter(rows).concat()).expect("sized to fit"))
    }
}
