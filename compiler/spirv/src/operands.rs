//! One instruction's words to its operands, over rspirv's grammar.

use crate::instruction::{InstructionExt, grammar_of};
use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::{self, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// Decodes instructions in order, remembering what decides the form of later ones.
#[derive(Default)]
pub(crate) struct Decoder {
    bound: Word,
    /// 64-bit scalar types and their values, whose literals take two words.
    wide: FxHashSet<Word>,
    /// Imported instruction sets whose operands are not all ids.
    literal_sets: FxHashMap<Word, String>,
}

struct Reader<'a> {
    decoder: &'a Decoder,
    rest: &'a [u32],
    instruction: Instruction,
}

impl Decoder {
    pub(crate) fn new(bound: Word) -> Self {
        Self { bound, ..Self::default() }
    }

    pub(crate) fn decode(&mut self, words: &[u32]) -> Result<Instruction, String> {
        let opcode = words[0] & 0xffff;
        let class = grammar_of(opcode).ok_or_else(|| format!("unknown opcode {opcode}"))?;
        let operands = Vec::with_capacity(words.len() - 1);
        let instruction = Instruction { class, result_type: None, result_id: None, operands };
        let mut reader = Reader { decoder: self, rest: &words[1..], instruction };
        reader
            .read_all(class.operands)
            .and_then(|()| reader.finish())
            .map_err(|reason| format!("Op{} {reason}", class.opname))?;
        let instruction = reader.instruction;
        self.remember(&instruction);
        Ok(instruction)
    }

    fn remember(&mut self, instruction: &Instruction) {
        let Some(id) = instruction.result_id else { return };
        let is_wide = match instruction.op() {
            Op::TypeInt | Op::TypeFloat => instruction.literal_at(0) == Some(64),
            _ => instruction.result_type.is_some_and(|ty| self.wide.contains(&ty)),
        };
        if is_wide {
            self.wide.insert(id);
        }
        if instruction.op() == Op::ExtInstImport
            && let Some(name @ ("OpenCL.DebugInfo.100" | "DebugInfo")) = instruction.string_at(0)
        {
            self.literal_sets.insert(id, name.to_owned());
        }
    }
}

