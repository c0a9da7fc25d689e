//! Reads a report. Clients neither shorten nor round what they send, and never retry, so an oversized report is trimmed
//! instead of refused.

use regex::bytes::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::LazyLock;
use tfjob_api::status::{Metric, TrainerStatus};
use tfjob_api::{metric_history, size, text};

const MAX_METRICS: usize = 256;
const MAX_TEXT: usize = 64;
/// The metrics' part of the room that a job leaves for its status.
const MAX_METRIC_BYTES: usize = 48 << 10;
const MAX_EARLIER_METRICS: usize = 16;

/// Python's `json.dumps` writes a diverged loss as a bare word, which JSON does not allow. Strings are matched too, so
/// that a word within one is passed over.
static BARE_WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).ok());

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    trainer_status: Report,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    progress_percentage: Option<f64>,
    estimated_remaining_seconds: Option<f64>,
    metrics: Option<Vec<Pair>>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: Value,
}

pub fn read(body: &[u8]) -> serde_json::Result<TrainerStatus> {
    let quote = |found: &Captures| match found.get(1) {
        Some(word) => [b"\"", word.as_bytes(), b"\""].concat(),
        None => found[0].to_vec(),
    };
    let body = BARE_WORD
        .as_ref()
        .map_or(body.into(), |word| word.replace_all(body, quote));
    let report = serde_json::from_slice::<Body>(&body)?.trainer_status;
    let mut status = TrainerStatus {
        // The percentage is rounded down, so that 100 means done.
        progress_percentage: report.progress_percentage.map(|percent| (percent as i32).clamp(0, 100)),
        estimated_remaining_seconds: report
            .estimated_remaining_seconds
            .map(|seconds| (seconds.round() as i32).max(0)),
        ..TrainerStatus::default()
    };
    let mut bytes = 0;
    for Pair { name, value } in report.metrics.into_iter().flatten().take(MAX_METRICS) {
        let metric = Metric {
            name: text::head(&name, MAX_TEXT),
            value: text::head(
                &value.as_str().map_or_else(|| value.to_string(), String::from),
                MAX_TEXT,
            ),
        };
        bytes += size::encoded_bytes(&json!(metric));
        if bytes <= MAX_METRIC_BYTES {
            status.metrics.push(metric);
        }
    }
    Ok(status)
}

/// The first value of each of the `older` metrics that the report lacks. If there are too many, losses are kept.
pub fn missing_from<'a>(report: &TrainerStatus, older: impl Iterator<Item = &'a Metric>) -> Vec<Metric> {
    let mut missing = Vec::<Metric>::new();
    for metric in older {
        let is_known = report
            .metrics
            .iter()
            .chain(&missing)
            .any(|known| known.name == metric.name);
        if !is_known {
            missing.push(metric.clone());
        }
    }
    missing.sort_by_key(|metric| metric_history::importance(&metric.name));
    missing.truncate(MAX_EARLIER_METRICS);
    missing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(report: Value) -> Value {
        json!(read(json!({"trainerStatus": report}).to_string().as_bytes()).unwrap())
    }

    #[test]
    fn a_loss_outlasts_any_number_of_later_metrics() {
        let names = (0..99).map(|class| format!("class {class}")).chain(["loss".into()]);
        let older = Vec::from_iter(names.map(|name| Metric {
            name,
            value: "1".into(),
        }));
        let kept = missing_from(&TrainerStatus::default(), older.iter());
        assert!(kept.len() == MAX_EARLIER_METRICS && kept[0].name == "loss");
    }

    #[test]
    fn the_words_that_python_writes_for_a_diverged_loss_are_read() {
        let body = br#"{"trainerStatus": {"metrics": [{"name": "a \" NaN", "value": NaN}, {"name": "b", "value": -Infinity}]}}"#;
        let metrics = read(body).unwrap().metrics;
        assert!(metrics[0].name == "a \" NaN" && metrics[0].number().unwrap().is_nan());
        assert_eq!(metrics[1].number(), Some(f64::NEG_INFINITY));
    }

    #[test]
    fn a_report_is_rounded_and_trimmed() {
        let metrics = json!([{"name": format!("a\x1b{}", "b".repeat(99)), "value": 0.5}]);
        assert_eq!(
            stored(json!({"progressPercentage": 99.9, "estimatedRemainingSeconds": 1e30, "metrics": metrics})),
            json!({"progressPercentage": 99, "estimatedRemainingSeconds": i32::MAX, "metrics": [{"name": format!("a {}...", "b".repeat(59)), "value": "0.5"}]})
        );
        assert_eq!(
            stored(json!({"progressPercentage": -3, "metrics": null})),
            json!({"progressPercentage": 0})
        );
        let many = |text: &str| stored(json!({"metrics": vec![json!({"name": text, "value": text}); 300]}));
        assert_eq!(many("a")["metrics"].as_array().unwrap().len(), MAX_METRICS);
        let escaped = size::encoded_bytes(&many(&"<".repeat(64)));
        assert!((MAX_METRIC_BYTES / 2..MAX_METRIC_BYTES + 100).contains(&escaped));
        assert!(read(b"{}").unwrap_err().to_string().contains("trainerStatus"));
    }
}
