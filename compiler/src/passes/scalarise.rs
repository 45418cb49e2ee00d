//! Replaces every vector, array and struct value with its leaves, and each load or store of one
//! with an access to each leaf. Only image operations still give vectors.

use super::{Context, Progress};
use crate::edit::{Builder, Edit, rewrite};
use crate::ir::{Instruction, Op, Shader, Type, TypeId, Types, Value};
use crate::{Error, Fault, limits};
use smallvec::SmallVec;
use std::ops::Range;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let function = &mut shader.functions[0];
    let mut leaves =
        Leaves { pool: Vec::new(), ranges: vec![None; function.value_count()], phi_operands: 0 };
    let mut phis = Vec::new();
    let progress = rewrite(&mut shader.types, function, |b, _, value| {
        let edit = leaves.split(b, value)?;
        if b[value].op == Op::Phi && matches!(edit, Edit::Remove) {
            phis.push(value);
        }
        Ok(edit)
    })?;

    // The operands of a phi may be defined after it, so they are filled in last.
    let mut b = Builder::new(std::mem::take(&mut shader.types), shader.functions.remove(0));
    for phi in phis {
        let own = leaves.of(&mut b, phi)?;
        for operand in b[phi].operands.clone() {
            let incoming = leaves.of(&mut b, operand)?;
            leaves.charge(own.len())?;
            for (leaf, source) in own.clone().zip(incoming) {
                b.function[leaves.pool[leaf]].operands.push(leaves.pool[source]);
            }
        }
    }
    shader.types = b.types;
    shader.functions.push(b.function);
    Ok(progress)
}

/// The leaves of each composite value, as ranges of one list so that extracting copies nothing.
struct Leaves {
    pool: Vec<Value>,
    ranges: Vec<Option<Range<usize>>>,
    /// Phi operands made so far.
    phi_operands: usize,
}

fn is_composite(types: &Types, ty: TypeId) -> bool {
    types.part_count(ty).is_some()
}

/// Calls `visit` with the type of each leaf in turn.
fn each_leaf_type(types: &Types, ty: TypeId, visit: &mut impl FnMut(TypeId)) {
    match types.part_count(ty) {
        _ if types.leaves(ty) == 0 => {}
        None => visit(ty),
        Some(count) => {
            (0..count)
                .filter_map(|n| types.part(ty, n))
                .for_each(|part| each_leaf_type(types, part, visit));
        }
    }
}

fn leaf_types(types: &Types, ty: TypeId) -> SmallVec<[TypeId; 16]> {
    let mut list = SmallVec::new();
    each_leaf_type(types, ty, &mut |leaf| list.push(leaf));
    list
}

/// How many leaves come before a part.
fn leaves_before(types: &Types, whole: TypeId, index: u32) -> usize {
    let count = match &types[whole] {
        Type::Struct(members) => members[..index as usize].iter().map(|&ty| types.leaves(ty)).sum(),
        Type::Array(element, _) => types.leaves(*element) * u64::from(index),
        _ => index.into(),
    };
    count as usize
}

/// Appends a pointer to each leaf under `pointer`.
fn leaf_pointers(b: &mut Builder, pointer: Value, ty: TypeId, list: &mut Vec<(Value, TypeId)>) {
    match b.types.part_count(ty) {
        _ if b.types.leaves(ty) == 0 => {}
        None => list.push((pointer, ty)),
        Some(count) => {
            for index in 0..count {
                let part = if matches!(b.types[ty], Type::Struct(_)) {
                    b.step(Op::Member(index), &[pointer])
                } else {
                    let index = b.index(index);
                    b.step(Op::Element, &[pointer, index])
                };
                leaf_pointers(
                    b,
                    part,
                    b.types.part(ty, index).expect("it has that many parts"),
                    list,
                );
            }
        }
    }
}

