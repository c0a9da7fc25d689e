//! Why the API server would not create a child.

use crate::error::ApiError;
use crate::resource::Resource;
use crate::time::Moment;

const MAX_RETRY_SECONDS: i64 = 30;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub resource: Resource,
    pub name: String,
    pub cause: Cause,
    pub message: String,
    pub time: Moment,
    /// Seconds until the next try.
    pub delay: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Quota,
    /// The object itself is at fault, so trying again cannot help.
    Invalid,
    NameInUse,
    MissingCrd,
    Other,
}

impl Refusal {
    pub fn new(resource: Resource, name: String, error: ApiError, previous: Option<&Refusal>, now: Moment) -> Self {
        // An admission policy answers with the same codes as validation, but its mind can change.
        let by_policy = ["admission webhook", "ValidatingAdmissionPolicy"]
            .iter()
            .any(|by| error.message.contains(by));
        let cause = match error.code {
            _ if by_policy => Cause::Other,
            400 | 413 | 422 => Cause::Invalid,
            ApiError::FORBIDDEN
                if ["exceeded quota", "failed quota"]
                    .iter()
                    .any(|q| error.message.contains(q)) =>
            {
                Cause::Quota
            }
            // A missing namespace is named in the message.
            ApiError::NOT_FOUND if !error.message.contains("namespaces") => Cause::MissingCrd,
            _ if error.is_name_taken() => Cause::NameInUse,
            _ => Cause::Other,
        };
        let delay = previous.map_or(1, |previous| (previous.delay * 2).min(MAX_RETRY_SECONDS));
        Self {
            resource,
            name,
            cause,
            message: error.message,
            time: now,
            delay,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(resource: Resource, code: u16, message: &str, previous: Option<&Refusal>) -> Refusal {
        Refusal::new(
            resource,
            "x".into(),
            ApiError {
                code,
                message: message.into(),
            },
            previous,
            0,
        )
    }

    #[test]
    fn answers_are_sorted_by_cause() {
        for (resource, code, message, cause) in [
            (
                Resource::POD,
                403,
                "pods \"x\" is forbidden: exceeded quota: gpus",
                Cause::Quota,
            ),
            (Resource::POD, 403, "violates PodSecurity", Cause::Other),
            (Resource::POD, 422, "Pod \"x\" is invalid", Cause::Invalid),
            (
                Resource::POD,
                400,
                "admission webhook \"w\" denied the request",
                Cause::Other,
            ),
            (
                Resource::POD,
                422,
                "ValidatingAdmissionPolicy 'p' denied request",
                Cause::Other,
            ),
            (Resource::POD, 409, "pods \"x\" already exists", Cause::NameInUse),
            (
                Resource::POD,
                409,
                "Operation cannot be fulfilled on resourcequotas",
                Cause::Other,
            ),
            (Resource::POD, 404, "namespaces \"n\" not found", Cause::Other),
            (
                crate::gang::volcano::POD_GROUP,
                404,
                "404 page not found",
                Cause::MissingCrd,
            ),
        ] {
            assert_eq!(refusal(resource, code, message, None).cause, cause, "{message}");
        }
    }

    #[test]
    fn the_delay_doubles_to_thirty_seconds() {
        let next = |previous: Option<&Refusal>| refusal(Resource::POD, 403, "", previous);
        let delays = std::iter::successors(Some(next(None)), |previous| Some(next(Some(previous))));
        assert_eq!(
            delays.take(7).map(|refusal| refusal.delay).collect::<Vec<_>>(),
            [1, 2, 4, 8, 16, 30, 30]
        );
    }
}
