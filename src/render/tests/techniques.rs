use image::DynamicImage;

use super::*;
use crate::analysis::quality::Shot;
use crate::scene::faults;

const ONE_TREE: [&str; 3] = [
    "render.size=[96, 96]",
    "groups.trees={ count = 1, jitter = 0, scale = [1, 1], lod = false }",
    "camera={ eye = [0, 9, 40], target = [0, 3, 0], fov = 11 }",
];

fn tree(overrides: &[&str]) -> Scene {
    forest(&[&ONE_TREE[..], overrides].concat())
}

fn cards(keys: &str) -> String {
    format!("groups.trees.impostor={{ from_level = 0, cell = 64, {keys} }}")
}

/// `flip_covered` of one frame.
fn error(renderer: &mut Renderer, reference: &Scene, test: &Scene, frame: u32) -> f64 {
    let [reference, test] = [reference, test].map(|scene| {
        let mut gpu_scene = uploaded(renderer, scene);
        let mut capture = |list: &DrawList| {
            DynamicImage::from(renderer.capture(&mut gpu_scene, list).unwrap()).into_rgb8()
        };
        Shot {
            scene: capture(Player::new(scene).list_at(scene, frame)),
            background: capture(&scene.background(frame)),
        }
    });
    reference.score(&test, frame).unwrap().0.covered.unwrap()
}

#[test]
fn octahedral_cards_stay_close_to_the_mesh_from_the_horizon_to_the_zenith() {
    on_every_adapter(|renderer| {
        let cases = [
            ("hemi-octahedral", 0.0),
            ("hemi-octahedral", 35.0),
            ("hemi-octahedral", 90.0),
            ("octahedral", 62.0),
            ("octahedral", -40.0),
        ];
        for (layout, degrees) in cases {
            // The whole sphere needs twice the views of its half.
            let views = if layout == "octahedral" { 11 } else { 8 };
            let (sin, cos) = f32::to_radians(degrees).sin_cos();
            let view = [
                "terrain=false",
                &format!("camera.eye=[{}, {}, {}]", 24.0 * cos, 3.0 + 40.0 * sin, 32.0 * cos),
            ];
            let [relit, upright] = [
                format!("layout = '{layout}', views = {views}, blend = true, trim = true"),
                "views = 8".into(),
            ]
            .map(|keys| {
                error(renderer, &tree(&view), &tree(&[&view[..], &[&cards(&keys)]].concat()), 0)
            });
            assert!(
                relit < 0.13 && relit < upright / 2.0,
                "{layout} at {degrees}°: {relit} against {upright}"
            );
        }
    });
}

#[test]
fn depth_puts_a_card_s_pixels_where_the_mesh_has_them() {
    on_every_adapter(|renderer| {
        let sunk = ["groups.trees.sink=2.5", "camera.eye=[0, 25, 30]"];
        let [deep, flat] = [true, false].map(|depth| {
            let keys = cards(&format!("layout = 'hemi-octahedral', views = 6, depth = {depth}"));
            error(renderer, &tree(&sunk), &tree(&[&sunk[..], &[&keys]].concat()), 0)
        });
        assert!(deep < flat / 1.5, "{deep} against {flat}");
    });
}

#[test]
fn trimming_takes_a_quarter_off_a_card_and_leaves_it_as_close_to_the_mesh() {
    on_every_adapter(|renderer| {
        for layout in ["azimuth", "hemi-octahedral"] {
            let scenes = [false, true].map(|trim| {
                tree(&[&cards(&format!("layout = '{layout}', views = 8, trim = {trim}"))])
            });
            let [whole, trimmed] = scenes.each_ref().map(|scene| {
                let outlines = &scene.groups[0].impostor.as_ref().unwrap().outlines;
                let corners = &outlines[outlines.len() / 2];
                corners
                    .iter()
                    .zip(corners.iter().cycle().skip(1))
                    .map(|(a, b)| a.perp_dot(*b))
                    .sum::<f32>()
            });
            let [before, after] = scenes.map(|scene| error(renderer, &tree(&[]), &scene, 0));
            assert!(
                trimmed < 0.75 * whole && after < 1.02 * before,
                "{layout}: {trimmed} of {whole}, and {after} against {before}"
            );
        }
    });
}

