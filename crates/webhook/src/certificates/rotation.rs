//! Decides what the Secret should hold next. A new certificate is trusted for a while before it is served, and the old
//! one stays trusted afterwards, so the API server never meets a certificate that it does not trust.

use super::pair::Pair;
use jiff::Timestamp;
use k8s_openapi::ByteString;
use std::{collections::BTreeMap, time::Duration};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// The contents of the Secret.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys {
    pub serving: Pair,
    pub next: Pair,
    /// The CAs for the API server to trust, oldest first.
    pub bundle: String,
}

pub struct Rotation {
    pub host: String,
    pub lifetime: Duration,
}

impl Keys {
    pub fn read(data: &BTreeMap<String, ByteString>) -> Self {
        let text = |key: &str| {
            data.get(key)
                .map(|bytes| String::from_utf8_lossy(&bytes.0).into())
                .unwrap_or_default()
        };
        let pair = |name: &str| Pair {
            chain: text(&format!("{name}.crt")),
            key: text(&format!("{name}.key")),
        };
        Self {
            serving: pair("tls"),
            next: pair("next"),
            bundle: text("ca.crt"),
        }
    }

    /// The Secret's data as a merge patch, in which null removes an entry.
    pub fn into_data(self) -> BTreeMap<&'static str, Option<ByteString>> {
        let Self { serving, next, bundle } = self;
        let names = ["tls.crt", "tls.key", "next.crt", "next.key", "ca.crt"];
        let texts = [serving.chain, serving.key, next.chain, next.key, bundle];
        names
            .into_iter()
            .zip(texts.map(|text| (!text.is_empty()).then(|| ByteString(text.into()))))
            .collect()
    }
}

impl Rotation {
    /// How long a new CA is trusted before its certificate is served. API servers hear of it within moments.
    fn overlap(&self) -> Duration {
        (self.lifetime / 12).min(Duration::from_secs(60))
    }

    /// How long to wait before looking for the next step, so that it is taken before the served certificate expires.
    /// Expiry is a wall-clock time, so it is checked regularly and not left to one long timer.
    pub fn pause(&self, expiry: Timestamp, now: Timestamp) -> Duration {
        (time_left(expiry, now) / 4).min(self.overlap()).max(SHORTEST_PAUSE)
    }

    /// The Secret's next contents, if a change is due. `trusted_for` is how long the configurations have held
    /// `keys.bundle`.
    pub fn step(&self, keys: &Keys, trusted_for: Duration, now: Timestamp) -> anyhow::Result<Option<Keys>> {
        let verify = |pair: &Pair| pair.verify(&keys.bundle, &self.host, now).ok();
        let promoted = || Keys {
            serving: keys.next.clone(),
            next: Pair::default(),
            bundle: keys.bundle.clone(),
        };
        match (verify(&keys.serving), verify(&keys.next)) {
            (None, Some(_)) => Ok(Some(promoted())),
            // If the served certificate would expire during the overlap, the switch comes half way to its expiry.
            (Some(expiry), Some(next_expiry)) if self.can_be_replaced_in_time(time_left(next_expiry, now)) => {
                Ok((trusted_for >= self.overlap().min(time_left(expiry, now))).then(promoted))
            }
            (None, None) => {
                let (serving, bundle) = Pair::mint(&self.host, now, self.lifetime)?;
                Ok(Some(Keys {
                    serving,
                    next: Pair::default(),
                    bundle,
                }))
            }
            (Some(expiry), _) if self.is_due(time_left(expiry, now)) => {
                let (next, authority) = Pair::mint(&self.host, now, self.lifetime)?;
                let bundle = self.authorities_in_use(keys, now) + &authority;
                Ok(Some(Keys {
                    serving: keys.serving.clone(),
                    next,
                    bundle,
                }))
            }
            (Some(_), _) => Ok(None),
        }
    }

    /// The CA of the served certificate, and the one before it, whose certificate a slow replica may still serve. Any
    /// later CA in the bundle belongs to a certificate that was never served.
    fn authorities_in_use(&self, keys: &Keys, now: Timestamp) -> String {
        let held: Vec<_> = keys.bundle.split_inclusive("-----END CERTIFICATE-----\n").collect();
        let signed_served = |authority: &&str| keys.serving.verify(authority, &self.host, now).is_ok();
        match held.iter().position(signed_served) {
            Some(served) => held[served.saturating_sub(1)..=served].concat(),
            None => keys.bundle.clone(),
        }
    }

    /// Whether a certificate with this much time left would outlast the overlap of its own successor.
    fn can_be_replaced_in_time(&self, remaining: Duration) -> bool {
        remaining > self.overlap() * 2
    }

    /// A certificate is due for replacement in the last third of its life, or if the configured lifetime has been cut.
    fn is_due(&self, remaining: Duration) -> bool {
        remaining < self.lifetime / 3 || remaining > self.lifetime * 2
    }
}

