//! Small repositories drawn from a seed, and what the real tools deploy from them.
//!
//! Every repository has the same file names, and any file may be swapped for another seed's. Each value has two or
//! three choices, so it often repeats a chart's default or a weaker layer.

use std::collections::BTreeMap;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Sandbox, stdout, words};

/// Each is a helmfile environment, a kustomize overlay, an Application, and the namespace of their releases.
pub const ENVIRONMENTS: [&str; 2] = ["staging", "production"];
const CHARTS: [&str; 2] = ["charts/small", "charts/large"];

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  chart: {{ .Chart.Name }}
  replicas: {{ .Values.replicas | quote }}
  image: {{ .Values.image.name }}:{{ .Values.image.tag }}
  ports: {{ toJson .Values.ports | quote }}
  {{- if .Values.cache.enabled }}
  cache: {{ .Values.cache.size }}
  {{- end }}
";

/// The text of each file, by its path.
pub struct Repository {
    pub files: BTreeMap<String, String>,
}

struct Generator {
    runner: TestRunner,
    files: BTreeMap<String, String>,
}

impl Repository {
    pub fn generate(seed: u64) -> Self {
        let runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
        let mut generator = Generator { runner, files: BTreeMap::new() };
        generator.add_charts_and_values();
        generator.add_helmfile();
        generator.add_flux();
        generator.add_argo();
        Self { files: generator.files }
    }

    /// Writes the files into the working folder, and commits them.
    pub fn commit_to(&self, sandbox: &Sandbox) {
        for (path, text) in &self.files {
            sandbox.write(path, text);
        }
        for line in ["init --quiet", "add --all", "commit --quiet --message generated"] {
            sandbox.command("git", &words(line)).assert().success();
        }
    }
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[(0..choices.len()).new_tree(&mut self.runner).unwrap().current()].clone()
    }

    fn add(&mut self, path: &str, document: Value) {
        self.files.insert(path.to_owned(), serde_yaml::to_string(&document).unwrap());
    }

    fn all_values(&mut self) -> Value {
        json!({
            "replicas": self.pick(&[1, 2, 3]),
            "image": {"name": self.pick(&["shop", "store"]), "tag": self.pick(&["v1", "v2"])},
            "ports": self.pick(&[json!([80]), json!([80, 443])]),
            "cache": {"enabled": self.pick(&[true, false]), "size": self.pick(&["1Gi", "2Gi"])},
        })
    }

    fn some_values(&mut self) -> Value {
        let mut values = self.all_values();
        for parent in ["image", "cache"] {
            let dropped = self.pick(&["name", "tag", "enabled", "size"]);
            values[parent].as_object_mut().unwrap().shift_remove(dropped);
        }
        values.as_object_mut().unwrap().retain(|_, _| self.pick(&[true, false]));
        values
    }

    fn add_charts_and_values(&mut self) {
        for chart in CHARTS {
            let name = chart.trim_start_matches("charts/");
            self.add(&format!("{chart}/Chart.yaml"), json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}));
            let defaults = self.all_values();
            self.add(&format!("{chart}/values.yaml"), defaults);
            let last_line = self.pick(&["", "  tier: web\n"]);
            self.files.insert(format!("{chart}/templates/main.yaml"), format!("{TEMPLATE}{last_line}"));
        }
        for name in ["shared", "staging", "production"] {
            let values = self.some_values();
            self.add(&format!("values/{name}.yaml"), values);
        }
    }

    fn add_helmfile(&mut self) {
        let mut environments = json!({});
        for environment in ENVIRONMENTS {
            let path = format!("environments/{environment}.yaml");
            let chart = self.pick(&CHARTS);
            self.add(&path, json!({"chart": format!("./{chart}")}));
            environments[environment] = json!({"values": [path]});
        }
        let inline = self.some_values();
        let release = json!({
            "name": "by-helmfile",
            "namespace": "{{ .Environment.Name }}",
            "chart": "{{ .Values.chart }}",
            "values": ["values/shared.yaml", "values/{{ .Environment.Name }}.yaml", inline],
        });
        let parts = [json!({"environments": environments}), json!({"releases": [release]})];
        let text = parts.map(|part| serde_yaml::to_string(&part).unwrap()).join("---\n");
        self.files.insert("helmfile.yaml.gotmpl".to_owned(), text);
    }

    fn add_flux(&mut self) {
        let release = |spec: Value| {
            let api = "helm.toolkit.fluxcd.io/v2";
            json!({"apiVersion": api, "kind": "HelmRelease", "metadata": {"name": "by-flux"}, "spec": spec})
        };
        let source = json!({"kind": "GitRepository", "name": "flux-system"});
        let base = release(json!({
            "chart": {"spec": {"chart": self.pick(&CHARTS), "sourceRef": source}},
            "valuesFrom": [{"kind": "ConfigMap", "name": "shared"}],
            "values": self.some_values(),
        }));
        self.add("flux/base/release.yaml", base);
        let file = self.pick(&["shared", "shared", "staging"]);
        let generator = json!({
            "name": "shared",
            "files": [format!("values.yaml=../../values/{file}.yaml")],
            "options": {"disableNameSuffixHash": true},
        });
        let kustomization = json!({"resources": ["release.yaml"], "configMapGenerator": [generator]});
        self.add("flux/base/kustomization.yaml", kustomization);

        for environment in ENVIRONMENTS {
            let mut spec = json!({"values": self.some_values()});
            if self.pick(&[true, true, false]) {
                spec["chart"] = json!({"spec": {"chart": self.pick(&CHARTS)}});
            }
            if self.pick(&[true, false, false, false]) {
                let image = json!({"name": "shop", "newTag": self.pick(&["v3", "v4"])});
                spec["postRenderers"] = json!([{"kustomize": {"images": [image]}}]);
            }
            self.add(&format!("flux/{environment}/patch.yaml"), release(spec));
            let data = json!({"tag": self.pick(&["v1", "v2", "v3"])});
            let versions = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "tags"}, "data": data});
            self.add(&format!("flux/{environment}/tags.yaml"), versions);
            let mut overlay = json!({
                "namespace": environment,
                "resources": ["../base", "tags.yaml"],
                "patches": [{"path": "patch.yaml"}],
            });
            if self.pick(&[true, false, false, false]) {
                overlay["replacements"] = json!([{
                    "source": {"kind": "ConfigMap", "name": "tags", "fieldPath": "data.tag"},
                    "targets": [{
                        "select": {"kind": "HelmRelease"},
                        "fieldPaths": ["spec.values.image.tag"],
                        "options": {"create": true},
                    }],
                }]);
            }
            self.add(&format!("flux/{environment}/kustomization.yaml"), overlay);
        }
    }

    fn add_argo(&mut self) {
        for environment in ENVIRONMENTS {
            let mut files = vec![format!("../../values/{environment}.yaml")];
            if self.pick(&[true, false]) {
                files.insert(0, "../../values/shared.yaml".to_owned());
            }
            let source = json!({
                "repoURL": "https://git.example.invalid/deploy.git",
                "path": self.pick(&CHARTS),
                "helm": {"releaseName": "by-argo", "valueFiles": files, "valuesObject": self.some_values()},
            });
            let application = json!({
                "apiVersion": "argoproj.io/v1alpha1",
                "kind": "Application",
                "metadata": {"name": environment},
                "spec": {"destination": {"namespace": environment}, "source": source},
            });
            self.add(&format!("argo/{environment}.yaml"), application);
        }
    }
}

