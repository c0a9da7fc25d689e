pub mod exit_check;
pub mod members;
pub mod search;
