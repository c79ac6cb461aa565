//! What changes every frame, on its way to the GPU.
//!
//! Palettes and morph targets are textures, which the vertex stage of every backend can read.

use std::time::{Duration, Instant};

use wgpu::BufferUsages as Usage;

use super::gpu::Gpu;
use super::pipelines::{CameraUniform, Pipelines, bind_group};
use super::target::shadow_map;
use crate::asset::rig::{Delta, Skinning};
use crate::error::Result;
use crate::scene::{DrawList, Instance, Poses, Scene, View};

/// How many entries lie in a row of each texture.
pub const PALETTE_WIDTH: u32 = 512;
pub const DELTA_WIDTH: u32 = 1024;

const TEXEL_BYTES: u32 = 16;
const ROW_BYTES: u32 = PALETTE_WIDTH * size_of::<Skinning>() as u32;
const CAMERA_BYTES: u64 = size_of::<CameraUniform>() as u64;

pub struct FrameData {
    pub instances: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    /// Of the scene's pass, and of the shadows'.
    pub bindings: [wgpu::BindGroup; 2],
    cameras: [wgpu::Buffer; 2],
    /// Of the two pictures, in pixels.
    heights: [u32; 2],
    palettes: wgpu::Texture,
    /// `Queue::write_buffer` would allocate on every call. This reuses one block.
    belt: wgpu::util::StagingBelt,
}

fn table(gpu: &Gpu, label: &str, row_bytes: u32, rows: u32) -> Result<wgpu::Texture> {
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    gpu.texture(
        label,
        [row_bytes / TEXEL_BYTES, rows.max(1)],
        wgpu::TextureFormat::Rgba32Float,
        usage,
        1,
    )
}

fn rows_of(row_bytes: u32, offset: u64) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(row_bytes), rows_per_image: None }
}

pub fn deltas(gpu: &Gpu, deltas: &[Delta]) -> Result<wgpu::TextureView> {
    let (row_bytes, rows) =
        (DELTA_WIDTH * size_of::<Delta>() as u32, (deltas.len() as u32).div_ceil(DELTA_WIDTH));
    let texture = table(gpu, "deltas", row_bytes, rows)?;
    let mut padded = deltas.to_vec();
    padded.resize((rows * DELTA_WIDTH) as usize, Delta::default());
    gpu.queue.write_texture(
        texture.as_image_copy(),
        bytemuck::cast_slice(&padded),
        rows_of(row_bytes, 0),
        texture.size(),
    );
    Ok(texture.create_view(&Default::default()))
}

