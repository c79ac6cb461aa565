#if COVERED
struct Covers {
    colors: mat4x3f,
    sides: vec4f,
    tops: vec4f,
    is_level: vec4f,
}

@group(3) @binding(0) var<uniform> covers: Covers;

// The ground under instances that are too far to be drawn. A ray misses them all with the chance
// exp(−density × the area that each shades from it), as for leaves in a canopy (Beer's law).
fn covered_ground(ground: vec3f, world: vec3f, densities: vec4f) -> vec3f {
    let to_eye = camera.eye - world;
    let level = length(to_eye.xz);
    let distances = select(vec4f(length(to_eye)), vec4f(level), covers.is_level > vec4f());
    let gone = saturate((distances / max(camera.covers, vec4f(1e-6)) - 0.85) / 0.25);
    let depths = densities * gone * (covers.tops + covers.sides * level / max(abs(to_eye.y), 0.02 * level));
    let depth = dot(depths, vec4f(1.0));
    let color = covers.colors * depths / max(depth, 1e-20) / light(facing(vec3f(0.0, 1.0, 0.0)), 1.0);
    return mix(color, ground, exp(-depth));
}
#endif
