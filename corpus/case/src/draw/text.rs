//! The assembly of a stand-in, in which each type and constant is declared once.

use crate::{ScalarType, Stage, ToolError, ValidatorOptions, assemble_as, validate};
use std::collections::BTreeSet;

pub(super) const U32: ScalarType = ScalarType::Uint(32);

#[derive(Default)]
pub(super) struct Text {
    pub(super) capabilities: BTreeSet<&'static str>,
    pub(super) annotations: Vec<String>,
    pub(super) declared: BTreeSet<String>,
    pub(super) body: Vec<String>,
    variables: Vec<String>,
    globals: Vec<String>,
}

impl Text {
    pub(super) fn assemble(self, stage: Stage, modes: &[String]) -> Result<Vec<u32>, ToolError> {
        let mut lines: Vec<_> =
            self.capabilities.iter().map(|name| format!("OpCapability {name}")).collect();
        lines.push("OpMemoryModel Logical GLSL450".into());
        let (model, interface) = (stage.model(), self.variables.join(" "));
        lines.push(format!("OpEntryPoint {model:?} %main \"main\" {interface}"));
        lines.extend(modes.iter().map(|mode| format!("OpExecutionMode %main {mode}")));
        lines.extend(self.annotations.into_iter().chain(self.globals));
        lines.push("%void = OpTypeVoid %signature = OpTypeFunction %void".into());
        lines.push("%main = OpFunction %void None %signature %start = OpLabel".into());
        lines.extend(self.body);
        lines.push("OpReturn OpFunctionEnd".into());
        let words = assemble_as(&lines.join("\n"), "spv1.3")?;
        validate(&words, &ValidatorOptions::default()).map(|()| words)
    }

    pub(super) fn scalar(&mut self, scalar: ScalarType) -> String {
        let (definition, capabilities): (_, &[&str]) = match scalar {
            ScalarType::Bool => ("OpTypeBool".into(), &[]),
            ScalarType::Float(bits) => (format!("OpTypeFloat {bits}"), &["Float16", "Float64"]),
            ScalarType::Sint(bits) => (format!("OpTypeInt {bits} 1"), &["Int16", "Int64"]),
            ScalarType::Uint(bits) => (format!("OpTypeInt {bits} 0"), &["Int16", "Int64"]),
        };
        match scalar.bits() {
            16 => self.capabilities.extend([capabilities[0], "StorageInputOutput16"]),
            64 => self.capabilities.extend([capabilities[1]]),
            _ => {}
        }
        self.declare(format!("%{scalar}"), definition)
    }

    pub(super) fn array(&mut self, element: &str, length: u32) -> String {
        let count = self.constant(U32, length.into());
        self.declare(format!("{element}_by{length}"), format!("OpTypeArray {element} {count}"))
    }

    pub(super) fn constant(&mut self, scalar: ScalarType, bits: u64) -> String {
        let ty = self.scalar(scalar);
        let words = match scalar {
            ScalarType::Sint(16) => format!("!{}", bits as i16 as u32),
            _ if scalar.bits() == 16 => format!("!{}", bits as u16),
            _ if scalar.bits() == 64 => format!("!{} !{}", bits as u32, bits >> 32),
            _ => format!("!{}", bits as u32),
        };
        self.declare(format!("{ty}_{bits}"), format!("OpConstant {ty} {words}"))
    }

    pub(super) fn pointer(&mut self, class: &str, ty: &str) -> String {
        self.declare(format!("{ty}_{class}"), format!("OpTypePointer {class} {ty}"))
    }

    pub(super) fn variable(&mut self, class: &str, ty: &str, decorations: &[String]) -> String {
        let (name, pointer) =
            (format!("%variable{}", self.variables.len()), self.pointer(class, ty));
        self.variables.push(name.clone());
        self.annotations.extend(decorations.iter().map(|d| format!("OpDecorate {name} {d}")));
        self.declare(name, format!("OpVariable {pointer} {class}"))
    }

    pub(super) fn declare(&mut self, name: String, definition: String) -> String {
        if self.declared.insert(name.clone()) {
            self.globals.push(format!("{name} = {definition}"));
        }
        name
    }

    pub(super) fn compute(&mut self, instruction: String) -> String {
        let name = format!("%value{}", self.body.len());
        self.body.push(format!("{name} = {instruction}"));
        name
    }

    pub(super) fn chain(
        &mut self,
        class: &str,
        scalar: ScalarType,
        base: &str,
        path: &[u32],
    ) -> String {
        if path.is_empty() && !base.contains(' ') {
            return base.to_owned();
        }
        let ty = self.scalar(scalar);
        let pointer = self.pointer(class, &ty);
        let indices: Vec<_> = path.iter().map(|&index| self.constant(U32, index.into())).collect();
        self.compute(format!("OpAccessChain {pointer} {base} {}", indices.join(" ")))
    }
}
