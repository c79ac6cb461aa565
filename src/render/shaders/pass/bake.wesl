// One attribute of a surface, unlit, for an atlas.

import package::{geometry, instance::Instance, surface::coverage};

@vertex
fn vertex(instance: Instance, in: geometry::Vertex) -> geometry::Varyings {
    return geometry::transform(instance, in);
}

@fragment
fn fragment(in: geometry::Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let surface = geometry::surface_at(in, front_facing);
    @if(bakes_normal) let value = surface.normal * 0.5 + 0.5;
    @elif(bakes_depth) let value = vec3f(in.position.z);
    @else let value = surface.color.rgb;
    return vec4f(value, coverage(surface, in.position.xy));
}
