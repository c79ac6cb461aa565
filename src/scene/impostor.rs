//! The views that an impostor is baked from, and the cards that show them.

mod space;

use std::f32::consts::{PI, TAU};

use glam::camera::rh::{proj::directx, view};
use glam::{Affine3A, Mat3, Mat4, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, vec2, vec3};

use super::View;
use crate::asset::rig::Skinning;
use crate::asset::{Bounds, Level, Model};
use crate::experiment::{self, Layout};
use space::CardSpace;

/// Clear texels on each side of a cell, so that no silhouette is cut off.
const BORDER: f32 = 1.5;
/// How many rings stand in for the model when its outlines are fitted.
const RINGS: usize = 48;
/// An outline starts with this many sides, and gives up those that save the least.
const SIDES: usize = 48;
/// For filtering, and for views that are a little off.
const OUTLINE_MARGIN: f32 = 1.03;
/// The longest side of an atlas whose grid we choose.
const LONGEST_SIDE: u32 = 4096;
const GRID_IN_PLACE_OF_AZIMUTH: u32 = 7;
const LARGEST_ODD_GRID: u32 = (experiment::MOST_VIEWS.isqrt() - 1) | 1;

#[derive(Clone, Debug, PartialEq)]
pub struct Impostor {
    pub layout: Layout,
    /// In all for the azimuth layout, and along each side of the grid for the others.
    pub views: u32,
    pub cell: u32,
    pub from_level: u8,
    pub blend: bool,
    pub depth: bool,
    pub filter: bool,
    /// The model's, with the border.
    pub bounds: Bounds,
    /// A card's corners in the card's space, counter-clockwise, for each band of elevation
    /// from straight below to straight above. An azimuth card has one.
    pub outlines: Vec<Vec<Vec2>>,
    space: CardSpace,
    /// Around the model in that space, with the border.
    card_bounds: Bounds,
    /// The radius and the height, in that space, of circles that hold the model between them.
    rings: Vec<Vec2>,
}

impl Impostor {
    pub const BANDS: usize = 18;
    pub const MOST_CORNERS: usize = 6;

    /// It gets other views than `spec` asks for where those could not show the model.
    pub fn new(model: &Model, spec: &experiment::Impostor, from_level: u8) -> Self {
        let at_rest = model.rig.as_ref().map(|_| model.at_rest());
        let level = &at_rest.as_ref().unwrap_or(model).levels[0];
        let mut spec = *spec;
        let space = match CardSpace::thickened(level) {
            Some(space) => space,
            None if spec.layout == Layout::Octahedral => CardSpace::widened(model.bounds),
            None => CardSpace::plain(model.bounds),
        };
        // A model that lies shows its face to no view on the horizon, and its underside to no upper half.
        if !space.is_upright() {
            if spec.layout == Layout::Azimuth {
                spec.views = GRID_IN_PLACE_OF_AZIMUTH;
            }
            spec.layout = Layout::Octahedral;
        }
        // Only with an odd side does this grid have views on the horizon. Without them, an eye just
        // above it is shown a view from below, and the card tears.
        if spec.layout == Layout::Octahedral {
            spec.views = (spec.views | 1).min(LARGEST_ODD_GRID);
            spec.cell = spec.cell.min(LONGEST_SIDE / spec.views);
        }
        Self { from_level, ..Self::in_space(model.bounds, level, &spec, space) }
    }

    /// With the very views of `spec`, whatever the shape of the model, which must be at rest.
    pub fn unstretched(model: &Model, spec: &experiment::Impostor) -> Self {
        Self::in_space(model.bounds, &model.levels[0], spec, CardSpace::plain(model.bounds))
    }

