struct Camera {
    clip_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    eye: vec3f,
    // The side of a texel of the shadow map, in the world.
    shadow_texel: f32,
    // The eye for which cards pick their views.
    card_eye: vec3f,
    seconds: f32,
    // From how far each far group colours the ground.
    ground_color_distances: vec4f,
    // How many pixels a unit spans where w is one.
    pixels_per_unit: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

fn to_clip(world: vec3f) -> vec4f {
    return camera.clip_from_world * vec4f(world, 1.0);
}
