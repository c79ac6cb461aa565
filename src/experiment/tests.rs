use proptest::prelude::*;

use super::*;
use crate::asset::{Cache, Library};
use crate::error::{Error, Fault, Result};

const FOREST: &str = include_str!("../../experiments/forest.toml");
const TWO_GROUPS: &str = r#"
[groups.a]
model = "builtin:conifer"
impostor = { views = 4 }
lod.distances = [10, 20]

[groups.b]
model = "builtin:conifer"
"#;

fn resolve(text: &str, overrides: &[&str]) -> Result<Experiment> {
    let overrides = overrides.iter().map(ToString::to_string).collect();
    let source = ExperimentFile { overrides, ..ExperimentFile::new("trial.toml", text) };
    Library::open(&source, Cache::default()).map(|(experiment, _)| experiment)
}

/// The settings of a variant of [`TWO_GROUPS`].
fn variant(keys: &str, overrides: &[&str]) -> Settings {
    let text = format!("{TWO_GROUPS}[[variants]]\nname = \"v\"\n{keys}");
    resolve(&text, overrides).unwrap().variants.remove(0).settings
}

fn group<'a>(settings: &'a Settings, name: &str) -> &'a Group {
    settings.groups[&name.parse().unwrap()].get().unwrap()
}

#[track_caller]
fn assert_points_at(error: Error, culprit: &str, advice: &str) {
    assert_eq!(error.fault, Fault::Input);
    assert_eq!(error.culprit(), Some(culprit), "{error}");
    assert!(
        error.help.as_ref().is_some_and(|help| help.contains(advice)),
        "{error}: {:?}",
        error.help
    );
}

#[test]
fn a_model_is_all_that_a_file_needs() {
    let experiment = resolve("groups.trees.model = \"builtin:conifer\"", &[]).unwrap();
    assert_eq!((experiment.name.as_str(), experiment.baseline.as_str()), ("trial", "default"));
    let trees = group(&experiment.variants[0].settings, "trees");
    assert!(trees.culling == Culling::Frustum && trees.anchor == Anchor::Mesh);
    assert_eq!(trees.lod.get().unwrap().heights, Some(vec![0.30, 0.12, 0.05]));
}

#[test]
fn spacing_and_camera_are_fitted_to_the_model() {
    let fitted = |model| {
        let settings = resolve("", &[model]).unwrap().settings;
        (
            group(&settings, "g").spacing.unwrap(),
            settings.camera.target.unwrap()[1],
            settings.camera.near.unwrap(),
        )
    };
    assert_eq!(fitted("groups.g.model=builtin:conifer"), (3.2, 2.0, 0.1));
    assert_eq!(
        fitted("groups.g={ model = 'builtin:conifer', scale = [100, 100] }"),
        (320.0, 200.0, 10.0)
    );
}

#[test]
fn layers_apply_in_the_order_file_set_variant() {
    let settings = variant("groups.a.count = 3", &["groups.a.count=2", "groups.b.count=2"]);
    assert_eq!((group(&settings, "a").count, group(&settings, "b").count), (Some(3), Some(2)));
}

#[test]
fn tables_merge_by_key_and_a_list_is_one_value() {
    let settings = variant("groups.a = { impostor.cell = 32, lod.distances = [5] }", &[]);
    let a = group(&settings, "a");
    assert_eq!(a.impostor.get().map(|impostor| (impostor.views, impostor.cell)), Some((4, 32)));
    assert_eq!(a.lod.get().unwrap().distances, Some(vec![5.0]));
}

#[test]
fn false_removes_a_table_whether_or_not_it_was_there() {
    let settings = variant("groups.\"*\".impostor = false\nterrain = false", &[]);
    assert!(settings.groups().all(|(_, group)| group.impostor.get().is_none()));
    assert_eq!(settings.terrain.get(), None);
    assert_eq!(variant("groups.a = false", &[]).groups().count(), 1);
}

#[test]
fn one_alternative_replaces_the_others() {
    let settings =
        variant("groups.a.lod.heights = [0.2]\ncamera.orbit = {}", &["camera.eye=[1, 2, 3]"]);
    assert_eq!(group(&settings, "a").lod.get().unwrap().distances, None);
    assert!(settings.camera.eye.is_none() && settings.camera.moves());
    assert!(!variant("camera.orbit = false", &["camera.orbit.speed=3"]).camera.moves());
}

#[test]
fn the_wildcard_reaches_every_group_and_yields_to_a_name() {
    let settings =
        variant("groups.b.count = 9\ngroups.\"*\".count = 7", &["groups.*.culling=false"]);
    let groups: Vec<_> =
        settings.groups().map(|(_, group)| (group.count, group.culling.is_on())).collect();
    assert_eq!(groups, [(Some(7), false), (Some(9), false)]);
}

