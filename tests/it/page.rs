//! A folder's page, used in a browser as a maintainer would.

use crate::browser::Browser;
use crate::support::{Ran, Sandbox, copy_files};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

const SHOWN: &str =
    "$$('#findings > .row').filter(r => r.checkVisibility()).map(r => r.dataset.kind)";
const KNOWN: &str = r#"format = 2
[[bug]]
name = "ours"
subject = "naga"
symptoms = ["wrong-result: mismatch"]
link = "https://example.org/issues/1_2#a"
note = "<img src=x>"
"#;

/// A stored campaign with a new finding, to which triage adds a wrong result that `KNOWN` covers.
fn hunt() -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    copy_files(&root.join("tests/stored/format-1"), &sandbox.path("hunt"));
    std::fs::remove_dir_all(sandbox.path("hunt/pending")).unwrap();
    sandbox.write("known.toml", KNOWN);
    let case = root.join("corpus/regressions/naga-default-falls-through.spvasm");
    sandbox.expect(
        0,
        &format!("triage {case:?} --subject naga --out hunt --no-known --known known.toml"),
    );
    sandbox
}

fn folder_of(sandbox: &Sandbox, subject: &str) -> String {
    let mut findings = sandbox.findings("hunt").into_iter();
    findings.find(|(_, finding)| finding["subject"] == subject).unwrap().0
}

#[test]
fn new_findings_come_first_and_every_view_survives_back() {
    let (sandbox, mut browser) = (hunt(), Browser::start());
    let page = sandbox.path("hunt/index.html");
    browser.open(&page, "");
    assert_eq!(browser.eval("$('h1').innerText"), "spvhunt: 1 new finding, 1 known");
    assert_eq!(browser.eval(SHOWN), json!(["validator"]));
    browser.click("#more");
    assert_eq!(browser.eval(SHOWN), json!(["validator", "wrong-result"]));
    browser.click("[name=text]");
    browser.type_text("opswitch NAGA");
    assert_eq!(browser.eval(SHOWN), json!(["wrong-result"]));
    browser.click("[data-subject=naga] > summary");

    let view = format!(
        "[{SHOWN}, [...new FormData($('form')).values()], $$('.row[open]').map(r => r.dataset.subject)]"
    );
    let expected = json!([["wrong-result"], ["all", "", "", "opswitch NAGA"], ["naga"]]);
    assert_eq!(browser.eval(&view), expected);
    for (leave, arrival) in [
        ("location = 'summary.json'", "!document.forms.length"),
        ("history.back()", "document.forms.length == 1"),
        ("window.old = true; location.reload()", "!window.old"),
    ] {
        browser.eval(&format!("setTimeout(() => {{ {leave} }})"));
        browser.wait_for(arrival);
        assert!(leave.contains("summary") || browser.eval(&view) == expected, "after {leave}");
    }

    // An anchor leads to its finding, though the filters would hide it.
    let anchor = browser.eval("$('[data-subject=naga] .anchor').hash");
    browser.open(&page, &format!("?kind=validator&subject=gone{}", anchor.as_str().unwrap()));
    let everything = json!([["validator", "wrong-result"], ["all", "", "", ""], ["naga"]]);
    assert_eq!(browser.eval(&view), everything);
    let ticks = browser.eval("$$('figure.new text').map(it => it.textContent)");
    assert_eq!(ticks, json!(["0", "1", "0", "10", "20", "30", "40", "cases"]));
}

#[test]
fn a_report_is_formatted_linked_wrapped_and_copied() {
    let (sandbox, mut browser) = (hunt(), Browser::start());
    let report = format!("{}/report.md", folder_of(&sandbox, "naga"));
    let markdown = format!("{}\n```\n{}\n```\n", sandbox.read(&report), "x".repeat(2000));
    sandbox.write(&report, &markdown);
    // It fails only the first time that it sees a module.
    sandbox.write(
        "once.sh",
        format!("! mkdir {:?} || {{ echo only once; exit 1; }}", sandbox.path("ran")),
    );
    let tool =
        format!("[subject.once]\ncommand = ['sh', {:?}, '{{input}}']", sandbox.path("once.sh"));
    sandbox.write("spvhunt.toml", tool);
    sandbox.expect(
        0,
        "triage patch-vertices.spvasm --subject once --out hunt --no-known --known known.toml",
    );

    browser.open(&sandbox.path("hunt/index.html"), "?show=known");
    browser.click("[data-subject=naga] > summary");
    let headings = browser.eval("$$('[open] article h2').map(it => it.innerText)");
    assert_eq!(headings, json!(["Expected", "Actual", "Reproducer", "Affected"]));
    assert_eq!(browser.eval("$('[open] article a').href"), "https://example.org/issues/1_2#a");
    assert_eq!(browser.eval("$$('img').length"), 0);
    let too_wide = "$$('html, pre').filter(it => it.scrollWidth > it.clientWidth).length";
    assert_eq!(browser.eval(too_wide), 0);
    browser.click("[open] .copy");
    browser.wait_for("document.body.innerText.includes('Copied.')");
    assert_eq!(browser.eval("navigator.clipboard.readText()"), markdown);

    browser.click("#unconfirmed summary");
    let unconfirmed = browser.eval("$('#unconfirmed').innerText");
    assert!(unconfirmed.as_str().unwrap().contains("once rejected"), "{unconfirmed}");
    let archives = browser.eval("$$('a.archive').map(it => it.getAttribute('href'))");
    let listing = |link: &Value| {
        let archive = sandbox.path("hunt").join(link.as_str().unwrap());
        Ran::of(Command::new("tar").arg("-tzf").arg(archive)).stdout
    };
    let listings = Vec::from_iter(archives.as_array().unwrap().iter().map(listing));
    assert_eq!(listings.iter().filter(|files| files.contains(".inputs.json")).count(), 3);
    let packed = Ran::of(
        Command::new("tar")
            .arg("-xzOf")
            .arg(sandbox.path("hunt").join(archives[1].as_str().unwrap())),
    );
    assert!(packed.stdout.contains(&markdown), "the archive is out of date");
}

#[test]
fn an_archive_reproduces_its_bug_and_its_script_refuses_to_run_without_the_inputs() {
    let sandbox = hunt();
    let id = folder_of(&sandbox, "naga").replace("hunt/findings/", "");
    let mut tar = Command::new("tar");
    tar.current_dir(sandbox.path("")).arg("-xzf").arg(format!("hunt/archives/{id}.tar.gz"));
    assert_eq!(Ran::of(&mut tar).status, 0);
    std::fs::remove_dir_all(sandbox.path("hunt")).unwrap();
    let reproduce = || Ran::of(&mut Command::new(sandbox.path(&id).join("reproduce.sh")));
    let ran = reproduce();
    assert!(ran.status == 1 && ran.stdout.contains("mismatch"), "{}{}", ran.stdout, ran.stderr);
    std::fs::remove_file(sandbox.path(&id).join("reduced.inputs.json")).unwrap();
    let ran = reproduce();
    assert!(
        ran.status == 2 && ran.stderr.contains("reduced.inputs.json is missing"),
        "{}",
        ran.stderr
    );
}
