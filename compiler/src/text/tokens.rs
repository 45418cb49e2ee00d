//! One line of IR text as tokens. Commas, colons, semicolons and equals signs only separate them.

use std::str::FromStr;

/// What was wrong with a line.
pub(super) type Result<T> = std::result::Result<T, String>;

const BRACKETS: &str = "()[]{}<>*";

pub(super) struct Tokens<'a>(pub &'a str);

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",:;=\u{feff}".contains(c)
}

impl<'a> Tokens<'a> {
    /// Empty at the end of the line, or at a comment.
    pub(super) fn next(&mut self) -> &'a str {
        let rest = self.0.trim_start_matches(is_separator);
        let length = match rest.chars().next() {
            _ if rest.starts_with("//") => 0,
            _ if rest.starts_with("->") => 2,
            Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            Some(first) if BRACKETS.contains(first) => 1,
            _ => rest.find(|c| is_separator(c) || BRACKETS.contains(c)).unwrap_or(rest.len()),
        };
        self.0 = &rest[length..];
        &rest[..length]
    }

    pub(super) fn peek(&self) -> &'a str {
        Self(self.0).next()
    }

    /// Takes the next token if it is `wanted`.
    pub(super) fn eat(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && self.next() == wanted
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { unexpected(self.peek()) }
    }

    pub(super) fn parse<T: FromStr>(&mut self) -> Result<T> {
        self.after("")
    }

    /// A token such as `b3` or `@0`, without its prefix.
    pub(super) fn after<T: FromStr>(&mut self, prefix: &str) -> Result<T> {
        let token = self.next();
        let parsed = token.strip_prefix(prefix).and_then(|rest| rest.parse().ok());
        parsed.map_or_else(|| unexpected(token), Ok)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let token = self.next();
        let inner = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inner.map_or_else(|| unexpected(token), |inner| Ok(inner.to_owned()))
    }

    pub(super) fn in_parentheses<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect("(")?;
        let inner = read(self)?;
        self.expect(")").map(|()| inner)
    }

    /// The value of a setting such as `location(3)`, whose name has been taken.
    pub(super) fn argument<T: FromStr>(&mut self) -> Result<T> {
        self.in_parentheses(Self::parse)
    }

    /// Reads items up to and including the token `end`.
    pub(super) fn until<T>(
        &mut self,
        end: &str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(read(self)?);
        }
        Ok(items)
    }
}

pub(super) fn unexpected<T>(token: &str) -> Result<T> {
    Err(if token.is_empty() {
        "the line ends too soon".to_owned()
    } else {
        format!("unexpected `{token}`")
    })
}
