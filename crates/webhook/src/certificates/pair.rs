//! Makes and checks certificates.

use anyhow::Context;
use jiff::Timestamp;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use rustls::client::{WebPkiServerVerifier, danger::ServerCertVerifier};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject};
use rustls::{RootCertStore, sign::CertifiedKey};
use std::time::{Duration, SystemTime};

/// A new certificate is valid from this long ago, for an API server whose clock is behind.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// A certificate chain and its key, as PEM.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    pub chain: String,
    pub key: String,
}

impl Pair {
    /// Makes a pair for `host`, and returns the CA that signed it. The CA's key is dropped, so it signs nothing else.
    pub fn mint(host: &str, now: Timestamp, lifetime: Duration) -> anyhow::Result<(Self, String)> {
        let params = |hosts: Vec<String>, name: String| {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            params.not_before = SystemTime::from(now.checked_sub(CLOCK_SKEW)?).into();
            params.not_after = SystemTime::from(now.checked_add(lifetime)?).into();
            anyhow::Ok(params)
        };
        let mut authority = params(Vec::new(), format!("tfjob-operator CA {now}"))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![rcgen::KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let mut leaf = params(vec![host.into()], "tfjob-operator webhook".into())?;
        let key = KeyPair::generate()?;
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        Ok((
            Self {
                chain: leaf.signed_by(&key, &authority)?.pem(),
                key: key.serialize_pem(),
            },
            authority.pem(),
        ))
    }

    /// The key to serve with, and when its certificate expires.
    pub fn load(&self) -> anyhow::Result<(CertifiedKey, Timestamp)> {
        let chain = CertificateDer::pem_slice_iter(self.chain.as_bytes()).collect::<Result<Vec<_>, _>>()?;
        let (_, leaf) = x509_parser::parse_x509_certificate(chain.first().context("there is no certificate")?)?;
        let expiry = Timestamp::from_second(leaf.validity().not_after.timestamp())?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).context("there is no private key")?;
        Ok((
            CertifiedKey::from_der(chain, key, &tfjob_serving::cryptography())?,
            expiry,
        ))
    }

    /// When the certificate expires, provided that a client which trusts `bundle` accepts it now.
    pub fn verify(&self, bundle: &str, host: &str, now: Timestamp) -> anyhow::Result<Timestamp> {
        let (key, expiry) = self.load()?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(bundle.as_bytes()).flatten());
        let time = UnixTime::since_unix_epoch(now.as_duration().unsigned_abs());
        let verifier =
            WebPkiServerVerifier::builder_with_provider(roots.into(), tfjob_serving::cryptography()).build()?;
        verifier.verify_server_cert(key.end_entity_cert()?, &[], &ServerName::try_from(host)?, &[], time)?;
        Ok(expiry)
    }
}
