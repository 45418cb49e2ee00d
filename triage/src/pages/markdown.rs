//! A report as HTML. It may come from someone else's folder, so nothing in it can run or load.

use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TagEnd, TextMergeStream, html};
use regex_lite::Regex;
use std::sync::LazyLock;

/// All the HTML that reports use.
const ALLOWED_TAGS: [&str; 6] =
    ["details>", "/details>", "summary>", "/summary>", "code>", "/code>"];

static URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"https?://[^\s<>"]*[^\s<>".,;:!?)']"#).expect("the pattern is tested")
});

pub(super) fn to_html(markdown: &str) -> String {
    let mut events = Vec::new();
    let (mut is_literal, mut open_details) = (false, 0);
    for event in TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES)) {
        match event {
            Event::Html(tags) | Event::InlineHtml(tags) => {
                events.push(Event::Html(allowed_only(&tags, &mut open_details).into()));
            }
            Event::Text(text) if !is_literal => events.push(Event::Html(linked(&text).into())),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => {}
            Event::Start(Tag::Link { dest_url, .. }) => {
                is_literal = true;
                let is_web = URL.find(&dest_url).is_some_and(|url| url.start() == 0);
                let tag = if is_web { anchor(&dest_url) } else { "<a>".to_owned() };
                events.push(Event::Html(tag.into()));
            }
            _ => {
                is_literal |= matches!(event, Event::Start(Tag::CodeBlock(_)));
                is_literal &= !matches!(event, Event::End(TagEnd::CodeBlock | TagEnd::Link));
                events.push(event);
            }
        }
    }
    events.push(Event::Html(CowStr::from("</details>".repeat(open_details))));
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    page
}

/// Escapes every other tag, and one that would close a `<details>` of the page around the report.
fn allowed_only(tags: &str, open_details: &mut usize) -> String {
    let mut pieces = tags.split('<');
    let mut allowed = String::from_iter(pieces.next());
    for piece in pieces {
        let closes = piece.starts_with("/details>");
        let is_allowed =
            ALLOWED_TAGS.iter().any(|tag| piece.starts_with(tag)) && (!closes || *open_details > 0);
        *open_details += usize::from(piece.starts_with("details>"));
        *open_details -= usize::from(is_allowed && closes);
        allowed.extend([if is_allowed { "<" } else { "&lt;" }, piece]);
    }
    allowed
}

/// Plain text as HTML, with a link for each web address in it.
pub(super) fn linked(text: &str) -> String {
    let (mut page, mut done) = (String::new(), 0);
    for url in URL.find_iter(text) {
        page.extend([escaped(&text[done..url.start()]), anchor(url.as_str())]);
        page.extend([&escaped(url.as_str()), "</a>"]);
        done = url.end();
    }
    page + &escaped(&text[done..])
}

fn anchor(url: &str) -> String {
    format!(r#"<a href="{}" rel="noreferrer">"#, escaped(url))
}

fn escaped(text: &str) -> String {
    minijinja::HtmlEscape(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn addresses_become_links_except_in_code() {
        let page = to_html("See https://a.org/x\\_y?p&amp;q.\n\n```\nhttps://b.org\n```");
        let page = page.replace("&#x2f;", "/");
        assert!(page.contains(r#"href="https://a.org/x_y?p&amp;q""#), "{page}");
        assert_eq!(page.matches("<a ").count(), 1, "{page}");
    }

    #[test]
    fn nothing_runs_loads_or_leaves_the_report() {
        let page = to_html(
            "</details><script>x()</script>\n\n<img src=a onerror=x()> [a](javascript:x()) \
             ![b](https://a.org/b.png)\n\n<details ontoggle=x()><details><summary>s</summary>",
        );
        for banned in ["<script", "<img", "href", "<details on"] {
            assert!(!page.contains(banned), "{page}");
        }
        assert!(page.starts_with("&lt;/details>"), "{page}");
        assert!(page.ends_with("<details><summary>s</summary></details>"), "{page}");
    }
}
