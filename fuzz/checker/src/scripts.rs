//! Users' scripts that cannot run, and would fail in a way that looks like a subject's bug.

use crate::SetupError;
use crate::tool::find_program;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const MAX_LINE_BYTES: u64 = 1024;
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];

fn first_line(path: &Path) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    BufReader::new(file.take(MAX_LINE_BYTES)).read_until(b'\n', &mut line).ok()?;
    Some(line)
}

/// Fails if a command that runs in `folder` starts a script with CRLF line ends, or gives one to
/// a shell. Other interpreters read such files well.
pub fn check_scripts(command: &[impl AsRef<Path>], folder: &Path) -> Result<(), SetupError> {
    let words: Vec<&Path> = command.iter().map(AsRef::as_ref).collect();
    let is_shell = |word: &&Path| SHELLS.iter().any(|shell| word.ends_with(shell));
    let program = words.first().map(|first| {
        let on_path = first.to_str().filter(|name| !name.contains('/'));
        on_path.and_then(|name| find_program(&[name])).unwrap_or(folder.join(first))
    });
    let given = words.iter().skip_while(|word| !is_shell(word)).skip(1);
    let script = { given }.find(|word| !word.to_string_lossy().starts_with('-'));
    let mut scripts = program.into_iter().chain(script.map(|word| folder.join(word)));
    match scripts.find(|path| {
        first_line(path).is_some_and(|line| line.ends_with(b"\r\n") && !line.contains(&0))
    }) {
        Some(path) => Err(SetupError(format!(
            "cannot run {}: it has CRLF line ends; save it with LF",
            path.display()
        ))),
        None => Ok(()),
    }
}
