//! From an export's files to entities.

use std::collections::HashMap;

use bevy::asset::LoadState;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::ecs::system::SystemParam;
use bevy::gltf::{GltfMaterial, GltfMesh, GltfNode};
use bevy::light::cluster::{ClusterConfig, GlobalClusterSettings};
use bevy::prelude::*;
use bevy::render::view::NoIndirectDrawing;
use bevy::world_serialization::WorldInstanceReady;
use harness_bevy::{Loading, Subject};

use crate::export::Export;
use crate::lambert::Lambert;
use crate::play::{Clock, Instance, OnlyAt, Part, Parts, Sky, Slot};

const SKY_LOW: [f32; 4] = [0.8, 0.85, 0.88, 1.0];
const SKY_HIGH: [f32; 4] = [0.42, 0.6, 0.82, 1.0];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, begin).add_systems(PreUpdate, fill).add_observer(dress);
}

/// A file, and the group that it is for unless it is the ground.
#[derive(Component)]
struct File(Handle<Gltf>, Option<usize>);

/// What a body needs once Bevy has copied its skeleton.
#[derive(Component)]
struct Costume {
    parts: HashMap<AssetId<Mesh>, Handle<Lambert>>,
    graph: Handle<AnimationGraph>,
    clock: Clock,
    instance: Instance,
}

#[derive(SystemParam)]
struct Library<'w> {
    nodes: Res<'w, Assets<GltfNode>>,
    meshes: Res<'w, Assets<GltfMesh>>,
    sources: Res<'w, Assets<GltfMaterial>>,
    materials: ResMut<'w, Assets<Lambert>>,
    clips: Res<'w, Assets<AnimationClip>>,
    graphs: ResMut<'w, Assets<AnimationGraph>>,
}

impl Library<'_> {
    fn parts(
        &mut self,
        node: &Handle<GltfNode>,
        to_sun: Vec3,
        adjust: fn(Lambert) -> Lambert,
    ) -> Option<Vec<Part>> {
        let mesh = self.meshes.get(self.nodes.get(node)?.mesh.as_ref()?)?;
        let parts = mesh.primitives.iter().map(|part| {
            let material = Lambert::new(self.sources.get(part.material.as_ref()?)?, to_sun);
            Some((Mesh3d(part.mesh.clone()), MeshMaterial3d(self.materials.add(adjust(material)))))
        });
        parts.collect()
    }
}

fn begin(
    mut commands: Commands,
    export: Res<Export>,
    server: Res<AssetServer>,
    mut clusters: ResMut<GlobalClusterSettings>,
    mut library: Library,
) {
    clusters.gpu_clustering = None;
    let sky = Mesh::from(Rectangle::new(2.0, 2.0))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![SKY_HIGH, SKY_HIGH, SKY_LOW, SKY_LOW]);
    let unlit = library
        .materials
        .add(Lambert::new(&GltfMaterial { unlit: true, ..default() }, Vec3::Y).behind());
    commands.spawn((
        (
            Camera3d::default(),
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
            ClusterConfig::None,
            NoIndirectDrawing,
        ),
        children![(Sky, Mesh3d(server.add(sky)), MeshMaterial3d(unlit), NoFrustumCulling)],
    ));
    let groups = export.groups.iter().enumerate().map(|(index, group)| (&group.model, Some(index)));
    for (name, group) in groups.chain(export.ground.iter().map(|name| (name, None))) {
        commands.spawn((File(server.load(name), group), Loading));
    }
}

fn fill(
    mut commands: Commands,
    files: Query<(Entity, &File), With<Loading>>,
    export: Res<Export>,
    server: Res<AssetServer>,
    models: Res<Assets<Gltf>>,
    mut library: Library,
) -> Result {
    for (entity, File(file, group)) in files {
        if let LoadState::Failed(cause) = server.load_state(file) {
            return Err(cause.into());
        }
        let Some(model) = models.get(file).filter(|_| server.is_loaded_with_dependencies(file))
        else {
            continue;
        };
        commands.entity(entity).remove::<Loading>();
        let Some(index) = *group else {
            let parts = model
                .nodes
                .iter()
                .filter_map(|node| library.parts(node, export.to_sun.into(), Lambert::behind));
            commands.spawn_batch(Vec::from_iter(parts.flatten()));
            continue;
        };
        let group = &export.groups[index];
        let levels = group.levels.iter().map(|level| {
            library.parts(
                model.named_nodes.get(level.node.as_deref()?)?,
                export.to_sun.into(),
                |same| same,
            )
        });
        let levels: Vec<Vec<Part>> = levels.map(Option::unwrap_or_default).collect();
        let (graph, clips) = AnimationGraph::from_clips(model.animations.clone());
        let (graph, parts) = (library.graphs.add(graph), Parts(levels.into()));
        let root = commands.spawn((Subject, Transform::default(), Visibility::default())).id();
        for &row in &group.rows {
            let (instance, placed) =
                (Instance { group: index, row, level: 0 }, (row.transform(), ChildOf(root)));
            if group.is_skinned {
                let seconds = library
                    .clips
                    .get(&model.animations[row.clip])
                    .map_or(0.0, AnimationClip::duration);
                let parts = parts
                    .0
                    .iter()
                    .flatten()
                    .map(|(mesh, material)| (mesh.id(), material.0.clone()))
                    .collect();
                let costume = Costume {
                    parts,
                    graph: graph.clone(),
                    clock: Clock { clip: clips[row.clip], seconds, row },
                    instance,
                };
                commands.spawn((placed, WorldAssetRoot(model.scenes[0].clone()), costume, Loading));
                continue;
            }
            for slot in 0..parts.0.iter().map(Vec::len).max().unwrap_or(0) {
                commands
                    .spawn((
                        placed.clone(),
                        instance.clone(),
                        parts.clone(),
                        Slot(slot),
                        Visibility::default(),
                    ))
                    .insert_if(NoFrustumCulling, || !group.culling);
            }
        }
    }
    Ok(())
}

type Node<'a> = (Entity, Option<&'a Name>, Option<&'a Mesh3d>, Has<AnimationPlayer>);

fn dress(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    export: Res<Export>,
    bodies: Query<&Costume>,
    children: Query<&Children>,
    nodes: Query<Node>,
) {
    let Ok(Costume { parts, graph, clock, instance }) = bodies.get(ready.entity) else { return };
    let group = &export.groups[instance.group];
    for (entity, name, mesh, plays) in nodes.iter_many(children.iter_descendants(ready.entity)) {
        let mut node = commands.entity(entity);
        if let Some(material) = mesh.and_then(|mesh| parts.get(&mesh.id())) {
            node.remove::<MeshMaterial3d<StandardMaterial>>()
                .insert(MeshMaterial3d(material.clone()))
                .insert_if(NoFrustumCulling, || !group.culling);
        } else if let Some(level) = group
            .levels
            .iter()
            .position(|level| name.is_some() && level.node.as_deref() == name.map(Name::as_str))
        {
            node.insert((instance.clone(), OnlyAt(level)));
        }
        if plays {
            node.insert((AnimationGraphHandle(graph.clone()), *clock));
        }
    }
    commands.entity(ready.entity).remove::<Loading>();
}
