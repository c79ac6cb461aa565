// An upright card that faces the eye, and shows views with their light baked in.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) view: u32,
#if BLENDED_VIEWS
    @location(2) @interpolate(flat, either) of_next: f32,
#endif
#if FADING
    @location(3) @interpolate(flat, either) fade: f32,
#endif
}

@vertex
fn vertex(instance: Instance, @builtin(vertex_index) index: u32) -> Corner {
    let corner = card.outlines[index].xy;
    let point = card.center + model_from_card(rightwards(towards(instance, camera.eye)) * corner.x + vec3f(0.0, corner.y, 0.0));
    let right = rightwards(towards(instance, camera.chooser));
    let turn = (atan2(-right.z, right.x) / TAU + 1.0) * f32(card.views);

    var out: Corner;
    out.position = in_clip(in_world(instance, point));
    out.uv = (vec4f(card.center + model_from_card(vec3f(corner, 0.0)), 1.0) * card.cells[0]).xy;
    out.view = u32(select(round(turn), turn, BLENDED_VIEWS)) % card.views;
#if BLENDED_VIEWS
    out.of_next = fract(turn);
#endif
#if FADING
    out.fade = instance.fade;
#endif
    return out;
}

@fragment
#if COLORED
fn fragment(in: Corner) -> @location(0) vec4f {
#else
fn fragment(in: Corner) {
#endif
    var texel = textureSample(colors, filtering, in.uv, in.view);
#if BLENDED_VIEWS
    texel = mix(texel, textureSample(colors, filtering, in.uv, select(in.view + 1u, 0u, in.view + 1u == card.views)), in.of_next);
#endif
    var covered = coverage(texel.a);
#if FADING
    covered = select(covered, 0.0, is_faded_out(in.position.xy, in.fade));
#endif
    if covered == 0.0 {
        discard;
    }
#if COLORED
    return vec4f(texel.rgb, covered);
#endif
}
