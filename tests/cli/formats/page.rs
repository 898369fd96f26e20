//! `--output html`, as text. `tests/system/page` opens it in a browser.

use super::{MISTAKES, draw, shop};

#[test]
fn the_manifests_can_be_left_out() {
    let page = draw(&shop(), "html", &[&MISTAKES, &["--no-manifests"]], 0);
    assert!(page.contains("image.tga") && !page.contains("kind: Deployment"));
}
