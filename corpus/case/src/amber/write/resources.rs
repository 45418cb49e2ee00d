//! Buffers, images, samplers and their bindings in AmberScript.

use super::expect::Check;
use super::values::{data, texel_format};
use super::{Result, Writer};
use crate::amber::data_type::scalar_name;
use crate::amber::resources::{ADDRESS_MODES, COMPARE_OPS};
use crate::reflect::{DescriptorKind, EntryPoint};
use crate::{Descriptor, Expected, Image, ImageShape, Place, Resource, Sampler, ScalarType};
use spvhunt_spirv::spirv::Dim;
use std::collections::BTreeMap;

const U32: ScalarType = ScalarType::Uint(32);

fn name(Descriptor { set, binding, element }: Descriptor) -> String {
    let element = if element == 0 { String::new() } else { format!("_{element}") };
    format!("set{set}_binding{binding}{element}")
}

impl Writer<'_> {
    /// Declares and checks what the entry points can reach, and gives the BIND lines.
    pub(super) fn declare_resources(&mut self, entries: &[EntryPoint]) -> Result<Vec<String>> {
        let used = self.used_by(entries);
        let mut variables: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for resource in self.reflection.resources() {
            variables.entry((resource.set, resource.binding)).or_default().push(resource);
        }
        let mut binds = Vec::new();
        for ((set, binding), variables) in variables {
            let user = variables.iter().find(|resource| used.contains(&resource.variable));
            let [first, last] = [0, u32::MAX].map(|element| Descriptor { set, binding, element });
            let held: Vec<_> = self.case.inputs.resources.range(first..=last).collect();
            let kinds = variables.iter().map(|resource| resource.kind);
            let kind = kinds.rev().find(|&kind| kind != DescriptorKind::Sampler);
            match self.declare_binding(kind, &held) {
                Ok(bind) => binds.push(format!("{bind} DESCRIPTOR_SET {set} BINDING {binding}")),
                Err(what) if user.is_some() => {
                    return Err(format!("Amber cannot make {what}, as {first} needs"));
                }
                Err(_) => {}
            }
        }
        let mut bytes = self.case.inputs.push_constants.clone();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        if let Some(data) = data(&bytes, U32).filter(|_| !bytes.is_empty()) {
            self.declarations.push(format!("BUFFER push DATA_TYPE uint32 {data}"));
            binds.push("BIND BUFFER push AS push_constant".to_owned());
        }
        Ok(binds)
    }

    /// `kind` is `None` for samplers alone. Nothing is declared if there is an error.
    fn declare_binding(
        &mut self,
        kind: Option<DescriptorKind>,
        held: &[(&Descriptor, &Resource)],
    ) -> Result<String> {
        let (mut images, mut samplers) = (Vec::new(), Vec::new());
        for &(&descriptor, resource) in held {
            if let Resource::Image(image) | Resource::CombinedSampler(image, _) = resource {
                images.push(image_declaration(&name(descriptor), image)?);
            }
            if let Resource::Sampler(sampler) | Resource::CombinedSampler(_, sampler) = resource {
                samplers.push((format!("{}_sampler", name(descriptor)), *sampler));
            }
        }
        let is_combined = !images.is_empty() && !samplers.is_empty();
        if is_combined && samplers.iter().any(|other| other.1 != samplers[0].1) {
            return Err("an array of images with different samplers".to_owned());
        }
        samplers.truncate(if is_combined { 1 } else { usize::MAX });
        let list = |names: Vec<String>| {
            format!("{} {}", if names.len() > 1 { "_ARRAY" } else { "" }, names.join(" "))
        };
        let buffers = list(held.iter().map(|(descriptor, _)| name(**descriptor)).collect());
        let bind = match kind {
            _ if held.is_empty() => return Err("an empty descriptor".to_owned()),
            _ if is_combined => {
                format!("BIND BUFFER{buffers} AS combined_image_sampler SAMPLER {}", samplers[0].0)
            }
            Some(kind) if samplers.is_empty() => {
                format!("BIND BUFFER{buffers} AS {}", usage(kind)?)
            }
            _ => format!("BIND SAMPLER{}", list(samplers.iter().map(|s| s.0.clone()).collect())),
        };
        self.declarations.extend(images);
        self.declarations.extend(samplers.iter().map(|(name, s)| sampler_declaration(name, *s)));
        for &(&descriptor, resource) in held {
            let checks = self.checks_of(descriptor);
            match resource {
                Resource::Buffer(bytes) => self.declare_buffer(descriptor, bytes, &checks),
                Resource::Image(Image { format, .. }) => {
                    let (channel, count) = (format.channel_type(), format.channels.into());
                    self.expect_texels(&name(descriptor), channel, count, &checks);
                }
                _ => {}
            }
        }
        Ok(bind)
    }

    fn checks_of(&self, wanted: Descriptor) -> Vec<Check> {
        let checks = self.claims.iter().filter_map(|claim| match claim.place {
            Place::Memory { descriptor, offset } if descriptor == wanted => {
                Check::new(claim, offset)
            }
            _ => None,
        });
        checks.collect()
    }

    /// A buffer has one type in Amber. It is that of the checks if they share one, else unsigned
    /// integers as narrow as the narrowest.
    fn declare_buffer(&mut self, descriptor: Descriptor, bytes: &[u8], checks: &[Check]) {
        let twins = self.claims.iter().filter_map(|claim| match (claim.place, &claim.expected) {
            (Place::Memory { descriptor, .. }, &Expected::SameAs(other)) => {
                Some([descriptor, other])
            }
            _ => None,
        });
        let mut twins: Vec<_> = twins.filter(|pair| pair.contains(&descriptor)).collect();
        twins.dedup();
        let shared = checks.first().map(|first| first.scalar).filter(|&scalar| {
            twins.is_empty() && checks.iter().all(|check| check.scalar == scalar)
        });
        let fits = |unit: &ScalarType| {
            bytes.len().is_multiple_of(unit.size())
                && checks.iter().all(|check| check.scalar.size() >= unit.size())
        };
        let units = shared.into_iter().chain([32, 16, 8].map(ScalarType::Uint)).filter(fits);
        let Some((unit, data)) = { units }.find_map(|unit| Some((unit, data(bytes, unit)?))) else {
            return;
        };
        let own = name(descriptor);
        self.declarations.push(format!("BUFFER {own} DATA_TYPE {} {data}", scalar_name(unit)));
        self.expect_scalars(&own, unit, bytes.len(), checks);
        for [_, other] in twins.into_iter().filter(|pair| pair[0] == descriptor) {
            self.checks.push(format!("EXPECT {own} EQ_BUFFER {}", name(other)));
        }
    }
}

