//! Runs the examples in `tests/examples/`, whose values are worked from AMD's manuals.
//!
//! A line is `code | inputs > outputs / inputs > outputs`. In the code, `{a,b}` stands for each
//! choice, and a bare mnemonic gets its operands. Values without a name are the sources `a`, `b`
//! and `c` and the result `d`, in registers 2, 4, 6 and 0, with the types in the mnemonic. `d@5` is
//! lane 5, `d64` a pair, `sd` the scalar register and `m0x4` a word of memory. Only lane 0 is
//! active unless `exec` is given.

use crate::rig::{CHIPS, load, object};
use half::f16;
use spvhunt_simulator::*;
use std::collections::BTreeSet;

const PROLOGUE: &str = "s_mov_b64 vcc, s[50:51]; s_mov_b32 m0, s52; \
    s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), s53; s_cmp_lg_u32 s54, 0; s_mov_b64 exec, s[56:57]";
const WAIT: [&str; 2] =
    ["s_waitcnt 0", "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0; s_wait_samplecnt 0; s_wait_expcnt 0"];
/// Exports v0 to v7, then s0 to s3, then SCC, VCC and EXEC.
const EPILOGUE: &str = "s_cselect_b32 s54, 1, 0; s_mov_b64 s[56:57], exec; s_mov_b64 exec, -1; \
    exp mrt0 v0, v1, v2, v3; exp mrt1 v4, v5, v6, v7; \
    v_mov_b32 v0, s0; v_mov_b32 v1, s1; v_mov_b32 v2, s2; v_mov_b32 v3, s3; exp mrt2 v0, v1, v2, v3; \
    v_mov_b32 v0, s54; v_mov_b32 v1, vcc_lo; v_mov_b32 v2, s56; exp mrt3 v0, v1, v2, v2";

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.to_owned()] };
    let (choices, after) = rest.split_once('}').unwrap();
    choices.split(',').flat_map(|choice| expand(&[before, choice, after].concat())).collect()
}

/// One instruction, or a few whose last says what the types are.
struct Example {
    mnemonic: String,
    result_bits: u32,
    source_bits: u32,
}

impl Example {
    fn new(code: &str) -> Self {
        let last = code.rsplit("; ").find(|line| !line.starts_with("s_set_gpr")).unwrap();
        let mnemonic = last.split(' ').next().unwrap().to_owned();
        let width = |word: &str| word.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u32>().ok();
        let widths: Vec<_> =
            mnemonic.split('_').filter_map(width).filter(|&bits| bits <= 64).collect();
        let [result_bits, source_bits] = [widths.first(), widths.last()].map(|w| *w.unwrap_or(&32));
        Self { mnemonic, result_bits, source_bits }
    }

