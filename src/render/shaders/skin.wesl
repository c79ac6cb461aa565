import package::constants::{BONES_PER_VERTEX, DELTA_WIDTH, PALETTE_WIDTH};

@group(0) @binding(1) var palettes: texture_2d<f32>;
@group(2) @binding(0) var deltas: texture_2d<f32>;

fn palette_row(entry: u32, row: u32) -> vec4f {
    return textureLoad(palettes, vec2u(entry % PALETTE_WIDTH * 3u + row, entry / PALETTE_WIDTH), 0);
}

fn bone(entry: u32) -> mat3x4f {
    return mat3x4f(palette_row(entry, 0u), palette_row(entry, 1u), palette_row(entry, 2u));
}

// The rows of the matrix that moves a vertex.
fn blend(pose: u32, bones: vec4u, weights: vec4f) -> mat3x4f {
    var rows = bone(pose + bones.x) * weights.x;
    if BONES_PER_VERTEX > 1 { rows += bone(pose + bones.y) * weights.y; }
    if BONES_PER_VERTEX > 2 { rows += bone(pose + bones.z) * weights.z; }
    if BONES_PER_VERTEX > 3 { rows += bone(pose + bones.w) * weights.w; }
    return rows;
}

// The cofactors keep a normal true under a scale that is not the same along all axes.
fn transform_normal(rows: mat3x4f, normal: vec3f) -> vec3f {
    let moved = normal * mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    return moved * inverseSqrt(max(dot(moved, moved), 1e-30));
}

fn handedness(rows: mat3x4f) -> f32 {
    return select(1.0, -1.0, dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz)) < 0.0);
}

// How far a vertex's position and normal move. A body's weights run backwards from its first bone.
fn morph(pose: u32, span: vec2u) -> mat2x3f {
    var sum = mat2x3f();
    for (var index = span.x; index < span.y; index++) {
        let at = vec2u(index % DELTA_WIDTH * 2u, index / DELTA_WIDTH);
        let position = textureLoad(deltas, at, 0);
        let back = u32(position.w);
        let weight = palette_row(pose - 1u - back / 12u, 2u - back / 4u % 3u)[3u - back % 4u];
        sum += mat2x3f(position.xyz, textureLoad(deltas, at + vec2u(1u, 0u), 0).xyz) * weight;
    }
    return sum;
}
