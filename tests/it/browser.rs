//! Headless Chromium, driven through its debugging protocol on a pair of pipes.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const OPTIONS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";
/// Chromium takes its commands on descriptor 3, and answers on 4.
const WITH_PIPES: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub(crate) struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    /// `SPVHUNT_CHROMIUM` names the program, if it is not `chromium`.
    pub(crate) fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let program = std::env::var_os("SPVHUNT_CHROMIUM").unwrap_or("chromium".into());
        let mut command = Command::new("sh");
        command.args(["-c", WITH_PIPES, "sh"]).arg(program).args(OPTIONS.split(' '));
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium does not start as root with its sandbox.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, replies, session: Value::Null, calls: 0, _profile: profile };
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        browser.call("Browser.grantPermissions", json!({ "permissions": permissions }));
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", tab)["sessionId"].take();
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser
    }

    fn try_call(&mut self, method: &str, parameters: Value) -> Value {
        const GONE: &str = "Chromium is missing or has died; `make test` installs it";
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{call}\0").expect(GONE);
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect(GONE);
            let reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.calls {
                return reply;
            }
        }
    }

    #[track_caller]
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut reply = self.try_call(method, parameters);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// Loads the file afresh, with `suffix` as the query or anchor of its address.
    pub(crate) fn open(&mut self, file: &Path, suffix: &str) {
        let file = format!("file://{}{suffix}", file.display());
        for (url, protocol) in [("about:blank", "about:"), (&file, "file:")] {
            self.call("Page.navigate", json!({ "url": url }));
            self.wait_for(&format!("location.protocol == '{protocol}'"));
        }
    }

    /// Until a loaded page meets the condition.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, condition: &str) {
        let script =
            json!({ "expression": format!("document.readyState == 'complete' && ({condition})") });
        let started = Instant::now();
        while self.try_call("Runtime.evaluate", script.clone())["result"]["result"]["value"] != true
        {
            assert!(started.elapsed() < TIME_LIMIT, "never true: {condition}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The value of a script, which has `$` and `$$` as in the console.
    #[track_caller]
    pub(crate) fn eval(&mut self, script: &str) -> Value {
        let options = json!({
            "expression": script,
            "returnByValue": true,
            "awaitPromise": true,
            "includeCommandLineAPI": true,
        });
        let mut result = self.call("Runtime.evaluate", options);
        assert!(result["exceptionDetails"].is_null(), "{script}: {result}");
        result["result"]["value"].take()
    }

    /// With the mouse, so that it misses what a user could not see.
    #[track_caller]
    pub(crate) fn click(&mut self, selector: &str) {
        let at = self.eval(&format!(
            "{{ const it = $({selector:?}); it.scrollIntoView({{block: 'center'}}); it.getClientRects()[0].toJSON() }}"
        ));
        let [x, y] = ["x", "y"].map(|axis| at[axis].as_f64().unwrap() + 5.0);
        for event in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": event, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub(crate) fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
    }
}

impl Drop for Browser {
    /// Chromium quits, with its helper processes, when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}
