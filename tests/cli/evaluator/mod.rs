//! The trace against Helm itself.

mod expressions;
mod generated;
mod memo;
mod unfollowed;
mod whole_values;
