//! Loose leaves cannot be collapsed without vanishing. The least visible are removed instead, and
//! the rest grow until the crown hides as much as it did. This follows Cook, Halstead, Planck and
//! Ryu, "Stochastic Simplification of Aggregate Detail".

use glam::Vec3;
use meshopt::SimplifyOptions;

use super::collapse::MergedMesh;
use super::visibility::Visibility;
use crate::asset::Vertex;
use crate::asset::mesh::{area_normal, bounding_box};

const MOST_LEAF_TRIANGLES: usize = 64;
/// The share of a leaf's area that faces one way or its opposite. A tube has 0.64.
const FLATNESS: f32 = 0.7;
/// A surface is foliage if it has this many leaves, and they are this share of its triangles.
const FEWEST_LEAVES: usize = 16;
const LEAF_SHARE: f64 = 0.5;
/// How far collapsing may bend a leaf, as a share of its length.
const BEND: f32 = 0.05;
/// Fewer leaves than this share would have to grow into blobs.
const FEWEST_KEPT: f64 = 0.03;

/// How much of what is behind it a card with a cut-out texture is taken to hide.
const CARD_OPACITY: f32 = 0.4;
/// A leaf's chance to stay is its visibility to this power.
const BIAS: i32 = 4;
const MOST_GROWTH: f32 = 40.0;

type Triangle = [u32; 3];

