//! Loops. Each has a counter that only its continue target changes, so each ends.

use super::counter::{Counter, MAX_TRIPS};
use super::exits::{self, Target, TargetKind};
use super::selection;
use crate::generator::Generator;
use crate::module::BOOL;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{LoopControl, Op, StorageClass, Word};

/// How often a block may run in one invocation.
const MAX_REPEATS: u32 = 125;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The header tests the counter.
    TestInHeader,
    /// The block after the header does, as glslang writes it.
    TestAfterHeader,
    /// The back edge is conditional.
    TestAtEnd,
    /// The header is its own continue target.
    SingleBlock,
}

/// A value that the header gets from before the loop, and then from each iteration.
#[derive(Clone, Copy)]
struct Carried {
    phi: Value,
    initial: Word,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    /// At this word of the function's code.
    Phi(usize),
    /// In a local variable, as it is before a compiler has built SSA form.
    Variable(Word),
}

struct Loop {
    form: Form,
    header: Word,
    latch: Word,
    merge: Word,
    counter: Counter,
    /// The counter, then a digest of every iteration's leftovers, then any others.
    carried: Vec<Carried>,
    /// A phi that holds the test of the iteration before.
    delayed_test: Option<Carried>,
}

pub(crate) fn can_loop(g: &Generator) -> bool {
    g.can_branch() && g.function.repeats * (MAX_TRIPS + 1) <= MAX_REPEATS
}

pub(crate) fn counted_loop(g: &mut Generator) {
    let this = open(g);
    let repeats = g.function.repeats;
    g.function.repeats *= MAX_TRIPS + 1;
    for (kind, label) in [(TargetKind::LoopMerge, this.merge), (TargetKind::Continue, this.latch)] {
        g.function.targets.push(Target { kind, label, edges: Vec::new() });
    }
    // The body sees the greater end only if it counts down, or if the test is delayed.
    let sees_end = !this.counter.counts_up || this.delayed_test.is_some();
    g.function.counters.push((this.carried[0].phi, this.counter.most + u32::from(sees_end)));
    g.scoped(|g| {
        for carried in &this.carried[2..] {
            g.offer(carried.phi);
        }
        g.share(this.carried[1].phi);
        g.share(this.carried[0].phi);
        if this.form == Form::SingleBlock {
            g.function.targets.pop();
            let count = g.dice.pick(&[1, 2, 3]);
            straight_statements(g, count);
            close(g, &this);
        } else {
            body(g, &this);
        }
    });
    g.function.repeats = repeats;
    g.function.counters.pop();
    let merge = g.function.targets.pop().expect("pushed above");
    g.join(this.merge, &merge.edges);
    if matches!(this.form, Form::TestInHeader | Form::TestAfterHeader) {
        // The counter is uniform in each iteration, but not after a loop that invocations leave apart.
        let first = usize::from(g.dice.chance(60));
        this.carried[first..].iter().for_each(|carried| g.set_waiting(carried.phi, true));
    }
}

