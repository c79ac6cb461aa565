//! The space that an impostor's views and cards are laid out in.
//!
//! A few views stand in for all others only if a model is about round. One that is not is stretched
//! until it is, and its cards are squeezed back. Rays stay straight, so the picture is the same.

use glam::{DMat3, DVec3, Mat3, Vec3, vec3};

use crate::asset::{Bounds, Level, bounding_box};

/// A model is flat if it is thinner than this share of both its length and its width.
const FLAT: f32 = 1.0 / 8.0;
/// It is tall if it is narrower than this share of its height.
const TALL: f32 = 0.45;
/// What a flat model is thickened to, as a share of its width, and a tall one widened to, as a share
/// of its height. More would leave too few views for the directions that they are mostly seen from.
const THICKNESS: f32 = 0.5;
const WIDTH: f32 = 0.6;
/// A plane has no thickness to stretch.
const MOST_STRETCH: f32 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CardSpace {
    /// Its origin, in the model's space.
    pub center: Vec3,
    /// It shortens no vector.
    pub card_from_model: Mat3,
}

impl CardSpace {
    pub fn plain(bounds: Bounds) -> Self {
        Self { center: Vec3::Y * bounds.middle(), card_from_model: Mat3::IDENTITY }
    }

    /// Widens a tall model, which keeps its tips near the middle plane of every view.
    pub fn widened(bounds: Bounds) -> Self {
        let width = 2.0 * bounds.radius / bounds.height();
        let stretch = if width < TALL { WIDTH / width } else { 1.0 };
        Self {
            card_from_model: Mat3::from_diagonal(vec3(stretch, 1.0, stretch)),
            ..Self::plain(bounds)
        }
    }

    /// Turns a flat model's front to +z, and thickens it. `None` if it is not flat.
    pub fn thickened(level: &Level) -> Option<Self> {
        let boxes = [Vec3::Y, thinnest_axis(level)].map(|normal| {
            let axes = axes_around(to_the_front(level, normal));
            let [low, high] = bounding_box(level.positions().map(|point| axes.transpose() * point));
            (axes, axes * low.midpoint(high), high - low)
        });
        let (axes, center, size) = boxes.into_iter().min_by(|a, b| a.2.z.total_cmp(&b.2.z))?;
        let width = size.x.min(size.y);
        (size.z < FLAT * width).then(|| {
            let stretch = (THICKNESS * width / size.z).min(MOST_STRETCH);
            let card_from_model = Mat3::from_diagonal(vec3(1.0, 1.0, stretch)) * axes.transpose();
            Self { center, card_from_model }
        })
    }

    /// Whether its +y is within 30° of the model's.
    pub fn is_upright(&self) -> bool {
        self.card_from_model.y_axis.y > 0.866
    }
}

/// The direction in which the vertices spread least.
fn thinnest_axis(level: &Level) -> Vec3 {
    let [low, high] = bounding_box(level.positions());
    let points = || level.positions().map(|point| ((point - low) / low.distance(high)).as_dvec3());
    let mean = points().sum::<DVec3>() / points().count() as f64;
    let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
    let spread: DMat3 = points().map(|point| outer(point - mean)).sum();
    // The least eigenvector of a matrix is the greatest of its inverse, which power iteration finds.
    let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
    let inverse = (spread / trace + DMat3::IDENTITY * 1e-9).inverse();
    let start = DVec3::new(0.3, 0.5, 0.7);
    let axis = (0..32).fold(start, |axis, _| (inverse * axis).normalize());
    axis.as_vec3().normalize_or(Vec3::Y)
}

/// `normal` or its opposite: the one that most of the surface faces, and else the upper.
fn to_the_front(level: &Level, normal: Vec3) -> Vec3 {
    let areas = || level.triangles().map(|[a, b, c]| (b - a).cross(c - a).dot(normal));
    let facing = areas().sum::<f32>() / areas().map(f32::abs).sum::<f32>();
    if facing + 0.1 * normal.y < 0.0 { -normal } else { normal }
}

/// Right, up and `normal`, with up as near to +y as it can be.
fn axes_around(normal: Vec3) -> Mat3 {
    let right =
        if normal.y.abs() > 0.99 { Vec3::X.reject_from(normal) } else { Vec3::Y.cross(normal) };
    let right = right.normalize();
    Mat3::from_cols(right, normal.cross(right), normal)
}
