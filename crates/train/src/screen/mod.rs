//! Writes the plugin's output. Much of it comes from programs and other people, so control characters are removed.

mod queue;

pub use queue::flush;

use crate::cli::Format;
use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Table, presets};
use serde_json::Value;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use tfjob_api::text;

const BAR_WIDTH: u64 = 30;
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
    queue::write_error(text::printable(crate::hints::complete(lines).as_bytes()));
}

/// Prints lines to standard error, unless they have been printed before. A submission may take several tries.
pub fn eprint_once(lines: &str) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if PRINTED.lock().is_ok_and(|mut printed| printed.insert(lines.into())) {
        eprint(lines);
    }
}

/// A progress bar on standard error. It is drawn only on a terminal, and is erased when it is dropped.
pub struct Bar {
    pub is_visible: bool,
    line: String,
}

impl Bar {
    pub fn new() -> Self {
        Self {
            is_visible: io::stderr().is_terminal(),
            line: String::new(),
        }
    }

    pub fn draw(&mut self, percent: u64, caption: &str) {
        let done = percent.min(100) * BAR_WIDTH / 100;
        let line = format!(
            "[{}{}] {caption}",
            "#".repeat(done as usize),
            "-".repeat((BAR_WIDTH - done) as usize)
        );
        if self.is_visible && line != self.line {
            queue::write_error(format!("\r{line}\x1b[K"));
            self.line = line;
        }
    }

    pub fn erase(&mut self) {
        if !std::mem::take(&mut self.line).is_empty() {
            queue::write_error("\r\x1b[K".into());
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.erase();
    }
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// Formats a count, such as `1 file` or `2 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Lists the first few names, and counts the rest.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = Vec::from_iter(names.iter().take(most).map(AsRef::as_ref)).join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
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
        // Colours are used only on a terminal, and only if `NO_COLOR` is not set.
        static HAS_COLOURS: OnceLock<bool> = OnceLock::new();
        let has_colours =
            HAS_COLOURS.get_or_init(|| anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never);
        let style = if *has_colours {
            COLOURS[number % COLOURS.len()].on_default()
        } else {
            Style::new()
        };
        Self(format!("{style}[{}]{style:#} ", text::head(name, 99)))
    }

    /// Queues a line after the prefix. It waits only if the reader has fallen far behind.
    pub async fn print(&self, line: &[u8]) -> io::Result<()> {
        let line = text::printable(line);
        queue::write_log(format!("{}{}\n", self.0, line.trim_end_matches('\n'))).await
    }
}

/// The first row of a table, from titles with spaces between them.
pub fn titles(titles: &str) -> Vec<String> {
    titles.split(' ').map(String::from).collect()
}

pub fn or_dash(cell: Option<impl ToString>) -> String {
    cell.map_or("-".into(), |cell| cell.to_string())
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
