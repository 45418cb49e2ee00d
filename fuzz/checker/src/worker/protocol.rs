//! The messages between a checker and its worker: a length, then postcard.

use crate::in_process::{Tries, Validity};
use crate::{Explanation, Failure, Scope, Settings, SetupError, SubjectInfo, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, Observed};
use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
pub(super) struct Open {
    pub(super) settings: Settings,
    pub(super) scratch: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Request<'a> {
    Inspect,
    Check(Cow<'a, Case>, Scope, Validity, Tries),
    Observe(Cow<'a, Case>),
    Trace(Cow<'a, Case>),
    Explain(Cow<'a, Case>, Failure),
    Culprit(Cow<'a, Case>, Failure),
    /// A request about a disguise of this parent.
    WithParent(Cow<'a, Case>, Box<Self>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Opened,
    Inspected(SubjectInfo),
    Checked(Verdict, Option<Observed>),
    Traced(String),
    Explained(Explanation),
    Culprit(Option<String>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) answer: Result<Answer, SetupError>,
    /// Of the worker's whole life.
    pub(super) cpu_seconds: f64,
    /// The part of it that was measured inside the subject and its validator.
    pub(super) subject_seconds: f64,
    /// The worker has grown, and should be replaced before a leak is blamed on a case.
    pub(super) needs_restart: bool,
}

pub(super) fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    to.write_all(&frame)
}

pub(super) fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut frame = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
