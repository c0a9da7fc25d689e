//! Lists a resource in pages that are bounded by their size.

use super::client::ApiClient;
use crate::error::ApiError;
use crate::object::Object;
use crate::resource::Resource;
use kube::api::ListParams;
use serde::Deserialize;

const TARGET_BYTES: usize = 4 << 20;
/// A longer page is dropped half read, and requested again with fewer objects.
const MAX_BYTES: usize = 16 << 20;
const FIRST_COUNT: u32 = 16;
const MAX_COUNT: u32 = 250;
const GROWTH: u32 = 4;

#[derive(Deserialize)]
pub struct Page {
    pub metadata: kube::core::ListMeta,
    pub items: Vec<Object>,
}

pub struct Pages<'a> {
    client: &'a ApiClient,
    resource: Resource,
    collection: &'a kube::core::Request,
    params: ListParams,
    count: u32,
    has_ended: bool,
}

impl<'a> Pages<'a> {
    pub fn new(
        client: &'a ApiClient,
        resource: Resource,
        collection: &'a kube::core::Request,
        selector: Option<String>,
    ) -> Self {
        let params = ListParams {
            label_selector: selector,
            ..ListParams::default()
        };
        Self {
            client,
            resource,
            collection,
            params,
            count: FIRST_COUNT,
            has_ended: false,
        }
    }

    pub async fn next(&mut self) -> Result<Option<Page>, ApiError> {
        while !self.has_ended {
            self.params.limit = Some(self.count);
            let limit = if self.count > 1 { MAX_BYTES } else { usize::MAX };
            let Some(body) = self
                .client
                .fetch(self.resource, self.collection.list(&self.params), limit)
                .await?
            else {
                self.count = (self.count / GROWTH).max(1);
                continue;
            };
            let mut page: Page = serde_json::from_slice(&body).map_err(ApiError::unanswered)?;
            let fitting = TARGET_BYTES / (body.len() / page.items.len().max(1));
            self.count = (fitting as u32).clamp(1, (self.count * GROWTH).min(MAX_COUNT));
            self.params.continue_token = page.metadata.continue_.take().filter(|token| !token.is_empty());
            self.has_ended = self.params.continue_token.is_none();
            return Ok(Some(page));
        }
        Ok(None)
    }
}
