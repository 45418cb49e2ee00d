//! What the worker needs from the C library.

use std::ffi::{CStr, c_int, c_void};
use std::mem::zeroed;
use std::ptr;

const FRAMES: usize = 24;
/// A fault this close to the stack pointer is at the end of the stack.
const FRAME_BYTES: u64 = 4096;
/// What is printed before the frames of such a fault.
pub(crate) const STACK_OVERFLOW: &str = "the stack is full\n";
const ARGUMENT_REGISTERS: [c_int; 4] = [libc::REG_RDI, libc::REG_RSI, libc::REG_RDX, libc::REG_RCX];

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);

unsafe extern "C" {
    fn backtrace_symbols_fd(frames: *const *mut c_void, count: c_int, fd: c_int);
}

/// Makes a fatal signal print the stack, which is all that a crash in a stripped driver leaves.
pub(crate) fn print_stack_on_crash() {
    let signals = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
    // SAFETY: all zeros is a valid sigaction, and the stack is leaked so that it outlives the
    // thread. The first backtrace loads the unwinder, which a handler could not safely do.
    unsafe {
        libc::backtrace([ptr::null_mut()].as_mut_ptr(), 1);
        let memory = vec![0u8; 1 << 17].leak();
        let stack =
            libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = print_stack as Handler as usize;
        action.sa_flags =
            libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        for signal in signals {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn print_stack(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let [next, stack] = [libc::REG_RIP, libc::REG_RSP].map(|register| register as usize);
    // SAFETY: a SIGSEGV has an address, and the note is written with its length. A call has left
    // its return address on the stack; if it was a jump, a bad read only ends the process sooner.
    unsafe {
        let fault = (signal == libc::SIGSEGV).then(|| info.si_addr() as i64);
        let is_in_no_code = fault == Some(registers[next]);
        // The processor refuses a call to an address that cannot exist, and reports no address.
        if is_in_no_code || (fault.is_some() && info.si_code == libc::SI_KERNEL) {
            ARGUMENT_REGISTERS.iter().for_each(|&each| print_if_text(registers[each as usize]));
        }
        if is_in_no_code {
            // After a call to where no code is, the unwinder would crash too. It starts from the caller.
            registers[next] = *(registers[stack] as *const i64);
            registers[stack] += 8;
        } else if fault.is_some_and(|address| address.abs_diff(registers[stack]) < FRAME_BYTES) {
            libc::write(libc::STDERR_FILENO, STACK_OVERFLOW.as_ptr().cast(), STACK_OVERFLOW.len());
        }
    }
    let mut frames = [ptr::null_mut(); FRAMES];
    // SAFETY: the buffer holds FRAMES entries, and neither call allocates. The handler has been
    // reset, so raising the signal again ends the process.
    unsafe {
        let count = libc::backtrace(frames.as_mut_ptr(), FRAMES as c_int);
        backtrace_symbols_fd(frames.as_ptr(), count, libc::STDERR_FILENO);
        libc::raise(signal);
    }
}

/// A wild call may have been to a logger, with the real error as an argument. RADV 26.2 does that.
fn print_if_text(address: i64) {
    let mut bytes = [0u8; 2048];
    let copy = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() - 1 };
    let source = libc::iovec { iov_base: address as *mut c_void, ..copy };
    // SAFETY: `copy` lies within `bytes`, and the kernel refuses a bad address without a fault.
    unsafe { libc::process_vm_readv(libc::getpid(), &copy, 1, &source, 1, 0) };
    let text = CStr::from_bytes_until_nul(&bytes).ok().and_then(|text| text.to_str().ok());
    if let Some(sentence) = text.filter(|text| text.contains(' ')) {
        for part in [sentence, "\n"] {
            rustix::io::write(rustix::stdio::stderr(), part.as_bytes()).ok();
        }
    }
}

/// Makes C++'s `new` say that it has failed. Rust cannot tell its exception from any other.
pub(crate) fn abort_when_out_of_memory() {
    extern "C" fn abort() {
        rustix::io::write(rustix::stdio::stderr(), b"out of memory\n").ok();
        std::process::abort();
    }
    type Setter = Option<extern "C" fn(extern "C" fn()) -> *const c_void>;
    // SAFETY: this is `std::set_new_handler`, which has that type. Without C++ it is null.
    let set_new_handler = unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"_ZSt15set_new_handlerPFvvE".as_ptr());
        std::mem::transmute::<*mut c_void, Setter>(symbol)
    };
    if let Some(set) = set_new_handler {
        set(abort);
    }
}

fn usage(who: c_int) -> libc::rusage {
    // SAFETY: all zeros is a valid rusage, and getrusage only writes to it.
    unsafe {
        let mut usage = zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

pub(super) fn children_cpu_seconds() -> f64 {
    let usage = usage(libc::RUSAGE_CHILDREN);
    [usage.ru_utime, usage.ru_stime].iter().map(|t| t.tv_sec as f64 + t.tv_usec as f64 * 1e-6).sum()
}

pub(crate) fn peak_memory_mib() -> u64 {
    usage(libc::RUSAGE_SELF).ru_maxrss as u64 / 1024
}
