//! Replaces every call with its callee's body, which leaves one function.

use super::{Context, Progress};
use crate::edit::cfg;
use crate::ir::{BlockId, Function, Instruction, Op, Shader, Terminator, TypeId, Value};
use crate::{Error, Fault, limits};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let functions = &shader.functions;
    let mut measures = vec![Measure::Unknown; functions.len()];
    let (size, depth) = measure(functions, 0, 0, &mut measures)?;
    if depth == 0 && functions.len() == 1 {
        return Ok(false);
    }
    limits::INSTRUCTIONS.check(size)?;

    let mut inliner = Inliner { functions, output: Function::new(Vec::new(), TypeId::VOID) };
    inliner.output.reserve(size as usize);
    let entry = inliner.output.add_block();
    let (exit, _) = inliner.expand(0, &[], entry);
    let mut function = inliner.output;
    function[exit].terminator = Terminator::Return(None);
    cfg::tidy(&mut function);
    shader.functions = vec![function];
    Ok(true)
}

#[derive(Clone, Copy)]
enum Measure {
    Unknown,
    InProgress,
    Known(u64, u32),
}

/// A function's size once its calls are expanded, and how deeply those calls nest.
fn measure(
    functions: &[Function],
    index: usize,
    callers: u32,
    measures: &mut [Measure],
) -> Result<(u64, u32), Error> {
    match std::mem::replace(&mut measures[index], Measure::InProgress) {
        Measure::Unknown => limits::CALL_DEPTH.check(callers)?,
        Measure::InProgress => return Err(Error::Invalid("a function is recursive".to_owned())),
        known @ Measure::Known(size, depth) => {
            measures[index] = known;
            return Ok((size, depth));
        }
    }
    let function = &functions[index];
    let edges: usize =
        function.blocks.iter().map(|block| block.terminator.targets().count() + 1).sum();
    let (mut size, mut depth) = ((function.value_count() + edges) as u64, 0);
    for value in function.values() {
        size = size.saturating_add(function[value].operands.len() as u64 / 4);
        if let Op::Call(callee) = function[value].op {
            let (callee_size, callee_depth) =
                measure(functions, callee.index(), callers + 1, measures)?;
            (size, depth) = (size.saturating_add(callee_size), depth.max(callee_depth + 1));
        }
    }
    limits::CALL_DEPTH.check(depth)?;
    measures[index] = Measure::Known(size, depth);
    Ok((size, depth))
}

struct Inliner<'a> {
    functions: &'a [Function],
    output: Function,
}

/// One copy of a function.
struct Frame<'a> {
    source: &'a Function,
    arguments: &'a [Value],
    values: Vec<Option<Value>>,
}

impl Frame<'_> {
    fn value(&self, output: &mut Function, value: Value) -> Value {
        match self.source[value] {
            Instruction { op: Op::Parameter(index), .. } => self.arguments[index as usize],
            Instruction { op, ty, .. } if op.is_floating() => output.floating(op, ty),
            _ => self.values[value.index()].expect("a definition dominates its uses"),
        }
    }
}

impl Inliner<'_> {
    /// Ends the block `from` with a copy of a function. Gives the block after it, and its result.
    fn expand(&mut self, index: usize, arguments: &[Value], from: BlockId) -> (BlockId, Value) {
        let source = &self.functions[index];
        let mut frame = Frame { source, arguments, values: vec![None; source.value_count()] };
        // A call splits a block, so its copy starts in one block and may end in another.
        let starts: Vec<BlockId> = source.block_ids().map(|_| self.output.add_block()).collect();
        let ends: Vec<BlockId> = source
            .block_ids()
            .map(|id| self.copy_instructions(&mut frame, id, starts[id.index()]))
            .collect();

        let exit = self.output.add_block();
        let mut results = Vec::new();
        for id in source.block_ids() {
            for phi in cfg::phis(source, id) {
                let operands = source[phi].operands.iter();
                let operands =
                    operands.map(|&operand| frame.value(&mut self.output, operand)).collect();
                let copy = frame.value(&mut self.output, phi);
                self.output[copy].operands = operands;
            }
            let predecessors = source[id].predecessors.iter().map(|from| ends[from.index()]);
            self.output[starts[id.index()]].predecessors = predecessors.collect();

            let mut terminator = source[id].terminator.clone();
            terminator.targets_mut().for_each(|target| *target = starts[target.index()]);
            if let Some(operand) = terminator.operand_mut() {
                *operand = frame.value(&mut self.output, *operand);
            }
            if let Terminator::Return(result) = terminator {
                results.extend(result);
                self.output[exit].predecessors.push(ends[id.index()]);
                terminator = Terminator::Jump(exit);
            }
            self.output[ends[id.index()]].terminator = terminator;
        }
        self.output[from].terminator = Terminator::Jump(starts[0]);
        self.output[starts[0]].predecessors.push(from);
        (exit, self.join(exit, source.result, &results))
    }

    fn copy_instructions(&mut self, frame: &mut Frame, id: BlockId, mut block: BlockId) -> BlockId {
        for &value in &frame.source[id].instructions {
            let mut copy = frame.source[value].clone();
            if copy.op != Op::Phi {
                for operand in &mut copy.operands {
                    *operand = frame.value(&mut self.output, *operand);
                }
            }
            let result;
            if let Op::Call(callee) = copy.op {
                (block, result) = self.expand(callee.index(), &copy.operands, block);
            } else {
                result = self.output.add(copy);
                self.output[block].instructions.push(result);
            }
            frame.values[value.index()] = Some(result);
        }
        block
    }

    fn join(&mut self, exit: BlockId, ty: TypeId, results: &[Value]) -> Value {
        match *results {
            // Either there is no result, or the function never returns and nothing can use it.
            [] => self.output.floating(Op::Const(0), ty),
            [only] => only,
            [first, ..] if Fault::InlineFirstReturn.is_active() => first,
            _ => {
                let phi = Instruction { op: Op::Phi, ty, operands: results.into(), exact: false };
                let phi = self.output.add(phi);
                self.output[exit].instructions.push(phi);
                phi
            }
        }
    }
}
