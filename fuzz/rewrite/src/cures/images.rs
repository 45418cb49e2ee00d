//! Image instructions, with a step of their own done beforehand.

use crate::site::Site;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Dim, GlslStd450Op, ImageOperands, Op};

/// Adds a fetch's offset to its coordinate.
pub(super) fn fetch_offset(site: &mut Site) -> Option<()> {
    site.only(&[Op::ImageFetch])?;
    let Operand::ImageOperands(flags) = *site.old.operands.get(2)? else { return None };
    let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
    let at = 3 + usize::from(flags.contains(ImageOperands::LOD));
    let offset = site.old.id_at(at).filter(|_| flags.intersects(offsets))?;
    let coordinate = site.old.id_at(1)?;
    let ty = site.original.lanes(coordinate)?;
    let (step_type, _) = site.original.lanes(offset).filter(|step| step.0.bits() == ty.0.bits())?;
    let mut lanes = site.split(coordinate)?;
    for (lane, mut step) in lanes.iter_mut().zip(site.split(offset)?) {
        if step_type != ty.0 {
            step = site.emit(Op::Bitcast, (ty.0, 1), &[step]);
        }
        *lane = site.emit(Op::IAdd, (ty.0, 1), &[*lane, step]);
    }
    let moved = match lanes[..] {
        [only] => only,
        _ => site.emit(Op::CompositeConstruct, ty, &lanes),
    };
    site.new.operands.remove(at);
    site.new.operands[2] = Operand::ImageOperands(flags - offsets);
    site.set_operand(1, moved)
}

/// Rounds the layer that an array image is sampled at.
pub(super) fn array_layer(site: &mut Site) -> Option<()> {
    let (original, name) = (site.original, site.old.class.opname);
    (name.starts_with("ImageSample") || name.ends_with("Gather")).then_some(())?;
    let layer = match original.image(site.old.id_at(0)?).filter(|image| image.arrayed)?.dim {
        Dim::Dim1D => 1,
        Dim::DimCube => 3,
        _ => 2,
    };
    let coordinate = original.definition(site.old.id_at(1)?)?;
    let ty = original.lanes(coordinate.result_id?)?;
    let is_by_lane =
        coordinate.op() == Op::CompositeConstruct && coordinate.operands.len() == ty.1 as usize;
    let rounding = coordinate.id_at(layer).and_then(|id| original.glsl(original.definition(id)?));
    (!is_by_lane || rounding != Some(GlslStd450Op::RoundEven)).then_some(())?;
    let mut lanes = site.split(coordinate.result_id?)?;
    lanes[layer] = site.emit_glsl(GlslStd450Op::RoundEven, ty.0, *lanes.get(layer)?);
    let rounded = site.emit(Op::CompositeConstruct, ty, &lanes);
    site.set_operand(1, rounded)
}
