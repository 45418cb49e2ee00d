//! Printing. It copes with invalid IR, since the validator shows its errors in a listing.

use crate::Violation;
use crate::edit::evaluate::{float_value, sign_extend};
use crate::ir::{
    BlockId, Function, ImageAction, Interpolation, Io, IoData, Layout, Op, Role, Sampling, Scalar,
    Shader, Slot, Terminator, Type, TypeId, Types, Value, Variable, VariableId,
};
use rustc_hash::FxHashMap;
use std::fmt;
use strum::VariantArray;

/// The line of the listing that an error belongs to. Functions go by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Header,
    Variable(VariableId),
    Block(usize, BlockId),
    Instruction(usize, Value),
    Terminator(usize, BlockId),
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Printer::new(self, &[]).print())
    }
}

pub(crate) struct Printer<'a> {
    shader: &'a Shader,
    notes: FxHashMap<Place, Vec<&'a Violation>>,
    /// Structs are numbered in order of use, and defined before everything else.
    struct_numbers: FxHashMap<TypeId, usize>,
    struct_definitions: String,
    body: String,
}

/// A type's name for a message, in which a struct's members are left out.
pub(crate) fn type_name(types: &Types, ty: TypeId) -> String {
    spell_type(types, ty, &mut |_| "struct".to_owned())
}

fn spell_type(types: &Types, ty: TypeId, name_struct: &mut dyn FnMut(TypeId) -> String) -> String {
    if ty.index() >= types.iter().len() {
        return "?".to_owned();
    }
    let mut inner = |ty| spell_type(types, ty, name_struct);
    match types[ty] {
        Type::Void => "void".to_owned(),
        Type::Scalar(scalar) => scalar.to_string(),
        Type::Vector(scalar, lanes) => format!("{scalar}x{lanes}"),
        Type::Array(element, length) => format!("[{}; {length}]", inner(element)),
        Type::Pointer(pointee) => format!("*{}", inner(pointee)),
        Type::Sampler => "sampler".to_owned(),
        Type::SampledImage(image) => format!("sampled<{}>", inner(image)),
        Type::Image(image) => {
            let flags = [
                (image.arrayed, " arrayed"),
                (image.multisampled, " multisampled"),
                (image.storage, " storage"),
            ];
            format!("image<{} {}{}>", image.dim, image.texel, chosen(&flags))
        }
        Type::Struct(_) => name_struct(ty),
    }
}

fn chosen(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect()
}

