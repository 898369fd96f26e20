#![allow(clippy::disallowed_methods, reason = "the tests make and read files of their own")]

use std::fs;

use values_why_base::limits::STACK_BYTES;
use values_why_base::yaml::{Data, Node};
use values_why_engine::release::{Content, Layer, Location, Release, Syntax};

use super::*;

/// Reads the first of `files`. One named `extra.tfvars` is given as a variable file.
fn read_folder(files: &[(&str, &str)]) -> Declarations {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let var_files = Some(folder.path().join("extra.tfvars")).into_iter().filter(|path| path.exists()).collect();
    let options = Options { var_files, ..crate::tests::options() };
    let named = [folder.path().join(files[0].0)];
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || read(&named, &options)).unwrap().join().unwrap()
}

/// A resource whose `body` starts on line 2.
fn resource(body: &str) -> String {
    format!("resource \"helm_release\" \"web\" {{\n{body}\nname = \"web\"\nchart = \"repo/web\"\n}}\n")
}

fn release(body: &str, others: &[(&str, &str)]) -> Release {
    let mut found = read_folder(&[&[("main.tf", &*resource(body))], others].concat());
    assert!(found.broken.is_empty(), "{:?}", found.broken);
    found.releases.remove(0).release
}

fn first_error(body: &str, others: &[(&str, &str)]) -> String {
    read_folder(&[&[("main.tf", &*resource(body))], others].concat()).broken[0].error.to_string()
}

/// Each scalar as `path=value file:line`, in the order of the layers.
fn entries(release: &Release) -> Vec<String> {
    let line = |path: String, place: &values_why_base::source::Place, node: &Node| {
        let value = if matches!(node.data, Data::Unknown) { "?".into() } else { node.to_json().to_string() };
        format!("{path}={value} {}", place.brief().rsplit(['/', '\\']).next().unwrap())
    };
    let tree = |tree: &Node, mark: &str| -> Vec<_> {
        tree.scalars().into_iter().map(|(path, place, node)| line(format!("{mark}{path}"), place, node)).collect()
    };
    let lines = |layer: &Layer| match &layer.content {
        Content::Tree(root) => tree(root, ""),
        Content::Discarded { tree: root, .. } => tree(root, "discarded "),
        Content::Assignments(all) => all.iter().map(|it| line(it.path.to_string(), &it.place, &it.value)).collect(),
        _ => vec!["unknown layer".into()],
    };
    release.layers.iter().flat_map(lines).collect()
}

/// Each expression in the file is followed by the JSON that `tofu console` gives for it.
#[test]
fn expressions_give_what_opentofu_gives() {
    for pair in include_str!("expressions.txt").replace('\r', "").split("\n\n") {
        let (expression, expected) = pair.trim().split_once('\n').unwrap();
        let release = release(&format!("values = [yamlencode({{ it = {expression} }})]"), &[]);
        let Content::Tree(tree) = &release.layers[0].content else { panic!("{expression}") };
        assert_eq!(tree.to_json()["it"].to_string(), expected, "{expression}");
    }
}

#[test]
fn layers_come_in_the_providers_order() {
    let body = r#"set_sensitive = [{ name = "a", value = "s" }]
        set_list = [{ name = "b", value = ["x", null, 2] }]
        set = [{ name = "c\\.d", value = true, type = "string" }, { name = "e.f", value = "[1]", type = "literal" }]
        values = [file("${path.module}/v.yaml"), null, "", <<-YAML
          a: 1
          g:
            h: $${2}
        YAML
        , jsonencode({
          i = 1.10
        })]"#;
    let release = release(body, &[("v.yaml", "\na: 0\n")]);
    let expected = [
        "a=0 v.yaml:2", "a=1 main.tf:6", r#"g.h="${2}" main.tf:8"#, "i=1.1 main.tf:11", r#""c.d"="true" main.tf:4"#,
        r#""e.f"=[1] main.tf:4"#, r#"b=["x",2] main.tf:3"#, r#"a="s" main.tf:2"#,
    ];
    assert_eq!(entries(&release), expected);
    let syntaxes: Vec<_> = release.layers.iter().map(|layer| layer.syntax).take(4).collect();
    assert_eq!(syntaxes, [Syntax::Yaml, Syntax::GeneratedYaml, Syntax::TerraformObject, Syntax::TerraformSet]);
    assert_eq!(release.layers.iter().position(|layer| layer.secret), Some(6));
}

#[test]
fn a_template_keeps_its_lines_and_those_of_what_it_embeds() {
    let template =
        "hosts:\n%{ for host in hosts ~}\n  - ${host}\n%{ endfor ~}\nmore:\n  ${indent(2, yamlencode(more))}\nlast: 1";
    let body = "values = [templatefile(\"v.tftpl\", { hosts = [\"a\", \"b\"], more = {\nx = 1\ny = 2\n} })]";
    let release = release(body, &[("v.tftpl", template)]);
    let expected = [
        r#"hosts[0]="a" v.tftpl:3"#, r#"hosts[1]="b" v.tftpl:3"#, "more.x=1 main.tf:3", "more.y=2 main.tf:4",
        "last=1 v.tftpl:7",
    ];
    assert_eq!(entries(&release), expected);
}

