//! The words of a script, line by line.

use super::{AmberError, MAX_GROUPS, Result, invalid, unsupported};
use std::str::{Lines, SplitWhitespace};

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    lines: Lines<'t>,
    words: SplitWhitespace<'t>,
    /// From 1.
    pub(super) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(super) fn parse(word: &str) -> Option<Self> {
        match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|n| Self::Integer(n.into())),
            None => word.parse().map(Self::Integer).ok().or(word.parse().map(Self::Float).ok()),
        }
    }

    pub(super) fn as_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { lines: text.lines(), words: "".split_whitespace(), line: 0 }
    }

    /// The next line as it stands.
    pub(super) fn raw_line(&mut self) -> Option<&'t str> {
        let line = self.lines.next()?;
        self.line += 1;
        self.words = "".split_whitespace();
        Some(line)
    }

    fn start_line(&mut self) -> Option<()> {
        self.words = self.raw_line()?.split('#').next()?.split_whitespace();
        Some(())
    }

    /// The next word of this line, which a backslash continues.
    pub(super) fn next(&mut self) -> Option<&'t str> {
        loop {
            match self.words.next()? {
                "\\" => self.start_line()?,
                word => return Some(word),
            }
        }
    }

    pub(super) fn peek(&self) -> Option<&'t str> {
        self.clone().next()
    }

    /// The next word on this line or a later one.
    pub(super) fn next_command(&mut self) -> Option<&'t str> {
        loop {
            match self.next() {
                None => self.start_line()?,
                word => return word,
            }
        }
    }

    pub(super) fn invalid(&self, cause: impl ToString) -> AmberError {
        invalid(self.line, cause)
    }

    pub(super) fn unsupported(&self, what: impl std::fmt::Display) -> AmberError {
        unsupported(self.line, what)
    }

    /// A keyword may be one of Amber's that is lacking here; any other word is a mistake.
    pub(super) fn unexpected(&self, word: &str, place: &str) -> AmberError {
        let is_keyword = word.starts_with(|first: char| first.is_ascii_uppercase())
            && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        match is_keyword {
            true => self.unsupported(format!("{word} in {place}")),
            false => self.invalid(format!("unexpected {word:?} in {place}")),
        }
    }

    pub(super) fn word(&mut self, what: &str) -> Result<&'t str> {
        self.next().ok_or_else(|| self.invalid(format!("{what} is missing")))
    }

    /// Takes the next word if it is `keyword`.
    pub(super) fn accept(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && self.next().is_some()
    }

    pub(super) fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.word(keyword)? {
            word if word == keyword => Ok(()),
            word => Err(self.invalid(format!("expected {keyword}, found {word:?}"))),
        }
    }

    pub(super) fn parse(&self, word: &str) -> Result<Number> {
        Number::parse(word).ok_or_else(|| self.invalid(format!("{word:?} is not a number")))
    }

    pub(super) fn number(&mut self, what: &str) -> Result<Number> {
        let word = self.word(what)?;
        self.parse(word)
    }

    pub(super) fn count(&mut self, what: &str, most: usize) -> Result<usize> {
        match self.number(what)? {
            Number::Integer(count) if (0..=most as i128).contains(&count) => Ok(count as usize),
            _ => Err(self.invalid(format!("{what} must be a whole number from 0 to {most}"))),
        }
    }

    pub(super) fn index(&mut self, what: &str) -> Result<u32> {
        self.count(what, u32::MAX as usize).map(|index| index as u32)
    }

    /// The rest of the line, which must be one number or more.
    pub(super) fn numbers(&mut self) -> Result<Vec<Number>> {
        let mut numbers = vec![self.number("a value")?];
        while let Some(word) = self.next() {
            numbers.push(self.parse(word)?);
        }
        Ok(numbers)
    }

    pub(super) fn groups(&mut self) -> Result<[u32; 3]> {
        let mut count = || self.count("a number of workgroups", MAX_GROUPS);
        Ok([count()?, count()?, count()?].map(|count| count as u32))
    }

    pub(super) fn skip_line(&mut self) {
        while self.next().is_some() {}
    }

    /// Any word left on the line is an option that is not understood.
    pub(super) fn end_line(&mut self, command: &str) -> Result<()> {
        self.next().map_or(Ok(()), |word| Err(self.unexpected(word, command)))
    }
}
