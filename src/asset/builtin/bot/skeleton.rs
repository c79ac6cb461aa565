//! The bot's joints. At rest, none is turned.

use glam::{Affine3A, Vec3, Vec4, vec3};

use crate::asset::rig::{Bone, Clip, Joint, Rig};

pub struct Skeleton {
    /// Each joint's parent, and where it is at rest.
    joints: Vec<(Option<u16>, Vec3)>,
    pub root: u16,
    pub hips: u16,
    /// From the waist to the chest.
    pub spine: [u16; 4],
    pub neck: u16,
    pub head: u16,
    pub sides: Vec<Side>,
}

pub struct Side {
    /// Of x: the left is +1.
    pub sign: f32,
    pub clavicle: u16,
    pub arm: Limb,
    pub leg: Limb,
    /// The thumb comes first.
    pub fingers: [[u16; 3]; 5],
    pub toes: u16,
}

/// Two long bones with a twist helper each, and a hand or a foot.
pub struct Limb {
    pub upper: u16,
    pub lower: u16,
    pub end: u16,
    pub twists: [u16; 2],
}

impl Skeleton {
    pub fn new() -> Self {
        let mut skeleton = Self {
            joints: vec![(None, Vec3::ZERO)],
            root: 0,
            hips: 0,
            spine: [0; 4],
            neck: 0,
            head: 0,
            sides: Vec::new(),
        };
        let heights = [0.96, 1.05, 1.14, 1.23, 1.32, 1.5, 1.58];
        let [hips, spine @ .., neck, head] = skeleton.chain(0, heights.map(|y| Vec3::Y * y));
        let sides = [1.0, -1.0].map(|sign| skeleton.side(sign, hips, spine[3])).into();
        Self { hips, spine, neck, head, sides, ..skeleton }
    }

    fn side(&mut self, sign: f32, hips: u16, chest: u16) -> Side {
        let at = |x: f32, y, z| vec3(x * sign, y, z);
        let [clavicle] = self.chain(chest, [at(0.04, 1.44, 0.0)]);
        let arm =
            self.limb(clavicle, [at(0.21, 1.44, 0.0), at(0.255, 1.15, 0.0), at(0.28, 0.9, 0.0)]);
        let leg =
            self.limb(hips, [at(0.095, 0.92, 0.0), at(0.095, 0.5, 0.0), at(0.095, 0.09, 0.0)]);
        let down = at(0.002, -0.028, 0.0);
        let fingers = [
            (at(0.272, 0.868, 0.028), at(-0.006, -0.022, 0.018)),
            (at(0.288, 0.812, 0.031), down),
            (at(0.289, 0.808, 0.0105), down * 1.08),
            (at(0.288, 0.81, -0.0105), down),
            (at(0.287, 0.816, -0.031), down * 0.82),
        ]
        .map(|(knuckle, step)| {
            self.chain(arm.end, [0.0, 1.0, 2.0].map(|count| knuckle + step * count))
        });
        let [toes] = self.chain(leg.end, [at(0.095, 0.025, 0.12)]);
        Side { sign, clavicle, arm, leg, fingers, toes }
    }

    fn limb(&mut self, parent: u16, places: [Vec3; 3]) -> Limb {
        let [upper, lower, end] = self.chain(parent, places);
        let twists = [(upper, 0), (lower, 1)]
            .map(|(bone, at)| self.chain(bone, [places[at].midpoint(places[at + 1])])[0]);
        Limb { upper, lower, end, twists }
    }

    fn chain<const N: usize>(&mut self, mut parent: u16, places: [Vec3; N]) -> [u16; N] {
        places.map(|place| {
            self.joints.push((Some(parent), place));
            parent = self.joints.len() as u16 - 1;
            parent
        })
    }

    pub fn count(&self) -> usize {
        self.joints.len()
    }

    pub fn place(&self, joint: u16) -> Vec3 {
        self.joints[usize::from(joint)].1
    }

    pub fn rig(&self, clips: Vec<Clip>) -> Rig {
        let joints = self.joints.iter().map(|&(parent, place)| Joint {
            parent: parent.map(usize::from),
            offset: Affine3A::IDENTITY,
            rest: [
                (place - parent.map_or(Vec3::ZERO, |parent| self.place(parent))).extend(0.0),
                Vec4::W,
                Vec3::ONE.extend(0.0),
            ],
            is_minor: false,
        });
        let bones = self.joints.iter().enumerate().map(|(joint, &(parent, place))| Bone {
            joint: Some(joint),
            joint_from_mesh: Affine3A::from_translation(-place),
            parent,
        });
        Rig { joints: joints.collect(), bones: bones.collect(), clips, ..Rig::default() }
    }
}