#[test]
fn a_heredoc_is_stripped_before_it_is_dedented() {
    let body = "set {\nname = \"a\"\nvalue = <<-X\n    a:\n    %{ for h in [1] ~}\n      - ${h}\n    %{ endfor ~}\n\n    b\n  X\n}";
    assert_eq!(entries(&release(body, &[])), [r#"a="a:\n      - 1\n\nb\n" main.tf:3"#]);
}

#[test]
fn keys_around_what_is_unknown_are_read() {
    let body = r#"values = concat([<<-YAML
          a: x-${data.x.y.z}
          b:
            ${indent(2, var.b)}
          c:
          - 1
          %{ if var.on }
          - 2
          %{ endif }
          d: 1
          e: |
            ${var.e}
        YAML
        , yamlencode(merge({ f = uuid(), g = { (var.g) = 1 }, h = 1 }, var.more))], var.rest)
        set = [{ name = "i", value = module.m.out }, { name = var.name, value = 1 }]"#;
    let release = release(body, &[]);
    let heredoc =
        ["a=? main.tf:3", "b=? main.tf:4", "c=? main.tf:6", "d=1 main.tf:11", "e=? main.tf:12", "unknown layer"];
    let object = ["f=? main.tf:15", "g=? main.tf:15", "h=1 main.tf:15", "unknown layer", "unknown layer"];
    assert_eq!(entries(&release), [&heredoc[..], &object, &["i=? main.tf:16", "unknown layer"]].concat());
    assert!(release.notes[0].message.contains("data.x.y.z, module.m.out, uuid(), var.b"));
}

