//! The module that is being disguised, with what is known about it so far.

use super::opaque::Secrets;
use rustc_hash::FxHashMap;
use spvhunt_case::{Case, Feature, FeatureSet, ScalarType};
use spvhunt_spirv::dr::{Block, Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, MAX_ID_BOUND, Module, instruction, is_mention};

/// New ids come from ranges of their own, one for declarations and one for each step, so that
/// dropping a step changes no id of another. They are numbered densely at the end.
const FIRST_DECLARED: Word = 4 * MAX_ID_BOUND;
const FIRST_OF_STEPS: Word = 8 * MAX_ID_BOUND;
const IDS_PER_STEP: Word = 1 << 16;

/// A scalar or vector type on which the module may compute.
pub(super) type Plain = (ScalarType, u32);
pub(super) const WORD: Plain = (ScalarType::Uint(32), 1);
pub(super) const BOOL: Plain = (ScalarType::Bool, 1);

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) module: Module,
    pub(super) random: fastrand::Rng,
    /// The labels of blocks that never run.
    pub(super) dead: Vec<Word>,
    /// Pairs of values that are equal wherever both are available.
    pub(super) equal: Vec<(Word, Word)>,
    pub(super) secrets: Secrets,
    /// The code that is being written: see `code.rs`.
    pub(super) code: Vec<Block>,
    /// These wait until the step ends, so that positions hold meanwhile.
    variables: Vec<(usize, Instruction)>,
    allowed: FeatureSet,
    next_declared: Word,
}

