//! One test's namespace.

use crate::api::{Api, path};
use crate::jobs::{kind_of, pod_status, summary};
use crate::shell::Shell;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::Kind;

pub struct Space {
    pub name: String,
    pub api: Api,
    pub shell: Shell,
    /// Whether each job that is submitted gets `runPolicy.supervise`.
    pub supervises: bool,
}

impl Space {
    pub fn new(shell: &Shell, name: &str) -> Self {
        let api = Api::from_kubeconfig(&shell.state.join("admin.kubeconfig"));
        // A namespace of this name from an earlier run may still be terminating.
        let namespace = json!({"metadata": {"name": name}});
        let create = || api.send("POST", "/api/v1/namespaces", &namespace);
        if crate::poll(|| create().ok()).is_none() {
            // This last try panics with the server's message.
            api.write("POST", "/api/v1/namespaces", &namespace);
        }
        let space = Self {
            name: name.into(),
            api,
            shell: shell.clone(),
            supervises: false,
        };
        space.await_object("serviceaccounts/default");
        space
    }

    /// The path of a collection such as `pods`, or of an object such as `pods/a` or `pods/a/status`.
    pub fn path(&self, what: &str) -> String {
        let (plural, rest) = what.split_at(what.find(['/', '?']).unwrap_or(what.len()));
        path(&self.name, plural) + rest
    }

    pub fn get(&self, what: &str) -> Value {
        self.api.get(&self.path(what))
    }

    #[track_caller]
    pub fn create(&self, plural: &str, object: &Value) {
        self.api.write("POST", &self.path(plural), object);
    }

    #[track_caller]
    pub fn patch(&self, what: &str, patch: Value) {
        self.api.write("PATCH", &self.path(what), &patch);
    }

    #[track_caller]
    pub fn delete(&self, what: &str) {
        self.api.write("DELETE", &self.path(what), &Value::Null);
    }

    pub fn try_submit(&self, job: &Value, query: &str) -> Result<String, String> {
        let version = job["apiVersion"].as_str().unwrap();
        let plural = kind_of(job).profile().plural;
        let path = format!(
            "/apis/{version}/namespaces/{}/{plural}?fieldValidation=Strict&{query}",
            self.name
        );
        let mut job = job.clone();
        if self.supervises {
            job["spec"]["runPolicy"]["supervise"] = true.into();
        }
        self.api.send("POST", &path, &job)
    }

    #[track_caller]
    pub fn submit(&self, job: &Value) {
        self.try_submit(job, "").unwrap();
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        self.shell.run(&format!("kubectl -n {} {arguments}", self.name))
    }

    /// The objects of a collection, by name.
    pub fn list(&self, what: &str) -> BTreeMap<String, Value> {
        let list = self.until(what, || self.get(what)["items"].as_array().cloned());
        list.into_iter()
            .map(|object| (object["metadata"]["name"].as_str().unwrap().to_owned(), object))
            .collect()
    }

    pub fn log(&self, pod: &str) -> String {
        self.api
            .send("GET", &self.path(&format!("pods/{pod}/log")), &Value::Null)
            .unwrap_or_default()
    }

    /// Repeats `look` until it finds something. On a timeout, it panics and shows what the namespace holds.
    #[track_caller]
    pub fn until<T>(&self, what: &str, look: impl FnMut() -> Option<T>) -> T {
        let Some(found) = crate::poll(look) else {
            let logs = "logs -l training.kubeflow.org/job-name --prefix --tail 15";
            let types = "$(kubectl api-resources --api-group kubeflow.org -o name | tr '\\n' ,)pods";
            let script = format!("kubectl -n {0} get {types} -o wide; kubectl -n {0} {logs}", self.name);
            let (Ok(state) | Err(state)) = self.shell.try_with(&script, "");
            panic!("timed out waiting for {what}\n{state}");
        };
        found
    }

    #[track_caller]
    pub fn await_that(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        self.until(what, || Some(self.get(what)).filter(&holds))
    }

    #[track_caller]
    pub fn await_object(&self, what: &str) -> Value {
        self.await_that(what, |object| !object.is_null())
    }

    /// Waits until the collection holds exactly these objects, named in order.
    #[track_caller]
    pub fn await_names(&self, plural: &str, names: &str) -> BTreeMap<String, Value> {
        let look = || Some(self.list(plural)).filter(|found| found.keys().eq(names.split_whitespace()));
        self.until(&format!("{plural} to be [{names}]"), look)
    }

    /// Waits for a state and reason such as `Created Queued`. Panics at once if the job ends in another state.
    #[track_caller]
    pub fn await_state(&self, job: &str, state: &str) -> Value {
        let found = self.await_that(job, |job| {
            summary(job) == state || job["status"]["completionTime"].is_string()
        });
        assert_eq!(summary(&found), state, "{job}: {:#}", found["status"]);
        found
    }

    /// Waits until the job's row in `kubectl get` gives this reason, and returns the row.
    #[track_caller]
    pub fn await_reason(&self, job: &str, reason: &str) -> String {
        self.await_that(job, |job| job["status"]["reason"] == reason);
        let row = self.kubectl(&format!("get {job} -o wide --no-headers"));
        assert_eq!(row.split_whitespace().nth(4), Some(reason), "{row}");
        row
    }

    #[track_caller]
    pub fn await_log(&self, pod: &str, text: &str) -> String {
        self.until(&format!("{text:?} from {pod}"), || {
            Some(self.log(pod)).filter(|log| log.contains(text))
        })
    }

    /// Writes a pod's status as the kubelet would: running, or exited with a code.
    #[track_caller]
    pub fn report(&self, pod: &str, exit: Option<i32>) {
        self.await_object(&format!("pods/{pod}"));
        self.patch(&format!("pods/{pod}/status"), pod_status(exit));
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // The jobs are deleted first, to stop their pods, since a deleted namespace takes a while to start emptying.
        for plural in Kind::distinct().map(|kind| kind.profile().plural) {
            let _ = self.api.send("DELETE", &self.path(plural), &Value::Null);
        }
        let _ = self
            .api
            .send("DELETE", &format!("/api/v1/namespaces/{}", self.name), &Value::Null);
    }
}
