//! Everything that follows from a run's raw evidence. Both `report` and `verify` get it here.

use crate::analysis::{self, Tables};
use crate::error::{Error, Result};
use crate::evidence::{Lab, RESIDUALS, StoredRun, TABLES, files};
use crate::record::Run;
use crate::report::tables::{self, CsvFiles};
use crate::report::{self, Listed, heat_map, index};

/// A file's path in the lab, and its content.
pub type Derived = (String, Vec<u8>);

/// What analysis gives. Its last digits can depend on the system.
pub struct Figures {
    pub tables: CsvFiles,
    pub heat_maps: Vec<Derived>,
}

pub fn figures(stored: &StoredRun, run: &Run) -> Result<Figures> {
    let analysis = analysis::analyse(run, &|path| stored.picture(path))?;
    let folder = stored.key().charts();
    let heat_maps = analysis.error_maps.iter().map(|(arm, errors)| {
        (format!("{folder}/{}", heat_map::path(arm)), heat_map::encode(errors))
    });
    Ok(Figures { tables: tables::write(&analysis.tables), heat_maps: heat_maps.collect() })
}

/// Charts and the page are made from the tables as written, so that with those tables they are
/// the same bytes on every system.
pub fn pages(stored: &StoredRun, run: &Run, tables: &CsvFiles) -> Result<Vec<Derived>> {
    Ok(in_folder(&stored.key().charts(), report::pages(run, &parse(stored, tables)?)))
}

pub fn index_pages(runs: &[Listed]) -> Vec<Derived> {
    in_folder(Lab::CHARTS, index::pages(runs))
}

fn in_folder(folder: &str, pages: Vec<(String, String)>) -> Vec<Derived> {
    pages.into_iter().map(|(name, text)| (format!("{folder}/{name}"), text.into_bytes())).collect()
}

pub fn table_files(stored: &StoredRun) -> Result<CsvFiles> {
    TABLES.into_iter().map(|name| Ok((name, files::read(&stored.folder.join(name))?))).collect()
}

fn parse(stored: &StoredRun, files: &CsvFiles) -> Result<Tables> {
    tables::read(files).map_err(|cause| {
        Error::evidence(format!("a table of {} is unreadable: {cause}", stored.info.id))
    })
}

pub fn stored_tables(stored: &StoredRun) -> Result<Tables> {
    parse(stored, &table_files(stored)?)
}

/// What the index shows of a run that has been reported.
pub fn listed(stored: &StoredRun) -> Result<Listed> {
    let mut files = table_files(stored)?;
    // The index has no use for residuals, which are most of the bytes.
    files.remove(RESIDUALS);
    Ok(Listed { info: stored.info.clone(), tables: parse(stored, &files)? })
}
