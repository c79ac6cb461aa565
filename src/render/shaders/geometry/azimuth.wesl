// An upright card that faces the eye, and shows views with their light baked in.

import package::{camera::{camera, to_clip}, constants::TAU, instance::{Instance, to_world}, surface::Surface};
import package::card::{atlas_sampler, card, colors, model_from_card, rightwards, towards};

struct Vertex {
    @builtin(vertex_index) index: u32,
}

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) view: u32,
    @if(mixes_views) @location(2) @interpolate(flat, either) share_of_next: f32,
    @if(fading) @location(3) @interpolate(flat, either) fade: f32,
}

fn transform(instance: Instance, in: Vertex) -> Varyings {
    let corner = card.outlines[in.index].xy;
    let offset = rightwards(towards(instance, camera.eye)) * corner.x + vec3f(0.0, corner.y, 0.0);
    let right = rightwards(towards(instance, camera.card_eye));
    let turn = (atan2(-right.z, right.x) / TAU + 1.0) * f32(card.views);

    var out: Varyings;
    out.position = to_clip(to_world(instance, card.center + model_from_card(offset)));
    out.uv = (vec4f(card.center + model_from_card(vec3f(corner, 0.0)), 1.0) * card.cells[0]).xy;
    @if(mixes_views) {
        out.view = u32(turn) % card.views;
        out.share_of_next = fract(turn);
    }
    @else out.view = u32(round(turn)) % card.views;
    @if(fading) out.fade = instance.fade;
    return out;
}

fn surface_at(in: Varyings, front_facing: bool) -> Surface {
    var surface: Surface;
    surface.color = textureSample(colors, atlas_sampler, in.uv, in.view);
    @if(mixes_views) {
        let next = select(in.view + 1u, 0u, in.view + 1u == card.views);
        surface.color = mix(surface.color, textureSample(colors, atlas_sampler, in.uv, next), in.share_of_next);
    }
    @if(fading) surface.fade = in.fade;
    return surface;
}