/// What each release in the working folder deploys, by `NAMESPACE/NAME`. The plugin has no part in it.
pub fn render_all(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut rendered = BTreeMap::new();
    for environment in ENVIRONMENTS {
        for name in ["by-helmfile", "by-flux", "by-argo"] {
            let release = format!("{environment}/{name}");
            rendered.insert(release.clone(), render(sandbox, &release));
        }
    }
    rendered
}

/// One release of [`render_all`].
pub fn render(sandbox: &Sandbox, release: &str) -> String {
    match release.split_once('/').unwrap() {
        (environment, "by-helmfile") => {
            let arguments = ["template", "--skip-deps", "--environment", environment];
            stdout(&sandbox.tool("helmfile", &arguments).assert().success())
        }
        (environment, "by-flux") => render_flux(sandbox, environment),
        (environment, "by-argo") => render_argo(sandbox, environment),
        _ => panic!("there is no release {release}"),
    }
}

/// Flux's post-renderers are not run, so their text stands for what they do.
fn render_flux(sandbox: &Sandbox, environment: &str) -> String {
    let arguments = ["build", "--load-restrictor=LoadRestrictionsNone", &format!("flux/{environment}")];
    let built = stdout(&sandbox.tool("kustomize", &arguments).assert().success());
    let objects: Vec<Value> =
        serde_yaml::Deserializer::from_str(&built).map(|document| Value::deserialize(document).unwrap()).collect();
    let named = |name: &str| objects.iter().find(|object| object["metadata"]["name"] == name).unwrap();
    let spec = &named("by-flux")["spec"];
    let layers = [named("shared")["data"]["values.yaml"].as_str().unwrap().to_owned(), spec["values"].to_string()];
    let chart = spec["chart"]["spec"]["chart"].as_str().unwrap();
    helm_template(sandbox, environment, "by-flux", chart, &layers) + &spec["postRenderers"].to_string()
}

fn render_argo(sandbox: &Sandbox, environment: &str) -> String {
    let application: Value = serde_yaml::from_str(&sandbox.read(format!("argo/{environment}.yaml"))).unwrap();
    let source = &application["spec"]["source"];
    let chart = source["path"].as_str().unwrap();
    let files = source["helm"]["valueFiles"].as_array().unwrap().iter();
    let mut layers: Vec<String> =
        files.map(|file| sandbox.read(format!("{chart}/{}", file.as_str().unwrap()))).collect();
    layers.push(source["helm"]["valuesObject"].to_string());
    helm_template(sandbox, environment, "by-argo", chart, &layers)
}

fn helm_template(sandbox: &Sandbox, namespace: &str, name: &str, chart: &str, layers: &[String]) -> String {
    let mut helm = sandbox.helm(&["template", name, chart, "--namespace", namespace]);
    for (index, text) in layers.iter().enumerate() {
        let path = sandbox.home().join(format!("layer-{index}.yaml"));
        sandbox.write(&path, text);
        helm.arg("--values").arg(path);
    }
    stdout(&helm.assert().success())
}
