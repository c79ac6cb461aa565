//! A lab as a zip file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::lab::is_plain_relative;
use super::listing::is_ignored;
use super::{Manifest, files};
use crate::error::{Error, Fault, FileContext, Result};

const MOST_ENTRIES: usize = 100_000;
const MOST_BYTES: u64 = 4 << 30;
const LONGEST_MANIFEST: u64 = 64 << 20;

pub enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// The same entries give the same bytes: no dates are stored.
pub fn write(path: &Path, entries: &[(String, Content)]) -> Result<()> {
    files::replace(path, |file| {
        let mut zip = ZipWriter::new(file);
        for (name, content) in entries {
            zip.start_file(name, SimpleFileOptions::default()).writing(path)?;
            match content {
                Content::Bytes(bytes) => zip.write_all(bytes).writing(path)?,
                Content::File(source) => {
                    let mut source = File::open(source).reading(source, Fault::Evidence)?;
                    io::copy(&mut source, &mut zip).writing(path)?;
                }
            }
        }
        zip.finish().map(drop).writing(path)
    })
}

/// Whether [`write`] wrote it for a pack, whose first entry is its manifest.
pub fn is_pack(path: &Path) -> bool {
    let first_entry = || {
        let mut zip = ZipArchive::new(File::open(path).ok()?).ok()?;
        io::read_to_string(zip.by_index(0).ok()?.take(LONGEST_MANIFEST)).ok()
    };
    first_entry().is_some_and(|text| Manifest::parse(&text).is_ok())
}

/// Unpacks into the empty `folder` and returns the root of the lab in it.
pub fn unpack(path: &Path, folder: &Path) -> Result<PathBuf> {
    let refuse = |why: &str| Error::evidence(format!("{} is refused: {why}", path.display()));
    let file = File::open(path).reading(path, Fault::Input)?;
    let mut zip = ZipArchive::new(file).reading(path, Fault::Evidence)?;
    if zip.len() > MOST_ENTRIES
        || zip.decompressed_size().is_none_or(|size| size > MOST_BYTES.into())
    {
        return Err(refuse("it unpacks to over 100,000 files or 4 GiB"));
    }
    if zip.has_duplicate_names() {
        return Err(refuse("it holds two files of the same name"));
    }
    for index in 0..zip.len() {
        let entry = zip.by_index(index).reading(path, Fault::Evidence)?;
        // Older Windows tools write backslashes.
        let name = entry.name().reading(path, Fault::Evidence)?.replace('\\', "/");
        let name = name.trim_start_matches("./");
        if entry.is_dir() || name.split('/').any(is_ignored) {
            continue;
        }
        if entry.is_symlink() || !is_plain_relative(name) {
            return Err(refuse(&format!("{name:?} is a link or leads out of the archive")));
        }
        let (target, size) = (folder.join(name), entry.size());
        files::create_parent(&target)?;
        let mut output =
            File::create_new(&target).map_err(|cause| refuse(&format!("{name:?}: {cause}")))?;
        let copied = io::copy(&mut entry.take(size + 1), &mut output);
        if copied.map_err(|cause| refuse(&format!("{name:?}: {cause}")))? != size {
            return Err(refuse(&format!("{name:?} is not the size that it claims")));
        }
    }
    // Zipping a folder again puts everything one level down.
    let top: Vec<_> = fs::read_dir(folder).reading(folder, Fault::Machine)?.flatten().collect();
    Ok(match top.as_slice() {
        [only] if only.path().join(Manifest::NAME).exists() => only.path(),
        _ => folder.to_owned(),
    })
}
