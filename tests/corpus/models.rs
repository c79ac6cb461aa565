//! Public models, against the facts in their `SOURCES.md`.

use std::path::PathBuf;

use harness::asset::gltf::{LevelOptions, LevelStyle};
use harness::workflow;

use crate::corpus;

/// Each model's path, and its row's triangles.
fn models() -> Vec<(PathBuf, usize)> {
    let models = ["gltf", "characters", "vegetation"].into_iter().flat_map(|folder| {
        let table = std::fs::read_to_string(corpus(&format!("{folder}/SOURCES.md"))).unwrap();
        let rows = table.lines().filter(|line| line.starts_with("| `")).map(|line| {
            let cells: Vec<_> = line.split('|').map(str::trim).collect();
            (corpus(folder).join(cells[1].trim_matches('`')), cells[5].parse().unwrap())
        });
        Vec::from_iter(rows)
    });
    let models = Vec::from_iter(models);
    assert_eq!(models.len(), 47);
    models
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn every_model_loads_with_its_triangle_count() {
    for (path, triangles) in models() {
        assert_eq!(workflow::inspect(&path).unwrap().triangles, triangles, "{}", path.display());
    }
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn every_model_keeps_all_that_it_had_and_each_level_is_on_its_ratio_or_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("levels.glb");
    let options = LevelOptions {
        ratios: vec![0.5, 0.2],
        min_triangles: 0,
        bones: false,
        style: LevelStyle::Siblings,
        as_text: false,
    };
    for (path, _) in models() {
        let levelled = workflow::lod(&path, &output, &options).unwrap();
        let [before, after] = [&path, &output].map(|path| workflow::inspect(path).unwrap());
        let kept = |facts: &harness::asset::gltf::ModelInfo| {
            (facts.triangles, facts.joints, facts.clips.clone(), facts.textures.clone(), facts.size)
        };
        assert_eq!(kept(&before), kept(&after), "{}", path.display());
        assert_eq!(
            Vec::from_iter(after.levels.iter().map(|level| level.triangles)),
            levelled.triangles
        );
        for (mesh, level) in levelled
            .meshes
            .iter()
            .flat_map(|mesh| mesh.levels.iter().map(move |level| (mesh, level)))
        {
            let is_on_ratio = (level.reached / level.ratio - 1.0).abs() <= 0.02;
            assert!(
                is_on_ratio || level.reason.is_some() && mesh.triangles < 2000,
                "{}: {level}",
                path.display()
            );
        }
    }
}
