//! `builtin:bot`: a humanoid of 62 joints, 1.8 units high, that faces +z with its arms down.

mod body;
mod clips;
mod loft;
mod skeleton;

use crate::asset::Model;
use skeleton::Skeleton;

/// How finely each level is tessellated. They give about 20,000, 10,000 and 4,000 triangles.
const DETAILS: [f32; 3] = [1.0, 0.7, 0.43];

pub fn model() -> Model {
    let skeleton = Skeleton::new();
    let levels = DETAILS.map(|detail| body::level(&skeleton, detail));
    let mut rig = skeleton.rig(clips::all(&skeleton));
    rig.mark_minor_joints(&levels[0]);
    Model::rigged(levels.into(), Vec::new(), Some(rig.into()))
}