    fn is(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.mnemonic.starts_with(start))
    }

    fn code(&self, code: &str, sources: usize, chip: &str) -> String {
        let has = |parts: &[&str]| parts.iter().any(|part| self.mnemonic.contains(part));
        let file = if self.is(&["s_", "v_s_"]) { 's' } else { 'v' };
        let registers = |first: u32, count: u32| format!("{file}[{first}:{}]", first + count - 1);
        let sizes = [
            ("x16", 16),
            ("512", 16),
            ("x8", 8),
            ("256", 8),
            ("x4", 4),
            ("128", 4),
            ("x3", 3),
            ("96", 3),
            ("x2", 2),
            ("64", 2),
        ];
        let data = registers(0, sizes.iter().find(|row| has(&[row.0])).map_or(1, |row| row.1));
        let zero = if chip == "gfx1200" { "null" } else { "0" };
        let (address, store) = match self.mnemonic.split('_').next().unwrap() {
            "s" if has(&["buffer"]) => ("s[20:23], s2".to_owned(), String::new()),
            "s" => ("s[24:25], s2".to_owned(), String::new()),
            "buffer" => (format!("v2, s[20:23], {zero} offen"), "%r, %m".to_owned()),
            "global" => ("v2, s[24:25]".to_owned(), "v2, %r, s[24:25]".to_owned()),
            _ => ("v2".to_owned(), "v2, %r".to_owned()),
        };
        let update = if self.is(&["buffer"]) {
            "%s glc"
        } else if self.is(&["ds"]) {
            "%r, %s"
        } else {
            "%r, %s glc"
        };
        let first = if has(&["_cmp"]) { "%t" } else { "%d," };
        let code = match code.contains(' ') {
            true => code.to_owned(),
            false => format!("{code} {first} {}", ["%a", "%b", "%c"][..sources.max(1)].join(", ")),
        };
        let source = |first| registers(first, self.source_bits.div_ceil(32));
        let replacements = [
            ("%u", update.to_owned()),
            ("%s", store),
            ("%m", address),
            ("%r", data),
            ("%t", if self.is(&["v_cmp_"]) { "vcc," } else { "" }.to_owned()),
            ("%2d", if chip == "gfx900" { "" } else { "dim:SQ_RSRC_IMG_2D" }.to_owned()),
            ("%d", registers(0, self.result_bits.div_ceil(32))),
            ("%a", source(2)),
            ("%b", source(4)),
            ("%c", source(6)),
        ];
        replacements.iter().fold(code, |code, (from, to)| code.replace(from, to))
    }

    fn run(&self, chip: &str, wave_size: u32, object: &Object, case: &str) -> Result<(), String> {
        let (inputs, outputs) = case.split_once('>').unwrap();
        let mut machine = Machine::new(Chip::named(chip).unwrap(), Variation::default(), 10_000);
        let (mut memory, mut lds) = (Allocations::default(), Vec::from_iter(0x80..0xa0));
        let (shader, address) = (load(object, chip, wave_size, &mut memory), memory.add(&lds));
        let mut scalars = resources(&mut machine, address, &lds);
        (scalars[53], scalars[56]) = (0xf0, 1);
        let mut unnamed = ["a", "b", "c"].into_iter();
        for input in inputs.split_whitespace() {
            let (name, text) =
                input.split_once('=').unwrap_or_else(|| (unnamed.next().unwrap(), input));
            let value = match text.strip_prefix("address+") {
                Some(offset) => address + number(offset, 64),
                None => number(text, if name == "d" { self.result_bits } else { self.source_bits }),
            };
            let places = [
                ("d", 0, 2),
                ("a", 2, 2),
                ("b", 4, 2),
                ("c", 6, 2),
                ("vcc", 50, 2),
                ("m0", 52, 1),
                ("mode", 53, 1),
                ("scc", 54, 1),
                ("exec", 56, 2),
            ];
            let &(_, first, count) = places.iter().find(|row| row.0 == name).unwrap();
            scalars[first..first + count]
                .copy_from_slice(&[value as u32, (value >> 32) as u32][..count]);
        }
        let mut launch = Launch::default();
        launch.vectors =
            (0..wave_size).map(|lane| [&scalars[..8], &[0; 23], &[lane]].concat()).collect();
        launch.parameters = vec![[[0; 3], [1f32, 2.0, 4.0].map(f32::to_bits), [0; 3], [0; 3]]];
        (launch.scalars, launch.lanes) = (scalars, 1);
        let ran = machine.launch(&mut memory, &shader, &launch, &mut lds);
        let exports = match (ran, outputs.trim()) {
            (Ok(exports), _) => exports,
            (Err(Stop::Hazard(Hazard::MissingWait, _)), "missing-wait")
            | (Err(Stop::Hazard(Hazard::UndeclaredRegister, _)), "undeclared-register")
            | (Err(Stop::Hazard(Hazard::OutsideAllocations, _)), "outside")
            | (Err(Stop::OutOfFuel), "out-of-fuel")
            | (Err(Stop::Lacks(_)), "lacks") => return Ok(()),
            (Err(stop), _) => return Err(stop.to_string()),
        };
        let stored = if self.is(&["ds"]) { &lds[..] } else { memory.bytes(address, 64).unwrap() };
        outputs.split_whitespace().try_for_each(|output| self.check(output, &exports, stored))
    }

    fn check(&self, output: &str, exports: &[Export], stored: &[u8]) -> Result<(), String> {
        let tests = [("s_cmp", "scc"), ("v_cmp_", "vcc"), ("v_cmpx", "exec")];
        let default = tests.iter().find(|row| self.is(&[row.0])).map_or("d", |row| row.1);
        let (name, text) = output.split_once('=').unwrap_or((default, output));
        if text.starts_with(|c: char| c.is_alphabetic()) && !["nan", "inf"].contains(&text) {
            return Err("it runs to its end".to_owned());
        }
        let (name, lane) =
            name.split_once('@').map_or((name, 0), |(n, lane)| (n, lane.parse().unwrap()));
        let words: Vec<_> =
            exports.iter().filter(|e| e.lane == lane).flat_map(|e| e.values).flatten().collect();
        let pair = |first: usize| u64::from(words[first]) | u64::from(words[first + 1]) << 32;
        let (seen, bits) = match (name, name.strip_prefix("m0x")) {
            (_, Some(at)) => (
                u32::from_le_bytes(
                    *stored[usize::from_str_radix(at, 16).unwrap()..].first_chunk().unwrap(),
                )
                .into(),
                32,
            ),
            ("scc", _) => (pair(12), 32),
            ("vcc", _) => (pair(13), 32),
            ("exec", _) => (pair(14), 32),
            _ => {
                let is_scalar = name.starts_with('s') || self.is(&["s_", "v_s_"]);
                let (letter, width) = name.trim_start_matches('s').split_at(1);
                let first = 2 * "dabc".find(letter).unwrap() + if is_scalar { 8 } else { 0 };
                let written = text
                    .strip_prefix("0x")
                    .map_or(0, |digits| (4 * digits.len() as u32).next_power_of_two());
                (pair(first), width.parse().unwrap_or(self.result_bits.max(written).max(16)))
            }
        };
        let mask = u64::MAX >> (64 - bits);
        let is_right = match text {
            "nan" => seen & mask >> 1 > number("inf", bits),
            _ => seen & mask == number(text, bits) & mask,
        };
        if is_right { Ok(()) } else { Err(format!("{name} is {:#x}", seen & mask)) }
    }
}

