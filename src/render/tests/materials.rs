//! Samplers, cutoffs and the order of what is blended.

use serde_json::{Value, json};

use super::*;
use crate::asset::gltf::Composer;
use crate::asset::gltf::tests::skins::reloaded;
use crate::asset::texture::{Sampling, Texture};
use crate::experiment::Culling;
use crate::scene::faults;

/// Upright, facing +z, with its foot at the origin.
fn quad(side: f32, color: Vec3, alpha: f32) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add_quad([vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)].map(|uv| {
        Vertex { alpha, uv, ..Vertex::new(vec3(uv.x - 0.5, uv.y, 0.0) * side, Vec3::Z, color) }
    }));
    mesh
}

fn unlit(alpha: Alpha) -> Material {
    Material { alpha, unlit: true, ..Material::default() }
}

/// A group for each model, with an instance at each of its places, seen from +z.
fn facing(groups: Vec<(Model, Vec<Vec3>)>) -> Scene {
    let mut scene = painted_card("camera.eye=[0, 3, 50]", 32, |_| Vec3::ONE);
    let template = scene.groups.remove(0);
    for (model, places) in groups {
        let group = scene.groups.push_mut(template.clone());
        group.set_model(model.into(), None);
        group.culling = Culling::Frustum;
        group.instances = places
            .into_iter()
            .map(|position| Instance { position, ..Instance::AT_ORIGIN })
            .collect();
    }
    scene
}

fn alone(parts: Vec<Part>, textures: Vec<Arc<Texture>>) -> Scene {
    facing(vec![(Model::new(vec![Level::new(parts)], textures), vec![Vec3::ZERO])])
}

/// A quad with black and white columns, each a texel wide, as read from a file with `sampler`.
fn striped(sampler: &Value) -> Model {
    let stripes = RgbaImage::from_fn(256, 256, |x, _| Rgba([255 * (x % 2) as u8; 4]));
    let texture = Texture::new(stripes, Alpha::Opaque, Sampling::default());
    let material = Material { texture: Some(0), ..unlit(Alpha::Opaque) };
    let level = Level::new([Part::new(quad(6.0, Vec3::ONE, 1.0), material)]);
    let file = exported(&Model::new(vec![level], vec![texture.into()]));
    reloaded(&file, |json| json["samplers"][0] = sampler.clone())
}

fn exported(model: &Model) -> Vec<u8> {
    let mut composer = Composer::of(model);
    composer.add_level("quad", &model.levels[0]);
    composer.finish().unwrap()
}

#[test]
fn a_file_s_sampler_is_drawn_and_baked_with() {
    on_every_adapter(|renderer| {
        // Mips make the stripes grey. Without them they alias, and only a linear filter mixes them.
        for (min_filter, has_extremes, has_greys) in
            [(9728, true, false), (9729, true, true), (9984, false, true), (9987, false, true)]
        {
            let mut scene =
                facing(vec![(striped(&json!({ "minFilter": min_filter })), vec![Vec3::ZERO])]);
            let mesh = picture(renderer, &scene);
            let spec = crate::experiment::Impostor { views: 1, cell: 40, ..Default::default() };
            scene.groups[0].impostor = Some(Impostor::new(&scene.groups[0].model, &spec, 0));
            let atlas = renderer.bake(&scene.groups[0]).unwrap().unwrap();
            for picture in [mesh, atlas.sheet()] {
                let reds = || picture.pixels().filter(|pixel| pixel[3] > 0).map(|pixel| pixel[0]);
                assert_eq!(
                    reds().any(|red| !(150..220).contains(&red)),
                    has_extremes,
                    "{min_filter}"
                );
                assert_eq!(reds().any(|red| (1..255).contains(&red)), has_greys, "{min_filter}");
            }
        }
    });
}

#[test]
fn every_sampler_is_written_as_it_was_read() {
    let wraps = [33071, 10497, 33648];
    for (index, min_filter) in [9728, 9729, 9984, 9985, 9986, 9987].into_iter().enumerate() {
        let sampler = json!({ "wrapS": wraps[index % 3], "wrapT": wraps[index / 2], "minFilter": min_filter, "magFilter": 9729 - index % 2 });
        reloaded(&exported(&striped(&sampler)), |json| {
            assert_eq!(json["samplers"], json!([sampler]))
        });
    }
}

