//! One wave of a graphics stage: its first registers, its interpolated inputs and its exports.

use crate::decode::Instruction;
use crate::float::{Width, fma};
use crate::machine::Context;
use crate::syntax::{Line, Value};
use crate::waits::Queue;
use crate::wave::WHOLE;
use crate::{Machine, Memory, Register, Result, Shader, each_lane};

/// What the hardware hands to a wave.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    /// The first scalar registers.
    pub scalars: Vec<u32>,
    /// The first vector registers of each lane from 0, helpers included.
    pub vectors: Vec<Vec<u32>>,
    /// EXEC.
    pub lanes: u64,
    /// For each attribute and channel: the first vertex's value, and its steps to the other two.
    pub parameters: Vec<[[u32; 3]; 4]>,
}

/// What one lane sent to a target such as `pos0`, `param2` or `mrt0`, or a geometry stage's message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Export {
    pub target: String,
    pub lane: usize,
    pub values: [Option<u32>; 4],
}

impl Machine {
    pub fn launch(
        &mut self,
        memory: &mut dyn Memory,
        shader: &Shader,
        launch: &Launch,
        lds: &mut [u8],
    ) -> Result<Vec<Export>> {
        let mut wave = self.new_wave(shader, launch.lanes, &launch.scalars, 0);
        for (lane, values) in launch.vectors.iter().enumerate() {
            (0..)
                .zip(values)
                .for_each(|(n, &value)| wave.preset(Register::V0.plus(n), lane, value));
        }
        self.parameters.clone_from(&launch.parameters);
        self.code.clear();
        self.run_group(memory, shader, vec![wave], lds)?;
        Ok(std::mem::take(&mut self.exports))
    }
}

pub(crate) fn export(context: &mut Context, Instruction { line, .. }: &Instruction) -> Result<()> {
    let (wave, target) = (&mut *context.wave, &line.modifiers[0].0);
    line.allow_only(&[target, "done vm"])?;
    let mut sources = [None; 4];
    for (source, operand) in sources.iter_mut().zip(&line.operands) {
        if let Value::Registers(register, _) = operand.value {
            wave.read(register, 1, wave.exec(), WHOLE)?;
            *source = Some(register);
        }
    }
    for lane in each_lane(wave.exec()) {
        let values = sources.map(|source| Some(wave.get(source?, lane)));
        values.iter().flatten().for_each(|value| wave.note_store(lane, None, &value.to_le_bytes()));
        context.machine.exports.push(Export { target: target.clone(), lane, values });
    }
    context.issue(Queue::Parameter);
    Ok(())
}

/// The values for an operand such as `attr2.y`.
fn parameter(context: &Context, line: &Line) -> Result<[u32; 3]> {
    let named = line.modifiers.iter().find_map(|(word, _)| {
        let (number, channel) = word.strip_prefix("attr")?.split_once('.')?;
        Some(context.machine.parameters.get(number.parse::<usize>().ok()?)?["xyzw".find(channel)?])
    });
    named.map_or_else(|| line.strange(), Ok)
}

pub(crate) fn load_parameter(
    context: &mut Context,
    Instruction { line, .. }: &Instruction,
) -> Result<()> {
    let (values, target) = (parameter(context, line)?, line.registers(0)?.0);
    // It writes every quad that has an active lane.
    let lanes = each_lane(context.wave.exec()).fold(0, |mask, lane| mask | 15 << (lane & !3));
    context.wave.write(target, 1, lanes, WHOLE)?;
    for lane in each_lane(lanes) {
        context.wave.set(target, lane, values.get(lane & 3).map_or(0, |&value| value), WHOLE);
    }
    context.issue(Queue::Parameter);
    context.wave.waits.expect(Queue::Parameter, target..target.plus(1), lanes, WHOLE);
    Ok(())
}

/// Until gfx11 the vertices' values come from the attribute. Then they are in a quad's lanes.
pub(crate) fn interpolate(
    context: &mut Context,
    Instruction { line, .. }: &Instruction,
) -> Result<()> {
    let is_in_registers = line.operands.len() == 4;
    let is_first_step = line.mnemonic != "v_interp_p2_f32";
    let attribute = if is_in_registers { [0; 3] } else { parameter(context, line)? };
    let (wave, target) = (&mut *context.wave, line.registers(0)?.0);
    if line.operands.iter().any(|o| o.negate || o.absolute) || line.has("clamp") || line.has("mul")
    {
        return line.strange();
    }
    if is_in_registers {
        wave.waits.wait(Queue::Parameter, line.number("wait_exp").unwrap_or(0) as u64);
    }
    let sources = (1..line.operands.len()).map(|index| Ok(line.registers(index)?.0));
    let (sources, lanes) = (sources.collect::<Result<Vec<_>>>()?, wave.exec());
    sources.iter().try_for_each(|&source| wave.read(source, 1, lanes, WHOLE))?;
    let step = if is_first_step { 1 } else { 2 };
    let result = |lane: usize| {
        let get = |index: usize, lane| wave.get(sources[index], lane);
        let terms = match sources.len() {
            0 => {
                return attribute
                    [["p0", "p10", "p20"].iter().take_while(|p| !line.has(p)).count() % 3];
            }
            1 if is_first_step => [attribute[1], get(0, lane), attribute[0]],
            1 => [attribute[2], get(0, lane), wave.get(target, lane)],
            _ => [
                get(0, lane & !3 | step),
                get(1, lane),
                get(2, if is_first_step { lane & !3 } else { lane }),
            ],
        };
        let float = Width(32);
        let flush = |bits| if wave.mode.flushes_inputs(float) { float.flush(bits) } else { bits };
        let [a, b, c] = terms.map(|bits| float.decode(flush(bits.into())));
        flush(float.encode(fma(a, b, c), wave.mode.rounding(float))) as u32
    };
    let results: Vec<_> = each_lane(lanes).map(result).collect();
    wave.write(target, 1, lanes, WHOLE)?;
    each_lane(lanes).zip(results).for_each(|(lane, value)| wave.set(target, lane, value, WHOLE));
    Ok(())
}
