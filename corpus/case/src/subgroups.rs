//! What a pipeline asks of its subgroups, and the sizes that a subject offers.

use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Op};
use spvhunt_spirv::{InstructionExt, Module, instruction};

/// Starts the text of the OpSourceExtension that holds a [`SubgroupControl`].
const MARK: &str = "subgroups:";

/// The sizes of a subject's subgroups, all of them powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubgroupSizes {
    pub least: u32,
    /// That of a pipeline which asks for none.
    pub usual: u32,
    pub most: u32,
}

impl SubgroupSizes {
    /// Vulkan's largest size.
    pub const LIMIT: u32 = 128;
    /// For a case that is run on no device in particular.
    pub const TYPICAL: Self = Self::only(32);

    pub const fn new(least: u32, usual: u32, most: u32) -> Self {
        Self { least, usual, most }
    }

    pub const fn only(size: u32) -> Self {
        Self::new(size, size, size)
    }
}

/// The size that a pipeline requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RequiredSize {
    Least,
    Most,
    Exactly(u32),
}

impl RequiredSize {
    /// Reads the word that Amber has for it.
    pub(crate) fn parse(word: &str) -> Option<Self> {
        let is_size = |size: &u32| size.is_power_of_two() && *size <= SubgroupSizes::LIMIT;
        match word {
            "MIN" => Some(Self::Least),
            "MAX" => Some(Self::Most),
            _ => word.parse().ok().filter(is_size).map(Self::Exactly),
        }
    }

    pub(crate) fn word(self) -> String {
        match self {
            Self::Least => "MIN".to_owned(),
            Self::Most => "MAX".to_owned(),
            Self::Exactly(size) => size.to_string(),
        }
    }
}

/// What the pipelines of one compute entry point ask of Vulkan's subgroup size control.
///
/// It is kept in the module, as `OpSourceExtension "subgroups: full size=32 for main"`, so that it
/// goes wherever the case goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubgroupControl {
    /// Every subgroup must have all of its invocations.
    pub full: bool,
    /// The device may choose any of its sizes.
    pub varying: bool,
    pub required: Option<RequiredSize>,
}

impl SubgroupControl {
    /// That of the compute entry point with this name.
    pub fn of(module: &Module, entry: &str) -> Self {
        let notes = module.debug_string_source.iter().filter(|i| i.op() == Op::SourceExtension);
        let mut notes =
            notes.filter_map(|note| note.string_at(0)?.strip_prefix(MARK)?.split_once(" for "));
        let settings = notes.find(|note| note.1 == entry).map_or("", |note| note.0);
        let words = || settings.split(' ');
        Self {
            full: words().any(|word| word == "full"),
            varying: words().any(|word| word == "varying"),
            required: words().find_map(|word| RequiredSize::parse(word.strip_prefix("size=")?)),
        }
    }

    /// The text of the OpSourceExtension; `None` if nothing is asked for.
    pub fn note(self, entry: &str) -> Option<String> {
        let flags = [(self.full, " full"), (self.varying, " varying")];
        let mut settings: String = flags.iter().filter(|row| row.0).map(|row| row.1).collect();
        settings.extend(self.required.map(|size| format!(" size={}", size.word())));
        (!settings.is_empty()).then(|| format!("{MARK}{settings} for {entry}"))
    }

    /// Makes it that of an entry point, whatever the module said before.
    pub(crate) fn record(self, module: &mut Module, entry: &str) {
        let text = self.note(entry).map(|text| vec![Operand::LiteralString(text)]);
        let note = text.map(|text| instruction(Op::SourceExtension, None, None, text));
        module.debug_string_source.splice(..0, note);
    }

    /// The size that its pipelines get, which the subject may lack if it is an exact one.
    pub fn size(self, offered: SubgroupSizes) -> u32 {
        match self.required {
            None => offered.usual,
            Some(RequiredSize::Least) => offered.least,
            Some(RequiredSize::Most) => offered.most,
            Some(RequiredSize::Exactly(size)) => size,
        }
    }
}

/// Whether an instruction works on a subgroup, or on a mask of its invocations.
pub fn is_subgroup_operation(op: Op) -> bool {
    use Op::*;
    (GroupNonUniformElect as u32..=GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || matches!(
            op,
            GroupNonUniformRotateKHR
                | GroupNonUniformQuadAllKHR
                | GroupNonUniformQuadAnyKHR
                | SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
        )
}

/// Whether a module has a subgroup operation, or a built-in that tells of subgroups.
pub fn uses_subgroups(module: &Module) -> bool {
    use BuiltIn::*;
    let is_built_in = |operand: &Operand| {
        matches!(
            operand,
            Operand::BuiltIn(
                SubgroupSize
                    | SubgroupId
                    | NumSubgroups
                    | SubgroupLocalInvocationId
                    | SubgroupEqMask
                    | SubgroupGeMask
                    | SubgroupGtMask
                    | SubgroupLeMask
                    | SubgroupLtMask
            )
        )
    };
    let blocks = module.functions.iter().flat_map(|function| &function.blocks);
    module.annotations.iter().flat_map(|annotation| &annotation.operands).any(is_built_in)
        || blocks.flat_map(|block| &block.instructions).any(|i| is_subgroup_operation(i.op()))
}
