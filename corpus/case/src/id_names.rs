//! The names under which a reader finds a module's ids in its assembly.

use spvhunt_spirv::spirv::Word;
use std::collections::HashMap;

/// The names that `text` defines, in order. Strings and comments define none.
fn definitions(text: &str) -> Vec<&str> {
    let code = text.lines().flat_map(|line| {
        let before_comment = line.split(';').next().unwrap_or(line);
        before_comment.split('"').step_by(2).flat_map(str::split_whitespace)
    });
    let words: Vec<_> = code.collect();
    let pairs = words.windows(2).filter(|pair| pair[0].starts_with('%') && pair[1] == "=");
    pairs.map(|pair| pair[0]).collect()
}

/// `message` with each id such as `%7` under its name in `assembly`, the text of `words`. An
/// assembler numbers ids anew, and a disassembler names many.
pub fn with_id_names(message: &str, words: &[u32], assembly: &str) -> String {
    let Ok(module) = spvhunt_spirv::decode(words) else { return message.to_owned() };
    let ids: Vec<_> = module.all_inst_iter().filter_map(|each| each.result_id).collect();
    let names = definitions(assembly);
    if ids.len() != names.len() {
        return message.to_owned();
    }
    let names: HashMap<Word, &str> = ids.into_iter().zip(names).collect();
    let mut pieces = message.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let end =
            piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
        match piece[..end].parse().ok().and_then(|id| names.get(&id)) {
            Some(name) => text + name + &piece[end..],
            None => text + "%" + piece,
        }
    })
}
