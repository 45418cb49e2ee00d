//! Questions about values: where they come from, and what they are known to hold.

use super::{Base, MAX_DEPTH};
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Descriptor, Pipeline, Varying};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};

const MAX_ANCESTORS: usize = 64;

impl Base {
    /// The bits of a scalar constant.
    pub(crate) fn bits(&self, id: Word) -> Option<u64> {
        let constant = self.definition(id)?;
        let scalar = self.scalar(constant.result_type?)?;
        match constant.op() {
            Op::Constant => Some(constant.wide_literal_at(0)? & u64::MAX >> (64 - scalar.bits())),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse | Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    pub(crate) fn integer(&self, id: Word) -> Option<u32> {
        self.bits(id)?.try_into().ok()
    }

    /// The variable or parameter that `pointer` leads into, and the ids of the indices on the way.
    pub(crate) fn path(&self, mut pointer: Word) -> (Word, Vec<Word>) {
        let mut indices = Vec::new();
        for _ in 0..MAX_DEPTH {
            let step = self.definition(pointer).filter(|step| {
                matches!(step.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject)
            });
            let Some((step, inner)) = step.and_then(|step| step.id_at(0).map(|id| (step, id)))
            else {
                break;
            };
            indices.splice(0..0, step.ids().skip(1));
            pointer = inner;
        }
        (pointer, indices)
    }

    /// The values that `value` is computed from, nearest first.
    pub(crate) fn ancestors(&self, value: Word) -> Vec<Word> {
        let mut found = vec![value];
        let mut next = 0;
        while next < found.len() && found.len() < MAX_ANCESTORS {
            for id in self.definition(found[next]).into_iter().flat_map(InstructionExt::ids) {
                if self.type_of(id).is_some() && !found.contains(&id) {
                    found.push(id);
                }
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// The lanes of a constant, or what a load finds among the case's inputs. An index that is not
    /// constant is taken as 0, so this is a guess for the predicate to judge.
    pub(crate) fn likely_lanes(&self, reflection: &Reflection, value: Word) -> Option<Vec<u64>> {
        let definition = self.definition(value)?;
        let (_, count) = self.lanes(definition.result_type?)?;
        match definition.op() {
            Op::ConstantNull => Some(vec![0; count as usize]),
            Op::ConstantComposite => definition.ids().map(|lane| self.bits(lane)).collect(),
            Op::Load | Op::CompositeExtract => {
                let (variable, path) = self.origin(value)?;
                let lane = |lane| {
                    let path = [&path[..], &[lane][..usize::from(count > 1)]].concat();
                    self.input_bits(reflection, variable, &path)
                };
                (0..count).map(lane).collect()
            }
            _ => Some(vec![self.bits(value)?]),
        }
    }

    /// The variable that `value` is loaded or extracted from, and the indices to it.
    pub(crate) fn origin(&self, mut value: Word) -> Option<(Word, Vec<u32>)> {
        let mut indices = Vec::new();
        for _ in 0..MAX_DEPTH {
            let step = self.definition(value)?;
            value = step.id_at(0)?;
            match step.op() {
                Op::CopyObject => {}
                Op::CompositeExtract => {
                    indices.splice(0..0, (1..).map_while(|index| step.literal_at(index)));
                }
                Op::Load => {
                    let (variable, path) = self.path(value);
                    indices.splice(0..0, path.iter().map(|&id| self.integer(id).unwrap_or(0)));
                    return Some((variable, indices));
                }
                _ => return None,
            }
        }
        None
    }

    fn input_bits(&self, reflection: &Reflection, variable: Word, path: &[u32]) -> Option<u64> {
        let (class, ty) = reflection.variable(variable)?;
        let inputs = &self.case.inputs;
        match class {
            StorageClass::Input => self.attribute(reflection, variable, path),
            StorageClass::PushConstant => self.read(reflection, &inputs.push_constants, ty, path),
            _ => {
                let block = self.innermost_element(ty);
                let (element, path) = match path.split_first()? {
                    (&element, rest) if block != ty => (element, rest),
                    _ => (0, path),
                };
                let descriptor = descriptor_of(reflection, variable, element)?;
                self.read(reflection, inputs.resources.get(&descriptor)?.bytes()?, block, path)
            }
        }
    }

    fn attribute(&self, reflection: &Reflection, variable: Word, path: &[u32]) -> Option<u64> {
        self.case.pipelines.iter().find_map(|pipeline| {
            let Pipeline::Graphics { stages, attributes, .. } = pipeline else { return None };
            let first = stages.first()?;
            let interface =
                reflection.interface(&reflection.entry_point(first.stage, &first.entry)?);
            let input = interface.into_iter().find(|input| {
                let within = path.get(usize::from(input.vertices.is_some())..);
                input.variable == variable && within == Some(&input.path)
            })?;
            let vertex = if input.vertices.is_some() { path[0] } else { 0 };
            let vertex = (!input.patch).then_some(vertex);
            attributes.get(&Varying { vertex, slot: input.slot }).copied()
        })
    }

    fn read(
        &self,
        reflection: &Reflection,
        bytes: &[u8],
        block: Word,
        path: &[u32],
    ) -> Option<u64> {
        let (mut ty, mut offset) = (block, 0_u32);
        for &index in path {
            let part = self.part(ty, index)?;
            let number = |member, decoration| reflection.decoration_number(ty, member, decoration);
            offset = offset.checked_add(match self.op_of(ty)? {
                Op::TypeStruct => number(Some(index), Decoration::Offset)?,
                Op::TypeVector => index.checked_mul(self.scalar(part)?.size() as u32)?,
                _ => index.checked_mul(number(None, Decoration::ArrayStride)?)?,
            })?;
            ty = part;
        }
        self.scalar(ty)?.read(bytes, offset as usize)
    }
}

pub(crate) fn descriptor_of(
    reflection: &Reflection,
    variable: Word,
    element: u32,
) -> Option<Descriptor> {
    let number = |decoration| reflection.decoration_number(variable, None, decoration);
    let (set, binding) = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
    Some(Descriptor { set, binding, element })
}
