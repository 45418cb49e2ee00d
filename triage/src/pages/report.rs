//! `report.md`, ready to paste into a tracker.

use super::{Disguised, render};
use crate::Finding;
use minijinja::context;
use serde::Serialize;
use spvhunt_case::{Address, Case, Pipeline, Resource, SPIRV_TOOLS_VERSION};
use spvhunt_checker::{Explanation, Kind, Lag, Standing, ToolCommand};

/// A longer attachment is named, but not shown.
const MAX_SHOWN_LINES: usize = 80;
const MAX_SHOWN_WORDS: usize = 64;

pub(crate) struct Report<'a> {
    pub(crate) finding: &'a Finding,
    pub(crate) case: &'a Case,
    pub(crate) assembly: &'a str,
    pub(crate) explanation: &'a Explanation,
    pub(crate) affected: &'a [Affected],
    pub(crate) lit_test: Option<&'a str>,
    pub(crate) standing: Standing<'a>,
    pub(crate) disguised: Option<&'a Disguised>,
}

#[derive(Serialize)]
pub(crate) struct Affected {
    pub(crate) version: String,
    pub(crate) variant: String,
    pub(crate) result: &'static str,
}

pub(crate) fn title(subject: &str, kind: Kind, signature: &str) -> String {
    let gist = signature.split_once(": ").map_or(signature, |(_, gist)| gist);
    match kind {
        Kind::Crash => format!("{subject} crashes on a valid module: {gist}"),
        Kind::Hang => format!("{subject} hangs on a valid module: {gist}"),
        Kind::Validator => format!("{subject} fails its own validation: {gist}"),
        Kind::Selection => format!("{subject} fails in code generation: {gist}"),
        Kind::Rejected => format!("{subject} rejects a valid module: {gist}"),
        Kind::InvalidOutput => format!("{subject} writes invalid output: {gist}"),
        Kind::Interface => format!("{subject} changes the shader interface: {gist}"),
        _ => format!("{subject} gives a wrong result: {gist}"),
    }
}

fn expected(kind: Kind) -> &'static str {
    match kind {
        Kind::Crash | Kind::Hang => "A valid module is compiled, or refused with an error.",
        Kind::Validator => "What the compiler makes of a valid module passes its own validator.",
        Kind::Selection => "IR that passes LLVM's verifier is compiled to valid machine code.",
        Kind::Rejected => {
            "A valid module is accepted, or refused as using a named, unsupported feature."
        }
        Kind::InvalidOutput => "A valid module is translated to valid output.",
        Kind::Interface => {
            "Entry points, locations, components, built-ins, interpolation, bindings and offsets \
             are the same after translation, since the rest of the pipeline matches on them."
        }
        _ => "Each output has a value that SPIR-V and Vulkan's precision rules allow.",
    }
}

pub(crate) fn report(report: &Report) -> String {
    let Report { finding, case, explanation, .. } = *report;
    let options = finding.settings.validator.arguments(&case.words);
    let version = case.words.get(1).map_or(0, |version| version >> 8 & 0xff);
    let target = format!("spv1.{version}");
    let assemble = |name: &str| {
        let files = [format!("{name}.spvasm"), "-o".to_owned(), format!("{name}.spv")];
        let start = ["spirv-as", "--preserve-numeric-ids", "--target-env", &target];
        ToolCommand::new(start.into_iter().chain(files.iter().map(|word| &**word)))
    };
    let validate = ["spirv-val"].into_iter().chain(options.iter().map(|o| &**o));
    let mut commands = vec![assemble("reduced"), ToolCommand::new(validate.chain(["reduced.spv"]))];
    commands.extend(explanation.commands.iter().cloned());
    if finding.needs_parent {
        // Alone, the case passes.
        commands.retain(|command| !command.words.contains(&"check".to_owned()));
        commands.extend([assemble("parent"), ToolCommand::new(["sh", "reproduce.sh"])]);
    }
    let commands: Vec<_> = commands.iter().map(ToString::to_string).collect();
    let attachments = explanation.attachments.iter().map(|(name, text)| {
        context! { name, text => (text.lines().count() <= MAX_SHOWN_LINES).then_some(text) }
    });
    let fails_in_llc = report.lit_test.is_some() && finding.settings.fault.is_none();
    let blamed = if fails_in_llc { "LLVM" } else { &explanation.project };
    let context = context! {
        finding,
        fails_in_llc,
        lag => Lag::of(blamed, &finding.version).map(|lag| lag.to_string()),
        explanation,
        attachments => attachments.collect::<Vec<_>>(),
        assembly => report.assembly,
        affected => report.affected,
        lit_test => report.lit_test,
        disguised => report.disguised,
        known => report.standing.known(),
        resembles => match report.standing {
            Standing::Resembles(bug, difference) => Some(context! { bug, difference }),
            _ => None,
        },
        expected => expected(finding.kind),
        inputs => (finding.kind == Kind::WrongResult).then(|| inputs(case)),
        commands => commands.join("\n"),
        spirv_tools => SPIRV_TOOLS_VERSION,
        spvhunt => env!("CARGO_PKG_VERSION"),
    };
    render("report.md", include_str!("../../templates/report.md"), context)
}

