use clap::{Args, CommandFactory};
use clap_complete::Shell;
use harness::error::Result;

use super::terminal::print;
use super::{Cli, Exit};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  source <(harness completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "harness", &mut script);
        print(String::from_utf8_lossy(&script));
        Ok(Exit::Fine)
    }
}
