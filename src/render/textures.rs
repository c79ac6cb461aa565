//! Textures on the GPU.

use wgpu::util::DeviceExt;

use super::gpu::Gpu;
use crate::asset::texture::{Texture, Wrap};
use crate::error::Result;

/// Uploads textures of one size as the layers of one, with the sampler of the first.
pub fn upload(
    gpu: &Gpu,
    layers: &[&Texture],
    dimension: wgpu::TextureViewDimension,
) -> Result<(wgpu::TextureView, wgpu::Sampler)> {
    let Texture { size: [width, height], mips, sampling } = layers[0];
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
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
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

    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label,
        address_mode_u,
        address_mode_v,
        mag_filter: if sampling.blocky {
            wgpu::FilterMode::Nearest
        } else {
            wgpu::FilterMode::Linear
        },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    Ok((
        texture.create_view(&wgpu::TextureViewDescriptor {
            label,
            dimension: Some(dimension),
            ..Default::default()
        }),
        sampler,
    ))
}
