//! A secret stays one through any function, and in every release of a run.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{add_plain_chart, commit, draw};
use crate::support::{Sandbox, stderr, stdout, words};

/// A secret that does not look like one, so that only its source can mark it.
const SECRET: &str = "swordfish";

fn assert_hidden(said: &str) {
    let encoded = BASE64_STANDARD.encode(SECRET);
    assert!(!said.to_lowercase().contains(SECRET) && !said.contains(&encoded), "{said}");
}

/// The files give the secret to `login`. The page must have that key, and show the value of `note` if there is one.
fn assert_hidden_from(files: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    add_plain_chart(&sandbox);
    for (name, text) in files {
        sandbox.write(format!("deploy/{name}"), text);
    }
    let mut command = sandbox.plugin(&words("--from deploy --chart plain --offline --no-render --explain login"));
    let text = stdout(&command.env("LOGIN", SECRET).env("TF_VAR_login", SECRET).assert().success());
    assert!(text.contains("<hidden>"), "{files:?}: {text}");
    assert_hidden(&text);
    let mut command = sandbox.plugin(&words("--from deploy --chart plain --offline --no-confirm -o html"));
    let page = stdout(&command.env("LOGIN", SECRET).env("TF_VAR_login", SECRET).assert().success());
    assert_hidden(&page);
    assert_eq!(page.contains("harmless"), files.iter().any(|(_, text)| text.contains("harmless")), "{files:?}");
}

#[test]
fn through_the_templates_of_helmfile() {
    let helmfile = "environments: {default: {values: [e.yaml.gotmpl, secrets/e.yaml]}}\n---\n\
                    releases: [{name: a, chart: x, values: [v.yaml.gotmpl]}]\n";
    let environment = "db:\n  login: {{ requiredEnv \"LOGIN\" }}\npassword: Swordfish\nnote: harmless\n";
    let formulas = [
        "{{ .Values.db.login | b64enc }}",
        "{{ .Values | get \"db.login\" | upper | quote }}",
        "{{ .Values.db | toJson | lower | quote }}",
        "{{ range .Values.db }}x-{{ . }}{{ end }}",
        "{{ .Values.password | lower }}",
        "{{ .Values.other | lower }}",
        "{{ $x := env \"LOGIN\" }}{{ printf \"%s-x\" $x | title }}",
        "{{ env \"UNSET\" | default (env \"LOGIN\") }}",
        "{{ tpl \"{{ env `LOGIN` }}\" . }}",
        "{{ (readFile \"secrets/e.yaml\" | fromYaml).other | lower }}",
        "{{ readFile \"secrets/e.yaml\" | splitList \" \" | last | trim }}",
    ];
    for formula in formulas {
        let values = format!("login: {formula}\nnote: {{{{ .Values.note }}}}\n");
        assert_hidden_from(&[
            ("helmfile.yaml", helmfile),
            ("e.yaml.gotmpl", environment),
            ("secrets/e.yaml", "other: SWORDFISH\n"),
            ("v.yaml.gotmpl", &values),
        ]);
    }
}

#[test]
fn through_the_fields_of_a_helmfile() {
    let fields = [
        "values: [{login: '{{ env \"LOGIN\" }}', note: harmless}]",
        "set: [{name: login, value: '{{ env \"LOGIN\" | upper }}'}, {name: note, value: harmless}]",
        "setTemplate: [{name: login, value: '{{`{{ env \"LOGIN\" | upper }}`}}'}]",
        "valuesTemplate: [{login: '{{`{{ env \"LOGIN\" }}`}}'}]",
        "set: [{name: login, file: db-secret.txt}]",
    ];
    for field in fields {
        let helmfile = format!("releases:\n  - name: a\n    chart: x\n    {field}\n");
        assert_hidden_from(&[("helmfile.yaml.gotmpl", &helmfile), ("db-secret.txt", SECRET)]);
    }
}

#[test]
fn in_the_error_of_a_helmfiles_template() {
    let sandbox = Sandbox::new();
    sandbox.write("helmfile.yaml.gotmpl", "releases: {{ fail (printf \"bad: %s\" (env \"LOGIN\")) }}\n");
    let run = sandbox.plugin(&words("--from helmfile.yaml.gotmpl")).env("LOGIN", SECRET).assert().code(2);
    assert!(stderr(&run).contains("the template fails"), "{run}");
    assert_hidden(&(stdout(&run) + &stderr(&run)));
}

#[test]
fn through_terraform() {
    let formulas = [
        "upper(var.other)",
        "base64encode(var.login)",
        "\"x-${var.db_password}\"",
        "trimspace(file(\"secret.txt\"))",
        "filebase64(\"secret.txt\")",
        "upper(templatefile(\"secret.txt\", {}))",
        "lower(yamldecode(file(\"secrets/a.yaml\")).a)",
        "upper(local.hidden)",
    ];
    for formula in formulas {
        let module = format!(
            "variable \"other\" {{}}\nvariable \"login\" {{}}\nvariable \"db_password\" {{ default = \"{SECRET}\" }}\n\
             resource \"helm_release\" \"a\" {{\n  name = \"a\"\n  chart = \"x\"\n  \
             set = [{{ name = \"login\", value = {formula} }}, {{ name = \"note\", value = \"harmless\" }}]\n}}\n"
        );
        assert_hidden_from(&[
            ("main.tf", &module),
            ("secrets.tf", "locals { hidden = \"swordfish\" }\n"),
            ("secrets.auto.tfvars", "other = \"swordfish\"\n"),
            ("secret.txt", SECRET),
            ("secrets/a.yaml", "a: swordfish\n"),
        ]);
    }
}

