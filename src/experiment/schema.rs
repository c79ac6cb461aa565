//! The experiment file as a JSON Schema, for editors. Ranges and rules across keys are not in it.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::json;

use super::{Auto, Backend, Backends, Culling, ModelRef, Name, OneOrMore, Settings, Switch};

pub fn schema() -> Schema {
    let mut file = SchemaSettings::draft07().into_generator().into_root_schema_for::<Settings>();
    let name = Name::json_schema(&mut SchemaGenerator::default());
    let mut keys = file.get("properties").expect("settings are a table").clone();
    let mut own = keys.clone();
    own["name"] = json!(name);
    own["against"] = json!({ "type": "string", "description": "The variant to compare it with, in place of the baseline." });
    own["sweep"] =
        json!({ "type": "object", "description": "A list of values for each key that is swept." });
    keys["name"] = json!(name);
    keys["baseline"] = json!({ "type": "string", "description": "The variant that ratios and image errors are against." });
    keys["variants"] = json!({
        "type": "array",
        "items": { "type": "object", "properties": own, "required": ["name"], "additionalProperties": false },
    });
    file.insert("properties".into(), keys);
    file.insert("title".into(), "A harness experiment".into());
    file.remove("description");
    file
}

/// For the types that read themselves by hand.
macro_rules! written_as {
    ($($type:ident $(<$inner:ident>)?: |$generator:pat_param| $schema:tt;)*) => {$(
        impl$(<$inner: JsonSchema>)? JsonSchema for $type$(<$inner>)? {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

written_as! {
    Name: |_| { "type": "string", "minLength": 1, "maxLength": super::name::LONGEST };
    Auto: |_| { "anyOf": [{ "type": "integer", "minimum": 0 }, { "const": "auto" }] };
    Culling: |_| { "enum": [true, false, "aggressive"] };
    ModelRef: |_| { "type": "string", "description": "A .gltf or .glb file, or builtin:NAME." };
    Switch<T>: |of| { "anyOf": [of.subschema_for::<T>(), { "const": false }] };
    OneOrMore<T>: |of| { "anyOf": [of.subschema_for::<T>(), of.subschema_for::<Vec<T>>()] };
    Backends: |of| { "anyOf": [{ "enum": ["best", "all"] }, of.subschema_for::<OneOrMore<Backend>>()] };
}
