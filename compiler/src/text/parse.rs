//! Parsing, a line at a time. It checks the syntax only, so that tests can write invalid IR.

use super::parse_op::{io_setting, op};
use super::tokens::{Result, Tokens, unexpected};
use crate::edit::evaluate::float_bits;
use crate::ir::{
    Binding, Block, BlockId, Function, ImageType, Instruction, IoData, Layout, Member, Op, Scalar,
    Shader, Stage, Terminator, Type, TypeId, Value, Variable, VariableId,
};
use crate::limits;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(crate) fn parse(text: &str) -> Result<Shader> {
    let shader = Shader::new(String::new(), Stage::Compute);
    let mut parser = Parser { shader, structs: FxHashMap::default(), values: FxHashMap::default() };
    for (text, line) in text.lines().zip(1..) {
        let tokens = &mut Tokens(text);
        let parsed = parser.line(tokens).and_then(|()| tokens.expect(""));
        parsed.map_err(|reason| format!("line {line}: {reason}"))?;
    }
    Ok(parser.shader)
}

struct Parser<'a> {
    shader: Shader,
    /// Each struct's type and depth.
    structs: FxHashMap<&'a str, (TypeId, u32)>,
    /// Of the current function. A name gets its value at its first mention, be that a use.
    values: FxHashMap<&'a str, Value>,
}

fn deeper(depth: u32) -> Result<u32> {
    limits::TYPE_DEPTH.check(depth).map(|()| depth + 1).map_err(|error| error.to_string())
}

fn block_id(t: &mut Tokens) -> Result<BlockId> {
    t.after("b").map(BlockId::new)
}

impl<'a> Parser<'a> {
    fn line(&mut self, t: &mut Tokens<'a>) -> Result<()> {
        let declares_member = t.peek() == "member" && !t.0.contains('<');
        match t.peek() {
            "" => Ok(()),
            "shader" => self.header(t),
            "type" => self.struct_type(t),
            "var" => self.variable(t),
            "fn" => self.signature(t),
            _ if declares_member => self.member(t),
            "jump" | "branch" | "switch" | "return" | "kill" | "unreachable" => {
                let terminator = self.terminator(t)?;
                self.block()?.terminator = terminator;
                Ok(())
            }
            _ if block_id(&mut Tokens(t.0)).is_ok() => self.label(t),
            _ => self.instruction(t),
        }
    }

    fn function(&mut self) -> Result<&mut Function> {
        self.shader.functions.last_mut().ok_or_else(|| "this is outside any function".to_owned())
    }

    fn block(&mut self) -> Result<&mut Block> {
        self.function()?.blocks.last_mut().ok_or_else(|| "this is outside any block".to_owned())
    }

    fn header(&mut self, t: &mut Tokens) -> Result<()> {
        t.next();
        let Shader { stage, name, modes, lowered, .. } = &mut self.shader;
        (*stage, *name) = (t.parse()?, t.string()?);
        let width = |t: &mut Tokens| {
            let bits: u32 = t.argument()?;
            [16, 32, 64]
                .iter()
                .position(|&known| known == bits)
                .ok_or(format!("there is no f{bits}"))
        };
        loop {
            match t.next() {
                "" => return Ok(()),
                "local_size" => {
                    modes.local_size =
                        Some(t.in_parentheses(|t| Ok([t.parse()?, t.parse()?, t.parse()?]))?);
                }
                "output_vertices" => modes.output_vertices = Some(t.argument()?),
                "invocations" => modes.invocations = Some(t.argument()?),
                "input_primitive" => modes.input_primitive = Some(t.argument()?),
                "output_primitive" => modes.output_primitive = Some(t.argument()?),
                "early_fragment_tests" => modes.early_fragment_tests = true,
                "lowered" => *lowered = true,
                "preserve_denormals" => modes.floats[width(t)?].preserve_denormals = true,
                "flush_denormals" => modes.floats[width(t)?].flush_denormals = true,
                "preserve_specials" => modes.floats[width(t)?].preserve_specials = true,
                "round_toward_zero" => modes.floats[width(t)?].round_toward_zero = true,
                other => return unexpected(other),
            }
        }
    }

