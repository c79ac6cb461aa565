// A card that faces the eye from any side. Each pixel's ray is followed into the nearest views,
// whose colours, normals and depths give the surface that the mesh has there.

@group(1) @binding(3) var shapes: texture_2d_array<f32>;

// Sharper than one texel a pixel, since the mesh is not filtered either.
const MIP_BIAS = -1.0;

struct Corner {
    @builtin(position) position: vec4f,
    // Where the ray meets a view's middle plane, and how far that moves for a unit of depth.
    @location(0) first: vec4f,
    @location(1) @interpolate(flat, either) views: vec3u,
    // The way to the sun in the model's space, and the mip.
    @location(2) @interpolate(flat, either) sun_and_mip: vec4f,
#if BLENDED_VIEWS
    @location(3) second: vec4f,
    @location(4) third: vec4f,
    @location(5) @interpolate(flat, either) weights: vec3f,
#endif
#if FADING
    @location(6) @interpolate(flat, either) fade: f32,
#endif
#if DEEP
    // The clip z and w of the ray at the middle plane, and what a unit of depth adds to them.
    @location(7) clip: vec4f,
#endif
#if SHADOWED
    @location(8) in_shadow_map: vec3f,
    @location(9) @interpolate(flat, either) deeper_in_shadow_map: vec3f,
#endif
}

#if WRITES
struct Pixel {
#if COLORED
    @location(0) color: vec4f,
#endif
#if DEEP
    @builtin(frag_depth) depth: f32,
#endif
}
#endif

// Where a direction lies on the grid of views.
fn on_grid(direction: vec3f) -> vec2f {
    let way = vec3f(direction.x, select(direction.y, max(direction.y, 0.0), UPPER_HALF), direction.z);
    let flat = way.xz / max(abs(way.x) + abs(way.y) + abs(way.z), 1e-20);
    let folded = (1.0 - abs(flat.yx)) * select(vec2f(-1.0), vec2f(1.0), flat >= vec2f());
    let unit = select(select(flat, folded, way.y < 0.0), vec2f(flat.x + flat.y, flat.x - flat.y), UPPER_HALF);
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
    let is_mirrored = (quadrant.x * quadrant.y < 0.0) == UPPER_HALF;
    let within = abs(grid - vec2f(square) - vec2f(f32(is_mirrored), 0.0));
    let columns = square.x + vec2u(u32(is_mirrored), u32(!is_mirrored));
    let between = select(columns.x + card.views, columns.y, within.x > within.y);
    let weights = vec3f(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y));
    return Triangle(square.y * card.views + vec3u(columns.x, between, columns.y + card.views), weights);
}

fn nearest_view(grid: vec2f) -> u32 {
#if UPPER_HALF
    return u32(round(grid.y)) * card.views + u32(round(grid.x));
#else
    // The squares of a whole sphere are too large and skewed for rounding to find it.
    let around = views_around(grid);
    let of_first_two = select(around.views.x, around.views.y, around.weights.y > around.weights.x);
    return select(of_first_two, around.views.z, around.weights.z > max(around.weights.x, around.weights.y));
#endif
}

struct Meeting {
    uv_and_slope: vec4f,
    // How far along the ray it is.
    along: f32,
}

fn meet(view: u32, point: vec3f, ray: vec3f) -> Meeting {
    let start = vec4f(point, 1.0) * card.cells[view];
    let step = vec4f(ray, 0.0) * card.cells[view];
    // A ray along the plane, or from behind it, is taken as a steep one.
    let rise = max(step.z, 0.1 / card.radius);
    let along = (0.5 - start.z) / rise;
    return Meeting(vec4f(start.xy + step.xy * along, step.xy / rise), along);
}

