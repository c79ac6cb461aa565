//! Finding adapters, and the device of the one in use.

use std::sync::{Arc, OnceLock};

use wgpu::util::DeviceExt;

use crate::error::{Error, Result};
use crate::experiment::Backend;
use crate::record::{Adapter, AdapterKind};

/// Every adapter of every backend, best first.
pub fn adapters() -> Vec<Adapter> {
    let backends = [Backend::Vulkan, Backend::Metal, Backend::Dx12, Backend::Gl];
    let found = backends.into_iter().flat_map(enumerate);
    let mut adapters: Vec<Adapter> = found.map(|(adapter, _)| adapter).collect();
    adapters.sort_by_key(|adapter| (adapter.kind, adapter.backend));
    adapters
}

fn enumerate(backend: Backend) -> Vec<(Adapter, wgpu::Adapter)> {
    let backends = match backend {
        Backend::Vulkan => wgpu::Backends::VULKAN,
        Backend::Metal => wgpu::Backends::METAL,
        Backend::Dx12 => wgpu::Backends::DX12,
        Backend::Gl => wgpu::Backends::GL,
    };
    // No flags, in any build: validation layers and debug labels would be timed too.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let handles = pollster::block_on(instance.enumerate_adapters(backends));
    handles.into_iter().map(|handle| (describe(backend, &handle), handle)).collect()
}

fn describe(backend: Backend, handle: &wgpu::Adapter) -> Adapter {
    let info = handle.get_info();
    Adapter {
        backend,
        kind: match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
            wgpu::DeviceType::Other => AdapterKind::Other,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
        },
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        name: info.name,
        vendor: info.vendor,
        timestamps: handle.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        pipeline_statistics: handle.features().contains(wgpu::Features::PIPELINE_STATISTICS_QUERY),
    }
}

pub struct Gpu {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error that the device reported. Nothing drawn after it can be trusted.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(wanted: &Adapter, nth: usize) -> Result<Self> {
        let mut alike =
            enumerate(wanted.backend).into_iter().filter(|(found, _)| found.name == wanted.name);
        let Some((adapter, handle)) = alike.nth(nth) else {
            return Err(Error::machine(format!("the adapter is gone: {wanted}")));
        };
        let queries = wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::PIPELINE_STATISTICS_QUERY;
        let request = handle.request_device(&wgpu::DeviceDescriptor {
            label: Some("harness"),
            required_features: handle.features() & queries,
            required_limits: handle.limits(),
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request)
            .map_err(|cause| Error::machine(format!("cannot open {wanted}: {cause}")))?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost: {message}"));
        });
        Ok(Self { adapter, device, queue, failure })
    }

    pub fn wait(&self) -> Result<()> {
        let outcome = loop {
            // GL gives up after about two seconds, whatever the timeout.
            match self.device.poll(wgpu::PollType::wait_indefinitely()) {
                Err(wgpu::PollError::Timeout) => {}
                outcome => break outcome,
            }
        };
        match self.failure.get().cloned().or(outcome.err().map(|cause| cause.to_string())) {
            Some(cause) => Err(self.failed(cause)),
            None => Ok(()),
        }
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::machine(format!("{} failed: {cause}", self.adapter))
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub fn filled<T: bytemuck::Pod>(
        &self,
        label: &str,
        items: &[T],
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let contents: &[u8] = bytemuck::cast_slice(items);
        if contents.len() as u64 > self.device.limits().max_buffer_size {
            return Err(
                self.failed(format!("{} bytes of {label} do not fit its buffers", contents.len()))
            );
        }
        Ok(self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        }))
    }

    /// The `size` bytes that `copy` puts into the buffer that it is given.
    pub fn read_back(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = self.buffer("readback", size, usage);
        let mut encoder = self.encoder("readback");
        copy(&mut encoder, &buffer);
        self.queue.submit([encoder.finish()]);
        // A failure shows below, when the range turns out not to be mapped.
        buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        self.wait()?;
        Ok(buffer.get_mapped_range(..).map_err(|cause| self.failed(cause))?.to_vec())
    }

    pub fn encoder(&self, label: &str) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
    }
}
