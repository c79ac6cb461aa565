// Any other material. Its constants TEXTURED, UNLIT, DOUBLE_SIDED, BLENDED and CUTOFF come first.

@group(1) @binding(0) var base_color: texture_2d<f32>;
@group(1) @binding(1) var sampling: sampler;

struct Vertex {
    @location(2) position: vec3f,
    @location(3) normal: vec3f,
    @location(4) color: vec4f,
    @location(5) uv: vec2f,
}

struct Lit {
    @builtin(position) position: vec4f,
    @location(0) front: vec4f,
    @location(1) back: vec3f,
    @location(2) uv: vec2f,
}

@vertex
fn vertex(instance: Instance, in: Vertex) -> Lit {
    let normal = turned(in.normal, instance.yaw);
    let front = in.color.rgb * select(light(normal), vec3f(1.0), UNLIT);
    let back = in.color.rgb * select(light(-normal), vec3f(1.0), UNLIT);
    let position = clip_position(instance, turned(in.position, instance.yaw));
    return Lit(position, vec4f(front, in.color.a), back, in.uv);
}

@fragment
fn fragment(in: Lit, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var color = vec4f(select(in.front.rgb, in.back, DOUBLE_SIDED && !is_front), in.front.a);
    if TEXTURED {
        color *= textureSample(base_color, sampling, in.uv);
    }
    if CUTOFF > 0.0 {
        if color.a < CUTOFF {
            discard;
        }
    }
    return vec4f(color.rgb, select(1.0, color.a, BLENDED));
}