fn inputs(case: &Case) -> String {
    let mut lines = Vec::new();
    for pipeline in &case.pipelines {
        match pipeline {
            Pipeline::Compute { entry, groups } => {
                lines.push(format!("dispatch {entry:?} over {groups:?} groups"))
            }
            Pipeline::Graphics { vertices, attributes, .. } => {
                let stages =
                    pipeline.entries().into_iter().map(|(stage, name)| format!("{stage} {name:?}"));
                lines.push(format!(
                    "draw {vertices} vertices: {}",
                    stages.collect::<Vec<_>>().join(", ")
                ));
                lines.extend(
                    attributes
                        .iter()
                        .map(|(varying, bits)| format!("  input {varying}: {bits:#x}")),
                );
            }
        }
    }
    lines.extend(
        case.inputs.specialisation.iter().map(|(id, bits)| format!("SpecId {id}: {bits:#x}")),
    );
    if !case.inputs.push_constants.is_empty() {
        lines.push(format!("push constants: {}", words(&case.inputs.push_constants)));
    }
    for (descriptor, resource) in &case.inputs.resources {
        lines.push(match resource {
            Resource::Buffer(bytes) => format!("{descriptor}, buffer: {}", words(bytes)),
            Resource::Sampler(sampler) => format!("{descriptor}, nearest {sampler:?}"),
            Resource::Image(image) | Resource::CombinedSampler(image, _) => {
                format!(
                    "{descriptor}, image {:?} of {} x {}-bit {:?}: {}",
                    image.extent,
                    image.format.channels,
                    image.format.bits,
                    image.format.numeric,
                    words(&image.texels)
                )
            }
        });
        if let Resource::CombinedSampler(_, sampler) = resource {
            lines.push(format!("  with nearest {sampler:?}"));
        }
    }
    lines.extend(case.inputs.addresses().into_iter().map(|stored| {
        let holder = stored.holder.map_or("push constants".to_owned(), |at| at.to_string());
        let (at, Address { buffer, offset, .. }) = (stored.at, stored.address);
        format!("{holder}, 8 bytes from byte {at}: replace with the device address of {buffer}, plus {offset}")
    }));
    lines.join("\n")
}

/// Bytes as 32-bit words, without the zeros at their end.
fn words(bytes: &[u8]) -> String {
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let shown = bytes[..used]
        .chunks(4)
        .take(MAX_SHOWN_WORDS)
        .map(|chunk| format!("0x{:08x} ", word(chunk)));
    let rest = match used {
        _ if used > MAX_SHOWN_WORDS * 4 => "and more in reduced.inputs.json, ",
        0 => "zeros, ",
        _ if used.next_multiple_of(4) < bytes.len() => "then zeros, ",
        _ => "",
    };
    format!("{}{rest}{} bytes", shown.collect::<String>(), bytes.len())
}
