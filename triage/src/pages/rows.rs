//! The page's row for each finding, and for each failure that did not repeat.

use super::archive::pack;
use super::markdown::to_html;
use crate::folder::list;
use crate::{Finding, Folder};
use minijinja::{Value, context};
use spvhunt_case::FileError;
use spvhunt_checker::Standing;
use std::fs;
use std::path::Path;

/// A longer report, as of a large module that could not be reduced, is only linked.
const MAX_SHOWN_BYTES: usize = 256 << 10;

pub(super) fn finding(
    folder: &Folder,
    path: &Path,
    finding: &Finding,
    standing: Standing,
) -> Result<Value, FileError> {
    let id = name(path);
    // What users have deleted from a finding's folder is left out of its row.
    let read = |name: &str| {
        let bytes = fs::read(path.join(name)).ok().filter(|it| it.len() <= MAX_SHOWN_BYTES)?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    };
    let others = finding.other_cases.iter().filter_map(|name| {
        let name = format!("{name}.spvasm");
        Some(context! { assembly => read(&name)?, name })
    });
    let (markdown, files) = (read("report.md"), list(path)?);
    Ok(context! {
        archive => pack(folder.root(), &id, &files)?,
        id,
        files => Vec::from_iter(files.iter().map(|file| name(file))),
        report => markdown.as_deref().map(to_html).map(Value::from_safe_string),
        markdown,
        others => Vec::from_iter(others),
        known => standing.known(),
        resembles => match standing {
            Standing::Resembles(bug, difference) => Some(context! { bug, difference }),
            _ => None,
        },
        ..Value::from_serialize(finding)
    })
}

pub(super) fn unconfirmed(folder: &Folder) -> Result<Vec<Value>, FileError> {
    let row = |path: &Path| {
        let id = format!("unconfirmed-{}", name(&path.with_extension("")));
        let message = fs::read(path).map_err(|error| FileError::new(path, error))?;
        let files = ["txt", "spv", "inputs.json"].map(|extension| path.with_extension(extension));
        Ok(context! {
            archive => pack(folder.root(), &id, &files)?,
            id,
            message => String::from_utf8_lossy(&message),
        })
    };
    folder.unconfirmed()?.iter().map(|path| row(path)).collect()
}

fn name(path: &Path) -> String {
    path.file_name().expect("it was listed in a folder").to_string_lossy().into_owned()
}
