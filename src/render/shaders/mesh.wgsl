// The plainest material: opaque, one-sided, lit, and with no texture.

struct Vertex {
    @location(2) position: vec3f,
    @location(3) normal: vec3f,
    @location(4) color: vec4f,
}

struct Lit {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn vertex(instance: Instance, in: Vertex) -> Lit {
    let color = in.color.rgb * light(turned(in.normal, instance.yaw));
    return Lit(clip_position(instance, turned(in.position, instance.yaw)), color);
}

@fragment
fn fragment(in: Lit) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}
