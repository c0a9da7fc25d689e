//! A request that failed.

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    /// The HTTP status, or 0 if there was no answer.
    pub code: u16,
    pub message: String,
}

impl ApiError {
    pub const FORBIDDEN: u16 = 403;
    pub const NOT_FOUND: u16 = 404;
    pub const CONFLICT: u16 = 409;
    pub const INVALID: u16 = 422;
    pub const TIMED_OUT: u16 = 504;

    pub fn new(code: u16, message: impl ToString) -> Self {
        let message = message.to_string();
        Self { code, message }
    }

    pub fn unanswered(message: impl ToString) -> Self {
        Self::new(0, message)
    }

    pub fn timed_out() -> Self {
        Self::new(Self::TIMED_OUT, "no answer came in time")
    }

    /// Whether the object has changed or been deleted, which a watch is about to report.
    pub fn is_outdated(&self) -> bool {
        matches!(self.code, Self::NOT_FOUND | Self::CONFLICT)
    }

    /// Whether the object is too large. The API server, etcd and the client between them each have their own limit and
    /// error message.
    pub fn is_too_large(&self) -> bool {
        self.code == 413
            || ["request is too large", "larger than max"]
                .iter()
                .any(|words| self.message.contains(words))
    }

    /// Whether the request may have taken effect despite the error.
    pub fn is_ambiguous(&self) -> bool {
        !(400..500).contains(&self.code)
    }

    pub fn is_name_taken(&self) -> bool {
        self.code == Self::CONFLICT && self.message.contains("already exists")
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::new(status.code, status.message),
            other => Self::unanswered(format!("{:#}", anyhow::Error::from(other))),
        }
    }
}
