//! These need no adapter.

use rayon::prelude::*;
use wgpu::naga;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::render::card::CardUniform;
use crate::render::frame::CameraUniform;
use crate::render::material::{MAPS, Opacity, Surface};
use crate::render::mesh::GroundColorsUniform;
use crate::render::shaders::{Card, Geometry, Pass, PipelineKey, ShadowMode, Skin};
use crate::scene::{Multisampling, Shading};

/// Every way to set `N` switches.
fn switches<const N: usize>() -> impl Iterator<Item = [bool; N]> {
    (0..1 << N).map(|bits: u32| std::array::from_fn(|bit| bits >> bit & 1 == 1))
}

fn surfaces() -> Vec<Surface> {
    let mut surfaces = Vec::new();
    for maps in switches::<{ MAPS.len() }>() {
        for opacity in [Opacity::Opaque, Opacity::Cutout, Opacity::Blended] {
            surfaces.extend(switches().map(|[double_sided, unlit]| Surface {
                maps,
                opacity,
                double_sided,
                unlit,
            }));
        }
    }
    surfaces
}

/// Each geometry with each surface that it can have. The number of bones is a constant, not a feature.
fn parts() -> Vec<(Geometry, Surface)> {
    let mut meshes = vec![Geometry::Static];
    meshes.extend(switches().map(|[tinted]| Geometry::Ground { tinted }));
    meshes.extend(switches().map(|[morphs, may_mirror]| {
        Geometry::Skinned(Skin { bones_per_vertex: 4, morphs, may_mirror })
    }));
    let mut parts = vec![(Geometry::Sky, Surface { unlit: true, ..Surface::default() })];
    for geometry in meshes {
        parts.extend(surfaces().into_iter().map(|surface| (geometry, surface)));
    }
    let cutout = |unlit| Surface { opacity: Opacity::Cutout, unlit, ..Surface::default() };
    for [mixes_views, stretched] in switches() {
        let card = Card { mixes_views, stretched, ..Card::default() };
        parts.push((Geometry::Azimuth(card), cutout(true)));
        parts.extend(switches().map(|[upper_half, writes_depth, unlit]| {
            (Geometry::Octahedral(Card { upper_half, writes_depth, ..card }), cutout(unlit))
        }));
    }
    parts
}

fn keys() -> Vec<PipelineKey> {
    let mut frame_passes = vec![Pass::Shadow];
    for shadows in [ShadowMode::Off, ShadowMode::Mapped, ShadowMode::Empty] {
        frame_passes.extend(switches().map(|[alpha_to_coverage]| {
            Pass::Color(shadows, Multisampling { count: 4, alpha_to_coverage })
        }));
    }
    let mut keys = Vec::new();
    for (geometry, surface) in parts() {
        let still = |pass| PipelineKey { geometry, surface, pass, windy: false, fading: false };
        for pass in frame_passes.iter().copied() {
            match geometry {
                Geometry::Ground { .. } | Geometry::Sky => keys.push(still(pass)),
                _ => keys.extend(switches().map(|[windy, fading]| PipelineKey {
                    windy,
                    fading,
                    ..still(pass)
                })),
            }
        }
        if geometry == Geometry::Static {
            keys.extend(
                [Shading::Color, Shading::Normal, Shading::Depth].map(Pass::Bake).map(still),
            );
        }
    }
    keys
}

fn module(key: &PipelineKey) -> naga::Module {
    let source = key.wgsl();
    naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{key:?}: {}", error.emit_to_string(&source)))
}

#[test]
fn every_shader_is_valid_with_no_optional_capability() {
    // Many keys differ only in what their pass ignores, and so have the same shader.
    let mut seen = std::collections::HashSet::new();
    let mut keys = keys();
    keys.retain(|key| {
        let modules = (std::mem::discriminant(&key.geometry), std::mem::discriminant(&key.pass));
        seen.insert((modules, key.features()))
    });
    keys.par_iter().for_each(|key| {
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        validator.validate(&module(key)).unwrap_or_else(|error| panic!("{key:?}: {error:?}"));
    });
}

#[test]
fn uniforms_are_as_large_as_the_shaders_expect() {
    let size = |geometry, name: &str| {
        let (surface, pass) = (
            Surface { unlit: true, ..Surface::default() },
            Pass::Color(ShadowMode::Off, Multisampling::SINGLE),
        );
        let module = module(&PipelineKey { geometry, surface, pass, windy: false, fading: false });
        let is_named = |ty: &&naga::Type| ty.name.as_ref().is_some_and(|own| own.ends_with(name));
        let ty = module.types.iter().map(|(_, ty)| ty).find(is_named).unwrap();
        ty.inner.size(module.to_ctx()) as usize
    };
    assert_eq!(size(Geometry::Static, "Camera"), size_of::<CameraUniform>());
    assert_eq!(size(Geometry::Azimuth(Card::default()), "Card"), size_of::<CardUniform>());
    assert_eq!(
        size(Geometry::Ground { tinted: true }, "GroundColors"),
        size_of::<GroundColorsUniform>()
    );
}
