import package::{camera::to_clip, ground_color::tinted_ground, light, material::apply_maps, skin, surface::Surface};
import package::instance::{Instance, normal_to_world, to_world};

struct Vertex {
    @location(4) position: vec3f,
    @location(5) normal: vec3f,
    @location(6) color: vec4f,
    @if(textured) @location(7) uv: vec2f,
    @if(skinned) @location(8) bones: vec4u,
    @if(skinned) @location(9) weights: vec4f,
    @if(morphed) @location(10) deltas: vec2u,
    @if(tinted) @location(8) densities: vec4f,
}

struct Varyings {
    @builtin(position) position: vec4f,
    @if(colored) @location(0) color: vec3f,
    @if(cutout || blended) @location(1) alpha: f32,
    @if(textured) @location(2) uv: vec2f,
    @if(lit_by_pixel) @location(3) facing: vec2f,
    @if(shadowed) @location(4) in_shadow_map: vec3f,
    @if(fading) @location(5) @interpolate(flat, either) fade: f32,
    @if(bakes_normal) @location(6) normal: vec3f,
    @if(may_mirror) @location(7) @interpolate(flat, either) handedness: f32,
}

fn transform(instance: Instance, in: Vertex) -> Varyings {
    var out: Varyings;
    var position = in.position;
    var normal = in.normal;
    @if(morphed) {
        let moved = skin::morph(instance.pose, in.deltas);
        position += moved[0];
        normal += moved[1];
    }
    @if(skinned) {
        let rows = skin::blend(instance.pose, in.bones, in.weights);
        position = vec4f(position, 1.0) * rows;
        normal = skin::transform_normal(rows, normal);
        @if(may_mirror) {
            out.handedness = skin::handedness(rows);
            normal *= out.handedness;
        }
    }
    let world = to_world(instance, position);
    normal = normal_to_world(instance, normal);

    out.position = to_clip(world);
    @if(colored) out.color = in.color.rgb;
    @if(colored && tinted) out.color = tinted_ground(out.color, world, in.densities);
    @if(lit_by_vertex) out.color *= light::lambert(light::facing(normal), 1.0);
    @if(lit_by_pixel) out.facing = light::facing(normal);
    @if(cutout || blended) out.alpha = in.color.a;
    @if(textured) out.uv = in.uv;
    // The ground casts no shadow, so it needs no bias.
    @if(shadowed && ground) out.in_shadow_map = light::to_shadow_map(world);
    @elif(shadowed) out.in_shadow_map = light::to_shadow_map(world + light::shadow_bias(normal));
    @if(fading) out.fade = instance.fade;
    @if(bakes_normal) out.normal = normal;
    return out;
}

fn surface_at(in: Varyings, front_facing: bool) -> Surface {
    @if(may_mirror) let is_front = front_facing == (in.handedness > 0.0);
    @else let is_front = front_facing;
    @if(double_sided) let side = select(-1.0, 1.0, is_front);
    @else let side = 1.0;

    var surface: Surface;
    @if(colored) surface.color = vec4f(in.color, 1.0);
    @if(cutout || blended) surface.color.a = in.alpha;
    @if(lit_by_pixel) surface.facing = in.facing * side;
    @if(shadowed) surface.in_shadow_map = in.in_shadow_map;
    @if(fading) surface.fade = in.fade;
    @if(bakes_normal) surface.normal = in.normal * side;
    @if(textured) apply_maps(&surface, in.uv);
    // The rasterizer cannot tell the back of a triangle that a bone may have turned over.
    @if(may_mirror && !double_sided) if !is_front { discard; }
    return surface;
}
