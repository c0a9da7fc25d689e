//! The scene acts as an API server. It answers the real executor's requests, and reports each change to a watch.

use super::Scene;
use crate::cluster::{Cluster, LogPart, LogQuery, Request};
use crate::error::ApiError;
use crate::event::Event;
use crate::fakes::{self, FakePod};
use crate::gang::kueue::DISCOVERY;
use crate::object::Object;
use crate::observe::{JobMeta, PodEvent};
use crate::resource::Resource;
use crate::time::Moment;
use crate::time::stamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tfjob_stacks::PodStacks;
use tfjob_supervisor::protocol::{Activity, Order};

pub const JOB_UID: &str = "job";

fn not_found() -> ApiError {
    ApiError::new(ApiError::NOT_FOUND, "not found")
}

/// Tests name a pod without the job's name.
fn short(pod: &str) -> &str {
    &pod["j-".len()..]
}

impl Scene {
    pub(super) fn job_object(&self) -> Value {
        let status = (self.status != Default::default()).then_some(&self.status);
        json!({"metadata": self.metadata, "spec": self.spec, "status": status})
    }

    /// Reads an object, at a version that is newer than any before.
    pub(super) fn get(&mut self, resource: Resource, name: &str) -> Result<Object, ApiError> {
        self.version += 1;
        Ok(if resource == Resource::job(self.kind) {
            let mut job = self.job_object();
            job.as_object_mut().unwrap().retain(|_, part| !part.is_null());
            fakes::read(&job, JOB_UID, self.version)
        } else if resource == Resource::POD {
            let pod = self.pods.get(short(name)).ok_or_else(not_found)?;
            fakes::read(&pod.object, &pod.uid, self.version)
        } else {
            let object = self.child_objects.get(&(resource, name.into())).ok_or_else(not_found)?;
            fakes::read(object, object["metadata"]["uid"].as_str().unwrap(), self.version)
        })
    }

    /// Tells the watch that an object has changed, or has left it.
    pub(super) fn publish(&mut self, resource: Resource, name: &str, is_deleted: bool) -> Object {
        let object = self.get(resource, name).unwrap();
        self.watch_events.push((resource, object.clone(), is_deleted));
        object
    }

    pub fn remove(&mut self, resource: Resource, name: &str) -> Object {
        let object = self.publish(resource, name, true);
        if resource == Resource::POD {
            self.pods.remove(short(name));
        }
        self.child_objects.remove(&(resource, name.into()));
        object
    }

    fn answer(&mut self, resource: Resource, request: Request) -> Result<Object, ApiError> {
        match request {
            Request::Get { name } => self.get(resource, name),
            Request::Create(object) => self.create(resource, object),
            Request::Merge { name, patch } | Request::MergeStatus { name, patch } => {
                let object = match resource {
                    Resource::POD => self.pods.get_mut(short(name)).map(|pod| &mut pod.object),
                    _ => self.child_objects.get_mut(&(resource, name.into())),
                };
                json_patch::merge(object.ok_or_else(not_found)?, patch);
                Ok(self.publish(resource, name, false))
            }
            Request::SetKeys { data, .. } => {
                json_patch::merge(&mut self.saved_logs, data);
                Ok(Object::default())
            }
            Request::WriteStatus { status, .. } => {
                self.status = status.clone();
                Ok(self.publish_job())
            }
            Request::Delete { name, force, .. } => {
                match resource {
                    Resource::POD if !force => self.change(short(name), FakePod::delete),
                    _ if resource.job_kind().is_some() => self.delete_job(),
                    _ => _ = self.remove(resource, name),
                }
                Ok(Object::default())
            }
            Request::DeleteLabelled { .. } => {
                let all = Vec::from_iter(self.child_objects.keys().filter(|key| key.0 == resource).cloned());
                let items = Some(all.iter().map(|(_, name)| self.remove(resource, name)).collect());
                Ok(Object {
                    items,
                    ..Object::default()
                })
            }
        }
    }

