//! The webhook's metrics.

use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, Registry};

pub struct Metrics {
    pub verdicts: IntCounterVec,
    pub seconds: HistogramVec,
    pub certificate_expiry: IntGauge,
}

impl Metrics {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let verdicts = Opts::new(
            "tfjob_operator_admission_requests_total",
            "Admission reviews, by their verdict.",
        );
        let seconds = HistogramOpts::new(
            "tfjob_operator_admission_duration_seconds",
            "Time to answer one review.",
        )
        .buckets(vec![
            0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.,
        ]);
        let metrics = Self {
            verdicts: IntCounterVec::new(verdicts, &["webhook", "verdict"])?,
            seconds: HistogramVec::new(seconds, &["webhook"])?,
            certificate_expiry: IntGauge::new(
                "tfjob_operator_certificate_expiry_timestamp_seconds",
                "When the certificate that this replica serves expires.",
            )?,
        };
        registry.register(Box::new(metrics.verdicts.clone()))?;
        registry.register(Box::new(metrics.seconds.clone()))?;
        registry.register(Box::new(metrics.certificate_expiry.clone()))?;
        Ok(metrics)
    }
}
