//! Catches what an unmodified driver submits to the amdgpu kernel driver, or to Mesa's shim for it.
//!
//! The program defines `ioctl`, and the dynamic linker prefers that to any library's. It passes
//! every call on, and after [`watch`] it also notes the GPU's mappings and the submissions.

use crate::commands::FrontEnd;
use crate::stop::lacks;
use crate::{Machine, Memory, Result, low_bits};
use libc::{c_int, c_ulong, c_void};
use rustix::time::{ClockId, clock_gettime};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// The low 16 bits of requests, from `amdgpu_drm.h`.
const GEM_CREATE: u16 = 0x6440;
const GEM_MMAP: c_ulong = 0xc008_6441;
const CS: u16 = 0x6444;
const GEM_VA: u16 = 0x6448;
const VA_MAP: u32 = 1;
const VA_UNMAP: u32 = 2;
const CHUNK_IB: u32 = 1;

type Ioctl = unsafe extern "C" fn(c_int, c_ulong, *mut c_void) -> c_int;

static IS_WATCHING: AtomicBool = AtomicBool::new(false);
static SPACE: Mutex<Space> =
    Mutex::new(Space { sizes: BTreeMap::new(), mappings: BTreeMap::new() });
static NEXT: LazyLock<Ioctl> = LazyLock::new(|| {
    // SAFETY: the C library defines `ioctl`, and on x86-64 a variadic call passes a pointer as
    // a plain one does.
    unsafe {
        std::mem::transmute::<*mut c_void, Ioctl>(libc::dlsym(libc::RTLD_NEXT, c"ioctl".as_ptr()))
    }
});

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

struct Session {
    machine: Machine,
    front_end: FrontEnd,
    result: Result<()>,
    seconds: f64,
    on_submit: Box<dyn Fn()>,
}

/// What the simulator made of the submissions.
#[non_exhaustive]
pub struct Simulated {
    pub machine: Machine,
    /// After a stop, the memory that the driver's user reads back means nothing.
    pub result: Result<()>,
    /// Of CPU time.
    pub seconds: f64,
}

/// The GPU's address space.
struct Space {
    /// Of each buffer object, by file and handle.
    sizes: BTreeMap<(c_int, u32), u64>,
    mappings: BTreeMap<u64, Mapping>,
}

struct Mapping {
    file: c_int,
    handle: u32,
    /// The part of the object that is mapped.
    offset: usize,
    length: usize,
    /// Where the object lies in this process, once an instruction has needed it.
    host: Option<usize>,
}

fn space() -> MutexGuard<'static, Space> {
    SPACE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Call it before the driver starts, in a process that has no other DRM driver.
pub fn watch() {
    // Naming the function keeps it in the program.
    std::hint::black_box(ioctl as Ioctl);
    IS_WATCHING.store(true, Ordering::Relaxed);
}

/// Runs on `machine` whatever this thread submits during `work`. `on_submit` is told each time that
/// the driver hands over.
pub fn simulate<T>(
    machine: Machine,
    on_submit: impl Fn() + 'static,
    work: impl FnOnce() -> T,
) -> (T, Simulated) {
    SESSION.set(Some(Session {
        machine,
        front_end: FrontEnd::default(),
        result: Ok(()),
        seconds: 0.0,
        on_submit: Box::new(on_submit),
    }));
    let outcome = work();
    let Session { machine, front_end, result, seconds, .. } =
        SESSION.take().expect("it was set above");
    let saw_nothing = result.is_ok() && front_end.dispatches == 0;
    let result = if saw_nothing { lacks("a way to see this driver's dispatches") } else { result };
    (outcome, Simulated { machine, result, seconds })
}

