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
        let ends =
            [("begin", Some(level).filter(|_| index > 0)), ("end", group.levels.get(index + 1))];
        for (end, (at, margin)) in
            ends.into_iter().filter_map(|(end, level)| Some((end, edge(level?.distance))))
        {
            text += &format!(
                "visibility_range_{end} = {at:.4}\nvisibility_range_{end}_margin = {margin:.4}\n"
            );
        }
    }
    text
}
