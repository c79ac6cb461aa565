//! The one render pass behind every frame, capture and bake.

use super::Renderer;
use super::queries::Query;
use super::stage::{Draw, Geometry, Stage};
use crate::record::Counts;
use crate::scene::{DrawList, Instance};

impl Renderer {
    pub(super) fn draw(&self, stage: &mut Stage, list: &DrawList, query: Query<'_>) -> Counts {
        let mut encoder = self.gpu.encoder("frame");
        stage.frame_data.write(&mut encoder, list);

        let mut pass = begin(&mut encoder, stage, query);
        if let Query::Statistics(set) = query {
            pass.begin_pipeline_statistics_query(set, 0);
        }
        pass.set_bind_group(0, &stage.frame_data.camera_binding, &[]);
        for draw in stage.draws(list) {
            self.encode(&mut pass, stage, &draw);
        }
        if let Query::Statistics(_) = query {
            pass.end_pipeline_statistics_query();
        }
        drop(pass);

        self.gpu.queue.submit([encoder.finish()]);
        stage.counts(list)
    }

    fn encode(&self, pass: &mut wgpu::RenderPass<'_>, stage: &Stage, draw: &Draw<'_>) {
        let corners = draw.geometry.corners();
        let indices = match draw.geometry {
            Geometry::Mesh(part) => {
                pass.set_pipeline(&part.pipeline);
                if let Some(texture) = &part.texture {
                    pass.set_bind_group(1, texture, &[]);
                }
                pass.set_vertex_buffer(1, part.vertices.slice(..));
                &part.indices
            }
            Geometry::Card(atlas) => {
                pass.set_pipeline(&self.pipelines.card);
                pass.set_bind_group(1, atlas, &[]);
                &stage.quad
            }
            Geometry::Sky => {
                pass.set_pipeline(&self.pipelines.sky);
                return pass.draw(corners, 0..1);
            }
        };
        // An offset into the buffer, since not every GL has a base instance.
        let first = u64::from(draw.instances.start) * size_of::<Instance>() as u64;
        if !draw.instances.is_empty() {
            pass.set_vertex_buffer(0, draw.instance_buffer.slice(first..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(corners, 0, 0..draw.instances.len() as u32);
        }
    }
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    stage: &Stage,
    query: Query<'_>,
) -> wgpu::RenderPass<'a> {
    use wgpu::{LoadOp, Operations, StoreOp};
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("scene"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &stage.target.color,
            depth_slice: None,
            resolve_target: None,
            ops: Operations {
                load: LoadOp::Clear(wgpu::Color::TRANSPARENT),
                store: StoreOp::Store,
            },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &stage.target.depth,
            depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard }),
            stencil_ops: None,
        }),
        timestamp_writes: match query {
            Query::Timestamps(query_set, first) => Some(wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            Query::None | Query::Statistics(_) => None,
        },
        ..Default::default()
    })
}
