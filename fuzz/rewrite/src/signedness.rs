//! Integer operands and results whose signedness is not the one that their opcode works in.
//!
//! SPIR-V allows these, and a reader that overlooks it fails in a different way on each opcode.
//! Such a failure goes away once casts make the types match, and stays if further casts undo them.

use spvhunt_case::ScalarType;
use spvhunt_case::ScalarType::{Sint, Uint};
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use spvhunt_spirv::{InstructionExt, Module, instruction};
use std::collections::BTreeMap;

/// Its name in signatures.
pub const MIXED_SIGNEDNESS: &str = "mixed signedness";

#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Casts {
    /// Each instruction gets the types that its opcode works in.
    Matching,
    /// There and back again, to tell whether any cast at all hides a failure.
    RoundTrip,
}

/// Whether an instruction works on signed values, given whether its result is signed.
fn works_signed(instruction: &Instruction, result_is_signed: bool) -> Option<bool> {
    use Op::*;
    match instruction.op() {
        SDiv | SRem | SMod | SNegate | SConvert | SLessThan | SLessThanEqual | SGreaterThan
        | SGreaterThanEqual | ShiftRightArithmetic | BitFieldSExtract | ConvertSToF
        | ConvertFToS => Some(true),
        UDiv | UMod | UConvert | ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual
        | ShiftRightLogical | BitFieldUExtract | ConvertUToF => Some(false),
        IAdd | ISub | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | Not | ShiftLeftLogical
        | BitCount | BitReverse | BitFieldInsert => Some(result_is_signed),
        ExtInst => match Glsl::from_u32(instruction.literal_at(1)?)? {
            Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::SAbs | Glsl::SSign | Glsl::FindSMsb => {
                Some(true)
            }
            Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb => Some(false),
            Glsl::FindILsb => Some(result_is_signed),
            _ => None,
        },
        _ => None,
    }
}

struct Caster {
    module: Module,
    /// The integer types, with their lanes.
    types: BTreeMap<Word, (ScalarType, u32)>,
    type_of_value: BTreeMap<Word, Word>,
    casts: Casts,
    changed: bool,
}

impl Caster {
    fn declare(&mut self, scalar: ScalarType, lanes: u32) -> Word {
        if let Some((&id, _)) = self.types.iter().find(|(_, ty)| **ty == (scalar, lanes)) {
            return id;
        }
        let (op, first, second) = match lanes {
            1 => {
                let is_signed = matches!(scalar, Sint(_));
                (Op::TypeInt, Operand::LiteralBit32(scalar.bits()), is_signed.into())
            }
            _ => (Op::TypeVector, Operand::IdRef(self.declare(scalar, 1)), lanes),
        };
        let id = self.module.fresh_id();
        let operands = vec![first, Operand::LiteralBit32(second)];
        self.module.types_global_values.push(instruction(op, None, Some(id), operands));
        self.types.insert(id, (scalar, lanes));
        id
    }

    /// The twin of an integer type that has the wrong signedness.
    fn twin(&mut self, ty: Word, signed: bool) -> Option<Word> {
        let twin = match (*self.types.get(&ty)?, signed) {
            ((Uint(bits), lanes), true) => self.declare(Sint(bits), lanes),
            ((Sint(bits), lanes), false) => self.declare(Uint(bits), lanes),
            _ => return None,
        };
        self.changed = true;
        Some(twin)
    }

    fn bitcast(&mut self, ty: Word, value: Word, block: &mut Vec<Instruction>) -> Word {
        let id = self.module.fresh_id();
        block.push(instruction(Op::Bitcast, Some(ty), Some(id), vec![Operand::IdRef(value)]));
        id
    }

    /// They belong to the operation, and are not valid on the cast that takes over its id.
    fn move_wrap_flags(&mut self, from: Word, to: Word) {
        use Decoration::{NoSignedWrap, NoUnsignedWrap};
        for annotation in &mut self.module.annotations {
            if let [Operand::IdRef(target), Operand::Decoration(NoSignedWrap | NoUnsignedWrap)] =
                &mut annotation.operands[..]
                && *target == from
            {
                *target = to;
            }
        }
    }

