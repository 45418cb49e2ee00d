//! Values that we know and a compiler cannot, since they are in a uniform buffer.
//!
//! They are the same in every invocation, so a branch on one never parts invocations.

use super::draft::{BOOL, Draft, Plain, WORD};
use super::survey::plain_type;
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Case, Descriptor, Feature, Resource, ScalarType};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{Module, instruction};

const FLOAT: Plain = (ScalarType::Float(32), 1);
const SIGNED: Plain = (ScalarType::Sint(32), 1);

/// The buffer, which has one member for each value.
#[derive(Clone)]
pub(super) struct Secrets {
    binding: u32,
    values: Vec<u32>,
    /// Its struct and its variable, once it is needed.
    declared: Option<(Word, Word)>,
}

impl Secrets {
    pub(super) fn new(module: &Module, parent: &Case) -> Option<Self> {
        let declared = Reflection::new(module, &parent.inputs.specialisation);
        let ids = module.types_global_values.iter().filter_map(|global| global.result_id);
        let taken = ids.filter_map(|id| declared.decoration_number(id, None, Decoration::Binding));
        let last = taken.chain(parent.inputs.resources.keys().map(|at| at.binding)).max();
        let binding = last.map_or(Some(0), |last| last.checked_add(1))?;
        Some(Self { binding, values: Vec::new(), declared: None })
    }

    pub(super) fn resource(&self) -> Option<(Descriptor, Resource)> {
        let mut bytes: Vec<u8> = self.values.iter().flat_map(|value| value.to_le_bytes()).collect();
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let descriptor = Descriptor { set: 0, binding: self.binding, element: 0 };
        self.declared.map(|_| (descriptor, Resource::Buffer(bytes)))
    }
}

impl Draft {
    /// A 32-bit word with this value. It is a mere constant for a subject without uniform buffers.
    pub(super) fn opaque(&mut self, value: u32) -> Word {
        if !self.allows(Feature::UniformBuffers) {
            return self.word(value);
        }
        let word = self.ty(WORD);
        let (block, variable) = self.secrets.declared.unwrap_or_else(|| self.declare_secrets());
        let known = self.secrets.values.iter().position(|&each| each == value);
        let member = known.unwrap_or(self.secrets.values.len()) as u32;
        if known.is_none() {
            self.secrets.values.push(value);
            let globals = self.module.types_global_values.iter_mut();
            for declaration in globals.filter(|each| each.result_id == Some(block)) {
                declaration.operands.push(Operand::IdRef(word));
            }
            let offset = [member.into(), Decoration::Offset.into(), (member * 4).into()];
            let operands = [Operand::IdRef(block)].into_iter().chain(offset).collect();
            self.module.annotations.push(instruction(Op::MemberDecorate, None, None, operands));
        }
        let (pointer, member) = (self.pointer(StorageClass::Uniform, word), self.word(member));
        let chain = self.emit_as(Op::AccessChain, pointer, &[variable, member]);
        self.emit(Op::Load, WORD, &[chain])
    }

    fn declare_secrets(&mut self) -> (Word, Word) {
        let block = self.aggregate(Op::TypeStruct, &[]);
        let variable = self.global(StorageClass::Uniform, block);
        self.module.decorate(block, Decoration::Block, None);
        self.module.decorate(variable, Decoration::DescriptorSet, Some(0));
        self.module.decorate(variable, Decoration::Binding, Some(self.secrets.binding));
        *self.secrets.declared.insert((block, variable))
    }

    /// A word whose value does not matter.
    pub(super) fn any_opaque(&mut self) -> Word {
        let value = self.random.u32(..8);
        self.opaque(value)
    }

    pub(super) fn opaque_bool(&mut self, truth: bool) -> Word {
        type Test = fn(&u32, &u32) -> bool;
        const TESTS: [(Op, Test); 4] = [
            (Op::IEqual, u32::eq),
            (Op::INotEqual, u32::ne),
            (Op::ULessThan, u32::lt),
            (Op::UGreaterThanEqual, u32::ge),
        ];
        let (left, right) = (self.random.u32(..4), self.random.u32(1..4));
        let fitting: Vec<_> = TESTS.iter().filter(|row| row.1(&left, &right) == truth).collect();
        let op = fitting[self.random.usize(..fitting.len())].0;
        let left = self.opaque(left);
        let right = if self.random.u8(..4) == 0 { self.opaque(right) } else { self.word(right) };
        self.emit(op, BOOL, &[left, right])
    }

    /// A value of this type that depends on a word.
    pub(super) fn spread(&mut self, word: Word, plain: Plain) -> Word {
        let scalar = (plain.0, 1);
        let lane = match plain.0 {
            ScalarType::Bool => {
                let zero = self.word(0);
                self.emit(Op::INotEqual, BOOL, &[word, zero])
            }
            ScalarType::Float(_) => self.emit(Op::ConvertUToF, scalar, &[word]),
            ScalarType::Uint(32) => word,
            ScalarType::Uint(_) => self.emit(Op::UConvert, scalar, &[word]),
            ScalarType::Sint(32) => self.emit(Op::Bitcast, scalar, &[word]),
            ScalarType::Sint(_) => {
                let signed = self.emit(Op::Bitcast, SIGNED, &[word]);
                self.emit(Op::SConvert, scalar, &[signed])
            }
        };
        self.splat(plain, lane)
    }

    /// A word that depends on a value.
    pub(super) fn gather(&mut self, value: Word, (scalar, lanes): Plain) -> Word {
        let lane = self.random.u32(..lanes);
        let lane = if lanes == 1 { value } else { self.extract((scalar, 1), value, lane) };
        let narrow = match scalar {
            ScalarType::Bool => {
                let arms = [1, 0].map(|value| self.word(value));
                return self.select(WORD, lane, arms);
            }
            ScalarType::Uint(32) => return lane,
            ScalarType::Uint(_) => return self.emit(Op::UConvert, WORD, &[lane]),
            _ if scalar.bits() == 32 => lane,
            ScalarType::Sint(_) => self.emit(Op::SConvert, SIGNED, &[lane]),
            ScalarType::Float(_) => self.emit(Op::FConvert, FLOAT, &[lane]),
        };
        self.emit(Op::Bitcast, WORD, &[narrow])
    }

    /// `None` unless the type is plain.
    pub(super) fn zero(&mut self, ty: Word) -> Option<Word> {
        let plain = plain_type(&self.module, ty)?;
        Some(self.constant(plain, 0))
    }
}
