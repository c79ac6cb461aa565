use clap::{Args, CommandFactory};
use clap_complete::Shell;
use harness::error::Result;

use super::terminal::say;
use super::{Cli, Outcome};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  source <(harness completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "harness", &mut script);
        say(String::from_utf8_lossy(&script));
        Ok(Outcome::Fine)
    }
}