#[test]
fn set_takes_bare_words_and_reaches_into_a_variant() {
    let settings = variant("seed = 1", &["groups.a.anchor=formula", "variants.v.seed=5"]);
    assert_eq!((group(&settings, "a").anchor, settings.seed), (Anchor::Formula, 5));
}

#[test]
fn variants_of_any_size_share_the_default_camera_and_ground() {
    let text = format!(
        "{TWO_GROUPS}[[variants]]\nname = \"few\"\n[[variants]]\nname = \"many\"\ngroups.a.count = 10000"
    );
    let [few, many] = resolve(&text, &[]).unwrap().variants.try_into().unwrap();
    assert_eq!(
        (few.settings.camera, few.settings.terrain),
        (many.settings.camera, many.settings.terrain)
    );
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved_on_windows = format!("\u{feff}{}", FOREST.replace('\n', "\r\n"));
    assert_eq!(
        resolve(&saved_on_windows, &["seed=2"]).unwrap(),
        resolve(FOREST, &["seed=2"]).unwrap()
    );
}

#[test]
fn a_mistake_in_the_file_is_pointed_at_with_its_fix() {
    let mistakes = [
        ("jitter = 0.9", "jiter = 0.9", "jiter", "did you mean `jitter`?"),
        (
            "[[variants]]\nname = \"mesh-lod\"",
            "[[variant]]\nname = \"mesh-lod\"",
            "variant",
            "did you mean `variants`?",
        ),
        ("count = 1600", "count = \"many\"", "\"many\"", "a whole number"),
        ("count = 1600", "count = -4", "-4", "a whole number"),
        ("count = 1600", "count = 4000000000", "4000000000", "from 1 to 10000000"),
        ("fov = 50", "fov = nan", "nan", "from 0.1 to 170"),
        ("size = [960, 540]", "size = [960, 540, 1]", "[960, 540, 1]", "expected 2"),
        ("[45, 90]", "[90, 45]", "[90, 45]", "near to far"),
        ("\"builtin:conifer\"", "\"conifer\"", "\"conifer\"", "did you mean `builtin:conifer`?"),
        ("anchor = \"formula\"", "anchor = \"formla\"", "\"formla\"", "did you mean `formula`?"),
        ("backends = \"all\"", "backends = [\"vulcan\"]", "[\"vulcan\"]", "did you mean `vulkan`?"),
        (
            "baseline = \"full-mesh\"",
            "baseline = \"full\"",
            "\"full\"",
            "did you mean `full-mesh`?",
        ),
        ("groups.trees.lod.level", "groups.tres.lod.level", "tres", "did you mean `trees`?"),
        ("groups.trees.lod.level = 0", "trials.count = 9", "trials", "top of the file"),
        ("views = 16", "views = 0", "0", "from 1 to 64"),
        ("16, cell = 128, from_level = 1", "16, from_level = 3", "3", "from 0 to 2"),
        ("name = \"mesh-lod\"", "name = \"Full-Mesh\"", "\"Full-Mesh\"", "its own name"),
        ("\"builtin:conifer\"", "\"tree.fbx\"", "\"tree.fbx\"", "a .gltf or .glb file"),
        ("[45, 90]", "[45], ratios = [0.2, 0.5]", "[0.2, 0.5]", "from large to small"),
        ("segments = 64", "mesh = \"x.glb\"", "slope", "remove one"),
        ("fov = 50", "orbit = {}", "orbit", "remove one"),
        ("eye = [0, 24, 85]", "eye = [0, 2.0, 0]", "[0, 2.0, 0]", "move one"),
        (
            "eye = [0, 24, 85]",
            "keys = [{ time = 2, eye = [1, 1, 1] }, { time = 1.5, eye = [2, 2, 2] }]",
            "1.5",
            "order of time",
        ),
    ];
    for (right, wrong, culprit, advice) in mistakes {
        assert!(FOREST.contains(right), "{right}");
        assert_points_at(resolve(&FOREST.replace(right, wrong), &[]).unwrap_err(), culprit, advice);
    }
}

#[test]
fn a_mistake_in_an_override_points_at_that_override() {
    let error = resolve(FOREST, &["seed=3", "camera.fvo=3", "seed=4"]).unwrap_err();
    assert_points_at(error, "fvo", "did you mean `fov`?");
}

proptest! {
    #![proptest_config(crate::seeded_cases())]

    #[test]
    fn the_resolved_file_resolves_to_the_same_experiment(
        top in prop::sample::subsequence(CHANGES.to_vec(), 0..5),
        own in prop::sample::subsequence(CHANGES.to_vec(), 0..5),
    ) {
        let own: Vec<_> = own.iter().map(|change| format!("variants.v.{change}")).collect();
        let overrides: Vec<&str> = top.into_iter().chain(own.iter().map(String::as_str)).collect();
        let text = format!("{TWO_GROUPS}[[variants]]\nname = \"v\"");
        // Some draws conflict, such as an eye and an orbit in one variant.
        let Ok(experiment) = resolve(&text, &overrides) else { return Err(TestCaseError::reject("conflict")) };
        prop_assert_eq!(resolve(&experiment.to_toml(), &[]).unwrap(), experiment);
    }
}

