//! EXPECT and probe: values with a comparison and a tolerance, as claims about single scalars.

use super::Result;
use super::data_type::{Layout, encode};
use super::tokens::{Number, Tokens};
use crate::{Bounds, Descriptor, Expectation, Expected, ScalarType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    pub(super) fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "EQ" | "==" | "~=" => Self::Equal,
            "NE" | "!=" => Self::NotEqual,
            "LT" | "<" => Self::Less,
            "LE" | "<=" => Self::LessOrEqual,
            "GT" | ">" => Self::Greater,
            "GE" | ">=" => Self::GreaterOrEqual,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    size: f64,
    is_percent: bool,
}

impl Tolerance {
    /// How far a value may lie from `centre`.
    pub(super) fn around(self, centre: f64) -> f64 {
        if self.is_percent { centre.abs() * self.size / 100.0 } else { self.size }
    }
}

/// Reads tolerances up to the first word that is not one.
pub(super) fn tolerances(tokens: &mut Tokens) -> Result<Vec<Tolerance>> {
    let mut all: Vec<Tolerance> = Vec::new();
    while let Some(word) = tokens.peek().map(|word| word.trim_end_matches(',')) {
        match (word, Number::parse(word.trim_end_matches('%')), all.last_mut()) {
            ("%", _, Some(last)) => last.is_percent = true,
            ("", ..) => {}
            (_, Some(size), _) if size.as_f64() >= 0.0 => {
                all.push(Tolerance { size: size.as_f64(), is_percent: word.ends_with('%') });
            }
            _ => break,
        }
        tokens.next();
    }
    match all.len() {
        1..=4 => Ok(all),
        _ => Err(tokens.invalid("a tolerance is one to four numbers, none negative")),
    }
}

pub(super) struct Probe<'p> {
    pub(super) descriptor: Descriptor,
    pub(super) buffer_size: usize,
    pub(super) layout: &'p Layout,
    pub(super) start: usize,
    pub(super) relation: Relation,
    /// One for all components, or one for each.
    pub(super) tolerances: &'p [Tolerance],
}

impl Probe<'_> {
    /// Reads the values, which are the rest of the line.
    pub(super) fn read(&self, tokens: &mut Tokens, claims: &mut Vec<Expectation>) -> Result<()> {
        let line = tokens.line;
        let places = self.layout.scalars_from(self.start).enumerate();
        for ((index, (offset, scalar)), value) in places.zip(tokens.numbers()?) {
            if offset + scalar.size() > self.buffer_size {
                let size = self.buffer_size;
                return Err(
                    tokens.invalid(format!("byte {offset} is past the buffer's {size} bytes"))
                );
            }
            let bits = encode(scalar, value, tokens)?;
            let component = index % self.layout.scalars_in_element();
            let tolerance = self.tolerances.get(component).or(self.tolerances.first());
            let bounds = self.bounds(scalar, bits, value, tolerance);
            let expected = Expected::Value { bits, bounds };
            claims.push(Expectation {
                line,
                descriptor: self.descriptor,
                offset,
                scalar,
                expected,
            });
        }
        Ok(())
    }

    fn bounds(
        &self,
        scalar: ScalarType,
        bits: u64,
        value: Number,
        tolerance: Option<&Tolerance>,
    ) -> Option<Bounds> {
        // Amber rounds the value to the buffer's type, but widens halves to meet it.
        let centre =
            if scalar == ScalarType::Float(16) { value.as_f64() } else { scalar.decode(bits) };
        Some(match self.relation {
            Relation::Equal => {
                let size = tolerance.filter(|_| centre.is_finite())?.around(centre);
                Bounds::Within { low: centre - size, high: centre + size }
            }
            Relation::NotEqual => Bounds::Except(centre),
            Relation::Less => Bounds::AtMost(centre.next_down()),
            Relation::LessOrEqual => Bounds::AtMost(centre),
            Relation::Greater => Bounds::AtLeast(centre.next_up()),
            Relation::GreaterOrEqual => Bounds::AtLeast(centre),
        })
    }
}
