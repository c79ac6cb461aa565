use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use harness::analysis::verdict::Verdict;
use harness::error::Result;
use harness::evidence::RunKey;
use harness::experiment::ExperimentFile;
use harness::report::ci::Results;
use harness::report::numbers::{bytes, counted, figure, percent};
use harness::workflow::tune::{self, Budget, Choice, Conclusion, Reading, Tuned};
use harness::workflow::{Finished, Job};

use super::Exit;
use super::measuring::{print_results, seconds};
use super::options::{DeviceOptions, LabOption, OverrideOptions};
use super::terminal::{ProgressDisplay, print, printable};

/// Find each group's cheapest ratios, switch points and impostors within a quality budget
#[derive(Args)]
#[command(
    after_help = "Examples:\n  harness tune forest.toml --max-flip 0.1\n  harness tune forest.toml --max-flip 0.1 --max-pop 0.05 --max-bytes 4MiB\n  harness tune forest.toml    # three choices, with pictures"
)]
pub struct Tune {
    /// The experiment, a TOML file. Its variants are not used
    file: PathBuf,
    /// The most image error (flip_covered) against full detail
    #[arg(long, value_name = "X", value_parser = share)]
    max_flip: Option<f64>,
    /// The most popping (pop_max)
    #[arg(long, value_name = "Y", value_parser = share)]
    max_pop: Option<f64>,
    /// The most that atlases may take before mips, as in 4000000 or 4MiB
    #[arg(long, value_name = "Z", value_parser = size)]
    max_bytes: Option<u64>,
    /// What to make least
    #[arg(long, value_enum, default_value_t = Cost::Frame)]
    cost: Cost,
    /// About how long it may take, as in 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds, default_value = "4m")]
    max_time: f64,
    /// A brief search and a smoke run
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    overrides: OverrideOptions,
    #[command(flatten)]
    lab: LabOption,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Cost {
    Frame,
    Gpu,
    Triangles,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 4000000, 4MB or 4MiB")
}

impl Tune {
    pub fn execute(self) -> Result<Exit> {
        let job =
            Job { quick: self.quick, ..self.overrides.job(ExperimentFile::read(&self.file)?) };
        let budget = Budget { flip: self.max_flip, pop: self.max_pop, bytes: self.max_bytes };
        let (cost, noun) = match self.cost {
            Cost::Frame => (tune::Cost::Frame, "frame time"),
            Cost::Gpu => (tune::Cost::Gpu, "GPU time"),
            Cost::Triangles => (tune::Cost::Triangles, "triangles"),
        };
        let Tuned { budget, screened, confirmation, conclusion } = {
            let display = ProgressDisplay::new();
            let progress = |progress: &_| display.show(progress);
            let (runner, time) =
                (self.device.runner(&progress)?, Duration::from_secs_f64(self.max_time));
            tune::tune(&self.lab.lab(), &job, &runner, budget, cost, time)?
        };
        let describe = |Reading { cost, flip, pop, bytes: atlases }: &Reading| {
            let pop =
                if *pop > 0.0 { format!(", pop_max {}", figure(*pop)) } else { String::new() };
            format!(
                "{} of full detail's {noun}, flip_covered {}{pop}, {} of atlases",
                percent(*cost),
                figure(*flip),
                bytes(*atlases)
            )
        };
        print(format_args!("Screened {}.", counted(screened, "setting")));
        if let Some(Finished { run, tables, page, .. }) = &confirmation {
            print(
                "These were then run in fresh trials, from camera positions that the search did not see.",
            );
            print_results(Results { run, tables, policy: Verdict::Inconclusive });
            print(format_args!("Report: {}", page.display()));
        }
        match conclusion {
            Conclusion::Recommended(choices) => {
                let run = &confirmation.expect("only a run recommends").run;
                let captures =
                    self.lab.lab().path(&RunKey::of(&run.info).results()).join("captures");
                for Choice { arm, reading, toml, .. } in &choices {
                    let picture = captures.join(arm.file_stem() + ".png");
                    print(format_args!("\n# {}: {}", arm.variant, describe(reading)));
                    print(format_args!("# {}", printable(&picture.to_string_lossy())));
                    print(toml.trim_end());
                }
                Ok(Exit::Fine)
            }
            Conclusion::ChecksFailed => {
                print("\nA check failed, so nothing is recommended.");
                Ok(Exit::Failed)
            }
            Conclusion::Undecided => {
                print(
                    "\nNo verdict, so nothing is recommended: the trials could not show that any finalist is faster than full detail.",
                );
                let longer = if self.quick { "Leave out --quick" } else { "Raise --max-time" };
                print(format_args!("{longer}, use a quieter machine, or use --cost triangles."));
                Ok(Exit::Inconclusive)
            }
            Conclusion::NothingCheaper(nearest) => {
                print(match budget.is_set() {
                    true => "\nNothing that costs less than full detail meets the budget.",
                    false => "\nNothing was found that costs less than full detail.",
                });
                if let Some(reading) = nearest {
                    print(format_args!("The nearest has {}.", describe(&reading)));
                }
                Ok(Exit::Failed)
            }
        }
    }
}
