//! Summaries of repeated measurements.

/// Sorts the values, and returns their median.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.
}

/// What one run has measured, by name.
pub type Figures = Vec<(&'static str, f64)>;

// The names of the figures that the chart draws.
pub const NEXT_STEP: &str = "from the fault to the next step, s";
pub const LAUNCH: &str = "launch, s";
pub const REQUESTS: &str = "requests a job";
pub const CPU: &str = "CPU, s";
pub const MEMORY: &str = "peak memory, MiB";
