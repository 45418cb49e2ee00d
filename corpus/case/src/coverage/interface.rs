//! The forms of stage interfaces, resources and pipelines.

use super::{Record, Term};
use crate::reflect::{DescriptorKind, Direction, InterfaceScalar, Reflection, Type};
use crate::{Case, Slot};
use spvhunt_spirv::Module;
use spvhunt_spirv::dr::Operand;

pub(super) fn visit(case: &Case, module: &Module, reflection: &Reflection, record: Record) {
    let text = Term::Text;
    record(&[text("minor version"), Term::Count(module.version().1.into())]);
    for pipeline in &case.pipelines {
        let stages = pipeline.entries().into_iter().map(|(stage, _)| Term::Stage(stage));
        record(&[text("pipeline")].into_iter().chain(stages).collect::<Vec<_>>());
    }
    let entries = reflection.entry_points();
    for (index, entry) in entries.iter().enumerate() {
        let stage = Term::Stage(entry.stage);
        for other in &entries[..index] {
            let (first, second) = (other.stage.min(entry.stage), other.stage.max(entry.stage));
            let name = Term::flag("sharing a name", other.name == entry.name);
            let function = Term::flag("sharing a function", other.function == entry.function);
            record(&[
                text("entry points"),
                Term::Stage(first),
                Term::Stage(second),
                name,
                function,
            ]);
        }
        let interface = reflection.interface(entry);
        let is_alike = |a: &InterfaceScalar, b: &InterfaceScalar| {
            (a.variable, a.scalar, a.path.first()) == (b.variable, b.scalar, b.path.first())
        };
        for run in interface.chunk_by(is_alike) {
            record_varying(reflection, stage, &run[0], record);
        }
    }
    for resource in reflection.resources() {
        let array = Term::flag("array", resource.count != Some(1));
        let (kind, image) = match resource.kind {
            DescriptorKind::UniformBuffer => ("uniform-buffer", None),
            DescriptorKind::StorageBuffer => ("storage-buffer", None),
            DescriptorKind::Sampler => ("sampler", None),
            DescriptorKind::Image(image) if image.storage => ("storage-image", Some(image)),
            DescriptorKind::Image(image) => ("sampled-image", Some(image)),
            DescriptorKind::CombinedSampler(image) => ("combined-sampler", Some(image)),
        };
        record(&[text("descriptor"), text(kind), array]);
        if let Some(image) = image {
            record(&[
                text(kind),
                Term::Enumerant(&Operand::Dim(image.dim)),
                Term::Lanes(image.sampled_type, 1),
                Term::flag("arrayed", image.arrayed),
                Term::flag("depth", image.depth),
                Term::flag("multisampled", image.multisampled),
            ]);
        } else if let Type::Struct(members) = reflection.type_of(resource.element_type) {
            for member in members {
                record(&[text(kind), text("member"), Term::of_type(reflection, member)]);
            }
        }
    }
}

fn record_varying(reflection: &Reflection, stage: Term, scalar: &InterfaceScalar, record: Record) {
    let Some((_, mut ty)) = reflection.variable(scalar.variable) else { return };
    if let (Some(_), Type::Array { element, .. }) = (scalar.vertices, reflection.type_of(ty)) {
        ty = element;
    }
    let direction =
        Term::Text(if scalar.direction == Direction::Input { "input" } else { "output" });
    let (ty, patch) = (Term::of_type(reflection, ty), Term::flag("patch", scalar.patch));
    match scalar.slot {
        Slot::BuiltIn { built_in, .. } => {
            record(&[stage, direction, Term::Enumerant(&Operand::BuiltIn(built_in)), ty]);
        }
        Slot::Location { .. } => {
            record(&[stage, direction, patch, ty]);
            let how = scalar.interpolation;
            record(&[
                stage,
                direction,
                Term::Text("scalar"),
                Term::Lanes(scalar.scalar, 1),
                Term::flag("flat", how.flat),
                Term::flag("no-perspective", how.no_perspective),
                Term::flag("centroid", how.centroid),
                Term::flag("sample", how.sample),
            ]);
        }
    }
}
