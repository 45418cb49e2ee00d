//! Telling a device that runs shaders from one that only compiles them, as behind a no-op shim.

use super::{Device, Failure, Result};
use spvhunt_case::{Case, Descriptor, Pipeline, Resource, assemble};
use std::time::Duration;

const STORE: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %block = OpTypeStruct %uint
    %pointer = OpTypePointer StorageBuffer %block
    %buffer = OpVariable %pointer StorageBuffer
    %one = OpConstant %uint 1
    %value = OpConstantComposite %block %one
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpStore %buffer %value
    OpReturn
    OpFunctionEnd
"#;

impl Device {
    /// Whether a dispatch of one store changes its buffer. A GPU gets `timeout` for it.
    pub fn executes(&self, timeout: Duration) -> Result<bool> {
        if self.is_cpu {
            return Ok(true);
        }
        let words = assemble(STORE).map_err(|error| Failure::Unfit(error.to_string()))?;
        let pipelines = vec![Pipeline::Compute { entry: "main".to_owned(), groups: [1; 3] }];
        let mut case = Case { words, pipelines, ..Case::default() };
        let (buffer, before) = (Descriptor { set: 0, binding: 0, element: 0 }, vec![0; 4]);
        case.inputs.resources.insert(buffer, Resource::Buffer(before.clone()));
        Ok(self.run(&case, &Default::default(), timeout)?.memory.get(&buffer) != Some(&before))
    }
}
