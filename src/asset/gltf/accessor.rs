//! Numbers out of buffers, in every form that an accessor can take.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::schema::{Accessor, SparsePart};
use super::{Document, compression, item};
use crate::asset::FileResult;

const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

pub const SHAPES: [(&str, usize); 5] =
    [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
/// Of everything that is decoded from one file.
const MOST_DECODED_BYTES: usize = 2 << 30;

/// Rows of `width` finite numbers.
#[derive(Debug)]
pub struct Attribute {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Attribute {
    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, index: u32) -> &[f32] {
        &self.values[index as usize * self.width..][..self.width]
    }

    pub fn checked(self) -> FileResult<Arc<Self>> {
        match self.values.iter().position(|value| !value.is_finite()) {
            Some(at) => Err(format!("element {} is {}", at / self.width, self.values[at])),
            None => Ok(Arc::new(self)),
        }
    }
}

impl Accessor {
    pub fn width(&self) -> FileResult<usize> {
        match SHAPES.iter().find(|(name, _)| *name == self.shape) {
            Some((_, width)) => Ok(*width),
            None => Err(format!("its type {:?} is not supported", self.shape)),
        }
    }

    /// What an integer that it holds stands for.
    pub fn denormalized(&self, value: f32) -> f32 {
        let full = match self.component_type {
            BYTE if self.normalized => 127.0,
            UNSIGNED_BYTE if self.normalized => 255.0,
            SHORT if self.normalized => 32_767.0,
            UNSIGNED_SHORT if self.normalized => 65_535.0,
            _ => return value,
        };
        (value / full).max(-1.0)
    }
}

/// Where rows lie in a view.
struct Layout {
    view: usize,
    offset: usize,
    component: u32,
    count: usize,
    width: usize,
}

impl Document<'_> {
    pub(super) fn attribute(&self, index: usize) -> FileResult<Arc<Attribute>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let decode = || {
            let values = self.elements(accessor, |value| accessor.denormalized(value as f32))?;
            Attribute { width: accessor.width()?, values }.checked()
        };
        self.attributes[index]
            .get_or_init(|| decode().map_err(|cause| format!("accessor {index}: {cause}")))
            .clone()
    }

    pub(super) fn indices(&self, index: usize) -> FileResult<Vec<u32>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        if accessor.shape != "SCALAR"
            || ![UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT].contains(&accessor.component_type)
        {
            return Err(format!("accessor {index} cannot hold indices"));
        }
        self.elements(accessor, |value| value as u32)
            .map_err(|cause| format!("accessor {index}: {cause}"))
    }

    pub(super) fn view(&self, index: usize) -> FileResult<&[u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let Some(packed) = &view.extensions.meshopt else {
            return self.slice(view.buffer, view.byte_offset, view.byte_length);
        };
        let decode = || {
            let bytes = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
            self.reserve(packed.count.saturating_mul(packed.byte_stride))?;
            compression::meshopt(bytes, packed)
        };
        self.decompressed[index]
            .get_or_init(decode)
            .as_deref()
            .map_err(|cause| format!("buffer view {index}: {cause}"))
    }

    /// Counts `bytes` against the file's limit, before they are allocated.
    pub(super) fn reserve(&self, bytes: usize) -> FileResult<()> {
        let bytes = bytes.min(MOST_DECODED_BYTES + 1);
        if self.decoded.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_DECODED_BYTES {
            return Err("the geometry unpacks to over the limit of 2 GiB".into());
        }
        Ok(())
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> FileResult<&[u8]> {
        let bytes = item(&self.buffers, buffer, "buffer")?
            .as_ref()
            .ok_or_else(|| format!("buffer {buffer} has no data"))?;
        bytes
            .get(offset..offset.saturating_add(length))
            .ok_or_else(|| format!("a view reaches past the end of buffer {buffer}"))
    }

    fn elements<T: Copy + Default>(
        &self,
        accessor: &Accessor,
        convert: impl Fn(f64) -> T + Copy,
    ) -> FileResult<Vec<T>> {
        let Accessor { count, byte_offset: offset, component_type: component, .. } = *accessor;
        let width = accessor.width()?;
        let mut values = match accessor.buffer_view {
            Some(view) => self.rows(Layout { view, offset, component, count, width }, convert)?,
            None => {
                self.reserve(count.saturating_mul(4 * width))?;
                vec![T::default(); count * width]
            }
        };
        let Some(sparse) = &accessor.sparse else { return Ok(values) };
        let layout = |part: &SparsePart, component, width| Layout {
            view: part.buffer_view,
            offset: part.byte_offset,
            component,
            count: sparse.count,
            width,
        };
        let indices = layout(&sparse.indices, sparse.indices.component_type, 1);
        let indices = self.rows(indices, |value| value as usize)?;
        let rows = self.rows(layout(&sparse.values, component, width), convert)?;
        for (index, row) in indices.into_iter().zip(rows.chunks(width)) {
            if index >= count {
                return Err(format!("its sparse index {index} is out of range"));
            }
            values[index * width..][..width].copy_from_slice(row);
        }
        Ok(values)
    }

    fn rows<T>(&self, layout: Layout, convert: impl Fn(f64) -> T) -> FileResult<Vec<T>> {
        match layout.component {
            BYTE => self.gather(layout, |bytes| convert(i8::from_le_bytes(bytes).into())),
            UNSIGNED_BYTE => self.gather(layout, |bytes| convert(u8::from_le_bytes(bytes).into())),
            SHORT => self.gather(layout, |bytes| convert(i16::from_le_bytes(bytes).into())),
            UNSIGNED_SHORT => {
                self.gather(layout, |bytes| convert(u16::from_le_bytes(bytes).into()))
            }
            UNSIGNED_INT => self.gather(layout, |bytes| convert(u32::from_le_bytes(bytes).into())),
            FLOAT => self.gather(layout, |bytes| convert(f32::from_le_bytes(bytes).into())),
            other => Err(format!("its component type {other} is unknown")),
        }
    }

    fn gather<T, const SIZE: usize>(
        &self,
        layout: Layout,
        read: impl Fn([u8; SIZE]) -> T,
    ) -> FileResult<Vec<T>> {
        let Layout { view, offset, count, width, .. } = layout;
        let (bytes, row) = (self.view(view)?, width * SIZE);
        let stride = self.root.buffer_views[view].byte_stride.unwrap_or(row).max(row);
        let end = count.checked_sub(1).map_or(offset, |last| {
            last.saturating_mul(stride).saturating_add(offset).saturating_add(row)
        });
        let bytes = bytes.get(offset..end).ok_or_else(|| {
            format!("its {count} elements reach past the end of buffer view {view}")
        })?;
        self.reserve(count * width * 4)?;
        let mut values = Vec::with_capacity(count * width);
        for element in bytes.chunks(stride) {
            values.extend(element[..row].as_chunks().0.iter().map(|component| read(*component)));
        }
        Ok(values)
    }
}
