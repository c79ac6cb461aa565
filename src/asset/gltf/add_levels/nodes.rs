//! The nodes that hold a mesh's levels.

use serde_json::{Value, json};

use super::LevelStyle;
use crate::asset::gltf::Document;
use crate::asset::gltf::level_names::split_name;
use crate::asset::gltf::writer::{Writer, push, use_extension};

/// What a level's node has in common with the original. Children, cameras and lights are not among it.
const SHARED: [&str; 6] = ["matrix", "translation", "rotation", "scale", "skin", "weights"];
/// The shares of the picture's height below which each next level starts, as in experiments.
const HEIGHTS: [f64; 8] = [0.3, 0.12, 0.05, 0.02, 0.008, 0.003, 0.001, 0.0];

/// For each node, what refers to it.
pub struct NodeUses {
    /// Clips, and channels in them.
    channels: Vec<Vec<(usize, usize)>>,
    scenes: Vec<Vec<usize>>,
}

impl NodeUses {
    pub fn new(document: &Document<'_>) -> Self {
        let root = &document.root;
        let mut uses = Self {
            channels: vec![Vec::new(); root.nodes.len()],
            scenes: vec![Vec::new(); root.nodes.len()],
        };
        for (clip, stored) in root.animations.iter().enumerate() {
            for (channel, stored) in stored.channels.iter().enumerate() {
                if let Some(list) = stored.target.node.and_then(|node| uses.channels.get_mut(node))
                {
                    list.push((clip, channel));
                }
            }
        }
        for (scene, stored) in root.scenes.iter().enumerate() {
            stored.nodes.iter().for_each(|node| uses.scenes[*node].push(scene));
        }
        uses
    }
}

/// Gives node `original` a level for each of `meshes`, which moves and morphs as it does.
/// Returns the last level's node.
pub fn add(
    writer: &mut Writer,
    document: &Document<'_>,
    uses: &NodeUses,
    original: usize,
    meshes: &[usize],
    style: LevelStyle,
) -> usize {
    let json = &mut writer.json;
    let stem = stem(json, document, original);
    let levels = (1..).zip(meshes).map(|(number, mesh)| {
        let source = &json["nodes"][original];
        let mut node = json!({ "name": format!("{stem}_LOD{number}"), "mesh": mesh });
        for (key, value) in SHARED.iter().filter_map(|key| Some((key, source.get(key)?))) {
            node[key] = value.clone();
        }
        if let Some(instances) = source.pointer("/extensions/EXT_mesh_gpu_instancing") {
            node["extensions"] = json!({ "EXT_mesh_gpu_instancing": instances });
        }
        push(json, "nodes", node)
    });
    let levels: Vec<usize> = levels.collect();

    for &(clip, channel) in &uses.channels[original] {
        let clip = &mut json["animations"][clip];
        for level in &levels {
            let mut copy = clip["channels"][channel].clone();
            copy["target"]["node"] = (*level).into();
            push(clip, "channels", copy);
        }
    }
    match style {
        LevelStyle::Siblings => {
            let parent = document.hierarchy.parents[original];
            add_as_siblings(json, parent, &uses.scenes[original], &levels);
        }
        LevelStyle::MsftLod => add_by_extension(json, original, &levels),
    }
    levels[levels.len() - 1]
}

/// What the levels are named after. Names tie siblings together, so the node gets a name of its
/// own if it has none, or shares it.
fn stem(json: &mut Value, document: &Document<'_>, original: usize) -> String {
    let name = &document.root.nodes[original].name;
    let (stem, level) = split_name(name);
    if !stem.is_empty()
        && level.unwrap_or(0) == 0
        && document.hierarchy.is_only_sibling_named(original, &stem)
    {
        return stem;
    }
    let unique = format!("{}_{original}", if stem.is_empty() { "node" } else { &stem });
    json["nodes"][original]["name"] = unique.as_str().into();
    unique
}

fn add_as_siblings(json: &mut Value, parent: Option<usize>, scenes: &[usize], levels: &[usize]) {
    let add = |holder: &mut Value, key| {
        for level in levels {
            push(holder, key, (*level).into());
        }
    };
    if let Some(parent) = parent {
        return add(&mut json["nodes"][parent], "children");
    }
    for scene in scenes {
        add(&mut json["scenes"][*scene], "nodes");
    }
}

fn add_by_extension(json: &mut Value, original: usize, levels: &[usize]) {
    let node = &mut json["nodes"][original];
    node["extensions"]["MSFT_lod"] = json!({ "ids": levels });
    if node.get("extras").is_none_or(Value::is_object) {
        // The last is where the node vanishes, which is never.
        node["extras"]["MSFT_screencoverage"] = json!([&HEIGHTS[..levels.len()], &[0.0]].concat());
    }
    use_extension(json, "MSFT_lod");
}
