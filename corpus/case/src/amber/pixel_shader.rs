//! A fragment shader made to shade any one pixel of a framebuffer in a case's one-pixel viewport.
//!
//! A vertex stage hands it the pixel, which it adds to FragCoord, and a place in a buffer, to which
//! it stores its colours. The buffer stands for the framebuffer, so expectations can speak of it.

use crate::draw::Editor;
use crate::reflect::{Direction, EntryPoint, InterfaceScalar, Reflection, Type};
use crate::{Descriptor, ScalarType, Slot, Stage, Varying, assemble_as, link};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{Definitions, InstructionExt, Module, id_operands, statement};
use std::collections::BTreeMap;

pub(super) const COLOURS: Descriptor = Descriptor { set: 0, binding: 1000, element: 0 };
/// A draw stores four floats for each of this many locations.
pub(super) const LOCATIONS: u32 = 8;
const F32: ScalarType = ScalarType::Float(32);
const U32: ScalarType = ScalarType::Uint(32);

/// A triangle over the viewport, with the pixel and the index of the first float to store.
pub(super) fn attributes([x, y]: [u32; 2], first: u32) -> BTreeMap<Varying, u64> {
    let mut all = BTreeMap::new();
    for (vertex, [left, top]) in (0..).zip([[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]]) {
        let floats = [[left, top, 0.0, 1.0], [x.into(), y.into(), 0.0, 0.0]].concat();
        let bits = floats.into_iter().map(|float| F32.encode(float)).chain([first.into()]);
        all.extend((0..).zip(bits).map(|(at, bits)| {
            let slot = Slot::Location { location: at / 4, component: at % 4 };
            (Varying { vertex: Some(vertex), slot }, bits)
        }));
    }
    all
}

fn vertex_stage(name: &str, fragment: &Module) -> Option<Vec<u32>> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main {name:?} %corner %pixel %place %position %pixel_out %place_out
        OpDecorate %corner Location 0
        OpDecorate %pixel Location 1
        OpDecorate %place Location 2
        OpDecorate %position BuiltIn Position
        OpDecorate %pixel_out Location 0
        OpDecorate %place_out Location 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4
        %vec4_in = OpTypePointer Input %vec4
        %uint_in = OpTypePointer Input %uint
        %vec4_out = OpTypePointer Output %vec4
        %uint_out = OpTypePointer Output %uint
        %corner = OpVariable %vec4_in Input
        %pixel = OpVariable %vec4_in Input
        %place = OpVariable %uint_in Input
        %position = OpVariable %vec4_out Output
        %pixel_out = OpVariable %vec4_out Output
        %place_out = OpVariable %uint_out Output
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %a = OpLoad %vec4 %corner
        OpStore %position %a
        %b = OpLoad %vec4 %pixel
        OpStore %pixel_out %b
        %c = OpLoad %uint %place
        OpStore %place_out %c
        OpReturn
        OpFunctionEnd"#
    );
    let words = assemble_as(&text, &format!("spv1.{}", fragment.version().1)).ok()?;
    let mut module = spvhunt_spirv::decode(&words).ok()?;
    module.memory_model.clone_from(&fragment.memory_model);
    Some(module.encode())
}

/// What makes a pixel's colour depend on other pixels, or on more of the draw than its place.
fn obstacle(reflection: &Reflection, entry: &EntryPoint) -> Option<String> {
    let (module, used) = (reflection.module, reflection.used_variables(entry.function));
    let interface = reflection.interface(entry);
    let is_foreign = |it: &&InterfaceScalar| match (it.direction, it.slot) {
        _ if !used.contains(&it.variable) => false,
        (_, Slot::BuiltIn { built_in, .. }) => {
            !matches!(built_in, BuiltIn::FragCoord | BuiltIn::FragDepth)
        }
        (Direction::Input, _) => true,
        (Direction::Output, Slot::Location { location, .. }) => {
            let is_beside = |other: &&InterfaceScalar| {
                other.direction == Direction::Output
                    && matches!(other.slot, Slot::Location { location: own, .. } if own == location)
            };
            it.scalar != F32
                || location >= LOCATIONS
                || interface.iter().filter(is_beside).count() != 4
        }
    };
    if let Some(scalar) = interface.iter().find(is_foreign) {
        return Some(match scalar.direction {
            Direction::Input => format!("the input {}", scalar.slot),
            Direction::Output => format!("an output other than four floats, at {}", scalar.slot),
        });
    }
    let definitions = Definitions::new(module);
    let is_shared = |user: &Instruction| {
        let ty =
            user.id_at(0).and_then(|id| definitions.type_of(id)).map(|ty| reflection.type_of(ty));
        use StorageClass::{Function, Output, Private};
        !matches!(ty, Some(Type::Pointer(Function | Private | Output, _)))
    };
    let spreading = ["DPd", "Fwidth", "Group", "Subgroup", "Atomic", "ImageWrite", "ImageQueryLod"];
    let spreads = |each: &&Instruction| {
        spreading.iter().any(|start| each.class.opname.starts_with(start))
            || matches!(each.op(), Op::Store | Op::CopyMemory) && is_shared(each)
    };
    let found = module.body().map(|(_, each)| each).find(spreads)?;
    Some(match found.op() {
        Op::Store | Op::CopyMemory => "a store to a buffer".to_owned(),
        op => format!("Op{op:?}"),
    })
}

