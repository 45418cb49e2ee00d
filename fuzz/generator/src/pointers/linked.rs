//! Nodes that hold each other's addresses.

use super::addresses::{self, CLASS, Heap, U64};
use super::flow;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{Extent, Part, Ty, U32};
use crate::ops::memory::introduce;
use crate::values::{Fact, Value};
use spvhunt_spirv::spirv::{Decoration, MemoryAccess, Op, Word};

const LINK_ACCESS: [u32; 2] = [MemoryAccess::ALIGNED.bits(), 8];

/// A block of a payload and one or two links.
struct Node {
    heap: Heap,
    members: Vec<Part>,
    payload: usize,
    size: u32,
    pointer_type: Word,
}

impl Node {
    fn new(g: &mut Generator, links: usize) -> Self {
        // spirv-val takes a pointer to an array of row-major matrices for one to column-major ones.
        let ty = g.any_type(1, &g.storable());
        let is_array = matches!(ty, Ty::Aggregate(_)) && !g.is_struct(ty);
        let element = is_array.then(|| g.part(ty, 0));
        let ty = element.filter(|element| matches!(element, Ty::Matrix { .. })).unwrap_or(ty);
        let (heap, payload) = (Heap::new(g, ty), g.dice.index(links + 1));
        let mut extent = Extent { size: 0, alignment: 16 };
        let place = |index| {
            let part = if index == payload { g.lay_out(ty, 1) } else { Part::plain(U64) };
            g.append(&mut extent, part, 1)
        };
        let members: Vec<_> = (0..=links).map(place).collect();
        let pointer_type = g.module.id();
        let mut types = vec![pointer_type; members.len()];
        types[payload] = g.type_id(members[payload].ty);
        g.module.globals.push(Op::TypeForwardPointer, &[pointer_type, CLASS as u32]);
        let block = g.module.declare_anew(Op::TypeStruct, None, &types);
        g.module.globals.push(Op::TypePointer, &[pointer_type, CLASS as u32, block]);
        g.module.decorate(block, Decoration::Block, &[]);
        g.decorate_members(block, &members);
        let size = extent.size.next_multiple_of(extent.alignment);
        Self { heap, members, payload, size, pointer_type }
    }

    fn links(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|&member| member != self.payload)
    }

    /// Gives each owner `count` nodes in any order, and this invocation a pointer to its first.
    /// In a list each leads to the next and the last to null; otherwise links lead to any of them.
    fn allocate(&self, g: &mut Generator, count: u32, is_list: bool) -> Word {
        let gap = addresses::leading_gap(g);
        let mut bytes = vec![0x2a; (gap + self.size * count * self.heap.owners) as usize];
        let mut heads = Vec::new();
        for owner in 0..self.heap.owners {
            let mut starts: Vec<_> =
                (0..count).map(|n| gap + self.size * (owner * count + n)).collect();
            (1..starts.len()).for_each(|index| starts.swap(index, g.data.index(index + 1)));
            starts.truncate(if is_list { 1 + g.data.index(starts.len()) } else { starts.len() });
            for (index, &start) in starts.iter().enumerate() {
                let payload = self.members[self.payload];
                let scalars = g.random_scalars(payload.ty, Fact::INPUT);
                g.write_scalars(&mut bytes, start, payload, &mut scalars.iter());
                for link in self.links() {
                    let next = if is_list { index + 1 } else { g.data.index(starts.len()) };
                    let address = starts.get(next).map_or(0, |&start| self.heap.address(start));
                    g.write_scalars(&mut bytes, start, self.members[link], &mut [address].iter());
                }
            }
            heads.push(self.heap.address(starts[0]));
        }
        self.heap.fill(g, bytes);
        addresses::from_inputs(g, self.pointer_type, &heads)
    }

    fn payload_of(&self, g: &mut Generator, node: Word) -> Variable {
        let whole = self.heap.variable(self.pointer_type, node, U32);
        whole.at(g.uint(self.payload as u32), self.members[self.payload].ty)
    }

    fn some_link_of(&self, g: &mut Generator, node: Word) -> Word {
        let member = g.dice.among(self.links()).expect("a node has a link");
        let (ty, member) = (g.module.pointer(CLASS, self.pointer_type), g.uint(member as u32));
        g.emit_typed(Op::AccessChain, ty, &[node, member])
    }

    fn next(&self, g: &mut Generator, node: Word) -> Word {
        let link = self.some_link_of(g, node);
        g.emit_typed(Op::Load, self.pointer_type, &[link, LINK_ACCESS[0], LINK_ACCESS[1]])
    }
}

/// Follows a list to its null pointer.
pub(crate) fn list(g: &mut Generator) {
    let node = Node::new(g, 1);
    let head = [node.pointer_type, node.allocate(g, 4, true)];
    let zero = [g.type_id(U32), g.uint(0)];
    let [_, last, sum] = flow::repeat_while(
        g,
        [head, head, zero],
        |g, [at, ..]| addresses::is_not_null(g, at),
        |g, [at, _, sum]| {
            let payload = node.payload_of(g, at);
            let sum = flow::fold_in(g, sum, &payload);
            [node.next(g, at), at, sum]
        },
    );
    g.offer(Value::new(sum, U32));
    let payload = node.payload_of(g, last);
    introduce(g, payload);
}

/// Hops among nodes whose links are never null, and may change a link on the way.
pub(crate) fn graph(g: &mut Generator) {
    let (links, count) = (1 + g.dice.index(2), 2 + g.dice.below(3));
    let node = Node::new(g, links);
    let mut visited = vec![node.allocate(g, count, false)];
    for _ in 0..g.dice.pick(&[1, 2, 2, 3]) {
        let at = visited[visited.len() - 1];
        if node.heap.is_writable && g.dice.chance(35) {
            let (from, to) = (g.dice.pick(&visited), g.dice.pick(&visited));
            let link = node.some_link_of(g, from);
            g.emit(Op::Store, &[link, to, LINK_ACCESS[0], LINK_ACCESS[1]]);
        }
        visited.push(node.next(g, at));
    }
    for at in [g.dice.pick(&visited), visited[visited.len() - 1]] {
        let payload = node.payload_of(g, at);
        introduce(g, payload);
    }
}
