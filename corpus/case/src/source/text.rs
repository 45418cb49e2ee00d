//! Source text as editors save it, and its words.

/// Without a byte order mark and carriage returns. Visual Studio may save HLSL as UTF-16, and only
/// comments hold bytes of other encodings.
pub(super) fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    match text.contains('\0') {
        true => Err("not UTF-8 text; save it as UTF-8"),
        false => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")),
    }
}

/// Names, numbers, strings with their quotes, and single marks. Comments are left out.
pub(super) fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let through = |skip: usize, end: &[&str]| {
            let ends = end.iter().filter_map(|end| Some(text[skip..].find(end)? + end.len()));
            ends.min().map_or(text.len(), |length| skip + length)
        };
        let (length, is_kept) = match first {
            '/' if text.starts_with("//") => (through(2, &["\n"]), false),
            '/' if text.starts_with("/*") => (through(2, &["*/"]), false),
            '"' => (through(1, &["\"", "\n"]), true),
            _ if is_word(first) => (text.find(|c| !is_word(c)).unwrap_or(text.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(is_kept.then(|| &text[..length]));
        text = &text[length..];
    }
    tokens
}

/// What follows the name of this preprocessor directive, if the line is one.
pub(super) fn directive<'t>(line: &'t str, name: &str) -> Option<&'t str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?.trim())
}
