//! Prints objects.

use serde_json::Value;
use std::io::{BufWriter, Write};
use std::process::ExitCode;
use tfjob_manifest::to_yaml;

#[derive(clap::Args)]
pub struct Output {
    /// The form of the output
    #[arg(long = "output", short = 'o', value_name = "FORMAT", default_value = "yaml")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    /// One object after another, as kubectl and jq read them
    Json,
}

impl Output {
    pub fn print(&self, objects: impl Iterator<Item = Value>) -> anyhow::Result<ExitCode> {
        let mut out = BufWriter::new(std::io::stdout().lock());
        for (position, object) in objects.enumerate() {
            match self.format {
                Format::Yaml => write!(out, "{}{}", if position > 0 { "---\n" } else { "" }, to_yaml(&object)?)?,
                Format::Json => writeln!(out, "{object:#}")?,
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
