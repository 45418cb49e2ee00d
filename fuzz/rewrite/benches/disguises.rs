//! Counts the disguises that are valid and keep the reference's result.
//!
//! `cargo bench -p spvhunt-rewrite -- [COUNT [FILE...]]` disguises generated cases, or these files.

#[path = "../tests/support/mod.rs"]
mod support;

use spvhunt_case::{Case, ValidatorOptions, validate};
use spvhunt_rewrite::Disguise;
use std::collections::BTreeMap;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let count: u64 = arguments.next().map_or(10_000, |text| text.parse().expect("a count"));
    let mut files: Vec<_> =
        arguments.filter_map(|path| Some((Case::load(path.as_ref()).ok()?, path))).collect();
    files.retain(|(case, _)| validate(&case.words, &ValidatorOptions::default()).is_ok());
    let mut uses: BTreeMap<_, _> = Disguise::all_names().map(|name| (name.to_owned(), 0)).collect();
    let (mut kept, mut unpredicted, mut wrong) = (0, 0, 0);
    for index in 0..count {
        let (parent, name) = match files.len() {
            0 => (support::generated(1, index), "a generated case".to_owned()),
            all => files[index as usize % all].clone(),
        };
        let (disguise, variant) = support::disguise(&parent, index);
        disguise.names().for_each(|name| *uses.entry(name.to_owned()).or_default() += 1);
        match support::check(&parent, &disguise, &variant) {
            Ok(true) => kept += 1,
            Ok(false) => unpredicted += 1,
            Err(error) => {
                wrong += 1;
                println!("disguise {index} of {name}: {error}");
            }
        }
    }
    uses.iter().for_each(|(name, times)| println!("{times:8} {name}"));
    println!(
        "{count} disguises: {kept} are valid and keep the reference's result, {unpredicted} are valid and have a parent with no prediction, {wrong} are wrong"
    );
    ExitCode::from(u8::from(wrong > 0))
}
