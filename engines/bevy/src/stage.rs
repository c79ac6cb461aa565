//! One variant's app, driven a frame at a time.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bevy::app::PluginsState;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::{
    BufferDescriptor, BufferUsages, MapMode, PollType, TexelCopyBufferInfo, TexelCopyBufferLayout,
};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use image::RgbaImage;
use serde_json::{Value, json};

use crate::{Frame, History, Loading, Picture, Subject};

/// How many frames it takes a new entity, mesh or pipeline to reach the picture.
const SETTLING: u32 = 4;
const LONGEST_LOAD: Duration = Duration::from_secs(100);

pub struct Stage {
    app: App,
    frames: u32,
    next: u32,
}

impl Stage {
    pub fn new(mut app: App, frames: u32) -> Result<Self> {
        while app.plugins_state() == PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        let (mut stage, started, mut settled) = (Self { app, frames, next: 0 }, Instant::now(), 0);
        while settled < SETTLING {
            stage.draw(0)?;
            let world = stage.app.world_mut();
            settled = if world.query::<&Loading>().iter(world).len() > 0 { 0 } else { settled + 1 };
            if started.elapsed() > LONGEST_LOAD {
                return Err("its assets never finished loading".into());
            }
        }
        Ok(stage)
    }

    pub fn adapter(&self) -> Value {
        let info = &self.app.world().resource::<RenderAdapterInfo>().0;
        let kind = match format!("{:?}", info.device_type).as_str() {
            "Cpu" => "software",
            "DiscreteGpu" => "discrete",
            "IntegratedGpu" => "integrated",
            _ => "other",
        };
        json!({ "backend": info.backend.to_str(), "name": info.name, "kind": kind, "driver": format!("{} {}", info.driver, info.driver_info) })
    }

    fn step(&mut self) {
        self.app.insert_resource(Frame(self.next)).world_mut().run_schedule(History);
        self.next += 1;
    }

    /// The time of the main world, of the render world, and of the wait for the GPU.
    fn draw(&mut self, frame: u32) -> Result<[Duration; 3]> {
        if frame < self.next {
            self.next = 0;
        }
        while self.next < frame {
            self.step();
        }
        let started = Instant::now();
        self.step();
        self.app.main_mut().run_default_schedule();
        let updated = Instant::now();
        self.app.update_sub_app_by_label(RenderApp);
        self.app.world_mut().clear_trackers();
        let submitted = Instant::now();
        self.app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
        Ok([updated - started, submitted - updated, submitted.elapsed()])
    }

    pub fn time(&mut self, number: u32, planted: f64) -> Result<Value> {
        let frame = number % self.frames;
        let [update, submit, wait] = self.draw(frame)?;
        let (busy, extra) = (Instant::now(), (update + submit + wait).mul_f64(planted));
        while busy.elapsed() < extra {}
        let [update, submit, wait] =
            [update + busy.elapsed(), submit, wait].map(|time| time.as_nanos() as u64);
        Ok(
            json!({ "update_ns": update, "submit_ns": submit, "wait_ns": wait, "counts": self.counts(), "scene_frame": frame }),
        )
    }

    /// Bevy counts no draws, so these are the meshes in view, which it batches.
    fn counts(&mut self) -> Value {
        let world = self.app.world_mut();
        let mut entities = world.query::<(&Mesh3d, &ViewVisibility)>();
        let seen = Vec::from_iter(
            entities.iter(world).filter(|(_, seen)| seen.get()).map(|(mesh, _)| mesh.id()),
        );
        let meshes = seen.iter().filter_map(|id| world.resource::<Assets<Mesh>>().get(*id));
        let corners = meshes
            .map(|mesh| mesh.indices().map_or(mesh.count_vertices(), |indices| indices.len()));
        json!({ "triangles": corners.sum::<usize>() / 3, "draws": HashSet::<_>::from_iter(&seen).len() })
    }

    fn show_subjects(&mut self, visibility: Visibility, frame: u32) -> Result {
        let world = self.app.world_mut();
        world
            .query_filtered::<&mut Visibility, With<Subject>>()
            .iter_mut(world)
            .for_each(|mut own| *own = visibility);
        (0..2).try_for_each(|_| self.draw(frame % self.frames).map(drop))
    }

    pub fn capture(&mut self, frame: u32, instances: bool) -> Result<RgbaImage> {
        if instances {
            self.draw(frame % self.frames)?;
            return self.read();
        }
        self.show_subjects(Visibility::Hidden, frame)?;
        let picture = self.read();
        self.show_subjects(Visibility::Inherited, frame)?;
        picture
    }

    fn read(&self) -> Result<RgbaImage> {
        let world = self.app.sub_app(RenderApp).world();
        let picture = world
            .resource::<RenderAssets<GpuImage>>()
            .get(&self.app.world().resource::<Picture>().0);
        let (texture, device) =
            (&picture.ok_or("nothing was drawn")?.texture, world.resource::<RenderDevice>());
        let (size, row) = (texture.size(), 4 * texture.width() as usize);
        let padded = RenderDevice::align_copy_bytes_per_row(row);
        let buffer = device.create_buffer(&BufferDescriptor {
            label: Some("capture"),
            size: padded as u64 * u64::from(size.height),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&default());
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(padded as u32), ..default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            TexelCopyBufferInfo { buffer: &buffer, layout },
            size,
        );
        world.resource::<RenderQueue>().submit([encoder.finish()]);
        buffer.slice(..).map_async(MapMode::Read, |_| {});
        device.poll(PollType::wait_indefinitely())?;
        let pixels = buffer
            .slice(..)
            .get_mapped_range()
            .chunks(padded)
            .flat_map(|bytes| &bytes[..row])
            .copied()
            .collect();
        Ok(RgbaImage::from_raw(size.width, size.height, pixels).expect("sized to fit"))
    }
}
