//! The experiment that `init` writes.

use toml::Value;

use super::ModelFacts;
use crate::experiment::{tidy, toml_key};

/// About what a software adapter draws in a tenth of a second.
const TRIANGLES: usize = 1_000_000;
const SCALES: [f64; 2] = [0.8, 1.2];
const SLOPE: f64 = 0.03;
const RATIOS: &str = "[0.5, 0.2]";
/// The shares of the picture's height at which the levels switch.
const SWITCHES: [f64; 2] = [0.25, 0.12];
/// How much of the world the picture's height spans one unit away, at a field of view of 50°.
const SPAN: f64 = 0.933;

const STATIC_VARIANTS: &str = r#"[[variants]]
name = "full"
groups."*".lod.level = 0

[[variants]]
name = "mesh-lod"

[[variants]]
name = "impostors"
groups."*".impostor = { views = 8, cell = 128, from_level = 2 }  # cards past the second distance
"#;

const CROWD_VARIANTS: &str = r#"[[variants]]
name = "full"
groups."*" = { culling = false, lod.level = 0 }

[[variants]]
name = "culling"
groups."*".lod.level = 0

[[variants]]
name = "mesh-lod"
groups."*".lod.bones = false
FULL_RATE

[[variants]]
name = "skeleton-lod"
groups."*".lod.mesh = false
FULL_RATE

[[variants]]
name = "animation-lod"
groups."*".lod = { mesh = false, bones = false }

[[variants]]
name = "all"
"#;

pub(super) fn experiment(models: &[ModelFacts]) -> String {
    let most = |length: fn(&ModelFacts) -> f64| models.iter().map(length).fold(0.0, f64::max);
    let largest = most(ModelFacts::size);
    let widest = most(|model| 2.0 * f64::from(model.bounds.radius));
    let tallest = most(|model| model.bounds.height().into());
    let triangles: usize = models.iter().map(|model| model.triangles).sum();
    let columns = (TRIANGLES / triangles).isqrt().clamp(3, 24);
    // Wide enough for the far side to be past the last switch, and for instances to clear each other.
    let least_width = 1.4 * largest / (SWITCHES[1] * SPAN);
    let least_spacing = 1.6 * widest * (models.len() as f64).sqrt();
    let spacing = tidy(least_spacing.max(least_width / columns as f64));
    // Groups share one grid, and only jitter keeps them off each other.
    let jitter = match models {
        [_] => (0.4 * spacing).min((spacing - SCALES[1] * widest) / 2.0),
        _ => 0.5 * spacing,
    };
    let width = spacing * columns as f64;
    // Instances stand level, so a slope would bury one side of a model that is wide and low.
    let steepest = |model: &ModelFacts| f64::from(model.sides.y / model.bounds.radius) / 10.0;
    let slope = models.iter().map(steepest).fold(SLOPE, f64::min);

    let is_crowd = models.iter().any(|model| model.clip.is_some());
    let (compared, shadows, variants) = if is_crowd {
        ("culling and mesh, skeleton and animation LOD", "shadows = true\n", CROWD_VARIANTS)
    } else {
        ("full detail, mesh LOD and impostors", "", STATIC_VARIANTS)
    };
    let mut text = format!(
        "#:schema ../experiment.schema.json
# Compares {compared}.
# The camera, the ground and all distances are fitted to the models.
# `harness preview` on this file draws each variant in seconds, and `harness run` measures them.

[render]
size = [960, 540]
{shadows}
[trials]
max_seconds = 120  # trials stop sooner if every verdict is clear

[camera]  # for a moving one, replace `eye` with: orbit = {{ speed = 15 }}
eye = [0, {eye_y}, {eye_z}]
target = [0, {target_y}, 0]

[terrain]  # for your own ground, replace `slope` with: heightmap = \"x.png\", or mesh = \"x.glb\"
size = {size}
slope = [{slope_x}, {slope_z}]
",
        slope_x = tidy(slope),
        slope_z = tidy(slope / 3.0),
        eye_y = tidy(tallest + width / 8.0),
        eye_z = tidy(width / 2.0 + largest),
        target_y = tidy(tallest / 3.0),
        size = tidy((width + 2.0 * spacing) * if is_crowd { 1.5 } else { 1.1 }),
    );
    for model in models {
        text += &group(model, columns * columns, spacing, jitter);
    }
    text += "\n# A variant is a name and a set of overrides. Ratios and image errors are against the first.\n";
    let crowds = models.iter().filter(|model| model.clip.is_some());
    let full_rate =
        crowds.map(|model| format!("groups.{}.animation.lod = \"full\"\n", toml_key(&model.key)));
    text + &variants.replace("FULL_RATE\n", &String::from_iter(full_rate))
}

fn group(model: &ModelFacts, count: usize, spacing: f64, jitter: f64) -> String {
    let ModelFacts { bounds, sides, levels, triangles, scale, .. } = model;
    let (key, path) = (toml_key(&model.key), Value::from(model.path.as_str()));
    let (height, jitter) = (tidy(sides.y.into()), tidy(jitter));
    let [least, most] = SCALES.map(|factor| tidy(factor * f64::from(*scale)));
    let unit = if *scale < 1.0 { "  # its unit seems to be smaller than a metre" } else { "" };
    let scaled = if *scale < 1.0 { " once scaled" } else { "" };
    let (shape, spans) = if sides.y < sides.max_element() {
        (format!("{} units wide and {height} high", tidy(model.size())), "its width spans")
    } else {
        (format!("{height} units high"), "it is")
    };
    let [near, far] = SWITCHES.map(|share| tidy(model.size() / (share * SPAN)));
    let mut text = format!(
        "
[groups.{key}]
model = {path}  # {triangles} triangles, {shape}{scaled}
count = {count}  # on a jittered grid; or in its place, placements = \"x.csv\"
spacing = {spacing}
jitter = {jitter}
scale = [{least}, {most}]{unit}
lod.distances = [{near}, {far}]  # where {spans} a quarter and an eighth of the picture's height
"
    );
    if *levels == 1 {
        text += &format!(
            "lod.ratios = {RATIOS}  # levels made on the fly, which aim at these shares of its triangles\n"
        );
    }
    if let Some(clip) = model.clip.as_deref().map(Value::from) {
        text += &format!(
            "animation = {{ clip = {clip}, speed = [0.9, 1.1], travel = \"feet\" }}  # `harness inspect` lists its clips\n"
        );
    }
    if sides.y == 0.0 {
        let lift = f64::from(bounds.bottom) - model.size() / 100.0;
        text += &format!(
            "sink = {}  # it is flat, so this keeps it just above the ground\n",
            tidy(lift)
        );
    } else if bounds.bottom.abs() > 0.2 * bounds.height() {
        text +=
            &format!("sink = {}  # its origin is not at its foot\n", tidy(bounds.bottom.into()));
    }
    text
}
