//! Decides what to do about one claim. It does no I/O.

use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;
use tfjob_api::outputs::{Claim, Contents, helper_pod};
use tfjob_api::status::{JobStatus, State};

/// How long a claim may wait for its job to be created. Uploading the code comes first, and may be slow.
const SUBMISSION_TIMEOUT: Duration = Duration::from_secs(3600);

/// What the API server shows around a claim.
pub struct Surroundings {
    /// The job that uses the claim, if it exists.
    pub job: Option<Value>,
    /// The pods that are labelled as using the claim.
    pub pods: Vec<Value>,
    /// The pod that looks at the claim, if it exists.
    pub check: Option<Value>,
    /// How long this process has known of the claim.
    pub age: Duration,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    /// Label the claim with the name and UID of its job.
    RecordJob,
    StartCheck,
    PatchCheck(Value),
    /// Delete a check that gave no answer, so that the next visit starts another.
    DropCheck,
    Keep(Contents),
    /// Give the claim to its job, or delete it if the job is gone.
    Free,
}

/// Whether nothing is left to do for a claim. A terminating one may be held up by a helper pod that has ended.
pub fn is_settled(claim: &Claim) -> bool {
    let is_decided = claim.is_owned() || claim.contents().is_some_and(|contents| contents.files > 0);
    claim.job().is_none() || (is_decided && !claim.is_terminating())
}

pub fn next_step(claim: &Claim, seen: &Surroundings) -> Step {
    let has_ended = |job: &Value| {
        JobStatus::deserialize(&job["status"]).is_ok_and(|status| status.state().is_some_and(State::is_final))
    };
    match &seen.job {
        Some(job) if job["metadata"]["uid"].as_str() != claim.job_uid() => return Step::RecordJob,
        Some(job) if !has_ended(job) => return Step::Wait,
        None if claim.job_uid().is_none() && seen.age < SUBMISSION_TIMEOUT => return Step::Wait,
        _ => {}
    }
    if seen.pods.iter().any(|pod| claim.is_in_use_by(pod)) {
        return Step::Wait;
    }
    if !claim.is_bound() {
        return Step::Free;
    }
    match &seen.check {
        None => Step::StartCheck,
        Some(pod) if !helper_pod::has_ended(pod) => {
            helper_pod::toleration_patch(pod).map_or(Step::Wait, Step::PatchCheck)
        }
        Some(pod) => match answer(pod) {
            None => Step::DropCheck,
            Some(contents) if contents.files == 0 => Step::Free,
            Some(contents) => Step::Keep(contents),
        },
    }
}

fn answer(check: &Value) -> Option<Contents> {
    let ending = &check["status"]["containerStatuses"][0]["state"]["terminated"];
    serde_json::from_str(ending["message"].as_str().filter(|_| ending["exitCode"] == 0)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use tfjob_api::labels;

    fn claim(job_uid: Option<&str>, volume: &str) -> Claim {
        let mut claim = json!({"metadata": {"name": "c", "labels": {}}, "spec": {"volumeName": volume}});
        if let Some(uid) = job_uid {
            claim["metadata"]["labels"][labels::JOB_UID] = uid.into();
        }
        Claim::deserialize(claim).unwrap()
    }

    #[test]
    fn a_claim_is_freed_only_when_it_is_known_to_hold_nothing() {
        let job = |state| {
            Some(json!({"metadata": {"uid": "u"}, "status": {"conditions": [{"type": state, "status": "True"}]}}))
        };
        let pod = |phase| {
            vec![
                json!({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "c"}}]}, "status": {"phase": phase}}),
            ]
        };
        let check = |code, message: &str| {
            let state = json!({"terminated": {"exitCode": code, "message": message}});
            Some(json!({"status": {"phase": "Succeeded", "containerStatuses": [{"state": state}]}}))
        };
        let (empty, full) = (r#"{"files":0,"bytes":0}"#, r#"{"files":1,"bytes":0}"#);
        let (bound, unbound, new) = (claim(Some("u"), "v"), claim(Some("u"), ""), claim(None, ""));
        let hour = SUBMISSION_TIMEOUT.as_secs();
        for (claim, job, pods, check, age, expected) in [
            (&bound, job("Suspended"), vec![], None, 0, Step::Wait),
            (&bound, job("Succeeded"), pod("Running"), None, 0, Step::Wait),
            (&bound, None, pod("Running"), check(0, empty), 0, Step::Wait),
            (&bound, job("Failed"), pod("Failed"), None, 0, Step::StartCheck),
            (&bound, None, vec![], check(0, empty), 0, Step::Free),
            (
                &bound,
                None,
                vec![],
                check(0, full),
                0,
                Step::Keep(Contents { files: 1, bytes: 0 }),
            ),
            (&bound, None, vec![], check(1, empty), 0, Step::DropCheck),
            (&bound, None, vec![], check(0, ""), 0, Step::DropCheck),
            (&unbound, job("Failed"), vec![], None, 0, Step::Free),
            (&new, job("Created"), vec![], None, hour, Step::RecordJob),
            (&new, None, vec![], None, hour - 1, Step::Wait),
            (&new, None, vec![], None, hour, Step::Free),
        ] {
            let age = Duration::from_secs(age);
            let seen = Surroundings { job, pods, check, age };
            assert_eq!(
                next_step(claim, &seen),
                expected,
                "{:?} {:?} {:?}",
                seen.job,
                seen.pods,
                seen.check
            );
        }
    }
}
