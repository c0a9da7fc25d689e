//! TLS clients for the controller's own ports.

use k8s_openapi::ByteString;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::Value;
use std::sync::Arc;

/// A client that trusts the CA in this Secret.
pub fn trusting(secret: &Value) -> Arc<rustls::ClientConfig> {
    let authority: ByteString = serde_json::from_value(secret["data"]["ca.crt"].clone()).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(&authority.0).unwrap())
        .unwrap();
    let builder = rustls::ClientConfig::builder_with_provider(tfjob_serving::cryptography());
    let config = builder.with_safe_default_protocol_versions().unwrap();
    config.with_root_certificates(roots).with_no_client_auth().into()
}