impl Leaves {
    /// Where the leaves of `value` are in the pool.
    fn of(&mut self, b: &mut Builder, value: Value) -> Result<Range<usize>, Error> {
        if let Some(Some(range)) = self.ranges.get(value.index()) {
            return Ok(range.clone());
        }
        let (start, ty) = (self.pool.len(), b[value].ty);
        match b.function.constant(value).filter(|_| is_composite(&b.types, ty)) {
            Some(bits) => {
                limits::VALUE_SCALARS.check(b.types.leaves(ty))?;
                for leaf in leaf_types(&b.types, ty) {
                    self.pool.push(b.constant(leaf, bits));
                }
                self.ranges[value.index()] = Some(start..self.pool.len());
            }
            None => self.pool.push(value),
        }
        limits::TOTAL_SCALARS.check(self.pool.len())?;
        Ok(start..self.pool.len())
    }

    fn charge(&mut self, phi_operands: usize) -> Result<(), Error> {
        self.phi_operands += phi_operands;
        limits::TOTAL_SCALARS.check(self.phi_operands)
    }

    fn split(&mut self, b: &mut Builder, value: Value) -> Result<Edit, Error> {
        let (op, ty) = (b[value].op, b[value].ty);
        let whole = match op {
            Op::Store => b[b[value].operands[1]].ty,
            Op::Extract(_) => b[b[value].operands[0]].ty,
            _ => ty,
        };
        if !is_composite(&b.types, whole) {
            return Ok(Edit::Keep);
        }
        limits::VALUE_SCALARS.check(b.types.leaves(whole))?;
        let Instruction { operands, .. } = b[value].clone();
        let mut sources: SmallVec<[Range<usize>; 4]> = SmallVec::new();
        for &operand in operands.iter().filter(|_| op != Op::Phi) {
            sources.push(self.of(b, operand)?);
        }

        let start = self.pool.len();
        match op {
            Op::Extract(index) => {
                let first = sources[0].start + leaves_before(&b.types, whole, index);
                if !is_composite(&b.types, ty) {
                    return Ok(Edit::Replace(self.pool[first]));
                }
                self.ranges[value.index()] = Some(first..first + b.types.leaves(ty) as usize);
                return Ok(Edit::Remove);
            }
            Op::Construct => {
                sources.into_iter().for_each(|part| self.pool.extend_from_within(part))
            }
            Op::Insert(index) => {
                let before = leaves_before(&b.types, whole, index);
                let before = if Fault::InsertCountsParts.is_active() {
                    before.min(index as usize)
                } else {
                    before
                };
                self.pool.extend_from_within(sources[0].clone());
                self.pool.copy_within(sources[1].clone(), start + before);
            }
            Op::Load | Op::Store | Op::Interpolate(_) => {
                let mut pointers = Vec::new();
                leaf_pointers(b, operands[0], whole, &mut pointers);
                for (nth, (pointer, leaf)) in pointers.into_iter().enumerate() {
                    let mut operands = operands.clone();
                    operands[0] = pointer;
                    if op == Op::Store {
                        operands[1] = self.pool[sources[1].start + nth];
                        b.emit(op, ty, &operands);
                    } else {
                        self.pool.push(b.emit(op, leaf, &operands));
                    }
                }
            }
            Op::Image(_) => {
                let vector = b.emit(op, ty, &operands);
                for (leaf, lane) in leaf_types(&b.types, ty).into_iter().zip(0..) {
                    self.pool.push(b.emit(Op::Extract(lane), leaf, &[vector]));
                }
            }
            // Arithmetic, derivatives and phis. A select's condition may be one for all leaves.
            _ => {
                for (nth, leaf) in leaf_types(&b.types, ty).into_iter().enumerate() {
                    let pick = |source: &Range<usize>| self.pool[source.start + nth % source.len()];
                    let operands: SmallVec<[Value; 4]> = sources.iter().map(pick).collect();
                    self.pool.push(b.emit(op, leaf, &operands));
                }
            }
        }
        self.ranges[value.index()] = Some(start..self.pool.len());
        limits::TOTAL_SCALARS.check(self.pool.len())?;
        Ok(Edit::Remove)
    }
}