/// The module with the entry point `name` of both stages. The error is what the shader has that
/// cannot be run in this way.
pub(super) fn for_one_pixel(module: &Module, name: &str) -> Result<Vec<u32>, String> {
    let reflection = Reflection::new(module, &BTreeMap::new());
    let entry =
        reflection.entry_point(Stage::Fragment, name).ok_or(format!("no entry point {name:?}"))?;
    if let Some(obstacle) = obstacle(&reflection, &entry) {
        return Err(obstacle);
    }
    let mut editor = Editor::new(&reflection, &entry);
    // Inputs that it declares and never reads would be in the way of ours.
    let is_varying = |id| {
        reflection.variable(id).is_some_and(|it| it.0 == StorageClass::Input)
            && reflection.decoration(id, None, Decoration::BuiltIn).is_none()
    };
    editor.module.entry_points[0].operands.retain(|it| !it.id_ref_any().is_some_and(is_varying));
    let [float, vec4, uint] =
        [(F32, 1), (F32, 4), (U32, 1)].map(|it| it.0.intern(&mut editor.module, it.1));
    let [pixel, place] = [(0, vec4), (1, uint)].map(|(location, ty)| {
        let variable = editor.variable(StorageClass::Input, ty, None);
        editor.module.decorate(variable, Decoration::Location, Some(location));
        editor.module.decorate(variable, Decoration::Flat, None);
        variable
    });
    if let Some(coordinates) = editor.built_in(BuiltIn::FragCoord) {
        shift(&mut editor.module, coordinates, pixel).ok_or("a copy of a pointer to FragCoord")?;
    }
    let floats = editor.module.declare(Op::TypeRuntimeArray, None, id_operands([float]));
    editor.module.decorate(floats, Decoration::ArrayStride, Some(4));
    let buffer = editor.buffer(&[floats], 0, COLOURS);
    let mut code = Vec::new();
    let first = editor.module.emit(&mut code, Op::Load, uint, &[place]);
    for output in reflection.interface(&entry).iter().filter(|it| it.direction == Direction::Output)
    {
        if let (Slot::Location { location: location @ ..LOCATIONS, component }, F32) =
            (output.slot, output.scalar)
        {
            let value = editor.load_output(&mut code, output, None);
            let offset = editor.constant(U32, 4 * location + component);
            let index = editor.module.emit(&mut code, Op::IAdd, uint, &[first, offset]);
            editor.store(&mut code, (buffer, 0, index), (value, float));
        }
    }
    editor.append(code).ok_or("no body")?;
    let vertex = vertex_stage(name, module).ok_or("such a name")?;
    link(&[editor.module.encode(), vertex]).map_err(|error| error.to_string())
}

/// Adds to each load of `variable` the same part of `offset`.
fn shift(module: &mut Module, variable: Word, offset: Word) -> Option<()> {
    let (mut twins, mut is_plain) = (BTreeMap::from([(variable, offset)]), true);
    module.expand(|module, mut old, code| {
        let twin = old.id_at(0).and_then(|base| twins.get(&base).copied());
        match (old.op(), twin, old.result_type.zip(old.result_id)) {
            (Op::Load, Some(twin), Some((ty, result))) => {
                let terms = [old.id_at(0).unwrap_or(twin), twin]
                    .map(|at| module.emit(code, Op::Load, ty, &[at]));
                old = statement(Op::FAdd, terms);
                (old.result_type, old.result_id) = (Some(ty), Some(result));
            }
            (Op::AccessChain | Op::InBoundsAccessChain, Some(twin), Some((ty, result))) => {
                let ids = Vec::from_iter([twin].into_iter().chain(old.ids().skip(1)));
                twins.insert(result, module.emit(code, Op::AccessChain, ty, &ids));
            }
            _ => is_plain &= old.ids().all(|id| !twins.contains_key(&id)),
        }
        code.push(old);
    });
    is_plain.then_some(())
}

impl crate::Case {
    /// Whether it is an Amber test whose draws are checked at a sample of their pixels.
    pub fn samples_pixels(&self) -> bool {
        self.expectations.iter().any(|expectation| expectation.descriptor == COLOURS)
    }
}
