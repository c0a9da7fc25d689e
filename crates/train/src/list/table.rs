//! Prints the table of `kubectl train list`.

use crate::cli::List;
use crate::facts::arguments;
use crate::facts::summary::{Summary, shown_hours, shown_value};
use crate::resource_claims::Claims;
use crate::screen::{self, or_dash};
use std::io;
use tfjob_api::text;

const MAX_TEXT: usize = 80;
/// A table with metrics compares runs, and leaves these out to make room.
const NOT_BESIDE_METRICS: [&str; 6] = ["KIND", "READY", "GPUS", "LEFT", "RESTARTS", "REASON"];

pub fn print(jobs: &[&Summary], flags: &List, metrics: &[&str], claims: &Claims, now: i64) -> io::Result<()> {
    let cells = |cell: &dyn Fn(&Summary) -> String| Vec::from_iter(jobs.iter().map(|job| cell(job)));
    let mut columns = vec![
        ("NAMESPACE", cells(&|job| job.namespace.clone())),
        ("NAME", cells(&|job| job.name.clone())),
        ("KIND", cells(&|job| job.kind.to_string())),
        ("STATE", cells(&|job| job.state.into())),
        ("READY", cells(&|job| or_dash(job.ready.as_ref()))),
        ("GPUS", cells(&|job| or_dash(job.gpus(claims)))),
        ("PROGRESS", cells(&|job| or_dash(job.progress.as_ref()))),
        ("LEFT", cells(&|job| or_dash(job.time_left.as_ref()))),
        ("RESTARTS", cells(&|job| job.restarts.to_string())),
        ("AGE", cells(&|job| text::duration((now - job.created).max(0)))),
        ("REASON", cells(&|job| or_dash(job.reason.as_ref()))),
        ("DURATION", cells(&|job| or_dash(job.duration(now).map(text::duration)))),
        ("USER", cells(&|job| or_dash(job.user.as_ref()))),
        ("GPU-HOURS", cells(&|job| or_dash(job.gpu_hours(now).map(shown_hours)))),
    ];
    columns.retain(|(title, _)| metrics.is_empty() || !NOT_BESIDE_METRICS.contains(title));
    columns.drain(..usize::from(!flags.jobs.all_namespaces));
    let titles = Vec::from_iter(metrics.iter().map(|name| name.to_uppercase()));
    for (title, name) in titles.iter().zip(metrics) {
        columns.push((title, cells(&|job| or_dash(job.metric(name).map(shown_value)))));
    }
    let differences = arguments::lines(jobs, jobs.iter().copied());
    if differences.iter().any(|line| !line.is_empty()) {
        let cell = |line: &String| or_dash((!line.is_empty()).then(|| text::head(line, MAX_TEXT)));
        columns.push(("ARGUMENTS", differences.iter().map(cell).collect()));
    }
    columns.push((
        "CAUSE",
        cells(&|job| text::head(job.cause.as_deref().unwrap_or_default(), MAX_TEXT)),
    ));

    let titles = Vec::from_iter(columns.iter().map(|(title, _)| title.to_string()));
    let row = |number: usize| Vec::from_iter(columns.iter_mut().map(|(_, cells)| std::mem::take(&mut cells[number])));
    screen::table([titles].into_iter().chain((0..jobs.len()).map(row)))
}