#[test]
fn through_kustomize_and_flux() {
    let release = |rest: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: a}}\nspec:\n  \
             chart: {{spec: {{chart: x, sourceRef: {{kind: HelmRepository, name: x}}}}}}\n  {rest}\n"
        )
    };
    let kustomization = "resources: [release.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n\
                         configMapGenerator: [{name: extra, envs: [secrets.env]}]\n";
    let target = release("valuesFrom: [{kind: ConfigMap, name: extra, valuesKey: A, targetPath: login}]");
    let generated = [("app/kustomization.yaml", kustomization), ("app/secrets.env", "A=swordfish\n")];
    assert_hidden_from(&[generated[0], generated[1], ("app/release.yaml", &target)]);

    for (variable, source) in [
        ("A", "substituteFrom: [{kind: ConfigMap, name: extra}]"),
        ("DB_PASSWORD", "substitute: {DB_PASSWORD: swordfish}"),
    ] {
        let flux = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: k}}\nspec:\n  \
             path: ./app\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  postBuild: {{{source}}}\n"
        );
        let filled = release(&format!("values: {{login: 'x-${{{variable}}}'}}"));
        assert_hidden_from(&[generated[0], generated[1], ("app/release.yaml", &filled), ("flux.yaml", &flux)]);
    }
}

/// The chart `apps` renders an Application of `child`, which puts `login` into a `Secret`.
fn app_of_apps(login: &str) -> Sandbox {
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\nspec:\n  source:\n    \
         repoURL: https://git.example.invalid/deploy.git\n    path: child\n    helm:\n      valuesObject:\n        \
         login: {login}\n        note: {{{{ .Values.note }}}}\n  project: {{{{ .Values.project }}}}\n"
    );
    let sandbox = Sandbox::new();
    sandbox.chart("apps", "login: swordfish\nnote: harmless\nproject: one\n", "");
    sandbox
        .write("apps/templates/web.yaml", application)
        .chart("child", "login: ''\nnote: ''\n", "a: {{ .Values.note }}");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  login: {{ .Values.login }}\n";
    commit(sandbox.write("child/templates/secret.yaml", secret));
    sandbox
}

#[test]
fn from_a_child_to_its_parent() {
    for login in ["{{ .Values.login }}", "{{ .Values.login | upper | quote }}", "x-{{ .Values.login }}"] {
        let sandbox = app_of_apps(login);
        let page = draw(&sandbox, "html", &[&words("--from . --offline")], 0);
        assert!(page.contains("harmless"));
        assert_hidden(&page);
        let values = sandbox.read("apps/values.yaml");
        // The second edit leaves the child unchanged, so that it is no part of the report.
        for edited in [values.replace(SECRET, "swordfish too"), values.replace("one", "two")] {
            sandbox.write("apps/values.yaml", edited);
            for format in ["markdown", "html"] {
                assert_hidden(&draw(&sandbox, format, &[&words("--from . --offline --base HEAD")], 0));
            }
        }
    }
}

#[test]
fn from_one_reader_of_a_file_to_another() {
    let sandbox = app_of_apps("x");
    add_plain_chart(&sandbox);
    let helmfile =
        "releases: [{name: a, chart: ./plain, values: [v.yaml]}, {name: b, chart: ./child, values: [v.yaml]}]";
    sandbox.write("helmfile.yaml", helmfile).write("v.yaml", "login: swordfish\nnote: harmless\n");
    let page = draw(&sandbox, "html", &[&words("--from helmfile.yaml")], 0);
    assert!(page.contains("harmless"));
    assert_hidden(&page);
}

#[test]
fn from_the_base_to_another_key() {
    let sandbox = Sandbox::new();
    add_plain_chart(&sandbox);
    commit(sandbox.write("v.yaml", "password: swordfish\n"));
    let text =
        draw(sandbox.write("v.yaml", "login: swordfish\n"), "markdown", &[&words("plain -f v.yaml --base HEAD")], 0);
    assert!(text.contains("data.login"), "{text}");
    assert_hidden(&text);
}

#[test]
fn from_a_parent_through_a_function_to_its_child() {
    let sandbox = app_of_apps("{{ .Values.password | upper }}");
    sandbox.write("apps/values.yaml", "password: swordfish\nnote: harmless\n");
    sandbox.write("child/templates/secret.yaml", "login: {{ .Values.login }}");
    let page = draw(&sandbox, "html", &[&words("--from . --offline")], 0);
    assert!(page.contains("harmless"));
    assert_hidden(&page);
}

#[test]
fn a_part_of_a_charts_secret_file_is_masked() {
    let rows = [
        ("secret.yaml", "db: {word: made-up-word}\n", "(.Files.Get \"secret.yaml\" | fromYaml).db.word"),
        ("secret.env", "A=1\nB=made-up-word\n", "index (.Files.Lines \"secret.env\") 1 | trimPrefix \"B=\""),
    ];
    for (name, text, part) in rows {
        let sandbox = Sandbox::new();
        let template = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a: {{{{ .Values.host }}}}/{{{{ {part} }}}}"
        );
        sandbox.chart("app", "host: one", &template).write(format!("app/{name}"), text);
        for flags in ["--explain=host", "--output=html", "--why=ConfigMap:data.a"] {
            let run = sandbox.plugin(&["app", "--set=host=two", "--no-manifests", flags]).assert().success();
            assert!(!(stdout(&run) + &stderr(&run)).contains("made-up-word"), "{flags}: {run}");
        }
    }
}
