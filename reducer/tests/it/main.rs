//! The reducer under predicates that read the module's text, so that no compiler is needed.

mod contract;
mod llvm_ir;
mod results;

use spvhunt_case::{Case, assemble, disassemble};
use spvhunt_reducer::Reducer;
use std::path::Path;

fn load(name: &str) -> Case {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    Case::load(&folder.join(name).with_extension("spvasm")).unwrap()
}

fn from_text(assembly: &str) -> Case {
    Case::from_module(assemble(assembly).unwrap()).unwrap()
}

fn text(case: &Case) -> String {
    disassemble(&case.words).unwrap()
}

fn has_all(case: &Case, needles: &[&str]) -> bool {
    let text = text(case);
    needles.iter().all(|needle| text.contains(needle))
}

fn reduce_keeping(case: &Case, needles: &[&str]) -> Case {
    Reducer::new().run(case, &|_, case| has_all(case, needles)).unwrap().case
}
