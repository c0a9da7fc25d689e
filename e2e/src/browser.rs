//! `kubectl train ui` in a real Chromium, which is driven through chromedriver.

use crate::api::Api;
use crate::local::reserve_port;
use crate::shell::Process;
use crate::user::User;
use crate::{eventually, poll};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};

/// The key under which WebDriver gives an element's ID.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage";
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    driver: Api,
    session: String,
    pub plugin: Process,
    /// The address that the plugin printed, with its token.
    pub address: String,
    _process: Process,
}

impl Browser {
    /// Starts the plugin as this user, and opens its page.
    pub fn open(user: &User) -> Self {
        let plugin = user.start("ui", "ui --no-browser");
        eventually("the plugin prints its address", || user.read("ui.out").ends_with('\n'));
        let port = reserve_port();
        let child = Command::new("chromedriver")
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .spawn();
        let process = Process::stopped_by_signal(child.expect("chromedriver is missing: run `hack/tools browser`"));
        let driver = Api::new(kube::Config::new(format!("http://127.0.0.1:{port}").parse().unwrap()));
        eventually("chromedriver answers", || {
            driver.send("GET", "/status", &Value::Null).is_ok()
        });
        let mut flags = Vec::from_iter(FLAGS.split_whitespace());
        // Chromium's sandbox does not work for root.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let created = driver.send("POST", "/session", &json!({"capabilities": {"alwaysMatch": wanted}}));
        let created: Value = serde_json::from_str(&created.unwrap()).unwrap();
        let browser = Self {
            session: format!("/session/{}", created["value"]["sessionId"].as_str().unwrap()),
            address: user.read("ui.out").trim().into(),
            driver,
            plugin,
            _process: process,
        };
        browser.emulate(1280, "light");
        browser.load(&browser.address);
        browser
    }

    fn try_send(&self, path: &str, body: Value) -> Result<Value, String> {
        let answer = self.driver.send("POST", &format!("{}/{path}", self.session), &body)?;
        Ok(serde_json::from_str::<Value>(&answer).unwrap()["value"].take())
    }

    #[track_caller]
    fn send(&self, path: &str, body: Value) -> Value {
        self.try_send(path, body).unwrap()
    }

    #[track_caller]
    fn devtools(&self, command: &str, params: Value) -> Value {
        self.send("goog/cdp/execute", json!({"cmd": command, "params": params}))
    }

    /// The page's address without its token.
    pub fn origin(&self) -> &str {
        self.address.split_once("/#").unwrap().0
    }

    pub fn load(&self, address: &str) {
        self.send("url", json!({"url": address}));
    }

    /// Goes to a view, such as `jobs?state=Failed`.
    pub fn go(&self, view: &str) {
        self.load(&format!("{}/#/{view}", self.origin()));
    }

    pub fn reload(&self) {
        self.send("refresh", json!({}));
    }

    /// Makes requests fail if their address contains one of these.
    pub fn block(&self, parts: &[&str]) {
        self.devtools("Network.enable", json!({}));
        self.devtools("Network.setBlockedURLs", json!({"urls": parts}));
    }

    /// The value of a JavaScript expression. A promise is awaited.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.send(
            "execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
    }

    /// The text of each element that a CSS selector finds.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!(
            "[...document.querySelectorAll({})].map((found) => found.textContent)",
            json!(selector)
        );
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// On a timeout, it panics and shows the page's text.
    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        if poll(|| holds().then_some(())).is_none() {
            let page = self.evaluate("document.body.innerText.slice(0, 4000)");
            panic!(
                "timed out waiting for {what}\n{}\n{:?}",
                page.as_str().unwrap(),
                self.errors()
            );
        }
    }

    #[track_caller]
    pub fn await_text(&self, selector: &str, text: &str) {
        let has_text = || self.texts(selector).iter().any(|own| own.contains(text));
        self.until(&format!("{text:?} in {selector}"), has_text);
    }

    #[track_caller]
    pub fn await_texts(&self, selector: &str, texts: &[&str]) {
        self.until(&format!("{selector} to be {texts:?}"), || self.texts(selector) == texts);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let click = || {
            let found = self.try_send("element", json!({"using": "css selector", "value": selector}))?;
            self.try_send(
                &format!("element/{}/click", found[ELEMENT].as_str().unwrap()),
                json!({}),
            )
        };
        self.until(&format!("a click on {selector}"), || click().is_ok());
    }

    /// Presses keys, wherever the focus is.
    pub fn press(&self, keys: &str) {
        let actions = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|action| json!({"type": action, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Value::from_iter(actions)});
        self.send("actions", json!({"actions": [keyboard]}));
    }

    /// The console's errors since the last call, apart from the plugin's own answers that say what is wrong.
    pub fn errors(&self) -> Vec<Value> {
        let mut entries: Vec<Value> = serde_json::from_value(self.send("se/log", json!({"type": "browser"}))).unwrap();
        let is_answer = |entry: &Value| entry["source"] == "network" && entry["message"].to_string().contains("/api/");
        entries.retain(|entry| entry["level"] == "SEVERE" && !is_answer(entry));
        entries
    }

    fn emulate(&self, width: u32, theme: &str) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": theme}]});
        self.devtools("Emulation.setEmulatedMedia", features);
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    /// Checks that the view fits a narrow and a wide window, and has caused no error. If `TFJOB_SCREENSHOTS` names a
    /// folder, it saves the view there, in both themes.
    #[track_caller]
    pub fn check_view(&self, name: &str) {
        let folder = std::env::var_os("TFJOB_SCREENSHOTS");
        for (width, theme) in [(400, "light"), (400, "dark"), (1280, "dark"), (1280, "light")] {
            self.emulate(width, theme);
            let excess = self.evaluate("document.documentElement.scrollWidth - innerWidth");
            assert!(
                excess.as_i64() <= Some(0),
                "{name} is {excess} pixels too wide for {width}"
            );
            if let Some(folder) = &folder {
                let height = self.evaluate("Math.min(document.body.scrollHeight, 2400)");
                let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
                let shot = self.devtools(
                    "Page.captureScreenshot",
                    json!({"captureBeyondViewport": true, "clip": clip}),
                );
                let image = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
                std::fs::write(Path::new(folder).join(format!("{name}-{width}-{theme}.png")), image).unwrap();
            }
        }
        assert_eq!(self.errors(), [Value::Null; 0], "in {name}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.driver.send("DELETE", &self.session, &Value::Null);
    }
}
