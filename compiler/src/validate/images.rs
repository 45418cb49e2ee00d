//! The operands that each image operation needs, for each kind of image.

use super::instructions::{Context, F32, I32, VOID, fits_atomic};
use crate::ir::{Dim, ImageAccess, ImageAction, Role, Scalar, TypeId};
use strum::VariantArray;

impl Context<'_> {
    pub(super) fn fits_image(&self, access: ImageAccess) -> Option<bool> {
        use ImageAction as A;
        let (types, ty, action) = (&self.shader.types, self.instruction.ty, access.action);
        let (image, mut rest) = (types.image(*self.operands.first()?)?, &self.operands[1..]);
        let (samples, texel) = (action.uses_sampler(), image.texel.id());
        let addressing = if samples { F32 } else { I32 };
        let mut data: &[TypeId] = &[];
        let has_gradients =
            [Role::Ddx, Role::Ddy].iter().any(|&role| access.counts[role as usize] != 0);
        for (&role, count) in Role::VARIANTS.iter().zip(access.counts) {
            let given = rest.split_off(..usize::from(count))?;
            let optional =
                |allowed: bool, count: u32| if allowed && !given.is_empty() { count } else { 0 };
            let filters = matches!(action, A::Sample | A::Gather(_));
            let (count, ty) = match (role, action) {
                (Role::Coordinate, _) => (image.coordinates(action), addressing),
                (Role::Dref, _) => (optional(filters, 1), F32),
                (Role::Bias | Role::MinLod, _) => (optional(action == A::Sample, 1), F32),
                (Role::Lod, A::Sample | A::Read | A::Write | A::Size) => {
                    (optional(true, 1), addressing)
                }
                (Role::Ddx | Role::Ddy, A::Sample) if has_gradients => (image.axes(), F32),
                (Role::Offset, _) => {
                    (optional(filters && image.dim != Dim::Cube, image.axes()), I32)
                }
                (Role::Sample, A::Read | A::Write | A::Atomic(_)) => {
                    (image.multisampled.into(), I32)
                }
                (Role::Data, A::Write) => (4, texel),
                (Role::Data, A::Atomic(atomic)) => (atomic.arity() as u32, texel),
                _ => (0, VOID),
            };
            if given.len() != count as usize || given.iter().any(|&operand| operand != ty) {
                return None;
            }
            data = given;
        }
        let gives = |scalar, lanes| types.shape(ty) == Some((scalar, lanes));
        let can_filter = !image.multisampled && !matches!(image.dim, Dim::Buffer | Dim::Subpass);
        let fits = match action {
            A::Sample if access.counts[Role::Dref as usize] != 0 => gives(image.texel, 1),
            A::Sample | A::Read => gives(image.texel, 4),
            A::Gather(channel) => {
                gives(image.texel, 4) && channel < 4 && matches!(image.dim, Dim::D2 | Dim::Cube)
            }
            A::QueryLod => gives(Scalar::F32, 2),
            A::Write => ty == VOID,
            A::Atomic(atomic) => fits_atomic(atomic, texel, data, ty),
            A::Size => gives(Scalar::I32, image.size_lanes()),
            A::Levels | A::Samples => ty == I32,
        };
        Some(fits && rest.is_empty() && (can_filter || !samples))
    }
}
