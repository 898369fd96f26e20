//! `--output markdown`, as a Markdown parser reads it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{MISTAKES, add_next_chart, commit, draw, helm_release, shop};

#[derive(Debug, Default)]
pub struct Comment {
    /// The text outside code.
    pub prose: String,
    /// Each code span and block.
    pub code: Vec<String>,
    pub html: Vec<String>,
    pub items: usize,
    pub cells: Vec<String>,
    pub links: usize,
}

impl Comment {
    pub fn read(markdown: &str) -> Self {
        let (mut comment, mut in_block, mut text) = (Self::default(), false, String::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => (in_block, text) = (true, String::new()),
                Event::End(TagEnd::CodeBlock) => {
                    in_block = false;
                    comment.code.push(text.clone());
                }
                Event::Start(Tag::TableCell) => text.clear(),
                Event::End(TagEnd::TableCell) => comment.cells.push(text.clone()),
                Event::Start(Tag::Item) => comment.items += 1,
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => comment.links += 1,
                Event::Html(html) | Event::InlineHtml(html) => comment.html.push(html.trim().to_owned()),
                Event::Code(code) => {
                    text += &code;
                    comment.code.push(code.to_string());
                }
                Event::Text(part) => {
                    text += &part;
                    comment.prose += if in_block { "" } else { &part };
                }
                _ => {}
            }
        }
        comment
    }

    pub fn has_code(&self, wanted: &str) -> bool {
        self.code.iter().any(|code| code == wanted)
    }
}

#[test]
fn each_finding_is_an_item_with_its_place_and_advice() {
    let comment = Comment::read(&draw(&shop(), "markdown", &[&MISTAKES, &["--strict"]], 1));
    assert_eq!(comment.items, 2);
    assert!(comment.prose.starts_with("helm values-why: failed"), "{comment:?}");
    for code in ["image.tga", "mistakes.yaml:4", "image:\n  tag: v2\n", "ingress.enabled"] {
        assert!(comment.has_code(code), "{code}: {comment:?}");
    }
}

#[test]
fn errors_notes_and_what_an_upgrade_breaks_are_items() {
    let sandbox = shop();
    add_next_chart(&sandbox);
    let report = draw(&sandbox, "markdown", &[&MISTAKES, &["--upgrade-to", "./next", "--ignore", "nothing"]], 0);
    assert!(report.contains("**stops working (ignored)** `replicaCount`") && report.contains("**note**"), "{report}");
    commit(sandbox.write("failing.yaml", "complaint: closed\n"));
    let report = draw(&sandbox, "markdown", &[&["shop", "-f", "failing.yaml", "--show-values"]], 2);
    assert!(
        report.contains("**error** at `shop/templates/app.yaml:24`: Helm failed") && report.contains("closed"),
        "{report}"
    );
}

#[test]
fn several_releases_get_a_table_that_no_name_breaks() {
    let sandbox = shop();
    sandbox.write("apps.yaml", helm_release("good", "replicaCount: 2") + &helm_release("'a|b`c'", "replicaCont: 2"));
    let comment = Comment::read(&draw(&sandbox, "markdown", &[&["--from", "apps.yaml", "--no-render"]], 0));
    let rows: Vec<_> = comment.cells.chunks(4).collect();
    assert_eq!(rows.len(), 3, "{comment:?}");
    assert!(rows[1][0].ends_with("a|b`c") && rows[1][1] == "shop 1.0.0", "{rows:?}");
}

#[test]
fn a_long_report_is_cut_to_fit_a_comment_and_keeps_what_fails() {
    let sandbox = shop();
    let values: String = (0..900).map(|number| format!("unread{number}: 1\n")).collect();
    sandbox.write("many.yaml", values + "ingress: {host: a}\n");
    let report = draw(&sandbox, "markdown", &[&["shop", "-f", "many.yaml", "--no-render", "--fail-on", "inactive"]], 1);
    assert!((50_000..=65_536).contains(&report.len()), "{}", report.len());
    let comment = Comment::read(&report);
    assert!(comment.has_code("ingress.host"));
    assert!(report.contains(&format!("And {} more", 901 - comment.items)));
}
