//! Geometry that is packed by meshoptimizer or by Draco.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use meshopt::ffi;

use super::schema::Meshopt;
use crate::asset::{FileResult, MOST_TRIANGLES, MOST_VERTICES};

/// The safe decoders need the stride at compile time, and the C++ only asserts its rules.
pub fn meshopt(packed: &[u8], view: &Meshopt) -> FileResult<Vec<u8>> {
    let (count, stride) = (view.count, view.byte_stride);
    let decode = match view.mode.as_str() {
        "ATTRIBUTES" if stride % 4 == 0 && (4..=256).contains(&stride) => {
            ffi::meshopt_decodeVertexBuffer
        }
        "TRIANGLES" if matches!(stride, 2 | 4) && count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        "INDICES" if matches!(stride, 2 | 4) => ffi::meshopt_decodeIndexSequence,
        mode => {
            return Err(format!(
                "meshopt's mode {mode:?} cannot have {count} elements of {stride} bytes"
            ));
        }
    };
    let filter = match view.filter.as_deref().unwrap_or("NONE") {
        "NONE" => None,
        "OCTAHEDRAL" if matches!(stride, 4 | 8) => {
            Some(ffi::meshopt_decodeFilterOct as unsafe extern "C" fn(_, _, _))
        }
        "COLOR" if matches!(stride, 4 | 8) => Some(ffi::meshopt_decodeFilterColor as _),
        "QUATERNION" if stride == 8 => Some(ffi::meshopt_decodeFilterQuat as _),
        "EXPONENTIAL" if stride % 4 == 0 => Some(ffi::meshopt_decodeFilterExp as _),
        filter => {
            return Err(format!(
                "meshopt's filter {filter:?} cannot have elements of {stride} bytes"
            ));
        }
    };
    // Words, so that the buffer is aligned for whatever the decoder writes.
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let output = words.as_mut_ptr().cast();
    // SAFETY: `words` holds `count` elements of `stride` bytes, each function's rules on those two
    // were checked above, and the decoders stay within `packed` whatever it holds.
    unsafe {
        if decode(output, count, stride, packed.as_ptr(), packed.len()) != 0 {
            return Err("its meshopt data is damaged".into());
        }
        if let Some(filter) = filter {
            filter(output, count, stride);
        }
    }
    Ok(bytemuck::cast_slice(&words)[..count * stride].to_vec())
}

pub fn draco(packed: &[u8]) -> FileResult<draco_core::Mesh> {
    let limits = DecodeLimits::default()
        .with_max_points(MOST_VERTICES as u64)
        .with_max_faces(MOST_TRIANGLES as u64);
    let mut mesh = draco_core::Mesh::new();
    let decoded =
        MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
    decoded.map(|()| mesh).map_err(|cause| format!("its Draco data is damaged: {cause}"))
}
