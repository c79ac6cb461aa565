const SUNLIGHT = vec3f(1.0, 0.95, 0.85);
const SKYLIGHT = vec3f(0.42, 0.47, 0.55);
const GROUNDLIGHT = vec3f(0.22, 0.2, 0.16);

// All that light needs of a normal: how far it faces up, and how far to the sun.
fn facing(normal: vec3f) -> vec2f {
    return vec2f(normal.y, dot(normal, TO_SUN));
}

// Lambert, from a sun and a hemisphere.
fn light(facing: vec2f, sunlit: f32) -> vec3f {
    return mix(GROUNDLIGHT, SKYLIGHT, facing.x * 0.5 + 0.5) + SUNLIGHT * (max(facing.y, 0.0) * sunlit);
}

#if SHADOWED
@group(0) @binding(2) var shadow_map: texture_depth_2d;
@group(0) @binding(3) var comparing: sampler_comparison;

// A little off the surface, on its sunny side, so that it does not shade itself.
fn in_shadow_map(world: vec3f, normal: vec3f) -> vec3f {
    let lifted = world + (normal * sign(dot(normal, TO_SUN)) * 1.5 + TO_SUN) * select(0.0, camera.shadow_texel, CASTS);
    let clip = (camera.shadow_from_world * vec4f(lifted, 1.0)).xyz;
    return vec3f(clip.xy * vec2f(0.5, -0.5) + 0.5, clip.z);
}

fn sunlit(at: vec3f) -> f32 {
    let lit = textureSampleCompareLevel(shadow_map, comparing, at.xy, saturate(at.z));
    return select(1.0, lit, all(at.xy == saturate(at.xy)));
}
#endif
