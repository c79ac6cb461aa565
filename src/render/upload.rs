//! What changes every frame, on its way to the GPU.

use super::gpu::Gpu;
use super::pipelines::{CameraUniform, Pipelines, bind_group};
use crate::error::Result;
use crate::scene::{DrawList, Instance};

const CAMERA_BYTES: u64 = size_of::<CameraUniform>() as u64;

pub struct FrameData {
    pub instances: wgpu::Buffer,
    pub camera_binding: wgpu::BindGroup,
    camera: wgpu::Buffer,
    /// `Queue::write_buffer` would allocate on every call. This reuses one block.
    belt: wgpu::util::StagingBelt,
}

impl FrameData {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, instance_count: usize) -> Result<Self> {
        use wgpu::BufferUsages as Usage;
        let instance_bytes = (instance_count.max(1) * size_of::<Instance>()) as u64;
        if CAMERA_BYTES + instance_bytes > gpu.device.limits().max_buffer_size {
            return Err(gpu.failed(format!("{instance_count} instances do not fit its buffers")));
        }
        let camera = gpu.buffer("camera", CAMERA_BYTES, Usage::UNIFORM | Usage::COPY_DST);
        Ok(Self {
            instances: gpu.buffer("instances", instance_bytes, Usage::VERTEX | Usage::COPY_DST),
            camera_binding: bind_group(
                &gpu.device,
                "camera",
                &pipelines.camera_layout,
                [camera.as_entire_binding()],
            ),
            camera,
            belt: wgpu::util::StagingBelt::new(gpu.device.clone(), CAMERA_BYTES + instance_bytes),
        })
    }

    pub fn write(&mut self, encoder: &mut wgpu::CommandEncoder, list: &DrawList) {
        let camera = CameraUniform {
            clip_from_world: list.view.clip_from_world,
            eye: list.view.eye,
            padding: 0.0,
        };
        let parts = [
            (&self.camera, bytemuck::bytes_of(&camera)),
            (&self.instances, bytemuck::cast_slice(&list.instances)),
        ];
        for (buffer, bytes) in parts {
            if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
                self.belt.write_buffer(encoder, buffer, 0, size).copy_from_slice(bytes);
            }
        }
        self.belt.finish_and_recall_on_submit(encoder);
    }
}