#[test]
fn blended_views_never_jump() {
    on_every_adapter(|renderer| {
        for layout in ["azimuth", "hemi-octahedral"] {
            let [hard, blended] = [false, true].map(|blend| {
                let keys = cards(&format!("layout = '{layout}', views = 4, blend = {blend}"));
                let scene = tree(&[
                    &keys,
                    "groups.trees.model=builtin:broadleaf",
                    "camera.orbit={ radius = 40, height = 9, speed = 240 }",
                    "render.duration=0.4",
                ]);
                let (mut gpu_scene, mut now, mut lagging) =
                    (uploaded(renderer, &scene), Player::new(&scene), Player::new(&scene));
                let jumps = (0..scene.frames).map(|_| {
                    let [a, b] = [now.advance(&scene), lagging.advance_lagging(&scene)]
                        .map(|list| renderer.capture(&mut gpu_scene, list).unwrap());
                    pixels_off(&a, &b, 16)
                });
                jumps.max().unwrap()
            });
            assert!(blended * 3 < hard, "{layout}: {blended} against {hard}");
        }
    });
}

#[test]
fn a_fade_gives_each_pixel_to_one_level_and_more_to_the_new_one_in_each_frame() {
    on_every_adapter(|renderer| {
        let jump =
            "camera.keys=[{ time = 0, eye = [0, 9, 39.9] }, { time = 0.016, eye = [0, 9, 40.1] }]";
        let bot = "groups.trees={ model = 'builtin:bot', scale = [3, 3], animation = { clip = 'Idle', speed = [0, 0] } }";
        for coarser in
            ["groups.trees.lod.mesh=true", "groups.trees.impostor={ from_level = 1 }", bot]
        {
            let scene = |keys: &str| {
                tree(&[
                    jump,
                    "render.duration=0.2",
                    "groups.trees.lod={ distances = [39, 40] }",
                    coarser,
                    keys,
                ])
            };
            let fading = if coarser.contains("impostor") {
                "{ distances = [40], fade = 0.1 }"
            } else {
                "{ fade = 0.1 }"
            };
            let old_level = u8::from(!coarser.contains("impostor"));
            let [old, new] = [old_level, 2].map(|level| {
                film(renderer, &scene(&format!("groups.trees.lod.level={level}")), &[1]).remove(0)
            });
            let frames =
                film(renderer, &scene(&format!("groups.trees.lod={fading}")), &[1, 2, 3, 4, 5, 6]);
            let left: Vec<usize> = frames.iter().map(|frame| pixels_off(frame, &new, 1)).collect();
            assert!(left.is_sorted_by(|a, b| a > b) && left[5] == 0, "{coarser}: {left:?}");
            let is_near = |a: &Rgba<u8>, b: &Rgba<u8>| (0..3).all(|at| a[at].abs_diff(b[at]) <= 1);
            assert!(
                frames[2]
                    .pixels()
                    .zip(old.pixels().zip(new.pixels()))
                    .all(|(own, (old, new))| is_near(own, old) || is_near(own, new))
            );
        }
    });
}

#[test]
fn wind_leans_a_card_as_it_leans_the_mesh() {
    on_every_adapter(|renderer| {
        let windy = ["terrain=false", "groups.trees.wind={ strength = 0.3, frequency = 1 }"];
        let tops = |renderer: &mut Renderer, keys: &str| -> Vec<f32> {
            let scene = Scene { sky: false, ..tree(&[&windy[..], &[keys]].concat()) };
            film(renderer, &scene, &[0, 15, 30, 45])
                .iter()
                .map(|picture| center_of(picture, 1).x)
                .collect()
        };
        let mesh = tops(renderer, "seed=1");
        assert!(mesh.iter().any(|x| (x - mesh[0]).abs() > 0.05), "{mesh:?}");
        for layout in ["azimuth", "hemi-octahedral"] {
            let card = tops(renderer, &cards(&format!("layout = '{layout}', views = 8")));
            assert!(
                card.iter().zip(&mesh).all(|(card, mesh)| (card - mesh).abs() < 0.01),
                "{card:?} against {mesh:?}"
            );
        }
    });
}

