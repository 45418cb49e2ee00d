//! The memory that invocations share, with detection of races and of dependence on order.
//!
//! Invocations run one after another, so an early one cannot know that a later one will contend
//! with it. Contended scalars are noted, and the case is run again with them unknown.

mod atomic;
mod float_atomic;
mod order;
mod region;
mod routes;

pub(crate) use atomic::{Atomic, AtomicScope};
pub(crate) use order::{Class, Classes, Stamp};
pub(crate) use region::Region;

use crate::Stop;
use crate::address::Address;
use crate::float::FloatFormat;
use crate::program::Program;
use crate::value::{Value, concatenate, part};
use order::MANY;
use region::Cell;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::{Descriptor, Inputs, ScalarType};

pub(crate) const PUSH_CONSTANTS: u32 = 0;
pub(crate) const WORKGROUP: u32 = 1;
pub(crate) const PATCH: u32 = 2;
/// Workgroup memory with an explicit layout, which all its blocks share.
pub(crate) const WORKGROUP_BLOCKS: u32 = 3;
const FIRST_DESCRIPTOR: usize = 4;

/// The region, offset, pipeline and epoch of a scalar whose reads depend on order.
pub(crate) type Contended = FxHashSet<[u32; 4]>;

/// How often a device runs the current invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Runs {
    Once,
    OnceOrMore,
    /// Perhaps never.
    AnyNumber,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) region: u32,
    pub(crate) offset: u32,
    pub(crate) scalar: ScalarType,
    pub(crate) by: Stamp,
}

pub(crate) struct Memory<'c> {
    pub(crate) regions: Vec<Region<'c>>,
    pub(crate) contended: Contended,
    pub(crate) runs: Runs,
    /// By `FloatFormat`, for the running stage.
    pub(crate) preserves_specials: [bool; 3],
    /// The module synchronises in ways that are not followed, so a race may be only apparent.
    pub(crate) has_other_ordering: bool,
    /// The sets and bindings that the running stage reaches through undeclared aliases.
    pub(crate) aliased: Vec<(u32, u32)>,
    /// By pipeline, region and offset.
    routes: FxHashMap<[u32; 3], routes::Reached>,
    /// By region and offset.
    sums: FxHashMap<[u32; 2], float_atomic::Terms>,
}

pub(crate) fn region_of(inputs: &Inputs, descriptor: Descriptor) -> Option<u32> {
    let index = inputs.resources.keys().position(|&key| key == descriptor)?;
    Some((index + FIRST_DESCRIPTOR) as u32)
}

pub(crate) fn descriptor_of(inputs: &Inputs, region: u32) -> Option<Descriptor> {
    inputs.resources.keys().nth((region as usize).checked_sub(FIRST_DESCRIPTOR)?).copied()
}

impl<'c> Memory<'c> {
    pub(crate) fn new(inputs: &'c Inputs, program: &Program, contended: Contended) -> Self {
        let own = [
            Region::bytes(&inputs.push_constants, None),
            Region::shared(Class::Workgroup, program.workgroup_scalars as usize),
            Region::shared(Class::Output, 0),
            Region::workgroup_blocks(program.workgroup_bytes as usize),
        ];
        let bound = inputs.resources.iter().map(|(&descriptor, resource)| {
            Region::bytes(resource.bytes().unwrap_or_default(), Some((descriptor, resource)))
        });
        let mut memory = Self {
            regions: own.into_iter().chain(bound).collect(),
            contended,
            runs: Runs::Once,
            preserves_specials: [false; 3],
            has_other_ordering: false,
            aliased: Vec::new(),
            routes: FxHashMap::default(),
            sums: FxHashMap::default(),
        };
        for stored in inputs.addresses() {
            let region = |descriptor| memory.find(descriptor).expect("an address has its buffers");
            let (holder, target) =
                (stored.holder.map_or(PUSH_CONSTANTS, region), region(stored.address.buffer));
            memory.regions[target as usize].is_addressed = true;
            let address = Address::whole(target, stored.address.offset.into());
            memory.regions[holder as usize].hold_address(stored.at, address);
        }
        memory
    }

    pub(crate) fn find(&self, descriptor: Descriptor) -> Option<u32> {
        let key = |region: &Region| region.binding.map(|binding| binding.0);
        let index = self.regions[FIRST_DESCRIPTOR..].binary_search_by_key(&Some(descriptor), key);
        Some((index.ok()? + FIRST_DESCRIPTOR) as u32)
    }

    pub(crate) fn start_workgroup(&mut self) {
        self.regions[WORKGROUP as usize].clear();
        self.regions[WORKGROUP_BLOCKS as usize].clear();
        self.sums.retain(|&[region, _], _| region as usize >= FIRST_DESCRIPTOR);
    }

    pub(crate) fn start_patch(&mut self, scalars: usize) {
        self.regions[PATCH as usize] = Region::shared(Class::Output, scalars);
    }

    /// Gives a shared scalar its initialiser.
    pub(crate) fn preset(&mut self, region: u32, offset: usize, value: Value) -> Result<(), Stop> {
        let region = &mut self.regions[region as usize];
        if let Some(index) = region.cell(offset, 1)? {
            region.cells[index].value = value;
        }
        Ok(())
    }

    /// What a shared scalar holds at the end of its group.
    pub(crate) fn final_value(&self, region: u32, offset: usize) -> Value {
        self.regions[region as usize].peek(offset).map_or(Value::UNDEFINED, |cell| cell.value)
    }

