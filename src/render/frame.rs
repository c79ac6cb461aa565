//! What changes every frame, on its way to the GPU.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use wgpu::util::StagingBelt;
use wgpu::{BufferUsages as Usage, CommandEncoder};

use super::binding::{Bindings, Resource};
use super::gpu::Gpu;
use super::shaders::PALETTE_WIDTH;
use super::textures;
use crate::asset::rig::Skinning;
use crate::error::Result;
use crate::scene::{DrawList, Instance, Poses, Scene, View};

const ROW_BYTES: u64 = PALETTE_WIDTH as u64 * size_of::<Skinning>() as u64;
const CAMERA_BYTES: u64 = size_of::<CameraUniform>() as u64;

/// See `Camera` in `camera.wesl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CameraUniform {
    clip_from_world: Mat4,
    shadow_from_world: Mat4,
    eye: Vec3,
    shadow_texel: f32,
    card_eye: Vec3,
    seconds: f32,
    ground_color_distances: [f32; 4],
    pixels_per_unit: f32,
    padding: [f32; 3],
}

/// What one pass looks through.
pub struct GpuCamera {
    pub bindings: Bindings,
    uniform: wgpu::Buffer,
    /// Of its picture, in pixels.
    height: u32,
}

pub struct FrameData {
    pub instances: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub eye: GpuCamera,
    pub sun: GpuCamera,
    palettes: wgpu::Texture,
    palette_rows: wgpu::TexelCopyBufferLayout,
    /// `Queue::write_buffer` would allocate on every call. This reuses one block.
    belt: StagingBelt,
}

impl FrameData {
    pub fn new(gpu: &Gpu, scene: &Scene, shadow_map: Option<&wgpu::TextureView>) -> Result<Self> {
        let instance_bytes = (scene.longest_list().max(1) * size_of::<Instance>()) as u64;
        let index_bytes = (scene.most_indices().max(1) * size_of::<u32>()) as u64;
        let (palettes, palette_rows) =
            textures::table::<Skinning>(gpu, "palettes", PALETTE_WIDTH, scene.palette_entries())?;
        let palette_bytes = u64::from(palettes.height()) * ROW_BYTES;
        // With room for each part to be aligned.
        let block = 2 * CAMERA_BYTES + instance_bytes + index_bytes + palette_bytes + 1024;
        if block > gpu.device.limits().max_buffer_size {
            let count = scene.instance_count();
            return Err(gpu.failed(format!("{count} instances do not fit its buffers")));
        }
        let shadow_sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("shadows"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let camera = |label, height, shadow_map: &wgpu::TextureView| {
            let uniform = gpu.buffer(label, CAMERA_BYTES, Usage::UNIFORM | Usage::COPY_DST);
            let resources = [
                (0, Resource::Uniform(uniform.clone())),
                (1, Resource::Table(palettes.create_view(&Default::default()))),
                (2, Resource::ShadowMap(shadow_map.clone())),
                (
                    3,
                    Resource::Sampler(shadow_sampler.clone(), wgpu::SamplerBindingType::Comparison),
                ),
            ];
            GpuCamera { bindings: Bindings::new(gpu, label, &resources), uniform, height }
        };
        // The pass that draws the shadow map cannot have it bound.
        let no_map = textures::shadow_map(gpu, 1)?;
        Ok(Self {
            instances: gpu.buffer("instances", instance_bytes, Usage::VERTEX | Usage::COPY_DST),
            indices: gpu.buffer("indices", index_bytes, Usage::INDEX | Usage::COPY_DST),
            eye: camera("eye", scene.size[1], shadow_map.unwrap_or(&no_map)),
            sun: camera("sun", shadow_map.map_or(0, |map| map.texture().height()), &no_map),
            palettes,
            palette_rows,
            belt: StagingBelt::new(gpu.device.clone(), block),
        })
    }

    /// Returns the time that the palettes took.
    pub fn write(&mut self, encoder: &mut CommandEncoder, list: &DrawList) -> Duration {
        let mut copy = |buffer: &wgpu::Buffer, bytes: &[u8]| {
            let size = bytes.len() as u64;
            if let Some(block) = fill(&mut self.belt, size, 4, [bytes]) {
                encoder.copy_buffer_to_buffer(block.buffer(), block.offset(), buffer, 0, size);
            }
        };
        let sun = list.shadow;
        let mut aim = |camera: &GpuCamera, View { clip_from_world, eye, .. }, card_eye| {
            let uniform = CameraUniform {
                clip_from_world,
                shadow_from_world: sun.map_or(Mat4::IDENTITY, |sun| sun.view.clip_from_world),
                eye,
                shadow_texel: sun.map_or(0.0, |sun| sun.texel),
                card_eye,
                seconds: list.seconds,
                ground_color_distances: list.ground_color_distances.unwrap_or([f32::MAX; 4]),
                pixels_per_unit: clip_from_world.row(1).truncate().length() * camera.height as f32
                    / 2.0,
                padding: [0.0; 3],
            };
            copy(&camera.uniform, bytemuck::bytes_of(&uniform));
        };
        aim(&self.eye, list.view, list.card_eye);
        if let Some(sun) = sun {
            aim(&self.sun, sun.view, sun.view.eye);
        }
        copy(&self.instances, bytemuck::cast_slice(&list.instances));
        copy(&self.indices, bytemuck::cast_slice(&list.indices));
        let started = Instant::now();
        self.write_palettes(encoder, &list.poses);
        let skin_time = started.elapsed();
        self.belt.finish_and_recall_on_submit(encoder);
        skin_time
    }

    fn write_palettes(&mut self, encoder: &mut CommandEncoder, poses: &Poses) {
        let height = poses.drawn_entries.div_ceil(PALETTE_WIDTH);
        let palettes = poses.palettes().map(bytemuck::cast_slice);
        let Some(block) = fill(&mut self.belt, u64::from(height) * ROW_BYTES, 512, palettes) else {
            return;
        };
        let layout = wgpu::TexelCopyBufferLayout { offset: block.offset(), ..self.palette_rows };
        let source = wgpu::TexelCopyBufferInfo { buffer: block.buffer(), layout };
        let size = wgpu::Extent3d { height, ..self.palettes.size() };
        encoder.copy_buffer_to_texture(source, self.palettes.as_image_copy(), size);
    }
}

/// A block that starts with `parts`. `None` if it would be empty, or if the device is lost, which the
/// wait for the frame then reports.
fn fill<'a, 'b>(
    belt: &'a mut StagingBelt,
    size: u64,
    alignment: u64,
    parts: impl IntoIterator<Item = &'b [u8]>,
) -> Option<wgpu::BufferSlice<'a>> {
    let block = belt.allocate(wgpu::BufferSize::new(size)?, wgpu::BufferSize::new(alignment)?);
    let mut mapped = block.get_mapped_range_mut().ok()?;
    let mut start = 0;
    for bytes in parts {
        mapped.slice(start..start + bytes.len()).copy_from_slice(bytes);
        start += bytes.len();
    }
    Some(block)
}
