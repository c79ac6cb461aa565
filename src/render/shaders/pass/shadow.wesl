import package::{geometry, instance::Instance, surface::coverage};

@vertex
fn vertex(instance: Instance, in: geometry::Vertex) -> geometry::Varyings {
    return geometry::transform(instance, in);
}

@if(writes_depth) @fragment
fn fragment(in: geometry::Varyings, @builtin(front_facing) front_facing: bool) -> @builtin(frag_depth) f32 {
    let surface = geometry::surface_at(in, front_facing);
    coverage(surface, in.position.xy);
    return surface.depth;
}

@else @fragment
fn fragment(in: geometry::Varyings, @builtin(front_facing) front_facing: bool) {
    coverage(geometry::surface_at(in, front_facing), in.position.xy);
}