    fn rewrite(&mut self, mut original: Instruction, block: &mut Vec<Instruction>) {
        let result = original.result_type.zip(original.result_id);
        let result_scalar = result.and_then(|(ty, _)| self.types.get(&ty)).map(|ty| ty.0);
        let signed = works_signed(&original, matches!(result_scalar, Some(Sint(_))));
        let (Some(signed), Some((result_type, result_id))) = (signed, result) else {
            return block.push(original);
        };
        let name = original.class.opname;
        // Shift amounts, offsets and counts take no part in the signedness.
        let values = match original.op() {
            Op::BitFieldInsert => 2,
            _ if name.starts_with("Shift") || name.starts_with("BitField") => 1,
            _ => usize::MAX,
        };
        for operand in original.operands.iter_mut().take(values) {
            if let Operand::IdRef(value) = operand
                && let Some(&ty) = self.type_of_value.get(value)
                && let Some(twin) = self.twin(ty, signed)
            {
                *value = self.bitcast(twin, *value, block);
                if self.casts == Casts::RoundTrip {
                    *value = self.bitcast(ty, *value, block);
                }
            }
        }
        let Some(twin) = self.twin(result_type, signed) else { return block.push(original) };
        let mut value = self.module.fresh_id();
        original.result_id = Some(value);
        self.move_wrap_flags(result_id, value);
        if self.casts == Casts::Matching {
            original.result_type = Some(twin);
        }
        block.push(original);
        if self.casts == Casts::RoundTrip {
            value = self.bitcast(twin, value, block);
        }
        let operands = vec![Operand::IdRef(value)];
        block.push(instruction(Op::Bitcast, Some(result_type), Some(result_id), operands));
    }
}

/// The same module with every such operand and result cast; `None` if it has none.
pub fn with_casts(module: &Module, casts: Casts) -> Option<Module> {
    let reflection = Reflection::new(module, &BTreeMap::new());
    let ids = module.types_global_values.iter().filter_map(|global| global.result_id);
    let types = ids.filter_map(|id| match reflection.type_of(id) {
        Type::Scalar(scalar @ (Sint(_) | Uint(_))) => Some((id, (scalar, 1))),
        Type::Vector(scalar @ (Sint(_) | Uint(_)), lanes) => Some((id, (scalar, lanes))),
        _ => None,
    });
    let values = module.all_inst_iter().filter_map(|each| each.result_id.zip(each.result_type));
    let mut caster = Caster {
        module: module.clone(),
        types: types.collect(),
        type_of_value: values.collect(),
        casts,
        changed: false,
    };
    let mut functions = std::mem::take(&mut caster.module.functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for original in std::mem::take(&mut block.instructions) {
            caster.rewrite(original, &mut block.instructions);
        }
    }
    caster.module.functions = functions;
    caster.changed.then_some(caster.module)
}

#[cfg(test)]
mod tests {
    use super::*;
    use spvhunt_case::{ValidatorOptions, assemble, validate};

    #[test]
    fn casts_keep_a_module_valid_and_matching_ones_leave_nothing_to_cast() {
        let text = r#"; Version: 1.4
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %negated NoSignedWrap
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %pair = OpTypeVector %uint 2
            %zeros = OpConstantNull %pair
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %negated = OpSNegate %pair %zeros
            %shifted = OpShiftRightArithmetic %pair %negated %zeros
            OpReturn
            OpFunctionEnd"#;
        let module = spvhunt_spirv::decode(&assemble(text).unwrap()).unwrap();
        for casts in [Casts::Matching, Casts::RoundTrip] {
            let cast = with_casts(&module, casts).unwrap();
            validate(&cast.encode(), &ValidatorOptions::default()).unwrap();
            assert_eq!(with_casts(&cast, casts).is_none(), casts == Casts::Matching);
        }
    }
}
