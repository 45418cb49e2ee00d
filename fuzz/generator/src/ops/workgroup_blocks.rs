//! Workgroup memory with an explicit layout. All the blocks of an entry point share their bytes.

use super::memory::{self, introduce, load_from, store_to};
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{Aggregate, Extent, Part, Ty};
use crate::values::Fact;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Capability, Decoration, StorageClass};

/// An entry point's workgroup variables are all blocks, or none is.
pub(crate) fn can_add(g: &Generator) -> bool {
    memory::is_compute(g)
        && g.entry.workgroup_variables == 0
        && g.entry.invocations <= 256
        && g.module.version >= 4
        && !g.module.declares(Capability::VariablePointers)
}

pub(crate) fn add(g: &mut Generator) {
    g.entry.workgroup_variables = memory::MOST_WORKGROUP_VARIABLES;
    g.module.capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
    g.module.extension("SPV_KHR_workgroup_memory_explicit_layout");
    if g.entry.invocations <= 8 && g.dice.chance(30) { one_block(g) } else { views(g) }
}

/// A block with `array`, which has an element for each invocation. Gives the array.
fn block(g: &mut Generator, array: Part) -> Variable {
    for scalar in g.leaves(g.part(array.ty, 0)) {
        match scalar.bits() {
            8 => g.module.capability(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            16 => g.module.capability(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            _ => {}
        }
    }
    let extent = Some(Extent { size: array.offset + g.extent(array, 1).size, alignment: 32 });
    let ty = g.intern(Aggregate { is_array: false, parts: vec![array], extent, is_block: true });
    let (block, variable) = (g.type_id(ty), g.new_variable(StorageClass::Workgroup, ty, None));
    g.module.decorate(block, Decoration::Block, &[]);
    // spirv-val asks for this of a lone block too, if two entry points share its function.
    g.module.decorate(variable.root, Decoration::Aliased, &[]);
    Variable { is_portable: false, ..variable.at(g.uint(0), array.ty) }
}

fn own_element(g: &mut Generator, array: &Variable) -> Variable {
    array.at(g.invocation_index().id, g.part(array.ty, 0))
}

fn fill(g: &mut Generator, place: &Variable) {
    let value = g.bounded(place.ty, Fact::CARRIED);
    g.store(place, value);
}

/// Any type in any layout.
fn one_block(g: &mut Generator) {
    let ty = g.any_type(1, &g.storable());
    let element = g.lay_out(ty, 1);
    let array = g.repeat(element, g.entry.invocations, 1);
    let array = block(g, array);
    let own = own_element(g, &array);
    fill(g, &own);
    introduce(g, own);
}

/// An array with no gaps.
fn packed(g: &mut Generator, element: Ty, stride: u32, length: u32) -> Ty {
    let parts = (0..length).map(|index| Part { offset: index * stride, ..Part::plain(element) });
    let extent = Some(Extent { size: stride * length, alignment: 16 });
    g.intern(Aggregate { is_array: true, parts: parts.collect(), extent, is_block: false })
}

/// Two blocks that see the same bytes as different integers.
fn views(g: &mut Generator) {
    let (size, offset, storable) =
        (g.dice.pick(&[16, 16, 32]), g.dice.pick(&[0, 0, 16]), g.storable());
    let [first, second] = [(); 2].map(|()| {
        let bytes = |ty: Ty| ty.bits() / 8 * ty.lanes();
        let suits = |ty: Ty| {
            ty.is_integer() && storable(ty.scalar()) && matches!(bytes(ty), 2 | 4 | 8 | 16)
        };
        let unit = g.new_type(suits);
        let own = packed(g, unit, bytes(unit), size / bytes(unit));
        let array = Part { offset, ..Part::plain(packed(g, own, size, g.entry.invocations)) };
        block(g, array)
    });
    let [own, view] = [&first, &second].map(|array| own_element(g, array));
    fill(g, &own);
    if g.dice.chance(50) {
        store_to(g, &view);
    }
    if g.is_uniform() && g.opts(Feature::Barriers, 40) {
        let neighbour = memory::wait_for_neighbour(g);
        return load_from(g, &second.at(neighbour, view.ty));
    }
    load_from(g, &view);
    introduce(g, own);
    introduce(g, view);
}
