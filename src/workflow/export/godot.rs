//! A Godot 4 scene that inherits a group's model, and gives each level its visibility range.

use super::layout::Group;

pub fn scene(group: &Group) -> String {
    let mut text = format!(
        "[gd_scene load_steps=2 format=3]\n\n[ext_resource type=\"PackedScene\" path=\"{}\" id=\"1\"]\n\n[node name=\"Model\" instance=ExtResource(\"1\")]\n",
        group.model
    );
    // Godot switches at a range's end plus its margin, and back at the end less its margin.
    let edge = |distance: f32| {
        let (out, back) = (f64::from(distance), f64::from(distance) / group.hysteresis);
        ((out + back) / 2.0, (out - back) / 2.0)
    };
    let parent = if group.is_skinned { "rig/Skeleton3D" } else { "." };
    for (index, level) in group.levels.iter().enumerate() {
        let Some(node) = &level.node else { continue };
        text += &format!("\n[node name=\"{node}\" parent=\"{parent}\"]\n");
        let (own, next) = ((index > 0).then_some(level), group.levels.get(index + 1));
        for (end, level) in [("begin", own), ("end", next)] {
            let Some((at, margin)) = level.map(|level| edge(level.distance)) else { continue };
            text += &format!("visibility_range_{end} = {at:.4}\n");
            text += &format!("visibility_range_{end}_margin = {margin:.4}\n");
        }
    }
    text
}
