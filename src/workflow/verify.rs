//! Checks evidence: every hash, and everything that was derived.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Runner, derive, replay};
use crate::analysis;
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{
    self, DERIVATION, Discrepancy, Lab, Listing, Manifest, RunKey, StoredRun, TABLES, archive,
    files, ownership,
};
use crate::report::{Listed, heat_map, tables};

const NOT_DERIVED: &str = "not what the raw data give";

#[derive(Default)]
pub struct VerifyOptions<'a> {
    /// The SHA-256 that the manifest must have.
    pub expect: Option<String>,
    /// Another folder in which a replay may find the run's assets.
    pub inputs: Option<Lab>,
    /// Set it to draw each run again.
    pub replay: Option<&'a Runner<'a>>,
}

#[derive(Debug, Default)]
pub struct Verification {
    pub runs: usize,
    pub files: usize,
    /// The SHA-256 of the manifest, if there is one.
    pub digest: Option<String>,
    pub failures: BTreeSet<Discrepancy>,
    /// What could be shown neither right nor wrong.
    pub unverified: BTreeSet<Discrepancy>,
    /// What was checked in a lesser way, and what replays found.
    pub notes: Vec<String>,
}

/// `path` is a lab, a run's folder or a packed zip.
pub fn verify(path: &Path, options: &VerifyOptions<'_>) -> Result<Verification> {
    let mut verifier =
        Verifier { options, found: Verification::default(), accounted: BTreeSet::new() };
    let has_any = |names: &[&str]| names.iter().any(|name| path.join(name).exists());
    // A lab's folder may hold the user's own `run.json` or `SHA256SUMS`.
    let is_lab = has_any(&[Manifest::NAME, Lab::RESULTS]) && !has_any(&[evidence::OBSERVATIONS]);
    let is_toml = path.extension().is_some_and(|extension| extension == "toml");
    if path.metadata().reading(path, Fault::Input)?.is_file() && !is_toml {
        let folder = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let lab = Lab::new(archive::unpack(path, folder.path())?);
        let mut files = Listing::scan(&lab.root, &[""])?;
        files.0.remove(Manifest::NAME);
        verifier.whole_lab(&lab, &files, |_| true)?;
    } else if let Some((lab, key)) =
        Lab::around(path).filter(|(lab, _)| lab.path(Manifest::NAME).exists())
    {
        let _lock = lab.lock_for_reading();
        let files = lab.scan_run(&key)?;
        verifier.manifest(&lab, &files, |listed| key.select(listed))?;
        verifier.run_in_lab(&lab, &key, &files)?;
    } else if is_lab {
        verifier.lab_folder(&Lab::new(path))?;
    } else if has_any(&[evidence::SEAL, evidence::INFO]) {
        verifier.lone_run(path)?;
    } else {
        let message = format!("{} is not a lab, a run or a packed zip", path.display());
        return Err(Error::input(message));
    }
    if let Some(expected) = &options.expect {
        verifier.expected_digest(expected);
    }
    Ok(verifier.found)
}

struct Verifier<'a> {
    options: &'a VerifyOptions<'a>,
    found: Verification,
    /// The paths in the lab that are a run's raw evidence, or follow from it.
    accounted: BTreeSet<String>,
}

