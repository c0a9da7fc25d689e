//! The commands that need no cluster.

mod judge;
mod output;

#[cfg(test)]
pub use output::to_yaml;

use crate::flags::{JobSettings, Kinds};
use anyhow::ensure;
use judge::{Judge, Report};
use output::Output;
use std::{io::Write, path::PathBuf, process::ExitCode};
use tfjob_api::{Settings, admission, crd};

#[derive(clap::Args)]
pub struct CrdFlags {
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct CheckFlags {
    /// YAML or JSON files; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    settings: JobSettings,
}

#[derive(clap::Args)]
pub struct RenderFlags {
    /// The namespace of jobs that name none
    #[arg(long, short, value_name = "NAME", default_value = "default")]
    namespace: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    input: CheckFlags,
}

#[derive(clap::Args)]
pub struct ConvertFlags {
    /// YAML or JSON files; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn crds(flags: CrdFlags) -> anyhow::Result<ExitCode> {
    flags.output.print(flags.kinds.chosen().into_iter().map(crd::definition))
}

pub fn check(flags: CheckFlags) -> anyhow::Result<ExitCode> {
    let (mut report, mut judge) = (Report::new(std::io::stdout()), Judge::new(flags.settings.into()));
    let (mut accepted, mut refused) = (0, 0);
    report.each_object(&flags.files, |object| {
        let Some((_, faults)) = judge.admit(object, "default") else { return Vec::new() };
        *(if faults.iter().any(|fault| fault.refuses()) { &mut refused } else { &mut accepted }) += 1;
        faults
    })?;
    match accepted + refused {
        0 if report.has_errors => {}
        0 => writeln!(report.out, "found no TFJob or PyTorchJob")?,
        _ => writeln!(report.out, "{accepted} accepted, {refused} refused")?,
    }
    Ok(if report.has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub fn render(flags: RenderFlags) -> anyhow::Result<ExitCode> {
    let settings = Settings::from(flags.input.settings);
    let (mut report, mut judge, mut jobs) = (Report::new(std::io::stderr()), Judge::new(settings.clone()), Vec::new());
    report.each_object(&flags.input.files, |object| {
        let Some((kind, faults)) = judge.admit(object, &flags.namespace) else { return Vec::new() };
        jobs.extend(admission::read(kind, object, &settings));
        faults
    })?;
    if report.has_errors {
        return Ok(ExitCode::FAILURE);
    }
    ensure!(!jobs.is_empty(), "found no TFJob or PyTorchJob");
    flags.output.print(jobs.iter().flat_map(tfjob_controller::render))
}

pub fn convert(flags: ConvertFlags) -> anyhow::Result<ExitCode> {
    let (mut report, mut objects) = (Report::new(std::io::stderr()), Vec::new());
    report.each_object(&flags.files, |object| {
        let fault =
            judge::identify(object).and_then(|(_, served)| served.and_then(|_| admission::convert(object)).err());
        objects.push(object.take());
        Vec::from_iter(fault)
    })?;
    if report.has_errors { Ok(ExitCode::FAILURE) } else { flags.output.print(objects.into_iter()) }
}
