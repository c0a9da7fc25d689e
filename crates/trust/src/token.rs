//! Asks the API server which pod a token belongs to.

use anyhow::ensure;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, TokenReviewStatus};
use kube::Resource;
use kube::api::PostParams;

pub struct BoundPod {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    /// When the token was checked, by the API server's clock.
    pub reviewed: Option<Timestamp>,
}

/// Returns None unless the token is valid, has this audience, and is bound to a pod.
pub async fn review(client: &kube::Client, token: &str, audience: &str) -> anyhow::Result<Option<BoundPod>> {
    let spec = TokenReviewSpec {
        audiences: Some(vec![audience.into()]),
        token: token.into(),
    };
    let review = serde_json::to_vec(&TokenReview {
        spec,
        ..TokenReview::default()
    })?;
    let request = kube::core::Request::new(TokenReview::url_path(&(), None)).create(&PostParams::default(), review)?;
    let (head, body) = client.send(request.map(Into::into)).await?.into_parts();
    ensure!(
        head.status.is_success(),
        "a TokenReview was answered with {}",
        head.status
    );
    let answer: TokenReview = serde_json::from_slice(&body.collect_bytes().await?)?;
    let date = head.headers.get(http::header::DATE);
    let reviewed = date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    Ok(answer.status.and_then(|status| bound_pod(status, audience, reviewed)))
}

fn bound_pod(status: TokenReviewStatus, audience: &str, reviewed: Option<Timestamp>) -> Option<BoundPod> {
    let is_valid = status.authenticated? && status.audiences?.iter().any(|found| found == audience);
    let user = status.user.filter(|_| is_valid)?;
    let (namespace, _) = user
        .username
        .as_ref()?
        .strip_prefix("system:serviceaccount:")?
        .split_once(':')?;
    let extra = user.extra.as_ref()?;
    let bound = |what: &str| {
        extra
            .get(&format!("authentication.kubernetes.io/pod-{what}"))?
            .first()
            .cloned()
    };
    Some(BoundPod {
        namespace: namespace.into(),
        name: bound("name")?,
        uid: bound("uid")?,
        reviewed,
    })
}
