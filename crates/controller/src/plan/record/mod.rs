pub mod backoff;
pub mod bad_nodes;
pub mod history;
pub mod results;
pub mod retries;
