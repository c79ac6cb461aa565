// A card that faces the eye from any side. Each pixel's ray is followed into the nearest views,
// whose colours, normals and depths give the surface that the mesh has there.

import package::{camera::{camera, to_clip}, light::{shadow_bias, to_shadow_map}, surface::Surface};
import package::card::{atlas_sampler, card, colors, model_from_card, rightwards, shapes, towards};
import package::constants::{BANDS, MOST_CORNERS, TAU, TO_SUN};
import package::instance::{Instance, direction_to_model, scale, to_world, vector_to_world};

// Sharper than one texel a pixel, since the mesh is not filtered either.
const MIP_BIAS = -1.0;

struct Vertex {
    @builtin(vertex_index) index: u32,
}

struct Varyings {
    @builtin(position) position: vec4f,
    // Where the ray meets a view's middle plane, and how far that moves for a unit of depth.
    @location(0) first: vec4f,
    @location(1) @interpolate(flat, either) views: vec3u,
    // The way to the sun in the model's space, and the mip.
    @location(2) @interpolate(flat, either) sun_and_mip: vec4f,
    @if(mixes_views) @location(3) second: vec4f,
    @if(mixes_views) @location(4) third: vec4f,
    @if(mixes_views) @location(5) @interpolate(flat, either) weights: vec3f,
    @if(fading) @location(6) @interpolate(flat, either) fade: f32,
    // The clip z and w of the ray at the middle plane, and what a unit of depth adds to them.
    @if(writes_depth) @location(7) clip: vec4f,
    @if(shadowed) @location(8) in_shadow_map: vec3f,
    @if(shadowed) @location(9) @interpolate(flat, either) deeper_in_shadow_map: vec3f,
}

// Where a direction lies on the grid of views.
fn on_grid(way: vec3f) -> vec2f {
    @if(upper_half) let up = max(way.y, 0.0);
    @else let up = abs(way.y);
    let plan = way.xz / max(abs(way.x) + up + abs(way.z), 1e-20);
    let folded = (1.0 - abs(plan.yx)) * select(vec2f(-1.0), vec2f(1.0), plan >= vec2f());
    @if(upper_half) let unit = vec2f(plan.x + plan.y, plan.x - plan.y);
    @else let unit = select(plan, folded, way.y < 0.0);
    return saturate(unit * 0.5 + 0.5) * f32(card.views - 1u);
}

struct Triangle {
    views: vec3u,
    weights: vec3f,
}

fn views_around(grid: vec2f) -> Triangle {
    let square = min(vec2u(grid), vec2u(card.views - 2u));
    // A square is cut along the diagonal that joins the nearer two of its views.
    let quadrant = vec2f(square) + 1.0 - f32(card.views) / 2.0;
    @if(upper_half) let is_mirrored = quadrant.x * quadrant.y < 0.0;
    @else let is_mirrored = quadrant.x * quadrant.y >= 0.0;
    let within = abs(grid - vec2f(square) - vec2f(f32(is_mirrored), 0.0));
    let columns = square.x + vec2u(u32(is_mirrored), u32(!is_mirrored));
    let between = select(columns.x + card.views, columns.y, within.x > within.y);
    let weights = vec3f(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y));
    return Triangle(square.y * card.views + vec3u(columns.x, between, columns.y + card.views), weights);
}

fn nearest_view(grid: vec2f) -> u32 {
    @if(upper_half) return u32(round(grid.y)) * card.views + u32(round(grid.x));
    @else {
        // The squares of a whole sphere are too large and skewed for rounding to find it.
        let around = views_around(grid);
        let of_first_two = select(around.views.x, around.views.y, around.weights.y > around.weights.x);
        return select(of_first_two, around.views.z, around.weights.z > max(around.weights.x, around.weights.y));
    }
}

struct Hit {
    uv_and_slope: vec4f,
    // How far along the ray it is.
    along: f32,
}

fn hit_middle_plane(view: u32, point: vec3f, ray: vec3f) -> Hit {
    let start = vec4f(point, 1.0) * card.cells[view];
    let way = vec4f(ray, 0.0) * card.cells[view];
    // A ray along the plane, or from behind it, is taken as a steep one.
    let rise = max(way.z, 0.1 / card.radius);
    let along = (0.5 - start.z) / rise;
    return Hit(vec4f(start.xy + way.xy * along, way.xy / rise), along);
}

