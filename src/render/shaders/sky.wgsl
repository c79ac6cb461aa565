const LOW = vec3f(0.8, 0.85, 0.88);
const HIGH = vec3f(0.42, 0.6, 0.82);

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

// One triangle that covers the picture, infinitely far away.
@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> Corner {
    let uv = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    return Corner(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), mix(LOW, HIGH, uv.y));
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}
