//! The passes, one to a file, and the order in which they run.

pub(crate) mod algebraic_rules;
mod eliminate_common_subexpressions;
mod flatten_branches;
mod fold_constants;
mod forward_stores;
mod inline_functions;
mod lower_compute_ids;
mod lower_descriptors;
mod lower_f16;
mod lower_frexp;
mod lower_io;
mod lower_memory;
mod lower_patch_vertices;
mod lower_subgroup_ids;
mod mark_compact;
mod propagate_copies;
mod remove_dead_code;
pub(crate) mod remove_dead_variables;
mod scalarise;
mod simplify_algebra;
mod simplify_control_flow;
mod split_interface_blocks;
mod split_variables;
mod variables_to_ssa;

use crate::fault::Injection;
use crate::ir::Shader;
use crate::validate::validate;
use crate::{Error, Observer, Options, PassRun, frontend};
use spvhunt_spirv::Module;

struct Context<'a> {
    options: &'a Options,
    observer: &'a mut dyn Observer,
    optional_runs: usize,
}

/// Whether a pass changed the shader.
type Progress = Result<bool, Error>;

#[derive(Clone, Copy)]
struct Pass {
    name: &'static str,
    run: fn(&mut Shader, &mut Context) -> Progress,
}

enum Phase {
    /// Each of these runs once, and the back end depends on them.
    Lower(&'static [Pass]),
    /// These repeat while they make progress, for at most so many rounds.
    Optimise(usize, &'static [Pass]),
}

macro_rules! passes {
    ($($name:ident),*) => {
        &[$(Pass { name: stringify!($name), run: $name::run }),*]
    };
}

/// Every pass but the first works on the one function that inlining leaves, and those after
/// `scalarise` on scalars.
const PIPELINE: &[Phase] = &[
    Phase::Lower(passes![
        inline_functions,
        lower_frexp,
        scalarise,
        split_interface_blocks,
        mark_compact,
        lower_patch_vertices,
        lower_descriptors
    ]),
    Phase::Optimise(
        2,
        passes![
            split_variables,
            variables_to_ssa,
            propagate_copies,
            fold_constants,
            remove_dead_code
        ],
    ),
    Phase::Lower(passes![lower_io, lower_subgroup_ids, lower_compute_ids, lower_memory]),
    Phase::Optimise(
        3,
        passes![
            fold_constants,
            simplify_algebra,
            eliminate_common_subexpressions,
            forward_stores,
            simplify_control_flow,
            propagate_copies,
            flatten_branches,
            remove_dead_code
        ],
    ),
    Phase::Lower(passes![lower_f16, remove_dead_variables]),
];

/// Translates one entry point and runs the passes, giving the form that the back end takes.
pub fn lower(
    module: &Module,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Shader, Error> {
    let _injection = Injection::new(options.fault);
    let translation = PassRun { name: "frontend", optional: false };
    observer.before_pass(translation);
    let mut shader = frontend::translate(module, options)?;
    observer.after_pass(translation, true, &shader);
    validate(&shader, translation.name)?;

    let mut context = Context { options, observer, optional_runs: 0 };
    for phase in PIPELINE {
        match *phase {
            Phase::Lower(passes) => {
                for &pass in passes {
                    context.run(&mut shader, pass, false)?;
                }
            }
            Phase::Optimise(rounds, passes) => context.optimise(&mut shader, rounds, passes)?,
        }
    }
    Ok(shader)
}

/// Each phase's passes, and whether they are optional.
fn all_passes() -> impl Iterator<Item = (Pass, bool)> {
    PIPELINE.iter().flat_map(|phase| {
        let (Phase::Lower(passes) | Phase::Optimise(_, passes)) = phase;
        passes.iter().map(move |&pass| (pass, matches!(phase, Phase::Optimise(..))))
    })
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    all_passes().map(|(pass, _)| pass.name)
}

/// The shader must be valid, and have been through the required passes before this one.
pub(crate) fn run_alone(name: &str, shader: &mut Shader, options: &Options) -> Progress {
    let _injection = Injection::new(options.fault);
    let found = all_passes().find(|(pass, _)| pass.name == name);
    let (pass, optional) = found.expect("the pipeline has this pass");
    shader.gpu = options.gpu;
    Context { options, observer: &mut (), optional_runs: 0 }.run(shader, pass, optional)
}

impl Context<'_> {
    fn run(&mut self, shader: &mut Shader, pass: Pass, optional: bool) -> Progress {
        let run = PassRun { name: pass.name, optional };
        self.observer.before_pass(run);
        let progress = (pass.run)(shader, self)?;
        self.observer.after_pass(run, progress, shader);
        if progress {
            validate(shader, pass.name)?;
        }
        Ok(progress)
    }

    fn optimise(
        &mut self,
        shader: &mut Shader,
        rounds: usize,
        passes: &[Pass],
    ) -> Result<(), Error> {
        let mut idle = 0;
        for &pass in passes.iter().cycle().take(rounds * passes.len()) {
            let spent = Some(self.optional_runs) == self.options.pass_limit;
            if !self.options.optimise || spent || idle == passes.len() {
                break;
            }
            self.optional_runs += 1;
            idle = if self.run(shader, pass, true)? { 0 } else { idle + 1 };
        }
        Ok(())
    }
}