fn transform(instance: Instance, in: Vertex) -> Varyings {
    let eye = towards(instance, camera.eye);
    let distance = max(length(eye), 1e-20);
    let outwards = eye / distance;
    let right = rightwards(outwards);
    let band = min(u32((asin(clamp(outwards.y, -1.0, 1.0)) * 2.0 / TAU + 0.5) * f32(BANDS)), BANDS - 1u);
    // What is nearer than the card looks larger.
    let corner = card.outlines[band * MOST_CORNERS + in.index].xy * (1.0 + 0.5 * min(card.radius / distance, 1.0));
    let offset = right * corner.x + cross(outwards, right) * corner.y;
    let point = card.center + model_from_card(offset);
    let ray = model_from_card((eye - offset) / distance);

    var out: Varyings;
    var along: f32;
    let grid = on_grid(towards(instance, camera.card_eye));
    @if(mixes_views) {
        let around = views_around(grid);
        out.views = around.views;
        out.weights = around.weights;
        let first = hit_middle_plane(out.views.x, point, ray);
        let second = hit_middle_plane(out.views.y, point, ray);
        let third = hit_middle_plane(out.views.z, point, ray);
        out.first = first.uv_and_slope;
        out.second = second.uv_and_slope;
        out.third = third.uv_and_slope;
        along = dot(out.weights, vec3f(first.along, second.along, third.along));
    }
    @else {
        out.views = vec3u(nearest_view(grid));
        let hit = hit_middle_plane(out.views.x, point, ray);
        out.first = hit.uv_and_slope;
        along = hit.along;
    }
    out.position = to_clip(to_world(instance, point));

    let pixels_per_unit = camera.pixels_per_unit * scale(instance) / max(to_clip(to_world(instance, card.center)).w, 1e-20);
    out.sun_and_mip = vec4f(direction_to_model(instance, TO_SUN), log2(card.texels_per_unit / pixels_per_unit) + MIP_BIAS);
    let middle = to_world(instance, point + ray * along);
    @if(fading) out.fade = instance.fade;
    @if(writes_depth) {
        let deeper = vector_to_world(instance, ray * 2.0 * card.radius);
        out.clip = vec4f(to_clip(middle).zw, (camera.clip_from_world * vec4f(deeper, 0.0)).zw);
    }
    @if(shadowed) {
        // A card casts its shadow from other views than it shows, so it is lifted clear of its own.
        @if(writes_depth) let radii = 0.08;
        @else let radii = 1.0;
        let lifted = middle + TO_SUN * card.radius * scale(instance) * radii + shadow_bias(vec3f());
        let deeper = vector_to_world(instance, model_from_card(outwards) * 2.0 * card.radius);
        out.in_shadow_map = to_shadow_map(lifted);
        out.deeper_in_shadow_map = to_shadow_map(lifted + deeper) - out.in_shadow_map;
    }
    return out;
}

// The colour and the shape that a ray meets in one view.
fn sample_view(view: u32, ray: vec4f, mip: f32) -> mat2x4f {
    var uv = ray.xy;
    @if(writes_depth) uv += ray.zw * (textureSampleLevel(shapes, atlas_sampler, uv, view, mip).w - 0.5);
    return mat2x4f(textureSampleLevel(colors, atlas_sampler, uv, view, mip), textureSampleLevel(shapes, atlas_sampler, uv, view, mip));
}

fn surface_at(in: Varyings, front_facing: bool) -> Surface {
    let mip = in.sun_and_mip.w;
    var found = sample_view(in.views.x, in.first, mip);
    @if(mixes_views) {
        found *= in.weights.x;
        found += sample_view(in.views.y, in.second, mip) * in.weights.y;
        found += sample_view(in.views.z, in.third, mip) * in.weights.z;
    }
    let normal = found[1].xyz * 2.0 - 1.0;

    var surface: Surface;
    surface.color = found[0];
    surface.facing = vec2f(normal.y, dot(normal, in.sun_and_mip.xyz));
    @if(fading) surface.fade = in.fade;
    @if(shadowed) surface.in_shadow_map = in.in_shadow_map;
    @if(writes_depth) {
        let depth = found[1].w - 0.5;
        let clip = in.clip.xy + in.clip.zw * depth;
        surface.depth = saturate(clip.x / clip.y);
        @if(shadowed) surface.in_shadow_map += in.deeper_in_shadow_map * depth;
    }
    return surface;
}
