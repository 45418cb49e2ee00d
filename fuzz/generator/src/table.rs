//! The instruction table. A statement is one row: a weight, a precondition and an emitter.

use crate::control::{calls, exits, loops, selection, switch, tangles};
use crate::expression;
use crate::generator::Generator;
use crate::ops::{
    approximate, arrays, atomic, composite, conversion, debug, descriptors, division, exponent,
    float, fragment, image, integer, logic, matrix, memory, sampling, specialisation,
};
use crate::ops::{float_atomic, pressure, workgroup_blocks};
use crate::pointers::{self, linked};
use crate::script::Dice;
use crate::stage::{built_ins, inputs, outputs};
use crate::subgroups;
use spvhunt_case::Feature::{self, *};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op, StorageClass};
use std::sync::LazyLock;

struct Row {
    weight: usize,
    needs: &'static [Feature],
    applies: fn(&Generator) -> bool,
    emit: fn(&mut Generator),
}

const fn row(weight: usize, needs: &'static [Feature], emit: fn(&mut Generator)) -> Row {
    Row { weight, needs, applies: |_| true, emit }
}

impl Row {
    const fn when(self, applies: fn(&Generator) -> bool) -> Self {
        Self { applies, ..self }
    }
}

#[rustfmt::skip]
static ROWS: &[Row] = &[
    row(44, &[Selections], selection::selection).when(Generator::can_branch),
    row(36, &[Loops], loops::counted_loop).when(loops::can_loop),
    row(22, &[Switch], switch::switch).when(Generator::can_branch),
    row(50, &[EarlyExits], exits::conditional_break).when(exits::can_break),
    row(26, &[Calls], calls::call).when(calls::can_call),
    row(8, &[Selections, Kill], |g| exits::discard(g, Op::Kill)).when(exits::can_discard),
    row(5, &[Selections, Terminate], |g| exits::discard(g, Op::TerminateInvocation)).when(exits::can_discard),
    row(5, &[Selections, Demote], |g| exits::discard(g, Op::DemoteToHelperInvocation)).when(exits::can_discard),

    row(130, &[], expression::related),
    row(90, &[], expression::any),
    row(16, &[], expression::packed),
    row(5, &[RegisterPressure], pressure::crowd).when(pressure::can_crowd),

    row(14, &[], |g| integer::binary(g, &[Op::IAdd, Op::ISub, Op::IMul])),
    row(8, &[], |g| integer::binary(g, &[Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor])),
    row(6, &[], integer::unary),
    row(12, &[], integer::shift),
    row(16, &[], division::divide),
    row(5, &[], division::divide_by_negative),
    row(2, &[NegativeRemainders], division::negative_remainder).when(Generator::has_output_buffer),
    row(14, &[], integer::extremum),
    row(4, &[WrapFlags], integer::without_wrapping).when(|g| g.module.version >= 4),
    row(7, &[ExtendedArithmetic], integer::extended),
    row(9, &[BitFields], integer::bit_field),
    row(10, &[BitCounts], integer::count_bits),
    row(5, &[DotProducts], integer::dot),

    row(12, &[], float::add),
    row(10, &[], float::multiply),
    row(7, &[], float::multiply_add),
    row(4, &[], float::dot),
    row(6, &[], float::sign),
    row(9, &[], float::round),
    row(6, &[], |g| float::extremum(g, [Glsl::FMin, Glsl::FMax, Glsl::FClamp])),
    row(3, &[NanMinMax], |g| float::extremum(g, [Glsl::NMin, Glsl::NMax, Glsl::NClamp])),
    row(2, &[], float::step),
    row(3, &[], float::mix),
    row(5, &[Geometric], float::geometry),
    row(10, &[NoContraction], float::precise),
    row(2, &[RelaxedPrecision], float::relaxed),

    row(16, &[Transcendentals], approximate::function),
    row(3, &[Transcendentals], approximate::binary_function),
    row(5, &[], approximate::divide),
    row(5, &[FloatRemainder], approximate::remainder),
    row(1, &[], approximate::smooth_step),
    row(4, &[Geometric], approximate::geometry),

    row(19, &[FrexpStruct], |g| exponent::frexp(g, Glsl::FrexpStruct)),
    row(13, &[FrexpPointer], |g| exponent::frexp(g, Glsl::Frexp)),
    row(2, &[FrexpStruct, SpecialFrexp], exponent::frexp_of_special).when(Generator::can_sink),
    row(5, &[ModfStruct], |g| exponent::modf(g, Glsl::ModfStruct)),
    row(5, &[ModfPointer], |g| exponent::modf(g, Glsl::Modf)),
    row(9, &[Ldexp], exponent::ldexp),

    row(16, &[], logic::compare),
    row(9, &[], logic::boolean),
    row(14, &[], logic::select),

    row(14, &[], conversion::resize_integer),
    row(7, &[], conversion::resize_float).when(conversion::has_several_float_widths),
    row(7, &[], conversion::integer_to_float),
    row(7, &[], conversion::float_to_integer),
    row(6, &[], conversion::bitcast),
    row(7, &[ReshapingBitcasts], conversion::reshaping_bitcast).when(conversion::has_other_widths),
    row(2, &[Quantize], conversion::quantize),
    row(4, &[Packing], conversion::pack),
    row(4, &[Packing], conversion::unpack),
    row(2, &[PackDouble, Float64], conversion::pack_double),

    row(9, &[], composite::construct_vector),
    row(6, &[Aggregates], composite::construct_aggregate),
    row(3, &[Undef], composite::fill_undefined),
    row(12, &[], composite::extract),
    row(10, &[], composite::insert),
    row(12, &[], composite::shuffle),
    row(10, &[], composite::chain),
    row(7, &[DynamicIndexing], composite::dynamic_lane),
    row(2, &[], composite::copy),
    row(8, &[CopyLogical, Aggregates, AggregateAccess], composite::copy_logical).when(|g| g.module.version >= 4),

    row(12, &[Matrices], matrix::product),
    row(3, &[Matrices], matrix::transpose),
    row(2, &[Matrices, MatrixInverse], matrix::invert).when(Generator::can_sink),

    row(6, &[], memory::load_input),
    row(6, &[], memory::output).when(Generator::can_sink),
    row(22, &[LocalVariables], |g| memory::own_variable(g, StorageClass::Function)),
    row(8, &[PrivateVariables], |g| memory::own_variable(g, StorageClass::Private)).when(|g| !g.function.is_shared),
    row(14, &[], memory::input_variable),
    row(6, &[Aggregates, AggregateAccess, LocalVariables], memory::copy_from_buffer),
    row(14, &[], memory::buffer_variable).when(Generator::may_read_back),
    row(16, &[Aggregates, DynamicIndexing], arrays::sweep),
    row(5, &[Aggregates, LocalVariables], arrays::regroup),
    row(9, &[RuntimeArrays], arrays::runtime_array).when(arrays::can_add_runtime_array),
    row(9, &[WorkgroupMemory], memory::workgroup_variable).when(memory::can_add_workgroup_variable),
    row(10, &[WorkgroupMemory, Barriers], memory::exchange).when(|g| memory::can_add_workgroup_variable(g) && g.is_uniform()),
    row(2, &[Barriers], memory::memory_barrier).when(memory::is_compute),
    row(36, &[], memory::load).when(memory::can_load),
    row(56, &[], memory::store).when(memory::can_store),
    row(10, &[CopyMemory, LocalVariables], memory::copy).when(memory::can_copy),
    row(14, &[Atomics], atomic::on_own_place).when(Generator::has_own_memory),
    row(5, &[Atomics], atomic::shared_counter).when(Generator::has_own_memory),
    row(5, &[FloatAtomics, AtomicLoadStore], |g| float_atomic::update(g, &[Op::AtomicExchange, Op::AtomicLoad, Op::AtomicStore])).when(Generator::has_own_memory),
    row(8, &[FloatAtomicAdd], |g| float_atomic::update(g, &[Op::AtomicFAddEXT])).when(Generator::has_own_memory),
    row(5, &[FloatAtomicMinMax], |g| float_atomic::update(g, &[Op::AtomicFMinEXT, Op::AtomicFMaxEXT])).when(Generator::has_own_memory),
    row(150, &[WorkgroupLayout, WorkgroupMemory], workgroup_blocks::add).when(workgroup_blocks::can_add),

    row(11, &[VariablePointers], pointers::into_buffer).when(pointers::has_storage_class),
    row(8, &[FullVariablePointers, WorkgroupMemory], pointers::into_workgroup).when(pointers::can_point_into_workgroup),
    row(10, &[DeviceAddresses], pointers::by_address),
    row(3, &[DeviceAddresses], linked::graph),
    row(3, &[DeviceAddresses, NullAddresses], linked::list).when(pointers::may_loop),

    row(5, &[SpecConstants], specialisation::constant),
    row(8, &[SpecConstants, SpecConstantOps], specialisation::operation),

    row(14, &[Images], sampling::sample).when(descriptors::can_add_sampled),
    row(4, &[Images, Calls, ImageParameters], sampling::sample_in_helper).when(|g| descriptors::can_add_sampled(g) && calls::can_call(g)),
    row(4, &[Images, ImageGather], sampling::gather).when(descriptors::can_add_sampled),
    row(4, &[Images, LodQueries], sampling::query_level).when(|g| descriptors::can_add_sampled(g) && fragment::has_derivatives(g) && g.can_sink()),
    row(5, &[Images], image::fetch).when(descriptors::can_add_sampled),
    row(5, &[Images, ImageQueries], image::query).when(descriptors::can_add_sampled),
    row(3, &[Images, StorageImages], image::read).when(descriptors::can_add_storage),
    row(6, &[Images, InputAttachments], image::read_input_attachment).when(descriptors::can_add_attachment),
    row(6, &[Images, StorageImages], image::write).when(image::can_write),
    row(4, &[Images, StorageImages, ImageAtomics, Atomics], image::atomic).when(image::can_write),

    row(50, &[], inputs::read).when(inputs::has_inputs),
    row(10, &[], built_ins::read).when(|g| !g.function.is_shared),
    row(24, &[], outputs::add_output).when(outputs::can_add_output),
    row(8, &[InterpolateAt], inputs::interpolate_at).when(inputs::can_interpolate_at),
    row(12, &[Derivatives], fragment::derivative).when(|g| fragment::has_derivatives(g) && g.can_sink()),
    row(2, &[Demote], fragment::is_helper).when(fragment::is_fragment),

    row(190, &[Subgroups], subgroups::in_place).when(subgroups::is_promised),
    row(30, &[Subgroups, SubgroupArithmetic], subgroups::own_term).when(subgroups::is_promised),
    row(20, &[Subgroups, SubgroupBarriers, Barriers, WorkgroupMemory], subgroups::exchange).when(subgroups::can_exchange),
    row(90, &[Subgroups, Selections], tangles::split).when(tangles::can_split),
    row(50, &[Subgroups], tangles::rejoin).when(tangles::can_rejoin),
    row(90, &[Subgroups, Selections], tangles::leave).when(tangles::can_leave),
    row(30, &[Subgroups, Selections, Loops, EarlyExits], tangles::waterfall).when(tangles::can_split),
    row(40, &[Subgroups, Selections, Loops], tangles::uniform_branch).when(tangles::can_branch_by_subgroup),
    row(12, &[Subgroups], subgroups::in_draw).when(subgroups::can_be_in_draw),

    row(3, &[LineInfo], debug::line),
    row(3, &[NonSemanticInfo], debug::non_semantic),
];

/// Each row, as often as its weight.
static TICKETS: LazyLock<Vec<&Row>> =
    LazyLock::new(|| ROWS.iter().flat_map(|row| std::iter::repeat_n(row, row.weight)).collect());

/// Writes the first row that the dice name and that applies. Drawing from the whole table, and not
/// from the rows that apply, keeps a statement the same when another one changes.
pub(crate) fn statement(g: &mut Generator, mut dice: Dice) {
    if dice.chance(60) && g.favours_expressions {
        return if dice.chance(60) { expression::related(g) } else { expression::any(g) };
    }
    let row = loop {
        let row = dice.pick(&TICKETS);
        if row.needs.iter().all(|&feature| g.may(feature)) && (row.applies)(g) {
            break row;
        }
    };
    row.needs.iter().for_each(|&feature| g.uses(feature));
    (row.emit)(g);
}
