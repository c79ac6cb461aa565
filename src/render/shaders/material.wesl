import package::surface::Surface;

fn apply_maps(surface: ptr<function, Surface>, uv: vec2f) {
    @if(base_color) package::material::base_color::apply(surface, uv);
}
