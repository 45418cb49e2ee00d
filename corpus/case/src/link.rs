//! Joining the modules of separate stages into one, as a case needs.

use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{AddressingModel, BuiltIn, Capability, ExecutionModel, Op, Word};
use spvhunt_spirv::{DecodeError, InstructionExt, MAX_ID_BOUND, Module, ids_mut};

/// Why modules cannot become one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("{0}")]
    Conflict(String),
}

/// One module with the entry points of all. Only ids change, and types that may not be declared
/// twice are shared.
pub fn link(modules: &[Vec<u32>]) -> Result<Vec<u32>, LinkError> {
    let mut modules = modules.iter().map(|words| spvhunt_spirv::decode(words));
    let Some(first) = modules.next() else { return Err(DecodeError::Empty.into()) };
    let mut whole = first?;
    for part in modules {
        let mut part = part?;
        check_compatible(&whole, &part).map_err(LinkError::Conflict)?;
        renumber(&mut part, &whole);
        append(&mut whole, part);
    }
    Ok(whole.encode())
}

fn check_compatible(whole: &Module, part: &Module) -> Result<(), String> {
    let both = [whole, part];
    // From 1.4 the rules for interface lists and storage buffers differ.
    if (whole.version() < (1, 4)) != (part.version() < (1, 4)) {
        return Err("some stages are older than SPIR-V 1.4 and some are not".to_owned());
    }
    let [a, b] = both.map(|module| module.memory_model.as_ref().map(|model| model.operands.get(1)));
    if a != b {
        return Err("the stages have different memory models".to_owned());
    }
    if u64::from(whole.bound()) + u64::from(part.bound()) > u64::from(MAX_ID_BOUND) {
        return Err("together the stages have too many ids".to_owned());
    }
    let identity =
        |entry: &Instruction| (entry.operands.first().cloned(), entry.operands.get(2).cloned());
    if let Some(entry) = part
        .entry_points
        .iter()
        .find(|new| whole.entry_points.iter().any(|old| identity(old) == identity(new)))
    {
        let name = entry.string_at(2).expect("the grammar demands a name");
        return Err(format!("two files have a {} entry point {name:?}", entry.operands[0]));
    }
    let has =
        |list: &[Instruction], wanted: Operand| list.iter().any(|i| i.operands.contains(&wanted));
    if both.iter().all(|module| has(&module.entry_points, ExecutionModel::GLCompute.into()))
        && both.iter().any(|module| has(&module.annotations, BuiltIn::WorkgroupSize.into()))
    {
        return Err("one file's WorkgroupSize would apply to another's compute stage".to_owned());
    }
    Ok(())
}

fn is_unique_type(instruction: &Instruction) -> bool {
    let may_repeat = [Op::TypeStruct, Op::TypeArray, Op::TypeRuntimeArray, Op::TypePointer];
    instruction.class.opname.starts_with("Type") && !may_repeat.contains(&instruction.op())
}

/// Moves the part's ids above the whole's, and drops the types that the whole has.
fn renumber(part: &mut Module, whole: &Module) {
    part.for_each_id(|id| *id += whole.bound());
    let mut shared: FxHashMap<Word, Word> = FxHashMap::default();
    let unique: Vec<_> = whole.types_global_values.iter().filter(|ty| is_unique_type(ty)).collect();
    part.types_global_values.retain_mut(|ty| {
        ids_mut(ty).for_each(|id| *id = *shared.get(id).unwrap_or(id));
        let twin = unique.iter().find(|old| old.op() == ty.op() && old.operands == ty.operands);
        let pair = ty.result_id.zip(twin.and_then(|twin| twin.result_id));
        shared.extend(pair);
        pair.is_none()
    });
    part.for_each_id(|id| *id = *shared.get(id).unwrap_or(id));
}

fn is_logical(module: &Module) -> bool {
    module
        .memory_model
        .iter()
        .all(|model| model.operands.first() == Some(&AddressingModel::Logical.into()))
}

fn append(whole: &mut Module, mut part: Module) {
    let (bound, (major, minor)) =
        (whole.bound() + part.bound(), whole.version().max(part.version()));
    if let Some(header) = &mut whole.header {
        header.bound = bound;
        header.set_version(major, minor);
    }
    // Logical addressing is part of the model that has device addresses.
    if part.declares(Capability::PhysicalStorageBufferAddresses) && is_logical(whole) {
        whole.memory_model = part.memory_model.take();
    }
    part.capabilities.retain(|capability| !whole.capabilities.contains(capability));
    part.extensions.retain(|extension| !whole.extensions.contains(extension));
    macro_rules! append {
        ($($section:ident)*) => {$(whole.$section.append(&mut part.$section);)*};
    }
    append!(capabilities extensions ext_inst_imports entry_points execution_modes
        debug_string_source debug_names debug_module_processed annotations types_global_values
        functions interludes);
}
