//! The decorations of each id and member, with groups expanded.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, Word};
use spvhunt_spirv::{InstructionExt, Module};

/// Each decoration once, with its first parameter or else 0.
#[derive(Clone, Default)]
pub(super) struct Decorated(SmallVec<[(Decoration, u32); 3]>);

impl Decorated {
    pub(super) fn get(&self, wanted: Decoration) -> Option<u32> {
        self.0.iter().find(|entry| entry.0 == wanted).map(|entry| entry.1)
    }

    pub(super) fn has(&self, wanted: Decoration) -> bool {
        self.get(wanted).is_some()
    }

    fn add(&mut self, (decoration, parameter): (Decoration, u32)) {
        if !self.has(decoration) {
            self.0.push((decoration, parameter));
        }
    }
}

type Target = (Word, Option<u32>);

#[derive(Default)]
pub(super) struct Decorations {
    targets: FxHashMap<Target, Decorated>,
    none: Decorated,
    /// Whether anything is Coherent or Volatile.
    pub has_coherent: bool,
}

impl Decorations {
    pub(super) fn new(module: &Module) -> Self {
        let mut all = Self::default();
        for annotation in &module.annotations {
            all.read(annotation);
        }
        for annotation in &module.annotations {
            all.expand_group(annotation);
        }
        all
    }

    pub(super) fn of(&self, id: Word) -> &Decorated {
        self.targets.get(&(id, None)).unwrap_or(&self.none)
    }

    pub(super) fn of_result(&self, instruction: &Instruction) -> &Decorated {
        instruction.result_id.map_or(&self.none, |id| self.of(id))
    }

    pub(super) fn of_member(&self, id: Word, member: usize) -> &Decorated {
        self.targets.get(&(id, Some(member as u32))).unwrap_or(&self.none)
    }

    fn read(&mut self, annotation: &Instruction) -> Option<()> {
        let member = match annotation.op() {
            Op::Decorate => None,
            Op::MemberDecorate => Some(annotation.literal_at(1)?),
            _ => return None,
        };
        let rest = annotation.operands.get(1 + usize::from(member.is_some())..)?;
        let &Operand::Decoration(decoration) = rest.first()? else { return None };
        let parameter = match rest.get(1) {
            Some(&Operand::LiteralBit32(number)) => number,
            Some(&Operand::BuiltIn(built_in)) => built_in as u32,
            Some(&Operand::FPRoundingMode(mode)) => mode as u32,
            _ => 0,
        };
        self.has_coherent |= matches!(decoration, Decoration::Coherent | Decoration::Volatile);
        let target = (annotation.id_at(0)?, member);
        self.targets.entry(target).or_default().add((decoration, parameter));
        Some(())
    }

    fn expand_group(&mut self, annotation: &Instruction) -> Option<()> {
        let width = match annotation.op() {
            Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => return None,
        };
        let group = self.of(annotation.id_at(0)?).clone();
        for position in (1..annotation.operands.len()).step_by(width) {
            let target = (annotation.id_at(position)?, annotation.literal_at(position + 1));
            let decorated = self.targets.entry(target).or_default();
            group.0.iter().for_each(|&entry| decorated.add(entry));
        }
        Some(())
    }
}
