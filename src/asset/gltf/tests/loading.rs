use glam::{Vec3, vec2, vec3};
use serde_json::json;

use super::*;
use crate::asset::gltf::accessor::{SHORT, UNSIGNED_BYTE, UNSIGNED_SHORT};

const UNIT_QUAD: ([Vec3; 2], Vec3) = ([Vec3::ZERO, vec3(1.0, 1.0, 0.0)], Vec3::Z);

fn shape_of(file: &Builder) -> ([Vec3; 2], Vec3) {
    shape(&file.model().unwrap().levels[0])
}

#[test]
fn a_quad_is_the_same_as_list_strip_and_fan_with_indices_or_without() {
    for (mode, corners) in [(4, &[0, 1, 2, 0, 2, 3][..]), (5, &[0, 1, 3, 2]), (6, &[0, 1, 2, 3])] {
        let mut file = Builder::new();
        let positions = file
            .floats("VEC3", &Vec::from_iter(corners.iter().map(|corner| QUAD[*corner as usize])));
        file.mesh_node(json!({ "attributes": { "POSITION": positions }, "mode": mode }), json!({}));
        assert_eq!(shape_of(&file), UNIT_QUAD, "mode {mode}");

        let mut file = Builder::quad();
        let indices = file.accessor::<u8>("SCALAR", UNSIGNED_BYTE, corners);
        let primitive = &mut file.json["meshes"][0]["primitives"][0];
        (primitive["mode"], primitive["indices"]) = (mode.into(), indices.into());
        assert_eq!(shape_of(&file), UNIT_QUAD, "mode {mode}, indexed");
    }
}

#[test]
fn sixteen_bit_positions_with_padding_have_the_right_shape() {
    for (component, full, normalized, scale) in
        [(UNSIGNED_SHORT, 16_384u16, false, 1.0 / 16_384.0), (SHORT, 32_767, true, 1.0)]
    {
        let mut file = Builder::quad();
        let positions = file.accessor(
            "VEC3",
            component,
            &QUAD.map(|[x, y, z]| [x as u16 * full, y as u16 * full, z as u16, 999]),
        );
        file.json["bufferViews"][2]["byteStride"] = 8.into();
        file.json["accessors"][positions]["normalized"] = normalized.into();
        file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = positions.into();
        file.json["nodes"][0]["scale"] = json!([scale, scale, scale]);
        assert_eq!(shape_of(&file), UNIT_QUAD);
    }
}

#[test]
fn an_accessor_with_no_view_is_zeros_under_its_sparse_values() {
    let mut file = Builder::quad();
    let (places, values) = (file.view(&[1, 2, 3]), file.view(bytemuck::cast_slice(&QUAD[1..])));
    let sparse = json!({ "count": 3, "indices": { "bufferView": places, "componentType": UNSIGNED_BYTE }, "values": { "bufferView": values } });
    file.json["accessors"][0] =
        json!({ "type": "VEC3", "componentType": FLOAT, "count": 4, "sparse": sparse });
    let zeros = push(
        &mut file.json,
        "accessors",
        json!({ "type": "VEC2", "componentType": FLOAT, "count": 4 }),
    );
    file.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = zeros.into();
    assert_eq!(shape_of(&file), UNIT_QUAD);
}

#[test]
fn both_meshopt_extensions_decode() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let mut file = Builder::quad();
        let packed = [
            meshopt::encode_vertex_buffer(&QUAD).unwrap(),
            meshopt::encode_index_buffer(&[0, 1, 2, 0, 2, 3], 4).unwrap(),
        ];
        for (view, (bytes, (mode, stride, count))) in
            packed.iter().zip([("ATTRIBUTES", 12, 4), ("TRIANGLES", 4, 6)]).enumerate()
        {
            let stored = file.view(bytes);
            let mut range = file.json["bufferViews"][stored].clone();
            (range["mode"], range["byteStride"], range["count"]) =
                (mode.into(), stride.into(), count.into());
            file.json["bufferViews"][view] = json!({ "buffer": 1, "byteLength": stride * count, "extensions": { extension: range } });
        }
        file.json["extensionsRequired"] = json!([extension]);
        assert_eq!(shape_of(&file), UNIT_QUAD);
    }
}