    #[inline]
    fn locate(&mut self, access: Access) -> Result<Option<usize>, Stop> {
        let region = &mut self.regions[access.region as usize];
        let size = if region.counts_scalars { 1 } else { access.scalar.size() };
        region.cell(access.offset as usize, size)
    }

    fn bytes_of(access: Access) -> impl Iterator<Item = Access> {
        let offsets = access.offset..access.offset + access.scalar.size() as u32;
        offsets.map(move |offset| Access { offset, scalar: ScalarType::Uint(8), ..access })
    }

    fn is_contended(&self, access: Access) -> bool {
        let key = |epoch| [access.region, access.offset, access.by.pipeline, epoch];
        !self.contended.is_empty()
            && [access.by.epoch, MANY].iter().any(|&epoch| self.contended.contains(&key(epoch)))
    }

    fn contend(&mut self, access: Access, epoch: u32) {
        self.contended.insert([access.region, access.offset, access.by.pipeline, epoch]);
    }

    /// Whether another run of the same invocation may get at this memory.
    fn has_twin(&self, access: Access) -> bool {
        self.runs != Runs::Once && access.region as usize >= FIRST_DESCRIPTOR
    }

    #[cold]
    fn race(&self, access: Access) -> Stop {
        match self.regions[access.region as usize].binding {
            _ if access.region == PATCH => {
                Stop::indeterminate("invocations share an output with no barrier between them")
            }
            _ if self.has_other_ordering => Stop::indeterminate("there may be a data race"),
            Some((descriptor, _)) => {
                Stop::undefined(format_args!("data race on {descriptor} at byte {}", access.offset))
            }
            None => Stop::undefined("data race on workgroup memory"),
        }
    }

    /// Checks that the last plain write is ordered before `access` and visible to it.
    #[inline]
    fn after_write(&self, cell: &Cell, access: Access) -> Result<(), Stop> {
        if !cell.writer.precedes(access.by) {
            Err(self.race(access))
        } else if !cell.writer.reaches(access.by) {
            Err(Stop::indeterminate("invocations share memory that is not Coherent"))
        } else {
            Ok(())
        }
    }

    /// A compiler may take it that variables do not overlap unless they are Aliased.
    #[inline]
    fn check_unaliased(&self, access: Access) -> Result<(), Stop> {
        match self.regions[access.region as usize].binding {
            Some((at, _)) if self.aliased.contains(&(at.set, at.binding)) => {
                Err(Stop::indeterminate(format_args!("{at} is written and has undeclared aliases")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn load(&mut self, access: Access) -> Result<Value, Stop> {
        let Some(index) = self.locate(access)? else {
            let bytes: Result<Vec<_>, _> = Self::bytes_of(access).map(|b| self.load(b)).collect();
            return Ok(concatenate(bytes?.into_iter(), 8));
        };
        let cell = &self.regions[access.region as usize].cells[index];
        self.after_write(cell, access)?;
        if cell.all_atomics != 0 && cell.atomic.pipeline == access.by.pipeline {
            if !cell.atomic.precedes(access.by) {
                return Err(self.race(access));
            } else if !cell.atomic.reaches(access.by) {
                return Err(Stop::indeterminate("invocations share memory that is not Coherent"));
            }
        }
        let is_unsettled = self.has_twin(access)
            && ((cell.is_rewritten && cell.writer.is_own(access.by)) || self.is_contended(access));
        let value = match cell.written {
            _ if is_unsettled => Value::UNKNOWN,
            Some(written) if written != access.scalar => cell.exposed(),
            _ => cell.value,
        };
        let cell = &mut self.regions[access.region as usize].cells[index];
        cell.reader = cell.reader.and(access.by);
        Ok(value)
    }

    pub(crate) fn store(&mut self, access: Access, value: Value) -> Result<(), Stop> {
        self.check_unaliased(access)?;
        let format = FloatFormat::of(access.scalar);
        let preserves_specials =
            format.is_some_and(|width| self.preserves_specials[width as usize]);
        let Some(index) = self.locate(access)? else {
            let value = format.map_or(value, |width| value.exposed(width, preserves_specials));
            let mut bytes = Self::bytes_of(access).zip(0..);
            return bytes.try_for_each(|(byte, number)| self.store(byte, part(value, number, 8)));
        };
        let (now, has_twin) = (access.by, self.has_twin(access));
        let cell = &self.regions[access.region as usize].cells[index];
        // Invocations that all store the same value leave it there in any order.
        let is_same = cell.value == value;
        let is_repeat = is_same && !cell.writer.precedes(now);
        if !is_repeat {
            self.after_write(cell, access)?;
        }
        if !cell.reader.precedes(now) || !cell.atomic.precedes(now) {
            return Err(self.race(access));
        }
        if has_twin && !is_same && (cell.reader.is_own(now) || cell.atomic.is_own(now)) {
            self.contend(access, MANY);
        }
        let may_not_run = has_twin && self.runs == Runs::AnyNumber;
        let cell = &mut self.regions[access.region as usize].cells[index];
        cell.is_rewritten = cell.writer.is_own(now) && (cell.is_rewritten || !is_same);
        cell.preserves_specials = preserves_specials && (cell.preserves_specials || !is_repeat);
        cell.value = if may_not_run { Value::UNKNOWN } else { value };
        cell.written = Some(access.scalar);
        cell.writer = cell.writer.and(now);
        Ok(())
    }
}
