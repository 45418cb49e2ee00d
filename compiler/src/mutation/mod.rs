//! Wrong variants of the algebraic rules and of the front end's lowerings, made mechanically.
//!
//! Unlike the faults, nobody has looked at these while writing the generator, so the share that a
//! search finds says how good the search is. Only the `mutations` benchmark uses them.

mod lowerings;
mod rules;

pub(crate) use lowerings::mutate_lowering;

use crate::ir::Alu;
use crate::passes::algebraic_rules::Rule;
use crate::{Options, entry_points, frontend};
use lowerings::{Change, Site};
use spvhunt_spirv::Module;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

/// One wrong variant. Its name says what is changed.
#[derive(Clone, Copy)]
pub struct Mutation(Kind);

#[derive(Clone, Copy)]
enum Kind {
    Rule(&'static rules::Mutant),
    Lowering(Site, Change),
}

thread_local! {
    static ACTIVE: Cell<Option<Mutation>> = const { Cell::new(None) };
    static HAS_APPLIED: Cell<bool> = const { Cell::new(false) };
    /// The wrong rules that are asked about and have matched nothing so far.
    static UNMATCHED: RefCell<Vec<&'static Rule>> = const { RefCell::new(Vec::new()) };
    /// The places that the front end comes by, while they are wanted.
    static SITES: RefCell<Option<Vec<Site>>> = const { RefCell::new(None) };
}

impl Mutation {
    /// By name: those of every rule, and of the lowering of each instruction in `modules`.
    pub fn all(modules: impl IntoIterator<Item = Module>) -> BTreeMap<String, Self> {
        let rules = rules::MUTANTS.iter().map(|it| (it.name.clone(), Self(Kind::Rule(it))));
        let mut all: BTreeMap<_, _> = rules.collect();
        for module in modules {
            SITES.set(Some(Vec::new()));
            for entry in entry_points(&module) {
                let options =
                    Options { entry: Some(entry.name), stage: entry.stage, ..Options::default() };
                // Up to where it fails, a translation has still come by its sites.
                let _ = frontend::translate(&module, &options);
            }
            for site in SITES.take().into_iter().flatten() {
                let variants = site.changes().map(|change| (site.name(change), change));
                all.extend(
                    variants.map(|(name, change)| (name, Self(Kind::Lowering(site, change)))),
                );
            }
        }
        all
    }

    /// Which of `all` change what `compile` makes of `module`. One compilation rules most out.
    pub fn in_play(all: &[Self], module: &Module, compile: impl Fn()) -> Vec<bool> {
        let rule = |mutation: &Self| match mutation.0 {
            Kind::Rule(mutant) => Some(&mutant.rule),
            Kind::Lowering(..) => None,
        };
        UNMATCHED.set(all.iter().filter_map(rule).collect());
        if UNMATCHED.with_borrow(|rules| !rules.is_empty()) {
            compile();
        }
        let unmatched = UNMATCHED.take();
        let instructions: BTreeSet<_> = module.all_inst_iter().map(lowerings::name_of).collect();
        let may_apply = |mutation: &Self| match mutation.0 {
            Kind::Rule(mutant) => !unmatched.iter().any(|&rule| std::ptr::eq(rule, &mutant.rule)),
            Kind::Lowering(site, _) => instructions.contains(site.instruction),
        };
        all.iter().map(|mutation| may_apply(mutation) && mutation.during(&compile).1).collect()
    }

    /// Whether it is in a rule, which only an optimising compilation applies.
    pub fn is_of_rule(self) -> bool {
        matches!(self.0, Kind::Rule(_))
    }

    /// Puts it into whatever this thread compiles during `work`, and says if it changed anything.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> (T, bool) {
        ACTIVE.set(Some(self));
        let result = work();
        ACTIVE.set(None);
        (result, HAS_APPLIED.take())
    }
}

/// The wrong rule that is in, if any, and whether it goes before the right ones.
pub(crate) fn wrong_rule() -> Option<(&'static Rule, bool)> {
    match ACTIVE.get()?.0 {
        Kind::Rule(mutant) => Some((&mutant.rule, mutant.goes_first)),
        Kind::Lowering(..) => None,
    }
}

pub(crate) fn note_matches(matches: impl Fn(&Rule) -> bool) {
    UNMATCHED.with_borrow_mut(|rules| rules.retain(|rule| !matches(rule)));
}

pub(crate) fn note_applied() {
    HAS_APPLIED.set(true);
}

/// The opcodes that `alu` may be mistaken for: of the other signedness, or another comparison.
fn confusions(alu: Alu) -> impl Iterator<Item = Alu> {
    use Alu::*;
    const SIGNEDNESS: [(Alu, Alu); 11] = [
        (UDiv, SDiv),
        (URem, SRem),
        (UMin, SMin),
        (UMax, SMax),
        (UMulHigh, SMulHigh),
        (LShr, AShr),
        (ULt, SLt),
        (ULe, SLe),
        (ZExt, SExt),
        (FToU, FToS),
        (UToF, SToF),
    ];
    const COMPARISONS: [(Alu, Alu); 8] = [
        (ULt, ULe),
        (SLt, SLe),
        (FLt, FLe),
        (IEq, INe),
        (FEq, FNe),
        (UMin, UMax),
        (SMin, SMax),
        (FMin, FMax),
    ];
    let both_ways = SIGNEDNESS.into_iter().chain(COMPARISONS).flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.filter(move |pair| pair.0 == alu).map(|pair| pair.1)
}

/// Two operands of one type whose order matters.
fn ordered_operands(alu: Alu) -> Option<(usize, usize)> {
    match alu {
        Alu::Select | Alu::Fma => Some((1, 2)),
        Alu::Ldexp | Alu::FMin | Alu::FMax => None,
        _ => (alu.signature().arity() == 2 && !alu.commutes()).then_some((0, 1)),
    }
}
