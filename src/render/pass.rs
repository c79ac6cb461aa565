//! The passes behind every frame, capture and bake: the shadow map, if there is one, and the scene.

use std::ptr;
use std::time::Duration;

use image::RgbaImage;
use wgpu::{LoadOp, Operations, StoreOp};

use super::frame::GpuCamera;
use super::gpu::Gpu;
use super::gpu_scene::{Draw, Drawable, GpuScene};
use super::queries::Query;
use super::textures::Framebuffer;
use crate::error::Result;
use crate::record::Counts;
use crate::scene::{Batch, DrawList, Scene, Shape};

pub struct Submitted {
    pub counts: Counts,
    /// Spent on copying palettes for the GPU.
    pub skin_time: Duration,
}

pub fn submit(gpu: &Gpu, scene: &mut GpuScene, list: &DrawList, mut query: Query<'_>) -> Submitted {
    let mut encoder = gpu.encoder("frame");
    let skin_time = scene.frame.write(&mut encoder, list);
    if let Some(map) = &scene.shadow_map {
        // With no instance, nothing but the ground is drawn, and it does not read the map.
        let is_idle = list.casters.is_empty() && list.batches.is_empty();
        let map = if is_idle { &scene.idle_map } else { map };
        let pass = begin(&mut encoder, "shadows", &[], map, StoreOp::Store, query);
        encode(pass, &scene.frame.sun, scene.shadow_draws(list), query);
        query = query.next();
    }
    let Framebuffer { color, multisampled, depth } = &scene.framebuffer;
    let (view, resolve_target, store) = match multisampled {
        Some(samples) => (samples, Some(color), StoreOp::Discard),
        None => (color, None, StoreOp::Store),
    };
    let ops = Operations { load: LoadOp::Clear(wgpu::Color::TRANSPARENT), store };
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops };
    let pass = begin(&mut encoder, "scene", &[Some(color)], depth, StoreOp::Discard, query);
    encode(pass, &scene.frame.eye, scene.scene_draws(list), query);
    gpu.queue.submit([encoder.finish()]);
    Submitted { counts: scene.counts(list), skin_time }
}

pub fn capture(gpu: &Gpu, scene: &mut GpuScene, list: &DrawList) -> Result<RgbaImage> {
    submit(gpu, scene, list, Query::None);
    scene.framebuffer.read(gpu)
}

/// Draws with every pipeline. Drivers compile shaders on first use, which must not fall in a timed frame.
pub fn warm_up(gpu: &Gpu, gpu_scene: &mut GpuScene, scene: &Scene) -> Result<()> {
    let shapes = scene.groups.iter().enumerate().flat_map(|(index, group)| {
        let meshes = (0..group.model.levels.len() as u8).map(Shape::Mesh);
        meshes.chain([Shape::Card]).map(move |shape| (index, shape))
    });
    let background = scene.background(0);
    let mut list = DrawList::of(background.view, shapes);
    list.batches.extend(list.blended.iter().map(|batch| Batch { fades: true, ..batch.clone() }));
    list.blended.clone_from(&list.batches);
    list.casters.clone_from(&list.batches);
    list.shadow = background.shadow;
    submit(gpu, gpu_scene, &list, Query::None);
    submit(gpu, gpu_scene, &background, Query::None);
    gpu.wait()
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color_attachments: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    depth: &wgpu::TextureView,
    store: StoreOp,
    query: Query<'_>,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store }),
            stencil_ops: None,
        }),
        timestamp_writes: match query {
            Query::Timestamps(query_set, pass) => Some(wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * pass),
                end_of_pass_write_index: Some(2 * pass + 1),
            }),
            Query::None | Query::Statistics(..) => None,
        },
        ..Default::default()
    })
}

fn encode<'a>(
    mut pass: wgpu::RenderPass<'_>,
    camera: &GpuCamera,
    draws: impl Iterator<Item = Draw<'a>>,
    query: Query<'_>,
) {
    if let Query::Statistics(set, index) = query {
        pass.begin_pipeline_statistics_query(set, index);
    }
    pass.set_bind_group(0, &camera.bindings.group, &[]);
    let (mut drawable, mut instance_buffer, mut index_buffer) = (None, None, None);
    for draw in draws {
        if changes(&mut drawable, draw.drawable) {
            bind(&mut pass, draw.drawable);
        }
        if changes(&mut instance_buffer, draw.instance_buffer) {
            pass.set_vertex_buffer(0, draw.instance_buffer.slice(..));
        }
        if changes(&mut index_buffer, draw.index_buffer) {
            pass.set_index_buffer(draw.index_buffer.slice(..), wgpu::IndexFormat::Uint32);
        }
        pass.draw_indexed(draw.indices, 0, draw.instances);
    }
    if let Query::Statistics(..) = query {
        pass.end_pipeline_statistics_query();
    }
}

/// Notes `next` as what is bound, and returns whether something else was.
fn changes<'a, T>(bound: &mut Option<&'a T>, next: &'a T) -> bool {
    bound.replace(next).is_none_or(|before| !ptr::eq(before, next))
}

fn bind(pass: &mut wgpu::RenderPass<'_>, Drawable { part, pipeline }: &Drawable) {
    pass.set_pipeline(pipeline);
    for (index, bindings) in (1..).zip(part.bindings()) {
        if let Some(bindings) = bindings {
            pass.set_bind_group(index, &bindings.group, &[]);
        }
    }
    for (slot, (buffer, _)) in (1..).zip(&part.vertices) {
        pass.set_vertex_buffer(slot, buffer.slice(..));
    }
}
