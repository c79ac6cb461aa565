//! Edge collapse, by meshoptimizer, over all surfaces of a mesh at once. That spends the
//! triangles where they matter most, and opens no cracks between materials.

use std::ops::Range;

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::{Surface, TOLERANCE};
use crate::asset::mesh::{area_normal, longest_side};
use crate::asset::{Mesh, Vertex};

/// How much each attribute counts beside position.
const NORMAL_WEIGHT: f32 = 0.25;
const COLOR_WEIGHT: f32 = 0.5;
const UV_WEIGHT: f32 = 0.25;
/// The most that a level may stray, as a share of the mesh's size.
const ERROR_LIMIT: f32 = 0.25;

/// The surfaces as one mesh.
pub struct MergedMesh {
    pub mesh: Mesh,
    /// Each surface's vertices.
    pub spans: Vec<Range<u32>>,
    /// For each vertex, the first one at the same position.
    pub welded: Vec<u32>,
    /// For each surface, what makes its texture coordinates as large as its shape, or 0.
    uv_scales: Vec<f32>,
    poses: Vec<[Vec3; 2]>,
    pose_weight: f32,
    charts: Vec<u64>,
    size: f32,
    see_through: Vec<bool>,
}

impl MergedMesh {
    pub fn new(surfaces: &[Surface<'_>], pose_weight: f32) -> Self {
        let mut mesh = Mesh::default();
        let (mut spans, mut poses, mut charts) = (Vec::new(), Vec::new(), Vec::new());
        let is_posed = surfaces.iter().any(|surface| !surface.poses.is_empty());
        for surface in surfaces {
            let start = mesh.vertices.len() as u32;
            mesh.append(surface.mesh);
            spans.push(start..mesh.vertices.len() as u32);
            if is_posed {
                let at_rest = surface.mesh.positions().skip(surface.poses.len());
                poses.extend(surface.poses);
                poses.extend(at_rest.map(|position| [position; 2]));
            }
            charts.extend(surface.charts);
            charts.resize(mesh.vertices.len(), 0);
        }
        let size = longest_side(mesh.positions()).max(f32::MIN_POSITIVE);
        let positions =
            VertexDataAdapter::new(bytemuck::cast_slice(&mesh.vertices), size_of::<Vertex>(), 0)
                .expect("whole vertices");
        let welded = meshopt::generate_position_remap(&positions);
        let uv_scales = surfaces
            .iter()
            .map(|surface| if surface.textured { uv_scale(surface.mesh, size) } else { 0.0 })
            .collect();
        let see_through = surfaces.iter().map(|surface| surface.see_through).collect();
        Self { mesh, spans, welded, uv_scales, poses, pose_weight, charts, size, see_through }
    }

    pub fn surface_of(&self, vertex: u32) -> usize {
        self.spans.partition_point(|span| span.end <= vertex)
    }

    pub fn is_see_through(&self, vertex: u32) -> bool {
        self.see_through[self.surface_of(vertex)]
    }

    /// Reduces `indices` to `target` triangles, or as near as it can. It moves `vertices`.
    pub fn reduce(&self, vertices: &mut Vec<Vertex>, indices: &[u32], target: usize) -> Vec<u32> {
        let miss = |indices: &[u32]| (indices.len() / 3).abs_diff(target) as f64;
        let limit = ERROR_LIMIT * self.size;
        let attempt = |options, keep_seams| {
            let mut moved = vertices.clone();
            let reduced = self.collapse(&mut moved, indices, target, limit, options, keep_seams);
            (moved, reduced)
        };
        let (mut moved, mut reduced) = attempt(SimplifyOptions::Prune, true);
        // Loose parts go whole and can overshoot; the seams of textures can hold a mesh back.
        for (options, keep_seams) in
            [(SimplifyOptions::None, true), (SimplifyOptions::Prune, false)]
        {
            if miss(&reduced) <= (target as f64 * TOLERANCE / 2.0).max(1.0) {
                break;
            }
            let (other_moved, other) = attempt(options, keep_seams);
            if miss(&other) < miss(&reduced) {
                (moved, reduced) = (other_moved, other);
            }
        }
        *vertices = moved;
        reduced
    }

    /// Stops at `target` triangles or at an error of `limit`, in the mesh's units.
    pub fn collapse(
        &self,
        vertices: &mut [Vertex],
        indices: &[u32],
        target: usize,
        limit: f32,
        options: SimplifyOptions,
        keep_seams: bool,
    ) -> Vec<u32> {
        let mut indices = indices.to_vec();
        if indices.len() / 3 <= target {
            return indices;
        }
        let weights = self.weights();
        let mut positions: Vec<[f32; 3]> =
            vertices.iter().map(|vertex| vertex.position.into()).collect();
        let mut attributes = Vec::with_capacity(vertices.len() * weights.len());
        for (index, (vertex, uv_scale)) in vertices.iter().zip(self.uv_scale_of_each()).enumerate()
        {
            attributes.extend(vertex.normal.to_array());
            attributes.extend(vertex.color.to_array());
            attributes.extend((vertex.uv * uv_scale).to_array());
            for posed in self.poses.get(index).into_iter().flatten() {
                attributes.extend((posed / self.size).to_array());
            }
        }
        let mut options = options | SimplifyOptions::Permissive | SimplifyOptions::ErrorClamped;
        options.set(SimplifyOptions::RegularizeLight, !self.poses.is_empty());
        let (stride, flags) = (size_of_val(weights.as_slice()), self.protection(keep_seams));
        let count = meshopt::simplify_with_update(
            &mut indices,
            &mut positions,
            &mut attributes,
            &weights,
            stride,
            Some(&flags),
            target * 3,
            limit / self.size,
            options,
            None,
        );
        indices.truncate(count);

        let updates = positions
            .into_iter()
            .zip(attributes.chunks(weights.len()))
            .zip(self.uv_scale_of_each());
        for (vertex, ((position, values), uv_scale)) in vertices.iter_mut().zip(updates) {
            // Attributes of absurd size can leave the solver with no answer.
            if !position.iter().chain(values).all(|value| value.is_finite()) {
                continue;
            }
            vertex.position = position.into();
            vertex.normal = Vec3::from_slice(values).normalize_or(vertex.normal);
            vertex.color =
                Vec3::from_slice(&values[3..]).clamp(Vec3::ZERO, vertex.color.max(Vec3::ONE));
            if uv_scale > 0.0 {
                vertex.uv = Vec2::from_slice(&values[6..]) / uv_scale;
            }
        }
        indices
    }

    fn uv_scale_of_each(&self) -> impl Iterator<Item = f32> {
        self.spans
            .iter()
            .zip(&self.uv_scales)
            .flat_map(|(span, scale)| std::iter::repeat_n(*scale, span.len()))
    }

    /// An attribute that never varies gets no weight, which saves its time and memory.
    fn weights(&self) -> Vec<f32> {
        let if_varied = |weight, value: fn(&Vertex) -> Vec3| {
            let mut pairs = self.mesh.vertices.windows(2);
            if pairs.any(|pair| value(&pair[0]) != value(&pair[1])) { weight } else { 0.0 }
        };
        let is_textured = self.uv_scales.iter().any(|scale| *scale > 0.0);
        let mut weights = vec![if_varied(NORMAL_WEIGHT, |vertex| vertex.normal); 3];
        weights.extend([if_varied(COLOR_WEIGHT, |vertex| vertex.color); 3]);
        weights.extend([if is_textured { UV_WEIGHT } else { 0.0 }; 2]);
        if !self.poses.is_empty() {
            weights.extend([self.pose_weight; 6]);
        }
        weights
    }

    /// Marks the borders between surfaces, and if `keep_seams`, those between a texture's pieces.
    fn protection(&self, keep_seams: bool) -> Vec<SimplifyVertex> {
        let flags = (0..).zip(&self.welded).map(|(index, &first)| {
            let differs = |surface: usize| {
                let [ours, theirs] = [index, first].map(|at| at as usize);
                let uv_differs = self.uv_scales[surface] > 0.0
                    && self.mesh.vertices[ours].uv != self.mesh.vertices[theirs].uv;
                surface != self.surface_of(first)
                    || keep_seams && (uv_differs || self.charts[ours] != self.charts[theirs])
            };
            if index != first && differs(self.surface_of(index)) {
                SimplifyVertex::Protect
            } else {
                SimplifyVertex::None
            }
        });
        flags.collect()
    }
}

fn uv_scale(mesh: &Mesh, size: f32) -> f32 {
    let mut flat = mesh.clone();
    flat.vertices.iter_mut().for_each(|vertex| vertex.position = vertex.uv.extend(0.0));
    let area = |mesh: &Mesh| {
        mesh.triangles().map(|triangle| f64::from(area_normal(triangle).length())).sum::<f64>()
    };

    // A palette's coordinates have next to no area, which would make them count for everything.
    let scale =
        ((area(mesh) / area(&flat)).sqrt() as f32 / size).min(4.0 / longest_side(flat.positions()));
    if scale.is_finite() { scale } else { 0.0 }
}
