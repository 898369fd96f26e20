//! How the program reaches its users: the scripts, hooks and manifests around the binary.
#![cfg(unix)]

mod action;
mod checkout;
mod helm_plugin;
mod hooks;
mod kubectl_plugin;
mod package;
mod pre_commit;
mod tools;
mod version;
