//! Charts on loopback, in the two forms that Helm downloads.

use super::server::OCI_MANIFEST;
use super::{Sandbox, Server, sha256, stdout};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A classic chart repository: `index.yaml` and archives.
pub struct ChartRepository {
    pub server: Server,
    folder: TempDir,
}

impl ChartRepository {
    /// Packages and serves these chart folders of the sandbox.
    pub fn new(sandbox: &Sandbox, charts: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let server = Server::new(folder.path());
        sandbox.helm(&["package", "-d"]).arg(folder.path()).args(charts).assert().success();
        let mut index = sandbox.helm(&["repo", "index", "--url", &server.url()]);
        index.arg(folder.path()).assert().success();
        Self { server, folder }
    }

    /// Where a file that it serves is on disk.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The address for `--repo` or `helm repo add`.
    pub fn url(&self) -> String {
        self.server.url()
    }
}

/// A read-only OCI registry. Helm needs `--plain-http` for it.
pub struct OciRegistry {
    pub server: Server,
    folder: TempDir,
}

impl OciRegistry {
    /// Packages these chart folders of the sandbox, and serves each as `charts/NAME:VERSION`.
    pub fn new(sandbox: &Sandbox, charts: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let repository = |name: &str| folder.path().join("v2/charts").join(name);
        let mut tags = BTreeMap::<String, Vec<String>>::new();
        for chart in charts {
            let (name, version) = name_and_version(sandbox, chart);
            sandbox.helm(&["package", chart, "-d"]).arg(folder.path()).assert().success();
            let archive = fs::read(folder.path().join(format!("{name}-{version}.tgz"))).unwrap();
            push(&repository(&name), &name, &version, &archive);
            tags.entry(name).or_default().push(version);
        }
        for (name, tags) in tags {
            let list = json!({"name": format!("charts/{name}"), "tags": tags});
            put(&repository(&name).join("tags/list"), list.to_string().as_bytes());
        }
        Self { server: Server::new(folder.path()), folder }
    }

    /// Gives a version of a chart a further tag.
    pub fn tag(&self, name: &str, version: &str, tag: &str) {
        let manifests = self.folder.path().join("v2/charts").join(name).join("manifests");
        fs::copy(manifests.join(version), manifests.join(tag)).unwrap();
    }

    /// `oci://127.0.0.1:PORT/charts`; add `/NAME` for a chart.
    pub fn url(&self) -> String {
        format!("oci://{}/charts", self.server.host())
    }
}

fn name_and_version(sandbox: &Sandbox, chart: &str) -> (String, String) {
    let metadata = stdout(&sandbox.helm(&["show", "chart", chart]).assert().success());
    let field = |key| metadata.lines().find_map(|line| line.strip_prefix(key)).unwrap().to_owned();
    (field("name: "), field("version: "))
}

/// Lays out one version of a chart as the files that a registry would answer with.
fn push(repository: &Path, name: &str, version: &str, archive: &[u8]) {
    let blob = |media_type: &str, bytes: &[u8]| -> Value {
        let digest = format!("sha256:{}", sha256(bytes));
        put(&repository.join("blobs").join(&digest), bytes);
        json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
    };
    let config = json!({"apiVersion": "v2", "name": name, "version": version}).to_string();
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_MANIFEST,
        "config": blob("application/vnd.cncf.helm.config.v1+json", config.as_bytes()),
        "layers": [blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)],
    })
    .to_string();
    for reference in [version, &format!("sha256:{}", sha256(manifest.as_bytes()))] {
        put(&repository.join("manifests").join(reference), manifest.as_bytes());
    }
}

fn put(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}
