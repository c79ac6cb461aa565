const TO_SUN = vec3f(0.64, 0.6, 0.48);
const SUNLIGHT = vec3f(1.0, 0.95, 0.85);
const SKYLIGHT = vec3f(0.42, 0.47, 0.55);
const GROUNDLIGHT = vec3f(0.22, 0.2, 0.16);

struct Vertex {
    @location(2) position: vec3f,
    @location(3) normal: vec3f,
    @location(4) color: vec3f,
}

struct Lit {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

// Lambert, from a sun and a hemisphere, at each vertex.
@vertex
fn vertex(instance: Instance, in: Vertex) -> Lit {
    let normal = turned(in.normal, instance.yaw);
    let ambient = mix(GROUNDLIGHT, SKYLIGHT, normal.y * 0.5 + 0.5);
    let light = ambient + SUNLIGHT * max(dot(normal, TO_SUN), 0.0);
    return Lit(clip_position(instance, turned(in.position, instance.yaw)), in.color * light);
}

@fragment
fn fragment(in: Lit) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}