impl Reader<'_> {
    fn finish(&self) -> Result<(), String> {
        match self.rest.len() {
            0 => Ok(()),
            extra => Err(format!("has {extra} words too many")),
        }
    }

    fn read_all(&mut self, operands: &[LogicalOperand]) -> Result<(), String> {
        for operand in operands {
            match operand.quantifier {
                OperandQuantifier::One => self.read(operand.kind)?,
                OperandQuantifier::ZeroOrOne if self.rest.is_empty() => {}
                OperandQuantifier::ZeroOrOne => self.read(operand.kind)?,
                OperandQuantifier::ZeroOrMore => {
                    while !self.rest.is_empty() {
                        self.read(operand.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, kind: OperandKind) -> Result<(), String> {
        use OperandKind as Kind;
        match kind {
            Kind::IdResultType => self.instruction.result_type = Some(self.id()?),
            Kind::IdResult => self.instruction.result_id = Some(self.id()?),
            Kind::IdRef => self.push_id(Operand::IdRef)?,
            Kind::IdScope => self.push_id(Operand::IdScope)?,
            Kind::IdMemorySemantics => self.push_id(Operand::IdMemorySemantics)?,
            Kind::LiteralInteger | Kind::LiteralFloat => self.number(None)?,
            Kind::LiteralContextDependentNumber => self.number(self.instruction.result_type)?,
            Kind::LiteralString => self.string()?,
            Kind::LiteralExtInstInteger => self.extended_instruction()?,
            Kind::LiteralSpecConstantOpInteger => self.specialised_operation()?,
            Kind::PairLiteralIntegerIdRef => {
                self.number(self.instruction.id_at(0))?;
                self.push_id(Operand::IdRef)?;
            }
            Kind::PairIdRefLiteralInteger => {
                self.push_id(Operand::IdRef)?;
                self.number(None)?;
            }
            Kind::PairIdRefIdRef => {
                self.push_id(Operand::IdRef)?;
                self.push_id(Operand::IdRef)?;
            }
            _ => self.enumerant(kind)?,
        }
        Ok(())
    }

    fn word(&mut self) -> Result<u32, String> {
        self.rest.split_off_first().copied().ok_or_else(|| "lacks an operand".to_owned())
    }

    fn id(&mut self) -> Result<Word, String> {
        match self.word()? {
            id if (1..self.decoder.bound).contains(&id) => Ok(id),
            id => Err(format!("uses id {id}, outside the bound {}", self.decoder.bound)),
        }
    }

    fn push(&mut self, operand: Operand) {
        self.instruction.operands.push(operand);
    }

    fn push_id(&mut self, operand: fn(Word) -> Operand) -> Result<(), String> {
        self.id().map(|id| self.push(operand(id)))
    }

    /// A literal as wide as the type or value `like`, else of one word.
    fn number(&mut self, like: Option<Word>) -> Result<(), String> {
        let low = self.word()?;
        let operand = if like.is_some_and(|id| self.decoder.wide.contains(&id)) {
            Operand::LiteralBit64(u64::from(self.word()?) << 32 | u64::from(low))
        } else {
            Operand::LiteralBit32(low)
        };
        self.push(operand);
        Ok(())
    }

    fn string(&mut self) -> Result<(), String> {
        let end = self.rest.iter().position(|word| word.to_le_bytes().contains(&0));
        let (words, rest) = self.rest.split_at(end.ok_or("has a string with no end")? + 1);
        self.rest = rest;
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        match String::from_utf8(bytes.collect()) {
            Ok(text) => self.push(Operand::LiteralString(text)),
            // Compilers embed source text in any encoding, and spirv-val accepts it.
            Err(_) if self.instruction.op().is_debug() => {
                words.iter().for_each(|&word| self.push(Operand::LiteralBit32(word)));
            }
            Err(_) => return Err("has a string that is not UTF-8".to_owned()),
        }
        Ok(())
    }

    fn extended_instruction(&mut self) -> Result<(), String> {
        let number = self.word()?;
        self.push(Operand::LiteralExtInstInteger(number));
        let set = self.instruction.id_at(0).and_then(|id| self.decoder.literal_sets.get(&id));
        let table = match set.map(String::as_str) {
            None => return Ok(()),
            Some("DebugInfo") => &rspirv::grammar::DEBUGINFO_INSTRUCTION_TABLE,
            Some(_) => &rspirv::grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE,
        };
        let class = table.lookup_opcode(number).ok_or("has an unknown debug instruction")?;
        self.read_all(class.operands)
    }

    fn specialised_operation(&mut self) -> Result<(), String> {
        let opcode = self.word()?;
        let class = grammar_of(opcode).filter(|class| class.opcode != Op::SpecConstantOp);
        let class = class.ok_or_else(|| format!("has the unknown operation {opcode}"))?;
        self.push(Operand::LiteralSpecConstantOpInteger(class.opcode));
        match class.operands {
            [ty, _, operands @ ..] if ty.kind == OperandKind::IdResultType => {
                self.read_all(operands)
            }
            _ => Err(format!("has Op{}, which gives no value", class.opname)),
        }
    }

    fn enumerant(&mut self, kind: OperandKind) -> Result<(), String> {
        let word = self.word()?;
        let unknown = || format!("has the unknown {kind:?} {word}");
        if let Some(mask) = mask(kind, word) {
            self.push(mask.ok_or_else(unknown)?);
            // Parameters follow in the order of their bits, which rspirv's list does not keep.
            for bit in (0..32).map(|index| 1 << index).filter(|bit| word & bit != 0) {
                if let Some(Some(single)) = self::mask(kind, bit) {
                    self.read_all(&single.additional_operands())?;
                }
            }
            return Ok(());
        }
        let value = value(kind, word).ok_or_else(unknown)?;
        let parameters = value.additional_operands();
        self.push(value);
        self.read_all(&parameters)
    }
}

/// `None` if `kind` is no bit mask, and `Some(None)` if a bit is unknown.
fn mask(kind: OperandKind, word: u32) -> Option<Option<Operand>> {
    macro_rules! masks {
        ($($name:ident)*) => {
            match kind {
                $(OperandKind::$name => Some(spirv::$name::from_bits(word).map(Operand::$name)),)*
                _ => None,
            }
        };
    }
    masks!(
        ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics
        MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands
        CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
        MatrixMultiplyAccumulateOperands TensorOperands
    )
}

fn value(kind: OperandKind, word: u32) -> Option<Operand> {
    macro_rules! values {
        ($($name:ident)*) => {
            match kind {
                $(OperandKind::$name => spirv::$name::from_u32(word).map(Operand::$name),)*
                // The enumerations of the debug instruction sets have no operand of their own.
                _ => Some(Operand::LiteralBit32(word)),
            }
        };
    }
    values!(
        SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType
        FPRoundingMode FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType
        AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn Scope
        GroupOperation KernelEnqueueFlags Capability RayQueryIntersection
        RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
        CooperativeVectorMatrixLayout ComponentType
    )
}
