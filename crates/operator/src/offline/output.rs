//! Prints objects.

use serde_json::Value;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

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

pub fn to_yaml(object: &Value) -> anyhow::Result<String> {
    let mut options = serde_saphyr::SerializerOptions::default();
    // A folded command or TF_CONFIG cannot be searched for or copied.
    (options.min_fold_chars, options.folded_wrap_chars) = (usize::MAX, usize::MAX);
    // kubectl's parser refuses a block of text that starts with a tab.
    options.prefer_block_scalars = !object.to_string().replace("\\n", "").contains("\"\\t");
    Ok(serde_saphyr::to_string_with_options(object, options)?)
}
