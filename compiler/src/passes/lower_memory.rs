//! Replaces the remaining pointers with byte offsets: by the module's layout in blocks, and by
//! natural alignment in private and workgroup variables.

use super::lower_descriptors::descriptor_index;
use super::{Context, Progress};
use crate::edit::{Builder, Edit, Path, Step, rewrite};
use crate::ir::{
    Alu, Layout, Mode, Op, Scalar, Shader, Type, TypeId, Types, Value, Variable, VariableId,
};
use crate::{Error, Fault};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let layouts = assign_layouts(shader);
    let shared_block = merge_workgroup_blocks(&mut shader.variables);
    let variables = &shader.variables;
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let Some(path) = Path::of_access(&b.function, value) else {
            let is_pointer = matches!(b[value].op, Op::Element | Op::Member(_) | Op::Cast(_));
            return Ok(if is_pointer { Edit::Remove } else { Edit::Keep });
        };
        let variable = &variables[path.variable.index()];
        if let (Mode::Uniform, Some(built_in), Op::Load) =
            (variable.mode, variable.io.built_in, b[value].op)
        {
            return Ok(Edit::Replace(b.emit(Op::DriverUniform(built_in), b[value].ty, &[])));
        }
        let Some(layout) = &layouts[path.variable.index()] else { return Err(misuse()) };
        let (index, steps) = match variable.interface_type {
            Some(_) => descriptor_index(b, variable.ty, &path.steps),
            None => (path.address.unwrap_or_else(|| b.index(0)), &path.steps[..]),
        };
        let (offset, layout) = byte_offset(b, layout, steps);
        let home = shared_block.filter(|_| is_workgroup_block(variable)).unwrap_or(path.variable);
        if b[value].op == Op::AddressOf {
            let start = path
                .address
                .unwrap_or_else(|| b.emit(Op::VariableAddress(home), b[value].ty, &[index]));
            return Ok(Edit::Replace(add_offset(b, start, offset)));
        } else if b[value].op == Op::ArrayLength && path.address.is_some() {
            return Err(Error::Unsupported("OpArrayLength through a variable pointer".to_owned()));
        }
        access(b, value, home, [index, offset], layout)
    })
}

fn add_offset(b: &mut Builder, address: Value, offset: Value) -> Value {
    let offset = b.convert(Alu::SExt, offset, Scalar::I64);
    let sum = b.alu(Alu::IAdd, &[address, offset]);
    if !Fault::AddressLosesCarry.is_active() {
        return sum;
    }
    let halves =
        [b.alu_with(Alu::And, address, !0 << 32), b.alu_with(Alu::And, sum, u32::MAX.into())];
    b.alu(Alu::Or, &halves)
}

fn misuse() -> Error {
    Error::Invalid("a variable is accessed in a way that its storage class forbids".to_owned())
}

fn access(
    b: &mut Builder,
    value: Value,
    variable: VariableId,
    [index, offset]: [Value; 2],
    layout: &Layout,
) -> Result<Edit, Error> {
    let instruction = b[value].clone();
    let (ty, data) = (instruction.ty, &instruction.operands[1..]);
    Ok(Edit::Replace(match (instruction.op, layout) {
        (Op::Load, _) if ty == TypeId::BOOL => {
            let word = b.emit(Op::LoadMemory(variable), TypeId::I32, &[index, offset]);
            b.alu_with(Alu::INe, word, 0)
        }
        (Op::Load, _) => b.emit(Op::LoadMemory(variable), ty, &[index, offset]),
        (Op::Store, _) => {
            let widen = b[data[0]].ty == TypeId::BOOL && !Fault::BoolStoredAsBit.is_active();
            let stored = if widen { b.convert(Alu::ZExt, data[0], Scalar::I32) } else { data[0] };
            b.emit(Op::StoreMemory(variable), ty, &[index, offset, stored])
        }
        (Op::Atomic(atomic), _) => {
            b.emit(Op::AtomicMemory(variable, atomic), ty, &[&[index, offset], data].concat())
        }
        (Op::ArrayLength, &Layout::Strided(stride @ 1.., _)) => {
            let size = b.emit(Op::BufferSize(variable), ty, &[index]);
            let end = b.alu(Alu::UMax, &[size, offset]);
            let bytes = b.alu(Alu::ISub, &[end, offset]);
            b.alu_with(Alu::UDiv, bytes, stride.into())
        }
        _ => return Err(misuse()),
    }))
}

