//! Shaders, and the layouts of what they read.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};

use super::target::{COLOR_FORMAT, DEPTH_FORMAT};
use crate::asset::{Alpha, Material, Vertex};
use crate::scene::Instance;

macro_rules! shader {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("shaders/", $file))),*)
    };
}

const MESH: &str = shader!("common.wgsl", "light.wgsl", "mesh.wgsl");
const MATERIAL: &str = shader!("common.wgsl", "light.wgsl", "material.wgsl");
const CARD: &str = shader!("common.wgsl", "card.wgsl");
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
    attributes: &wgpu::vertex_attr_array![2 => Float32x3, 3 => Float32x3, 4 => Float32x4, 5 => Float32x2],
};

pub struct Pipelines {
    pub camera_layout: wgpu::BindGroupLayout,
    pub card_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    /// Made when a material first needs one. Which texture it has makes no difference.
    materials: Vec<(Material, wgpu::RenderPipeline)>,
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
        let texture = |view_dimension| {
            let sample_type = wgpu::TextureSampleType::Float { filterable: true };
            (
                ShaderStages::FRAGMENT,
                BindingType::Texture { sample_type, view_dimension, multisampled: false },
            )
        };
        let sampler =
            (ShaderStages::FRAGMENT, BindingType::Sampler(wgpu::SamplerBindingType::Filtering));
        let camera = bind_group_layout(device, "camera", &[(ShaderStages::VERTEX, uniform)]);
        let card = [
            (ShaderStages::VERTEX, uniform),
            texture(wgpu::TextureViewDimension::D2Array),
            sampler,
        ];
        let card = bind_group_layout(device, "card", &card);
        let plain = &Material::default();
        Self {
            card: pipeline(
                device,
                "card",
                CARD,
                plain,
                &[Some(&camera), Some(&card)],
                &[Some(INSTANCES)],
            ),
            sky: pipeline(device, "sky", SKY, plain, &[], &[]),
            material_layout: bind_group_layout(
                device,
                "material",
                &[texture(wgpu::TextureViewDimension::D2), sampler],
            ),
            materials: Vec::new(),
            camera_layout: camera,
            card_layout: card,
        }
    }

    pub fn for_material(
        &mut self,
        device: &wgpu::Device,
        material: &Material,
    ) -> wgpu::RenderPipeline {
        let material = Material { texture: material.texture.map(|_| 0), ..*material };
        if let Some((_, known)) = self.materials.iter().find(|(known, _)| *known == material) {
            return known.clone();
        }
        let (layouts, buffers) = (
            [Some(&self.camera_layout), Some(&self.material_layout)],
            [Some(INSTANCES), Some(VERTICES)],
        );
        let made = if material == Material::default() {
            pipeline(device, "mesh", MESH, &material, &layouts[..1], &buffers)
        } else {
            pipeline(device, "material", &material_shader(&material), &material, &layouts, &buffers)
        };
        self.materials.push((material, made.clone()));
        made
    }
}

fn material_shader(Material { texture, alpha, double_sided, unlit }: &Material) -> String {
    let (textured, blended) = (texture.is_some(), *alpha == Alpha::Blend);
    let cutoff = if let Alpha::Mask(cutoff) = alpha { cutoff.clamp(0.0, 2.0) } else { 0.0 };
    format!(
        "const TEXTURED = {textured}; const UNLIT = {unlit}; const DOUBLE_SIDED = {double_sided}; \
         const BLENDED = {blended}; const CUTOFF = {cutoff:.6};\n{MATERIAL}"
    )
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
    material: &Material,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
) -> wgpu::RenderPipeline {
    let (label, is_blended) = (Some(label), material.alpha == Alpha::Blend);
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
            targets: &[Some(wgpu::ColorTargetState {
                blend: is_blended.then_some(wgpu::BlendState::ALPHA_BLENDING),
                ..COLOR_FORMAT.into()
            })],
        }),
        primitive: wgpu::PrimitiveState {
            cull_mode: (!material.double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(!is_blended),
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
        let foliage = Material {
            texture: Some(0),
            alpha: Alpha::Mask(0.5),
            double_sided: true,
            unlit: false,
        };
        for source in [MESH, CARD, SKY, &material_shader(&foliage)] {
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
