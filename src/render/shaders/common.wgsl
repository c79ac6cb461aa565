struct Camera {
    clip_from_world: mat4x4f,
    eye: vec3f,
}

@group(0) @binding(0) var<uniform> camera: Camera;

struct Instance {
    @location(0) position_and_scale: vec4f,
    // Sine and cosine of the turn about +y.
    @location(1) yaw: vec2f,
}

fn turned(v: vec3f, yaw: vec2f) -> vec3f {
    return vec3f(v.x * yaw.y + v.z * yaw.x, v.y, v.z * yaw.y - v.x * yaw.x);
}

fn clip_position(instance: Instance, offset: vec3f) -> vec4f {
    let world = instance.position_and_scale.xyz + offset * instance.position_and_scale.w;
    return camera.clip_from_world * vec4f(world, 1.0);
}
