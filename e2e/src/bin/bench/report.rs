//! Medians and spread, as a table and a chart.

use crate::contender::{BARE, OURS};
use crate::statistics::{Figures, LAUNCH, median};
use crate::workloads::Workload;
use clap::ValueEnum;

#[derive(Default)]
pub struct Report(Vec<Row>);

struct Row {
    workload: Workload,
    figure: &'static str,
    contender: String,
    /// The measurements, in ascending order.
    values: Vec<f64>,
    median: f64,
}

/// Formats a value with three significant digits.
fn rounded(value: f64) -> String {
    format!(
        "{value:.*}",
        if value > 0. {
            (2. - value.log10().floor()).max(0.) as usize
        } else {
            0
        }
    )
}

fn title(workload: Workload) -> String {
    workload
        .to_possible_value()
        .and_then(|value| Some(value.get_help()?.to_string()))
        .unwrap_or_default()
}

impl Report {
    pub fn add(&mut self, workload: Workload, contender: &str, figures: Figures) {
        for (figure, value) in figures {
            match self
                .0
                .iter_mut()
                .find(|row| (row.workload, row.figure, &*row.contender) == (workload, figure, contender))
            {
                Some(row) => {
                    row.values.push(value);
                    row.median = median(&mut row.values);
                }
                None => self.0.push(Row {
                    workload,
                    figure,
                    contender: contender.into(),
                    values: vec![value],
                    median: value,
                }),
            }
        }
    }

    fn times_bare(&self, row: &Row) -> Option<f64> {
        let bare = self
            .0
            .iter()
            .find(|bare| (bare.workload, bare.figure, &*bare.contender) == (row.workload, row.figure, BARE));
        Some(row.median / bare?.median)
    }

    pub fn table(&self) -> String {
        let mut table = String::new();
        for rows in self.0.chunk_by(|a, b| a.workload == b.workload) {
            table += &format!(
                "\n{}\n\n| Contender | Figure | Median | Range | x bare |\n| --- | --- | --- | --- | --- |\n",
                title(rows[0].workload)
            );
            for row in rows {
                let [median, least, most] = [row.median, row.values[0], row.values[row.values.len() - 1]].map(rounded);
                let ratio = self
                    .times_bare(row)
                    .map(|ratio| format!("{ratio:.2}"))
                    .unwrap_or_default();
                table += &format!(
                    "| {} | {} | {median} | {least} to {most} | {ratio} |\n",
                    row.contender, row.figure
                );
            }
        }
        table
    }

    pub fn chart(&self) -> String {
        let bars = Vec::from_iter(
            self.0
                .iter()
                .filter(|row| row.figure == LAUNCH)
                .filter_map(|row| Some((row, self.times_bare(row)?))),
        );
        let scale = 440. / bars.iter().map(|(_, ratio)| *ratio).fold(1., f64::max);
        let text = |x, y, style: &str, text: &str| {
            format!(
                "<text x='{x:.0}' y='{y}' {style}>{}</text>\n",
                text.replace('&', "&amp;").replace('<', "&lt;")
            )
        };
        let mut body = text(
            12.,
            24,
            "font-size='15'",
            "Time until every pod and Service exists, as a multiple of a bare client's",
        );
        let mut y = 30;
        for group in bars.chunk_by(|a, b| a.0.workload == b.0.workload) {
            y += 28;
            body += &text(
                12.,
                y,
                "font-weight='bold'",
                title(group[0].0.workload).split(", run").next().unwrap_or_default(),
            );
            for (row, ratio) in group {
                y += 22;
                let width = ratio * scale;
                let colour = if row.contender.starts_with(OURS) {
                    "#1f6feb"
                } else {
                    "#9aa4ae"
                };
                body += &text(180., y, "text-anchor='end'", &row.contender);
                body += &format!(
                    "<rect x='188' y='{}' width='{width:.0}' height='16' fill='{colour}'/>\n",
                    y - 13
                );
                body += &text(194. + width, y, "", &format!("{ratio:.2}"));
            }
        }
        let frame = format!("width='700' height='{}'", y + 16);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' {frame} font-family='sans-serif' font-size='13'>\n<rect {frame} fill='white'/>\n{body}</svg>\n"
        )
    }
}
