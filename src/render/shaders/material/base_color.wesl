import package::surface::Surface;

@group(1) @binding(0) var map: texture_2d<f32>;
@group(1) @binding(1) var map_sampler: sampler;

fn apply(surface: ptr<function, Surface>, uv: vec2f) {
    (*surface).color *= textureSample(map, map_sampler, uv);
}
