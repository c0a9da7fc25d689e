//! Turns jobs into plain data. The terminal and the web page both draw from here, so nothing here prints.

pub mod advice;
pub mod arguments;
pub mod curves;
pub mod faults;
pub mod order;
pub mod replicas;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod time_spent;
pub mod usage;
