//! How the time and peak memory of `lower` grow for a module ten times larger.

use rustix::time::{ClockId, clock_gettime};
use spvhunt_compiler::{Options, lower};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[allow(unsafe_code)]
// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller has the same obligations to us.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        LIVE.fetch_sub(layout.size(), Relaxed);
        PEAK.fetch_max(LIVE.fetch_add(size, Relaxed) + size, Relaxed);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Code that is repeated, with `#` replaced by the number of the repetition.
const SHAPES: [(&str, &str); 5] = [
    ("arithmetic", "%a# = OpLoad %int %v %b# = OpIMul %int %a# %a# %c# = OpIAdd %int %b# %x OpStore %v %c#"),
    (
        "branches",
        "%a# = OpLoad %int %v %c# = OpULessThan %bool %a# %x OpSelectionMerge %m# None
         OpBranchConditional %c# %t# %m# %t# = OpLabel %b# = OpIMul %int %a# %x OpStore %v %b#
         OpStore %shared %b# OpBranch %m# %m# = OpLabel",
    ),
    (
        "loops",
        "OpBranch %h# %h# = OpLabel %a# = OpLoad %int %v %b# = OpIAdd %int %a# %x OpStore %v %b#
         %c# = OpULessThan %bool %b# %x OpLoopMerge %m# %h# None OpBranchConditional %c# %h# %m#
         %m# = OpLabel",
    ),
    (
        "early returns",
        "%a# = OpAtomicIAdd %int %shared %two %zero %x %c# = OpULessThan %bool %a# %x
         OpSelectionMerge %m# None OpBranchConditional %c# %t# %m# %t# = OpLabel OpReturn %m# = OpLabel",
    ),
    ("calls", "%r# = OpFunctionCall %void %square"),
];

fn assembly(shape: &str, count: usize) -> String {
    let body: String = (0..count).map(|n| shape.replace('#', &n.to_string()) + "\n").collect();
    format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
         %int = OpTypeInt 32 0 %zero = OpConstant %int 0 %two = OpConstant %int 2
         %to_private = OpTypePointer Private %int %v = OpVariable %to_private Private
         %to_shared = OpTypePointer Workgroup %int %shared = OpVariable %to_shared Workgroup
         %square = OpFunction %void None %signature %square_entry = OpLabel
         %old = OpLoad %int %v %new = OpIMul %int %old %old OpStore %v %new OpReturn OpFunctionEnd
         %work = OpFunction %void None %signature %work_entry = OpLabel
         %x = OpLoad %int %shared OpStore %v %x
         {body} OpReturn OpFunctionEnd
         %main = OpFunction %void None %signature %entry = OpLabel %done = OpFunctionCall %void %work
         %result = OpLoad %int %v OpStore %shared %result OpReturn OpFunctionEnd"
    )
}

fn cpu_seconds() -> f64 {
    let now = clock_gettime(ClockId::ThreadCPUTime);
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}

/// The least CPU seconds of many runs, and the peak bytes.
fn measure(shape: &str, count: usize) -> (f64, f64) {
    let words = spvhunt_case::assemble(&assembly(shape, count)).expect("the shape assembles");
    let module = spvhunt_spirv::decode(&words).expect("the module decodes");
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let seconds = (0..30).map(|_| {
        let start = cpu_seconds();
        lower(&module, &Options::default(), &mut ()).expect("the module compiles");
        cpu_seconds() - start
    });
    (seconds.fold(f64::MAX, f64::min), (PEAK.load(Relaxed) - before) as f64)
}

fn main() {
    println!("{:14} {:>9} {:>9} {:>6} {:>7}", "shape", "x100 ms", "x1000 ms", "time", "memory");
    for (name, shape) in SHAPES {
        let (small, large) = (measure(shape, 100), measure(shape, 1000));
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        println!("{name:14} {:9.2} {:9.2} {time:5.1}x {memory:6.1}x", small.0 * 1e3, large.0 * 1e3);
    }
}
