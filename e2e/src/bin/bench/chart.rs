//! Draws the main figures as SVG, with a panel of bars for each.

use crate::contender::OURS;
use crate::report::{Report, Row, rounded};
use crate::statistics::{CPU, LAUNCH, MEMORY, NEXT_STEP, REQUESTS};
use crate::workloads::Workload;

/// Each panel's workload, figure and title.
const PANELS: [(Workload, &str, &str); 6] = [
    (
        Workload::RestartDdp,
        NEXT_STEP,
        "Seconds from a crash to the next training step",
    ),
    (
        Workload::EvictDdp,
        NEXT_STEP,
        "Seconds from an eviction to the next training step",
    ),
    (Workload::Many, LAUNCH, "Seconds to launch 200 jobs of five pods"),
    (Workload::Many, REQUESTS, "API requests for each of those jobs"),
    (Workload::Many, CPU, "The operator's CPU seconds for those jobs"),
    (Workload::Many, MEMORY, "The operator's peak memory in MiB"),
];
const PANEL_WIDTH: usize = 450;
const LABEL_WIDTH: usize = 180;
const LONGEST_BAR: f64 = 210.;
const LINE: usize = 22;

fn text(x: usize, y: usize, style: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x}' y='{y}' {style}>{words}</text>\n")
}

fn panel(title: &str, rows: &[&Row], left: usize, top: usize) -> String {
    let finite = rows.iter().map(|row| row.median).filter(|median| median.is_finite());
    let largest = finite.fold(f64::MIN_POSITIVE, f64::max);
    let mut svg = text(left + 12, top, "font-weight='bold'", title);
    for (number, row) in rows.iter().enumerate() {
        let (x, y) = (left + LABEL_WIDTH, top + LINE * (number + 1));
        let (width, value) = match row.median.is_finite() {
            true => ((row.median / largest * LONGEST_BAR) as usize, rounded(row.median)),
            false => (0, "did not recover".into()),
        };
        let colour = if row.contender.starts_with(OURS) {
            "#1f6feb"
        } else {
            "#9aa4ae"
        };
        svg += &text(x - 8, y, "text-anchor='end'", &row.contender);
        svg += &format!(
            "<rect x='{x}' y='{}' width='{width}' height='16' fill='{colour}'/>\n",
            y - 13
        );
        svg += &text(x + width + 6, y, "", &value);
    }
    svg
}

/// Panels whose workload did not run are left out.
pub fn draw(report: &Report) -> String {
    let panels = PANELS.map(|(workload, figure, title)| {
        let rows = report
            .0
            .iter()
            .filter(|row| (row.workload, row.figure) == (workload, figure));
        (title, Vec::from_iter(rows))
    });
    let panels = Vec::from_iter(panels.iter().filter(|(_, rows)| !rows.is_empty()));
    let (mut body, mut top) = (String::new(), LINE + 4);
    for pair in panels.chunks(2) {
        for (column, (title, rows)) in pair.iter().enumerate() {
            body += &panel(title, rows, column * PANEL_WIDTH, top);
        }
        top += LINE * (pair.iter().map(|(_, rows)| rows.len()).max().unwrap_or(0) + 2);
    }
    let frame = format!("width='{}' height='{}'", 2 * PANEL_WIDTH, top - LINE);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' {frame} font-family='sans-serif' font-size='13'>\n<rect {frame} fill='white'/>\n{body}</svg>\n"
    )
}