const CHANGES: [&str; 12] = [
    "camera.eye=[1, 2, 3]",
    "camera.orbit.speed=4",
    "camera.keys=[{ time = 0, eye = [9, 9, 9] }, { time = 3, eye = [5, 5, 5], fov = 20 }]",
    "terrain=false",
    "terrain.waves.height=2",
    "groups.a.impostor=false",
    "groups.b.impostor.views=3",
    "groups.a.lod.heights=[0.5, 0.1]",
    "groups.b.lod.distances=[3]",
    "groups.b.lod.level=1",
    "groups.b=false",
    "groups.c={ model = \"builtin:conifer\", count = 900 }",
];

/// Each variant that is compared with another, and that one.
fn pairs(variants: &str) -> Vec<String> {
    let text =
        format!("groups.t = {{ model = 'builtin:conifer', count = 9 }}\nvariants = [{variants}]");
    let experiment = ExperimentFile::new("a.toml", &text).resolve(&mut NoAssets).unwrap();
    assert_eq!(
        ExperimentFile::new("a.toml", &experiment.to_toml()).resolve(&mut NoAssets).unwrap(),
        experiment
    );
    let pairs = experiment
        .variants
        .iter()
        .map(|variant| (&variant.name, experiment.reference(&variant.name)));
    pairs
        .filter(|(own, other)| own != other)
        .map(|(own, other)| format!("{own} | {other}"))
        .collect()
}

#[test]
fn the_baseline_takes_a_sweep_s_change_of_scene_and_none_of_its_techniques() {
    let table = "{ name = 'a' }, { name = 'b', sweep.'groups.t' = [{ count = 4, lod.level = 2 }] }";
    assert_eq!(pairs(table), ["b t={count=4,lod={level=2}} | a count=4"]);
    let beside = "{ name = 'a' }, { name = 'b', groups.t = { wind.frequency = 2, model = 'builtin:grass' }, sweep.'groups.t.wind.strength' = [0.1] }";
    assert_eq!(pairs(beside), ["b strength=0.1 | a frequency=2 strength=0.1"]);
    let new = "{ name = 'a' }, { name = 'b', groups.u.model = 'builtin:grass', sweep.'groups.u.count' = [2] }";
    assert_eq!(pairs(new), ["b count=2 | a model=builtin:grass count=2"]);
}

#[test]
fn a_baseline_that_sweeps_the_scene_is_never_the_reference_for_another_scene() {
    let swept = "{ name = 'a', sweep = { 'groups.t.count' = [4, 16], 'groups.t.lod.bias' = [1, 2] } }, { name = 'b' }";
    assert_eq!(
        pairs(swept),
        [
            "a count=4 bias=2 | a count=4 bias=1",
            "a count=16 bias=2 | a count=16 bias=1",
            "b | a bias=1"
        ]
    );
}

#[test]
fn a_sweep_of_engines_leaves_no_baseline_that_nothing_is_compared_with() {
    let names = |engines: &str, more: &str| {
        let variants =
            format!("{{ name = 'a' }}, {{ name = 'b', sweep.engine = {engines} }}{more}");
        let text = format!("groups.t.model = 'builtin:conifer'\nvariants = [{variants}]");
        let experiment = resolve(&text, &[]).unwrap();
        (experiment.variants.len(), pairs(&variants).join(", "))
    };
    let both = "b engine=three | a engine=three, b engine=harness | a engine=harness";
    assert_eq!(names("['three', 'harness']", ""), (4, both.into()));
    assert_eq!(
        names("['three', 'harness']", ", { name = 'c' }"),
        (5, format!("{both}, c | a engine=harness"))
    );
    assert_eq!(names("['three']", ""), (2, "b engine=three | a engine=three".into()));
    assert_eq!(
        names("['three']", ", { name = 'c' }"),
        (4, "b engine=three | a engine=three, c | a".into())
    );
}

#[test]
fn the_default_clip_moves() {
    let default = |clips: &[(&str, bool)]| {
        let facts = clips.iter().map(|&(name, moves)| ClipFacts {
            name: name.into(),
            seconds: 1.0,
            pace: 0.0,
            moves,
        });
        default_clip(&Vec::from_iter(facts)).unwrap().name.clone()
    };
    assert_eq!(default(&[("Take 001", false), ("Run", true), ("Jump", true)]), "Run");
    assert_eq!(default(&[("Walk", false), ("Run", true), ("Idle_Loop", true)]), "Idle_Loop");
    assert_eq!(default(&[("Idle", true), ("Walk_Back", true), ("Walk", true)]), "Walk");
    assert_eq!(default(&[("Pose", false)]), "Pose");
}
