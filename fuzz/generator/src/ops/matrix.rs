//! Matrix arithmetic, exact in every order.

use crate::generator::Generator;
use crate::module::{F32, Ty};
use crate::values::Fact;
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

fn matrix_type(g: &mut Generator) -> Ty {
    let mut values = g.function.values.iter().rev();
    let waiting = values.find(|value| g.is_waiting(value) && matches!(value.ty, Ty::Matrix { .. }));
    waiting.map(|value| value.ty).unwrap_or_else(|| g.new_matrix_type(|_| true))
}

pub(crate) fn product(g: &mut Generator) {
    let ty = matrix_type(g);
    let Ty::Matrix { bits, columns, rows } = ty else { unreachable!("a matrix type") };
    let (column, row) = (ty.with_lanes(rows), ty.with_lanes(columns));
    let other = g.matrix_side();
    let (op, [left, right], result, terms) = g.dice.pick(&[
        (Op::MatrixTimesScalar, [ty, ty.with_lanes(1)], ty, 1),
        (Op::MatrixTimesVector, [ty, row], column, columns),
        (Op::VectorTimesMatrix, [column, ty], row, rows),
        (Op::OuterProduct, [column, row], ty, 1),
        (
            Op::MatrixTimesMatrix,
            [ty, Ty::Matrix { bits, columns: other, rows: columns }],
            Ty::Matrix { bits, columns: other, rows },
            columns,
        ),
    ]);
    let [a, b] = [left, right].map(|operand| g.bounded(operand, Fact::factor(ty, terms)));
    let value = g.op(op, result, &[a.id, b.id]);
    g.offer(value.with(a.fact.products(b.fact, terms)));
}

pub(crate) fn transpose(g: &mut Generator) {
    let ty = matrix_type(g);
    let Ty::Matrix { bits, columns, rows } = ty else { unreachable!("a matrix type") };
    let x = g.value(ty);
    let value = g.op(Op::Transpose, Ty::Matrix { bits, columns: rows, rows: columns }, &[x.id]);
    g.offer(value.with(x.fact));
}

/// Vulkan bounds neither result, so they go straight to an output. The diagonal outweighs the rest
/// of its column, which makes the matrix regular.
pub(crate) fn invert(g: &mut Generator) {
    let side = g.dice.pick(&[2, 2, 2, 3, 4]);
    let scalar = g.new_matrix_type(|scalar| scalar.bits() >= F32.bits()).with_lanes(1);
    let ty = Ty::Matrix { bits: scalar.bits() as u8, columns: side, rows: side };
    let entry =
        |index| if index % (side + 1) == 0 { 4.0 } else { f64::from(g.data.between(-4..=4)) / 4.0 };
    let entries: Vec<_> = (0..side * side).map(entry).collect();
    let x = g.given(ty, &entries);
    let (op, result) = g.dice.pick(&[(Glsl::Determinant, scalar), (Glsl::MatrixInverse, ty)]);
    let value = g.glsl(op, result, &[x.id]).with(Fact::rounded(1024.0));
    let value = g.some_vector(value);
    g.sink(value);
}