@vertex
fn vertex(instance: Instance, @builtin(vertex_index) index: u32) -> Corner {
    let eye = towards(instance, camera.eye);
    let distance = max(length(eye), 1e-20);
    let outwards = eye / distance;
    let right = rightwards(outwards);
    let band = min(u32((asin(clamp(outwards.y, -1.0, 1.0)) * 2.0 / TAU + 0.5) * f32(BANDS)), BANDS - 1u);
    // What is nearer than the card looks larger.
    let corner = card.outlines[band * MOST_CORNERS + index].xy * (1.0 + 0.5 * min(card.radius / distance, 1.0));
    let offset = right * corner.x + cross(outwards, right) * corner.y;
    let point = card.center + model_from_card(offset);
    let ray = model_from_card((eye - offset) / distance);

    let grid = on_grid(towards(instance, camera.chooser));
    var out: Corner;
#if BLENDED_VIEWS
    let around = views_around(grid);
    out.views = around.views;
    out.weights = around.weights;
    let meetings = array(meet(out.views.x, point, ray), meet(out.views.y, point, ray), meet(out.views.z, point, ray));
    out.first = meetings[0].uv_and_slope;
    out.second = meetings[1].uv_and_slope;
    out.third = meetings[2].uv_and_slope;
    let along = dot(out.weights, vec3f(meetings[0].along, meetings[1].along, meetings[2].along));
#else
    out.views = vec3u(nearest_view(grid));
    let meeting = meet(out.views.x, point, ray);
    out.first = meeting.uv_and_slope;
    let along = meeting.along;
#endif
    out.position = in_clip(in_world(instance, point));

    let pixels = camera.pixels * instance.position_and_scale.w / max(in_clip(in_world(instance, card.center)).w, 1e-20);
    out.sun_and_mip = vec4f(turned(TO_SUN, instance.yaw * vec2f(-1.0, 1.0)), log2(card.texels_per_unit / pixels) + MIP_BIAS);
    let middle = in_world(instance, point + ray * along);
    let deeper = world_from_model(instance, ray * 2.0 * card.radius);
#if FADING
    out.fade = instance.fade;
#endif
#if DEEP
    out.clip = vec4f(in_clip(middle).zw, (camera.clip_from_world * vec4f(deeper, 0.0)).zw);
#endif
#if SHADOWED
    // A card casts its shadow from other views than it shows, so it is lifted clear of its own.
    let lifted = middle + TO_SUN * card.radius * instance.position_and_scale.w * select(1.0, 0.08, DEEP);
    out.in_shadow_map = in_shadow_map(lifted, vec3f());
    let deeper_from_center = world_from_model(instance, model_from_card(outwards) * 2.0 * card.radius);
    out.deeper_in_shadow_map = in_shadow_map(lifted + deeper_from_center, vec3f()) - out.in_shadow_map;
#endif
    return out;
}

// The colour and the shape that a ray meets in one view.
fn look(view: u32, ray: vec4f, mip: f32) -> mat2x4f {
    var uv = ray.xy;
#if DEEP
    uv += ray.zw * (textureSampleLevel(shapes, filtering, uv, view, mip).w - 0.5);
#endif
    return mat2x4f(textureSampleLevel(colors, filtering, uv, view, mip), textureSampleLevel(shapes, filtering, uv, view, mip));
}

@fragment
#if WRITES
fn fragment(in: Corner) -> Pixel {
    var out: Pixel;
#else
fn fragment(in: Corner) {
#endif
    let mip = in.sun_and_mip.w;
    var found = look(in.views.x, in.first, mip);
#if BLENDED_VIEWS
    found = found * in.weights.x + look(in.views.y, in.second, mip) * in.weights.y + look(in.views.z, in.third, mip) * in.weights.z;
#endif
    var covered = coverage(found[0].a);
#if FADING
    covered = select(covered, 0.0, is_faded_out(in.position.xy, in.fade));
#endif
    if covered == 0.0 {
        discard;
    }
    let depth = select(0.0, found[1].w - 0.5, DEEP);
#if DEEP
    let clip = in.clip.xy + in.clip.zw * depth;
    out.depth = saturate(clip.x / clip.y);
#endif
#if COLORED
    var sun = 1.0;
#if SHADOWED
    sun = sunlit(in.in_shadow_map + in.deeper_in_shadow_map * depth);
#endif
    let normal = found[1].xyz * 2.0 - 1.0;
    out.color = vec4f(found[0].rgb * select(vec3f(1.0), light(vec2f(normal.y, dot(normal, in.sun_and_mip.xyz)), sun), LIT), covered);
#endif
#if WRITES
    return out;
#endif
}
