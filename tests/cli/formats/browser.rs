//! Headless Chromium, driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;

const PROGRAMS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    // Its sandbox does not start as root, or in most containers.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--user-data-dir=.browser",
    "--window-size=1400,800",
];
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    /// The page's handle in the protocol.
    page: Option<Value>,
    events: Vec<Value>,
}

impl Browser {
    /// Shows this page, once it has loaded.
    pub fn open(sandbox: &Sandbox, html: &str) -> Self {
        let named = std::env::var_os("CHROMIUM").map(Into::into);
        let program = named.or_else(|| PROGRAMS.iter().find_map(|name| which::which(name).ok()));
        let program = program.expect("Chromium is missing: install it, or set CHROMIUM to its path");
        // It reads commands from descriptor 3, and answers on 4.
        let mut command = sandbox.process("sh", &["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]);
        let mut child = command.arg(program).args(FLAGS).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (answers, (sender, messages)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut messages = answers.split(0).map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            messages.try_for_each(|message| sender.send(message))
        });
        let mut browser = Self { child, messages, page: None, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        browser.page = Some(attached["sessionId"].clone());
        for domain in ["Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let path = sandbox.write("report.html", html).path("report.html");
        browser.call("Page.navigate", json!({"url": format!("file://{}", path.display())}));
        browser.ask("new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())");
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        self.page.iter().for_each(|page| request["sessionId"] = page.clone());
        write!(self.child.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("Chromium gave no answer");
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression.
    pub fn ask(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].clone()
    }

    /// The text of each visible element that a selector matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.ask(&format!("{}.map(it => it.textContent.trim())", visible(selector)));
        serde_json::from_value(texts).unwrap()
    }

    /// Clicks, with the mouse, on the first such element that has this text.
    pub fn click(&mut self, selector: &str, text: &str) {
        let element = format!("{}.find(it => it.textContent == {})", visible(selector), json!(text));
        self.ask(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        let [x, y] = ["x", "y"].map(|axis| self.ask(&format!("{element}.getBoundingClientRect().{axis} + 4")));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press(&mut self, key: &str, code: u8) {
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}));
        }
    }

    /// The page asked for nothing but itself, its policy refused nothing, and no script failed.
    pub fn assert_quiet(&self) {
        let of = |method: &'static str| self.events.iter().filter(move |event| event["method"] == method);
        let urls = of("Network.requestWillBeSent").filter_map(|event| event["params"]["request"]["url"].as_str());
        let urls: Vec<&str> = urls.filter(|url| !url.starts_with("data:")).collect();
        assert!(matches!(urls[..], [own] if own.ends_with("/report.html")), "{urls:?}");
        assert_eq!(of("Log.entryAdded").chain(of("Runtime.exceptionThrown")).next(), None);
    }
}

fn visible(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].filter(it => it.checkVisibility())", json!(selector))
}

impl Drop for Browser {
    fn drop(&mut self) {
        // A closed pipe makes it end all of its processes, and the last of them closes the answers.
        drop(self.child.stdin.take());
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