/// Orders ids by a seed. The first among any set stays first when others leave it.
pub(super) fn rank(seed: u64, id: u64) -> u64 {
    fastrand::Rng::with_seed(seed ^ id.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

impl Draft {
    pub(super) fn new(parent: &Case, allowed: FeatureSet) -> Option<Self> {
        let module = parent.module().ok()?;
        // Kernels have no structured control flow, and other kinds of memory.
        (!module.declares(Capability::Kernel)).then_some(())?;
        Some(Self {
            secrets: Secrets::new(&module, parent)?,
            module,
            random: fastrand::Rng::with_seed(0),
            dead: Vec::new(),
            equal: Vec::new(),
            code: Vec::new(),
            variables: Vec::new(),
            allowed,
            next_declared: FIRST_DECLARED,
        })
    }

    pub(super) fn for_step(&self, number: u8, seed: u64) -> Self {
        let mut draft = Self { random: fastrand::Rng::with_seed(seed), ..self.clone() };
        draft.set_bound(FIRST_OF_STEPS + Word::from(number) * IDS_PER_STEP);
        draft
    }

    pub(super) fn with_variables(mut self) -> Self {
        for (function, variable) in std::mem::take(&mut self.variables) {
            self.module.insert(At::new(function, 0, 0), vec![variable]);
        }
        self
    }

    pub(super) fn finish(mut self, parent: &Case) -> Case {
        let (mut dense, first) = (FxHashMap::default(), parent.words[3]);
        self.module.for_each_id(|id| {
            if *id >= FIRST_DECLARED {
                let next = first + dense.len() as Word;
                *id = *dense.entry(*id).or_insert(next);
            }
        });
        self.set_bound(first + dense.len() as Word);
        let mut variant = Case { words: self.module.encode(), ..parent.clone() };
        variant.inputs.resources.extend(self.secrets.resource());
        variant
    }

    /// Answers the old one.
    fn set_bound(&mut self, bound: Word) -> Word {
        self.module.header.as_mut().map_or(0, |header| std::mem::replace(&mut header.bound, bound))
    }

    pub(super) fn allows(&self, feature: Feature) -> bool {
        self.allowed.contains(feature)
    }

    /// True half of the time, if the features are allowed.
    pub(super) fn may_use(&mut self, features: &[Feature]) -> bool {
        self.random.bool() && features.iter().all(|&feature| self.allows(feature))
    }

    /// A random one of some ids, which other ids coming and going seldom changes.
    pub(super) fn pick<T>(&mut self, among: Vec<T>, id: impl Fn(&T) -> Word) -> Option<T> {
        let seed = self.random.u64(..);
        among.into_iter().min_by_key(|each| rank(seed, id(each).into()))
    }

    /// Every global is declared through this.
    pub(super) fn declaring<T>(&mut self, declare: impl FnOnce(&mut Module) -> T) -> T {
        let own = self.set_bound(self.next_declared);
        let declared = declare(&mut self.module);
        self.next_declared = self.set_bound(own);
        declared
    }

    pub(super) fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        self.declaring(|module| module.intern(op, ty, operands))
    }

    pub(super) fn ty(&mut self, (scalar, lanes): Plain) -> Word {
        self.declaring(|module| scalar.intern(module, lanes))
    }

    pub(super) fn pointer(&mut self, class: StorageClass, to: Word) -> Word {
        self.declaring(|module| module.pointer_type(class, to))
    }

    /// A new one, since the module's own may have a layout.
    pub(super) fn aggregate(&mut self, op: Op, parts: &[Word]) -> Word {
        let operands = parts.iter().copied().map(Operand::IdRef).collect();
        self.declaring(|module| module.declare(op, None, operands))
    }

    /// With `bits` in every lane.
    pub(super) fn constant(&mut self, plain: Plain, bits: u64) -> Word {
        let ty = self.ty(plain);
        self.declaring(|module| module.splat(ty, plain.0.constant(bits)))
    }

    pub(super) fn word(&mut self, value: u32) -> Word {
        self.constant(WORD, value.into())
    }

    /// A new variable of a function.
    pub(super) fn local(&mut self, function: usize, ty: Word) -> Word {
        let class = StorageClass::Function;
        let (pointer, id) = (self.pointer(class, ty), self.module.fresh_id());
        self.hoist(
            function,
            instruction(Op::Variable, Some(pointer), Some(id), vec![class.into()]),
        );
        id
    }

    pub(super) fn hoist(&mut self, function: usize, variable: Instruction) {
        self.variables.push((function, variable));
    }

    /// A new global variable, which every entry point may use.
    pub(super) fn global(&mut self, class: StorageClass, ty: Word) -> Word {
        let pointer = self.pointer(class, ty);
        let id = self
            .declaring(|module| module.declare(Op::Variable, Some(pointer), vec![class.into()]));
        if self.module.version() >= (1, 4) {
            let entries = self.module.entry_points.iter_mut();
            entries.for_each(|entry| entry.operands.push(Operand::IdRef(id)));
        }
        id
    }

    /// Gives what `code` defines new ids with the same decorations. `renamed` may hold others.
    pub(super) fn renew(&mut self, code: &mut [Block], renamed: &mut FxHashMap<Word, Word>) {
        let mut defined = FxHashMap::default();
        for id in instructions_mut(code).filter_map(|each| each.result_id.as_mut()) {
            let new = self.module.fresh_id();
            defined.insert(std::mem::replace(id, new), new);
        }
        renamed.extend(&defined);
        for id in instructions_mut(code).flat_map(spvhunt_spirv::ids_mut) {
            *id = renamed.get(id).copied().unwrap_or(*id);
        }
        let mut copies = Vec::new();
        for annotation in &mut self.module.annotations {
            if annotation.op() == Op::GroupDecorate {
                let more: Vec<_> = annotation.ids().filter_map(|id| defined.get(&id)).collect();
                annotation.operands.extend(more.into_iter().map(|&id| Operand::IdRef(id)));
            } else if let Some(&new) = annotation.id_at(0).and_then(|id| defined.get(&id)) {
                copies.push(annotation.clone());
                copies
                    .last_mut()
                    .into_iter()
                    .for_each(|copy| copy.operands[0] = Operand::IdRef(new));
            }
        }
        self.module.annotations.extend(copies);
    }

    /// Removes the names and decorations of an id that is no longer defined.
    pub(super) fn forget(&mut self, id: Word) {
        let stays = |each: &Instruction| !(is_mention(each) && each.id_at(0) == Some(id));
        self.module.debug_names.retain(stays);
        self.module.annotations.retain(stays);
        for group in self.module.annotations.iter_mut().filter(|a| a.op() == Op::GroupDecorate) {
            group.operands.retain(|target| *target != Operand::IdRef(id));
        }
    }
}

/// With their labels.
pub(super) fn instructions_mut(code: &mut [Block]) -> impl Iterator<Item = &mut Instruction> {
    code.iter_mut().flat_map(|block| block.label.iter_mut().chain(&mut block.instructions))
}
