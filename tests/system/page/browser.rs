//! What a reader does with a page: looks, clicks and presses keys.

use std::ops::{Deref, DerefMut};

use serde_json::json;

use super::chromium::Chromium;
use crate::support::Sandbox;

pub struct Browser(Chromium);

impl Browser {
    /// Shows this page, once it has loaded.
    pub fn open(sandbox: &Sandbox, html: &str) -> Self {
        let mut browser = Self(Chromium::start(sandbox.process("sh", &[])));
        browser.show(sandbox, html, "");
        browser
    }

    /// Loads another page afresh, at an address such as `#key=a`.
    pub fn show(&mut self, sandbox: &Sandbox, html: &str, address: &str) {
        self.call("Page.navigate", json!({"url": "about:blank"}));
        self.visit(&sandbox.write("report.html", html).path("report.html"), address);
    }

    /// The text of each visible element that a selector matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.ask(&format!("{}.map(it => it.textContent.trim())", visible(selector)));
        serde_json::from_value(texts).unwrap()
    }

    /// Clicks, with the mouse, on the first such element whose text starts so.
    pub fn click(&mut self, selector: &str, text: &str) {
        let element = format!("{}.find(it => it.textContent.trim().startsWith({}))", visible(selector), json!(text));
        self.ask(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        self.settle();
        let [x, y] = ["x", "y"].map(|axis| self.ask(&format!("{element}.getClientRects()[0].{axis} + 4")));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            _ if key.len() == 1 => (0, key),
            _ => (0, ""),
        };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}),
            );
        }
        self.settle();
    }

    pub fn back(&mut self) {
        self.ask("new Promise(done => { addEventListener('popstate', () => done()); history.back() })");
        self.settle();
    }

    /// Whether the first such element is on the screen, with nothing over it.
    pub fn sees(&mut self, selector: &str) -> bool {
        let hit = "{ const at = it.getBoundingClientRect(); return it.contains(document.elementFromPoint(at.x + 9, at.y + 9)) }";
        self.ask(&format!("{}.slice(0, 1).some(it => {hit})", visible(selector))) == true
    }

    /// The page asked for nothing but itself, its policy refused nothing, and no script failed.
    pub fn assert_quiet(&self) {
        let of = |method: &'static str| self.events.iter().filter(move |event| event["method"] == method);
        let urls = of("Network.requestWillBeSent").filter_map(|event| event["params"]["request"]["url"].as_str());
        let urls: Vec<&str> = urls.filter(|url| !url.starts_with("data:")).collect();
        assert!(!urls.is_empty() && urls.iter().all(|url| url.ends_with("/report.html")), "{urls:?}");
        assert_eq!(of("Log.entryAdded").chain(of("Runtime.exceptionThrown")).next(), None);
    }
}

fn visible(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].filter(it => it.checkVisibility())", json!(selector))
}

impl Deref for Browser {
    type Target = Chromium;

    fn deref(&self) -> &Chromium {
        &self.0
    }
}

impl DerefMut for Browser {
    fn deref_mut(&mut self) -> &mut Chromium {
        &mut self.0
    }
}
