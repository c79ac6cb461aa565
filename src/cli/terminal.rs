//! Results on standard output; progress and errors on standard error.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use harness::error::{Error, Result};
use harness::measure::Progress;
use harness::report::overview::Grid;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const BAR_STEPS: u64 = 1000;

/// Why standard output first failed.
static OUTPUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// A failure is kept for [`finish_output`], so that the command still does the rest of its work.
pub fn say(text: impl Display) {
    note_output(writeln!(io::stdout(), "{text}"));
}

pub fn note_output(written: io::Result<()>) {
    if let Err(cause) = unless_reader_left(written) {
        let _ = OUTPUT_FAILURE.set(cause);
    }
}

/// A reader that has left, as `head` does, has all that it wants.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// An error if any of standard output was lost.
pub fn finish_output() -> Result<()> {
    note_output(io::stdout().flush());
    match OUTPUT_FAILURE.get() {
        Some(cause) => Err(Error::machine(format!("cannot write standard output: {cause}"))),
        None => Ok(()),
    }
}

pub fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// A name from a model, without the codes that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn show_error(error: Error) {
    // Wrapping would break paths and commands in two.
    let _ = miette::set_hook(Box::new(|_| {
        Box::new(miette::MietteHandlerOpts::new().wrap_lines(false).build())
    }));
    remark(format!("error:{:?}", miette::Report::new(error)).trim_end());
}

/// Aligns `figures`, a range of columns, to the right.
pub fn show_grid(grid: &Grid, figures: std::ops::Range<usize>) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(&grid.columns).add_rows(&grid.rows);
    for column in table.column_iter_mut().take(figures.end).skip(figures.start) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    say(table.trim_fmt());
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
        let left =
            progress.time_left.map_or(String::new(), |time| format!(", {} left", clock(time)));
        let message = format!("{}{left}", progress.activity);
        if !self.bar.is_hidden() {
            self.bar.set_position((progress.share * BAR_STEPS as f64) as u64);
            self.bar.set_message(message);
        } else if self.activity.replace(progress.activity.clone()) != progress.activity {
            remark(format_args!("[{:>3.0}%] {message}", progress.share * 100.0));
        }
    }
}

fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