    fn ty(&mut self, t: &mut Tokens) -> Result<TypeId> {
        Ok(self.nested_type(t, 0)?.0)
    }

    /// A type that is `outside` levels down, and how many levels it has itself.
    fn nested_type(&mut self, t: &mut Tokens, outside: u32) -> Result<(TypeId, u32)> {
        let mut depth = 0;
        let mut inner = |t: &mut Tokens| {
            let (ty, below) = self.nested_type(t, deeper(outside)?)?;
            depth = deeper(below)?;
            Result::Ok(ty)
        };
        let ty = match t.next() {
            "void" => Type::Void,
            "sampler" => Type::Sampler,
            "*" => Type::Pointer(inner(t)?),
            "[" => {
                let array = Type::Array(inner(t)?, t.parse()?);
                t.expect("]").map(|()| array)?
            }
            "sampled" => {
                let image = t.expect("<").and_then(|()| inner(t))?;
                t.expect(">").map(|()| Type::SampledImage(image))?
            }
            "image" => {
                t.expect("<")?;
                let (dim, texel) = (t.parse()?, t.parse()?);
                let [arrayed, multisampled, storage] =
                    ["arrayed", "multisampled", "storage"].map(|flag| t.eat(flag));
                t.expect(">").map(|()| {
                    Type::Image(ImageType { dim, texel, arrayed, multisampled, storage })
                })?
            }
            name if name.starts_with('$') => {
                return self.structs.get(name).map_or_else(|| unexpected(name), |&known| Ok(known));
            }
            name => match name.split_once('x') {
                Some((scalar, lanes)) => {
                    Type::Vector(Tokens(scalar).parse()?, Tokens(lanes).parse()?)
                }
                None => Type::Scalar(Tokens(name).parse()?),
            },
        };
        Ok((self.shader.types.intern(ty), depth))
    }

    fn struct_type(&mut self, t: &mut Tokens<'a>) -> Result<()> {
        t.next();
        let name = t.next();
        t.expect("{")?;
        let (members, depths): (_, Vec<u32>) =
            t.until("}", |t| self.nested_type(t, 0))?.into_iter().unzip();
        let depth = deeper(depths.into_iter().max().unwrap_or(0))?;
        self.structs.insert(name, (self.shader.types.intern(Type::Struct(members)), depth));
        Ok(())
    }

    fn variable(&mut self, t: &mut Tokens) -> Result<()> {
        t.next();
        t.expect(&format!("@{}", self.shader.variables.len()))?;
        let mut variable = Variable::new(t.parse()?, self.ty(t)?);
        loop {
            match t.next() {
                "" => break,
                "name" => variable.name = t.in_parentheses(Tokens::string)?,
                "binding" => {
                    let read =
                        |t: &mut Tokens| Ok(Binding { set: t.parse()?, binding: t.parse()? });
                    variable.binding = Some(t.in_parentheses(read)?);
                }
                "interface" => variable.interface_type = Some(t.in_parentheses(|t| self.ty(t))?),
                "layout" => variable.layout = Some(t.in_parentheses(|t| layout(t, 0))?),
                "size" => variable.size = t.argument()?,
                "coherent" => variable.coherent = true,
                other => io_setting(other, t, &mut variable.io)?,
            }
        }
        self.shader.add_variable(variable);
        Ok(())
    }

    fn member(&mut self, t: &mut Tokens) -> Result<()> {
        t.next();
        let mut member = Member { mode: t.parse()?, io: IoData::default() };
        t.until("", |t| io_setting(t.next(), t, &mut member.io))?;
        self.shader.variables.last_mut().ok_or("this follows no variable")?.members.push(member);
        Ok(())
    }

    fn signature(&mut self, t: &mut Tokens) -> Result<()> {
        t.next();
        t.expect(&format!("#{}", self.shader.functions.len()))?;
        t.expect("(")?;
        let parameters = t.until(")", |t| self.ty(t))?;
        t.expect("->")?;
        let result = self.ty(t)?;
        self.shader.functions.push(Function::new(parameters, result));
        self.values.clear();
        Ok(())
    }

