struct Camera {
    clip_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    eye: vec3f,
    // The side of a texel of the shadow map, in the world.
    shadow_texel: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

struct Instance {
    @location(0) position_and_scale: vec4f,
    // Sine and cosine of the turn about +y.
    @location(1) yaw: vec2f,
#if SKINNED
    @location(2) pose: u32,
#endif
}

fn turned(v: vec3f, yaw: vec2f) -> vec3f {
    return vec3f(v.x * yaw.y + v.z * yaw.x, v.y, v.z * yaw.y - v.x * yaw.x);
}

fn in_world(instance: Instance, offset: vec3f) -> vec3f {
    return instance.position_and_scale.xyz + offset * instance.position_and_scale.w;
}

fn in_clip(world: vec3f) -> vec4f {
    return camera.clip_from_world * vec4f(world, 1.0);
}
