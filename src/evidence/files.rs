//! Reading and writing, with the file named in every error and a bound on what is read.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Fault, FileContext, Result};

const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_UNPACKED: u64 = 8 << 30;

/// The bytes of a piece of evidence.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let refusal = match fs::symlink_metadata(path).reading(path, Fault::Evidence)? {
        found if !found.is_file() => "it is a link or a special file",
        found if found.len() > LARGEST_FILE => "it is over 256 MiB",
        _ => return fs::read(path).reading(path, Fault::Evidence),
    };
    Err(refusal).reading(path, Fault::Evidence)
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read(path)?).reading(path, Fault::Evidence)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).reading(path, Fault::Evidence)
}

/// Reads gzipped JSON lines.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = File::open(path).reading(path, Fault::Evidence)?;
    let mut text = BufReader::new(GzDecoder::new(file).take(LARGEST_UNPACKED));
    let (mut items, mut line) = (Vec::new(), String::new());
    while text.by_ref().take(LARGEST_FILE).read_line(&mut line).reading(path, Fault::Evidence)? > 0
    {
        let item = serde_json::from_str(&line)
            .map_err(|cause| format!("line {}: {cause}", items.len() + 1));
        items.push(item.reading(path, Fault::Evidence)?);
        line.clear();
    }
    if text.into_inner().limit() == 0 {
        return Err("it unpacks to over 8 GiB").reading(path, Fault::Evidence);
    }
    Ok(items)
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).writing(parent))
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    fs::write(path, bytes).writing(path)
}

/// Writes so that the file is always either the old one or the new one, whole.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    create_parent(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft)).writing(path)?;
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all().writing(path)?;
    draft.persist(path).map(drop).writing(path)
}

pub fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("records serialize") + "\n"
}

pub fn json_lines<T: Serialize>(items: &[T]) -> Vec<u8> {
    let mut lines = Vec::new();
    for item in items {
        serde_json::to_writer(&mut lines, item).expect("records serialize");
        lines.push(b'\n');
    }
    lines
}

pub fn write_gzip(path: &Path, mut content: impl Read) -> Result<()> {
    let mut gzip =
        GzEncoder::new(BufWriter::new(File::create(path).writing(path)?), Compression::default());
    std::io::copy(&mut content, &mut gzip).writing(path)?;
    gzip.finish().and_then(|mut file| file.flush()).writing(path)
}
