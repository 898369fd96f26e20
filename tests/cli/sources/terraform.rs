use super::{findings, mentions, sandbox, with_chart};
use crate::support::{HELMS, stdout};

#[test]
fn a_computed_switch_gives_unknown() {
    let module = r#"resource "helm_release" "site" {
  name   = "site"
  chart  = "./web"
  values = [yamlencode({
    ingress = { enabled = data.dns.zone.public, host = "a" }
    replcas = module.sizes.web
  })]
}
"#;
    let release = &sandbox().write("main.tf", module).report(&["--from", "."])["releases"][0];
    assert_eq!(findings(release), ["unknown ingress.host main.tf:5", "ignored replcas main.tf:6"]);
    assert_eq!(mentions(release, "data.dns.zone"), 1, "{}", release["notes"]);
}

#[test]
fn a_secret_is_never_on_the_command_line_of_helm_or_in_the_report() {
    let module = r#"resource "helm_release" "site" {
  name  = "site"
  chart = "./web"
  set_sensitive = [{
    name  = "password"
    value = "hunter2"
  }, {
    name  = "pin"
    value = "918273"
  }]
}
"#;
    for helm in HELMS {
        let sandbox = with_chart(helm);
        sandbox.write("main.tf", module);
        sandbox.script("logged", &format!(r#"echo "$@" >>log; exec '{}' "$@""#, helm.path().display()));
        let mut run = sandbox.plugin(&["--from", "main.tf"]);
        let all = stdout(&run.env("HELM_BIN", sandbox.path("logged")).assert().success()) + &sandbox.read("log");
        // The chart prints the password's SHA-1, so Helm did get it.
        assert!(all.contains("f3bbbd66a63d") && all.contains("ignored: pin") && all.contains("--values="), "{all}");
        assert!(!all.contains("hunter2") && !all.contains("918273"), "{all}");
    }
}
