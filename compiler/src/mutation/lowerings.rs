//! Changing one operation among those that the front end makes of an instruction.

use super::{ACTIVE, Kind, Mutation, SITES, confusions, note_applied, ordered_operands};
use crate::edit::Builder;
use crate::ir::{Alu, Op};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use spvhunt_spirv::spirv;

/// Later uses of one opcode in a lowering mostly repeat these for other lanes.
const OCCURRENCES: usize = 3;

/// The nth operation with one opcode in the lowering of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site {
    pub(super) instruction: &'static str,
    alu: Alu,
    occurrence: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    Opcode(Alu),
    Swap(usize, usize),
    /// A selection always gives this operand.
    Unconditional(usize),
}

impl Site {
    pub(super) fn changes(self) -> impl Iterator<Item = Change> {
        let swap = ordered_operands(self.alu).map(|(a, b)| Change::Swap(a, b));
        let arms =
            [1, 2].map(Change::Unconditional).into_iter().filter(move |_| self.alu == Alu::Select);
        confusions(self.alu).map(Change::Opcode).chain(swap).chain(arms)
    }

    pub(super) fn name(self, change: Change) -> String {
        let change = match change {
            Change::Opcode(alu) => format!("as {alu}"),
            Change::Swap(..) => "swapped".to_owned(),
            Change::Unconditional(arm) => format!("always {}", arm == 1),
        };
        format!("{}: {} {} {change}", self.instruction, self.alu, self.occurrence + 1)
    }
}

/// `source` has just been lowered to what `builder` has emitted from `start` on.
pub(crate) fn mutate_lowering(builder: &mut Builder, source: &Instruction, start: usize) {
    let active = ACTIVE.get();
    if active.is_none() && SITES.with_borrow(Option::is_none) {
        return;
    }
    let instruction = name_of(source);
    let mut earlier = Vec::new();
    for &value in &builder.emitted[start..] {
        let made = &mut builder.function[value];
        let Op::Alu(alu) = made.op else { continue };
        let occurrence = earlier.iter().filter(|&&other| other == alu).count();
        earlier.push(alu);
        let site = Site { instruction, alu, occurrence };
        SITES.with_borrow_mut(|sites| {
            sites
                .iter_mut()
                .for_each(|sites| sites.extend((occurrence < OCCURRENCES).then_some(site)));
        });
        if let Some(Mutation(Kind::Lowering(wanted, change))) = active
            && wanted == site
        {
            note_applied();
            match change {
                Change::Opcode(alu) => made.op = Op::Alu(alu),
                Change::Swap(a, b) => made.operands.swap(a, b),
                Change::Unconditional(arm) => made.operands[3 - arm] = made.operands[arm],
            }
        }
    }
}

pub(super) fn name_of(source: &Instruction) -> &'static str {
    let function = source.literal_at(1).filter(|_| source.op() == spirv::Op::ExtInst);
    let function = function.and_then(|number| GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number));
    function.map_or(source.class.opname, |function| function.opname)
}
