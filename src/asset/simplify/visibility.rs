//! How much of each leaf can be seen, from all around.

use glam::{Vec2, Vec3, vec2, vec3};

const VIEWS: usize = 12;
const SIDE: usize = 96;

/// A sphere that holds a crown, with room for its leaves to grow.
pub struct Visibility {
    center: Vec3,
    radius: f32,
    /// How much of what is behind it a leaf hides.
    opacity: f32,
}

impl Visibility {
    pub fn new([low, high]: [Vec3; 2], opacity: f32) -> Self {
        Self { center: (low + high) / 2.0, radius: low.distance(high) * 0.55, opacity }
    }

    /// For each of `triangles`, the pixels that it shows in, over all views. They add up to the
    /// area of the silhouettes.
    pub fn shown(&self, triangles: &[[Vec3; 3]]) -> Vec<f32> {
        let mut shown = vec![0.0; triangles.len()];
        let mut order: Vec<(f32, usize)> = Vec::with_capacity(triangles.len());
        for view in 0..VIEWS {
            // Plants are seen from the side and from above.
            let (sin, cos) = libm::sincosf(2.4 * view as f32);
            let to_eye = vec3(sin, 1.2 * view as f32 / VIEWS as f32 - 0.2, cos).normalize();
            let (right, up) = to_eye.any_orthonormal_pair();
            let project = |point: Vec3| {
                let offset = point - self.center;
                (vec2(right.dot(offset), up.dot(offset)) / self.radius + 1.0) * (SIDE / 2) as f32
            };

            order.clear();
            order.extend(triangles.iter().map(|[a, b, c]| -to_eye.dot(a + b + c)).zip(0..));
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let mut clear = [1.0f32; SIDE * SIDE];
            for (_, triangle) in &order {
                for pixel in pixels(triangles[*triangle].map(project)) {
                    shown[*triangle] += clear[pixel] * self.opacity;
                    clear[pixel] *= 1.0 - self.opacity;
                }
            }
        }
        shown
    }
}

/// Those whose centres are in the triangle, whichever way it faces.
fn pixels([a, b, c]: [Vec2; 3]) -> impl Iterator<Item = usize> {
    let [low, high] = [a.min(b).min(c), a.max(b).max(c)]
        .map(|corner| corner.round().min(Vec2::splat(SIDE as f32)).as_usizevec2());
    let is_inside = move |(x, y): &(usize, usize)| {
        let point = vec2(*x as f32, *y as f32) + 0.5;
        let sides =
            [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(point - from) > 0.0);
        sides == [true; 3] || sides == [false; 3]
    };
    (low.y..high.y)
        .flat_map(move |y| (low.x..high.x).map(move |x| (x, y)))
        .filter(is_inside)
        .map(|(x, y)| y * SIDE + x)
}
