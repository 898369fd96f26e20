//! Values files as editors and people save them.

use super::{shop_with, words};
use crate::support::reports::{manifests, supplied};
use crate::support::{HELM3, HELM4, HELMS, Sandbox, stderr, stdout, utf16};

const PLAIN: &str = "replicas: 2\nimage:\n  tga: v2\n";
const PLAIN_ENTRIES: &[&str] = &["1:1 replicas used", "3:3 image.tga ignored to image.tag"];

fn check(sandbox: &Sandbox, bytes: impl AsRef<[u8]>, expected: &[&str]) {
    let report = sandbox.write("v", bytes).report(&words("shop -f v"));
    assert_eq!(supplied(&report), expected.iter().map(|entry| format!("v:{entry}")).collect::<Vec<_>>());
    assert_eq!(manifests(&report), stdout(&sandbox.helm(&words("template shop -f v")).assert().success()));
    let claims = expected.iter().filter(|entry| !entry.ends_with("used")).count();
    assert_eq!(report["releases"][0]["summary"]["confirmed"], claims);
}

#[test]
fn both_helms_read_these_alike() {
    for sandbox in HELMS.map(shop_with) {
        for text in
            [&format!("\u{feff}{PLAIN}"), &PLAIN.replace('\n', "\r\n"), &PLAIN.replace(": ", ":\t"), PLAIN.trim_end()]
        {
            check(&sandbox, text, PLAIN_ENTRIES);
        }
        for text in ["", "# only a comment", "---\n"] {
            check(&sandbox, text, &[]);
        }
        check(
            &sandbox,
            "{größe: 1, 名前: 2, replicas: 3}\n",
            &["1:2 größe ignored", "1:12 名前 ignored", "1:19 replicas used"],
        );
        check(&sandbox, "---\n# note\nreplicas: 2\n...\n", &["3:1 replicas used"]);
        let merged = "base: &base\n  tag: v2\nimage:\n  tag: v3\n  <<: *base\n";
        check(&sandbox, merged, &["2:3 base.tag used", "4:3 image.tag overridden", "5:7 image.tag used"]);
    }
}

#[test]
fn helm_3_drops_a_second_document_and_helm_4_merges_it() {
    let (text, old) = ("replicas: 2\n---\nreplicas: 3\n", shop_with(HELM3));
    check(&old, text, &["1:1 replicas used", "3:1 replicas overridden"]);
    assert!(stdout(&old.plugin(&words("shop -f v")).assert()).contains("document"));
    check(&shop_with(HELM4), text, &["1:1 replicas overridden", "3:1 replicas used"]);
}

#[test]
fn helm_3_reads_utf_16_and_helm_4_is_said_to_refuse_it() {
    check(&shop_with(HELM3), utf16(PLAIN), PLAIN_ENTRIES);
    let sandbox = shop_with(HELM4);
    sandbox.write("v", utf16(PLAIN)).helm(&words("template shop -f v")).assert().failure();
    let run = sandbox.plugin(&words("shop -f v")).assert().code(2);
    assert!(stderr(&run).contains("UTF-16") && stderr(&run).contains("UTF-8"), "{run}");
}
