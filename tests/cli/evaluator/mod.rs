//! The trace against Helm itself.

mod expressions;
mod generated;
mod memo;
mod trials;
mod unfollowed;
mod whole_values;
