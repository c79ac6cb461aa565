//! What `run`, `gate` and `calibrate` share: their options, and how they end.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use harness::analysis::verdict::Verdict;
use harness::error::{Error, Result};
use harness::evidence::{Lab, files};
use harness::experiment::ExperimentFile;
use harness::report::ci::{self, Results};
use harness::report::{finding, overview};
use harness::workflow::{Finished, Job, Runner};

use super::Exit;
use super::options::{EngineOptions, LabOption, OverrideOptions};
use super::terminal::{ProgressDisplay, eprint, ignore_broken_pipe, print, print_table, printable};

#[derive(Args)]
pub struct MeasureOptions {
    #[command(flatten)]
    overrides: OverrideOptions,
    /// A smoke run of a few frames, marked as one and kept out of trends
    #[arg(long)]
    quick: bool,
    /// Start no trial that would end later than this, as in 90, 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    max_time: Option<f64>,
    #[command(flatten)]
    lab: LabOption,
    #[command(flatten)]
    device: EngineOptions,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(Args)]
#[command(next_help_heading = "Output for CI (a summary is also added to $GITHUB_STEP_SUMMARY)")]
struct Outputs {
    /// Print the result as JSON in place of tables
    #[arg(long)]
    json: bool,
    /// Write a Markdown summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the JSON that Bencher's json adapter reads
    #[arg(long, value_name = "FILE")]
    bencher: Option<PathBuf>,
    /// Write the JSON that github-action-benchmark reads as customSmallerIsBetter
    #[arg(long, value_name = "FILE")]
    github_benchmark: Option<PathBuf>,
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let with_unit = || Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64());
    let seconds = text.parse().ok().or_else(with_unit);
    seconds
        .filter(|seconds| (0.001..=1e6).contains(seconds))
        .ok_or("expected a time such as 90, 90s or 10m")
}

impl MeasureOptions {
    /// Runs `measure` on `file`, shows its result, and counts an inconclusive one as `policy`.
    pub fn execute(
        &self,
        file: ExperimentFile,
        policy: Verdict,
        measure: impl FnOnce(&Lab, &Job, &Runner<'_>) -> Result<Finished>,
    ) -> Result<Exit> {
        let mut job = Job { quick: self.quick, ..self.overrides.job(file) };
        job.overrides
            .extend(self.max_time.map(|seconds| format!("trials.max_seconds={seconds:?}")));
        let finished = {
            let display = ProgressDisplay::new();
            let outputs = self.outputs.files().map(|(path, _)| path.clone()).collect();
            let lab = Lab { outputs, ..self.lab.lab() };
            measure(&lab, &job, &self.device.runner(&|progress| display.show(progress))?)?
        };
        let Finished { run, tables, .. } = &finished;
        let results = Results { run, tables, policy };
        if self.outputs.json {
            print(ci::json::render(results).trim_end());
        } else {
            print_results(results);
            print(format_args!("Report: {}", finished.page.display()));
        }
        for problem in &finished.refused {
            eprint(format_args!("warning: an earlier run is left out of the index: {problem}"));
        }
        self.outputs.write(results)?;
        Ok(match results.counted() {
            Verdict::Pass => Exit::Fine,
            Verdict::Fail => Exit::Failed,
            Verdict::Inconclusive => Exit::Inconclusive,
        })
    }
}

type Render = fn(Results<'_>) -> String;

impl Outputs {
    fn files(&self) -> impl Iterator<Item = (&PathBuf, Render)> {
        let formats: [(_, Render); 4] = [
            (&self.markdown, ci::markdown::render),
            (&self.junit, ci::junit::render),
            (&self.bencher, ci::bencher::render),
            (&self.github_benchmark, ci::github_benchmark::render),
        ];
        formats.into_iter().filter_map(|(path, render)| Some((path.as_ref()?, render)))
    }

    /// One that fails does not keep the others from being written.
    fn write(&self, results: Results<'_>) -> Result<()> {
        let mut written = Vec::new();
        for (path, render) in self.files() {
            written.push(write(path, File::options().write(true).truncate(true), &render(results)));
        }
        let step_summary = std::env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
        if !step_summary.is_empty() {
            let text = ci::markdown::render(results);
            written.push(write(step_summary.as_ref(), File::options().append(true), &text));
        }
        written.into_iter().collect()
    }
}

fn write(path: &Path, options: &mut OpenOptions, text: &str) -> Result<()> {
    files::create_parent(path)?;
    let written = files::open(path, options.create(true))?.write_all(text.as_bytes());
    ignore_broken_pipe(written)
        .map_err(|cause| Error::machine(format!("cannot write {}: {cause}", path.display())))
}

pub fn print_results(results: Results<'_>) {
    let Results { run, tables, .. } = results;
    for adapter in run.info.adapters() {
        print(format_args!("\n{adapter}\n"));
        let standings = overview::standings(tables, adapter.backend);
        for grid in [overview::results(&standings)].into_iter().chain(overview::crowd(&standings)) {
            print_table(&grid.columns, &grid.rows, 1..grid.columns.len());
            print("");
        }
        finding::sentences(run, tables, adapter.backend).iter().for_each(print);
    }
    run.info.notes.iter().for_each(|note| print(printable(note)));
    print(format_args!("\nChecks: {}", overview::check_counts(tables)));
    for check in tables.failed_checks() {
        print(format_args!("  {}", overview::check_line(check)));
    }
    finding::warnings(run, tables).iter().for_each(print);
    results.headline().iter().for_each(print);
}
