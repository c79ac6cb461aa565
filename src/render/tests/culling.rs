//! Culling of triangles and of whole cells never changes a pixel.

use super::{film, on_every_adapter, uploaded};
use crate::scene::tests::forest;
use crate::scene::{GroupKind, Player, Scene};

const ORBIT: &str =
    "camera={ orbit = { radius = 30, height = 9, speed = 400 }, target = [0, 2, 0] }";

/// Returns the share of the triangles that is left.
fn assert_lossless(renderer: &mut super::Renderer, scene: &Scene, frames: &[u32]) -> f64 {
    let whole = scene.without_culling();
    let films = [scene, &whole].map(|scene| film(renderer, scene, frames));
    for ((culled, whole), frame) in films[0].iter().zip(&films[1]).zip(frames) {
        assert_eq!(
            culled.pixels().zip(whole.pixels()).filter(|(a, b)| a != b).count(),
            0,
            "frame {frame}"
        );
    }
    let [left, all] = [scene, &whole]
        .map(|scene| uploaded(renderer, scene).counts(Player::new(scene).advance(scene)).triangles);
    left as f64 / all as f64
}

#[test]
fn aggressive_culling_drops_most_triangles_and_no_pixel() {
    let crowd = "groups.trees={ model = 'builtin:bot', count = 9, scale = [4, 5], animation.clip = ['Walk', 'Fall'] }";
    let cases: [(&[&str], f64); 6] = [
        (&[], 0.2),
        (&["camera.orbit={ radius = 5, height = 3 }", "render.size=[333, 201]"], 0.2),
        (&["groups.trees={ model = 'builtin:broadleaf', count = 100 }"], 0.9),
        (&[crowd], 0.2),
        (&[crowd, "render={ shadows = true, shadow_size = 256 }"], 0.7),
        (&["groups.trees.lod={ level = 'auto', distances = [30], fade = 0.2 }"], 0.7),
    ];
    on_every_adapter(|renderer| {
        for (changes, most) in cases {
            let base = [
                ORBIT,
                "render.size=[320, 180]",
                "groups.trees={ count = 400, culling = 'aggressive', lod.level = 0 }",
            ];
            let left =
                assert_lossless(renderer, &forest(&[&base, changes].concat()), &[0, 7, 19, 33]);
            assert!(left < most, "{changes:?} leaves {left}");
        }
    });
}

#[test]
fn cells_give_the_levels_counts_and_picture_that_single_instances_give() {
    let flight =
        "camera.keys=[{ time = 0, eye = [0, 30, 300] }, { time = 0.5, eye = [200, 20, 0] }]";
    let group = "groups.trees={ count = 70000, culling = true, impostor = { views = 4, cell = 16, from_level = 2 } }";
    let rules = ["{ distances = [40, 200], fade = 0.1 }", "{ heights = [0.1, 0.02] }"];
    for (rule, shadows) in rules.into_iter().zip([false, true]) {
        let own = [
            format!("groups.trees.lod={rule}"),
            format!(
                "render={{ size = [160, 90], shadows = {shadows}, shadow_distance = 150, shadow_size = 128 }}"
            ),
        ];
        let scene = forest(&[flight, group, "terrain.size=900", &own[0], &own[1]]);
        let mut single = scene.clone();
        single.groups[0].kind = GroupKind::Static;
        on_every_adapter(|renderer| {
            let gpu_scene = uploaded(renderer, &scene);
            let (mut ours, mut theirs) = (Player::new(&scene), Player::new(&single));
            for _ in 0..scene.frames {
                let (ours, theirs) = (ours.advance(&scene), theirs.advance(&single));
                assert_eq!(
                    (ours.activity, gpu_scene.counts(ours).triangles),
                    (theirs.activity, gpu_scene.counts(theirs).triangles)
                );
                assert!(ours.instances.len() < theirs.instances.len());
            }
            assert!(assert_lossless(renderer, &scene, &[9]) < 1.0);
            let [ours, theirs] =
                [&scene, &single].map(|scene| film(renderer, scene, &[20]).remove(0));
            // The order differs, which shows only where two cards have the very same depth.
            assert!(ours.pixels().zip(theirs.pixels()).filter(|(a, b)| a != b).count() < 5);
        });
    }
}