#[test]
fn masks_are_cut_at_their_own_cutoffs_by_one_pipeline() {
    on_every_adapter(|renderer| {
        let mut ramp = quad(6.0, Vec3::ONE, 1.0);
        ramp.vertices.iter_mut().for_each(|vertex| vertex.alpha = vertex.uv.x);
        let mut shown = |cutoff| {
            let scene =
                alone(vec![Part::new(ramp.clone(), unlit(Alpha::Mask(cutoff)))], Vec::new());
            let picture = picture(renderer, &scene);
            (
                picture.pixels().filter(|pixel| pixel[3] > 0).count() as f32,
                renderer.context.pipelines.0.len(),
            )
        };
        let ((all, _), (_, pipelines)) = (shown(0.0), shown(0.5));
        for cutoff in [1e-20, 0.1, 0.35, 0.8, 1.0, 7.0] {
            let (pixels, now) = shown(cutoff);
            assert!(
                (pixels / all - (1.0 - cutoff).max(0.0)).abs() < 0.03,
                "{pixels} of {all} at {cutoff}"
            );
            assert_eq!(now, pipelines);
        }
    });
}

#[test]
fn a_thousand_cutoffs_share_a_few_copies_of_their_texture() {
    let texture = Texture::new(RgbaImage::new(4, 4), Alpha::Blend, Sampling::default());
    let parts = (1..=1000).map(|index| {
        let material = Material { texture: Some(0), ..unlit(Alpha::Mask(index as f32 / 500.0)) };
        Part::new(quad(1.0, Vec3::ONE, 1.0), material)
    });
    let model =
        reloaded(&exported(&Model::new(vec![Level::new(parts)], vec![texture.into()])), |_| {});
    assert_eq!(model.levels[0].parts.len(), 1000);
    assert!((2..=21).contains(&model.textures.len()), "{}", model.textures.len());
}

#[test]
fn winds_atlases_and_ground_colours_of_any_size_share_their_pipelines() {
    on_every_adapter(|renderer| {
        let counts = [3, 4, 5].map(|size| {
            let group = format!(
                "groups.trees={{ count = 4, wind = {{ strength = 0.{size}, frequency = {size} }}, \
                 ground_color.from_level = 2, impostor = {{ views = {size}, cell = {size}0, from_level = 1 }} }}"
            );
            let mut scene = forest(&["render.size=[16, 16]", &group]);
            let mut model = (*scene.groups[0].model).clone();
            model.levels[0].parts[0].mesh.vertices.iter_mut().for_each(|vertex| vertex.color /= size as f32);
            scene.groups[0].model = model.into();
            uploaded(renderer, &scene);
            renderer.context.pipelines.0.len()
        });
        assert_eq!(counts, [counts[0]; 3]);
    });
}

#[test]
fn blended_instances_are_drawn_from_far_to_near_across_groups_levels_and_parts() {
    let pane = |color, alpha| Part::new(quad(6.0, color, alpha), unlit(Alpha::Blend));
    let at = |depths: &[f32]| depths.iter().map(|z| Vec3::Z * *z).collect::<Vec<_>>();
    let red = Model::new(vec![Level::new([pane(Vec3::X, 0.5)])], Vec::new());
    let green = Model::new(vec![Level::new([pane(Vec3::Y, 0.5)])], Vec::new());
    let both = Model::new(vec![Level::new([pane(Vec3::X, 0.5), pane(Vec3::Y, 0.5)])], Vec::new());
    let mut levels = facing(vec![(
        Model::new(vec![green.levels[0].clone(), red.levels[0].clone()], Vec::new()),
        at(&[0.0, 1.0, 2.0, 3.0]),
    )]);
    // A smaller instance takes the coarser level.
    levels.groups[0].levels =
        forest(&["groups.trees.lod={ heights = [1.2] }"]).groups[0].levels.clone();
    [1, 3].into_iter().for_each(|index| levels.groups[0].instances[index].scale = 2.0);
    // The last of each group is out of view.
    let mut groups = facing(vec![(red, at(&[0.0, 2.0, 99.0])), (green, at(&[1.0, 3.0, 1.5]))]);
    groups.groups[1].instances[2].position.x = 8.0;
    let scenes = [groups, levels, facing(vec![(both, at(&[0.0, 1.0]))])];
    on_every_adapter(|renderer| {
        for scene in &scenes {
            // Red, green, red, green leave 5/16 and 10/16, which in sRGB are 152 and 207.
            let found = picture(renderer, scene);
            let [red, green, ..] = found[(16, 16)].0;
            assert!(red.abs_diff(152) <= 2 && green.abs_diff(207) <= 2, "{red} and {green}");
            assert!(found == picture(renderer, &scene.without_culling()));

            let (mut gpu_scene, list) =
                (uploaded(renderer, scene), Player::new(scene).advance(scene).clone());
            let fewer = faults::without_nearest_instance(&list).unwrap();
            assert!(gpu_scene.counts(&fewer).triangles < gpu_scene.counts(&list).triangles);
            if let Some((counts, driver)) = renderer.tally(&mut gpu_scene, &list).unwrap() {
                assert_eq!(counts.triangles, driver);
            }
        }
    });
}
