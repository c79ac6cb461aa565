//! The JSON Schemas take what the product takes, and refuse what it refuses.

use std::fs;

use serde_json::Value;

use crate::lab::{Lab, ROOT};

/// Says what is wrong with a value, by the schema that `harness schema` prints.
pub fn validator(of: &str) -> impl Fn(&Value) -> Result<(), String> + use<> {
    let printed = Lab::new().harness(&["schema", of], 0);
    let path = format!("{ROOT}/docs/schemas/{of}.json");
    assert!(fs::read_to_string(&path).unwrap() == printed, "run `harness schema {of} > {path}`");
    let mut schemas = boon::Schemas::new();
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    move |value| schemas.validate(value, index).map_err(|error| format!("{error:#}"))
}

#[test]
fn shipped_experiments_fit_their_schema_and_mistakes_do_not() {
    let validate = validator("experiment");
    let check = |text: &str| validate(&toml::from_str(text).unwrap());
    for entry in fs::read_dir(format!("{ROOT}/experiments")).unwrap() {
        check(&fs::read_to_string(entry.unwrap().path()).unwrap()).unwrap();
    }
    for mistake in [
        "rendre = {}",
        "trials.count = 'many'",
        "groups.a.lod = true",
        "[[variants]]\nseed = 1",
        "[[variants]]\nname = 'a'\ngroups.a.impostor.layout = 'cube'",
    ] {
        assert!(check(mistake).is_err(), "{mistake}");
    }
}