    fn label(&mut self, t: &mut Tokens) -> Result<()> {
        t.expect(&format!("b{}", self.function()?.add_block().index()))?;
        if t.eat("(") {
            self.block()?.predecessors = t.until(")", block_id)?;
        }
        Ok(())
    }

    fn terminator(&mut self, t: &mut Tokens<'a>) -> Result<Terminator> {
        Ok(match t.next() {
            "jump" => Terminator::Jump(block_id(t)?),
            "branch" => Terminator::Branch(self.operand(t)?, [block_id(t)?, block_id(t)?]),
            "switch" => Terminator::Switch {
                selector: self.operand(t)?,
                default: block_id(t)?,
                cases: t.until("", |t| Ok((t.parse()?, block_id(t)?)))?,
            },
            "return" => Terminator::Return((!t.eat("")).then(|| self.operand(t)).transpose()?),
            "kill" => Terminator::Kill,
            _ => Terminator::Unreachable,
        })
    }

    fn instruction(&mut self, t: &mut Tokens<'a>) -> Result<()> {
        let (value, ty) = if t.peek().starts_with('%') {
            (self.operand(t)?, self.ty(t)?)
        } else {
            (self.unplaced()?, TypeId::VOID)
        };
        let (exact, op) = (t.eat("exact"), op(t)?);
        let operands = t.until("", |t| self.operand(t))?.into();
        self.function()?[value] = Instruction { op, ty, operands, exact };
        self.block()?.instructions.push(value);
        Ok(())
    }

    /// A value whose definition is still to come.
    fn unplaced(&mut self) -> Result<Value> {
        let operands = Default::default();
        Ok(self.function()?.add(Instruction {
            op: Op::Phi,
            ty: TypeId::VOID,
            operands,
            exact: false,
        }))
    }

    fn operand(&mut self, t: &mut Tokens<'a>) -> Result<Value> {
        let token = t.peek();
        let (op, ty) = if token.starts_with('%') {
            let value = self.values.get(t.next()).copied().map_or_else(|| self.unplaced(), Ok)?;
            return Ok(*self.values.entry(token).or_insert(value));
        } else if token.starts_with('@') {
            let index: usize = t.after("@")?;
            let pointee =
                self.shader.variables.get(index).map_or(TypeId::VOID, |variable| variable.ty);
            (Op::Address(VariableId::new(index)), self.shader.types.intern(Type::Pointer(pointee)))
        } else if token.starts_with("arg") {
            let index: u32 = t.after("arg")?;
            let declared = self.function()?.parameters.get(index as usize).copied();
            (Op::Parameter(index), declared.unwrap_or(TypeId::VOID))
        } else {
            let ty = self.ty(t)?;
            let scalar = self.shader.types.shape(ty).map_or(Scalar::I64, |shape| shape.0);
            (Op::Const(t.in_parentheses(|t| literal(t, scalar))?), ty)
        };
        Ok(self.function()?.floating(op, ty))
    }
}

fn literal(t: &mut Tokens, scalar: Scalar) -> Result<u64> {
    if let Some(digits) = t.peek().strip_prefix("0x") {
        let token = t.next();
        return u64::from_str_radix(digits, 16).or_else(|_| unexpected(token));
    }
    Ok(match scalar {
        Scalar::F64 => t.parse::<f64>()?.to_bits(),
        Scalar::F16 | Scalar::F32 => float_bits(scalar, t.parse::<f32>()?.into()),
        _ if t.peek().starts_with('-') => t.parse::<i64>()? as u64 & scalar.mask(),
        _ => t.parse()?,
    })
}

fn layout(t: &mut Tokens, depth: u32) -> Result<Arc<Layout>> {
    let inner = |t: &mut Tokens| Ok((t.parse()?, layout(t, deeper(depth)?)?));
    Ok(Arc::new(match t.next() {
        "_" => Layout::Scalar,
        "{" => Layout::Struct(t.until("}", inner)?),
        "[" => {
            let (stride, element) = inner(t)?;
            t.expect("]").map(|()| Layout::Strided(stride, element))?
        }
        other => return unexpected(other),
    }))
}
