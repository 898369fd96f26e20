//! A real API server on loopback is the judge of the table of mistakes.

mod updates;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::kubernetes_mistakes::{self, KUBE_VERSION};
use crate::support::reports::{entries, manifests};
use crate::support::{Sandbox, project, stderr, stdout, tools};

/// `kube-apiserver` and its `etcd`. They stop on drop.
pub struct ApiServer {
    starter: Child,
    kubeconfig: String,
}

impl ApiServer {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.process("python3", &[]);
        command.arg(project("scripts/kubernetes/apiserver.py"));
        command.args(["etcd", "kube-apiserver"].map(|name| tools::find(name, name)));
        let mut starter = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let kubeconfig = BufReader::new(starter.stdout.take().unwrap()).lines().next();
        Self { starter, kubeconfig: kubeconfig.expect("the API server did not start").unwrap() }
    }

    /// Whether it succeeded, and what it said.
    fn kubectl(&self, sandbox: &Sandbox, args: &[&str], input: &str) -> (bool, String) {
        let run = sandbox.tool("kubectl", args).env("KUBECONFIG", &self.kubeconfig).write_stdin(input).assert();
        (run.get_output().status.success(), stderr(&run))
    }

    /// The names of the objects that `kubectl apply` could make or update. It patches as Helm 3 does.
    pub fn apply(&self, sandbox: &Sandbox, manifests: &str) -> Vec<String> {
        let mut command = sandbox.tool("kubectl", &["apply", "--output=name", "-f-"]);
        let run = command.env("KUBECONFIG", &self.kubeconfig).write_stdin(manifests).assert();
        stdout(&run).lines().filter_map(|line| Some(line.split_once('/')?.1.to_owned())).collect()
    }

    /// `dropped`, `rejected` or `accepted`, and the server's own words.
    fn answer(&self, sandbox: &Sandbox, manifests: &str) -> (&'static str, String) {
        let (passed, said) =
            self.kubectl(sandbox, &["create", "--dry-run=server", "--validate=warn", "-f-"], manifests);
        match passed {
            _ if said.contains("unknown field") => ("dropped", said),
            true => ("accepted", said),
            false => ("rejected", said),
        }
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        drop(self.starter.stdin.take());
        self.starter.wait().unwrap();
    }
}

#[test]
fn a_real_api_server_agrees_with_each_finding_and_accepts_each_correction() {
    let sandbox = Sandbox::new();
    sandbox.copy("kubernetes");
    let server = ApiServer::start(&sandbox);
    let crd = "chart/crds/widget.yaml";
    for args in [&["create", "-f", crd][..], &["wait", "--for=condition=Established", "--timeout=120s", "-f", crd]] {
        let (passed, said) = server.kubectl(&sandbox, args, "");
        assert!(passed, "{said}");
    }
    let mut disagreements = Vec::new();
    for mistake in kubernetes_mistakes::all() {
        for (values, outcome) in [(&mistake.wrong, mistake.outcome), (&mistake.right, "accepted")] {
            sandbox.write("values.yaml", values);
            let report = sandbox.report(&["demo", "chart", "-f", "values.yaml", "--no-confirm", KUBE_VERSION]);
            let ours = entries(&report).iter().find_map(|entry| entry["kubernetes"]["outcome"].as_str());
            let (theirs, said) = server.answer(&sandbox, manifests(&report));
            if [ours.unwrap_or("accepted"), theirs] != [outcome; 2] {
                disagreements.push(format!("{values}\n  ours {ours:?}, the server's {theirs}: {said}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