    fn in_space(
        bounds: Bounds,
        level: &Level,
        spec: &experiment::Impostor,
        space: CardSpace,
    ) -> Self {
        let &experiment::Impostor { layout, views, cell, blend, trim, filter, .. } = spec;
        let growth = cell as f32 / (cell as f32 - 2.0 * BORDER);
        let points =
            || level.positions().map(|point| space.card_from_model * (point - space.center));
        let (card_bounds, rings) = if space == CardSpace::plain(bounds) {
            (bounds, rings(level.positions(), bounds, growth))
        } else {
            let card_bounds = Bounds::around(points());
            (card_bounds, rings(points(), card_bounds, growth))
        };
        let mut impostor = Self {
            layout,
            views,
            cell,
            from_level: 0,
            blend,
            filter,
            depth: spec.depth && layout != Layout::Azimuth,
            bounds: bounds.grown(growth),
            outlines: Vec::new(),
            space,
            card_bounds: card_bounds.grown(growth),
            rings,
        };
        let (x, y) = (impostor.card_bounds.radius, impostor.card_bounds.height() / 2.0);
        let band = |band: usize| {
            [0.0, 0.5, 1.0].map(|at| PI * ((band as f32 + at) / Self::BANDS as f32 - 0.5))
        };
        impostor.outlines = match (layout, trim) {
            (Layout::Azimuth, false) => {
                vec![vec![vec2(x, y), vec2(-x, y), vec2(-x, -y), vec2(x, -y)]]
            }
            (Layout::Azimuth, true) => vec![impostor.outline(&[0.0], true)],
            _ => (0..Self::BANDS).map(|at| impostor.outline(&band(at), trim)).collect(),
        };
        impostor
    }

    /// Whether its atlas holds plain colours, normals and depth, in place of lit colours.
    pub fn is_relit(&self) -> bool {
        self.layout != Layout::Azimuth
    }

    /// The columns and rows of its views.
    pub fn grid(&self) -> [u32; 2] {
        [self.views, if self.is_relit() { self.views } else { 1 }]
    }

    pub fn view_count(&self) -> u32 {
        self.grid().iter().product()
    }

    pub fn center(&self) -> Vec3 {
        self.space.center
    }

    /// Takes a vector into the space in which views and cards are laid out, about the centre.
    pub fn card_from_model(&self) -> Mat3 {
        self.space.card_from_model
    }

    pub fn model_from_card(&self) -> Mat3 {
        self.space.card_from_model.inverse()
    }

    /// Across a view, for a unit of the card's space.
    pub fn texels_per_unit(&self) -> f32 {
        self.cell as f32 / (2.0 * self.card_bounds.radius)
    }

    pub fn is_stretched(&self) -> bool {
        self.space.card_from_model != Mat3::IDENTITY
    }

    /// Of the sphere about the centre that a view's depth spans.
    pub fn radius(&self) -> f32 {
        self.rings.iter().map(|ring| ring.length()).fold(0.0, f32::max)
    }

    /// How far from the centre a corner of a card gets.
    pub(super) fn outline_radius(&self) -> f32 {
        let corner = self.outlines.iter().flatten().map(|at| at.length()).fold(0.0, f32::max);
        // A relit card grows by up to half as the eye comes near.
        if self.is_relit() { 1.5 * corner } else { corner }
    }

    /// From the centre towards the camera of a view, in the model's space.
    pub fn direction(&self, index: u32) -> Vec3 {
        let direction = self.card_direction(index);
        if self.is_stretched() {
            (self.model_from_card() * direction).normalize()
        } else {
            direction
        }
    }

    /// The view that faces the card's +z most squarely.
    pub fn front_view(&self) -> u32 {
        let facing = |index: &u32| self.card_direction(*index).z;
        (0..self.view_count()).max_by(|a, b| facing(a).total_cmp(&facing(b))).unwrap_or(0)
    }

    /// A view's direction in the card's space.
    ///
    /// Azimuth views start at +z and go on counter-clockwise seen from above. The others are the
    /// points of a grid, row by row, that is folded onto an octahedron or onto its upper half.
    fn card_direction(&self, index: u32) -> Vec3 {
        if self.layout == Layout::Azimuth {
            let (sin, cos) = libm::sincosf(TAU * index as f32 / self.views as f32);
            return vec3(sin, 0.0, cos);
        }
        let cell = vec2((index % self.views) as f32, (index / self.views) as f32);
        let mut flat = cell / (self.views - 1) as f32 * 2.0 - 1.0;
        if self.layout == Layout::HemiOctahedral {
            flat = vec2(flat.x + flat.y, flat.x - flat.y) / 2.0;
        }
        let y = 1.0 - flat.abs().element_sum();
        let flat = if y < 0.0 { (1.0 - flat.yx().abs()) * flat.signum() } else { flat };
        vec3(flat.x, y, flat.y).normalize()
    }

