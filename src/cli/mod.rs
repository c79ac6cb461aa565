//! One file a command: arguments in, text out.

mod adapters;
mod calibrate;
mod check_worker;
mod completions;
mod export;
mod gate;
mod init;
mod inspect;
mod lod;
mod measuring;
mod options;
mod pack;
mod preview;
mod report;
mod run;
mod schema;
mod signals;
pub mod terminal;
mod tune;
mod verify;

use clap::{Parser, Subcommand};
use harness::error::{Fault, Result};
use harness::measure::{Launcher, worker};

const EXIT_CODES: &str = "\
Exit codes:
  0  fine
  1  a check, a gate or a verification failed
  2  bad input
  3  no verdict could be reached
  4  the machine failed: no adapter, a lost device, a dead worker or a full disk";

/// Measures what a rendering choice costs and what it does to the picture, with evidence that a
/// stranger can check.
#[derive(Parser)]
#[command(name = "harness", version, after_help = EXIT_CODES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Preview(preview::Preview),
    Tune(tune::Tune),
    Export(export::Export),
    Gate(gate::Gate),
    Calibrate(calibrate::Calibrate),
    Report(report::Report),
    Verify(verify::Verify),
    Pack(pack::Pack),
    Inspect(inspect::Inspect),
    Lod(lod::Lod),
    CheckWorker(check_worker::CheckWorker),
    Adapters(adapters::Adapters),
    Schema(schema::Schema),
    Completions(completions::Completions),
    /// Speak the worker protocol on the standard streams.
    #[command(hide = true)]
    Worker,
}

/// How a command ends, and its exit code.
#[derive(Clone, Copy)]
pub enum Exit {
    Fine = 0,
    Failed = 1,
    BadInput = 2,
    Inconclusive = 3,
    MachineFailed = 4,
    /// As a shell reports SIGINT.
    Interrupted = 130,
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Evidence => Self::Failed,
            Fault::Input => Self::BadInput,
            Fault::Machine => Self::MachineFailed,
            Fault::NoVerdict => Self::Inconclusive,
            Fault::Interrupted => Self::Interrupted,
        }
    }
}

impl Cli {
    pub fn execute(self) -> Result<Exit> {
        // A worker's files are its coordinator's to remove.
        let is_worker = matches!(self.command, Command::Worker);
        let _cleanup = (!is_worker).then(Launcher::guarantee_cleanup);
        match self.command {
            Command::Init(command) => command.execute(),
            Command::Inspect(command) => command.execute(),
            Command::Lod(command) => command.execute(),
            Command::Run(command) => command.execute(),
            Command::Preview(command) => command.execute(),
            Command::Tune(command) => command.execute(),
            Command::Export(command) => command.execute(),
            Command::Gate(command) => command.execute(),
            Command::Calibrate(command) => command.execute(),
            Command::Report(command) => command.execute(),
            Command::Verify(command) => command.execute(),
            Command::Pack(command) => command.execute(),
            Command::CheckWorker(command) => command.execute(),
            Command::Adapters(command) => command.execute(),
            Command::Schema(command) => command.execute(),
            Command::Completions(command) => command.execute(),
            Command::Worker => {
                worker::serve(std::io::stdin().lock(), std::io::stdout()).map(|()| Exit::Fine)
            }
        }
    }
}