fn number(text: &str, bits: u32) -> u64 {
    match (text.strip_prefix("0x"), text.parse::<i64>(), text.parse::<f64>()) {
        (Some(digits), ..) => u64::from_str_radix(digits, 16).unwrap(),
        (_, Ok(integer), _) => integer as u64,
        (.., float) if bits == 16 => f16::from_f64(float.unwrap()).to_bits().into(),
        (.., float) if bits == 32 => (float.unwrap() as f32).to_bits().into(),
        (.., float) => float.unwrap().to_bits(),
    }
}

/// Scalar registers with a buffer at 20, its address at 24, its texels at 28, an image at 32 and
/// a sampler at 40.
fn resources(machine: &mut Machine, address: u64, bytes: &[u8]) -> Vec<u32> {
    let (chip, mut scalars) = (machine.chip(), vec![0; 58]);
    let format = |channels| Format::new(channels, 8, Numeric::Uint);
    let image = Image::new(address, ImageKind::D2, format(4), [4, 2, 1]);
    for (number, bytes) in (0..).zip(bytes.chunks(4)) {
        let texel = Texel::new(address, 0, [number % 4, number / 4, 0], 0);
        machine.texels.entry(texel).or_default()[..4].copy_from_slice(bytes);
    }
    scalars[20..24].copy_from_slice(&Buffer::raw(chip, address, 32).descriptor());
    scalars[24..26].copy_from_slice(&[address as u32, (address >> 32) as u32]);
    scalars[28..32]
        .copy_from_slice(&Buffer::of_texels(chip, address, 16, format(2)).unwrap().descriptor());
    scalars[32..40].copy_from_slice(&image.descriptor(chip).unwrap());
    scalars[40..44].copy_from_slice(&Sampler::new(Wrap::Repeat, 0).descriptor(chip));
    scalars
}

/// Each spelling runs on one chip that has it. Some chip must have some spelling of each line.
#[test]
fn each_example_holds_and_each_row_of_the_table_has_one() {
    let text = [
        include_str!("../examples/integer.txt"),
        include_str!("../examples/float.txt"),
        include_str!("../examples/memory.txt"),
        include_str!("../examples/program.txt"),
    ];
    let (mut complaints, mut ran) = (Vec::new(), BTreeSet::new());
    for (number, line) in text.concat().lines().filter(|line| !line.starts_with('#')).enumerate() {
        let (code, cases) = line.rsplit_once(" | ").unwrap();
        let (only, code) =
            code.split_once(": ").filter(|(only, _)| !only.contains(' ')).unwrap_or(("", code));
        let wave_size = if only == "wave32" { 32 } else { 64 };
        let is_allowed =
            |chip: &&str| if wave_size == 32 { *chip != "gfx900" } else { chip.starts_with(only) };
        let sources = cases
            .split('>')
            .next()
            .unwrap()
            .split_whitespace()
            .filter(|word| !word.contains('='))
            .count();
        let mut is_spelled_right = false;
        for (turn, code) in (number..).zip(expand(code)) {
            let example = Example::new(&code);
            let mut chips = CHIPS.into_iter().cycle().skip(turn % 4).take(4).filter(is_allowed);
            let assembled = chips.find_map(|chip| {
                let (code, wait) =
                    (example.code(&code, sources, chip), WAIT[usize::from(chip == "gfx1200")]);
                let whole = format!("{PROLOGUE}; {code}; {wait}; {EPILOGUE}");
                Some((chip, object(chip, &whole)?, whole))
            });
            let Some((chip, object, whole)) = assembled else { continue };
            is_spelled_right = true;
            ran.extend(whole.split("; ").map(|line| line.split(' ').next().unwrap().to_owned()));
            for case in cases.split(" / ") {
                let result = example.run(chip, wave_size, &object, case);
                complaints
                    .extend(result.err().map(|why| format!("{chip}: {code} | {case}: {why}")));
            }
        }
        complaints.extend((!is_spelled_right).then(|| format!("no chip takes {code}")));
    }
    ran.insert("s_endpgm".to_owned());
    let untested = mnemonics().into_iter().filter(|row| row.iter().all(|name| !ran.contains(name)));
    complaints.extend(untested.map(|row| format!("no example of {}", row[0])));
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}
