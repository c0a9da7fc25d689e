//! Draws a curve in the terminal. Each column spans the lowest and highest value in it, so that no spike is lost.

use crate::facts::curves::{Curve, Point};
use crate::facts::summary::short_number;
use tfjob_api::text;

const WIDTH: usize = 60;
const HEIGHT: usize = 8;
/// Each character has an upper and a lower half.
const HALVES: [char; 4] = [' ', '▄', '▀', '█'];

/// Returns None for a curve with too few finite points to draw.
pub fn draw(curve: &Curve) -> Option<String> {
    let points = &curve.points;
    let (lowest, highest) = range(points).filter(|_| points.len() > 1)?;
    let level = |value: f64| ((value - lowest) / (highest - lowest) * (2 * HEIGHT - 1) as f64).round() as usize;
    let columns = Vec::from_iter((0..WIDTH).map(|column| {
        let first = column * points.len() / WIDTH;
        (first, ((column + 1) * points.len() / WIDTH).max(first + 1))
    }));
    let labels = [highest, lowest].map(short_number);
    let margin = labels.iter().map(String::len).max()?;
    let mut lines = Vec::from_iter((0..HEIGHT).rev().map(|row| {
        let cells = String::from_iter(columns.iter().map(|(first, end)| {
            let levels = range(&points[*first..*end]).map(|(low, high)| level(low)..=level(high));
            let has = |half| usize::from(levels.as_ref().is_some_and(|levels| levels.contains(&half)));
            HALVES[has(2 * row) + 2 * has(2 * row + 1)]
        }));
        let label = match row {
            0 => &labels[1],
            _ if row == HEIGHT - 1 && lowest < highest => &labels[0],
            _ => "",
        };
        format!("{label:>margin$} │{}", cells.trim_end())
    }));
    let mut drawn = 0;
    let axis = String::from_iter(columns.iter().map(|(first, end)| {
        let new = &points[std::mem::replace(&mut drawn, *end)..*end];
        match points[*first..*end].iter().any(|point| point.has_nan) {
            _ if new.iter().any(|point| point.follows_restart) => 'R',
            true => '!',
            false => '─',
        }
    }));
    // A run that has gone back some steps is drawn in the order of time.
    let has_gone_back = points.windows(2).any(|pair| pair[1].step < pair[0].step);
    let [first, last] = [points.first()?, points.last()?].map(|point| match point.step.filter(|_| !has_gone_back) {
        Some(step) => format!("step {step}"),
        None => text::duration(point.seconds as i64),
    });
    let keys = [('R', "R marks a restart."), ('!', "! marks NaN or infinity.")];
    let keys = Vec::from_iter(
        keys.iter()
            .filter(|(mark, _)| axis.contains(*mark))
            .map(|(_, key)| *key),
    );
    lines.push(format!("{:margin$} └{axis}", ""));
    let rest = WIDTH.saturating_sub(first.len());
    lines.push(format!("{:margin$}  {first}{last:>rest$}", ""));
    lines.extend((!keys.is_empty()).then(|| keys.join(" ")));
    Some(lines.join("\n"))
}

fn range(points: &[Point]) -> Option<(f64, f64)> {
    let ranges = points.iter().filter_map(|point| point.lowest.zip(point.highest));
    let (lowest, highest) = ranges.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))?;
    Some((lowest.into(), highest.into()))
}

#[test]
fn one_spike_among_many_points_is_drawn_with_the_marks() {
    let point = |step: u32| Point {
        seconds: 0.,
        step: Some(step.into()),
        mean: Some(1.),
        lowest: Some(1.),
        highest: Some(if step == 101 { 9. } else { 1. }),
        has_nan: step == 199,
        follows_restart: step == 4,
    };
    let curve = Curve {
        name: "loss".into(),
        points: (0..200).map(point).collect(),
        remark: None,
    };
    let chart = draw(&curve).unwrap();
    let lines = Vec::from_iter(chart.lines());
    assert_eq!(lines[0], format!("9 │{:30}█", ""));
    assert_eq!(lines[HEIGHT], format!("  └─R{}!", "─".repeat(57)));
    assert_eq!(lines[HEIGHT + 1], format!("   step 0{:>54}", "step 199"));
}
