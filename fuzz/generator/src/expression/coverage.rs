//! Counting the pairs of operations in modules, whoever wrote them.

use super::classes::Class;
use super::operations::{Code, Sort};
use super::pair::Pair;
use super::table::OPERATIONS;
use crate::module::all_ones;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{FeatureSet, ScalarType};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{GlslStd450Op, Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// How often each pair has been seen: operation × operand's operation × class of constant × width ×
/// scalar or vector. Clones share their counts.
#[derive(Clone)]
pub struct ExpressionCoverage(Arc<[AtomicU8]>);

impl Default for ExpressionCoverage {
    fn default() -> Self {
        Self((0..Pair::count()).map(|_| AtomicU8::new(0)).collect())
    }
}

impl ExpressionCoverage {
    pub(super) fn count(&self, pair: Pair) -> u8 {
        self.0[pair.number()].load(Relaxed)
    }

    /// How many of the pairs that these features allow have been seen, and how many there are.
    pub fn seen_of(&self, features: FeatureSet) -> (usize, usize) {
        let count = OPERATIONS.len();
        let couples = (0..count).flat_map(|outer| (0..count).map(move |inner| (outer, inner)));
        let shapes = couples.flat_map(|(outer, inner)| Pair::plain(outer, inner));
        let shapes = shapes.filter(|plain| plain.is_possible(features));
        let pairs = shapes.flat_map(|plain| Class::ALL.map(|class| Pair { class, ..plain }));
        let possible = pairs.filter(|pair| pair.is_possible(features));
        possible
            .fold((0, 0), |(seen, all), pair| (seen + usize::from(self.count(pair) > 0), all + 1))
    }

    pub fn record(&self, module: &Module) {
        let reader = Reader::new(module);
        for outer in reader.definitions.values().filter_map(|each| reader.applied(each)) {
            for (link, &operand) in outer.operands.iter().enumerate() {
                let Some(inner) =
                    reader.definitions.get(&operand).and_then(|it| reader.applied(it))
                else {
                    continue;
                };
                let others = outer.operands.iter().enumerate().filter(|&(at, _)| at != link);
                let beside: SmallVec<[Word; 8]> =
                    others.map(|(_, &id)| id).chain(inner.operands).collect();
                let mut classes = SmallVec::<[Class; 8]>::new();
                for (at, &id) in beside.iter().enumerate() {
                    reader.classes(id, &mut classes);
                    classes.extend(
                        (id == operand || beside[..at].contains(&id)).then_some(Class::Repeated),
                    );
                }
                classes.extend(classes.is_empty().then_some(Class::Plain));
                let (bits, is_vector) = (inner.scalar.bits(), inner.lanes > 1);
                for class in Class::ALL.into_iter().filter(|class| classes.contains(class)) {
                    let pair =
                        Pair { outer: outer.index, inner: inner.index, class, bits, is_vector };
                    let count = &self.0[pair.number()];
                    count.store(count.load(Relaxed).saturating_add(1), Relaxed);
                }
            }
        }
    }
}

/// By instruction, the sort of its result and that of its last operand.
static INDICES: LazyLock<FxHashMap<(Code, Sort, Sort), usize>> = LazyLock::new(|| {
    let rows = OPERATIONS.iter().enumerate();
    rows.map(|(index, row)| ((row.code, row.result, row.slots[row.slots.len() - 1].sort), index))
        .collect()
});

/// An instruction that the table has.
struct Applied {
    index: usize,
    scalar: ScalarType,
    lanes: u32,
    operands: SmallVec<[Word; 4]>,
}

struct Reader<'m> {
    reflection: Reflection<'m>,
    definitions: FxHashMap<Word, &'m Instruction>,
    glsl: Option<Word>,
}

impl<'m> Reader<'m> {
    fn new(module: &'m Module) -> Self {
        let code = module.functions.iter().flat_map(|function| function.all_inst_iter());
        let mut imports = module.ext_inst_imports.iter();
        Self {
            reflection: Reflection::new(module, &Default::default()),
            definitions: code.filter_map(|each| Some((each.result_id?, each))).collect(),
            glsl: imports
                .find(|set| set.string_at(0) == Some("GLSL.std.450"))
                .and_then(|set| set.result_id),
        }
    }

    fn type_of(&self, id: Word) -> Option<(ScalarType, u32)> {
        let definition =
            self.definitions.get(&id).copied().or_else(|| self.reflection.definition(id));
        self.reflection.type_of(definition?.result_type?).lanes()
    }

    /// A change of signedness is no operation in any compiler.
    fn uncast(&self, id: Word) -> Word {
        let cast = self.definitions.get(&id).filter(|each| each.op() == Op::Bitcast);
        let shape = |id| self.type_of(id).map(|(scalar, lanes)| (Sort::of(scalar), lanes));
        match cast.and_then(|cast| cast.id_at(0)) {
            // Ids that are used before they are defined could form a ring.
            Some(source) if source < id && shape(source) == shape(id) => self.uncast(source),
            _ => id,
        }
    }

    fn applied(&self, instruction: &Instruction) -> Option<Applied> {
        let (code, source, first) = match instruction.op() {
            Op::ExtInst if instruction.id_at(0) == self.glsl => {
                (Code::Glsl(GlslStd450Op::from_u32(instruction.literal_at(1)?)?), instruction, 1)
            }
            Op::CompositeExtract if instruction.literal_at(1) == Some(1) => {
                let both = *self.definitions.get(&instruction.id_at(0)?)?;
                (Code::Upper(both.op()), both, 0)
            }
            op => (Code::Core(op), instruction, 0),
        };
        let (scalar, lanes) = self.reflection.type_of(instruction.result_type?).lanes()?;
        let (last, _) = self.type_of(source.ids().last()?)?;
        let index = *INDICES.get(&(code, Sort::of(scalar), Sort::of(last)))?;
        let operands = source.ids().skip(first).map(|id| self.uncast(id)).collect();
        Some(Applied { index, scalar, lanes, operands })
    }

    /// Adds the class of each lane, if it is a constant.
    fn classes(&self, id: Word, classes: &mut SmallVec<[Class; 8]>) {
        let Some((constant, (scalar, _))) = self.reflection.definition(id).zip(self.type_of(id))
        else {
            return;
        };
        match constant.op() {
            Op::ConstantComposite => {
                let scalars =
                    constant.ids().filter(|&lane| self.type_of(lane).is_some_and(|ty| ty.1 == 1));
                scalars.for_each(|lane| self.classes(lane, classes));
            }
            Op::Constant | Op::ConstantNull | Op::ConstantTrue | Op::ConstantFalse => {
                let bits = self.reflection.integer_constant(id);
                classes.extend(bits.map(|bits| Class::of(scalar, bits & all_ones(scalar.bits()))));
            }
            _ => {}
        }
    }
}
