//! Why the API server would not create a child.

use crate::error::ApiError;
use crate::replica::Replica;
use crate::resource::Resource;
use crate::time::Moment;
use std::collections::BTreeMap;
use tfjob_api::{Kind, Quantity};

const MAX_RETRY_SECONDS: i64 = 30;
/// Each name in use is retried on its own timer. Once a job has this many create errors, a further name in use holds
/// back its whole role.
const MAX_NAMES: usize = 8;

#[derive(Clone, Debug)]
pub struct CreateError {
    pub resource: Resource,
    pub name: String,
    pub replica: Option<Replica>,
    pub kind: CreateErrorKind,
    pub message: String,
    pub time: Moment,
    /// Seconds until the next try.
    pub delay: i64,
    /// If the name is in use, the job whose child has that name.
    pub holder: Option<Holder>,
    blocks_one_replica: bool,
}

#[derive(Clone, Debug)]
pub struct Holder {
    pub kind: Kind,
    pub uid: String,
}

/// The details of an `exceeded quota` error.
pub struct Excess<'a> {
    pub quota: &'a str,
    /// For each resource that the child would exceed, what it asks for and the quota's limit.
    pub amounts: Vec<(&'a str, Quantity, Quantity)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CreateErrorKind {
    Quota,
    /// The object itself is invalid, so a retry cannot help.
    Invalid,
    NameInUse,
    MissingCrd,
    Other,
}

impl CreateError {
    /// Classifies `error`. `earlier` holds the job's previous create errors, one of which may be about this child.
    pub fn new(
        resource: Resource,
        name: String,
        replica: Option<Replica>,
        error: ApiError,
        earlier: &[Self],
        now: Moment,
    ) -> Self {
        // An admission policy answers with the same codes as validation, but it may accept the same object later.
        let by_policy = ["admission webhook", "ValidatingAdmissionPolicy"]
            .iter()
            .any(|by| error.message.contains(by));
        let kind = match error.code {
            _ if by_policy => CreateErrorKind::Other,
            400 | 413 | 422 => CreateErrorKind::Invalid,
            ApiError::FORBIDDEN
                if ["exceeded quota", "failed quota"]
                    .iter()
                    .any(|q| error.message.contains(q)) =>
            {
                CreateErrorKind::Quota
            }
            // A missing namespace also gives a 404, but then the message says so.
            ApiError::NOT_FOUND if !error.message.contains("namespaces") => CreateErrorKind::MissingCrd,
            _ if error.is_name_taken() => CreateErrorKind::NameInUse,
            _ => CreateErrorKind::Other,
        };
        let previous = earlier
            .iter()
            .find(|create_error| create_error.is_about(resource, replica));
        let delay = previous.map_or(1, |previous| (previous.delay * 2).min(MAX_RETRY_SECONDS));
        Self {
            resource,
            name,
            replica,
            kind,
            message: error.message,
            time: now,
            delay,
            holder: previous.and_then(|previous| previous.holder.clone()),
            blocks_one_replica: kind == CreateErrorKind::NameInUse
                && previous.map_or(earlier.len() < MAX_NAMES, |previous| previous.blocks_one_replica),
        }
    }

    /// Whether creating the given child would fail with this error too. The children of one role share a template.
    pub fn is_about(&self, resource: Resource, replica: Option<Replica>) -> bool {
        let role = |replica: Option<Replica>| replica.map(|replica| replica.role);
        self.resource == resource
            && if self.blocks_one_replica {
                self.replica == replica
            } else {
                role(self.replica) == role(replica)
            }
    }

    /// Parses a message such as `exceeded quota: gpus, requested: a=1,b=2, used: a=3,b=4, limited: a=3,b=4`.
    pub fn excess(&self) -> Option<Excess<'_>> {
        let (_, rest) = self
            .message
            .split_once("exceeded quota: ")
            .filter(|_| self.kind == CreateErrorKind::Quota)?;
        let amounts = |heading: &str| {
            let list = rest
                .split(", ")
                .find_map(|part| part.strip_prefix(heading))
                .unwrap_or_default();
            let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
            BTreeMap::from_iter(pairs.filter_map(|(name, amount)| Some((name, amount.parse::<Quantity>().ok()?))))
        };
        let limits = amounts("limited: ");
        let requested = amounts("requested: ").into_iter();
        Some(Excess {
            quota: rest.split(", ").next()?,
            amounts: requested
                .filter_map(|(name, amount)| Some((name, amount, *limits.get(name)?)))
                .collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_error(resource: Resource, code: u16, message: &str, previous: Option<&CreateError>) -> CreateError {
        CreateError::new(
            resource,
            "x".into(),
            None,
            ApiError {
                code,
                message: message.into(),
            },
            previous.map_or(&[], std::slice::from_ref),
            0,
        )
    }

    #[test]
    fn answers_are_sorted_by_cause() {
        for (resource, code, message, kind) in [
            (
                Resource::POD,
                403,
                "pods \"x\" is forbidden: exceeded quota: gpus",
                CreateErrorKind::Quota,
            ),
            (Resource::POD, 403, "violates PodSecurity", CreateErrorKind::Other),
            (Resource::POD, 422, "Pod \"x\" is invalid", CreateErrorKind::Invalid),
            (
                Resource::POD,
                400,
                "admission webhook \"w\" denied the request",
                CreateErrorKind::Other,
            ),
            (
                Resource::POD,
                422,
                "ValidatingAdmissionPolicy 'p' denied request",
                CreateErrorKind::Other,
            ),
            (
                Resource::POD,
                409,
                "pods \"x\" already exists",
                CreateErrorKind::NameInUse,
            ),
            (
                Resource::POD,
                409,
                "Operation cannot be fulfilled on resourcequotas",
                CreateErrorKind::Other,
            ),
            (Resource::POD, 404, "namespaces \"n\" not found", CreateErrorKind::Other),
            (
                crate::gang::volcano::POD_GROUP,
                404,
                "404 page not found",
                CreateErrorKind::MissingCrd,
            ),
        ] {
            assert_eq!(create_error(resource, code, message, None).kind, kind, "{message}");
        }
    }

    #[test]
    fn the_delay_doubles_to_thirty_seconds() {
        let next = |previous: Option<&CreateError>| create_error(Resource::POD, 403, "", previous);
        let delays = std::iter::successors(Some(next(None)), |previous| Some(next(Some(previous))));
        assert_eq!(
            delays
                .take(7)
                .map(|create_error| create_error.delay)
                .collect::<Vec<_>>(),
            [1, 2, 4, 8, 16, 30, 30]
        );
    }
}
