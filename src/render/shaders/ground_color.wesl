import package::{camera::camera, light::{facing, lambert}};

// A column or a component for each group that becomes the colour of the ground.
struct GroundColors {
    colors: mat4x3f,
    side_areas: vec4f,
    top_areas: vec4f,
    // 1 if its distances are horizontal.
    is_horizontal: vec4f,
}

@group(2) @binding(0) var<uniform> groups: GroundColors;

// The ground under instances that are too far to be drawn. A ray misses them all with the chance
// exp(−density × the area that each shades from it), as for leaves in a canopy (Beer's law).
fn tinted_ground(ground: vec3f, world: vec3f, densities: vec4f) -> vec3f {
    let to_eye = camera.eye - world;
    let horizontal = length(to_eye.xz);
    let distances = select(vec4f(length(to_eye)), vec4f(horizontal), groups.is_horizontal > vec4f());
    let gone = saturate((distances / max(camera.ground_color_distances, vec4f(1e-6)) - 0.85) / 0.25);
    let areas = groups.top_areas + groups.side_areas * horizontal / max(abs(to_eye.y), 0.02 * horizontal);
    let depths = densities * gone * areas;
    let depth = dot(depths, vec4f(1.0));
    let color = groups.colors * depths / max(depth, 1e-20) / lambert(facing(vec3f(0.0, 1.0, 0.0)), 1.0);
    return mix(color, ground, exp(-depth));
}
