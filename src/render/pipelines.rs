//! Pipelines, each made when a scene first needs it.

use super::binding::Bindings;
use super::gpu::Gpu;
use super::material::Opacity;
use super::part::Part;
use super::shaders::{Pass, PipelineKey};
use super::textures::{COLOR_FORMAT, DEPTH_FORMAT, SHADOW_FORMAT};
use crate::scene::Instance;

const INSTANCES: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x2, 2 => Uint32, 3 => Float32],
};

#[derive(Default)]
pub struct Pipelines(pub Vec<(PipelineKey, wgpu::RenderPipeline)>);

impl Pipelines {
    /// `frame` is what the pass binds as group 0.
    pub fn get(
        &mut self,
        gpu: &Gpu,
        frame: &Bindings,
        part: &Part,
        pass: Pass,
        fading: bool,
    ) -> wgpu::RenderPipeline {
        let Part { geometry, surface, .. } = *part;
        let key = PipelineKey { geometry, surface, pass, windy: part.wind.is_some(), fading };
        match self.0.iter().find(|(known, _)| *known == key) {
            Some((_, pipeline)) => pipeline.clone(),
            None => self.0.push_mut((key, make(&gpu.device, &key, frame, part))).1.clone(),
        }
    }
}

/// All parts with one key have the same layouts, so any of them will do.
fn make(
    device: &wgpu::Device,
    key: &PipelineKey,
    frame: &Bindings,
    part: &Part,
) -> wgpu::RenderPipeline {
    let label = format!("{key:?}");
    let label = Some(label.as_str());
    let source = wgpu::ShaderSource::Wgsl(key.wgsl().into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });

    let groups = [Some(frame)].into_iter().chain(part.bindings());
    let bind_group_layouts = &Vec::from_iter(groups.map(|group| Some(&group?.layout)));
    let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
    let mut buffers = vec![Some(INSTANCES)];
    buffers.extend(part.vertices.iter().map(|(_, layout)| Some(layout.clone())));

    let blended = key.opacity() == Opacity::Blended;
    let blend = blended.then_some(wgpu::BlendState::ALPHA_BLENDING);
    let color = Some(wgpu::ColorTargetState { blend, ..COLOR_FORMAT.into() });
    let (targets, depth_format) = match key.pass {
        Pass::Shadow => (vec![], SHADOW_FORMAT),
        Pass::Color(..) | Pass::Bake(_) => (vec![color], DEPTH_FORMAT),
    };
    let culls_backs = !key.surface.double_sided && !key.geometry.skin().may_mirror;
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &targets,
        }),
        primitive: wgpu::PrimitiveState {
            cull_mode: culls_backs.then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: depth_format,
            depth_write_enabled: Some(!blended),
            // Or equal, so that the sky passes at the cleared depth of infinity.
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: key.pass.sampling().count,
            alpha_to_coverage_enabled: key.alpha_to_coverage(),
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    })
}
