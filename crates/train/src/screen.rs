//! Writes the plugin's output. Much of it comes from programs and other people, so control characters are removed.

use crate::cli::Format;
use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Table, presets};
use serde_json::Value;
use std::io::{self, Write};
use tfjob_api::text;

const COLOURS: [AnsiColor; 6] = [
    AnsiColor::Cyan,
    AnsiColor::Yellow,
    AnsiColor::Green,
    AnsiColor::Magenta,
    AnsiColor::Blue,
    AnsiColor::Red,
];

/// Prints lines to standard output.
pub fn print(lines: &str) -> io::Result<()> {
    io::stdout().write_all(text::printable(format!("{}\n", lines.trim_end_matches('\n')).as_bytes()).as_bytes())
}

/// Prints lines to standard error.
pub fn eprint(lines: &str) {
    let _ = io::stderr().write_all(text::printable(lines.as_bytes()).as_bytes());
}

pub fn heading(title: &str) -> io::Result<()> {
    let bold = Style::new().bold();
    writeln!(anstream::stdout(), "\n{bold}{title}{bold:#}")
}

/// The label at the start of a log line that says which replica wrote it.
#[derive(Clone, Default)]
pub struct Prefix(String);

impl Prefix {
    pub fn new(name: &str, number: usize) -> Self {
        let style = COLOURS[number % COLOURS.len()].on_default();
        Self(format!("{style}[{}]{style:#} ", text::head(name, 99)))
    }

    /// Prints a line after the prefix. Colours are used only on a terminal, and only if `NO_COLOR` is not set.
    pub fn print(&self, line: &[u8]) -> io::Result<()> {
        let line = text::printable(line);
        writeln!(anstream::stdout(), "{}{}", self.0, line.trim_end_matches('\n'))
    }
}

/// Prints rows in columns, as kubectl does.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    for row in rows {
        table.add_row(
            row.iter()
                .map(|cell| text::head(&text::printable(cell.as_bytes()), text::MAX_MESSAGE)),
        );
    }
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 3)));
    print(&table.trim_fmt())
}

pub fn objects(objects: &[Value], format: Format) -> anyhow::Result<()> {
    let mut texts = Vec::new();
    for object in objects {
        texts.push(match format {
            Format::Json => format!("{object:#}\n"),
            Format::Yaml => tfjob_manifest::to_yaml(object)?,
        });
    }
    let separator = if matches!(format, Format::Yaml) { "---\n" } else { "" };
    Ok(io::stdout().write_all(texts.join(separator).as_bytes())?)
}
