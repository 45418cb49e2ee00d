//! All 2^32 floats. The interpreter would take an hour, so its frexp is called directly.

use super::cases::{BLOCK, Form, whole_block};
use super::{FORMS, c_library};
use spvhunt_compiler::backend::host::{Descriptor, Group, Jit, Memory, Resource};
use spvhunt_compiler::{Options, lower};
use spvhunt_reference::FloatFormat::Single;

fn compile(form: Form) -> Jit {
    let mut options = Options::default();
    options.optimise = matches!(form, Form::Struct);
    let shader = lower(&whole_block(form).module().unwrap(), &options, &mut ()).unwrap();
    Jit::compile(&[shader], &options).unwrap()
}

fn check_block(jit: &Jit, first: u32) {
    let inputs = first..=first + (BLOCK - 1);
    let floats: Vec<u8> = inputs.clone().flat_map(u32::to_le_bytes).collect();
    let mut memory = Memory::with_fuel(1 << 30);
    for (binding, bytes) in [(1, vec![0x55; floats.len()]), (0, floats)] {
        memory.resources.insert(
            Descriptor { set: 0, binding, element: 0 },
            Resource { bytes, ..Resource::default() },
        );
    }
    jit.run(0, Group { invocations: 1, input_vertices: 0 }, &mut memory, &|_, _, _| 0).unwrap();
    let buffers: Vec<_> = memory.resources.values().map(|buffer| &buffer.bytes).collect();
    let (significands, exponents) = (buffers[0], buffers[1]);
    let results = significands.as_chunks().0.iter().zip(exponents.as_chunks().0);
    assert_eq!(results.len(), BLOCK as usize);
    for (bits, (&significand, &exponent)) in inputs.map(u64::from).zip(results) {
        let seen = (u32::from_le_bytes(significand).into(), i32::from_le_bytes(exponent));
        let exact = Single.frexp(bits);
        assert_eq!(exact, c_library::split(Single, bits), "{bits:#x}");
        assert!(exact.is_none_or(|exact| exact == seen), "{bits:#x} gave {seen:x?}");
    }
}

/// Checks every `stride`th block.
fn sweep(stride: usize, threads: usize) {
    let work = |thread: usize| {
        let jits = FORMS.map(compile);
        for block in (0..=u32::MAX / BLOCK).step_by(stride).skip(thread).step_by(threads) {
            check_block(&jits[block.count_ones() as usize % 2], block * BLOCK);
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|n| drop(scope.spawn(move || work(n)))));
}

#[test]
fn a_sample_of_the_floats() {
    sweep(503, 1);
}

#[test]
#[ignore = "sweeps all 2^32 floats"]
fn every_float() {
    sweep(1, std::thread::available_parallelism().map_or(1, usize::from));
}
