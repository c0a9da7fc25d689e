pub mod conditions;
pub mod counts;
pub mod events;
pub mod time_spent;
pub mod unfinished;
pub mod urgency;
pub mod waiting;
