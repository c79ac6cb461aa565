//! Textures on the GPU.

use wgpu::util::DeviceExt;

use super::gpu::Gpu;
use crate::asset::texture::{Filter, Sampling, Texture, Wrap};
use crate::error::Result;

/// Uploads textures of one size as the layers of one.
pub fn upload(
    gpu: &Gpu,
    layers: &[&Texture],
    dimension: wgpu::TextureViewDimension,
    format: wgpu::TextureFormat,
) -> Result<wgpu::TextureView> {
    let Texture { size: [width, height], mips, .. } = layers[0];
    gpu.require_side(*width.max(height))?;
    let label = Some("base colour");
    let descriptor = wgpu::TextureDescriptor {
        label,
        size: wgpu::Extent3d {
            width: *width,
            height: *height,
            depth_or_array_layers: layers.len() as u32,
        },
        mip_level_count: mips.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: Some(dimension),
    };
    let texels: Vec<&[u8]> =
        layers.iter().flat_map(|layer| &layer.mips).map(|mip| mip.as_slice()).collect();
    let texture = gpu.device.create_texture_with_data(
        &gpu.queue,
        &descriptor,
        wgpu::util::TextureDataOrder::LayerMajor,
        &texels.concat(),
    );
    Ok(texture.create_view(&wgpu::TextureViewDescriptor {
        label,
        dimension: Some(dimension),
        ..Default::default()
    }))
}

pub fn sampler(gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let filter = |filter| match filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("surface"),
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampling.magnify),
        min_filter: filter(sampling.minify),
        mipmap_filter: match sampling.mips {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            Some(Filter::Nearest) | None => wgpu::MipmapFilterMode::Nearest,
        },
        ..Default::default()
    })
}
