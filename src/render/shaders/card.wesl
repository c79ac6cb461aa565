// What both kinds of card share.

import package::{constants::{BANDS, MOST_CORNERS, MOST_VIEWS}, instance::{Instance, to_model}};

struct Card {
    center: vec3f,
    // Of the sphere that a view's depth spans.
    radius: f32,
    // Views and cards are laid out in a space in which a flat or tall model is about round.
    card_from_model: mat3x3f,
    model_from_card: mat3x3f,
    views: u32,
    texels_per_unit: f32,
    // For each band of elevation, a card's corners from the centre.
    outlines: array<vec4f, BANDS * MOST_CORNERS>,
    // For each view, the rows that take a point of the model to its texture coordinates and depth.
    cells: array<mat3x4f, MOST_VIEWS>,
}

@group(2) @binding(0) var<uniform> card: Card;
@group(2) @binding(1) var atlas_sampler: sampler;
@group(2) @binding(2) var colors: texture_2d_array<f32>;
@group(2) @binding(3) var shapes: texture_2d_array<f32>;

// From the centre to a point of the world, in the card's space.
fn towards(instance: Instance, world: vec3f) -> vec3f {
    @if(stretched) return card.card_from_model * (to_model(instance, world) - card.center);
    @else return to_model(instance, world) - card.center;
}

fn model_from_card(v: vec3f) -> vec3f {
    @if(stretched) return card.model_from_card * v;
    @else return v;
}

// The way to the right for one who looks along `-outwards`.
fn rightwards(outwards: vec3f) -> vec3f {
    let horizontal = length(outwards.xz);
    return select(vec3f(1.0, 0.0, 0.0), vec3f(outwards.z, 0.0, -outwards.x) / horizontal, horizontal > 0.0);
}
