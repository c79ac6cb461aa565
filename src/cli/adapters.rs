use clap::Args;
use harness::error::Result;
use harness::measure::adapters::require_any;
use harness::measure::source::OurRenderer;

use super::Exit;
use super::options::WorkerOptions;
use super::terminal::print_table;

/// List this machine's adapters, best first
#[derive(Args)]
#[command(after_help = "Example:\n  harness adapters")]
pub struct Adapters {
    #[command(flatten)]
    worker: WorkerOptions,
}

impl Adapters {
    pub fn execute(self) -> Result<Exit> {
        let adapters = OurRenderer::adapters_of(&self.worker.launcher()?)?;
        require_any(&adapters)?;
        let has = |feature| if feature { "yes" } else { "no" }.to_owned();
        let rows = adapters.into_iter().enumerate().map(|(number, adapter)| {
            vec![
                number.to_string(),
                adapter.backend.to_string(),
                adapter.name,
                adapter.kind.to_string(),
                has(adapter.timestamps),
                has(adapter.pipeline_statistics),
                adapter.driver,
            ]
        });
        let header = ["#", "backend", "name", "kind", "timestamps", "statistics", "driver"];
        print_table(header, rows, 0..1);
        Ok(Exit::Fine)
    }
}
