//! Why the page cannot have the data that it asked for. It has a state for each.

use crate::cluster::{FORBIDDEN, NOT_FOUND, code, plain};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::{Json, middleware::Next};
use http::StatusCode;
use serde::Serialize;
use serde_json::Value;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(15);

pub type Answer = Result<Json<Value>, Problem>;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "message", rename_all = "camelCase")]
pub enum Problem {
    /// The request lacks the token.
    Locked,
    /// The first list has yet to arrive.
    Loading,
    Forbidden(String),
    Missing(String),
    Disconnected(String),
    Other(String),
}

impl From<kube::Error> for Problem {
    fn from(error: kube::Error) -> Self {
        let problem = match code(&error) {
            Some(FORBIDDEN) => Self::Forbidden,
            Some(NOT_FOUND) => Self::Missing,
            Some(400 | 422) => Self::Other,
            _ => Self::Disconnected,
        };
        problem(plain(error).to_string())
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(format!("{error:#}"))
    }
}

impl Problem {
    pub fn no_answer() -> Self {
        Self::Disconnected("the cluster does not answer".into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let code = match self {
            Self::Locked => StatusCode::UNAUTHORIZED,
            Self::Loading => StatusCode::ACCEPTED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::Missing(_) => StatusCode::NOT_FOUND,
            Self::Disconnected(_) => StatusCode::BAD_GATEWAY,
            Self::Other(_) => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (code, Json(self)).into_response()
    }
}

pub async fn give_up_in_time(request: Request, next: Next) -> Response {
    let answer = tokio::time::timeout(TIMEOUT, next.run(request)).await;
    answer.unwrap_or_else(|_| Problem::no_answer().into_response())
}
