//! Helper functions. Each is written at its first call, so nothing can recurse.

use super::exits;
use super::function::Function;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::Ty;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};

const MAX_CALL_DEPTH: u32 = 3;
/// A helper is not called again where that would run more statements than this.
const MAX_CALL_COST: u32 = 400;

#[derive(Clone)]
pub(crate) struct Helper {
    id: Word,
    values: Vec<Ty>,
    /// The pointee of its last parameter. With only one pointer, none can alias.
    pointer: Option<Ty>,
    result: Option<(Ty, Fact)>,
    /// The entry point whose variables and built-ins it uses, if any.
    owner: Option<usize>,
    interface: Vec<Word>,
    cost: u32,
}

pub(crate) fn can_call(g: &Generator) -> bool {
    !g.function.is_straight && !g.function.is_sealed && g.function.call_depth < MAX_CALL_DEPTH
}

pub(crate) fn call(g: &mut Generator) {
    let owner = (!g.function.is_shared).then_some(g.entry_names.len());
    let callable = g.helpers.iter().filter(|helper| {
        (helper.owner.is_none() || helper.owner == owner)
            // It may have subgroup operations.
            && !(g.function.is_loose && helper.owner.is_some())
            && helper.cost * g.function.repeats <= MAX_CALL_COST
    });
    let known = g.dice.among(callable).filter(|_| g.dice.chance(55)).cloned();
    let helper = known.unwrap_or_else(|| new_helper(g, owner));
    let mut arguments: Vec<_> =
        helper.values.iter().map(|&ty| g.bounded(ty, Fact::CARRIED).id).collect();
    arguments.extend(helper.pointer.map(|ty| pointer_argument(g, ty)));
    emit_call(g, &helper, &arguments);
}

fn pointer_argument(g: &mut Generator, ty: Ty) -> Word {
    let mut variables = g.function.variables.iter().rev();
    if let Some(variable) = variables.find(|v| v.class == StorageClass::Function && v.ty == ty) {
        return variable.root;
    }
    let (variable, value) =
        (g.new_variable(StorageClass::Function, ty, None), g.bounded(ty, Fact::CARRIED));
    g.store(&variable, value);
    g.function.variables.push(variable.clone());
    variable.root
}

fn emit_call(g: &mut Generator, helper: &Helper, arguments: &[Word]) {
    let returned = g.return_type(helper.result);
    let id = g.emit_typed(Op::FunctionCall, returned, &[&[helper.id], arguments].concat());
    g.function.cost += helper.cost * g.function.repeats;
    // Whatever is listed is listed whatever its class.
    helper.interface.iter().for_each(|&global| g.touch(global, StorageClass::Input));
    if let Some((ty, fact)) = helper.result {
        g.offer(Value::new(id, ty).with(fact));
    }
}

fn new_helper(g: &mut Generator, owner: Option<usize>) -> Helper {
    let owner = owner.filter(|_| g.dice.chance(if g.entry_count > 1 { 45 } else { 80 }));
    let values: Vec<_> =
        (0..g.dice.pick(&[0, 1, 1, 2, 2, 3])).map(|_| g.any_type(1, &|_| true)).collect();
    let has_pointer = g.may(Feature::LocalVariables) && g.opts(Feature::PointerParameters, 40);
    let pointer = has_pointer.then(|| g.any_type(1, &|_| true));
    let mut function = callee(g, owner.is_none());
    let caller = std::mem::replace(&mut g.function, function);
    for &ty in &values {
        let parameter = [g.type_id(ty), g.module.id()];
        g.function.parameters.push(parameter);
        g.offer(Value::new(parameter[1], ty).with(Fact::CARRIED));
    }
    let pointee = pointer.map(|ty| {
        g.uses(Feature::LocalVariables);
        let pointee = g.type_id(ty);
        let parameter = [g.module.pointer(StorageClass::Function, pointee), g.module.id()];
        g.function.parameters.push(parameter);
        Variable::new(parameter[1], StorageClass::Function, ty)
    });
    g.function.variables.extend(pointee.clone());
    g.function.scope.variables = g.function.variables.len();
    let count = g.dice.pick(&[1, 2, 2, 3, 4, 6]);
    g.statements(count);
    if let Some(variable) = pointee {
        let part = g.some_part(&variable);
        let value = g.bounded(part.ty, Fact::CARRIED);
        g.store(&part, value);
    }
    finish_body(g);
    function = std::mem::replace(&mut g.function, caller);
    g.add_function(&function);
    let cost = function.cost / g.function.repeats + 1;
    let Function { id, result, interface, .. } = function;
    g.helpers.push(Helper { id, values, pointer, result, owner, interface, cost });
    g.helpers[g.helpers.len() - 1].clone()
}

fn callee(g: &mut Generator, is_shared: bool) -> Function {
    let mut function = g.new_function();
    function.is_shared = is_shared;
    function.call_depth = g.function.call_depth + 1;
    (function.repeats, function.is_loose) = (g.function.repeats, g.function.is_loose);
    // Only what the top level has defined is sure to be defined at every later call too.
    if !is_shared && g.is_top_level() {
        let reaches = |variable: &&Variable| {
            variable.is_portable
                && (variable.class != StorageClass::Output || g.may(Feature::HelperIo))
        };
        function.variables = g.function.variables.iter().filter(reaches).cloned().collect();
    }
    function
}

fn finish_body(g: &mut Generator) {
    g.drain(1);
    if g.function.result.is_some() {
        return exits::return_digest(g);
    }
    let last = g.leftovers().pop();
    return_value(g, last);
}

fn return_value(g: &mut Generator, value: Option<Value>) {
    match value {
        Some(value) => {
            g.function.result = Some((value.ty, value.fact));
            g.emit(Op::ReturnValue, &[value.id]);
        }
        None => g.emit(Op::Return, &[]),
    }
}

/// Writes `body` as a function of its own, and calls it. Each argument is a type and an id;
/// `body` gets the ids of the parameters, and may give a value to return.
pub(crate) fn in_helper(
    g: &mut Generator,
    arguments: &[[Word; 2]],
    body: impl FnOnce(&mut Generator, &[Word]) -> Option<Value>,
) {
    g.uses(Feature::Calls);
    let mut function = callee(g, g.function.is_shared);
    let parameters: Vec<_> = arguments.iter().map(|_| g.module.id()).collect();
    function.parameters =
        arguments.iter().zip(&parameters).map(|(argument, &id)| [argument[0], id]).collect();
    let caller = std::mem::replace(&mut g.function, function);
    let returned = body(g, &parameters);
    return_value(g, returned);
    let function = std::mem::replace(&mut g.function, caller);
    g.add_function(&function);
    let Function { id, result, interface, .. } = function;
    let helper =
        Helper { id, values: Vec::new(), pointer: None, result, owner: None, interface, cost: 1 };
    emit_call(g, &helper, &arguments.iter().map(|argument| argument[1]).collect::<Vec<_>>());
}
