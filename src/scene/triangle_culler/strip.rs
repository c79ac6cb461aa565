//! A depth buffer over some columns of the picture, which errs only towards calling a triangle shown.

use std::ops::Range;

use glam::{BVec4A, Vec4, Vec4Swizzles, vec4};

/// Pixels are taken in squares of this side, one of which holds most triangles.
const BLOCK: usize = 4;
/// Adding it rounds a float, and leaves the whole number in its low bits.
const WHOLE: f32 = (1 << 23) as f32;

/// How far the GPU's idea of a corner may be from ours.
#[derive(Clone, Copy)]
pub struct RasterTolerance {
    pub pixels: f32,
    /// As a share of its depth.
    pub depth: f32,
}

pub struct Strip {
    columns: Range<usize>,
    /// The first and the last corner, as x, y, x, y.
    bounds: [Vec4; 2],
    /// Whatever covers a pixel is at least this near. A margin at the right and the top hides everything.
    depths: Vec<f32>,
}

impl Strip {
    pub fn new(columns: Range<usize>, height: usize) -> Self {
        let corner = |x: usize, y: usize| vec4(x as f32, y as f32, x as f32, y as f32);
        Self {
            bounds: [corner(columns.start, 0), corner(columns.end, height)],
            depths: vec![f32::INFINITY; (columns.len() + BLOCK) * (height + BLOCK)],
            columns,
        }
    }

    pub fn clear(&mut self) {
        let width = self.columns.len();
        for row in self.depths.chunks_mut(width + BLOCK).rev().skip(BLOCK) {
            row[..width].fill(0.0);
        }
    }

    pub fn meets(&self, [left, right]: [f32; 2]) -> bool {
        right + 1.0 > self.bounds[0].x && left < self.bounds[1].x
    }

    /// Whether a triangle may face the eye, and has a pixel in its box. It takes no branch.
    #[inline]
    pub fn may_cover(
        &self,
        corners: [Vec4; 3],
        tolerance: RasterTolerance,
        double_sided: bool,
    ) -> bool {
        let triangle = Triangle::new(corners, tolerance);
        let pixels = self.pixels(&triangle, tolerance);
        (double_sided | (triangle.area >= -triangle.slack)) & pixels.cmpne(pixels.zwxy()).all()
    }

    /// Left, bottom, and one past right and top, each with [`WHOLE`] added.
    #[inline]
    fn pixels(&self, Triangle { low, high, .. }: &Triangle, tolerance: RasterTolerance) -> Vec4 {
        let reach = vec4(low.x, low.y, high.x, high.y)
            + (vec4(-1.0, -1.0, 1.0, 1.0) * tolerance.pixels + 0.5);
        reach.max(self.bounds[0]).min(self.bounds[1]) + WHOLE
    }

    /// Whether a triangle may show. If it `hides`, it is added where it is sure to cover a pixel.
    #[inline]
    pub fn draw(
        &mut self,
        [a, b, c]: [Vec4; 3],
        tolerance: RasterTolerance,
        double_sided: bool,
        hides: bool,
    ) -> bool {
        let triangle @ Triangle { low, high, area, slack } = Triangle::new([a, b, c], tolerance);
        let pixels = self.pixels(&triangle, tolerance);
        let [left, bottom, right, top] =
            pixels.to_array().map(|at| (at.to_bits() - WHOLE.to_bits()) as usize);

        // A pixel that is covered only by rounding gets a depth from beyond the corners.
        let spread = 2.0 * slack * (high.z - low.z) / (area.abs() - slack / 2.0).max(1e-20)
            + tolerance.depth * high.z;
        let (nearest, farthest) =
            (Vec4::splat(high.z + spread), Vec4::splat(if hides { low.z - spread } else { 0.0 }));
        // Rounding can turn a sliver over, which triples the slack.
        let (side, outside) =
            if double_sided { (area.signum(), -3.0 * slack) } else { (1.0, -slack) };
        let origin = pixels - WHOLE;
        let (xs, ys) = (vec4(a.x, b.x, c.x, a.x) - origin.x, vec4(a.y, b.y, c.y, a.y) - origin.y);
        let (rises, runs) = ((ys.yzxy() - ys) * side, (xs.yzxy() - xs) * side);
        let at_origin = rises * xs - runs * ys;

        let (mut shown, stride) = (BVec4A::FALSE, self.columns.len() + BLOCK);
        let (mut column, mut row) = (0, 0);
        while bottom + row < top {
            let at_block = at_origin - rises * column as i32 as f32 + runs * row as i32 as f32;
            let mut edges =
                [0, 1, 2].map(|edge| at_block[edge] - rises[edge] * vec4(0.0, 1.0, 2.0, 3.0));
            let block = &mut self.depths
                [(bottom + row) * stride + left + column - self.columns.start..]
                [..(BLOCK - 1) * stride + BLOCK];
            for line in 0..BLOCK {
                let (inside, depths) =
                    (edges[0].min(edges[1]).min(edges[2]), &mut block[line * stride..][..BLOCK]);
                let known = Vec4::from_slice(depths);
                shown |= inside.cmpge(Vec4::splat(outside)) & known.cmple(nearest);
                known
                    .max(Vec4::select(inside.cmpgt(Vec4::splat(slack)), farthest, Vec4::ZERO))
                    .write_to_slice(depths);
                edges = [0, 1, 2].map(|edge| edges[edge] + runs[edge]);
            }
            (column, row) = if left + column + BLOCK < right {
                (column + BLOCK, row)
            } else {
                (0, row + BLOCK)
            };
        }
        shown.any()
    }
}

struct Triangle {
    low: Vec4,
    high: Vec4,
    /// Twice it, and negative from behind.
    area: f32,
    /// The most by which moving the corners changes that, or an edge's function at a pixel in the box.
    slack: f32,
}

impl Triangle {
    #[inline]
    fn new([a, b, c]: [Vec4; 3], tolerance: RasterTolerance) -> Self {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let (size, products) = (high - low, (b - a) * (c - a).yxxx());
        Self {
            low,
            high,
            area: products.x - products.y,
            slack: 2.0 * tolerance.pixels * (size.x + size.y + 4.0 * tolerance.pixels),
        }
    }
}
