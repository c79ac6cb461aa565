import package::constants::CUTOFF;

// What a geometry has at a pixel, and a pass makes its output from. Fields that a pass does not read cost nothing.
struct Surface {
    color: vec4f,
    normal: vec3f,
    facing: vec2f,
    in_shadow_map: vec3f,
    depth: f32,
    fade: f32,
}

// Discards a pixel that the surface does not show in, and returns how much of any other it covers.
fn coverage(surface: Surface, pixel: vec2f) -> f32 {
    let alpha = surface.color.a;
    @if(alpha_to_coverage) let covered = saturate((alpha - CUTOFF) / max(fwidth(alpha), 1e-4) + 0.5);
    @elif(cutout) let covered = select(0.0, 1.0, alpha >= CUTOFF);
    @elif(blended) let covered = alpha;
    @else let covered = 1.0;

    @if(cutout) if covered == 0.0 { discard; }
    @if(fading) if is_faded_out(pixel, surface.fade) { discard; }
    return covered;
}

// The two levels of a fade get each pixel between them, by Jimenez's interleaved gradient noise.
fn is_faded_out(pixel: vec2f, fade: f32) -> bool {
    let noise = fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
    return (noise < abs(fade)) != (fade > 0.0);
}
