//! What people read: the report, the script, the campaign's page and its JUnit file.

mod archive;
mod disguise;
mod markdown;
mod overview;
mod plot;
mod report;
mod rows;
mod script;

pub(crate) use disguise::Disguised;
pub(crate) use overview::overview;
pub(crate) use report::{Affected, Report, report, title};
pub(crate) use script::script;

use minijinja::{Environment, UndefinedBehavior, Value};

/// Renders a template. One whose name ends in `.html` or `.xml` escapes every value.
fn render(name: &str, source: &str, context: Value) -> String {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_filter("prose", prose);
    templates.add_filter("block", block);
    templates.add_filter("thousands", thousands);
    templates.add_filter("counted", counted);
    templates.add_filter("linked", |text: &str| Value::from_safe_string(markdown::linked(text)));
    let page = templates.render_named_str(name, source, context).expect("the templates are tested");
    // XML cannot hold these even escaped, and a terminal would obey them.
    page.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Text that stays text in one line of Markdown.
fn prose(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '@' => format!("\\{c}"),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\n' => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A Markdown code block whose fence is longer than any run of backticks in the text.
fn block(text: &str, language: Option<&str>) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or("text"), text.trim_end())
}

fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// Such as "1 case" or "1,200 cases".
fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_cannot_break_out() {
        assert_eq!(prose("<b>`x`\n[a](b)"), r"&lt;b&gt;\`x\` \[a\](b)");
        assert_eq!(block("a\n```\nb", None), "````text\na\n```\nb\n````");
    }
}
