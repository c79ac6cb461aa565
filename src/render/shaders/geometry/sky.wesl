// One triangle that covers the picture, infinitely far away.

import package::{instance::Instance, surface::Surface};

const LOW = vec3f(0.8, 0.85, 0.88);
const HIGH = vec3f(0.42, 0.6, 0.82);

struct Vertex {
    @builtin(vertex_index) index: u32,
}

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

fn transform(instance: Instance, in: Vertex) -> Varyings {
    let uv = vec2f(f32(in.index & 1u), f32(in.index >> 1u)) * 2.0;
    return Varyings(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), mix(LOW, HIGH, uv.y));
}

fn surface_at(in: Varyings, front_facing: bool) -> Surface {
    var surface: Surface;
    surface.color = vec4f(in.color, 1.0);
    return surface;
}
