//! Functions: an arena of instructions, and blocks that put them in order.

use super::{Op, TypeId, VariableId, handle};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

handle! {
    /// An instruction, and its result.
    Value
}

handle! {
    /// An index into [`Function::blocks`].
    BlockId
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub op: Op,
    /// [`TypeId::VOID`] if it has no result.
    pub ty: TypeId,
    pub operands: SmallVec<[Value; 4]>,
    /// NoContraction: it may not be fused or reassociated.
    pub exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Terminator {
    Jump(BlockId),
    /// To the first block if the boolean is true, else to the second.
    Branch(Value, [BlockId; 2]),
    Switch {
        selector: Value,
        default: BlockId,
        cases: Vec<(u64, BlockId)>,
    },
    Return(Option<Value>),
    /// Discards the fragment and ends the invocation.
    Kill,
    #[default]
    Unreachable,
}

impl Terminator {
    /// The target of each edge; a block may appear more than once.
    pub(crate) fn targets(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let (cases, others): (&[_], &[_]) = match self {
            Self::Jump(target) => (&[], std::slice::from_ref(target)),
            Self::Branch(_, targets) => (&[], targets),
            Self::Switch { default, cases, .. } => (cases, std::slice::from_ref(default)),
            _ => (&[], &[]),
        };
        cases.iter().map(|case| case.1).chain(others.iter().copied())
    }

    pub(crate) fn targets_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let (cases, others): (&mut [_], &mut [_]) = match self {
            Self::Jump(target) => (&mut [], std::slice::from_mut(target)),
            Self::Branch(_, targets) => (&mut [], targets),
            Self::Switch { default, cases, .. } => (cases, std::slice::from_mut(default)),
            _ => (&mut [], &mut []),
        };
        cases.iter_mut().map(|case| &mut case.1).chain(others)
    }

    pub(crate) fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Switch { selector: value, .. } => Some(value),
            Self::Return(value) => value,
            _ => None,
        }
    }

    pub(crate) fn operand_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Branch(value, _) | Self::Switch { selector: value, .. } => Some(value),
            Self::Return(value) => value.as_mut(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// Each appears once, however many edges it has to this block.
    pub predecessors: Vec<BlockId>,
    /// Phis come first.
    pub instructions: Vec<Value>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub parameters: Vec<TypeId>,
    pub result: TypeId,
    /// The entry comes first. Every block is reachable and comes after its dominators.
    pub blocks: Vec<Block>,
    arena: Vec<Instruction>,
    floating: FxHashMap<(Op, TypeId), Value>,
}

impl Function {
    pub(crate) fn new(parameters: Vec<TypeId>, result: TypeId) -> Self {
        Self { parameters, result, blocks: vec![], arena: vec![], floating: FxHashMap::default() }
    }

    /// Every value's index is below this. Some belong to instructions that were removed.
    pub(crate) fn value_count(&self) -> usize {
        self.arena.len()
    }

    pub(crate) fn reserve(&mut self, instructions: usize) {
        self.arena.reserve_exact(instructions);
    }

    /// Makes an instruction, which the caller puts in a block. Floating ones are made only once.
    pub(crate) fn add(&mut self, instruction: Instruction) -> Value {
        let next = Value::new(self.arena.len());
        let value = if instruction.op.is_floating() {
            *self.floating.entry((instruction.op, instruction.ty)).or_insert(next)
        } else {
            next
        };
        if value == next {
            self.arena.push(instruction);
        }
        value
    }

    /// A constant, a parameter or an address.
    pub(crate) fn floating(&mut self, op: Op, ty: TypeId) -> Value {
        self.add(Instruction { op, ty, operands: SmallVec::new(), exact: false })
    }

    /// Gives each variable its new number. One that has none must be unused, and gets a number
    /// that the validator would refuse.
    pub(crate) fn renumber_variables(&mut self, numbers: &[Option<VariableId>]) {
        self.floating.retain(|(op, _), _| op.variable().is_none());
        for (index, instruction) in self.arena.iter_mut().enumerate() {
            let Some(variable) = instruction.op.variable_mut() else { continue };
            let number = numbers.get(variable.index()).copied().flatten();
            *variable = number.unwrap_or(VariableId::new(u32::MAX as usize));
            if instruction.op.is_floating() {
                self.floating.insert((instruction.op, instruction.ty), Value::new(index));
            }
        }
    }

    pub(crate) fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId::new(self.blocks.len() - 1)
    }

    pub(crate) fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    /// The instructions of every block, in order.
    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.instructions).copied()
    }

    /// The bits of `value`, if it is a constant.
    pub(crate) fn constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Index<Value> for Function {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.arena[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Instruction {
        &mut self.arena[value.index()]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
