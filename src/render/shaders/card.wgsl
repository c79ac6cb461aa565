const TAU = 6.2831853;
const ALPHA_CUTOFF = 0.5;

struct Card {
    radius: f32,
    bottom: f32,
    top: f32,
    views: f32,
}

@group(1) @binding(0) var<uniform> card: Card;
@group(1) @binding(1) var views: texture_2d_array<f32>;
@group(1) @binding(2) var trilinear: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) view: u32,
}

// An upright card that faces the eye and shows the nearest baked view.
@vertex
fn vertex(instance: Instance, @builtin(vertex_index) corner: u32) -> Corner {
    let to_eye = camera.eye.xz - instance.position_and_scale.xz;
    let distance = length(to_eye);
    let facing = select(vec2f(0.0, 1.0), to_eye / distance, distance > 0.0);

    let in_model = turned(vec3f(facing.x, 0.0, facing.y), instance.yaw * vec2f(-1.0, 1.0));
    let nearest = round((atan2(in_model.x, in_model.z) / TAU + 1.0) * card.views);

    let uv = vec2f(f32(corner & 1u), f32(corner >> 1u));
    let upright = vec3f((uv.x * 2.0 - 1.0) * card.radius, mix(card.top, card.bottom, uv.y), 0.0);
    return Corner(in_clip(in_world(instance, turned(upright, facing))), uv, u32(nearest) % u32(card.views));
}

@fragment
#if COLORED
fn fragment(in: Corner) -> @location(0) vec4f {
#else
fn fragment(in: Corner) {
#endif
    let texel = textureSample(views, trilinear, in.uv, in.view);
    if texel.a < ALPHA_CUTOFF {
        discard;
    }
#if COLORED
    return vec4f(texel.rgb, 1.0);
#endif
}
