//! Explicit layouts, from the Offset, ArrayStride, MatrixStride and RowMajor decorations.

use super::globals::{Globals, MatrixLayout};
use super::{Result, id_at, invalid, literal_at};
use crate::Fault;
use crate::ir::Layout;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Decoration, Op, Word};
use std::sync::Arc;

impl Globals<'_> {
    pub(super) fn layout(&mut self, id: Word, matrix: MatrixLayout) -> Result<Arc<Layout>> {
        if let Some(known) = self.layouts.get(&(id, matrix)) {
            return Ok(known.clone());
        }
        let source = self.declared_type(id)?.source;
        let required = |number: Option<u32>, decoration: Decoration| match number {
            Some(number) => Ok(number),
            None => invalid(format!("%{id} is in a block but lacks {decoration:?}")),
        };
        let lanes = |stride| Layout::Strided(stride, Arc::new(Layout::Scalar));
        let layout = match source.op() {
            Op::TypeVector => lanes(self.lane_bytes(id)?),
            Op::TypeMatrix => {
                let stride = required(matrix.stride, Decoration::MatrixStride)?;
                let lane = self.lane_bytes(id_at(source, 0)?)?;
                if matrix.row_major && !Fault::RowMajorIgnored.is_active() {
                    Layout::Strided(lane, Arc::new(lanes(stride)))
                } else {
                    Layout::Strided(stride, Arc::new(lanes(lane)))
                }
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let stride = self.decorations.of(id).get(Decoration::ArrayStride);
                let stride = required(stride, Decoration::ArrayStride)?;
                Layout::Strided(stride, self.layout(id_at(source, 0)?, matrix)?)
            }
            Op::TypeStruct => {
                let mut members = Vec::with_capacity(source.operands.len());
                for (index, member) in source.ids().enumerate() {
                    let decorated = self.decorations.of_member(id, index);
                    let offset = required(decorated.get(Decoration::Offset), Decoration::Offset)?;
                    let stride = decorated.get(Decoration::MatrixStride);
                    let row_major = decorated.has(Decoration::RowMajor);
                    members
                        .push((offset, self.layout(member, MatrixLayout { stride, row_major })?));
                }
                Layout::Struct(members)
            }
            _ => Layout::Scalar,
        };
        Ok(self.layouts.entry((id, matrix)).or_insert(Arc::new(layout)).clone())
    }

    fn lane_bytes(&self, vector: Word) -> Result<u32> {
        let lane = self.declared_type(id_at(self.declared_type(vector)?.source, 0)?)?;
        if lane.source.op() == Op::TypeBool { Ok(4) } else { Ok(literal_at(lane.source, 0)? / 8) }
    }
}
