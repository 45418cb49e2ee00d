//! A source and all that it includes, as clean copies for glslang. glslang itself stops at a byte
//! order mark in a header, at `#pragma once`, and at GLSL's `#include` without an extension.

use super::SourceOptions;
use super::text::{decode, directive};
use crate::files::read;
use std::fmt::Write;
use std::path::{Path, PathBuf};

pub(super) struct Sources {
    /// The shader comes first. Each text names the others by [`Sources::name`].
    files: Vec<(PathBuf, String)>,
}

impl Sources {
    /// An `#include` whose file is not found stays, since it may be under an `#if`.
    pub(super) fn gather(text: &str, path: &Path, options: &SourceOptions) -> Self {
        let mut sources = Self { files: vec![(path.to_owned(), text.to_owned())] };
        let mut index = 0;
        while let Some((path, text)) = sources.files.get(index).cloned() {
            let (mut copy, mut ending) = (String::new(), "");
            for (next, line) in (2..).zip(text.lines()) {
                let included = directive(line, "include")
                    .and_then(|name| name.strip_prefix(['"', '<'])?.split_once(['"', '>']))
                    .and_then(|(name, rest)| Some((sources.add(name, &path, options)?, rest)));
                let _ = if let Some((other, rest)) = included {
                    writeln!(copy, "#include \"{}\"{rest}", Self::name(other))
                } else if directive(line, "pragma").is_some_and(|rest| rest.starts_with("once"))
                    && ending.is_empty()
                {
                    ending = "#endif\n";
                    writeln!(copy, "#ifndef SPVHUNT_{index}\n#define SPVHUNT_{index}\n#line {next}")
                } else if directive(line, "version").is_some() && text.contains("include") {
                    let extension = "#extension GL_GOOGLE_include_directive : enable";
                    writeln!(copy, "{line}\n{extension}\n#line {next}")
                } else {
                    writeln!(copy, "{line}")
                };
            }
            sources.files[index].1 = copy + ending;
            index += 1;
        }
        sources
    }

    /// Looks beside the includer, in the folders that were given, and then in each folder above
    /// the shader, since projects name their headers from a root of their own.
    fn add(&mut self, name: &str, includer: &Path, options: &SourceOptions) -> Option<usize> {
        let shader = std::path::absolute(&self.files[0].0).ok()?;
        let above = shader.ancestors().skip(1).flat_map(|at| [at.to_owned(), at.join("include")]);
        let beside = includer.parent().map(Path::to_owned);
        let folders = beside.into_iter().chain(options.include_folders.clone()).chain(above);
        let path = folders.map(|at| at.join(name.replace('\\', "/"))).find(|at| at.is_file())?;
        let real = path.canonicalize().ok();
        self.files.iter().position(|(known, _)| known.canonicalize().ok() == real).or_else(|| {
            let is_empty = path.metadata().ok()?.len() == 0;
            let text = if is_empty { String::new() } else { decode(&read(&path).ok()?).ok()? };
            self.files.push((path, text));
            Some(self.files.len() - 1)
        })
    }

    pub(super) fn name(index: usize) -> String {
        format!("source-{index}.txt")
    }

    pub(super) fn write_to(&self, folder: &Path) -> std::io::Result<()> {
        let mut files = self.files.iter().enumerate();
        files
            .try_for_each(|(index, (_, text))| std::fs::write(folder.join(Self::name(index)), text))
    }

    /// A message about the copies, with the names of the originals.
    pub(super) fn with_real_names(&self, message: &str) -> String {
        let message = message.replace("./source-", "source-");
        self.files.iter().enumerate().fold(message, |message, (index, (path, _))| {
            message.replace(&Self::name(index), &path.display().to_string())
        })
    }

    pub(super) fn all_text(&self) -> String {
        self.files.iter().rev().map(|(_, text)| &**text).collect()
    }
}
