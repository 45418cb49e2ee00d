//! Functions and structured control flow, written directly in SSA form.
//!
//! The pool of values holds exactly those that dominate the current block. Every edge takes a
//! copy of it, and a block that edges meet in keeps what they have in common and gets phis for
//! what they do not.

pub(crate) mod calls;
mod counter;
pub(crate) mod exits;
mod function;
pub(crate) mod loops;
pub(crate) mod selection;
pub(crate) mod switch;
pub(crate) mod tangles;

pub(crate) use calls::Helper;
pub(crate) use function::Function;

use crate::generator::Generator;
use crate::module::Ty;
use crate::table;
use crate::values::{Fact, Value};
use function::Scope;
use smallvec::SmallVec;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, Word};

const MAX_DEPTH: u32 = 5;
const MAX_PHIS: usize = 4;

#[derive(Clone)]
pub(crate) struct Edge {
    from: Word,
    values: Vec<Value>,
    /// The places in `values` of the latest ones that waited for a use.
    offers: SmallVec<[usize; 3]>,
}

impl Generator {
    /// Whether a new construct may open here.
    pub(crate) fn can_branch(&self) -> bool {
        !self.function.is_straight && self.function.depth < MAX_DEPTH
    }

    /// A continue construct can have no dead end, since its last block must post-dominate it.
    fn opts_unreachable(&mut self, percent: u32) -> bool {
        !self.function.is_sealed && self.opts(Feature::UnreachableBlocks, percent)
    }

    /// Writes the next `count` statements, or as many as are left. Each leaves a block open.
    pub(crate) fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let Some(record) = self.records.pop() else { return };
            let dice = std::mem::replace(&mut self.dice, record.operand_dice());
            let data = std::mem::replace(&mut self.data, record.data_dice());
            self.function.cost += self.function.repeats;
            (self.last_operand, self.record) = (0, record);
            table::statement(self, record.row_dice());
            (self.dice, self.data) = (dice, data);
        }
    }

    /// Runs `body` in a scope whose leftovers are its own to deal with.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let function = &mut self.function;
        let inner = Scope { values: function.values.len(), variables: function.variables.len() };
        let outer = std::mem::replace(&mut function.scope, inner);
        function.depth += 1;
        let result = body(self);
        self.function.depth -= 1;
        self.function.variables.truncate(inner.variables);
        self.function.scope = outer;
        result
    }

    /// A few statements, of which at most two results are left for phis.
    fn arm(&mut self) {
        let count = self.dice.pick(&[0, 1, 1, 2, 2, 3, 4]);
        self.statements(count);
        self.drain(2);
    }

    pub(crate) fn begin_block(&mut self, label: Word) {
        self.emit(Op::Label, &[label]);
        self.function.label = label;
    }

    /// The edge that leaves the current block.
    fn edge(&self) -> Edge {
        let values = self.function.values.clone();
        let waiting = (0..values.len()).rev().filter(|&index| self.is_waiting(&values[index]));
        Edge { from: self.function.label, offers: waiting.take(3).collect(), values }
    }

    fn branch(&mut self, target: Word) -> Edge {
        self.emit(Op::Branch, &[target]);
        self.edge()
    }

    /// Begins the block that `edges` lead to. There is at least one.
    fn join(&mut self, label: Word, edges: &[Edge]) {
        self.begin_block(label);
        let first = &edges[0].values;
        let shared =
            |edge: &Edge| first.iter().zip(&edge.values).take_while(|(a, b)| a.id == b.id).count();
        let common = edges.iter().map(shared).min().expect("a join has an edge");
        self.function.values = first[..common].to_vec();
        let mut offers: Vec<Vec<Value>> = edges
            .iter()
            .map(|edge| {
                edge.offers.iter().filter(|&&at| at >= common).map(|&at| edge.values[at]).collect()
            })
            .collect();
        let mut phis = Vec::new();
        while phis.len() < MAX_PHIS
            && let Some(&leader) = offers.iter().find_map(|offers| offers.first())
        {
            phis.push(self.phi(leader, edges, &mut offers));
        }
        // With one edge this is a phi of one input; with more it shows which was taken.
        if phis.is_empty()
            && self.dice.chance(if edges.len() == 1 { 15 } else { 70 })
            && let Some(&leader) = first.last()
        {
            if edges.len() == 1 {
                self.set_waiting(leader, false);
            }
            offers[0].push(leader);
            phis.push(self.phi(leader, edges, &mut offers));
        }
        phis.into_iter().for_each(|phi| self.offer(phi));
    }

    /// A constant for an edge that has nothing to offer. A large one is all zeros, to save words.
    fn filler(&mut self, ty: Ty) -> Value {
        if ty.is_vector() {
            return self.random_constant(ty, Fact::INPUT);
        }
        self.constant(ty, &vec![0; self.leaves(ty).len()])
    }

    /// A phi like `leader`, which takes from each edge an offer if it can.
    fn phi(&mut self, leader: Value, edges: &[Edge], offers: &mut [Vec<Value>]) -> Value {
        let is_alike =
            |value: &Value| value.ty == leader.ty && value.fact.exact == leader.fact.exact;
        let (mut operands, mut fact) = (Vec::new(), Fact::UNIT);
        for (edge, offers) in edges.iter().zip(offers) {
            let offered = offers.iter().position(is_alike).map(|index| offers.remove(index));
            let others =
                edge.values.iter().rev().filter(|value| is_alike(value) && value.id != leader.id);
            let other = self.dice.among(others.take(3).copied()).filter(|_| self.dice.chance(70));
            let value = offered.or(other).unwrap_or_else(|| self.filler(leader.ty));
            operands.extend([value.id, edge.from]);
            fact = fact.join(value.fact);
        }
        self.op(Op::Phi, leader.ty, &operands).with(fact)
    }
}