impl Verifier<'_> {
    fn fail(&mut self, path: impl ToString, what: impl ToString) {
        self.found.failures.insert(Discrepancy::new(path, what));
    }

    fn expected_digest(&mut self, expected: &str) {
        let actual = match &self.found.digest {
            Some(digest) if digest.eq_ignore_ascii_case(expected) => return,
            Some(digest) => format!("its SHA-256 is {digest}"),
            None => "there is none".into(),
        };
        self.fail(Manifest::NAME, format!("not the one expected: {actual}"));
    }

    /// Compares `files` with the part of the manifest that `select` picks.
    fn manifest(
        &mut self,
        lab: &Lab,
        files: &Listing,
        select: impl Fn(&Listing) -> Listing,
    ) -> Result<Option<Manifest>> {
        self.found.files += files.0.len();
        let Some(manifest) = lab.manifest()? else {
            self.fail(Manifest::NAME, "missing");
            return Ok(None);
        };
        // It lies outside the folders in which git is told to leave line endings alone.
        let text = files::read_text(&lab.path(Manifest::NAME))?.replace("\r\n", "\n");
        self.found.digest = Some(evidence::sha256(text.as_bytes()));
        self.found.failures.extend(Discrepancy::between(&select(&manifest.files).0, &files.0));
        Ok(Some(manifest))
    }

    /// Unlike a zip, a folder may hold the user's own files beside the runs.
    fn lab_folder(&mut self, lab: &Lab) -> Result<()> {
        let _lock = lab.lock_for_reading();
        let mut files = lab.scan()?;
        if lab.manifest()?.is_some_and(|listed| listed.files.under(Lab::INPUTS).next().is_some()) {
            files.0.extend(Listing::scan(&lab.root, &[Lab::INPUTS])?.0);
        }
        if let [first, others @ ..] = &lab.contents()?.theirs[..] {
            let paths = match others.len() {
                0 => first.clone(),
                more => format!("{first} and {more} more"),
            };
            let note = Discrepancy::new(paths, "not part of any run, so not checked");
            self.found.notes.push(note.to_string());
        }
        self.whole_lab(lab, &files, |path| !ownership::is_beside_runs(path))
    }

    /// Only those paths of the manifest that are `in_scope` have to be among `files`.
    fn whole_lab(&mut self, lab: &Lab, files: &Listing, in_scope: fn(&str) -> bool) -> Result<()> {
        let manifest = self.manifest(lab, files, |listed| {
            listed.0.clone().into_iter().filter(|(path, _)| in_scope(path)).collect()
        })?;
        let runs = RunKey::all_in(files).into_iter().map(|key| self.run_in_lab(lab, &key, files));
        let runs = runs.collect::<Result<Vec<_>>>()?;
        if runs.is_empty() {
            self.fail(Lab::RESULTS, "holds no run");
        }
        // The index follows from all runs, so nothing can be said of it unless they are sound.
        let (Some(manifest), Some(runs)) = (manifest, runs.into_iter().collect::<Option<Vec<_>>>())
        else {
            return Ok(());
        };
        if manifest.analysis != analysis::VERSION {
            self.found.unverified.insert(other_analysis(Lab::INDEX, manifest.analysis));
        } else if self.found.failures.is_empty() {
            self.same_bytes(derive::index_pages(&runs), files);
        }
        let is_sound = self.found.failures.is_empty() && self.found.unverified.is_empty();
        for path in files.0.keys().filter(|path| is_sound && !self.accounted.contains(*path)) {
            let stray = Discrepancy::new(path, "follows from no run, so only its hash was checked");
            // Anything in a run's place could be taken for its report.
            if path.matches('/').count() > 1 {
                self.found.unverified.insert(stray);
            } else {
                self.found.notes.push(stray.to_string());
            }
        }
        Ok(())
    }

    /// Returns what the index shows of the run, if all of it is sound.
    fn run_in_lab(&mut self, lab: &Lab, key: &RunKey, files: &Listing) -> Result<Option<Listed>> {
        self.found.runs += 1;
        let stored = match StoredRun::in_lab(lab, key, files) {
            Ok(stored) => stored,
            Err(problems) => {
                self.found.failures.extend(problems);
                return Ok(None);
            }
        };
        self.accounted.extend(files.under(&key.results()).map(|(path, _)| path.clone()));
        for input in &stored.info.inputs {
            let path = format!("{}/{}", Lab::INPUTS, input.path);
            if files.sha256(&path).is_some_and(|sha256| sha256 != input.sha256) {
                self.fail(&path, "not the file that the run read");
            }
            self.accounted.insert(path);
        }
        self.run(&stored, &key.results(), Some((lab, files)))
    }

    fn lone_run(&mut self, folder: &Path) -> Result<()> {
        let files = Listing::scan(folder, &[""])?;
        (self.found.runs, self.found.files) = (1, files.0.len());
        match StoredRun::open(folder, files) {
            Ok(stored) => drop(self.run(&stored, "", None)?),
            Err(problems) => self.found.failures.extend(problems),
        }
        Ok(())
    }

    /// Checks what follows from a run with a sound seal. Messages call its folder `shown`.
    fn run(
        &mut self,
        stored: &StoredRun,
        shown: &str,
        lab: Option<(&Lab, &Listing)>,
    ) -> Result<Option<Listed>> {
        let before = self.found.failures.len() + self.found.unverified.len();
        let checked = self.derived(stored, shown, lab).and_then(|()| match self.options.replay {
            Some(runner) => {
                let labs: Vec<&Lab> =
                    lab.map(|(lab, _)| lab).into_iter().chain(&self.options.inputs).collect();
                replay::replay(stored, shown, runner, &labs, &mut self.found)
            }
            None => Ok(()),
        });
        match checked {
            Err(error) if error.fault == Fault::Evidence => self.fail(shown, error),
            checked => checked?,
        }
        let is_sound = before == self.found.failures.len() + self.found.unverified.len();
        Ok(derive::listed(stored).ok().filter(|_| is_sound))
    }

    fn derived(
        &mut self,
        stored: &StoredRun,
        shown: &str,
        lab: Option<(&Lab, &Listing)>,
    ) -> Result<()> {
        let in_run = |name: &str, what: &str| Discrepancy::new(name, what).under(shown);
        let missing: Vec<_> = TABLES
            .iter()
            .chain([&DERIVATION])
            .filter(|name| stored.files.sha256(name).is_none())
            .collect();
        if !missing.is_empty() {
            self.found.failures.extend(missing.iter().map(|name| in_run(name, "missing")));
            return Ok(());
        }
        let Some(derivation) =
            stored.derivation().filter(|derivation| derivation.seal == stored.seal())
        else {
            self.found
                .failures
                .insert(in_run(DERIVATION, "not that of this run as it is sealed now"));
            return Ok(());
        };
        if derivation.analysis != analysis::VERSION {
            self.found
                .unverified
                .insert(other_analysis(DERIVATION, derivation.analysis).under(shown));
            return Ok(());
        }

        let run = stored.load()?;
        let (fresh, kept) = (derive::figures(stored, &run)?, derive::table_files(stored)?);
        let differs =
            |name: &str| Some(in_run(name, &tables::difference(&kept[name], &fresh.tables[name])?));
        let differences = Vec::from_iter(TABLES.into_iter().filter_map(differs));
        let tables = if differences.is_empty() { &kept } else { &fresh.tables };
        self.found.failures.extend(differences);

        let Some((lab, files)) = lab else { return Ok(()) };
        for (path, content) in fresh.heat_maps {
            if !files.0.contains_key(&path) {
                self.fail(&path, "missing");
            } else if !heat_map::agree(&files::read(&lab.path(&path))?, &content) {
                self.fail(&path, NOT_DERIVED);
            }
            self.accounted.insert(path);
        }
        self.same_bytes(derive::pages(stored, &run, tables)?, files);
        Ok(())
    }

    fn same_bytes(&mut self, fresh: Vec<derive::Derived>, files: &Listing) {
        for (path, content) in fresh {
            match files.sha256(&path) {
                None => self.fail(&path, "missing"),
                Some(sha256) if sha256 != evidence::sha256(&content) => {
                    self.fail(&path, NOT_DERIVED)
                }
                Some(_) => {}
            }
            self.accounted.insert(path);
        }
    }
}

fn other_analysis(path: &str, version: u32) -> Discrepancy {
    let ours = analysis::VERSION;
    let what = format!(
        "derived by analysis {version}, which analysis {ours} cannot repeat; `harness report` derives it anew"
    );
    Discrepancy::new(path, what)
}
