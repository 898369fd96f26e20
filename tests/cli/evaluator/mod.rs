//! The trace against Helm itself.

mod expressions;
mod generated;
mod memo;
mod sweeps;
mod trials;
mod unfollowed;
