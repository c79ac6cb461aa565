//! The `.glb` and `.gltf` wrappings, and the URIs inside them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::schema::Root;
use crate::asset::{FileResult, Files};

const MAGIC: &[u8] = b"glTF";
const JSON_CHUNK: &[u8] = b"JSON";
const BINARY_CHUNK: &[u8] = b"BIN\0";
/// What a URI may name outside its model's folder. Anything else there could be a stranger's way
/// to have a private file packed or embedded.
const ASSET_EXTENSIONS: [&str; 8] = ["bin", "glbin", "glbuf", "png", "jpg", "jpeg", "webp", "ktx2"];

/// The JSON, and a `.glb`'s binary chunk.
pub fn split(bytes: Vec<u8>) -> FileResult<(Value, Option<Vec<u8>>)> {
    let parse = |text: &[u8]| {
        let json = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text));
        json.map_err(|cause| {
            format!("it is {}: {cause}", if cause.is_eof() { "cut short" } else { "not glTF" })
        })
    };
    if !bytes.starts_with(MAGIC) {
        return Ok((parse(&bytes)?, None));
    }
    let cut_short = || format!("it is cut short, at {} bytes", bytes.len());
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let length = word(8).filter(|length| *length <= bytes.len()).ok_or_else(cut_short)?;
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at < length {
        let content =
            word(at).and_then(|size| bytes.get(at + 8..at + 8 + size)).ok_or_else(cut_short)?;
        match &bytes[at + 4..at + 8] {
            JSON_CHUNK if json.is_none() => json = Some(parse(content)?),
            BINARY_CHUNK if binary.is_none() => binary = Some(content.to_vec()),
            _ => {}
        }
        at += 8 + content.len();
    }
    Ok((json.ok_or("it has no JSON chunk")?, binary))
}

pub fn buffers(
    root: &Root,
    mut binary: Option<Vec<u8>>,
    files: &Files,
) -> FileResult<Vec<Option<Vec<u8>>>> {
    let buffers = root.buffers.iter().enumerate().map(|(index, buffer)| {
        let bytes = match &buffer.uri {
            Some(uri) => Some(fetch(uri, files)?),
            None => binary.take().filter(|_| index == 0),
        };
        let Some(mut bytes) = bytes else { return Ok(None) };
        if bytes.len() < buffer.byte_length {
            let (name, found, stated) = (name(&buffer.uri, index), bytes.len(), buffer.byte_length);
            return Err(format!("buffer {name} is cut short: it has {found} of {stated} bytes"));
        }
        bytes.truncate(buffer.byte_length);
        Ok(Some(bytes))
    });
    buffers.collect()
}

/// What messages call a buffer or an image: its file, or else its index.
pub fn name(uri: &Option<String>, index: usize) -> String {
    uri.clone().filter(|uri| !uri.starts_with("data:")).unwrap_or(index.to_string())
}

/// Reads embedded data, or a file beside the model. It never reaches for a network.
pub fn fetch(uri: &str, files: &Files) -> FileResult<Vec<u8>> {
    if let Some(rest) = uri.strip_prefix("data:") {
        let (_, data) = rest.split_once(";base64,").ok_or("a data URI is not base64")?;
        return STANDARD.decode(data).map_err(|cause| format!("a data URI is damaged: {cause}"));
    }
    let path = percent_decode_str(uri)
        .decode_utf8()
        .map_err(|_| format!("the URI {uri:?} is not UTF-8"))?
        .replace('\\', "/");
    if path.starts_with('/') || path.split('/').next().is_some_and(|first| first.contains(':')) {
        return Err(format!(
            "the URI {uri:?} is not a relative path; put that file beside the model, and name it so"
        ));
    }
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    if path.split('/').any(|part| part == "..") && !ASSET_EXTENSIONS.contains(&extension.as_str()) {
        return Err(format!(
            "the URI {uri:?} leads out of the model's folder, to neither a buffer nor an image"
        ));
    }
    files.read_beside(&path)
}

pub fn glb(json: &Value, binary: &[u8]) -> FileResult<Vec<u8>> {
    let text = json.to_string();
    let mut file = [MAGIC, &2u32.to_le_bytes(), &[0; 4]].concat();
    let word = |size: usize| {
        u32::try_from(size).map(u32::to_le_bytes).map_err(|_| "a .glb holds 4 GiB at most")
    };
    for (kind, content, padding) in [(JSON_CHUNK, text.as_bytes(), b' '), (BINARY_CHUNK, binary, 0)]
    {
        file.extend(word(content.len().next_multiple_of(4))?);
        file.extend(kind);
        file.extend(content);
        file.resize(file.len().next_multiple_of(4), padding);
    }
    let length = word(file.len())?;
    file[8..12].copy_from_slice(&length);
    Ok(file)
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", STANDARD.encode(bytes))
}
