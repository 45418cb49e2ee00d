//! Writes a module's sections as words.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvhunt_spirv::spirv::{
    AddressingModel, Capability, Decoration, MAGIC_NUMBER, MemoryModel, Op, StorageClass, Word,
};

#[derive(Default)]
pub(crate) struct Section(pub(crate) Vec<u32>);

impl Section {
    pub(crate) fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_parts(op, &[operands]);
    }

    pub(crate) fn push_parts(&mut self, op: Op, parts: &[&[u32]]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        self.0.push((length as u32 + 1) << 16 | op as u32);
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
    }

    /// The words of each instruction.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || rest.split_off(..(*rest.first()? >> 16) as usize))
    }

    pub(crate) fn push_text(&mut self, op: Op, before: &[u32], text: &str, after: &[u32]) {
        let mut words: SmallVec<[u32; 12]> = smallvec::smallvec![0; text.len() / 4 + 1];
        for (index, byte) in text.bytes().enumerate() {
            words[index / 4] |= u32::from(byte) << (index % 4 * 8);
        }
        self.push_parts(op, &[before, &words, after]);
    }
}

/// Targets that get one decoration through a group.
struct Group {
    decoration: Vec<u32>,
    apply: Op,
    targets: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Builder {
    /// The minor version.
    pub(crate) version: u32,
    /// Whether the decorations that many targets share go through decoration groups.
    pub(crate) groups_decorations: bool,
    pub(crate) entry_points: Section,
    pub(crate) modes: Section,
    pub(crate) sources: Section,
    pub(crate) names: Section,
    pub(crate) processes: Section,
    pub(crate) annotations: Section,
    pub(crate) globals: Section,
    pub(crate) functions: Section,
    /// What is decorated BuiltIn as a whole.
    pub(crate) built_ins: Vec<Word>,
    last_id: Word,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    imports: Vec<(&'static str, Word)>,
    groups: Vec<Group>,
    declared: FxHashMap<SmallVec<[u32; 8]>, Word>,
}

impl Builder {
    pub(crate) fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub(crate) fn declares(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub(crate) fn withdraw(&mut self, capability: Capability) {
        self.capabilities.retain(|&declared| declared != capability);
    }

    pub(crate) fn capability(&mut self, capability: Capability) {
        if !self.declares(capability) {
            self.capabilities.push(capability);
        }
    }

    pub(crate) fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    /// Declares an extension unless the module's version has it in its core.
    pub(crate) fn extension_before(&mut self, version: u32, name: &'static str) {
        if self.version < version {
            self.extension(name);
        }
    }

    pub(crate) fn import(&mut self, name: &'static str) -> Word {
        if let Some(&(_, id)) = self.imports.iter().find(|import| import.0 == name) {
            return id;
        }
        let id = self.id();
        self.imports.push((name, id));
        id
    }

    /// A type, or with `ty` a constant, that is declared once however often it is asked for.
    pub(crate) fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[u32]) -> Word {
        let mut key = SmallVec::from_slice(&[op as u32, ty.unwrap_or(0)]);
        key.extend_from_slice(operands);
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.declare_anew(op, ty, operands);
        self.declared.insert(key, id);
        id
    }

    pub(crate) fn declare_anew(&mut self, op: Op, ty: Option<Word>, operands: &[u32]) -> Word {
        let id = self.id();
        self.globals.push_parts(op, &[ty.as_slice(), &[id], operands]);
        id
    }

    pub(crate) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, &[class as u32, pointee])
    }

    /// Declares the global variable with the id `variable`, which code may have used already.
    pub(crate) fn variable(&mut self, variable: Word, class: StorageClass, pointee: Word) {
        let pointer = self.pointer(class, pointee);
        self.globals.push(Op::Variable, &[pointer, variable, class as u32]);
    }

    pub(crate) fn decorate(&mut self, target: Word, decoration: Decoration, operands: &[u32]) {
        use Decoration::{Coherent, DescriptorSet, Flat, NoContraction, Volatile};
        match decoration {
            // The memory model has operands for these, and float_controls2 a mode with no flags.
            Coherent | Volatile if self.declares(Capability::VulkanMemoryModel) => return,
            NoContraction if self.declares(Capability::FloatControls2) => {
                return self.decorate(target, Decoration::FPFastMathMode, &[0]);
            }
            _ => {}
        }
        self.built_ins.extend((decoration == Decoration::BuiltIn).then_some(target));
        if self.groups_decorations && matches!(decoration, DescriptorSet | Flat | NoContraction) {
            return self.join_group(Op::GroupDecorate, &[target], decoration, operands);
        }
        self.annotations.push_parts(Op::Decorate, &[&[target, decoration as u32], operands]);
    }

    pub(crate) fn decorate_member(
        &mut self,
        target: Word,
        member: u32,
        decoration: Decoration,
        operands: &[u32],
    ) {
        if self.groups_decorations && decoration == Decoration::Offset && operands == [0] {
            let target = [target, member];
            return self.join_group(Op::GroupMemberDecorate, &target, decoration, operands);
        }
        let head = [target, member, decoration as u32];
        self.annotations.push_parts(Op::MemberDecorate, &[&head, operands]);
    }

    fn join_group(&mut self, apply: Op, target: &[u32], decoration: Decoration, operands: &[u32]) {
        let decoration = [&[decoration as u32], operands].concat();
        match self.groups.iter_mut().find(|group| group.decoration == decoration) {
            Some(group) => group.targets.extend(target),
            None => self.groups.push(Group { decoration, apply, targets: target.to_vec() }),
        }
    }

    pub(crate) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    pub(crate) fn finish(mut self) -> Vec<u32> {
        for group in std::mem::take(&mut self.groups) {
            let id = self.id();
            self.annotations.push_parts(Op::Decorate, &[&[id], &group.decoration]);
            self.annotations.push(Op::DecorationGroup, &[id]);
            self.annotations.push_parts(group.apply, &[&[id], &group.targets]);
        }
        let version = 1 << 16 | self.version << 8;
        let mut head = Section(vec![MAGIC_NUMBER, version, 0, self.last_id + 1, 0]);
        for &capability in &self.capabilities {
            head.push(Op::Capability, &[capability as u32]);
        }
        for name in &self.extensions {
            head.push_text(Op::Extension, &[], name, &[]);
        }
        for &(name, id) in &self.imports {
            head.push_text(Op::ExtInstImport, &[id], name, &[]);
        }
        let addressing = match self.declares(Capability::PhysicalStorageBufferAddresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        let model = if self.declares(Capability::VulkanMemoryModel) {
            MemoryModel::Vulkan
        } else {
            MemoryModel::GLSL450
        };
        head.push(Op::MemoryModel, &[addressing as u32, model as u32]);
        let sections = [
            head,
            self.entry_points,
            self.modes,
            self.sources,
            self.names,
            self.processes,
            self.annotations,
            self.globals,
            self.functions,
        ];
        sections.map(|section| section.0).concat()
    }
}
