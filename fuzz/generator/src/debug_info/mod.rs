//! NonSemantic.Shader.DebugInfo.100 for a finished module, in the shape that `glslang -gVS` gives it.

mod code;
mod types;

use crate::generator::Generator;
use crate::script::Dice;
use rustc_hash::FxHashMap;
use spvhunt_case::Feature;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module, id_operands, instruction};

/// The instructions of the set that are used, by their numbers.
#[derive(Clone, Copy)]
enum Debug {
    InfoNone = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    GlobalVariable = 18,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    Line = 103,
    TypeMatrix = 108,
}

const IS_PUBLIC: u32 = 3;
const IS_LOCAL: u32 = 4;
const IS_DEFINITION: u32 = 8;
const GLSL: u32 = 2;
/// The source has this many lines, which every place is within.
const LINES: u32 = 12;

/// What a case has decided of its debug information.
pub(crate) struct Style {
    dice: Dice,
    /// Whether values may get variables that nothing reads, as unused locals in GLSL have.
    adds_variables: bool,
}

struct Describer {
    module: Module,
    style: Style,
    /// The globals from before any was added.
    globals: FxHashMap<Word, Instruction>,
    descriptions: FxHashMap<Word, Word>,
    set: Word,
    void: Word,
    source: Word,
    unit: Word,
}

impl Generator {
    pub(crate) fn choose_debug_info(&mut self) -> Option<Style> {
        self.opts(Feature::DebugInfo, 12).then(|| {
            self.module.extension_before(6, "SPV_KHR_non_semantic_info");
            Style { adds_variables: self.opts(Feature::LocalVariables, 60), dice: self.dice.fork() }
        })
    }
}

pub(crate) fn describe(words: &[u32], style: Style) -> Vec<u32> {
    let mut module = spvhunt_spirv::decode(words).expect("the generator writes whole modules");
    let (set, name) = (module.fresh_id(), "NonSemantic.Shader.DebugInfo.100");
    module.ext_inst_imports.push(instruction(
        Op::ExtInstImport,
        None,
        Some(set),
        vec![name.into()],
    ));
    let void = module.intern(Op::TypeVoid, None, Vec::new());
    let all = module.types_global_values.clone();
    let globals = all.iter().filter_map(|each| Some((each.result_id?, each.clone()))).collect();
    let descriptions = FxHashMap::default();
    let mut describer =
        Describer { module, style, globals, descriptions, set, void, source: 0, unit: 0 };
    describer.compilation_unit();
    for global in &all {
        // glslang describes named constants too, such as gl_WorkGroupSize.
        let is_named = matches!(global.op(), Op::ConstantComposite | Op::SpecConstant)
            && describer.style.dice.chance(30);
        if global.op() == Op::Variable || is_named {
            describer.global_variable(global);
        }
    }
    let mut functions = std::mem::take(&mut describer.module.functions);
    functions.iter_mut().for_each(|function| describer.function(function));
    describer.module.functions = functions;
    describer.module.encode()
}

impl Describer {
    fn instruction(&mut self, op: Debug, operands: &[Word]) -> Instruction {
        let head = [Operand::IdRef(self.set), Operand::LiteralExtInstInteger(op as u32)];
        let operands = [&head[..], &id_operands(operands.iter().copied())].concat();
        instruction(Op::ExtInst, Some(self.void), Some(self.module.fresh_id()), operands)
    }

    fn declare(&mut self, op: Debug, operands: &[Word]) -> Word {
        let declared = self.instruction(op, operands);
        self.module.types_global_values.push(declared);
        self.module.bound() - 1
    }

    /// Every number in this set is the id of a constant.
    fn number(&mut self, number: u32) -> Word {
        let uint = self.module.intern(Op::TypeInt, None, vec![32u32.into(), 0u32.into()]);
        self.module.intern(Op::Constant, Some(uint), vec![number.into()])
    }

    fn text(&mut self, text: &str) -> Word {
        let mut strings = self.module.debug_string_source.iter();
        let known = strings.find(|each| each.op() == Op::String && each.string_at(0) == Some(text));
        known.and_then(|known| known.result_id).unwrap_or_else(|| {
            let id = self.module.fresh_id();
            let string = instruction(Op::String, None, Some(id), vec![text.into()]);
            self.module.debug_string_source.insert(0, string);
            id
        })
    }

    /// The source, some line and column 0.
    fn place(&mut self) -> [Word; 3] {
        let line = 1 + self.style.dice.below(LINES);
        [self.source, self.number(line), self.number(0)]
    }

    fn compilation_unit(&mut self) {
        let text = "#version 450\n".to_owned() + &"//\n".repeat(LINES as usize);
        let operands = [self.text("shader.glsl"), self.text(&text)];
        self.source = self.declare(Debug::Source, &operands);
        let operands = [self.number(1), self.number(4), self.source, self.number(GLSL)];
        self.unit = self.declare(Debug::CompilationUnit, &operands);
    }

    fn global_variable(&mut self, global: &Instruction) {
        let (Some(id), Some(ty)) = (global.result_id, global.result_type) else { return };
        let (name, ty) = (self.text("global"), self.contents(ty));
        let rest = [self.unit, name, id, self.number(IS_DEFINITION)];
        let operands = [&[name, ty], &self.place()[..], &rest].concat();
        self.declare(Debug::GlobalVariable, &operands);
    }
}