#[test]
fn culling_is_safe_in_a_gale_with_cards_fades_and_shadows() {
    on_every_adapter(|renderer| {
        let scene = forest(&[
            "render={ size = [64, 64], shadows = true, shadow_size = 256 }",
            "camera.orbit={ radius = 9, height = 7, speed = 100 }",
            "groups.trees={ count = 100, culling = true, wind = { strength = 0.5, frequency = 2 }, lod = { distances = [6], fade = 0.2 } }",
            "groups.trees.impostor={ layout = 'octahedral', views = 4, cell = 16, trim = true }",
        ]);
        let frames = Vec::from_iter((0..120).step_by(5));
        let [all, culled, faulty] =
            [&scene.without_culling(), &scene, &faults::with_point_bounds(&scene)]
                .map(|scene| film(renderer, scene, &frames));
        assert!(all == culled && all != faulty);
    });
}

#[test]
fn a_card_casts_the_mesh_s_shadow() {
    on_every_adapter(|renderer| {
        let above = [
            "camera={ eye = [-3, 40, 0], target = [-3, 0, -2], fov = 16 }",
            "render={ shadows = true, shadow_size = 256 }",
        ];
        let mesh = picture(renderer, &tree(&above));
        let unshadowed = picture(renderer, &tree(&above[..1]));
        let card = picture(
            renderer,
            &tree(
                &[&above[..], &[&cards("layout = 'hemi-octahedral', views = 8, blend = true")]]
                    .concat(),
            ),
        );
        let (shadow, off) = (pixels_off(&mesh, &unshadowed, 20), pixels_off(&mesh, &card, 20));
        assert!(shadow > 500 && off * 4 < shadow, "{off} of {shadow}");
    });
}

#[test]
fn several_samples_soften_edges_and_alpha_to_coverage_softens_cut_outs() {
    on_every_adapter(|renderer| {
        let mut soft = |keys: &str, shape: &str| {
            let scene = Scene {
                sky: false,
                ..tree(&["terrain=false", &format!("render={{ {keys} }}"), shape])
            };
            picture(renderer, &scene)
                .pixels()
                .filter(|pixel| (1..u8::MAX).contains(&pixel[3]))
                .count()
        };
        let card = cards("views = 4");
        assert_eq!(
            [soft("msaa = 1", "seed=1"), soft("msaa = 4, alpha_to_coverage = false", &card)],
            [0, 0]
        );
        assert!(soft("msaa = 4", "seed=1") > 100 && soft("msaa = 4", &card) > 100);
    });
}

#[test]
fn far_grass_is_closer_as_patches_or_as_ground_colour_than_left_out() {
    on_every_adapter(|renderer| {
        let lawn = |keys: &str| {
            let grass = "groups.trees={ model = 'builtin:grass', count = 2304, spacing = 0.4, jitter = 0.1, lod = false }";
            forest(&[
                "render.size=[128, 72]",
                "terrain={ size = 22, waves = false }",
                "camera={ eye = [0, 8, 32], fov = 20, target = [0, 0, 0] }",
                grass,
                keys,
            ])
        };
        let full = lawn("seed=1");
        let patches = lawn(&cards("layout = 'hemi-octahedral', views = 6, patch = 2.4"));
        assert!(Player::new(&patches).advance(&patches).instances.len() < 2304 / 4);
        let [patches, colored, bare] =
            [patches, lawn("groups.trees.ground_color.from_level=0"), lawn("groups.trees.count=1")]
                .map(|scene| error(renderer, &full, &scene, 0));
        assert!(
            patches < 0.8 * bare && colored < 0.8 * bare,
            "{patches} and {colored} against {bare}"
        );
    });
}
