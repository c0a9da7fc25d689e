//! A CA that outlives any job, because programs load it only once. Each process signs its own short-lived certificates.

use anyhow::Context;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::{Api, Patch, PatchParams};
use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 3600);
const AUTHORITY_LIFETIME: Duration = DAY.saturating_mul(30 * 365);
const LIFETIME: Duration = DAY.saturating_mul(7);
const RENEWAL: Duration = DAY;
/// On a first install, the Secret and the right to read it arrive along with this process.
const TRIES: usize = 15;

pub struct Authority {
    /// The CA's certificate, in PEM format.
    pub certificate: String,
    key: String,
}

impl Authority {
    pub async fn load(secrets: Api<Secret>, name: &str) -> anyhow::Result<Self> {
        for _ in 1..TRIES {
            match Self::read_or_fill(&secrets, name).await {
                Ok(authority) => return Ok(authority),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
        let advice = "`helm upgrade` restores it, or leave out the flag that names it";
        Self::read_or_fill(&secrets, name)
            .await
            .with_context(|| format!("cannot use Secret {name} ({advice})"))
    }

    async fn read_or_fill(secrets: &Api<Secret>, name: &str) -> anyhow::Result<Self> {
        let secret = secrets.get(name).await?;
        let text = |key| Some(String::from_utf8_lossy(&secret.data.as_ref()?.get(key)?.0).into_owned());
        if let Some((certificate, key)) = text("ca.crt").zip(text("ca.key")) {
            return Ok(Self { certificate, key });
        }
        let new = Self::mint()?;
        let data =
            json!({"ca.crt": ByteString(new.certificate.clone().into()), "ca.key": ByteString(new.key.clone().into())});
        // If two replicas race, one wins, and the other reads the winner's CA on its next try.
        let patch = json!({"metadata": {"resourceVersion": secret.metadata.resource_version}, "data": data});
        secrets
            .patch(name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(new)
    }

    fn mint() -> anyhow::Result<Self> {
        let key = KeyPair::generate()?;
        Ok(Self {
            certificate: authority_params()?.self_signed(&key)?.pem(),
            key: key.serialize_pem(),
        })
    }

    pub fn certify(&self, host: String) -> anyhow::Result<Certificates> {
        let issuer = Issuer::new(
            authority_params()?,
            KeyPair::from_pem(&self.key).context("cannot read the CA's key")?,
        );
        Ok(Certificates {
            issuer,
            host,
            current: Mutex::default(),
        })
    }
}

fn params(name: &str, hosts: Vec<String>, now: SystemTime, lifetime: Duration) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    // The certificate is backdated for nodes whose clocks are behind.
    params.not_before = (now - DAY).into();
    params.not_after = (now + lifetime).into();
    Ok(params)
}

/// The CA's parameters. Its name is part of the stored format, because certificates refer to their CA by that name.
fn authority_params() -> anyhow::Result<CertificateParams> {
    let mut params = params(
        "tfjob-operator progress CA",
        Vec::new(),
        SystemTime::now(),
        AUTHORITY_LIFETIME,
    )?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    Ok(params)
}

#[derive(Debug)]
pub struct Certificates {
    issuer: Issuer<'static, KeyPair>,
    host: String,
    /// The certificate that is being served, and when to replace it.
    current: Mutex<Option<(Arc<CertifiedKey>, SystemTime)>>,
}

impl Certificates {
    fn at(&self, now: SystemTime) -> anyhow::Result<Arc<CertifiedKey>> {
        let mut current = self.current.lock();
        if let Some((key, due)) = &*current
            && now < *due
        {
            return Ok(key.clone());
        }
        let mut params = params("tfjob-operator progress", vec![self.host.clone()], now, LIFETIME)?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 requires this extension.
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.into()];
        let key = Arc::new(CertifiedKey::from_der(
            chain,
            PrivateKeyDer::from(key),
            &tfjob_serving::cryptography(),
        )?);
        *current = Some((key.clone(), now + RENEWAL));
        Ok(key)
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.at(SystemTime::now())
            .inspect_err(|error| tracing::error!("cannot make a certificate: {error:#}"))
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustls::client::{WebPkiServerVerifier, danger::ServerCertVerifier};
    use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};

    #[test]
    fn a_client_that_loaded_the_ca_once_trusts_every_later_certificate() {
        let authority = Authority::mint().unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_slice(authority.certificate.as_bytes()).unwrap())
            .unwrap();
        let client = WebPkiServerVerifier::builder_with_provider(roots.into(), tfjob_serving::cryptography())
            .build()
            .unwrap();
        let certificates = authority.certify("progress.ns.svc".into()).unwrap();
        let mut served = Vec::new();
        for days in [0, 0, 2, 10, 3000] {
            let now = SystemTime::now() + DAY * days;
            let leaf = certificates.at(now).unwrap().cert[0].clone();
            let time = UnixTime::since_unix_epoch(now.duration_since(SystemTime::UNIX_EPOCH).unwrap());
            client
                .verify_server_cert(&leaf, &[], &ServerName::try_from("progress.ns.svc").unwrap(), &[], time)
                .unwrap();
            served.push(leaf);
        }
        served.dedup();
        assert_eq!(served.len(), 4);
    }
}
