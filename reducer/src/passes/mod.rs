//! The reductions. A new one is a file and a row in one of the tables.
//!
//! A pass only proposes: it need not keep the module valid or its meaning the same, since the
//! validator and the predicate judge each candidate. A wrong guess that is invalid costs no test.
//!
//! If an edit can break a rule of Vulkan that spirv-val misses, add that rule in `vulkan_rules/`.

mod blocks;
mod branches;
mod capabilities;
mod constants;
mod debug;
mod decorations;
mod dispatch;
mod entry_points;
mod forward;
mod handles;
mod inline;
mod inputs;
mod instructions;
mod isolate;
mod loops;
mod merge_types;
mod offsets;
mod operands;
mod parameters;
mod pipelines;
mod reshape;
mod shapes;
mod shortcuts;
mod stage;
mod unused;
mod variables;

use crate::base::Base;
use crate::draft::{Draft, Leftovers};

/// One change to a draft. `None` gives up the candidate.
pub(crate) type Edit = Box<dyn Fn(&mut Draft) -> Option<()> + Send + Sync>;

pub(crate) struct Pass {
    pub name: &'static str,
    /// In the order in which to try them.
    pub edits: fn(&Base) -> Vec<Edit>,
    pub grouping: Grouping,
    pub leftovers: Leftovers,
    pub gain: Gain,
}

pub(crate) enum Grouping {
    /// All edits at once, then each half, each quarter and so on.
    Halves,
    /// The edits are alternatives, or move what the others refer to.
    Singly,
}

/// What a candidate must save to be worth a test.
pub(crate) enum Gain {
    Instructions,
    Any,
    /// It is easier to run on a device, whatever its size.
    Ease,
}

const fn halves(name: &'static str, edits: fn(&Base) -> Vec<Edit>) -> Pass {
    let (leftovers, gain) = (Leftovers::Sweep, Gain::Instructions);
    Pass { name, edits, grouping: Grouping::Halves, leftovers, gain }
}

const fn singly(name: &'static str, edits: fn(&Base) -> Vec<Edit>) -> Pass {
    Pass { grouping: Grouping::Singly, ..halves(name, edits) }
}

impl Pass {
    /// For bugs that need an instruction or a declaration but not its users.
    const fn without_sweep(self) -> Self {
        Self { leftovers: Leftovers::Keep, ..self }
    }

    const fn for_any_gain(self) -> Self {
        Self { gain: Gain::Any, ..self }
    }

    const fn for_ease(self) -> Self {
        Self { gain: Gain::Ease, ..self }
    }
}

/// The passes that can take off much at once.
pub(crate) static COARSE: &[Pass] = &[
    halves("debug information", debug::remove),
    halves("entry points", entry_points::remove),
    halves("unused code", unused::remove),
    halves("effects", instructions::remove_effects),
    halves("constructs", branches::skip_constructs),
    halves("else branches", branches::fold::<0>),
    halves("then branches", branches::fold::<1>),
    halves("loops", loops::run_once),
    halves("blocks", blocks::merge),
    halves("forwarding", forward::known_values),
    singly("inlining", inline::sole_calls),
    halves("first operands", forward::ancestors::<0>),
    halves("values", instructions::remove_values),
];

pub(crate) static FINE: &[Pass] = &[
    halves("instructions alone", instructions::remove_all).without_sweep(),
    halves("unused code alone", unused::remove).without_sweep(),
    halves("entry points alone", entry_points::remove).without_sweep(),
    halves("else branches alone", branches::fold::<0>).without_sweep(),
    halves("then branches alone", branches::fold::<1>).without_sweep(),
    halves("pipelines", pipelines::remove).for_any_gain(),
    halves("capabilities", capabilities::remove),
    halves("decorations", decorations::remove),
    halves("column major", decorations::to_column_major).for_any_gain(),
    halves("execution modes", entry_points::remove_modes),
    halves("second operands", forward::ancestors::<1>),
    halves("loaded values", constants::for_loads),
    singly("dispatch", dispatch::from_draw).for_ease(),
    singly("isolation", isolate::operations),
    halves("switch cases", branches::remove_cases).for_any_gain(),
    singly("taken branches", branches::take_one),
    halves("unreachable blocks", blocks::remove_unreachable),
    halves("empty blocks", blocks::bypass),
    singly("callees", entry_points::start_at_callee),
    singly("parameters", parameters::remove),
    halves("ones", constants::ones_for_values),
    singly("invocation numbers", constants::for_invocation_numbers),
    halves("patterns", constants::patterns_for_values),
    singly("earlier values", forward::earlier_values),
    singly("short outputs", shortcuts::to_new_output),
    singly("short inputs", shortcuts::from_new_input),
    singly("handles", handles::load_directly),
    singly("variables", variables::simplify),
    halves("optional operands", operands::remove_optional).for_any_gain(),
    singly("members", shapes::remove_members).for_any_gain(),
    singly("wrappers", shapes::unwrap),
    singly("stages", stage::to_vertex),
    singly("shared functions", entry_points::share_functions),
    halves("null constants", constants::to_zero).for_any_gain(),
    halves("specialisation", constants::freeze).for_any_gain(),
    singly("equal types", merge_types::alike),
    singly("equal constants", constants::merge),
    singly("other operands", operands::of_other_types),
    singly("lengths", shapes::shorten).for_any_gain(),
    singly("decoration groups", decorations::ungroup),
    singly("memory model", capabilities::simplify).for_any_gain(),
    halves("interface lists", entry_points::unlist_variables).for_any_gain(),
    singly("small constants", constants::shrink).for_any_gain(),
    singly("offsets", offsets::close_leading_gaps).for_any_gain(),
    singly("entry names", entry_points::rename).for_any_gain(),
    singly("runs", pipelines::shrink).for_any_gain(),
    singly("input sizes", inputs::shrink).for_any_gain(),
    halves("input values", inputs::zero).for_any_gain(),
    singly("simple inputs", inputs::simplify).for_any_gain(),
];

/// The search numbers this pass's candidate even if the predicate cares about ids.
pub(crate) static RENUMBER: Pass = halves("ids", |_| Vec::new()).without_sweep().for_any_gain();

/// Passes that offer many edits for each instruction wait until the module is this small.
const FEW_INSTRUCTIONS: usize = 400;

fn edit(apply: impl Fn(&mut Draft) -> Option<()> + Send + Sync + 'static) -> Edit {
    Box::new(apply)
}

/// An edit that cannot fail.
fn change(apply: impl Fn(&mut Draft) + Send + Sync + 'static) -> Edit {
    Box::new(move |draft| {
        apply(draft);
        Some(())
    })
}
