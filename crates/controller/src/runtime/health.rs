//! Whether the controller's watches are in touch with the API server.

use crate::resource::Resource;
use parking_lot::Mutex;
use prometheus::IntGaugeVec;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// A healthy watch is renewed every minute or so, however quiet its resource is.
const MAX_SILENCE: Duration = Duration::from_secs(180);

/// When each namespace's watch of one resource last heard from the API server.
type Contacts = BTreeMap<Arc<str>, Instant>;

/// The state behind the liveness probe. A controller that stands by has no watches, and is healthy.
#[derive(Clone)]
pub struct Health {
    contacts: Arc<Mutex<BTreeMap<Resource, Contacts>>>,
    gauge: IntGaugeVec,
}

impl Health {
    pub(super) fn new(gauge: IntGaugeVec) -> Self {
        Self {
            contacts: Arc::default(),
            gauge,
        }
    }

    pub(super) fn note_contact(&self, resource: Resource, namespace: &Arc<str>) {
        let mut contacts = self.contacts.lock();
        let watches = contacts.entry(resource).or_default();
        watches.insert(namespace.clone(), Instant::now());
        let last_line = jiff::Timestamp::now().as_second() - longest_silence(watches).as_secs() as i64;
        self.gauge
            .with_label_values(&[resource.api_version, resource.plural])
            .set(last_line);
    }

    /// Fails if a watch has been silent for too long, with an error that names its resource.
    pub fn check(&self) -> Result<(), String> {
        for (resource, watches) in self.contacts.lock().iter() {
            let silence = longest_silence(watches);
            if silence > MAX_SILENCE {
                return Err(format!("cannot watch {} for {} s", resource.plural, silence.as_secs()));
            }
        }
        Ok(())
    }
}

fn longest_silence(watches: &Contacts) -> Duration {
    watches.values().min().map(Instant::elapsed).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn one_silent_watch_makes_the_controller_unhealthy_until_it_is_back() {
        let health = Health::new(crate::metrics::Metrics::new(&Default::default()).unwrap().watch_contact);
        health.note_contact(Resource::POD, &"a".into());
        tokio::time::sleep(MAX_SILENCE).await;
        health.note_contact(Resource::SERVICE, &"a".into());
        health.note_contact(Resource::POD, &"b".into());
        assert_eq!(health.check(), Ok(()));
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(health.check(), Err("cannot watch pods for 181 s".into()));
        health.note_contact(Resource::POD, &"a".into());
        assert_eq!(health.check(), Ok(()));
    }
}