/// Writes the header as far as its last phi.
fn open(g: &mut Generator) -> Loop {
    let form = match g.opts(Feature::ConditionalBackEdges, 45) {
        true => g.dice.pick(&[Form::TestAtEnd, Form::TestAtEnd, Form::SingleBlock]),
        false => g.dice.pick(&[Form::TestInHeader, Form::TestAfterHeader]),
    };
    let counter = Counter::choose(g);
    let digest_type = g.choose_type(|ty| ty.is_integer() && ty.bits() == 32);
    let mut initial = vec![counter.start, g.second(digest_type, Fact::WIDE)];
    let mut ty = g.any_type(1, &|_| true);
    for _ in 0..g.dice.pick(&[0, 1, 1, 2, 2, 3]) {
        initial.push(g.second(ty, Fact::CARRIED));
        if g.dice.chance(35) {
            ty = g.choose_type(|_| true);
        }
    }
    let is_delayed = matches!(form, Form::TestAtEnd | Form::SingleBlock) && g.dice.chance(30);
    initial.extend(is_delayed.then(|| g.constant(BOOL, &[1])));
    let [header, latch, merge] = [(); 3].map(|()| g.module.id());
    let in_memory = g.opts(Feature::LocalVariables, 25);
    let spill = |initial: &Value| {
        let variable = g.new_variable(StorageClass::Function, initial.ty, None);
        g.store(&variable, *initial);
        variable.root
    };
    let variables: Vec<_> = initial.iter().take(if in_memory { 2 } else { 0 }).map(spill).collect();
    let before = g.function.label;
    g.emit(Op::Branch, &[header]);
    g.begin_block(header);
    let carry = |&initial: &Value| {
        let phi = g.op(Op::Phi, initial.ty, &[initial.id, before, 0, 0]).with(Fact::CARRIED);
        Carried { phi, initial: initial.id, home: Home::Phi(g.function.code.0.len() - 2) }
    };
    let mut carried: Vec<_> = initial[variables.len()..].iter().map(carry).collect();
    for (index, (&variable, initial)) in variables.iter().zip(&initial).enumerate() {
        let phi = g.op(Op::Load, initial.ty, &[variable]);
        carried.insert(index, Carried { phi, initial: initial.id, home: Home::Variable(variable) });
    }
    let delayed_test = if is_delayed { carried.pop() } else { None };
    let latch = if form == Form::SingleBlock { header } else { latch };
    Loop { form, header, latch, merge, counter, carried, delayed_test }
}

/// From the header's phis to the back edge, for a loop of several blocks.
fn body(g: &mut Generator, this: &Loop) {
    let merge_target = g.function.targets.len() - 2;
    let first = g.module.id();
    if this.form != Form::TestInHeader {
        loop_merge(g, this);
    }
    if this.form == Form::TestAfterHeader {
        let label = g.module.id();
        g.emit(Op::Branch, &[label]);
        g.begin_block(label);
    }
    let entry = if this.form == Form::TestAtEnd {
        g.branch(first)
    } else {
        let inverted = g.dice.chance(25);
        let test = this.counter.test(g, this.carried[0].phi.id, inverted);
        if this.form == Form::TestInHeader {
            loop_merge(g, this);
        }
        // The way out may be a selection's arm, as in `while (true) { if (...) break; }`.
        let has_arm = this.form == Form::TestAfterHeader
            && g.may(Feature::Selections)
            && g.opts(Feature::EarlyExits, 30);
        let out = if has_arm { g.module.id() } else { this.merge };
        if has_arm {
            g.uses(Feature::Selections);
            g.selection_merge(first);
        }
        g.branch_conditional(test, if inverted { [out, first] } else { [first, out] });
        let edge = g.edge();
        if has_arm {
            g.begin_block(out);
            exits::branch_to(g, merge_target);
        } else {
            g.function.targets[merge_target].edges.push(edge.clone());
        }
        edge
    };
    g.join(first, &[entry]);
    let count = g.dice.pick(&[1, 2, 2, 3, 3, 4, 5]);
    g.statements(count);
    g.read_back_variables();
    // A body that ends in a break may leave the continue target unreachable.
    let breaks = g.may(Feature::EarlyExits) && g.opts_unreachable(8);
    if breaks {
        g.uses(Feature::EarlyExits);
    }
    if breaks || !g.function.targets[merge_target + 1].edges.is_empty() {
        g.drain(2);
    }
    exits::branch_to(g, merge_target + usize::from(!breaks));
    let latch = g.function.targets.pop().expect("pushed by the caller");
    if latch.edges.is_empty() {
        g.begin_block(this.latch);
        let all = this.carried.iter().chain(&this.delayed_test);
        let phis = all.filter(|carried| matches!(carried.home, Home::Phi(_)));
        phis.for_each(|carried| carry_back(g, carried, carried.initial));
        return g.emit(Op::Branch, &[this.header]);
    }
    g.join(this.latch, &latch.edges);
    if g.opts(Feature::ContinueConstructs, 15) {
        continue_construct(g);
    } else if g.dice.chance(20) {
        straight_statements(g, 1);
    }
    close(g, this);
}

