import package::{camera::camera, constants::TO_SUN};

const SUNLIGHT = vec3f(1.0, 0.95, 0.85);
const SKYLIGHT = vec3f(0.42, 0.47, 0.55);
const GROUNDLIGHT = vec3f(0.22, 0.2, 0.16);

@group(0) @binding(2) var shadow_map: texture_depth_2d;
@group(0) @binding(3) var shadow_sampler: sampler_comparison;

// All that light needs of a normal: how far it faces up, and how far to the sun.
fn facing(normal: vec3f) -> vec2f {
    return vec2f(normal.y, dot(normal, TO_SUN));
}

// From a sun and a hemisphere.
fn lambert(facing: vec2f, sunlit: f32) -> vec3f {
    return mix(GROUNDLIGHT, SKYLIGHT, facing.x * 0.5 + 0.5) + SUNLIGHT * (max(facing.y, 0.0) * sunlit);
}

// Moves a point a little off its surface, on the sunny side, so that it does not shade itself.
fn shadow_bias(normal: vec3f) -> vec3f {
    return (normal * sign(dot(normal, TO_SUN)) * 1.5 + TO_SUN) * camera.shadow_texel;
}

fn to_shadow_map(world: vec3f) -> vec3f {
    let clip = (camera.shadow_from_world * vec4f(world, 1.0)).xyz;
    return vec3f(clip.xy * vec2f(0.5, -0.5) + 0.5, clip.z);
}

fn sunlit(at: vec3f) -> f32 {
    let lit = textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy, saturate(at.z));
    return select(1.0, lit, all(at.xy == saturate(at.xy)));
}
