//! The short names of types and decorations.

use crate::original::Original;
use rustc_hash::FxHashMap;
use spvhunt_case::reflect::{ImageType, Type};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, Op, Word};
use std::collections::BTreeSet;

/// Arrays and pointers may nest without limit.
const MAX_NAME_BYTES: usize = 200;

pub(super) struct Names {
    types: FxHashMap<Word, String>,
    /// A struct has those of its members too.
    decorations: FxHashMap<Word, BTreeSet<String>>,
}

impl Names {
    pub(super) fn new(original: &Original) -> Self {
        let mut names = Self { types: FxHashMap::default(), decorations: decorations(original) };
        for ty in original.module.types_global_values.iter().filter(|each| each.op().is_type()) {
            let Some(id) = ty.result_id else { continue };
            let part = |id| names.of_type(id).filter(|name| name.len() < MAX_NAME_BYTES);
            let part = |id| part(id).unwrap_or("?");
            let name = match original.reflection.type_of(id) {
                Type::Scalar(scalar) => scalar.to_string(),
                Type::Vector(scalar, lanes) => format!("v{lanes}{scalar}"),
                Type::Matrix { column, columns } => format!("m{columns}{}", part(column)),
                Type::Array { element, length: Some(length) } => {
                    format!("[{};{length}]", part(element))
                }
                Type::Array { element, length: None } => format!("[{}..]", part(element)),
                Type::Struct(_) if names.has(id, "Block") || names.has(id, "BufferBlock") => {
                    if names.has(id, "BuiltIn") { "built-ins" } else { "block" }.to_owned()
                }
                Type::Pointer(class, to) => format!("{class:?}*{}", part(to)),
                Type::Image(image) => format!("image({})", image_name(image)),
                Type::SampledImage(image) => format!("sampled({})", image_name(image)),
                _ => ty.class.opname.trim_start_matches("Type").to_lowercase(),
            };
            names.types.insert(id, name);
        }
        names
    }

    pub(super) fn of_type(&self, id: Word) -> Option<&str> {
        self.types.get(&id).map(String::as_str)
    }

    fn has(&self, id: Word, decoration: &str) -> bool {
        self.decorations.get(&id).into_iter().flatten().any(|each| each.starts_with(decoration))
    }

    /// In alphabetical order.
    pub(super) fn decorations(&self, id: Word) -> String {
        self.decorations.get(&id).into_iter().flatten().flat_map(|each| [" @", each]).collect()
    }
}

fn decorations(original: &Original) -> FxHashMap<Word, BTreeSet<String>> {
    let mut all: FxHashMap<Word, BTreeSet<String>> = FxHashMap::default();
    for annotation in &original.module.annotations {
        let Some(target) = annotation.id_at(0) else { continue };
        if matches!(annotation.op(), Op::GroupDecorate | Op::GroupMemberDecorate) {
            let group = all.get(&target).cloned().unwrap_or_default();
            annotation.ids().for_each(|id| all.entry(id).or_default().extend(group.clone()));
        }
        let name = annotation.operands.iter().rev().find_map(|operand| match operand {
            Operand::BuiltIn(built_in) => Some(format!("BuiltIn({built_in:?})")),
            // The default says nothing.
            Operand::Decoration(Decoration::Component)
                if annotation.operands.last() == Some(&Operand::LiteralBit32(0)) =>
            {
                None
            }
            Operand::Decoration(decoration) => Some(format!("{decoration:?}")),
            _ => None,
        });
        all.entry(target).or_default().extend(name);
    }
    all
}

fn image_name(image: ImageType) -> String {
    let flags = [
        ("-depth", image.depth),
        ("-array", image.arrayed),
        ("-multisampled", image.multisampled),
        ("-storage", image.storage),
    ];
    let flags: String = flags.into_iter().filter_map(|(name, set)| set.then_some(name)).collect();
    let dimensions = format!("{:?}", image.dim);
    format!("{}-{}{flags}", image.sampled_type, dimensions.trim_start_matches("Dim"))
}

/// An enumerant or a set of flags, as rspirv prints it but without the name of its kind.
pub(super) fn word(operand: &Operand) -> String {
    let text = format!("{operand:?}");
    text.rsplit('(').next().unwrap_or_default().trim_end_matches(')').replace(' ', "")
}
