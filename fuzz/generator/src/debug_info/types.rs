//! Descriptions of types.

use super::{Debug, Describer, IS_PUBLIC};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};

const ADDRESS: u32 = 1;
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 3;
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;
const CLASS: u32 = 0;
const STRUCTURE: u32 = 1;

impl Describer {
    /// Whether `ty` is that of a variable, and not of a value.
    pub(super) fn is_pointer(&self, ty: Word) -> bool {
        self.globals.get(&ty).is_some_and(|ty| {
            ty.op() == Op::TypePointer
                && ty.operands[0] != StorageClass::PhysicalStorageBuffer.into()
        })
    }

    /// The description of what a variable of type `ty` holds, or else of `ty`.
    pub(super) fn contents(&mut self, ty: Word) -> Word {
        let pointee = self.globals.get(&ty).and_then(|ty| ty.id_at(1));
        self.description(pointee.filter(|_| self.is_pointer(ty)).unwrap_or(ty))
    }

    pub(super) fn description(&mut self, id: Word) -> Word {
        if let Some(&known) = self.descriptions.get(&id) {
            return known;
        }
        let ty = self.globals[&id].clone();
        let literal = |index| ty.literal_at(index).unwrap_or(0);
        let first = ty.id_at(0).unwrap_or(0);
        let description = match ty.op() {
            Op::TypeVoid => id,
            Op::TypeBool => self.basic("bool", 32, BOOLEAN),
            Op::TypeInt if literal(1) == 1 => self.basic("int", literal(0), SIGNED),
            Op::TypeInt => self.basic("uint", literal(0), UNSIGNED),
            Op::TypeFloat => self.basic("float", literal(0), FLOAT),
            Op::TypePointer => self.basic("pointer", 64, ADDRESS),
            Op::TypeVector => {
                let operands = [self.description(first), self.number(literal(1))];
                self.declare(Debug::TypeVector, &operands)
            }
            Op::TypeMatrix => {
                let bool = self.module.intern(Op::TypeBool, None, Vec::new());
                let column_major = self.module.intern(Op::ConstantTrue, Some(bool), Vec::new());
                let operands = [self.description(first), self.number(literal(1)), column_major];
                self.declare(Debug::TypeMatrix, &operands)
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = ty.id_at(1).map(|length| &self.globals[&length]);
                let length = length.filter(|length| length.op() == Op::Constant);
                let length = length.and_then(|length| length.literal_at(0)).unwrap_or(0);
                let operands = [self.description(first), self.number(length)];
                self.declare(Debug::TypeArray, &operands)
            }
            Op::TypeStruct => {
                let members: Vec<_> = ty.ids().map(|member| self.member(member)).collect();
                let size = self.number(0);
                self.composite("Struct", STRUCTURE, size, &members)
            }
            _ => {
                let size = self.declare(Debug::InfoNone, &[]);
                self.composite("@type.opaque", CLASS, size, &[])
            }
        };
        self.descriptions.insert(id, description);
        description
    }

    fn basic(&mut self, name: &str, bits: u32, encoding: u32) -> Word {
        let operands = [self.text(name), self.number(bits), self.number(encoding), self.number(0)];
        self.declare(Debug::TypeBasic, &operands)
    }

    fn member(&mut self, ty: Word) -> Word {
        let head = [self.text("member"), self.description(ty)];
        let rest = [0, 0, IS_PUBLIC].map(|number| self.number(number));
        let operands = [&head[..], &self.place(), &rest].concat();
        self.declare(Debug::TypeMember, &operands)
    }

    fn composite(&mut self, name: &str, tag: u32, size: Word, members: &[Word]) -> Word {
        let head = [self.text(name), self.number(tag)];
        let rest = [self.unit, head[0], size, self.number(IS_PUBLIC)];
        let operands = [&head[..], &self.place(), &rest, members].concat();
        self.declare(Debug::TypeComposite, &operands)
    }
}