#[test]
fn a_mirrored_node_is_not_inside_out() {
    let mut file = Builder::quad();
    file.node(json!({ "mesh": 0, "scale": [-1, 1, 1] }));
    let level = &file.model().unwrap().levels[0];
    assert_eq!(shape(level), ([vec3(-1.0, 0.0, 0.0), vec3(1.0, 1.0, 0.0)], 2.0 * Vec3::Z));
    assert!(level.parts[0].mesh.vertices.iter().all(|vertex| vertex.normal == Vec3::Z));
}

#[test]
fn base_colour_and_texture_transform_end_up_in_the_vertices() {
    let mut file = Builder::quad();
    let uvs = file.floats("VEC2", &[[1.0f32, 0.0]; 4]);
    let primitive = &mut file.json["meshes"][0]["primitives"][0];
    (primitive["attributes"]["TEXCOORD_1"], primitive["material"]) = (uvs.into(), 0.into());
    let transform =
        json!({ "offset": [0.5, 0], "scale": [2, 2], "rotation": std::f32::consts::FRAC_PI_2 });
    let texture =
        json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": transform } });
    file.json["materials"] = json!([{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 0.25], "baseColorTexture": texture } }]);
    file.json["textures"] = json!([{}]);
    let vertex = file.model().unwrap().levels[0].parts[0].mesh.vertices[0];
    assert_eq!((vertex.color, vertex.alpha), (vec3(1.0, 0.5, 0.0), 0.25));
    assert!(vertex.uv.abs_diff_eq(vec2(0.5, -2.0), 1e-6), "{}", vertex.uv);
}

#[test]
fn a_skin_and_default_morph_weights_give_the_rest_pose_whatever_the_weights_add_up_to() {
    for weight in [0.98f32, 0.0] {
        let mut file = Builder::quad();
        let (joints, weights) = (
            file.accessor("VEC4", UNSIGNED_BYTE, &[[0u8; 4]; 4]),
            file.floats("VEC4", &[[weight, 0.0, 0.0, 0.0]; 4]),
        );
        let lift = file.floats("VEC3", &[[0.0f32, 4.0, 0.0]; 4]);
        let primitive = &mut file.json["meshes"][0]["primitives"][0];
        (primitive["attributes"]["JOINTS_0"], primitive["attributes"]["WEIGHTS_0"]) =
            (joints.into(), weights.into());
        primitive["targets"] = json!([{ "POSITION": lift }]);
        file.json["nodes"][0] =
            json!({ "mesh": 0, "skin": 0, "weights": [0.5], "translation": [9, 9, 9] });
        file.json["skins"] =
            json!([{ "joints": [file.node(json!({ "translation": [3000, 0, 0] }))] }]);
        let model = file.model().unwrap();
        let corner = model.origin.as_vec3() + shape(&model.levels[0]).0[0];
        assert!(corner.abs_diff_eq(vec3(3000.0, 2.0, 0.0), 1e-3));
    }
}

/// A file whose mesh *n* has *n* + 1 triangles, for up to 16.
fn countable_meshes() -> Builder {
    let mut file = Builder::new();
    let positions = file.floats("VEC3", &QUAD);
    for triangles in 1..=16 {
        let indices = file.indices(&[0, 1, 2].repeat(triangles));
        push(
            &mut file.json,
            "meshes",
            json!({ "primitives": [{ "attributes": { "POSITION": positions }, "indices": indices }] }),
        );
    }
    file
}

