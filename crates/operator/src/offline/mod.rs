//! The commands that need no cluster.

mod judge;
mod output;
mod report;

use crate::flags::{JobSettings, Kinds};
use anyhow::ensure;
use judge::Judge;
pub use output::Output;
use report::Report;
use serde_json::Value;
use std::{io::Write, path::PathBuf, process::ExitCode};
use tfjob_api::{Diagnostic, Kind, Settings, Severity, admission, crd};

#[derive(clap::Args)]
pub struct CrdFlags {
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct CheckFlags {
    /// YAML or JSON files, or directories of them; - is standard input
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
    #[command(flatten)]
    name_wait: crate::name_wait::Flags,
}

#[derive(clap::Args)]
pub struct ConvertFlags {
    /// YAML or JSON files, or directories of them; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The version for kinds that have two which behave differently [default: the one that each job has]
    #[arg(long, visible_alias = "mpi-version", value_name = "VERSION", value_parser = alternative_versions())]
    to: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub fn crds(flags: CrdFlags) -> anyhow::Result<ExitCode> {
    flags
        .output
        .print(flags.kinds.chosen()?.into_iter().map(crd::definition))
}

/// Prints what the chart must know about each kind.
pub fn kinds(output: Output) -> anyhow::Result<ExitCode> {
    let facts = |kind: Kind| {
        let profile = kind.profile();
        let facts = serde_json::json!({
            "plural": profile.plural,
            "version": kind.version(),
            "scalable": profile.scalable,
            "autoscaled": profile.autoscaled,
            "remoteShell": profile.pods.uses_ssh || profile.pods.uses_exec,
            "exec": profile.pods.uses_exec,
        });
        (kind.full_name(), facts)
    };
    output.print(std::iter::once(Kind::all().map(facts).collect()))
}

pub fn check(flags: CheckFlags) -> anyhow::Result<ExitCode> {
    let mut report = Report::new(std::io::stdout());
    let mut judge = Judge::new(flags.settings.into());
    let mut accepted = 0;
    let mut refused = 0;
    report.each_object(&flags.files, |object| {
        let Some((_, diagnostics)) = judge.admit(object, "default") else {
            return Vec::from_iter(judge::passed_over(object));
        };
        if diagnostics.iter().any(|diagnostic| diagnostic.refuses()) {
            refused += 1;
        } else {
            accepted += 1;
        }
        diagnostics
    })?;
    match accepted + refused {
        0 if report.has_errors => {}
        0 => writeln!(report.out, "found no {}", Kind::alternatives())?,
        _ => writeln!(report.out, "{accepted} accepted, {refused} refused")?,
    }
    Ok(if report.has_errors {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

pub fn render(flags: RenderFlags) -> anyhow::Result<ExitCode> {
    let mut settings = Settings::from(flags.input.settings);
    settings.name_wait = flags.name_wait.read()?;
    let mut report = Report::new(std::io::stderr());
    let mut judge = Judge::new(settings.clone());
    let mut jobs = Vec::new();
    report.each_object(&flags.input.files, |object| {
        let Some((kind, diagnostics)) = judge.admit(object, &flags.namespace) else {
            return Vec::from_iter(judge::passed_over(object));
        };
        jobs.extend(admission::read(kind, object, &settings));
        diagnostics
    })?;
    if report.has_errors {
        return Ok(ExitCode::FAILURE);
    }
    ensure!(!jobs.is_empty(), "found no {}", Kind::alternatives());
    flags.output.print(jobs.iter().flat_map(tfjob_controller::render))
}

pub fn convert(flags: ConvertFlags) -> anyhow::Result<ExitCode> {
    let mut report = Report::new(std::io::stderr());
    let mut objects = Vec::new();
    report.each_object(&flags.files, |object| {
        let diagnostics = convert_object(object, flags.to.as_deref());
        objects.push(object.take());
        diagnostics.unwrap_or_else(|diagnostic| vec![diagnostic])
    })?;
    if report.has_errors {
        Ok(ExitCode::FAILURE)
    } else {
        flags.output.print(objects.into_iter())
    }
}

fn alternative_versions() -> Vec<&'static str> {
    Kind::all()
        .filter(|kind| kind.same_named().count() > 1)
        .map(Kind::version)
        .collect()
}

fn convert_object(object: &mut Value, version: Option<&str>) -> Result<Vec<Diagnostic>, Diagnostic> {
    let Some((kind, served)) = judge::identify(object) else {
        return Ok(Vec::new());
    };
    served?;
    match (kind.same_named().find(|other| *other != kind), version) {
        (Some(_), Some(version)) => admission::convert_to_version(kind, kind.in_version(version), object),
        (Some(other), None) => {
            admission::convert(object)?;
            let message = format!(
                "stays as it is; `--to {}` turns it into the other version",
                other.version()
            );
            Ok(vec![Diagnostic::new(Severity::Warning, "apiVersion", message)])
        }
        (None, _) => admission::convert(object).map(|()| Vec::new()),
    }
}
