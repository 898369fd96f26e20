//! What differs between versions, and how CRDs are found. `testdata/kubernetes/mistakes.txt` has a row for each check.

use values_why_base::source::{Origin, Source};
use values_why_base::yaml::parse_all;

use crate::*;

/// Each fault as `EFFECT FIELD`, and then each CRD that cannot be read.
fn faults_of(object: &str, version: &str, crds: &str) -> Vec<String> {
    let object = parse_all(&Source::new("object", object, Origin::Stream)).unwrap().remove(0);
    let crds = Source::new("crds.yaml", crds, Origin::Stream);
    let definitions = Definitions::new(move || vec![Ok(crds.clone())]);
    let cluster = Cluster { version: Version::parse(version), definitions: vec![&definitions] };
    let mut unread = Vec::new();
    let faults = cluster.faults(&object, &mut unread);
    let faults = faults.iter().map(|fault| format!("{:?} {}", fault.effect, fault.field));
    faults.chain(unread.iter().map(Error::to_string)).collect()
}

fn pod(spec: &str, version: &str) -> Vec<String> {
    faults_of(
        &format!("{{apiVersion: v1, kind: Pod, spec: {{containers: [{{name: a, image: a}}], {spec}}}}}"),
        version,
        "",
    )
}

#[test]
fn a_field_is_known_from_the_version_that_brought_it() {
    assert_eq!(pod("schedulingGates: []", "v1.25.3"), ["Dropped spec.schedulingGates"]);
    // The table has no server between 1.25 and 1.29.
    for version in ["1.26", "v1.29.0-gke.1", "1.40.0", ""] {
        assert_eq!(pod("schedulingGates: []", version), [""; 0], "{version}");
    }
    assert_eq!(pod("workloadRef: {}", "1.34.0"), ["Dropped spec.workloadRef"]);
    assert_eq!(pod("workloadRef: {}", ""), [""; 0]);
}

#[test]
fn in_a_version_newer_than_the_table_only_a_near_miss_is_a_fault() {
    let spec = "futureField: 1, dnsPolicy: FuturePolicy, nodeselector: {}, restartPolicy: never";
    assert_eq!(pod(spec, "1.50.0"), ["Dropped spec.nodeselector", "Rejected spec.restartPolicy"]);
    assert_eq!(pod(spec, "1.33.0").len(), 4);
}

#[test]
fn a_type_that_replaced_another_holds_for_the_older_versions_too() {
    let spec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    assert_eq!(
        faults_of(&format!("{{apiVersion: v1, kind: PersistentVolumeClaim, spec: {spec}}}"), "1.20.0", ""),
        [""; 0]
    );
}

#[test]
fn a_kind_that_is_not_served_has_no_faults() {
    let object = "{apiVersion: batch/v1beta1, kind: CronJob, stray: 1}";
    assert_eq!(faults_of(object, "1.20.0", ""), ["Dropped stray"]);
    assert_eq!(faults_of(object, "1.33.0", ""), [""; 0]);
    assert_eq!(faults_of("{apiVersion: networking.example.com/v1, kind: Ingress, stray: 1}", "", ""), [""; 0]);
}

#[test]
fn an_older_server_stores_a_stateful_set_whose_pods_it_will_refuse() {
    let object = "{apiVersion: apps/v1, kind: StatefulSet, spec: {template: {spec: {containers: \
        [{name: a, image: a, imagePullPolicy: always, resources: {limits: {cpu: x}}}]}}}}";
    let effects =
        |version| faults_of(object, version, "").into_iter().map(|line| line.split(' ').next().unwrap().to_owned());
    assert!(effects("1.33.0").eq(["RejectedLater", "Rejected"]) && effects("1.34.0").eq(["Rejected", "Rejected"]));
}

#[test]
fn text_that_another_tool_fills_in_is_no_fault() {
    assert_eq!(pod("hostname: '${HOST}', priority: '${N}', subdomain: '<path:a#b>'", ""), [""; 0]);
}

const WIDGET: &str = "{apiVersion: example.com/v1, kind: Widget, spec: {stray: 1}}";
const CRD: &str = include_str!("../../../testdata/kubernetes/chart/crds/widget.yaml");

#[test]
fn a_crd_is_found_among_other_documents_in_a_list_and_in_json() {
    let json = parse_all(&Source::new("", CRD, Origin::Stream)).unwrap()[0].to_json();
    let list = format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{json}]}}"#);
    let stream = format!("# head\n---\nkind: Widget\n---\n{CRD}---\nkind: Other\n");
    for text in [list, stream.replace('\n', "\r\n"), stream] {
        assert_eq!(faults_of(WIDGET, "", &text), ["Dropped spec.stray"], "{text}");
    }
    assert_eq!(faults_of(&WIDGET.replace("/v1", "/v2"), "", CRD), [""; 0]);
    assert_eq!(faults_of(&WIDGET.replace("example.com", "example.org"), "", CRD), [""; 0]);
}

#[test]
fn a_broken_crd_is_reported_with_its_line() {
    let text = format!("a: 1\n---\n{}", CRD.replace("scope: Namespaced", "scope: a: b"));
    let notes = faults_of(WIDGET, "", &text);
    assert!(matches!(&notes[..], [note] if note.starts_with("crds.yaml:9:1: this CRD cannot be read")), "{notes:?}");
}

#[test]
fn what_the_server_does_not_check_is_no_fault() {
    let template = "template: {spec: {containers: [{name: a, image: a}], hostname: A_, volumes: [{name: a, nfs: {}}]}}";
    let stateful = |claim: &str, version: &str| {
        let claims = format!("volumeClaimTemplates: [{{metadata: {{name: {claim}}}}}]");
        faults_of(&format!("{{apiVersion: apps/v1, kind: StatefulSet, spec: {{{template}, {claims}}}}}"), version, "")
    };
    for version in ["1.34.0", "1.30.0", ""] {
        assert_eq!([stateful("a", version).len(), stateful("b", version).len()], [0, 2], "{version}");
    }
    let daemons = |kind: &str| {
        let strategy = format!("updateStrategy: {{type: {kind}, rollingUpdate: {{maxSurge: some}}}}");
        faults_of(&format!("{{apiVersion: apps/v1, kind: DaemonSet, spec: {{{strategy}}}}}"), "", "").len()
    };
    assert_eq!(["OnDelete", "RollingUpdate"].map(daemons), [0, 1]);
    assert_eq!(pod("hostname: 'a.<path:b#c>', subdomain: 'ref+vault://a#b'", ""), [""; 0]);
}

#[test]
fn a_services_name_starts_with_a_letter_where_the_version_is_known_to_demand_it() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: 1a}, spec: {clusterIP: None}}";
    assert_eq!(["1.34.0", ""].map(|version| faults_of(service, version, "").len()), [1, 0]);
}

#[test]
fn a_job_needs_a_restart_policy() {
    let job = "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}";
    assert_eq!(faults_of(job, "", ""), ["Rejected spec.template.spec.restartPolicy"]);
}
