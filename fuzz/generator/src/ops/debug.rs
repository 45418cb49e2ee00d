//! Instructions with no meaning, which a reader must still get past.

use crate::generator::Generator;
use crate::module::U32;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, Op, SourceLanguage, Word};

/// Names repeat, as they do in real modules.
const NAMES: [&str; 5] = ["x", "value", "param", "tmp_1", ""];
const ODD_NAMES: [&str; 8] = ["main", "in", "f32", "float", "a.b[0]", "__x", "gl_x", "π"];

pub(crate) fn describe_source(g: &mut Generator) {
    if !g.dice.chance(15) {
        return;
    }
    let head = [SourceLanguage::GLSL as u32, 450];
    if g.opts(Feature::NonSemanticInfo, 40) {
        let file = g.source_file();
        g.module.sources.push_text(Op::Source, &[head[0], head[1], file], "#version 450\n", &[]);
        g.module.sources.push_text(Op::SourceContinued, &[], "void main() {}\n", &[]);
    } else {
        g.module.sources.push(Op::Source, &head);
        g.module.sources.push_text(Op::SourceExtension, &[], "GL_GOOGLE_include_directive", &[]);
    }
    if g.module.version >= 1 {
        g.module.processes.push_text(Op::ModuleProcessed, &[], "client vulkan100", &[]);
    }
}

pub(crate) fn line(g: &mut Generator) {
    let place = [g.source_file(), 1 + g.dice.below(99), g.dice.below(9)];
    let section = if g.opts(Feature::GlobalLineInfo, 30) {
        &mut g.module.globals
    } else {
        &mut g.function.code
    };
    section.push(Op::Line, &place);
    if g.dice.chance(30) {
        section.push(Op::NoLine, &[]);
    }
}

pub(crate) fn non_semantic(g: &mut Generator) {
    match g.dice.below(3) {
        0 => g.emit(Op::Nop, &[]),
        1 if g.module.version >= 4 => annotate(g),
        _ => {
            g.module.extension_before(6, "SPV_KHR_non_semantic_info");
            let (void, set) = (g.return_type(None), g.module.import("NonSemantic.Note"));
            let operands = [set, 1, g.uint(1)];
            if g.dice.chance(50) {
                g.module.declare_anew(Op::ExtInst, Some(void), &operands);
            } else {
                g.emit_typed(Op::ExtInst, void, &operands);
            }
        }
    }
}

/// The decorations that HLSL compilers leave for reflection.
fn annotate(g: &mut Generator) {
    let semantic = Decoration::UserSemantic as u32;
    if let Some(variable) = g.function.interface.first().copied().filter(|_| g.dice.chance(50)) {
        return g.module.annotations.push_text(
            Op::DecorateString,
            &[variable, semantic],
            "TEXCOORD0",
            &[],
        );
    }
    let member = g.type_id(U32);
    let id = g.module.declare_anew(Op::TypeStruct, None, &[member]);
    g.module.annotations.push_text(Op::MemberDecorateString, &[id, 0, semantic], "COLOR", &[]);
}

impl Generator {
    fn source_file(&mut self) -> Word {
        self.source_file.unwrap_or_else(|| {
            let id = self.module.id();
            self.module.sources.push_text(Op::String, &[id], "shader.glsl", &[]);
            *self.source_file.insert(id)
        })
    }

    pub(crate) fn maybe_name(&mut self, id: Word) {
        if self.dice.chance(10) {
            let names: &[&str] = if self.opts(Feature::OddNames, 40) { &ODD_NAMES } else { &NAMES };
            self.module.names.push_text(Op::Name, &[id], self.dice.pick(names), &[]);
        }
    }
}
