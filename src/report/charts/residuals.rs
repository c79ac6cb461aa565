//! How far instances are from the ground, beside the same for the control.

use plotters::prelude::{Color, RGBColor, Rectangle};

use super::Chart;
use super::canvas::{self, Area, Axis, Drawn, INK, ORANGE, SKY, WIDTH};
use crate::analysis::checks::residual_limit;
use crate::experiment::Name;
use crate::record::{Raycast, Residuals, Run};
use crate::report::numbers::{counted, figure, optional};

pub(super) fn chart(run: &Run, index: usize, variant: &Name, raycast: &Raycast) -> Chart {
    let title = "Distance from the ground, and its control";
    let limit = residual_limit(&run.experiment, variant, raycast);
    let instances = counted(raycast.instances as usize, "instance");
    let subtitle = format!(
        "{instances} of {}, as in {variant}; the limit is {}",
        raycast.group,
        optional(limit)
    );
    let svg = canvas::svg(title, &subtitle, 240, |area| {
        let (left, right) = area.split_horizontally(WIDTH / 2);
        histogram(&left, "As placed", &raycast.placed, limit, SKY)?;
        histogram(&right, "Control", &raycast.control, limit, ORANGE)
    });
    Chart {
        file: if index == 0 {
            "residuals.svg".into()
        } else {
            format!("residuals-{}.svg", index + 1)
        },
        backend: None,
        title: title.into(),
        caption: "The control puts every instance at the height of its group's centre. The two scales differ; a black line marks the limit where it is in range.",
        svg,
    }
}

fn histogram(
    area: &Area<'_>,
    name: &str,
    residuals: &Residuals,
    limit: Option<f64>,
    color: RGBColor,
) -> Drawn {
    let heading =
        format!("{name}: at most {}, RMS {}", figure(residuals.max), figure(residuals.rms));
    area.draw_text(&heading, &canvas::font(15), (64, 12))?;
    let area = area.margin(26, 0, 0, 0);
    let range = canvas::from_zero([residuals.max], 1.0);
    let step = range.end / residuals.histogram.len() as f64;
    let counts = || residuals.histogram.iter().map(|count| *count as f64);
    let y = Axis { name: "instances", range: canvas::from_zero(counts(), 1.05), ticks: 5 };
    let plot =
        canvas::plot(&area, 64, Axis { name: "distance in scene units", range, ticks: 6 }, y)?;
    for (bin, count) in (0..).map(f64::from).zip(counts()).filter(|(_, count)| *count > 0.0) {
        plot.plotting_area().draw(&Rectangle::new(
            [(bin * step, count), ((bin + 1.0) * step, 0.0)],
            color.filled(),
        ))?;
    }
    limit.map_or(Ok(()), |limit| canvas::upright(&plot, limit, INK))
}
