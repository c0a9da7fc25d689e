//! Summaries of repeated measurements.

/// Sorts the values, and returns their median.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.
}

/// What one run has measured, by name.
pub type Figures = Vec<(&'static str, f64)>;

/// The name of the figure that the chart draws.
pub const LAUNCH: &str = "launch, s";
