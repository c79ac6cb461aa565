import package::{geometry, instance::Instance, light::{lambert, sunlit}, surface::coverage};

struct Pixel {
    @location(0) color: vec4f,
    @if(writes_depth) @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(instance: Instance, in: geometry::Vertex) -> geometry::Varyings {
    return geometry::transform(instance, in);
}

@fragment
fn fragment(in: geometry::Varyings, @builtin(front_facing) front_facing: bool) -> Pixel {
    let surface = geometry::surface_at(in, front_facing);
    let alpha = coverage(surface, in.position.xy);
    var color = surface.color.rgb;
    @if(shadowed) color *= lambert(surface.facing, sunlit(surface.in_shadow_map));
    @elif(lit_by_pixel) color *= lambert(surface.facing, 1.0);

    @if(writes_depth) return Pixel(vec4f(color, alpha), surface.depth);
    @else return Pixel(vec4f(color, alpha));
}
