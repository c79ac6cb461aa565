struct Camera {
    clip_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    eye: vec3f,
    // The side of a texel of the shadow map, in the world.
    shadow_texel: f32,
    // The eye for which cards pick their views.
    chooser: vec3f,
    seconds: f32,
    // From how far each cover colours the ground.
    covers: vec4f,
    // How many pixels a unit spans where w is one.
    pixels: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

const TAU = 6.2831853;

struct Instance {
    @location(0) position_and_scale: vec4f,
    // Sine and cosine of the turn about +y.
    @location(1) yaw: vec2f,
#if SKINNED
    @location(2) pose: u32,
#endif
#if FADING
    @location(3) fade: f32,
#endif
}

fn turned(v: vec3f, yaw: vec2f) -> vec3f {
    return vec3f(v.x * yaw.y + v.z * yaw.x, v.y, v.z * yaw.y - v.x * yaw.x);
}

#if WINDY
struct Wind {
    // The furthest that it moves a point, for each unit of its height.
    lean: vec2f,
    frequency: f32,
}

@group(3) @binding(0) var<uniform> wind: Wind;

// From one gust to the next, in the world.
const GUST_LENGTH = 40.0;
#endif

// How far the wind moves a point for each unit of its height.
fn lean(instance: Instance) -> vec3f {
#if WINDY
    let at = instance.position_and_scale.xz;
    let phase = TAU * fract(camera.seconds * wind.frequency - dot(at, normalize(wind.lean)) / GUST_LENGTH) + instance.yaw.x;
    let along = 0.35 + 0.6 * sin(phase);
    let across = 0.3 * sin(2.0 * phase + 3.0 * instance.yaw.y);
    return vec3f(wind.lean.x * along - wind.lean.y * across, 0.0, wind.lean.y * along + wind.lean.x * across);
#else
    return vec3f();
#endif
}

// The wind is a shear, so it moves a card exactly as it moves the mesh.
fn world_from_model(instance: Instance, v: vec3f) -> vec3f {
    var offset = turned(v, instance.yaw);
#if WINDY
    offset += lean(instance) * v.y;
#endif
    return offset * instance.position_and_scale.w;
}

fn in_world(instance: Instance, point: vec3f) -> vec3f {
    return instance.position_and_scale.xyz + world_from_model(instance, point);
}

fn in_model(instance: Instance, world: vec3f) -> vec3f {
    let offset = (world - instance.position_and_scale.xyz) / instance.position_and_scale.w;
    return turned(offset - lean(instance) * offset.y, instance.yaw * vec2f(-1.0, 1.0));
}

fn in_clip(world: vec3f) -> vec4f {
    return camera.clip_from_world * vec4f(world, 1.0);
}

// The two levels of a fade get each pixel between them, by Jimenez's interleaved gradient noise.
fn is_faded_out(pixel: vec2f, fade: f32) -> bool {
    let noise = fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
    return (noise < abs(fade)) != (fade > 0.0);
}

// The share of a pixel that a cut-out covers.
fn coverage(alpha: f32) -> f32 {
#if TO_COVERAGE
    return saturate((alpha - CUTOFF) / max(fwidth(alpha), 1e-4) + 0.5);
#else
    return select(0.0, 1.0, alpha >= CUTOFF);
#endif
}
