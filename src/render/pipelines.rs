//! Pipelines, and the layouts of what they read.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use wgpu::{BindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use super::shaders::{Pass, Program, Subject};
use super::target::{COLOR_FORMAT, DEPTH_FORMAT, SHADOW_FORMAT};
use crate::asset::Vertex;
use crate::asset::rig::Influence;
use crate::scene::Instance;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CameraUniform {
    pub clip_from_world: Mat4,
    pub shadow_from_world: Mat4,
    pub eye: Vec3,
    pub shadow_texel: f32,
    pub chooser: Vec3,
    pub seconds: f32,
    pub covers: [f32; 4],
    pub pixels: f32,
    pub padding: [f32; 3],
}

const DENSITIES: Option<wgpu::VertexBufferLayout<'_>> = Some(wgpu::VertexBufferLayout {
    array_stride: size_of::<glam::Vec4>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![8 => Float32x4],
});

const BUFFERS: [Option<wgpu::VertexBufferLayout<'_>>; 3] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x2, 2 => Uint32, 3 => Float32],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Float32x3, 6 => Float32x4, 7 => Float32x2],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Influence>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![8 => Uint16x4, 9 => Float32x4, 10 => Uint32x2],
    }),
];

pub struct Pipelines {
    /// The camera, the palettes, and the shadow map with its sampler.
    pub pass_layout: wgpu::BindGroupLayout,
    pub card_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    pub deltas_layout: wgpu::BindGroupLayout,
    /// The wind of a group, or the covers of the ground.
    pub uniform_layout: wgpu::BindGroupLayout,
    /// Made when a scene first needs them.
    made: Vec<(Program, wgpu::RenderPipeline)>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let uniform = (ShaderStages::VERTEX_FRAGMENT, uniform);
        let texture = |stage, sample_type, view_dimension| {
            (stage, BindingType::Texture { sample_type, view_dimension, multisampled: false })
        };
        let picture = |dimension| {
            texture(
                ShaderStages::FRAGMENT,
                TextureSampleType::Float { filterable: true },
                dimension,
            )
        };
        let table = texture(
            ShaderStages::VERTEX,
            TextureSampleType::Float { filterable: false },
            TextureViewDimension::D2,
        );
        let shadow_map =
            texture(ShaderStages::FRAGMENT, TextureSampleType::Depth, TextureViewDimension::D2);
        let sampler = |kind| (ShaderStages::FRAGMENT, BindingType::Sampler(kind));
        let (filtering, comparing) = (
            sampler(wgpu::SamplerBindingType::Filtering),
            sampler(wgpu::SamplerBindingType::Comparison),
        );
        Self {
            pass_layout: bind_group_layout(
                device,
                "pass",
                &[uniform, table, shadow_map, comparing],
            ),
            card_layout: bind_group_layout(
                device,
                "card",
                &[
                    uniform,
                    picture(TextureViewDimension::D2Array),
                    filtering,
                    picture(TextureViewDimension::D2Array),
                ],
            ),
            material_layout: bind_group_layout(
                device,
                "material",
                &[picture(TextureViewDimension::D2), filtering],
            ),
            deltas_layout: bind_group_layout(device, "deltas", &[table]),
            uniform_layout: bind_group_layout(device, "uniform", &[uniform]),
            made: Vec::new(),
        }
    }

    pub fn get(&mut self, device: &wgpu::Device, program: Program) -> wgpu::RenderPipeline {
        if let Some((_, known)) = self.made.iter().find(|(known, _)| *known == program) {
            return known.clone();
        }
        let made = self.make(device, &program);
        self.made.push((program, made.clone()));
        made
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.made.len()
    }

    fn make(&self, device: &wgpu::Device, program: &Program) -> wgpu::RenderPipeline {
        let surface = program.surface();
        let is_covered = matches!(program.subject, Subject::Ground(_, true));
        let uniform = (program.windy || is_covered).then_some(&self.uniform_layout);
        let (label, layouts, buffers): (_, &[_], _) = match program.subject {
            Subject::Mesh(_) | Subject::Ground(..) => (
                "mesh",
                &[
                    Some(&self.pass_layout),
                    surface.material.texture.map(|_| &self.material_layout),
                    surface.morphs.then_some(&self.deltas_layout),
                    uniform,
                ],
                match program.subject {
                    Subject::Ground(_, true) => {
                        &[BUFFERS[0].clone(), BUFFERS[1].clone(), DENSITIES][..]
                    }
                    _ => &BUFFERS[..2 + usize::from(surface.pulls > 0)],
                },
            ),
            Subject::Card(_) => (
                "card",
                &[Some(&self.pass_layout), Some(&self.card_layout), None, uniform],
                &BUFFERS[..1],
            ),
            Subject::Sky => ("sky", &[], &[][..]),
        };
        let (label, casts) = (Some(label), program.pass == Pass::Shadow);
        let source = wgpu::ShaderSource::Wgsl(program.source().into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let layout = wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: layouts,
            immediate_size: 0,
        };
        let color = [Some(wgpu::ColorTargetState {
            blend: program.blends().then_some(wgpu::BlendState::ALPHA_BLENDING),
            ..COLOR_FORMAT.into()
        })];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: if casts { &[] } else { &color },
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: (!surface.material.double_sided && !surface.mirrors)
                    .then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: if casts { SHADOW_FORMAT } else { DEPTH_FORMAT },
                depth_write_enabled: Some(!program.blends()),
                // Or equal, so that the sky passes at the cleared depth of infinity.
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: program.sampling().count,
                alpha_to_coverage_enabled: program.is_to_coverage(),
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}

fn bind_group_layout(
    device: &wgpu::Device,
    label: &str,
    bindings: &[(wgpu::ShaderStages, wgpu::BindingType)],
) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(bindings)
        .map(|(binding, &(visibility, ty))| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(label),
        entries: &entries,
    })
}

pub fn bind_group<'a>(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some(label),
        layout,
        entries: &entries,
    })
}
