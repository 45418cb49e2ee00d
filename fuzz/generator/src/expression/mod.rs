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
use crate::script::Dice;
use operations::Family;
use pair::Pair;
use shape::Shaper;
use table::OPERATIONS;

/// A steered statement takes the least seen of this many pairs.
const CANDIDATES: u8 = 8;

/// A tree around any pair.
pub(crate) fn any(g: &mut Generator) {
    tree(g, false);
}

/// A tree of one family's operations, where optimisers have most of their rules.
pub(crate) fn related(g: &mut Generator) {
    tree(g, true);
}

/// An integer put together from fields of others.
pub(crate) fn packed(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.is_integer() && ty.bits() > 8);
    let mut shaper = Shaper::new(g, ty.lanes(), Family::BITS);
    let node = shaper.packed(ty.bits());
    let node = shaper.wrap(node);
    emit::tree(g, &node, ty.lanes());
}

fn tree(g: &mut Generator, is_related: bool) {
    if let Some(seen) = g.steering.clone() {
        let records = (0..CANDIDATES).map(|turn| g.record.with_other_operands(turn));
        let best = records
            .min_by_key(|record| seen.count(draw(g, &mut record.operand_dice(), is_related).0));
        g.replace_record(best.expect("there are candidates"));
    }
    let mut dice = g.record.operand_dice();
    let (pair, family) = draw(g, &mut dice, is_related);
    g.dice = dice;
    let lanes = if pair.is_vector { g.dice.pick(&[2, 2, 2, 3, 4]) } else { 1 };
    let node = Shaper::new(g, lanes, family).around(pair);
    emit::tree(g, &node, lanes);
}

/// Every pair that the case may use is as likely, within the family.
fn draw(g: &Generator, dice: &mut Dice, is_related: bool) -> (Pair, Family) {
    loop {
        let family = if is_related { dice.pick(Family::EACH) } else { Family::ALL };
        let mut member = || loop {
            let index = dice.index(OPERATIONS.len());
            if OPERATIONS[index].family.meets(family) {
                break index;
            }
        };
        let (outer, inner) = (member(), member());
        // Several throws for each couple, so that those with few classes and widths are not rare.
        for _ in 0..4 {
            let pair = Pair::draw(dice, outer, inner);
            if pair.is_possible(g.features()) {
                return (pair, family);
            }
        }
    }
}