fn usage(kind: DescriptorKind) -> Result<&'static str> {
    let (DescriptorKind::Image(image) | DescriptorKind::CombinedSampler(image)) = kind else {
        return Ok(if kind == DescriptorKind::UniformBuffer { "uniform" } else { "storage" });
    };
    Ok(match (image.dim, image.storage) {
        (Dim::DimSubpassData, _) => return Err("an input attachment".to_owned()),
        (Dim::DimBuffer, true) => "storage_texel_buffer",
        (Dim::DimBuffer, false) => "uniform_texel_buffer",
        (_, true) => "storage_image",
        (_, false) => "sampled_image",
    })
}

/// Amber fills every level from the start of the data, and halves only the width and the height.
fn has_ambers_levels(image: &Image) -> bool {
    (1..image.levels).all(|level| {
        let [width, height, depth] = image.extent;
        let texels = &image.texels[image.level_offset(level)..image.level_offset(level + 1)];
        image.level_extent(level) == [width >> level, height >> level, depth]
            && image.texels.starts_with(texels)
    })
}

fn image_declaration(name: &str, image: &Image) -> Result<String> {
    let [width, height, depth] = image.extent;
    let lacking = |what: &str| Err(what.to_owned());
    let mut options = match image.shape {
        _ if image.arrayed => return lacking("an image with layers"),
        _ if image.samples > 1 => return lacking("a multisampled image"),
        _ if !has_ambers_levels(image) => return lacking("these mipmap levels"),
        ImageShape::Cube => return lacking("a cube image"),
        ImageShape::Buffer => String::new(),
        ImageShape::D1 => format!("DIM_1D WIDTH {width} "),
        ImageShape::D2 => format!("DIM_2D WIDTH {width} HEIGHT {height} "),
        ImageShape::D3 => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth} "),
    };
    if image.levels > 1 {
        options += &format!("MIP_LEVELS {} ", image.levels);
    }
    let texels = data(&image.texels[..image.level_offset(1)], image.format.channel_type());
    let texels = texels.ok_or("a texel that is not a normal number")?;
    let (command, typed) = match image.shape {
        ImageShape::Buffer => ("BUFFER", "DATA_TYPE"),
        _ => ("IMAGE", "FORMAT"),
    };
    Ok(format!("{command} {name} {typed} {} {options}{texels}", texel_format(image.format)))
}

fn sampler_declaration(name: &str, sampler: Sampler) -> String {
    let mode =
        ADDRESS_MODES.iter().find(|row| row.1 == sampler.address).map_or("repeat", |row| row.0);
    let compare = COMPARE_OPS.iter().find(|row| Some(row.1) == sampler.compare);
    let compare =
        compare.map(|row| format!(" COMPARE on COMPARE_OP {}", row.0)).unwrap_or_default();
    let modes = format!("ADDRESS_MODE_U {mode} ADDRESS_MODE_V {mode} ADDRESS_MODE_W {mode}");
    format!("SAMPLER {name} {modes} MAX_LOD 1000.0{compare}")
}
