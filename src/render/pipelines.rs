//! Shaders, and the layouts of what they read.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};

use super::target::{COLOR_FORMAT, DEPTH_FORMAT};
use crate::asset::Vertex;
use crate::scene::Instance;

macro_rules! shader {
    ($file:literal) => {
        concat!(include_str!("shaders/common.wgsl"), include_str!(concat!("shaders/", $file)))
    };
}

const MESH: &str = shader!("mesh.wgsl");
const CARD: &str = shader!("card.wgsl");
const SKY: &str = shader!("sky.wgsl");

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CameraUniform {
    pub clip_from_world: Mat4,
    pub eye: Vec3,
    pub padding: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CardUniform {
    pub radius: f32,
    pub bottom: f32,
    pub top: f32,
    pub views: f32,
}

const INSTANCES: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x2],
};

const VERTICES: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![2 => Float32x3, 3 => Float32x3, 4 => Float32x3],
};

pub struct Pipelines {
    pub camera_layout: wgpu::BindGroupLayout,
    pub card_layout: wgpu::BindGroupLayout,
    pub mesh: wgpu::RenderPipeline,
    pub card: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        use wgpu::{BindingType, ShaderStages};
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let views = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let camera = bind_group_layout(device, "camera", &[(ShaderStages::VERTEX, uniform)]);
        let card = [
            (ShaderStages::VERTEX, uniform),
            (ShaderStages::FRAGMENT, views),
            (ShaderStages::FRAGMENT, sampler),
        ];
        let card = bind_group_layout(device, "card", &card);
        Self {
            mesh: pipeline(
                device,
                "mesh",
                MESH,
                &[Some(&camera)],
                &[Some(INSTANCES), Some(VERTICES)],
            ),
            card: pipeline(device, "card", CARD, &[Some(&camera), Some(&card)], &[Some(INSTANCES)]),
            sky: pipeline(device, "sky", SKY, &[], &[]),
            camera_layout: camera,
            card_layout: card,
        }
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

fn pipeline(
    device: &wgpu::Device,
    label: &str,
    source: &str,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
) -> wgpu::RenderPipeline {
    let label = Some(label);
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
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
            targets: &[Some(COLOR_FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            // Or equal, so that the sky passes at the cleared depth of infinity.
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;

    #[test]
    fn shaders_are_valid_with_no_optional_capability() {
        for source in [MESH, CARD, SKY] {
            let module = naga::front::wgsl::parse_str(source).unwrap();
            naga::valid::Validator::new(
                naga::valid::ValidationFlags::all(),
                naga::valid::Capabilities::empty(),
            )
            .validate(&module)
            .unwrap();
        }
    }

    #[test]
    fn uniforms_are_as_large_as_the_shaders_expect() {
        let module = naga::front::wgsl::parse_str(CARD).unwrap();
        let size = |name| {
            let (_, ty) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
            ty.inner.size(module.to_ctx()) as usize
        };
        assert_eq!(size("Camera"), size_of::<CameraUniform>());
        assert_eq!(size("Card"), size_of::<CardUniform>());
    }
}
