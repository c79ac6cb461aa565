#import bevy_pbr::{forward_io::Vertex, mesh_functions, skinning, view_transformations::position_world_to_clip}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> to_sun_and_cutoff: vec4f;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var base_color: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var sampling: sampler;

struct Shaded {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
#ifdef SEE_THROUGH
    @location(1) alpha: f32,
#endif
#ifdef TEXTURED
    @location(2) uv: vec2f,
#endif
#ifdef LIT_BY_PIXEL
    @location(3) facing: vec2f,
#endif
}

fn light(facing: vec2f) -> vec3f {
    return mix(vec3f(0.22, 0.2, 0.16), vec3f(0.42, 0.47, 0.55), facing.x * 0.5 + 0.5) + vec3f(1.0, 0.95, 0.85) * max(facing.y, 0.0);
}

@vertex
fn vertex(in: Vertex) -> Shaded {
#ifdef SKINNED
    let world_from_model = skinning::skin_model(in.joint_indices, in.joint_weights, in.instance_index);
#else
    let world_from_model = mesh_functions::get_world_from_local(in.instance_index);
#endif
    let normal = normalize((world_from_model * vec4f(in.normal, 0.0)).xyz);
    let facing = vec2f(normal.y, dot(normal, to_sun_and_cutoff.xyz));

    var out: Shaded;
    out.position = position_world_to_clip((world_from_model * vec4f(in.position, 1.0)).xyz);
    out.color = in.color.rgb;
#ifdef LIT_BY_VERTEX
    out.color *= light(facing);
#endif
#ifdef LIT_BY_PIXEL
    out.facing = facing;
#endif
#ifdef SEE_THROUGH
    out.alpha = in.color.a;
#endif
#ifdef TEXTURED
    out.uv = in.uv;
#endif
    return out;
}

@fragment
fn fragment(in: Shaded, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var color = vec4f(in.color, 1.0);
#ifdef SEE_THROUGH
    color.a = in.alpha;
#endif
#ifdef TEXTURED
    color *= textureSample(base_color, sampling, in.uv);
#endif
#ifdef MASKED
    if color.a < to_sun_and_cutoff.w {
        discard;
    }
#endif
#ifdef LIT_BY_PIXEL
    color *= vec4f(light(select(-in.facing, in.facing, is_front)), 1.0);
#endif
    return color;
}
