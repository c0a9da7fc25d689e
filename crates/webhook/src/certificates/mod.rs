//! Keeps the shared Secret, this replica's certificate and the configurations' `caBundle` in agreement.
//!
//! Every replica runs the same loop. Writes carry the resource version that was read, so if two race, only one wins.

mod pair;
mod rotation;

use crate::Options;
use anyhow::Context;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Api, ApiResource, DynamicObject, Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use parking_lot::Mutex;
use prometheus::IntGauge;
use rotation::{Keys, Rotation};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde_json::json;
use std::{convert::Infallible, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep, timeout};

/// How often a certificate that something else issues is read again, in case a change to its Secret was missed.
const INTERVAL: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
struct Resolver(Mutex<Option<Arc<CertifiedKey>>>);

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.0.lock().clone()
    }
}

pub struct Keeper {
    secrets: Api<Secret>,
    secret_name: String,
    configurations: [Api<DynamicObject>; 2],
    configuration_name: String,
    /// This is None when something else issues the certificate.
    rotation: Option<Rotation>,
    resolver: Arc<Resolver>,
    expiry: IntGauge,
    /// The bundle that the configurations hold, and since when.
    trusted: Option<(String, Instant)>,
}

impl Keeper {
    pub fn new(client: kube::Client, options: &Options, expiry: IntGauge) -> Self {
        let host = format!("{}.{}.svc", options.service_name, options.namespace);
        let kinds = [
            ApiResource::erase::<MutatingWebhookConfiguration>(&()),
            ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
        ];
        Self {
            configurations: kinds.map(|kind| Api::all_with(client.clone(), &kind)),
            configuration_name: options.configuration_name.clone(),
            secrets: Api::namespaced(client, &options.namespace),
            secret_name: options.secret_name.clone(),
            rotation: options.certificate_lifetime.map(|lifetime| Rotation { host, lifetime }),
            resolver: Arc::default(),
            expiry,
            trusted: None,
        }
    }

    /// The webhook configurations whose `caBundle` this process maintains.
    fn kept_configurations(&self) -> &[Api<DynamicObject>] {
        if self.rotation.is_some() {
            &self.configurations
        } else {
            &[]
        }
    }

    pub fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        self.resolver.clone()
    }

    pub async fn run(mut self, on_ready: impl FnOnce()) -> Infallible {
        // RBAC grants a watch by name only to a request that selects that name.
        let named = |name: &str| watcher::Config::default().fields(&format!("metadata.name={name}"));
        let mut watches = vec![
            watcher(self.secrets.clone(), named(&self.secret_name))
                .default_backoff()
                .map(drop)
                .boxed(),
        ];
        for api in self.kept_configurations() {
            watches.push(
                watcher(api.clone(), named(&self.configuration_name))
                    .default_backoff()
                    .map(drop)
                    .boxed(),
            );
        }
        let mut changes = futures::stream::select_all(watches);
        let mut on_ready = Some(on_ready);
        loop {
            while let Some(Some(())) = changes.next().now_or_never() {}
            match timeout(TIMEOUT, self.settle())
                .await
                .context("the API server did not answer")
                .flatten()
            {
                Ok(expiry) => {
                    on_ready.take().into_iter().for_each(|on_ready| on_ready());
                    let pause = match &self.rotation {
                        Some(rotation) => rotation.pause(expiry, Timestamp::now()),
                        None => INTERVAL,
                    };
                    let _ = timeout(pause, changes.next()).await;
                }
                Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 409) => {
                    sleep(RETRY / 10).await;
                }
                Err(error) => {
                    tracing::warn!("cannot load or renew the certificate: {error:#}");
                    sleep(RETRY).await;
                }
            }
        }
    }

    /// Brings everything into agreement, and returns when the certificate that is now served expires.
    async fn settle(&mut self) -> anyhow::Result<Timestamp> {
        // The configurations are read before the Secret, so that a bundle is never replaced by an older one.
        let mut configurations = Vec::new();
        for api in self.kept_configurations() {
            configurations.push(api.get_opt(&self.configuration_name).await?);
        }
        let keys = self.current_keys().await?;
        let (key, expiry) = keys
            .serving
            .load()
            .with_context(|| format!("cannot use Secret {}", self.secret_name))?;
        *self.resolver.0.lock() = Some(key.into());
        if self.expiry.get() != expiry.as_second() {
            tracing::info!(%expiry, "serving a new certificate");
        }
        self.expiry.set(expiry.as_second());

        let mut trusted = self.trusted.take().filter(|(bundle, _)| *bundle == keys.bundle);
        for (api, configuration) in self.configurations.iter().zip(configurations) {
            let missing = || format!("webhook configuration {} does not exist", self.configuration_name);
            if self
                .inject(api, &configuration.with_context(missing)?, &keys.bundle)
                .await?
            {
                trusted = None;
            }
        }
        self.trusted = trusted.or_else(|| Some((keys.bundle, Instant::now())));
        Ok(expiry)
    }

    /// Reads the Secret, and takes the next step of a rotation if one is due.
    async fn current_keys(&self) -> anyhow::Result<Keys> {
        let name = &self.secret_name;
        let secret = self.secrets.get_opt(name).await?;
        let advice = match self.rotation {
            Some(_) => "`helm upgrade` restores it",
            None => "its issuer, such as cert-manager, has yet to make it",
        };
        let secret = secret.with_context(|| format!("Secret {name} does not exist; {advice}"))?;
        let keys = Keys::read(&secret.data.unwrap_or_default());
        let Some(rotation) = &self.rotation else {
            return Ok(keys);
        };
        let trusted = self.trusted.as_ref().filter(|(bundle, _)| *bundle == keys.bundle);
        let trusted_for = trusted.map_or(Duration::ZERO, |(_, since)| since.elapsed());
        let Some(keys) = rotation.step(&keys, trusted_for, Timestamp::now())? else {
            return Ok(keys);
        };
        let patch = json!({"metadata": {"resourceVersion": secret.metadata.resource_version}, "data": keys.clone().into_data()});
        self.secrets
            .patch(name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(keys)
    }

    /// Writes the bundle to the configuration's webhooks, and returns whether any had to be changed.
    async fn inject(&self, api: &Api<DynamicObject>, held: &DynamicObject, bundle: &str) -> anyhow::Result<bool> {
        let bundle = json!(ByteString(bundle.into()));
        let webhooks = tfjob_api::json::items(&held.data["webhooks"]).iter();
        let wrong: Vec<_> = webhooks
            .filter(|webhook| webhook["clientConfig"]["caBundle"] != bundle)
            .map(|webhook| json!({"name": webhook["name"], "clientConfig": {"caBundle": bundle}}))
            .collect();
        if wrong.is_empty() {
            return Ok(false);
        }
        let patch = json!({"metadata": {"resourceVersion": held.metadata.resource_version}, "webhooks": wrong});
        api.patch(
            &self.configuration_name,
            &PatchParams::default(),
            &Patch::Strategic(patch),
        )
        .await?;
        tracing::info!(configuration = api.resource_url(), "wrote the caBundle");
        Ok(true)
    }
}
