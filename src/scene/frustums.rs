//! Whether something can change the picture: by being in view, or by its shadow.

use glam::{Mat4, Vec3, Vec4};

use super::shadows::TO_SUN;
use super::{Instance, ShadowView, View, Viewer};
use crate::asset::rig::BoneBox;

/// How many texels from a caster's edge filtering and bias can still darken a point.
const BLUR: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Visibility {
    pub in_view: bool,
    pub by_shadow: bool,
}

impl Visibility {
    pub const HIDDEN: Self = Self { in_view: false, by_shadow: false };

    pub fn to(self, viewer: Viewer) -> bool {
        match viewer {
            Viewer::Camera => self.in_view,
            Viewer::Sun => self.by_shadow,
        }
    }

    pub fn at_all(self) -> bool {
        self != Self::HIDDEN
    }
}

/// The four sides of a view, facing inwards (Gribb and Hartmann). The sides of a perspective view
/// meet at the eye, so they need no near plane, and there is no far one.
struct Frustum {
    /// Each plane's x, y, z and offset, as a row.
    planes: Mat4,
}

impl Frustum {
    fn new(view: &View) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| view.clip_from_world.row(row));
        let [a, b, c, d] =
            [w + x, w - x, w + y, w - y].map(|plane| plane / plane.truncate().length());
        Self { planes: Mat4::from_cols(a, b, c, d).transpose() }
    }

    /// How far inside each plane a point is.
    fn depths(&self, point: Vec3) -> Vec4 {
        self.planes * point.extend(1.0)
    }

    fn along(&self, vector: Vec3) -> Vec4 {
        self.planes * vector.extend(0.0)
    }
}

/// The camera's, and the shadow map's.
pub(super) struct Frustums {
    view: Frustum,
    shadow: Option<ShadowFrustum>,
}

struct ShadowFrustum {
    map: Frustum,
    /// How far a shadow gets into each plane of the view, for each unit that it falls.
    intrusion: Vec4,
    floor: f32,
    blur: f32,
}

fn all_inside(depths: Vec4) -> bool {
    // Bounds that are not numbers cull nothing.
    !depths.cmplt(Vec4::ZERO).any()
}

impl Frustums {
    pub fn new(view: &View, shadow: Option<&ShadowView>) -> Self {
        let view = Frustum::new(view);
        let shadow = shadow.map(|shadow| ShadowFrustum {
            map: Frustum::new(&shadow.view),
            intrusion: view.along(-TO_SUN / TO_SUN.y).max(Vec4::ZERO),
            floor: shadow.floor,
            blur: BLUR * shadow.texel,
        });
        Self { view, shadow }
    }

    pub fn everything(&self) -> Visibility {
        Visibility { in_view: true, by_shadow: self.shadow.is_some() }
    }

    #[inline]
    pub fn of_sphere(&self, center: Vec3, radius: f32) -> Visibility {
        self.of(center, radius, |_| Vec4::splat(radius))
    }

    /// Whether all of a sphere is in view, so that no closer look could cull it.
    pub fn holds_sphere(&self, center: Vec3, radius: f32) -> bool {
        self.view.depths(center).cmpge(Vec4::splat(radius)).all()
    }

    /// `extent` is in the instance's own space.
    pub fn of_box(&self, instance: &Instance, extent: &BoneBox) -> Visibility {
        let axes = Vec3::AXES.map(|axis| instance.vector(axis * Vec3::from(extent.half)));
        let reach = |frustum: &Frustum| axes.iter().map(|axis| frustum.along(*axis).abs()).sum();
        self.of(instance.position + instance.vector(extent.center.into()), axes[1].y, reach)
    }

    /// Of a shape that reaches `up` from its centre, and `reach` towards the planes of a frustum.
    #[inline]
    fn of(&self, center: Vec3, up: f32, reach: impl Fn(&Frustum) -> Vec4) -> Visibility {
        let depths = self.view.depths(center) + reach(&self.view);
        let by_shadow =
            self.shadow.as_ref().is_some_and(|ShadowFrustum { map, intrusion, floor, blur }| {
                let fall = (center.y + up + blur - floor).max(0.0);
                all_inside(depths + intrusion * fall + blur)
                    && all_inside(map.depths(center) + reach(map))
            });
        Visibility { in_view: all_inside(depths), by_shadow }
    }
}
