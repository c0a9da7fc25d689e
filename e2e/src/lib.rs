//! What the end-to-end suites and the benchmark share. Everything here panics when it fails, and says why.

pub mod api;
pub mod browser;
pub mod jobs;
pub mod kubelet;
pub mod local;
pub mod shell;
pub mod space;
pub mod stall;
pub mod supervisor;
pub mod tls;
pub mod user;

use std::io::Write;
use std::sync::Once;
use std::time::{Duration, Instant};

/// The timeout of a wait, which is enough for TensorFlow on a busy two-core machine. Only a failing test reaches it.
const PATIENCE: Duration = Duration::from_secs(240);

/// Repeats `look` until it finds something, or `PATIENCE` has passed.
pub fn poll<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(found) = look() {
            return Some(found);
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(250)));
    }
    None
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(
        poll(|| holds().then_some(())).is_some(),
        "timed out waiting until {what}"
    );
}

/// Rust's test runner holds back a failure's message until the suite ends, so a suite that is stopped at its time limit
/// would show none. Unlike `eprintln!`, a direct write is not held back.
fn print_failures_at_once() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let thread = std::thread::current();
            let _ = writeln!(std::io::stderr(), "{} {panic}", thread.name().unwrap_or("A thread"));
            usual(panic);
        }));
    });
}

/// Calls `work` on every item, 16 at a time.
pub fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let take = || items.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(|| std::iter::from_fn(take).for_each(&work)))));
}