impl FrameData {
    pub fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        shadows: Option<&wgpu::TextureView>,
    ) -> Result<Self> {
        let instance_bytes = (scene.longest_list().max(1) * size_of::<Instance>()) as u64;
        let index_bytes = (scene.most_indices().max(1) * size_of::<u32>()) as u64;
        let rows = (scene.palette_entries() as u32).div_ceil(PALETTE_WIDTH);
        // With room for each part to be aligned.
        let block = 2 * CAMERA_BYTES
            + instance_bytes
            + index_bytes
            + u64::from(rows) * u64::from(ROW_BYTES)
            + 1024;
        if block > gpu.device.limits().max_buffer_size {
            return Err(
                gpu.failed(format!("{} instances do not fit its buffers", scene.instance_count()))
            );
        }
        let cameras = ["camera", "sun"]
            .map(|label| gpu.buffer(label, CAMERA_BYTES, Usage::UNIFORM | Usage::COPY_DST));
        let palettes = table(gpu, "palettes", ROW_BYTES, rows)?;
        let comparing = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("shadows"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        // The pass that draws the shadow map cannot have it bound.
        let (palette_view, unused) =
            (palettes.create_view(&Default::default()), shadow_map(gpu, 1)?);
        let bindings = [(&cameras[0], shadows.unwrap_or(&unused)), (&cameras[1], &unused)].map(
            |(camera, map)| {
                use wgpu::BindingResource::{Sampler, TextureView};
                let resources = [
                    camera.as_entire_binding(),
                    TextureView(&palette_view),
                    TextureView(map),
                    Sampler(&comparing),
                ];
                bind_group(&gpu.device, "pass", &pipelines.pass_layout, resources)
            },
        );
        Ok(Self {
            instances: gpu.buffer("instances", instance_bytes, Usage::VERTEX | Usage::COPY_DST),
            indices: gpu.buffer("indices", index_bytes, Usage::INDEX | Usage::COPY_DST),
            bindings,
            cameras,
            heights: [scene.size[1], scene.shadows.as_ref().map_or(0, |shadows| shadows.size)],
            palettes,
            belt: wgpu::util::StagingBelt::new(gpu.device.clone(), block),
        })
    }

    /// Returns the time that the palettes took.
    pub fn write(&mut self, encoder: &mut wgpu::CommandEncoder, list: &DrawList) -> Duration {
        let shadow = list
            .shadow
            .map_or_else(Default::default, |shadow| (shadow.view.clip_from_world, shadow.texel));
        let mut copy = |buffer: &wgpu::Buffer, bytes: &[u8]| {
            if let Some(block) = fill(&mut self.belt, bytes.len() as u64, 4, [bytes]) {
                encoder.copy_buffer_to_buffer(
                    block.buffer(),
                    block.offset(),
                    buffer,
                    0,
                    bytes.len() as u64,
                );
            }
        };
        let views =
            [Some((list.view, list.chooser)), list.shadow.map(|sun| (sun.view, sun.view.eye))];
        for ((buffer, height), (view, chooser)) in
            self.cameras.iter().zip(self.heights).zip(views.into_iter().flatten())
        {
            let View { clip_from_world, eye, .. } = view;
            let camera = CameraUniform {
                clip_from_world,
                shadow_from_world: shadow.0,
                eye,
                shadow_texel: shadow.1,
                chooser,
                seconds: list.seconds,
                covers: list.covers.unwrap_or([f32::MAX; 4]),
                pixels: clip_from_world.row(1).truncate().length() * height as f32 / 2.0,
                padding: [0.0; 3],
            };
            copy(buffer, bytemuck::bytes_of(&camera));
        }
        copy(&self.instances, bytemuck::cast_slice(&list.instances));
        copy(&self.indices, bytemuck::cast_slice(&list.indices));
        let started = Instant::now();
        self.write_palettes(encoder, &list.poses);
        let skin_time = started.elapsed();
        self.belt.finish_and_recall_on_submit(encoder);
        skin_time
    }

    fn write_palettes(&mut self, encoder: &mut wgpu::CommandEncoder, poses: &Poses) {
        let rows = poses.entries().div_ceil(PALETTE_WIDTH);
        let (size, palettes) =
            (u64::from(rows) * u64::from(ROW_BYTES), poses.palettes().map(bytemuck::cast_slice));
        let Some(block) = fill(&mut self.belt, size, 512, palettes) else { return };
        let source = wgpu::TexelCopyBufferInfo {
            buffer: block.buffer(),
            layout: rows_of(ROW_BYTES, block.offset()),
        };
        encoder.copy_buffer_to_texture(
            source,
            self.palettes.as_image_copy(),
            wgpu::Extent3d { height: rows, ..self.palettes.size() },
        );
    }
}

/// A block that starts with `parts`. `None` if it would be empty, or if the device is lost, which the
/// wait for the frame then reports.
fn fill<'a, 'b>(
    belt: &'a mut wgpu::util::StagingBelt,
    size: u64,
    alignment: u64,
    parts: impl IntoIterator<Item = &'b [u8]>,
) -> Option<wgpu::BufferSlice<'a>> {
    let block = belt.allocate(wgpu::BufferSize::new(size)?, wgpu::BufferSize::new(alignment)?);
    let (mut mapped, mut at) = (block.get_mapped_range_mut().ok()?, 0);
    for bytes in parts {
        mapped.slice(at..at + bytes.len()).copy_from_slice(bytes);
        at += bytes.len();
    }
    Some(block)
}
