//! Which namespaces have a creation that the API server is taking long over.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::time::Duration;

/// A creation takes some milliseconds, and under great load a second or two.
const SLOW: Duration = Duration::from_secs(5);

/// How many such creations each namespace has.
#[derive(Default)]
pub struct Slowness(Mutex<HashMap<String, usize>>);

struct Mark<'a>(&'a Slowness, &'a str);

impl Slowness {
    pub fn affects(&self, namespace: &str) -> bool {
        self.0.lock().contains_key(namespace)
    }

    pub fn is_anywhere(&self) -> bool {
        !self.0.lock().is_empty()
    }

    pub async fn time<T>(&self, namespace: &str, creation: impl Future<Output = T>) -> T {
        let mut creation = std::pin::pin!(creation);
        if let Ok(answer) = tokio::time::timeout(SLOW, &mut creation).await {
            return answer;
        }
        *self.0.lock().entry(namespace.into()).or_default() += 1;
        let _mark = Mark(self, namespace);
        creation.await
    }
}

impl Drop for Mark<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.0.lock();
        if let Some(count) = counts.get_mut(self.1) {
            *count -= 1;
        }
        counts.retain(|_, count| *count > 0);
    }
}
