use proptest::prelude::*;
use serde_json::json;

use super::*;

#[test]
fn each_fault_is_named() {
    let huge = json!({ "type": "VEC3", "componentType": FLOAT, "count": 4_000_000_000u64 });
    let cases = [
        ("/extensionsRequired", json!(["EXT_made_up"]), "requires the extension EXT_made_up"),
        ("/asset/version", json!("1.0"), "only 2.0"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "refers to accessor 9"),
        ("/meshes/0/primitives/0/material", json!(0), "refers to material 0"),
        ("/meshes/0/primitives/0/indices", json!("two"), "meshes[0].primitives[0].indices"),
        ("/accessors/0/count", json!(3), "the index 3 is out of range of 3 vertices"),
        ("/accessors/0/count", json!(u64::MAX), "past the end of buffer view 0"),
        ("/accessors/0/type", json!("VEC2"), "POSITION has 4 elements of 2 numbers"),
        ("/accessors/0", huge, "over the limit of 2 GiB"),
        ("/accessors/1/count", json!(90_000_000), "30000000 triangles, over the limit"),
        ("/accessors/1/count", json!(57_000_000), "limit of 30000000 vertices"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "past the end of buffer 0"),
        ("/nodes/0", json!({ "mesh": 0, "children": [0] }), "node 0 is in a cycle"),
        (
            "/nodes",
            json!([{ "children": [1] }, { "children": [2] }, { "children": [1] }]),
            "node 1 has two parents, or is in a cycle",
        ),
        ("/nodes/0", json!({ "mesh": 0, "scale": [1e30, 1, 1] }), "units from the origin"),
        ("/nodes/0", json!({}), "no triangles"),
    ];
    for (pointer, value, cause) in cases {
        let mut file = Builder::quad();
        file.json["extensionsRequired"] = json!([]);
        file.json["meshes"][0]["primitives"][0]["material"] = Value::Null;
        *file.json.pointer_mut(pointer).unwrap() = value;
        let error = file.model().unwrap_err();
        assert!(error.contains(cause), "{pointer}: {error}");
    }
}

#[test]
fn a_strip_too_long_to_shade_flat_is_refused_before_it_is_read() {
    let mut file = Builder::quad();
    file.json["meshes"][0]["primitives"][0]["mode"] = 5.into();
    file.json["accessors"][1]["count"] = 15_000_000.into();
    assert!(file.model().unwrap_err().contains("limit of 30000000 vertices"));
}

#[test]
fn a_position_that_is_not_a_number_is_named() {
    let mut file = Builder::quad();
    file.binary[12..16].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_eq!(file.model().unwrap_err(), "mesh 0: POSITION: accessor 0: element 1 is NaN");
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let bytes = Builder::quad().bytes();
    for length in 4..bytes.len() {
        assert!(open(&bytes[..length], |_| Ok(())).unwrap_err().contains("cut short"), "{length}");
    }
}

#[test]
fn a_uri_reaches_only_a_model_s_own_files() {
    let cases = [
        ("gone.bin", "its side file gone.bin"),
        ("http://localhost/a.bin", "not a relative path"),
        ("file:///a.bin", "not a relative path"),
        ("/a.bin", "not a relative path"),
        ("../notes.txt", "leads out of the model's folder"),
        ("%FF.bin", "not UTF-8"),
        (".", "not a plain file"),
    ];
    for (uri, cause) in cases {
        let text =
            json!({ "asset": { "version": "2.0" }, "buffers": [{ "uri": uri, "byteLength": 1 }] })
                .to_string();
        let error = open(text.as_bytes(), |_| Ok(())).unwrap_err();
        assert!(error.contains(cause), "{uri}: {error}");
    }
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Number(_) => vec![value],
        Value::Array(list) => list.iter_mut().flat_map(numbers).collect(),
        Value::Object(object) => object.values_mut().flat_map(numbers).collect(),
        _ => Vec::new(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, ..crate::seeded_cases() })]

    #[test]
    fn no_wrong_number_causes_a_panic(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(vec![0, 1, 2, 3, 5, 7, 255, 5121, 5126, 1 << 31, u64::MAX])), 1..3),
    ) {
        let mut file = adding_levels::animated_tube();
        for (place, value) in edits {
            let mut numbers = numbers(&mut file.json);
            let count = numbers.len();
            *numbers[place.index(count)] = value.into();
        }
        let outcome = open(&file.bytes(), |document| document.info().and(document.add_levels(&adding_levels::options(&[0.5]))));
        prop_assert!(outcome.map_or_else(|cause| !cause.is_empty(), |(bytes, ..)| bytes.starts_with(b"glTF")));
    }
}