fn time_left(expiry: Timestamp, now: Timestamp) -> Duration {
    now.duration_until(expiry).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn start() -> (Rotation, Keys, Timestamp) {
        let rotation = Rotation {
            host: "webhook.ns.svc".into(),
            lifetime: HOUR,
        };
        let now = Timestamp::from_second(1_800_000_000).unwrap();
        let keys = rotation.step(&Keys::default(), Duration::ZERO, now).unwrap().unwrap();
        (rotation, keys, now)
    }

    #[test]
    fn a_replica_or_an_api_server_that_is_one_step_behind_never_fails_a_handshake() {
        let (rotation, mut keys, mut now) = start();
        let mut trusted_since = now;
        let mut promotions = 0;
        for _ in 0..600 {
            now += Duration::from_secs(30);
            let trusted_for = now.duration_since(trusted_since).unsigned_abs();
            let Some(changed) = rotation.step(&keys, trusted_for, now).unwrap() else {
                continue;
            };
            keys.serving.verify(&changed.bundle, &rotation.host, now).unwrap();
            changed.serving.verify(&keys.bundle, &rotation.host, now).unwrap();
            if changed.serving == keys.serving {
                trusted_since = now;
            } else {
                assert!(trusted_for >= rotation.overlap());
                promotions += 1;
            }
            keys = changed;
        }
        assert_eq!((promotions, keys.bundle.matches("BEGIN").count()), (7, 3));
    }

    /// This happens when the lifetime has been raised, or when no replica has run for a long time.
    #[test]
    fn a_certificate_that_is_about_to_expire_is_replaced_in_time() {
        for seconds_left in [2, 5, 20, 59, 60, 61, 119, 121, 600] {
            let (rotation, mut keys, start) = start();
            let expiry = start + HOUR;
            let mut now = expiry - Duration::from_secs(seconds_left);
            let (old, trusted_since) = (keys.serving.clone(), now);
            while keys.serving == old {
                assert!(
                    now < expiry,
                    "with {seconds_left} s left, it was served after it expired"
                );
                let trusted_for = now.duration_since(trusted_since).unsigned_abs();
                match rotation.step(&keys, trusted_for, now).unwrap() {
                    Some(changed) => keys = changed,
                    None => now += rotation.pause(expiry, now),
                }
            }
            let overlap = now.duration_since(trusted_since).unsigned_abs();
            assert!(overlap >= rotation.overlap().min(Duration::from_secs(seconds_left) / 2));
        }
    }

    /// Replicas disagree about the lifetime during an upgrade, and one that stops can leave a certificate unserved.
    #[test]
    fn certificates_that_were_never_served_push_no_needed_ca_out_of_the_bundle() {
        for abandoned in 1..=3 {
            let (long, mut keys, mut now) = start();
            let short = Rotation {
                host: long.host.clone(),
                lifetime: Duration::from_secs(20),
            };
            let first = keys.serving.clone();
            let mut step = |rotation: &Rotation, now: Timestamp| {
                keys = rotation.step(&keys, HOUR, now).unwrap().unwrap();
                first.verify(&keys.bundle, &long.host, now).unwrap();
                keys.serving != first
            };
            for _ in 0..abandoned {
                assert!(!step(&short, now));
                now += 2 * short.lifetime;
            }
            // One more is made and served, and its successor is made while a slow replica still serves the first.
            assert_eq!([&short, &short, &long].map(|by| step(by, now)), [false, true, true]);
        }
    }

    #[test]
    fn a_new_certificate_that_has_nearly_expired_does_not_replace_a_good_one() {
        let (long, keys, now) = start();
        let short = Rotation {
            host: long.host.clone(),
            lifetime: Duration::from_secs(20),
        };
        let keys = short.step(&keys, HOUR, now).unwrap().unwrap();
        let late = now + Duration::from_secs(19);
        assert_eq!(long.step(&keys, HOUR, late).unwrap(), None);
        let changed = short.step(&keys, HOUR, late).unwrap().unwrap();
        assert!(changed.serving == keys.serving && changed.next != keys.next);
    }

    #[test]
    fn a_secret_that_cannot_be_served_is_filled_afresh() {
        let (rotation, keys, now) = start();
        let other = start().1;
        let renamed = Rotation {
            host: "other.ns.svc".into(),
            lifetime: HOUR,
        };
        let mismatched = Pair {
            key: other.serving.key,
            ..keys.serving.clone()
        };
        assert_eq!(rotation.step(&keys, HOUR, now).unwrap(), None);
        for (rotation, keys, now) in [
            (&rotation, keys.clone(), now + 2 * HOUR),
            (&renamed, keys.clone(), now),
            (
                &rotation,
                Keys {
                    bundle: other.bundle,
                    ..keys.clone()
                },
                now,
            ),
            (
                &rotation,
                Keys {
                    bundle: "junk".into(),
                    ..keys.clone()
                },
                now,
            ),
            (
                &rotation,
                Keys {
                    serving: mismatched,
                    ..keys.clone()
                },
                now,
            ),
        ] {
            let fresh = rotation.step(&keys, HOUR, now).unwrap().unwrap();
            fresh.serving.verify(&fresh.bundle, &rotation.host, now).unwrap();
        }
    }
}
