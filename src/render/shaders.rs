//! The source of a shader: its files, less the `#if` blocks that a pipeline does not need.

use super::upload::{DELTA_WIDTH, PALETTE_WIDTH};
use crate::asset::{Alpha, Material};
use crate::scene::TO_SUN;

macro_rules! files {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("shaders/", $file))),*)
    };
}

/// What a blended material casts a shadow from.
const BLENDED_CASTS_FROM: f32 = 0.5;

/// All that tells one pipeline from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Program {
    pub subject: Subject,
    pub pass: Pass,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Mesh(Surface),
    Card,
    Sky,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// Which texture it has makes no difference.
    pub material: Material,
    /// The most bones that any vertex follows.
    pub pulls: usize,
    pub morphs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Shadow,
    Scene { shadowed: bool },
}

impl Program {
    pub fn surface(&self) -> Surface {
        match self.subject {
            Subject::Mesh(surface) => surface,
            Subject::Card | Subject::Sky => {
                Surface { material: Material::default(), pulls: 0, morphs: false }
            }
        }
    }

    pub fn blends(&self) -> bool {
        self.pass != Pass::Shadow && self.surface().material.alpha == Alpha::Blend
    }

    pub fn source(&self) -> String {
        let Surface { material: Material { texture, alpha, double_sided, unlit }, pulls, morphs } =
            self.surface();
        let colored = self.pass != Pass::Shadow;
        let lit = colored && !unlit;
        let shadowed = lit && self.pass == Pass::Scene { shadowed: true };
        let cutoff = match alpha {
            Alpha::Mask(cutoff) => cutoff.clamp(0.0, 2.0),
            Alpha::Blend if !colored => BLENDED_CASTS_FROM,
            Alpha::Blend | Alpha::Opaque => 0.0,
        };
        let flags = [
            ("COLORED", colored),
            ("LIT_BY_VERTEX", lit && !shadowed && !double_sided),
            ("LIT_BY_PIXEL", lit && (shadowed || double_sided)),
            ("SHADOWED", shadowed),
            ("TEXTURED", texture.is_some() && (colored || cutoff > 0.0)),
            ("SEE_THROUGH", alpha != Alpha::Opaque),
            ("MASKED", cutoff > 0.0),
            ("BLENDED", self.blends()),
            ("DOUBLE_SIDED", double_sided),
            ("SKINNED", pulls > 0),
            ("MORPHED", morphs),
        ];
        let files = match self.subject {
            Subject::Mesh(_) => files!("common.wgsl", "light.wgsl", "skin.wgsl", "mesh.wgsl"),
            Subject::Card => files!("common.wgsl", "card.wgsl"),
            Subject::Sky => files!("sky.wgsl"),
        };
        let [x, y, z] = TO_SUN.to_array();
        let constants = format!(
            "const TO_SUN = vec3f({x}, {y}, {z}); const CUTOFF = {cutoff:.6}; const PULLS = {pulls}; \
             const PALETTE_WIDTH = {PALETTE_WIDTH}u; const DELTA_WIDTH = {DELTA_WIDTH}u;\n"
        );
        let switches = flags.iter().map(|(name, is_set)| format!("const {name} = {is_set};\n"));
        constants + &String::from_iter(switches) + &selected(files, &flags)
    }
}

fn selected(source: &str, flags: &[(&str, bool)]) -> String {
    let (mut open, mut text) = (Vec::new(), String::new());
    for line in source.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("#if", name) => {
                open.push(flags.iter().find(|(known, _)| *known == name).expect("a flag").1)
            }
            ("#else", _) => {
                open.last_mut().into_iter().for_each(|is_kept: &mut bool| *is_kept = !*is_kept)
            }
            ("#endif", _) => drop(open.pop()),
            _ if open.iter().all(|is_kept| *is_kept) => text.extend([line, "\n"]),
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;
    use crate::render::pipelines::{CameraUniform, CardUniform};

    fn module(subject: Subject, pass: Pass) -> naga::Module {
        let source = Program { subject, pass }.source();
        naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
    }

    #[test]
    fn every_program_is_valid_with_no_optional_capability() {
        let surfaces = (0..48).map(|bits: usize| {
            let has = |bit: usize| bits >> bit & 1 == 1;
            let alpha = [Alpha::Opaque, Alpha::Mask(0.5), Alpha::Blend][bits >> 4];
            let material = Material {
                texture: has(0).then_some(0),
                alpha,
                double_sided: has(1),
                unlit: has(2),
            };
            Subject::Mesh(Surface {
                material,
                pulls: 4 * usize::from(has(3)),
                morphs: has(3) && has(0),
            })
        });
        for subject in surfaces.chain([Subject::Card, Subject::Sky]) {
            for pass in
                [Pass::Shadow, Pass::Scene { shadowed: false }, Pass::Scene { shadowed: true }]
            {
                let mut validator = naga::valid::Validator::new(
                    naga::valid::ValidationFlags::all(),
                    naga::valid::Capabilities::empty(),
                );
                validator.validate(&module(subject, pass)).unwrap();
            }
        }
    }

    #[test]
    fn uniforms_are_as_large_as_the_shaders_expect() {
        let module = module(Subject::Card, Pass::Shadow);
        let size = |name| {
            let (_, ty) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
            ty.inner.size(module.to_ctx()) as usize
        };
        assert_eq!(size("Camera"), size_of::<CameraUniform>());
        assert_eq!(size("Card"), size_of::<CardUniform>());
    }
}