/// # Safety
///
/// As for the C library's: `argument` must be what the request takes.
#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(file: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let number = if IS_WATCHING.load(Ordering::Relaxed) { request as u16 } else { 0 };
    // SAFETY: each structure is read as `amdgpu_drm.h` lays it out. The answer overwrites the
    // start of some, so those are read first.
    unsafe {
        let quad = |index| argument.cast::<u64>().add(index).read_unaligned();
        let size = (number == GEM_CREATE).then(|| quad(0));
        if number == CS {
            submit(quad(2) as *const *const [u32; 4], quad(1) as u32);
        }
        let answer = NEXT(file, request, argument);
        if let (Some(size), 0) = (size, answer) {
            space().sizes.insert((file, quad(0) as u32), size);
        } else if number == GEM_VA && answer == 0 {
            space().map(file, quad(0) as u32, quad(1) as u32, [quad(2), quad(3), quad(4)]);
        }
        answer
    }
}

/// # Safety
///
/// `chunks` must point at `count` pointers to a `drm_amdgpu_cs_chunk`.
unsafe fn submit(chunks: *const *const [u32; 4], count: u32) {
    SESSION.with_borrow_mut(|session| {
        let Some(Session { machine, front_end, result, seconds, on_submit }) = session else {
            return;
        };
        on_submit();
        *seconds -= thread_seconds();
        for index in 0..count as usize {
            // SAFETY: the caller vouches for the chunk.
            let [kind, _, low, high] = unsafe { chunks.add(index).read().read_unaligned() };
            if kind == CHUNK_IB && result.is_ok() {
                let data = (u64::from(low) | u64::from(high) << 32) as *const [u32; 5];
                // SAFETY: a chunk of this kind points at a `drm_amdgpu_cs_chunk_ib`.
                let [_, _, low, high, bytes] = unsafe { data.read_unaligned() };
                let start = u64::from(low) | u64::from(high) << 32;
                // A panic must not unwind into the driver, nor be taken for its crash.
                let run = std::panic::AssertUnwindSafe(|| {
                    front_end.run(machine, &mut *space(), start, bytes / 4, 0)
                });
                *result = std::panic::catch_unwind(run)
                    .unwrap_or_else(|_| lacks("a way past its own panic"));
            }
        }
        *seconds += thread_seconds();
    });
}

fn thread_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

impl Space {
    fn map(
        &mut self,
        file: c_int,
        handle: u32,
        operation: u32,
        [address, offset, length]: [u64; 3],
    ) {
        let address = address & low_bits(48);
        if let (VA_MAP, Some(size)) = (operation, self.sizes.get(&(file, handle))) {
            // The mapping is rounded up to pages, but the object is not.
            let length = length.min(size.saturating_sub(offset)) as usize;
            self.mappings.insert(
                address,
                Mapping { file, handle, offset: offset as usize, length, host: None },
            );
        } else if operation == VA_UNMAP {
            self.mappings.remove(&address);
        }
    }
}

impl Mapping {
    fn map_here(&self) -> Option<usize> {
        let mut argument = u64::from(self.handle);
        // SAFETY: the request takes these eight bytes, and the new mapping replaces nothing.
        let host = unsafe {
            (NEXT(self.file, GEM_MMAP, (&raw mut argument).cast()) == 0).then_some(())?;
            let (length, access) = (self.offset + self.length, libc::PROT_READ | libc::PROT_WRITE);
            libc::mmap64(null_mut(), length, access, libc::MAP_SHARED, self.file, argument as i64)
        };
        (host != libc::MAP_FAILED).then_some(host as usize)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Some(host) = self.host {
            // SAFETY: `map_here` made it, and nothing borrows from it any more.
            unsafe { libc::munmap(host as *mut c_void, self.offset + self.length) };
        }
    }
}

impl Memory for Space {
    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        const PAGE: usize = 4096;
        let address = address & low_bits(48);
        let (start, mapping) = self.mappings.range_mut(..=address).next_back()?;
        let within = (address - start) as usize;
        (within.checked_add(length)? <= mapping.length.next_multiple_of(PAGE)).then_some(())?;
        mapping.host = mapping.host.or_else(|| mapping.map_here());
        let first = (mapping.host? + mapping.offset + within) as *mut u8;
        // SAFETY: the bytes are in pages that are mapped, and the driver is waiting for its call.
        Some(unsafe { std::slice::from_raw_parts_mut(first, length) })
    }
}
