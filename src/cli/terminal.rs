//! Results on standard output; progress and errors on standard error.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use comfy_table::{CellAlignment, Row, Table, presets};
use harness::error::{Error, Result};
use harness::measure::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const BAR_STEPS: u64 = 1000;

/// Why standard output first failed.
static OUTPUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// A failure is kept for [`finish_output`], so that the command still does the rest of its work.
pub fn print(text: impl Display) {
    record_failure(writeln!(io::stdout(), "{text}"));
}

pub fn record_failure(written: io::Result<()>) {
    if let Err(cause) = ignore_broken_pipe(written) {
        let _ = OUTPUT_FAILURE.set(cause);
    }
}

/// A reader may close the pipe early, as `head` does.
pub fn ignore_broken_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// An error if any of standard output was lost.
pub fn finish_output() -> Result<()> {
    record_failure(io::stdout().flush());
    match OUTPUT_FAILURE.get() {
        Some(cause) => Err(Error::machine(format!("cannot write standard output: {cause}"))),
        None => Ok(()),
    }
}

pub fn eprint(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// A name from a model, without the codes that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn print_error(error: Error) {
    // Wrapping would break paths and commands in two.
    let _ = miette::set_hook(Box::new(|_| {
        Box::new(miette::MietteHandlerOpts::new().wrap_lines(false).build())
    }));
    eprint(format!("error:{:?}", miette::Report::new(error)).trim_end());
}

/// Aligns `figures`, a range of columns, to the right.
pub fn print_table(
    header: impl Into<Row>,
    rows: impl IntoIterator<Item: Into<Row>>,
    figures: Range<usize>,
) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().take(figures.end).skip(figures.start) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    print(table.trim_fmt());
}

/// A bar on a terminal, and a line for each step anywhere else.
pub struct ProgressDisplay {
    bar: ProgressBar,
    activity: RefCell<String>,
}

impl ProgressDisplay {
    pub fn new() -> Self {
        // Redrawing is rare, since it competes with the frames being timed.
        let bar =
            ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::stderr_with_hz(2));
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}")
            .expect("a valid template");
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            activity: RefCell::default(),
        }
    }

    pub fn show(&self, progress: &Progress) {
        let left = progress
            .time_left
            .map_or(String::new(), |time| format!(", {} left", minutes_and_seconds(time)));
        let message = format!("{}{left}", progress.activity);
        if !self.bar.is_hidden() {
            self.bar.set_position((progress.share * BAR_STEPS as f64) as u64);
            self.bar.set_message(message);
        } else if self.activity.replace(progress.activity.clone()) != progress.activity {
            eprint(format_args!("[{:>3.0}%] {message}", progress.share * 100.0));
        }
    }
}

fn minutes_and_seconds(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
