//! Text as people save it, and files that are not what their names say.

use spvhunt_spirv::{DecodeError, words_from_bytes};

const ESCAPE: char = '\u{1b}';

/// Assembly or a script, without its byte order mark, carriage returns and colour codes.
pub(super) fn plain(bytes: &[u8]) -> Result<String, &'static str> {
    if !matches!(words_from_bytes(bytes), Err(DecodeError::NotSpirv | DecodeError::Empty)) {
        return Err("it is a binary module, not text; name it .spv");
    }
    // SPIRV-Tools would silently stop at a NUL, which UTF-16 is full of.
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("not UTF-8 text; save it as UTF-8")?.trim_start_matches('\u{feff}');
    let mut pieces = text.split(ESCAPE);
    let first = pieces.next().into_iter();
    let text: String = first.chain(pieces.map(after_colour_code)).collect();
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `piece` follows an escape character, as in what `spirv-dis --color` writes.
fn after_colour_code(piece: &str) -> &str {
    let parameters = piece.strip_prefix('[');
    let rest = parameters.map(|p| p.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
    rest.and_then(|rest| rest.strip_prefix('m')).unwrap_or(piece)
}

/// What a file is instead, if it failed to be read as a module and shows what it is.
pub(super) fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(bytes);
    let has = |word| text.contains(word);
    Some(if has("0x07230203,") && has("{") {
        "it is a C header of a module, as from glslang --vn; write a binary without that option"
    } else if has("0x07230203,") {
        "it is a module in hexadecimal text, as from glslang -x; write a binary without that option"
    } else if text.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with("#version")) {
        "it is GLSL source; name it by its stage, such as .frag"
    } else {
        return None;
    })
}

/// The same for a file that is not named as assembly.
pub(super) fn other_than_binary(bytes: &[u8]) -> Option<&'static str> {
    let is_assembly = || String::from_utf8_lossy(bytes).contains("OpCapability");
    other_format(bytes).or_else(|| is_assembly().then_some("it is assembly; name it .spvasm"))
}