/// Disjoint sets, as the parent of each element. A set's root is its own parent.
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The root of the element's set. It halves the path there on its way.
    fn find(&mut self, mut element: u32) -> u32 {
        while self.0[element as usize] != element {
            let grandparent = self.0[self.0[element as usize] as usize];
            self.0[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    fn union(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// The triangles in pieces that share no position.
fn pieces(merged: &MergedMesh, indices: &[u32]) -> Vec<Vec<Triangle>> {
    let mut sets = UnionFind::new(merged.welded.len());
    let (triangles, _) = indices.as_chunks::<3>();
    for corners in triangles {
        let [a, b, c] = corners.map(|corner| merged.welded[corner as usize]);
        sets.union(a, b);
        sets.union(a, c);
    }
    let mut numbers = vec![usize::MAX; merged.welded.len()];
    let mut pieces: Vec<Vec<Triangle>> = Vec::new();
    for triangle in triangles {
        let number = &mut numbers[sets.find(merged.welded[triangle[0] as usize]) as usize];
        if *number == usize::MAX {
            *number = pieces.len();
            pieces.push(Vec::new());
        }
        pieces[*number].push(*triangle);
    }
    pieces
}

/// The indices of the leaves, and of all else.
pub fn split(merged: &MergedMesh) -> (Vec<u32>, Vec<u32>) {
    let pieces = pieces(merged, &merged.mesh.indices);
    let is_leaf = |piece: &[Triangle]| {
        piece.len() <= MOST_LEAF_TRIANGLES && Leaf::new(&merged.mesh.vertices, piece).is_flat
    };
    // For each surface: its leaves, their triangles, and all its triangles.
    let mut counts = vec![[0; 3]; merged.spans.len()];
    for piece in &pieces {
        let [leaves, leaf_triangles, triangles] = &mut counts[merged.surface_of(piece[0][0])];
        *triangles += piece.len();
        if is_leaf(piece) {
            *leaves += 1;
            *leaf_triangles += piece.len();
        }
    }
    let (mut foliage, mut solid) = (Vec::new(), Vec::new());
    for piece in &pieces {
        let [leaves, leaf_triangles, triangles] = counts[merged.surface_of(piece[0][0])];
        let is_foliage =
            leaves >= FEWEST_LEAVES && leaf_triangles as f64 >= triangles as f64 * LEAF_SHARE;
        let list = if is_foliage && is_leaf(piece) { &mut foliage } else { &mut solid };
        list.extend(piece.as_flattened());
    }
    (foliage, solid)
}

struct Leaf<'a> {
    triangles: &'a [Triangle],
    center: Vec3,
    /// From the centre to the farthest corner.
    reach: Vec3,
    is_flat: bool,
}

impl<'a> Leaf<'a> {
    fn new(vertices: &[Vertex], triangles: &'a [Triangle]) -> Self {
        let corners = || {
            triangles.iter().map(|corners| corners.map(|corner| vertices[corner as usize].position))
        };
        let longer = |a: Vec3, b: Vec3| if b.length_squared() > a.length_squared() { b } else { a };
        let center = corners().flatten().sum::<Vec3>() / (3 * triangles.len()) as f32;
        let facing = corners().map(area_normal).fold(Vec3::ZERO, longer).normalize_or_zero();
        let area: f32 = corners().map(|triangle| area_normal(triangle).length()).sum();
        let facing_area: f32 =
            corners().map(|triangle| area_normal(triangle).dot(facing).abs()).sum();
        let reach = corners().flatten().map(|corner| corner - center).fold(Vec3::ZERO, longer);
        Self { triangles, center, reach, is_flat: facing_area > FLATNESS * area }
    }

    /// A transform that gives the leaf `growth` times its area, with no more than `longest` from its centre to
    /// its tip unless it had that before.
    fn enlargement(&self, growth: f32, longest: f32) -> impl Fn(Vec3) -> Vec3 + use<> {
        let along = growth.sqrt().min((longest / self.reach.length()).max(1.0));
        let (center, axis) = (self.center, self.reach.normalize_or(Vec3::X));
        move |position| {
            let lengthwise = (position - center).project_onto_normalized(axis);
            center + lengthwise * along + (position - center - lengthwise) * (growth / along)
        }
    }

    fn vertices(&self) -> Vec<usize> {
        let mut vertices: Vec<usize> =
            self.triangles.as_flattened().iter().map(|index| *index as usize).collect();
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }
}

/// Reduces the leaves at `indices` to about `target` triangles. It moves `vertices`.
pub fn thin(
    merged: &MergedMesh,
    vertices: &mut [Vertex],
    indices: &[u32],
    target: usize,
) -> Vec<u32> {
    if indices.len() / 3 <= target {
        return indices.to_vec();
    }
    let crown = bounding_box(indices.iter().map(|index| vertices[*index as usize].position));
    let visibility =
        Visibility::new(crown, if merged.is_see_through(indices[0]) { CARD_OPACITY } else { 1.0 });
    let silhouette: f32 = visibility.shown(&corners(vertices, indices.as_chunks().0)).iter().sum();

    // A leaf of many triangles gives some of them up before any leaf goes.
    let mut leaves = pieces(merged, indices);
    if leaves.len() * 2 < indices.len() / 3 {
        let lengths = leaves.iter().map(|piece| 2.0 * Leaf::new(vertices, piece).reach.length());
        let limit = BEND * (lengths.sum::<f32>() / leaves.len() as f32);
        let collapsed =
            merged.collapse(vertices, indices, target, limit, SimplifyOptions::None, true);
        leaves = pieces(merged, &collapsed);
    }
    let kept = choose(vertices, &leaves, target, &visibility, crown);

    // No leaf grows longer than its crown, so blades of grass only widen.
    let grown = |leaf: &Leaf<'_>, growth| {
        leaf.enlargement(growth, (crown[1] - crown[0]).max_element() / 2.0)
    };
    let covers_enough = |growth: f32| {
        let triangles = kept.iter().flat_map(|leaf| {
            corners(vertices, leaf.triangles)
                .into_iter()
                .map(move |corners| corners.map(grown(leaf, growth)))
        });
        visibility.shown(&Vec::from_iter(triangles)).iter().sum::<f32>() >= silhouette
    };
    let [mut least, mut most] = [1.0, MOST_GROWTH];
    for _ in 0..8 {
        let middle = f32::sqrt(least * most);
        if covers_enough(middle) { most = middle } else { least = middle }
    }
    for leaf in &kept {
        let grow = grown(leaf, least);
        for at in leaf.vertices() {
            vertices[at].position = grow(vertices[at].position);
        }
    }
    kept.iter().flat_map(|leaf| leaf.triangles.as_flattened()).copied().collect()
}

fn corners(vertices: &[Vertex], triangles: &[Triangle]) -> Vec<[Vec3; 3]> {
    triangles
        .iter()
        .map(|corners| corners.map(|corner| vertices[corner as usize].position))
        .collect()
}

/// Takes leaves along a space-filling curve, so that no part of the crown goes bare, and the
/// more often the more of them is seen.
fn choose<'a>(
    vertices: &[Vertex],
    pieces: &'a [Vec<Triangle>],
    target: usize,
    visibility: &Visibility,
    [low, high]: [Vec3; 2],
) -> Vec<Leaf<'a>> {
    let mut shown = visibility.shown(&corners(vertices, &pieces.concat())).into_iter();
    let weigh = |piece: &'a Vec<Triangle>| {
        // One more pixel each keeps a leaf too small to hit any from counting for nothing.
        let pixels = shown.by_ref().take(piece.len()).sum::<f32>() + 1.0;
        (f64::from(pixels / piece.len() as f32).powi(BIAS), Leaf::new(vertices, piece))
    };
    let mut leaves: Vec<(f64, Leaf<'a>)> = pieces.iter().map(weigh).collect();
    leaves.sort_by_cached_key(|(_, leaf)| {
        let cell =
            ((leaf.center - low) / (high - low).max_element() * 1023.0).as_uvec3().to_array();
        // Its Morton code.
        (0..30).fold(0, |code, bit| code | (cell[bit % 3] >> (bit / 3) & 1) << bit)
    });

    let expected = |scale: f64| {
        leaves
            .iter()
            .map(|(weight, leaf)| (weight * scale).min(1.0) * leaf.triangles.len() as f64)
            .sum::<f64>()
    };
    let total = expected(f64::INFINITY);
    let wanted = (target as f64).max(total * FEWEST_KEPT.max(4.0 / leaves.len() as f64));
    let [mut least, mut most] = [1e-60, 1e30];
    for _ in 0..32 {
        let middle = f64::sqrt(least * most);
        if expected(middle) >= wanted { most = middle } else { least = middle }
    }
    let mut owed = 0.0;
    leaves.retain(|(weight, leaf)| {
        let triangles = leaf.triangles.len() as f64;
        owed += triangles * (weight * most).min(1.0);
        let is_kept = owed >= triangles / 2.0;
        owed -= if is_kept { triangles } else { 0.0 };
        is_kept
    });
    leaves.into_iter().map(|(_, leaf)| leaf).collect()
}