    fn create(&mut self, resource: Resource, mut object: Value) -> Result<Object, ApiError> {
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        if let Some(error) = self.create_errors.get(&(resource, name.clone())) {
            self.creations_refused += 1;
            return Err(error.clone());
        }
        if resource == Resource::POD {
            self.pods_created += 1;
            let pod = FakePod::new(object, format!("pod-{}", self.pods_created), self.now - self.skew);
            assert!(
                self.pods.insert(short(&name).into(), pod).is_none(),
                "{name} is created twice"
            );
        } else {
            object["metadata"]["uid"] = format!("uid-{}", self.version).into();
            self.child_objects.insert((resource, name.clone()), object);
        }
        Ok(self.publish(resource, &name, false))
    }
}

impl Cluster for Mutex<&mut Scene> {
    async fn send_within(
        &self,
        _: Duration,
        resource: Resource,
        _: &str,
        request: Request<'_>,
    ) -> Result<Object, ApiError> {
        self.lock().answer(resource, request)
    }

    async fn pod_events(&self, _: &str, uid: &str) -> Result<Vec<PodEvent>, ApiError> {
        let scene = self.lock();
        if !scene.can_read_events {
            return Err(ApiError::new(ApiError::FORBIDDEN, "forbidden"));
        }
        let pod = scene.pods.values().find(|pod| pod.uid == uid);
        Ok(pod.map(|pod| pod.events.clone()).unwrap_or_default())
    }

    async fn read_shared(&self, resource: Resource, name: Option<&str>) -> Result<Arc<Value>, ApiError> {
        match self.lock().shared.get(&(resource, name.map(String::from))) {
            None if name.is_some() || resource == DISCOVERY => Err(not_found()),
            found => Ok(found.cloned().unwrap_or_default().into()),
        }
    }

    async fn read_log(&self, _: &str, query: LogQuery<'_>) -> Result<String, ApiError> {
        let scene = &mut **self.lock();
        // The second read of a last line only tells an old line from none, and is not counted.
        scene.log_reads += usize::from(!matches!(query.part, LogPart::LastLine { within_seconds: None }));
        let (text, time) = scene.logs.get(query.pod).ok_or_else(not_found)?;
        Ok(match query.part {
            LogPart::End { is_whole: true, .. } => text.clone(),
            LogPart::End { .. } => {
                let lines = Vec::from_iter(text.split_inclusive('\n'));
                lines[lines.len().saturating_sub(LogPart::END_LINES.into())..].concat()
            }
            LogPart::LastLine { within_seconds }
                if !text.is_empty() && within_seconds.is_none_or(|seconds| scene.now - time < seconds) =>
            {
                stamp(*time).0.to_string()
            }
            LogPart::LastLine { .. } => String::new(),
        })
    }

    async fn read_output(&self, uid: &str) -> Option<String> {
        let scene = self.lock();
        let pod = scene.pods.values().find(|pod| pod.uid == uid && pod.can_be_reached())?;
        Some(scene.logs.get(pod.name())?.0.clone())
    }

    /// A program that has no log in the scene is taken to be writing all the time.
    fn last_activity(&self, uid: &str) -> Option<(Activity, u32)> {
        let scene = self.lock();
        let pod = scene
            .pods
            .values()
            .find(|pod| pod.uid == uid && pod.is_heard_working())?;
        let age = |time: Moment| (scene.now - time) as u32;
        let log = scene.logs.get(pod.name());
        let last_line = log.map_or(
            scene.now,
            |(_, time)| if scene.bypasses_supervisors { 0 } else { *time },
        );
        let activity = Activity {
            silent_for: age(last_line.max(scene.redraws.get(pod.name()).copied().unwrap_or(0))),
            working_for: log
                .filter(|(text, _)| text.contains("loss"))
                .map(|(_, time)| age(*time)),
        };
        Some((activity, 0))
    }

    async fn read_stacks(&self, uid: &str) -> Result<PodStacks, String> {
        let scene = &mut **self.lock();
        scene.stack_reads += 1;
        let pod = scene.pods.values().find(|pod| pod.uid == uid && pod.is_heard_working());
        let stacks = pod.and_then(|pod| scene.stacks.get(short(pod.name())));
        stacks.cloned().ok_or("its supervisor did not answer in time".into())
    }

    fn send_order(&self, uid: &str, order: Order) {
        let mut scene = self.lock();
        let pod = scene.pods.values_mut().find(|pod| pod.uid == uid).unwrap();
        pod.supervisor.as_mut().unwrap().receive(order);
    }

    fn record_event(&self, _: &JobMeta, event: Event) {
        self.lock().events.push(event);
    }
}