/// Statements that may branch, but only among themselves.
fn continue_construct(g: &mut Generator) {
    let targets = std::mem::take(&mut g.function.targets);
    let was_sealed = std::mem::replace(&mut g.function.is_sealed, true);
    if g.can_branch() && g.takes(Feature::Selections) {
        selection::selection(g)
    } else {
        g.statements(1)
    }
    (g.function.targets, g.function.is_sealed) = (targets, was_sealed);
}

fn straight_statements(g: &mut Generator, count: usize) {
    g.function.is_straight = true;
    g.statements(count);
    g.function.is_straight = false;
}

/// Computes the next iteration's values and takes the back edge.
fn close(g: &mut Generator, this: &Loop) {
    g.read_back_variables();
    let [counter, digest, others @ ..] = &this.carried[..] else { unreachable!("see `open`") };
    let rotates = g.dice.chance(50);
    let mut results = Vec::new();
    for (index, carried) in others.iter().enumerate() {
        let ty = carried.phi.ty;
        let neighbour = others.iter().cycle().skip(index + 1).find(|other| other.phi.ty == ty);
        let swap =
            neighbour.map(|other| other.phi).filter(|phi| rotates && phi.id != carried.phi.id);
        let next = swap.unwrap_or_else(|| g.bounded(ty, Fact::CARRIED));
        carry_back(g, carried, next.id);
        results.push(next);
    }
    let ty = digest.phi.ty;
    let term = g.digest(&g.leftovers(), ty).unwrap_or_else(|| g.second(ty, Fact::WIDE));
    if g.has_output_buffer() {
        g.drain(0);
    }
    let scaled =
        if g.dice.chance(50) { g.with_constant(Op::IMul, digest.phi, 3) } else { digest.phi };
    let next_digest = g.op(Op::IAdd, ty, &[scaled.id, term.id]);
    carry_back(g, digest, next_digest.id);
    let step = if this.counter.counts_up { Op::IAdd } else { Op::ISub };
    let next = g.with_constant(step, counter.phi, 1);
    carry_back(g, counter, next.id);
    if matches!(this.form, Form::TestInHeader | Form::TestAfterHeader) {
        return g.emit(Op::Branch, &[this.header]);
    }
    let inverted = this.delayed_test.is_none() && g.dice.chance(30);
    // A delayed test runs one iteration more, and the one after that is never consulted.
    let mut condition = this.counter.test(g, next.id, inverted);
    if let Some(delayed) = &this.delayed_test {
        carry_back(g, delayed, condition);
        condition = delayed.phi.id;
    }
    if this.form == Form::SingleBlock {
        loop_merge(g, this);
    }
    let arms = if inverted { [this.merge, this.header] } else { [this.header, this.merge] };
    g.branch_conditional(condition, arms);
    // After the loop, a phi is the value of the last iteration and not of the next.
    for (carried, next) in others.iter().zip(results) {
        if g.dice.chance(50) { g.set_waiting(carried.phi, true) } else { g.offer(next) }
    }
    g.offer(next_digest);
    if g.dice.chance(40) {
        g.offer(next);
    }
    let edge = g.edge();
    g.function.targets.last_mut().expect("the loop's merge").edges.push(edge);
}

fn carry_back(g: &mut Generator, carried: &Carried, value: Word) {
    match carried.home {
        Home::Phi(at) => g.function.code.0[at..][..2].copy_from_slice(&[value, g.function.label]),
        Home::Variable(variable) => g.emit(Op::Store, &[variable, value]),
    }
}

fn loop_merge(g: &mut Generator, this: &Loop) {
    let mut hints = vec![(LoopControl::UNROLL, None); 3];
    hints.push((LoopControl::DONT_UNROLL, None));
    if g.module.version >= 4 {
        hints.push(g.dice.pick(&[
            (LoopControl::MAX_ITERATIONS, Some(MAX_TRIPS + 2)),
            (LoopControl::PEEL_COUNT, Some(1)),
            (LoopControl::PARTIAL_COUNT, Some(2)),
        ]));
    }
    let (control, parameter) = if g.opts(Feature::ControlHints, 55) {
        g.dice.pick(&hints)
    } else {
        (LoopControl::NONE, None)
    };
    let head = [this.merge, this.latch, control.bits()];
    g.function.code.push_parts(Op::LoopMerge, &[&head, parameter.as_slice()]);
}
