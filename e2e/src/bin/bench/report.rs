//! Medians and spread, as a table.

use crate::contender::{BARE, FAIR};
use crate::statistics::{Figures, median};
use crate::workloads::Workload;
use clap::ValueEnum;

#[derive(Default)]
pub struct Report(pub Vec<Row>);

pub struct Row {
    pub workload: Workload,
    pub figure: &'static str,
    pub contender: String,
    /// The measurements, in ascending order.
    values: Vec<f64>,
    pub median: f64,
}

/// Formats a value with three significant digits.
pub fn rounded(value: f64) -> String {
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

    /// The row's median as a multiple of a client's, or nothing if that client lacks the figure.
    fn ratio(&self, row: &Row, client: &str) -> String {
        let mut rows = self.0.iter();
        rows.find(|other| (other.workload, other.figure, &*other.contender) == (row.workload, row.figure, client))
            .map(|other| format!("{:.2}", row.median / other.median))
            .unwrap_or_default()
    }

    pub fn table(&self) -> String {
        let mut table = String::new();
        for rows in self.0.chunk_by(|a, b| a.workload == b.workload) {
            table += &format!(
                "\n{}\n\n| Contender | Figure | Median | Range | x bare | x fair |\n| --- | --- | --- | --- | --- | --- |\n",
                title(rows[0].workload)
            );
            for row in rows {
                let [median, least, most] = [row.median, row.values[0], row.values[row.values.len() - 1]].map(rounded);
                let [bare, fair] = [BARE, FAIR].map(|client| self.ratio(row, client));
                table += &format!(
                    "| {} | {} | {median} | {least} to {most} | {bare} | {fair} |\n",
                    row.contender, row.figure
                );
            }
        }
        table
    }
}