#[test]
fn variables_come_from_defaults_and_then_each_file() {
    let variables = r#"variable "a" { default = 0 }
        variable "b" { default = 0 }
        variable "c" { type = string }
        variable "d" { sensitive = true }
        variable "e" { type = object({ f = optional(number, 5) }) }"#;
    let others = [
        ("variables.tf", variables),
        ("terraform.tfvars", "b = 1\nc = 1\nd = 1\ne = {}"),
        ("x.auto.tfvars.json", r#"{"c": 2, "d": 2}"#),
        ("extra.tfvars", "d = 3"),
    ];
    let release = release("values = [yamlencode({ v = [var.a, var.b, var.c, var.e.f] }), \"d: ${var.d}\"]", &others);
    let expected = ["v[0]=0", "v[1]=1", r#"v[2]="2""#, "v[3]=5", "d=3"].map(|entry| format!("{entry} main.tf:2"));
    assert_eq!(entries(&release), expected);
    assert_eq!(release.layers.iter().map(|layer| layer.secret).collect::<Vec<_>>(), [false, true]);
    assert!(release.notes[0].message.contains("default of var.a,"));
}

#[test]
fn dynamic_blocks_expand_and_a_clash_has_no_winner() {
    let body = r#"dynamic "set" {
          for_each = local.settings
          iterator = it
          content {
            name  = it.key
            value = it.value
          }
        }
        set {
          name  = "b"
          value = 3
        }"#;
    let release = release(body, &[("locals.tf", "locals {\nsettings = {\na = 1\nb = 2\n}\n}")]);
    assert_eq!(entries(&release), ["a=1 locals.tf:3", "b=? locals.tf:4", "b=? main.tf:11"]);
}

#[test]
fn what_set_changes_is_reported() {
    let rows = [
        ("yamlencode({ x = 1 })", "values = [yamlencode({ a = { b = … } })]"),
        ("jsonencode({ x = 1, y = 2 })", "values = [yamlencode("),
        ("1.10", "quotes"),
        (r#""x=1,y=2""#, r"\\,"),
        (r#""\\d+""#, "backslash"),
    ];
    let set = |value| format!("set = [{{ name = \"a.b\", value = {value} }}]");
    for (value, help) in rows {
        assert!(release(&set(value), &[]).layers[0].mangled[0].help.contains(help), "{value}");
    }
    for value in [r#""x\\,y""#, r#""1.10""#, "1.5", r#""{a,b}""#] {
        assert!(release(&set(value), &[]).layers[0].mangled.is_empty(), "{value}");
    }
}

#[test]
fn write_only_values_need_a_revision() {
    let body = r#"set_wo = [{ name = "a[0].b", value = 1 }]"#;
    assert_eq!(entries(&release(body, &[])), ["discarded a[0].b=1 main.tf:2"]);
    assert_eq!(entries(&release(&format!("{body}\nset_wo_revision = 1"), &[])), ["a[0].b=1 main.tf:2"]);
}

#[test]
fn instances_charts_and_overrides() {
    let text = r#"resource "helm_release" "each" {
          for_each   = toset(["a", "b"])
          name       = each.key
          repository = "oci://example.com/charts"
          chart      = "web"
        }
        resource "helm_release" "none" {
          count = 0
          chart = "web"
        }
        resource "helm_release" "bad" {
          chart  = "web"
          values = [{ a = 1 }]
        }
        resource "helm_release" "on_disk" {
          count = var.n
          name  = "n${count.index}"
          chart = "${path.module}/chart"
        }"#;
    let amendment = "resource \"helm_release\" \"each\" {\nversion = \"2.0.0\"\n}";
    let found = read_folder(&[("main.tf", text), ("override.tf", amendment), ("other.tf", "{")]);
    assert_eq!(found.releases.iter().map(|it| &it.release.name).collect::<Vec<_>>(), ["a", "b", "on-disk"]);
    assert_eq!(found.releases[0].release.chart.version.as_deref(), Some("2.0.0"));
    assert!(
        matches!(&found.releases[0].release.chart.location, Location::Reference { reference, .. } if reference.ends_with("charts/web"))
    );
    assert!(matches!(&found.releases[2].release.chart.location, Location::Local(path) if path.ends_with("chart")));
    assert_eq!(found.broken.len(), 1);
    assert!(found.broken[0].error.to_string().contains("main.tf:13:21: Terraform needs a string"));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    assert!(first_error("values = [", &[]).contains("invalid HCL"));
    assert!(first_error("values = [<<X\na: 1\n b: 2\nX\n]", &[]).contains("main.tf:4:3: invalid YAML"));
    assert!(first_error("values = [{ a = 1 }]", &[]).contains("main.tf:2:11: Terraform needs a string"));
}

#[test]
fn what_cannot_be_evaluated_is_unknown_and_reported() {
    let body = r#"values = [file("missing.yaml"), yamlencode({ a = local.a, b = {}.b, c = try({}.c, 1), d = try(local.d, 1) })]"#;
    let release = release(body, &[("l.tf", "locals {\na = local.a\nd = [][0]\n}")]);
    assert_eq!(
        entries(&release),
        ["unknown layer", "a=? main.tf:2", "b=? main.tf:2", "c=1 main.tf:2", "d=? main.tf:2"]
    );
    let notes = format!("{:?}", release.notes);
    assert!(
        ["missing.yaml", "defined by itself", "not in the collection"].iter().all(|it| notes.contains(it)),
        "{notes}"
    );
}

#[test]
fn beside_an_unknown_value_a_conditional_may_make_strings() {
    let release = release("values = [yamlencode({ a = true ? { b = false, c = data.d.e } : {} })]", &[]);
    assert_eq!(entries(&release), ["a.b=? main.tf:2", "a.c=? main.tf:2"]);
}

#[test]
fn a_json_file_has_blocks_templates_and_literal_defaults() {
    let text = r#"{"variable": {"v": {"type": "object({a = string, b = optional(number, 2)})", "default": {"a": "${a}"}}},
        "locals": [{"l": {"k": "${var.v.b + 1}"}}],
        "resource": {"helm_release": {"web": {"//": "a comment", "name": "web", "chart": "repo/web",
          "values": ["a: 1", "${yamlencode({b = var.v.a})}", "${"],
          "set": {"name": "c", "value": "$${c}"},
          "dynamic": {"set": {"for_each": "${local.l}", "content": {"name": "${set.key}", "value": "${set.value}"}}}
        }}}}"#;
    let found = read_folder(&[("main.tofu.json", text), ("main.tf.json", "{")]);
    let expected = [
        "a=1 main.tofu.json:4", r#"b="${a}" main.tofu.json:4"#, "unknown layer", r#"c="${c}" main.tofu.json:5"#,
        "k=3 main.tofu.json:2",
    ];
    assert_eq!(entries(&found.releases[0].release), expected);
}

#[test]
fn huge_input_is_refused() {
    let chain = |count: usize, step: &str| {
        let links = (0..count).map(|at| format!("l{at} = {}\n", step.replace('@', &format!("local.l{}", at + 1))));
        format!("locals {{\n{}l{count} = \"x\"\n}}", links.collect::<String>())
    };
    for locals in [chain(5000, "@"), chain(300, "[@]"), chain(60, "[@, @]"), chain(60, "\"${@}${@}\"")] {
        assert!(first_error("values = try(local.l0, [])", &[("l.tf", &locals)]).contains("limit"));
    }
    let itself = "x${templatefile(\"t\", {})}";
    assert!(first_error("values = [templatefile(\"t\", {})]", &[("t", itself)]).contains("limit"));
    let loops = "[for a in range(999) : [for b in range(999) : [for c in range(999) : 1 if false]]]";
    assert!(first_error(&format!("values = {loops}"), &[]).contains("limit"));
    assert!(first_error(&format!("values = {{{}}}", "a=1,".repeat(30_000)), &[]).contains("limit"));
    for opener in ["[", "(", "\"${", "{a=", "-", "f(", "a ? b : ", "\"%{ if a }"] {
        assert!(first_error(&format!("values = {}", opener.repeat(10_000)), &[]).contains("invalid HCL"), "{opener}");
    }
}
