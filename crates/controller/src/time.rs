//! Kubernetes stores times in whole seconds, so the planner counts in them too.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

/// Seconds since the Unix epoch.
pub type Moment = i64;

pub fn moment(time: &Time) -> Moment {
    time.0.as_second()
}

pub fn stamp(moment: Moment) -> Time {
    Time(Timestamp::from_second(moment).unwrap_or(Timestamp::MAX))
}
