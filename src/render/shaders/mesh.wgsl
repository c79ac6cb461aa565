#if TEXTURED
@group(1) @binding(0) var base_color: texture_2d<f32>;
@group(1) @binding(1) var sampling: sampler;
#endif

struct Vertex {
    @location(4) position: vec3f,
    @location(5) normal: vec3f,
    @location(6) color: vec4f,
#if TEXTURED
    @location(7) uv: vec2f,
#endif
#if SKINNED
    @location(8) bones: vec4u,
    @location(9) weights: vec4f,
#endif
#if COVERED
    @location(8) densities: vec4f,
#endif
#if MORPHED
    @location(10) deltas: vec2u,
#endif
}

struct Shaded {
    @builtin(position) position: vec4f,
#if COLORED
    @location(0) color: vec3f,
#endif
#if SEE_THROUGH
    @location(1) alpha: f32,
#endif
#if TEXTURED
    @location(2) uv: vec2f,
#endif
#if LIT_BY_PIXEL
    @location(3) facing: vec2f,
#endif
#if SHADOWED
    @location(4) in_shadow_map: vec3f,
#endif
#if FADING
    @location(5) @interpolate(flat, either) fade: f32,
#endif
#if SHOWS_NORMAL
    @location(6) normal: vec3f,
#endif
#if MIRRORS
    @location(7) @interpolate(flat, either) handedness: f32,
#endif
}

@vertex
fn vertex(instance: Instance, in: Vertex) -> Shaded {
    var position = in.position;
    var normal = in.normal;
#if MORPHED
    let moved = morphed(instance.pose, in.deltas);
    position += moved[0];
    normal += moved[1];
#endif
#if SKINNED
    let rows = blended(instance.pose, in.bones, in.weights);
    position = vec4f(position, 1.0) * rows;
    // The cofactors keep a normal true under a scale that is not the same along all axes.
    normal = normal * mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    normal *= inverseSqrt(max(dot(normal, normal), 1e-30));
#endif
    let world = in_world(instance, position);
    normal = turned(normal, instance.yaw);

    var out: Shaded;
#if MIRRORS
    out.handedness = select(1.0, -1.0, dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz)) < 0.0);
    normal *= out.handedness;
#endif
    out.position = in_clip(world);
#if COLORED
    out.color = in.color.rgb;
#endif
#if COLORED
#if COVERED
    out.color = covered_ground(out.color, world, in.densities);
#endif
#endif
#if LIT_BY_VERTEX
    out.color *= light(facing(normal), 1.0);
#endif
#if LIT_BY_PIXEL
    out.facing = facing(normal);
#endif
#if SEE_THROUGH
    out.alpha = in.color.a;
#endif
#if TEXTURED
    out.uv = in.uv;
#endif
#if SHADOWED
    out.in_shadow_map = in_shadow_map(world, normal);
#endif
#if FADING
    out.fade = instance.fade;
#endif
#if SHOWS_NORMAL
    out.normal = normal;
#endif
    return out;
}

@fragment
#if COLORED
fn fragment(in: Shaded, @builtin(front_facing) is_counter_clockwise: bool) -> @location(0) vec4f {
    var color = vec4f(in.color, 1.0);
#else
fn fragment(in: Shaded, @builtin(front_facing) is_counter_clockwise: bool) {
    var color = vec4f(1.0);
#endif
#if SEE_THROUGH
    color.a = in.alpha;
#endif
#if TEXTURED
    color *= textureSample(base_color, sampling, in.uv);
#endif
#if MIRRORS
    let is_front = is_counter_clockwise == (in.handedness > 0.0);
#else
    let is_front = is_counter_clockwise;
#endif
#if MASKED
    color.a = coverage(color.a);
    if color.a == 0.0 {
        discard;
    }
#endif
#if FADING
    if is_faded_out(in.position.xy, in.fade) {
        discard;
    }
#endif
#if MIRRORS
    if !is_front && !DOUBLE_SIDED {
        discard;
    }
#endif
#if SHOWS_NORMAL
    color = vec4f(select(-in.normal, in.normal, is_front) * 0.5 + 0.5, color.a);
#endif
#if SHOWS_DEPTH
    color = vec4f(vec3f(in.position.z), color.a);
#endif
#if LIT_BY_PIXEL
    var sun = 1.0;
#if SHADOWED
    sun = sunlit(in.in_shadow_map);
#endif
    color *= vec4f(light(select(in.facing, -in.facing, DOUBLE_SIDED && !is_front), sun), 1.0);
#endif
#if COLORED
    return vec4f(color.rgb, select(1.0, color.a, BLENDED || TO_COVERAGE));
#endif
}