    /// The parallel projection that fills a cell with view `index`.
    pub fn baking_view(&self, index: u32) -> View {
        let outwards = self.card_direction(index);
        let (depth, across) = (self.radius(), self.card_bounds.radius);
        let (eye, view_from_card) = self.look(outwards, depth);
        let up = view_from_card.row(1).truncate();
        let [below, above] = if self.is_relit() {
            let [below, above] = [-up, up].map(|way| self.reach(way));
            let border = (below + above) * BORDER / self.cell as f32;
            [below + border, above + border]
        } else {
            [self.card_bounds.height() / 2.0; 2]
        };
        // Far before near, since depth is reversed.
        let clip_from_view =
            directx::orthographic(-across, across, -below, above, 2.0 * depth, 0.0);
        let stretch = Mat4::from_translation(self.center())
            * Mat4::from_mat3(self.card_from_model())
            * Mat4::from_translation(-self.center());
        View { eye, clip_from_world: clip_from_view * view_from_card * stretch, span: 0.0 }
    }

    /// Takes a point to its texture coordinates in view `index`, and to its depth, which is 1 when nearest.
    pub fn cell_from_model(&self, index: u32) -> Skinning {
        let cell_from_clip = Affine3A::from_translation(vec3(0.5, 0.5, 0.0))
            * Affine3A::from_scale(vec3(0.5, -0.5, 1.0));
        (cell_from_clip * Affine3A::from_mat4(self.baking_view(index).clip_from_world)).into()
    }

    /// An eye at `distance` from the centre, and the way into its space.
    pub fn look(&self, outwards: Vec3, distance: f32) -> (Vec3, Mat4) {
        let eye = self.center() + outwards * distance;
        let up = if outwards.xz().length() < 1e-4 { Vec3::NEG_Z * outwards.y } else { Vec3::Y };
        (eye, view::look_to_mat4(eye, -outwards, up))
    }

    /// How far the model goes from the centre along `way`, however it is turned.
    fn reach(&self, way: Vec3) -> f32 {
        let way = vec2(way.xz().length(), way.y);
        self.rings.iter().map(|ring| ring.dot(way)).fold(f32::MIN, f32::max)
    }

    /// A polygon around the silhouettes from all of `elevations`.
    fn outline(&self, elevations: &[f32], trim: bool) -> Vec<Vec2> {
        let (sides, corners) = if trim { (SIDES, Self::MOST_CORNERS) } else { (4, 4) };
        let lines = (0..sides).map(|side| {
            let normal = Vec2::from_angle(TAU * side as f32 / sides as f32);
            let reaches = elevations.iter().map(|elevation| {
                let (sin, cos) = libm::sincosf(*elevation);
                self.reach(vec3(normal.x, normal.y * cos, normal.y * sin))
            });
            (normal, reaches.fold(f32::MIN, f32::max) * OUTLINE_MARGIN)
        });
        let mut lines: Vec<(Vec2, f32)> = lines.collect();
        let meet = |(a, p): (Vec2, f32), (b, q): (Vec2, f32)| {
            (a.perp() * q - b.perp() * p) / a.perp_dot(b)
        };
        while lines.len() > corners {
            let gained = |at: &usize| {
                let [before, own, after] =
                    [lines.len() - 1, 0, 1].map(|step| lines[(at + step) % lines.len()]);
                let tip = meet(before, after);
                let area = (meet(before, own) - tip).perp_dot(meet(own, after) - tip).abs();
                if before.0.perp_dot(after.0) > 1e-3 { area } else { f32::INFINITY }
            };
            let cheapest = (0..lines.len()).min_by(|a, b| gained(a).total_cmp(&gained(b)));
            lines.remove(cheapest.expect("not empty"));
        }
        (0..corners).map(|at| meet(lines[at], lines[(at + 1) % corners])).collect()
    }
}

fn rings(points: impl Iterator<Item = Vec3>, bounds: Bounds, growth: f32) -> Vec<Vec2> {
    let mut widest = [None; RINGS];
    let step = bounds.height() / RINGS as f32;
    for point in points {
        let slot: &mut Option<f32> =
            &mut widest[(((point.y - bounds.bottom) / step) as usize).min(RINGS - 1)];
        *slot = Some(slot.unwrap_or(bounds.radius / 100.0).max(point.xz().length()));
    }
    let slices =
        widest.into_iter().enumerate().filter_map(|(slice, radius)| Some((slice, radius?)));
    let rings = slices.flat_map(|(slice, radius)| {
        [slice, slice + 1].map(|edge| vec2(radius, edge as f32 * step - bounds.height() / 2.0))
    });
    rings.map(|ring| ring * growth).collect()
}
