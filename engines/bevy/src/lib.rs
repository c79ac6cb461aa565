//! Makes a Bevy app a worker for harness. docs/engines.md has an example.

mod protocol;
mod stage;

use bevy::app::PluginGroupBuilder;
use bevy::camera::{CameraUpdateSystems, RenderTarget};
use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{TextureFormat, TextureUsages};
use bevy::render::settings::{InstanceFlags, RenderCreation, WgpuSettings};
use bevy::window::ExitCondition;

pub use protocol::{Greeting, Variant, serve};

/// The frame that is being drawn. It must decide the picture, so do not go by `Time`.
#[derive(Resource, Clone, Copy, Default)]
pub struct Frame(pub u32);

impl Frame {
    pub fn seconds(self) -> f32 {
        self.0 as f32 / 60.0
    }
}

/// For systems that have history. It runs before each frame, and untimed for each that is skipped.
/// They must start afresh at frame 0.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct History;

/// What a capture of the background hides.
#[derive(Component)]
pub struct Subject;

/// Timing starts once no entity has this.
#[derive(Component)]
pub struct Loading;

/// Bevy's default plugins, with no window and no frame in flight. Set or disable what your game does.
pub fn plugins(variant: &Variant) -> PluginGroupBuilder {
    let settings = WgpuSettings {
        backends: variant.backends,
        instance_flags: InstanceFlags::empty(),
        ..default()
    };
    DefaultPlugins
        .set(RenderPlugin {
            render_creation: RenderCreation::Automatic(settings.into()),
            synchronous_pipeline_compilation: true,
            ..default()
        })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .disable::<PipelinedRenderingPlugin>()
        .add(WorkerPlugin { size: variant.size })
}

/// Has every camera draw into the variant's picture.
pub struct WorkerPlugin {
    size: [u32; 2],
}

#[derive(Resource)]
struct Picture(Handle<Image>);

impl Plugin for WorkerPlugin {
    fn build(&self, app: &mut App) {
        let mut picture = Image::new_target_texture(
            self.size[0],
            self.size[1],
            TextureFormat::Rgba8UnormSrgb,
            None,
        );
        picture.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let picture = app.world_mut().resource_mut::<Assets<Image>>().add(picture);
        app.insert_resource(Picture(picture)).init_resource::<Frame>().init_schedule(History);
        app.add_systems(PostUpdate, aim.before(CameraUpdateSystems));
    }
}

fn aim(picture: Res<Picture>, targets: Query<&mut RenderTarget, Added<Camera>>) {
    for mut target in targets {
        if matches!(*target, RenderTarget::Window(_)) {
            *target = picture.0.clone().into();
        }
    }
}
