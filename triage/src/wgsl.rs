//! Reducing a failure that needs naga's WGSL reader. Any edit of the module would end its tie to
//! the text, so the text is what shrinks.

use spvhunt_case::Case;
use spvhunt_checker::{WgslSource, compile_wgsl};
use std::ops::Range;
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// `None` unless the case has WGSL, without which it does not fail.
pub(crate) fn reduce_wgsl(case: &Case, fails: impl Fn(&Case) -> bool) -> Option<Case> {
    let mut module = case.module().ok()?;
    let mut text = WgslSource::of(&module)?.text;
    module.debug_string_source.clear();
    if fails(&Case { words: module.encode(), ..case.clone() }) {
        return None;
    }
    let (mut best, started) = (case.clone(), Instant::now());
    let mut accepts = |text: &str| {
        let failing = with_text(case, text).filter(&fails);
        failing.map(|smaller| best = smaller).is_some()
    };
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default().trim_end());
    let code: String = code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
    if accepts(&code) {
        text = code;
    }
    // From the end, since what comes later uses what comes earlier.
    let (mut before, mut has_progress) = (usize::MAX, false);
    while started.elapsed() < TIME_LIMIT {
        let Some(piece) =
            pieces(&text).into_iter().filter(|it| it.end <= before).max_by_key(|it| it.end)
        else {
            if !std::mem::take(&mut has_progress) {
                break;
            }
            before = usize::MAX;
            continue;
        };
        let candidate = [&text[..piece.start], &text[piece.end..]].concat();
        before = piece.end - 1;
        if accepts(&candidate) {
            (text, before, has_progress) = (candidate, piece.start, true);
        }
    }
    Some(best)
}

/// The case with other WGSL, and with what is left of its pipelines.
fn with_text(case: &Case, text: &str) -> Option<Case> {
    let words = compile_wgsl(text, "reduced.wgsl".as_ref()).ok()?;
    let mut smaller = Case { inputs: case.inputs.clone(), ..Case::from_module(words).ok()? };
    for pipeline in &mut smaller.pipelines {
        let own = case.pipelines.iter().find(|own| own.entries() == pipeline.entries());
        own.inspect(|own| pipeline.clone_from(own));
    }
    Some(smaller)
}

/// Each statement and each declaration, with its block if it has one.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut starts, mut parentheses) = (Vec::new(), vec![0], 0);
    for (end, mark) in (1..).zip(text.bytes()) {
        match mark {
            b'(' => parentheses += 1,
            b')' => parentheses -= 1,
            b'{' => starts.push(end),
            b';' | b'}' if parentheses == 0 => {
                starts.truncate((starts.len() - usize::from(mark == b'}')).max(1));
                let start = starts.last_mut().expect("the outermost start stays");
                found.push(std::mem::replace(start, end)..end);
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let text =
            "// a comment\nconst unused = 1;\nvar<private> total: u32;\nfn other() { total = 1; }
            @compute @workgroup_size(1) fn main() {
                for (var i = 0u; i < 4; i++) { other(); }
                if total > 1 { total = countOneBits(total); other(); } else { other(); }
            }";
        let case = Case::from_module(compile_wgsl(text, "a".as_ref()).unwrap()).unwrap();
        let text_of =
            |case: &Case| WgslSource::of(&case.module().unwrap()).map(|source| source.text);
        let fails = |case: &Case| text_of(case).is_some_and(|text| text.contains("countOneBits"));
        let reduced = text_of(&reduce_wgsl(&case, fails).unwrap()).unwrap();
        assert_eq!(
            reduced.split_whitespace().collect::<Vec<_>>().join(" "),
            "var<private> total: u32; @compute @workgroup_size(1) fn main() { if total > 1 { total = countOneBits(total); } }"
        );
        assert!(reduce_wgsl(&case, |_| true).is_none());
    }
}
