//! The bot's shape.

use glam::{Vec3, vec2, vec3};

use super::loft::{Loft, Section};
use super::skeleton::{Limb, Side, Skeleton};
use crate::asset::{Level, Material, Mesh, Part};

const SHELL: Vec3 = vec3(0.62, 0.65, 0.68);
const PAINT: Vec3 = vec3(0.72, 0.2, 0.035);
const RUBBER: Vec3 = vec3(0.06, 0.07, 0.09);
const VISOR: Vec3 = vec3(0.02, 0.2, 0.32);

fn section(center: Vec3, [across, deep]: [f32; 2], bone: u16, color: Vec3) -> Section {
    Section { center, radii: vec2(across, deep), bone, color }
}

pub fn level(skeleton: &Skeleton, detail: f32) -> Level {
    let mut loft = Loft { part: Part::new(Mesh::default(), Material::default()), detail };
    trunk(&mut loft, skeleton);
    for side in &skeleton.sides {
        let shoulder = skeleton.place(side.arm.upper);
        let collar = [
            section(
                skeleton.place(side.clavicle) - Vec3::Y * 0.01,
                [0.055, 0.07],
                side.clavicle,
                PAINT,
            ),
            section(shoulder, [0.062, 0.066], side.clavicle, PAINT),
        ];
        loft.tube(&collar, 22, 2);
        limb(&mut loft, skeleton, &side.arm, [0.052, 0.05, 0.038, 0.043, 0.026]);
        limb(&mut loft, skeleton, &side.leg, [0.085, 0.077, 0.053, 0.058, 0.035]);
        hand(&mut loft, skeleton, side);
        foot(&mut loft, skeleton, side);
    }
    let mut level =
        Level { parts: vec![loft.part.optimized()], bones: (0..skeleton.count() as u16).collect() };
    level.rebind(|bone| bone);
    level
}

fn trunk(loft: &mut Loft, skeleton: &Skeleton) {
    let &Skeleton { hips, spine, neck, head, .. } = skeleton;
    let at = |y, z| vec3(0.0, y, z);
    let torso = [
        section(at(0.94, -0.005), [0.168, 0.11], hips, RUBBER),
        section(at(1.02, 0.0), [0.152, 0.102], hips, RUBBER),
        section(at(1.1, 0.004), [0.13, 0.092], spine[0], SHELL),
        section(at(1.19, 0.008), [0.142, 0.1], spine[1], PAINT),
        section(at(1.28, 0.012), [0.166, 0.116], spine[2], PAINT),
        section(at(1.39, 0.004), [0.178, 0.112], spine[3], PAINT),
    ];
    loft.tube(&torso, 44, 4);
    let throat = [
        section(at(1.47, -0.005), [0.052; 2], spine[3], RUBBER),
        section(at(1.53, 0.0), [0.043; 2], neck, RUBBER),
        section(at(1.6, 0.003), [0.045; 2], head, RUBBER),
    ];
    loft.tube(&throat, 18, 2);
    let skull = [
        section(at(1.625, 0.022), [0.068, 0.076], head, SHELL),
        section(at(1.67, 0.014), [0.081, 0.095], head, SHELL),
        section(at(1.715, 0.008), [0.085, 0.099], head, SHELL),
    ];
    loft.tube(&skull, 36, 3);
    let visor = [-0.04, 0.04].map(|x| section(vec3(x, 1.695, 0.072), [0.027, 0.04], head, VISOR));
    loft.tube(&visor, 20, 2);
}

/// `radii` are at the top, the middle of the upper bone, the hinge, the calf or forearm, and the end.
fn limb(loft: &mut Loft, skeleton: &Skeleton, limb: &Limb, radii: [f32; 5]) {
    let &Limb { upper, lower, end, twists } = limb;
    let [top, hinge, tip] = [upper, lower, end].map(|joint| skeleton.place(joint));
    let [thick, muscle, narrow, calf, thin] = radii;
    let sections = [
        (top, thick, twists[0], SHELL),
        (top.lerp(hinge, 0.4), muscle, upper, SHELL),
        (top.lerp(hinge, 0.87), narrow, upper, RUBBER),
        (hinge.lerp(tip, 0.13), narrow, lower, SHELL),
        (hinge.lerp(tip, 0.36), calf, lower, SHELL),
        (hinge.lerp(tip, 0.88), thin, twists[1], RUBBER),
        (tip, thin, end, RUBBER),
    ];
    loft.tube(
        &sections.map(|(center, radius, bone, color)| section(center, [radius; 2], bone, color)),
        26,
        4,
    );
}

fn hand(loft: &mut Loft, skeleton: &Skeleton, side: &Side) {
    let (hand, knuckles) = (side.arm.end, skeleton.place(side.fingers[2][0]).with_z(0.0));
    let wrist = skeleton.place(hand);
    let palm = [
        section(wrist, [0.02, 0.026], hand, RUBBER),
        section(wrist.lerp(knuckles, 0.45), [0.018, 0.042], hand, RUBBER),
        section(wrist.lerp(knuckles, 0.92), [0.014, 0.044], hand, RUBBER),
    ];
    loft.tube(&palm, 18, 2);
    for &[first, second, third] in &side.fingers {
        let (knuckle, step) =
            (skeleton.place(first), skeleton.place(second) - skeleton.place(first));
        let sections =
            [(-0.3, 0.0105, hand), (0.5, 0.01, first), (1.5, 0.0092, second), (2.6, 0.008, third)];
        loft.tube(
            &sections.map(|(steps, radius, bone)| {
                section(knuckle + step * steps, [radius; 2], bone, SHELL)
            }),
            12,
            3,
        );
    }
}

fn foot(loft: &mut Loft, skeleton: &Skeleton, side: &Side) {
    let (foot, x) = (side.leg.end, skeleton.place(side.leg.end).x);
    let sections = [
        (-0.025, 0.04, 0.044, foot),
        (0.03, 0.044, 0.046, foot),
        (0.1, 0.049, 0.031, foot),
        (0.15, 0.046, 0.025, side.toes),
        (0.17, 0.041, 0.023, side.toes),
    ];
    loft.tube(
        &sections.map(|(z, wide, high, bone)| section(vec3(x, high, z), [wide, high], bone, PAINT)),
        22,
        3,
    );
}
