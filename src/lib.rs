//! Explains which Helm values changed the manifests, and why the others did not.