fn setting(name: &str, value: Option<impl fmt::Display>) -> String {
    value.map(|value| format!(" {name}({value})")).unwrap_or_default()
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

pub(crate) fn op_name(op: Op) -> String {
    match op {
        Op::Alu(alu) => alu.to_string(),
        _ => <&str>::from(op).to_owned(),
    }
}

/// What an operation holds apart from its operands.
fn immediates(op: Op) -> Option<String> {
    Some(match op {
        Op::Extract(n)
        | Op::Insert(n)
        | Op::Member(n)
        | Op::EmitVertex(n)
        | Op::EndPrimitive(n) => n.to_string(),
        Op::Derivative { axis, fine } => format!("{axis}{}", chosen(&[(fine, " fine")])),
        Op::SystemValue(built_in, index) => format!("{built_in:?} {index}"),
        Op::DriverUniform(built_in) => format!("{built_in:?}"),
        Op::MemoryBarrier(scope) => scope.to_string(),
        Op::Shuffle(route) => route.to_string(),
        Op::Call(callee) => format!("#{}", callee.index()),
        Op::Atomic(atomic) => atomic.to_string(),
        Op::AtomicMemory(variable, atomic) => format!("@{} {atomic}", variable.index()),
        Op::Interpolate(at) => at.to_string(),
        Op::InterpolateInput(io, at) => format!("{at} {}", slot(io)),
        Op::LoadInput(io) | Op::LoadOutput(io) | Op::StoreOutput(io) => slot(io),
        Op::Image(access) => {
            let action = match access.action {
                ImageAction::Gather(channel) => format!("gather({channel})"),
                ImageAction::Atomic(atomic) => format!("atomic({atomic})"),
                plain => format!("{plain:?}").to_lowercase(),
            };
            let roles = Role::VARIANTS.iter().zip(access.counts).filter(|role| role.1 != 0);
            roles.fold(action, |text, (role, count)| format!("{text} {role}({count})"))
        }
        _ => format!("@{}", op.variable()?.index()),
    })
}

fn slot(io: Io) -> String {
    let Io { patch, interpolation, sampling, blend_index, .. } = io;
    let manner = IoData { patch, interpolation, sampling, blend_index, ..IoData::default() };
    let place = match io.slot {
        Slot::Location { location, component } => format!("{location} {component}"),
        Slot::BuiltIn { built_in, index } => format!("{built_in:?} {index}"),
    };
    place + &chosen(&[(io.per_vertex, " per_vertex")]) + &io_data(manner)
}

fn io_data(io: IoData) -> String {
    [
        setting("location", io.location),
        setting("component", Some(io.component).filter(|&component| component != 0)),
        setting("built_in", io.built_in.map(|built_in| format!("{built_in:?}"))),
        chosen(&[(io.patch, " patch"), (io.compact, " compact")]),
        setting("interpolation", Some(io.interpolation).filter(|&i| i != Interpolation::Smooth)),
        setting("sampling", Some(io.sampling).filter(|&sampling| sampling != Sampling::Centre)),
        setting("blend_index", Some(io.blend_index).filter(|&index| index != 0)),
    ]
    .concat()
}

fn layout(shape: &Layout) -> String {
    match shape {
        Layout::Scalar => "_".to_owned(),
        Layout::Strided(stride, inner) => format!("[{stride}: {}]", layout(inner)),
        Layout::Struct(members) => {
            format!(
                "{{{}}}",
                list(members.iter().map(|(at, inner)| format!("{at}: {}", layout(inner))))
            )
        }
    }
}

fn literal(scalar: Scalar, bits: u64) -> String {
    let number = float_value(scalar, bits);
    match scalar {
        _ if scalar.is_int() && bits <= scalar.mask() => sign_extend(scalar, bits).to_string(),
        Scalar::F16 | Scalar::F32 if number.is_finite() => format!("{:?}", number as f32),
        Scalar::F64 if number.is_finite() => format!("{number:?}"),
        Scalar::Bool => bits.to_string(),
        _ => format!("{bits:#x}"),
    }
}

impl<'a> Printer<'a> {
    pub(crate) fn new(shader: &'a Shader, errors: &'a [(Place, Violation)]) -> Self {
        let mut notes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (place, violation) in errors {
            notes.entry(*place).or_default().push(violation);
        }
        let (struct_numbers, struct_definitions, body) = Default::default();
        Self { shader, notes, struct_numbers, struct_definitions, body }
    }

    pub(crate) fn print(mut self) -> String {
        self.header();
        let header = std::mem::take(&mut self.body);
        for (index, variable) in self.shader.variables.iter().enumerate() {
            self.variable(index, variable);
        }
        for (index, function) in self.shader.functions.iter().enumerate() {
            self.function(index, function);
        }
        header + &self.struct_definitions + &self.body
    }

    fn line(&mut self, place: Place, text: &str) {
        self.body.extend([text, "\n"]);
        for violation in self.notes.remove(&place).unwrap_or_default() {
            self.body += &format!("  // ^ error: {violation}\n");
        }
    }

    fn ty(&mut self, ty: TypeId) -> String {
        spell_type(&self.shader.types, ty, &mut |ty| self.struct_name(ty))
    }

    fn struct_name(&mut self, ty: TypeId) -> String {
        if let (Type::Struct(members), None) =
            (&self.shader.types[ty], self.struct_numbers.get(&ty))
        {
            let members = list(members.iter().map(|&member| self.ty(member)));
            let number = self.struct_numbers.len();
            self.struct_numbers.insert(ty, number);
            self.struct_definitions += &format!("type ${number} = {{{members}}}\n");
        }
        format!("${}", self.struct_numbers[&ty])
    }

    fn header(&mut self) {
        let Shader { stage, name, modes, lowered, .. } = self.shader;
        let mut text = [
            format!("shader {stage} \"{}\"", quotable(name)),
            setting("local_size", modes.local_size.map(|size| list(size.map(|n| n.to_string())))),
            setting("output_vertices", modes.output_vertices),
            setting("invocations", modes.invocations),
            setting("input_primitive", modes.input_primitive),
            setting("output_primitive", modes.output_primitive),
            chosen(&[
                (modes.early_fragment_tests, " early_fragment_tests"),
                (*lowered, " lowered"),
            ]),
        ]
        .concat();
        for (controls, width) in modes.floats.iter().zip([16, 32, 64]) {
            text += &setting("preserve_denormals", controls.preserve_denormals.then_some(width));
            text += &setting("flush_denormals", controls.flush_denormals.then_some(width));
            text += &setting("preserve_specials", controls.preserve_specials.then_some(width));
            text += &setting("round_toward_zero", controls.round_toward_zero.then_some(width));
        }
        self.line(Place::Header, &text);
    }

    fn variable(&mut self, index: usize, variable: &Variable) {
        let name = Some(&variable.name).filter(|name| !name.is_empty());
        let mut text = [
            format!("var @{index}: {} {}", variable.mode, self.ty(variable.ty)),
            setting("name", name.map(|name| format!("\"{}\"", quotable(name)))),
            setting("binding", variable.binding.map(|at| format!("{}, {}", at.set, at.binding))),
            setting("interface", variable.interface_type.map(|ty| self.ty(ty))),
            setting("layout", variable.layout.as_deref().map(layout)),
            setting("size", Some(variable.size).filter(|&size| size != 0)),
            chosen(&[(variable.coherent, " coherent")]),
            io_data(variable.io),
        ]
        .concat();
        for member in &variable.members {
            text += &format!("\n  member {}{}", member.mode, io_data(member.io));
        }
        self.line(Place::Variable(VariableId::new(index)), &text);
    }

    fn function(&mut self, index: usize, function: &Function) {
        let exists = |value: &Value| value.index() < function.value_count();
        let results = function.values().filter(exists).filter(|&v| function[v].ty != TypeId::VOID);
        let numbers: FxHashMap<Value, usize> = results.zip(0..).collect();
        let parameters = list(function.parameters.iter().map(|&ty| self.ty(ty)));
        let result = self.ty(function.result);
        self.body += &format!("fn #{index}({parameters}) -> {result}\n");
        for id in function.block_ids() {
            let block = &function[id];
            let sources = list(block.predecessors.iter().map(|from| format!("b{}", from.index())));
            let sources = if sources.is_empty() { sources } else { format!("({sources})") };
            self.line(Place::Block(index, id), &format!("b{}{sources}:", id.index()));
            for value in block.instructions.iter().copied().filter(exists) {
                let instruction = &function[value];
                let mut text = match numbers.get(&value) {
                    Some(number) => format!("  %{number}: {} = ", self.ty(instruction.ty)),
                    None => "  ".to_owned(),
                };
                text += &chosen(&[(instruction.exact, "exact ")]);
                text += &op_name(instruction.op);
                text.extend(immediates(instruction.op).map(|inner| format!("<{inner}>")));
                let operands = instruction.operands.iter();
                let operands =
                    list(operands.map(|&operand| self.operand(function, &numbers, operand)));
                self.line(
                    Place::Instruction(index, value),
                    format!("{text} {operands}").trim_end(),
                );
            }
            let operand = block.terminator.operand();
            let operand = operand.map(|operand| self.operand(function, &numbers, operand));
            let text = terminator(&block.terminator, &operand.unwrap_or_default());
            self.line(Place::Terminator(index, id), format!("  {text}").trim_end());
        }
    }

    fn operand(
        &mut self,
        function: &Function,
        numbers: &FxHashMap<Value, usize>,
        value: Value,
    ) -> String {
        match (value.index() < function.value_count())
            .then(|| (function[value].op, function[value].ty))
        {
            Some((Op::Const(bits), ty)) => {
                let known = (ty.index() < self.shader.types.iter().len()).then_some(ty);
                let shape = known.and_then(|ty| self.shader.types.shape(ty));
                format!("{}({})", self.ty(ty), literal(shape.map_or(Scalar::I64, |s| s.0), bits))
            }
            Some((Op::Parameter(index), _)) => format!("arg{index}"),
            Some((Op::Address(variable), _)) => format!("@{}", variable.index()),
            _ => numbers.get(&value).map_or("%removed".to_owned(), |number| format!("%{number}")),
        }
    }
}

/// Names are only for the reader, so what would end the string or the line is replaced.
fn quotable(name: &str) -> String {
    name.replace(|c: char| c == '"' || c.is_control(), "?")
}

fn terminator(terminator: &Terminator, operand: &str) -> String {
    match terminator {
        Terminator::Jump(target) => format!("jump b{}", target.index()),
        Terminator::Branch(_, [a, b]) => {
            format!("branch {operand}, b{}, b{}", a.index(), b.index())
        }
        Terminator::Switch { default, cases, .. } => {
            let cases =
                cases.iter().map(|(literal, target)| format!(", {literal}: b{}", target.index()));
            format!("switch {operand}, b{}{}", default.index(), cases.collect::<String>())
        }
        Terminator::Return(_) => format!("return {operand}"),
        Terminator::Kill => "kill".to_owned(),
        Terminator::Unreachable => "unreachable".to_owned(),
    }
}
