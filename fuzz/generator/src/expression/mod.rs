//! Small trees of operations, in which any operation can feed any other whose type fits.
//!
//! A tree starts from a [`Pair`]: two operations, one feeding the other, with a class of constant
//! beside them. That is what a peephole optimiser matches. `shape` grows a tree around it, and
//! `emit` writes the tree, with a guard only where it cannot tell that an operand is safe.

mod classes;
mod coverage;
mod emit;
mod fields;
mod leaves;
mod operations;
mod pair;
mod shape;
mod table;
mod term;

pub use coverage::ExpressionCoverage;

use crate::generator::Generator;
use crate::script::{Dice, Record};
use operations::Family;
use pair::Pair;
use shape::Shaper;
use table::OPERATIONS;

/// A steered statement takes the least seen of this many pairs.
const CANDIDATES: u8 = 8;

/// A tree around any pair, which in a campaign is one that has been seen least.
pub(crate) fn any(g: &mut Generator) {
    if let Some(seen) = g.steering.clone() {
        let records = (0..CANDIDATES).map(|turn| g.record.with_other_operands(turn));
        let count = |record: &Record| seen.count(draw(g, &mut record.operand_dice(), Family::ALL));
        g.replace_record(records.min_by_key(count).expect("there are candidates"));
    }
    let mut dice = g.record.operand_dice();
    let pair = draw(g, &mut dice, Family::ALL);
    g.dice = dice;
    tree(g, pair, Family::ALL);
}

/// A tree of one family's operations, where optimisers have most of their rules. Float controls
/// are in few modules, so those spend most trees on floats.
pub(crate) fn related(g: &mut Generator) {
    let is_controlled = !g.float_modes.is_empty() && g.dice.chance(60);
    let family = g.dice.pick(if is_controlled { Family::OF_FLOATS } else { Family::EACH });
    let mut dice = g.dice.fork();
    let pair = draw(g, &mut dice, family);
    tree(g, pair, family);
}

/// An integer put together from fields of others.
pub(crate) fn packed(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.is_integer() && ty.bits() > 8);
    let mut shaper = Shaper::new(g, ty.lanes(), Family::BITS);
    let node = shaper.packed(ty.bits());
    let node = shaper.wrap(node);
    emit::tree(g, &node, ty.lanes());
}

fn tree(g: &mut Generator, pair: Pair, family: Family) {
    let lanes = if pair.is_vector { g.dice.pick(&[2, 2, 2, 3, 4]) } else { 1 };
    let node = Shaper::new(g, lanes, family).around(pair);
    emit::tree(g, &node, lanes);
}

/// A pair of the family that the case may use. An operation often feeds itself.
fn draw(g: &Generator, dice: &mut Dice, family: Family) -> Pair {
    let features = g.features();
    loop {
        let mut member = || loop {
            let index = dice.index(OPERATIONS.len());
            if OPERATIONS[index].family.meets(family) {
                break index;
            }
        };
        let (outer, inner) = (member(), member());
        let inner = if dice.chance(6) { outer } else { inner };
        if OPERATIONS[outer].slots.iter().all(|slot| slot.sort != OPERATIONS[inner].result) {
            continue;
        }
        // Many throws for each couple, so that those with few classes and widths are not rare.
        let mut throws = (0..24).map(|_| Pair::draw(dice, outer, inner));
        if let Some(pair) = throws.find(|pair| pair.is_possible(features)) {
            return pair;
        }
    }
}
