//! The passes behind every frame, capture and bake: the shadow map, if there is one, and the scene.

use std::ptr;
use std::time::Duration;

use super::Renderer;
use super::queries::Query;
use super::stage::{Draw, Stage};
use super::target::Target;
use crate::record::Counts;
use crate::scene::DrawList;

pub struct Submitted {
    pub counts: Counts,
    /// Spent on copying palettes for the GPU.
    pub skin_time: Duration,
}

impl Stage {
    pub fn passes(&self) -> u32 {
        1 + u32::from(self.shadow_map.is_some())
    }
}

impl Renderer {
    pub(super) fn draw(&self, stage: &mut Stage, list: &DrawList, query: Query<'_>) -> Submitted {
        let mut encoder = self.gpu.encoder("frame");
        let skin_time = stage.frame_data.write(&mut encoder, list);
        let [scene_binding, shadow_binding] = &stage.frame_data.bindings;
        if let Some(map) = &stage.shadow_map {
            // With no caster, nothing but the ground is drawn, and it does not read the map.
            let map = if list.casters.is_empty() && list.batches.is_empty() {
                &stage.idle_map
            } else {
                map
            };
            encode(begin(&mut encoder, None, map, query), shadow_binding, stage.casts(list), query);
        }
        let (query, target) = (query.for_pass(stage.passes() - 1), &stage.target);
        encode(
            begin(&mut encoder, Some(target), &target.depth, query),
            scene_binding,
            stage.draws(list),
            query,
        );
        self.gpu.queue.submit([encoder.finish()]);
        Submitted { counts: stage.counts(list), skin_time }
    }
}

fn encode<'a>(
    mut pass: wgpu::RenderPass<'_>,
    binding: &wgpu::BindGroup,
    draws: impl Iterator<Item = Draw<'a>>,
    query: Query<'_>,
) {
    if let Query::Statistics(set, index) = query {
        pass.begin_pipeline_statistics_query(set, index);
    }
    pass.set_bind_group(0, binding, &[]);
    let mut last: Option<Draw<'_>> = None;
    for draw in draws {
        let Draw { piece, pipeline, instance_buffer, index_buffer, .. } = draw;
        if last.as_ref().is_none_or(|last| !ptr::eq(last.pipeline, pipeline)) {
            pass.set_pipeline(pipeline);
            for (group, binding) in (1..)
                .zip(piece.bindings.iter().chain([&piece.uniform]))
                .filter(|(_, binding)| binding.is_some())
            {
                pass.set_bind_group(group, binding.as_ref(), &[]);
            }
            (1..)
                .zip(&piece.vertices)
                .for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
        }
        let Some(indices) = index_buffer else {
            pass.draw(draw.corners, 0..1);
            last = None;
            continue;
        };
        if last.as_ref().is_none_or(|last| !ptr::eq(last.instance_buffer, instance_buffer)) {
            pass.set_vertex_buffer(0, instance_buffer.slice(..));
        }
        if last.and_then(|last| last.index_buffer).is_none_or(|last| !ptr::eq(last, indices)) {
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        }
        pass.draw_indexed(draw.corners.clone(), 0, draw.instances.clone());
        last = Some(draw);
    }
    if let Query::Statistics(..) = query {
        pass.end_pipeline_statistics_query();
    }
}

/// Without a `color`, depth is what the pass is for, and is kept.
fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<&Target>,
    depth: &wgpu::TextureView,
    query: Query<'_>,
) -> wgpu::RenderPass<'a> {
    use wgpu::{LoadOp, Operations, StoreOp};
    let attachment = [color.map(|Target { color, samples, .. }| wgpu::RenderPassColorAttachment {
        view: samples.as_ref().unwrap_or(color),
        depth_slice: None,
        resolve_target: samples.as_ref().map(|_| color),
        ops: Operations {
            load: LoadOp::Clear(wgpu::Color::TRANSPARENT),
            store: if samples.is_some() { StoreOp::Discard } else { StoreOp::Store },
        },
    })];
    let store = if color.is_some() { StoreOp::Discard } else { StoreOp::Store };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(if color.is_some() { "scene" } else { "shadows" }),
        color_attachments: &attachment[..usize::from(color.is_some())],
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
