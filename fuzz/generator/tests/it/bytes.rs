//! How bytes map to cases.

use arbitrary::Unstructured;
use spvhunt_case::{Case, FeatureSet};
use spvhunt_generator::{generate, generate_seeded, mutate_bytes};
use std::collections::BTreeMap;

const HEADER_BYTES: usize = 16;
const RECORD_BYTES: usize = 8;

fn case_of(bytes: &[u8]) -> Case {
    generate(&mut Unstructured::new(bytes), FeatureSet::ALL).case
}

fn random_bytes(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(..)).collect()
}

/// The share of two modules' instructions that the other has no opcode to match.
fn distance(a: &Case, b: &Case) -> f64 {
    let mut surplus = BTreeMap::<u32, i32>::new();
    for (case, sign) in [(a, 1), (b, -1)] {
        for instruction in spvhunt_spirv::raw_instructions(&case.words) {
            *surplus.entry(instruction[0] & 0xffff).or_default() += sign;
        }
    }
    let unmatched: i32 = surplus.values().map(|count| count.abs()).sum();
    f64::from(unmatched) / (a.instruction_count() + b.instruction_count()) as f64
}

fn median_distance(edit: impl Fn(&mut fastrand::Rng, &mut Vec<u8>)) -> f64 {
    let mut random = fastrand::Rng::with_seed(7);
    let trial = |_| {
        let mut bytes = random_bytes(&mut random, HEADER_BYTES + 40 * RECORD_BYTES);
        let before = case_of(&bytes);
        edit(&mut random, &mut bytes);
        distance(&before, &case_of(&bytes))
    };
    let mut distances: Vec<f64> = (0..300).map(trial).collect();
    distances.sort_by(f64::total_cmp);
    distances[distances.len() / 2]
}

#[test]
fn a_small_change_of_bytes_is_a_small_change_of_module() {
    let unrelated = median_distance(|random, bytes| *bytes = random_bytes(random, bytes.len()));
    let one_byte = median_distance(|random, bytes| {
        let at = random.usize(..bytes.len());
        bytes[at] ^= random.u8(1..);
    });
    let one_record_less = median_distance(|random, bytes| {
        let at = HEADER_BYTES + random.usize(..40) * RECORD_BYTES;
        bytes.drain(at..at + RECORD_BYTES);
    });
    assert!(one_byte > 0.0 && one_byte < unrelated / 6.0, "{one_byte} against {unrelated}");
    assert!(one_record_less < unrelated / 6.0, "{one_record_less} against {unrelated}");
}

#[test]
fn any_bytes_give_a_valid_and_well_defined_case() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut inputs: Vec<_> = (0..64).map(|length| random_bytes(&mut random, length)).collect();
    // Fuzzers repeat bytes and records, which drives one kind of statement to its limits.
    inputs.extend([vec![0; 4000], vec![0xff; 4000], random_bytes(&mut random, 100_000)]);
    for _ in 0..400 {
        let record = random_bytes(&mut random, RECORD_BYTES);
        inputs.push([random_bytes(&mut random, HEADER_BYTES), record.repeat(40)].concat());
    }
    for bytes in inputs {
        assert_eq!(crate::flaw(&case_of(&bytes)), None, "{:?}", &bytes[..bytes.len().min(32)]);
    }
}

#[test]
fn one_seed_gives_one_case() {
    let case = |seed, index| generate_seeded(seed, index, FeatureSet::ALL);
    for index in 0..200 {
        assert_eq!(case(5, index), case(5, index));
        assert_ne!(case(5, index), case(6, index));
        assert_ne!(case(5, index), case(5, index + 1));
    }
}

/// SPIRV-Tools 2023.1 does not check this, but Vulkan forbids it.
#[test]
fn no_entry_point_lists_a_built_in_twice() {
    use spvhunt_spirv::InstructionExt;
    let mut repeats = 0;
    for index in 0..3000 {
        let case = generate_seeded(3, index, FeatureSet::ALL).case;
        let module = case.module().unwrap();
        let reflection = spvhunt_case::reflect::Reflection::new(&module, &Default::default());
        for listed in module.entry_points.iter().map(|entry| Vec::from_iter(entry.ids())) {
            for (_, &id) in listed.iter().enumerate().filter(|(at, id)| listed[..*at].contains(id))
            {
                let built_in = spvhunt_spirv::spirv::Decoration::BuiltIn;
                assert_eq!(reflection.decoration(id, None, built_in), None, "case {index}");
                repeats += 1;
            }
        }
    }
    assert!(repeats > 0);
}

#[test]
fn the_mutator_makes_small_changes_within_its_limit() {
    let unrelated = median_distance(|random, bytes| *bytes = random_bytes(random, bytes.len()));
    let mutated =
        median_distance(|random, bytes| *bytes = mutate_bytes(bytes, 4096, random.u32(..)));
    assert!(0.0 < mutated && mutated < unrelated / 2.0, "{mutated} beside {unrelated}");
    let mut bytes = mutate_bytes(&[], 4096, 1);
    assert!(bytes.len() > HEADER_BYTES + RECORD_BYTES);
    while let Some(limit) = bytes.len().checked_sub(1) {
        bytes = mutate_bytes(&bytes, limit, limit as u32);
        assert!(bytes.len() <= limit);
    }
}
