//! What Kubernetes would say of the objects, on the line of the value that is to blame.

mod crds;
mod env;
mod findings;
// Kubernetes has no server for other systems.
#[cfg(target_os = "linux")]
mod server;
mod slips;
mod updates;