#[test]
fn each_group_of_levels_draws_one_at_a_time() {
    let mut file = countable_meshes();
    for (name, triangles) in [
        ("Crown_LOD2", 1),
        ("Crown_LOD0", 8),
        ("Crown_LOD1", 4),
        ("Trunk", 6),
        ("Trunk_lod1", 2),
        ("Rock", 3),
    ] {
        file.node(json!({ "name": name, "mesh": triangles - 1 }));
    }
    let coarse = push(&mut file.json, "nodes", json!({ "mesh": 4 }));
    file.node(json!({ "mesh": 15, "translation": [50, 0, 0], "extensions": { "MSFT_lod": { "ids": [coarse] } } }));
    let model = file.model().unwrap();
    assert_eq!(triangle_counts(&model), [8 + 6 + 3 + 16, 4 + 2 + 3 + 5, 1 + 2 + 3 + 5]);
    assert!(model.levels.iter().all(|level| shape(level).0[1].x == 51.0));
}

#[test]
fn levels_survive_renaming_and_props_stay_on_their_node() {
    let mut file = countable_meshes();
    let prop = push(&mut file.json, "nodes", json!({ "mesh": 0 }));
    file.node(json!({ "name": "Renamed", "mesh": 9, "children": [prop] }));
    file.node(json!({ "name": "Body_LOD1", "mesh": 4 }));
    for accessor in file.json["accessors"].as_array_mut().unwrap() {
        (accessor["min"], accessor["max"]) = (json!([0, 0, 0]), json!([1, 1, 0]));
    }
    assert_eq!(triangle_counts(&file.model().unwrap()), [11, 6]);
    // One that is elsewhere is another thing, and is drawn beside the level.
    file.json["nodes"][1]["translation"] = json!([3, 0, 0]);
    assert_eq!(triangle_counts(&file.model().unwrap()), [16]);

    let mut alone = countable_meshes();
    alone.node(json!({ "name": "Tree_LOD2", "mesh": 2 }));
    assert_eq!(triangle_counts(&alone.model().unwrap()), [3]);
}

#[test]
fn what_is_not_drawn_is_listed_once() {
    let mut file = Builder::quad();
    file.json["materials"] =
        json!([{ "normalTexture": { "index": 0 } }, { "normalTexture": { "index": 0 } }]);
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_texture_transform"]);
    assert_eq!(
        file.model().unwrap().notes,
        ["model.glb: not drawn: normal maps, KHR_materials_sheen"]
    );
}

#[test]
fn levels_are_known_by_the_names_that_exporters_give_them() {
    type Triangles = usize;
    type Nodes<'a> = &'a [(&'a str, Triangles)];
    let cases: [(Nodes<'_>, &[Triangles]); 6] = [
        (&[("t-lod0", 8), ("t-lod1", 4), ("t-lod2", 1)], &[8, 4, 1]),
        (&[("LOD0", 8), ("LOD1", 4), ("", 2)], &[10, 6]),
        (
            &[
                ("t_LOD0_Bark_0", 8),
                ("t_LOD0_Twigs_0", 6),
                ("t_LOD1_Bark_0", 4),
                ("t_LOD2_Card_0", 1),
            ],
            &[14, 4, 1],
        ),
        (&[("t_Bark_0", 8), ("t_LOD1_Bark_0", 4)], &[8, 4]),
        // As `lod` leaves a model of which it reduced one part.
        (&[("t_LOD0_Bark_0", 8), ("t_LOD0_Twigs_0", 6), ("t_Bark_0_LOD1", 4)], &[14, 10]),
        (&[("Melody", 8), ("Melody1", 4), ("explode2", 1)], &[13]),
    ];
    for (nodes, levels) in cases {
        let mut file = countable_meshes();
        for (name, triangles) in nodes {
            file.node(json!({ "name": name, "mesh": triangles - 1 }));
        }
        assert_eq!(triangle_counts(&file.model().unwrap()), levels, "{nodes:?}");
    }
}

#[test]
fn a_required_extension_that_only_changes_the_light_is_noted() {
    let mut file = Builder::quad();
    file.json["extensionsUsed"] = json!(["KHR_lights_punctual"]);
    file.json["extensionsRequired"] = json!(["KHR_lights_punctual", "KHR_materials_clearcoat"]);
    assert_eq!(
        file.model().unwrap().notes,
        ["model.glb: not drawn: KHR_lights_punctual, KHR_materials_clearcoat"]
    );
}