/// The offset that `steps` lead to, and the layout there.
fn byte_offset<'a>(b: &mut Builder, mut layout: &'a Layout, steps: &[Step]) -> (Value, &'a Layout) {
    let (mut fixed, mut varying) = (0u32, None);
    for &step in steps {
        match (step, layout) {
            (Step::Member(member), Layout::Struct(members)) => {
                let (offset, inner) = &members[member as usize];
                (fixed, layout) = (fixed.wrapping_add(*offset), inner);
            }
            (Step::Element(index), Layout::Strided(stride, inner)) => {
                layout = inner;
                if let Some(index) = b.function.constant(index) {
                    fixed = fixed.wrapping_add(stride.wrapping_mul(index as u32));
                } else {
                    let scaled = b.alu_with(Alu::IMul, index, (*stride).into());
                    varying = Some(varying.map_or(scaled, |sum| b.alu(Alu::IAdd, &[sum, scaled])));
                }
            }
            _ => {}
        }
    }
    let offset = match varying {
        Some(varying) if fixed == 0 => varying,
        Some(varying) => b.alu_with(Alu::IAdd, varying, fixed.into()),
        None => b.index(fixed),
    };
    (offset, layout)
}

/// Gives the layout of each variable that is memory, and sets the sizes of those that we allocate.
fn assign_layouts(shader: &mut Shader) -> Vec<Option<Arc<Layout>>> {
    let mut known = FxHashMap::default();
    let types = &shader.types;
    let layout_of = |variable: &mut Variable| {
        if matches!(variable.mode, Mode::Private | Mode::Workgroup) {
            let natural = || natural(types, variable.ty, &mut known).layout;
            let layout = variable.layout.clone().unwrap_or_else(natural);
            variable.size = extent(types, variable.ty, &layout).max(1);
            return Some(layout);
        }
        let natural = || natural(types, variable.ty, &mut known).layout;
        variable.layout.clone().or_else(|| variable.mode.is_addressed().then(natural))
    };
    shader.variables.iter_mut().map(layout_of).collect()
}

#[derive(Clone)]
struct Natural {
    layout: Arc<Layout>,
    size: u32,
    alignment: u32,
}

/// Sizes saturate, and the limits on memory refuse such a variable if it stays in use.
fn natural(types: &Types, ty: TypeId, known: &mut FxHashMap<TypeId, Natural>) -> Natural {
    if let Some(natural) = known.get(&ty) {
        return natural.clone();
    }
    let align = |size: u32, to: u32| size.saturating_add(to - 1) / to * to;
    let (layout, size, alignment) = match (&types[ty], types.element(ty)) {
        (_, Some(element)) => {
            let Natural { layout, size, alignment } = natural(types, element, known);
            let count = types.part_count(ty).unwrap_or(0);
            (Layout::Strided(size, layout), size.saturating_mul(count), alignment)
        }
        (Type::Struct(members), _) => {
            let (mut layouts, mut end, mut alignment) = (Vec::new(), 0, 1);
            for &member in members {
                let member = natural(types, member, known);
                let offset = align(end, member.alignment);
                (end, alignment) =
                    (offset.saturating_add(member.size), alignment.max(member.alignment));
                layouts.push((offset, member.layout));
            }
            (Layout::Struct(layouts), align(end, alignment), alignment)
        }
        _ => {
            let size = ty.scalar().map_or(4, Scalar::bytes);
            (Layout::Scalar, size, size)
        }
    };
    known.entry(ty).or_insert(Natural { layout: Arc::new(layout), size, alignment }).clone()
}

/// Where the last byte of a value ends.
fn extent(types: &Types, ty: TypeId, layout: &Layout) -> u32 {
    let end = |offset: u32, index, inner| {
        types.part(ty, index).map_or(0, |part| offset.saturating_add(extent(types, part, inner)))
    };
    match layout {
        Layout::Scalar => ty.scalar().map_or(4, Scalar::bytes),
        Layout::Strided(stride, inner) => {
            let last = types.part_count(ty).unwrap_or(0).saturating_sub(1);
            end(stride.saturating_mul(last), last, inner)
        }
        Layout::Struct(members) => members
            .iter()
            .zip(0..)
            .map(|((offset, inner), index)| end(*offset, index, inner))
            .max()
            .unwrap_or(0),
    }
}

fn is_workgroup_block(variable: &Variable) -> bool {
    variable.mode == Mode::Workgroup && variable.interface_type.is_some()
}

/// Workgroup blocks all alias, so the first one is made large enough to stand for them all.
fn merge_workgroup_blocks(variables: &mut [Variable]) -> Option<VariableId> {
    let first = variables
        .iter()
        .position(is_workgroup_block)
        .filter(|_| !Fault::WorkgroupBlocksApart.is_active())?;
    let blocks = variables.iter().filter(|variable| is_workgroup_block(variable));
    variables[first].size = blocks.map(|block| block.size).max()?;
    Some(VariableId::new(first))
}
