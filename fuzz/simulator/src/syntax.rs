//! One line of the disassembler's text, taken apart.

use crate::stop::lacks;
use crate::{Register, Result};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// The first register, and how many there are.
    Registers(Register, u16),
    /// An image instruction's address, as in `[v4, v7]`.
    List(Vec<Register>),
    /// Printed in decimal, as inline constants are.
    Integer(i64),
    /// Printed in hexadecimal.
    Literal(i64),
    Float(f64),
    Off,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operand {
    pub value: Value,
    pub negate: bool,
    pub absolute: bool,
    pub sign_extend: bool,
    /// The `.h` of a true 16-bit register.
    pub high: bool,
}

#[derive(Debug)]
pub(crate) struct Line {
    /// Without the suffix that only names an encoding.
    pub mnemonic: String,
    pub operands: SmallVec<[Operand; 4]>,
    /// `glc`, `offset:16` and `vmcnt(0)` alike, as a name and a value.
    pub modifiers: Vec<(String, String)>,
}

impl Line {
    pub(crate) fn parse(text: &str) -> Self {
        let mut words = words(text);
        let mut mnemonic = words.next().unwrap_or("");
        for suffix in ["_dpp", "_sdwa", "_e32", "_e64"] {
            mnemonic = mnemonic.strip_suffix(suffix).unwrap_or(mnemonic);
        }
        let (mut operands, mut modifiers) = (SmallVec::new(), Vec::new());
        for word in words {
            match Operand::parse(word) {
                Some(operand) => operands.push(operand),
                None => {
                    let (name, value) = word.split_once([':', '(']).unwrap_or((word, ""));
                    modifiers.push((name.to_owned(), value.trim_end_matches(')').to_owned()));
                }
            }
        }
        Self { mnemonic: mnemonic.to_owned(), operands, modifiers }
    }

    pub(crate) fn modifier(&self, name: &str) -> Option<&str> {
        self.modifiers.iter().find(|row| row.0 == name).map(|row| row.1.as_str())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub(crate) fn number(&self, name: &str) -> Option<i64> {
        self.modifier(name).and_then(integer)
    }

    /// The numbers of a modifier such as `op_sel:[0,1]`.
    pub(crate) fn list(&self, name: &str) -> Option<SmallVec<[u8; 8]>> {
        let items = self.modifier(name)?.trim_matches(['[', ']']).split(',');
        items.map(|item| item.parse().ok()).collect()
    }

    /// Refuses any other modifier, since to ignore one would be to guess.
    pub(crate) fn allow_only(&self, names: &[&str]) -> Result<()> {
        let is_known = |name: &str| names.iter().any(|list| list.split(' ').any(|n| n == name));
        match self.modifiers.iter().find(|row| !is_known(&row.0)) {
            Some((name, _)) => lacks(format!("{} with {name}", self.mnemonic)),
            None => Ok(()),
        }
    }

    pub(crate) fn operand(&self, index: usize) -> Result<&Operand> {
        self.operands.get(index).map_or_else(|| self.strange(), Ok)
    }

    pub(crate) fn registers(&self, index: usize) -> Result<(Register, u16)> {
        match self.operand(index)?.value {
            Value::Registers(first, count) => Ok((first, count)),
            _ => self.strange(),
        }
    }

    pub(crate) fn strange<T>(&self) -> Result<T> {
        lacks(format!("{} with such operands", self.mnemonic))
    }
}

/// Splits at commas and spaces, except within brackets.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |c| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        depth == 0 && matches!(c, ',' | ' ')
    };
    text.split(is_separator).filter(|word| !word.is_empty())
}

fn integer(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    match digits.strip_prefix("0x") {
        Some(digits) => Some((u64::from_str_radix(digits, 16).ok()? as i64).wrapping_mul(sign)),
        None => text.parse().ok(),
    }
}

impl Operand {
    fn parse(word: &str) -> Option<Self> {
        let within = |start, end| Self::parse(word.strip_prefix(start)?.strip_suffix(end)?);
        let value = if word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) {
            match integer(word) {
                Some(bits) if word.contains('x') => Value::Literal(bits),
                Some(number) => Value::Integer(number),
                None => Value::Float(word.parse().ok()?),
            }
        } else if let Some((first, count)) = Register::parse(word) {
            Value::Registers(first, count)
        } else if word == "off" {
            Value::Off
        } else if let Some(list) = word.strip_prefix('[') {
            let ranges = words(list.strip_suffix(']')?).map(Register::parse);
            let ranges = ranges.collect::<Option<Vec<_>>>()?.into_iter();
            Value::List(ranges.flat_map(|(at, n)| (0..n).map(move |i| at.plus(i))).collect())
        } else {
            let negated = within("-", "").or_else(|| within("neg(", ")"));
            return (negated.map(|inner| Self { negate: true, ..inner }))
                .or_else(|| within("|", "|").map(|inner| Self { absolute: true, ..inner }))
                .or_else(|| within("sext(", ")").map(|inner| Self { sign_extend: true, ..inner }))
                .or_else(|| within("", ".h").map(|inner| Self { high: true, ..inner }))
                .or_else(|| within("", ".l"))
                .or_else(|| within("lit(", ")"));
        };
        Some(Self::plain(value))
    }

    pub(crate) fn plain(value: Value) -> Self {
        Self { value, negate: false, absolute: false, sign_extend: false, high: false }
    }
}
