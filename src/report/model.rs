//! What a model holds, and what will hurt, in words.

use glam::DVec3;

use super::numbers::{bytes, counted, figure, whole};
use crate::asset::gltf::{MaterialInfo, ModelInfo};

/// Below this, levels are hardly worth making.
pub const FEWEST_TRIANGLES_FOR_LEVELS: usize = 2000;

/// A model larger than this is probably in a smaller unit.
pub const LARGEST_IN_METRES: f64 = 150.0;

pub fn describe(info: &ModelInfo) -> Vec<(&'static str, String)> {
    let list = |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
    let material = |material: &MaterialInfo| {
        format!(
            "{} ({}{})",
            material.name,
            material.alpha,
            if material.double_sided { ", double-sided" } else { "" }
        )
    };
    vec![
        ("Triangles", whole(info.triangles as f64)),
        ("Vertices", whole(info.vertices as f64)),
        ("Primitives", whole(info.primitives as f64)),
        ("Size", info.size.map(|side| figure(side.into())).join(" × ")),
        (
            "Levels",
            list(info.levels.iter().map(|level| whole(level.triangles as f64)).collect())
                .replace(", ", " / "),
        ),
        ("Materials", list(info.materials.iter().map(material).collect())),
        (
            "Textures",
            list(info.textures.iter().map(|[width, height]| format!("{width}×{height}")).collect()),
        ),
        ("Texture memory", format!("{}, as RGBA8 with mips", bytes(info.texture_bytes))),
        ("Joints", whole(info.joints as f64)),
        ("Morph targets", whole(info.morph_targets as f64)),
        ("Clips", list(info.clips.clone())),
        ("Not drawn", list(info.ignored.clone())),
    ]
}

pub fn advice(info: &ModelInfo) -> Vec<String> {
    let mut advice = Vec::new();
    let mut add = |applies: bool, text: String| advice.extend(applies.then_some(text));
    let [width, height, depth] = info.size;
    add(
        info.levels.len() == 1 && info.triangles >= FEWEST_TRIANGLES_FOR_LEVELS,
        "It has no coarser levels, so a distant instance costs as many triangles as a near one. `harness lod` makes them.".into(),
    );
    for MaterialInfo { name, alpha, needless_alpha, .. } in &info.materials {
        add(
            *needless_alpha,
            format!(
                "{name} is set to {alpha}, but nothing in it is see-through. Opaque is cheaper for every pixel."
            ),
        );
        add(
            *alpha == "blend" && !needless_alpha,
            format!(
                "{name} is blended, so it hides nothing behind it and must be sorted. Foliage is cheaper as a mask."
            ),
        );
    }
    add(
        info.primitives > 8,
        format!(
            "Its {} take a draw call each in most engines. Join those that share a material.",
            counted(info.primitives, "primitive")
        ),
    );
    add(
        info.triangles >= 500 && info.vertices > 2 * info.triangles,
        "It has over two vertices a triangle, from flat shading or from not being welded. Each is shaded on its own.".into(),
    );
    add(
        info.texture_bytes > 16 << 20,
        format!(
            "Its textures take {}. Halving their sides saves three quarters of that.",
            bytes(info.texture_bytes)
        ),
    );
    add(
        info.levels.iter().all(|level| level.joints > 40),
        format!(
            "Its {} joints are each animated in every frame, fingers and all. `harness lod --bones` gives far bodies fewer.",
            info.joints
        ),
    );
    add(
        f64::from(width.max(height).max(depth)) > LARGEST_IN_METRES,
        "glTF is in metres, and this is very large for that. It may be in centimetres.".into(),
    );
    let is_moved = info.pivot != [0.0; 3];
    add(
        is_moved,
        format!(
            "It is away from its origin. Experiments stand it on its point {:.3}, but other engines will turn it about the origin.",
            DVec3::from(info.pivot)
        ),
    );
    let off_center = (info.corner[0] + width / 2.0).hypot(info.corner[2] + depth / 2.0);
    add(
        !is_moved && off_center > width.max(depth) / 2.0,
        "Its origin is off to one side. Instances turn about it, and impostors waste most of their area.".into(),
    );
    add(
        (info.corner[1] - info.pivot[1] as f32).abs() > 0.2 * height && height > 0.0,
        "Its origin is not at its foot, so instances need `sink` to stand on the ground.".into(),
    );
    advice
}
