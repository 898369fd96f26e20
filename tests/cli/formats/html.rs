//! `--output html`, in a browser.

use serde_json::json;

use super::browser::Browser;
use super::{MISTAKES, add_next_chart, draw, helm_release, shop};

#[test]
fn a_value_lights_its_lines_and_shows_its_verdict() {
    let sandbox = shop();
    // These push the container's lines out of view.
    let labels: String = (0..80).map(|number| format!("  label{number}: x\n")).collect();
    sandbox.write("labels.yaml", format!("labels:\n{labels}"));
    let mut page = Browser::open(&sandbox, &draw(&sandbox, "html", &[&MISTAKES, &["-f", "labels.yaml"]], 0));
    assert!(page.texts(".lit").is_empty());

    page.click(".values button", "replicaCount");
    assert_eq!(page.texts(".lit"), ["replicas: 3"]);
    assert_eq!(page.texts(".verdicts h3"), ["used replicaCount"]);
    let top = "document.querySelector('.lit').getBoundingClientRect().top";
    assert_eq!(page.ask(&format!("{top} > 0 && {top} < innerHeight")), true);

    page.press("ArrowDown", 40);
    assert_eq!(page.texts(".lit"), ["- image: registry.example/shop:stable"]);

    page.click(".findings button", "image.tga");
    assert!(page.texts(".lit").is_empty());
    assert!(page.texts(".verdicts p").contains(&"write image.tag".to_owned()));
    assert_eq!(page.texts(":focus"), ["tga"]);

    let colour = |verdict: &str| format!("getComputedStyle(document.querySelector('.key.{verdict}')).color");
    let mut colours = Vec::new();
    for scheme in ["light", "dark"] {
        page.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        colours.extend(["used", "ignored", "inactive"].map(|verdict| page.ask(&colour(verdict))));
    }
    assert_eq!(colours.iter().collect::<std::collections::HashSet<_>>().len(), 6, "{colours:?}");
    page.assert_quiet();
}

#[test]
fn each_release_has_its_own_lines_and_the_keyboard_reaches_them() {
    let sandbox = shop();
    let aliased = "image: &image {tag: v9}\nlabels: *image";
    sandbox.write("apps.yaml", helm_release("first", "replicaCount: 2") + &helm_release("second", aliased));
    let mut page = Browser::open(&sandbox, &draw(&sandbox, "html", &[&["--from", "apps.yaml", "--manifests"]], 0));
    assert_eq!(page.texts(".values .code > div"), ["replicaCount: 2"]);
    page.press("Tab", 9);
    page.press("ArrowDown", 40);
    assert!(page.texts(".about h2")[0].contains("second"));
    page.press("Tab", 9);
    page.press("Tab", 9);
    page.press("ArrowDown", 40);
    assert_eq!(page.texts(".verdicts h3"), ["used labels.tag"]);
    assert_eq!(page.texts(".lit"), ["tag: v9"]);
    page.assert_quiet();
}

#[test]
fn errors_notes_and_what_an_upgrade_breaks_are_listed() {
    let sandbox = shop();
    add_next_chart(&sandbox);
    let page = draw(&sandbox, "html", &[&MISTAKES, &["--upgrade-to", "./next", "--ignore", "nothing"]], 0);
    assert!(page.contains(">stops working (ignored)<") && page.contains(">note<"));
    let page = draw(&sandbox, "html", &[&["shop", "--set", "complaint=closed"]], 2);
    assert!(page.contains("Helm failed") && page.contains("Nothing was rendered."));
}

#[test]
fn the_manifests_can_be_left_out() {
    let page = draw(&shop(), "html", &[&MISTAKES, &["--no-manifests"]], 0);
    assert!(page.contains("image.tga") && !page.contains("Deployment"));
}
