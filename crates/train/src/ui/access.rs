//! Keeps the page's data from other users of this machine, and from other web sites.
//!
//! Every request for data needs a secret token. The page keeps it in its own origin's storage and sends it in a header.
//! A cookie would not do, because a browser sends that to every port of the host.

use super::problem::Problem;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header, uri::Authority};
use std::fmt;

/// Plotly styles its charts inline. Everything else comes only from this server.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// Random bytes. A `Hash` is used for its hexadecimal form, and because it compares in constant time.
#[derive(Clone, Copy, PartialEq)]
pub struct Token(blake3::Hash);

impl Token {
    pub fn new() -> anyhow::Result<Self> {
        let mut bytes = [0; blake3::OUT_LEN];
        getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("cannot make a random token: {error}"))?;
        Ok(Self(bytes.into()))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub async fn require_token(State(token): State<Token>, request: Request, next: Next) -> Response {
    let header = request.headers().get(header::AUTHORIZATION);
    let given = header.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer ")?.parse().ok());
    if given.map(Token) != Some(token) {
        return Problem::Locked.into_response();
    }
    next.run(request).await
}

/// Refuses a site whose name has been pointed at this machine. Any port is allowed, since ssh may forward another.
pub async fn guard(request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    if !host.is_some_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host())) {
        return (
            StatusCode::MISDIRECTED_REQUEST,
            "Open this page as 127.0.0.1 or localhost.",
        )
            .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
