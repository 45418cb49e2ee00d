//! LLVM itself: start-up, contexts, diagnostics, passes and target machines.

use super::{BackendError, Result};
use inkwell::context::Context;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core as sys};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use inkwell::{OptimizationLevel, support};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::rc::Rc;
use std::sync::Once;

/// The version of the LLVM that is linked in, such as `22.1.8`.
pub fn llvm_version() -> String {
    let (major, minor, patch) = support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

/// Owns everything that LLVM allocates for the modules made in it. Use one for each job.
pub struct Llvm {
    pub(super) context: Context,
}

thread_local! {
    /// Diagnostics of error severity. LLVM reports them on the thread that called it.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// Making a machine costs as much as compiling a small shader.
    static MACHINES: RefCell<FxHashMap<MachineKey, Rc<TargetMachine>>> = RefCell::default();
}

impl Default for Llvm {
    fn default() -> Self {
        static START: Once = Once::new();
        START.call_once(|| {
            Target::initialize_amd_gpu(&InitializationConfig::default());
            Target::initialize_x86(&InitializationConfig::default());
            // SAFETY: the handler never returns to LLVM.
            unsafe { LLVMInstallFatalErrorHandler(Some(abort_with_message)) };
        });
        let context = Context::create();
        // SAFETY: the context is live, and the handler does not use the null pointer.
        unsafe {
            sys::LLVMContextSetDiagnosticHandler(context.raw(), Some(record), std::ptr::null_mut());
        }
        Self { context }
    }
}

/// Left alone, LLVM ends some fatal errors with `exit(1)`, which could pass for a clean refusal.
extern "C" fn abort_with_message(reason: *const c_char) {
    // SAFETY: LLVM passes a terminated string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "LLVM ERROR: {}", reason.trim_end());
    std::process::abort();
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: the diagnostic is live during this call, and its description is ours to free.
    unsafe {
        if matches!(sys::LLVMGetDiagInfoSeverity(diagnostic), LLVMDiagnosticSeverity::LLVMDSError) {
            let description = sys::LLVMGetDiagInfoDescription(diagnostic);
            let text = CStr::from_ptr(description).to_string_lossy().trim_end().to_owned();
            sys::LLVMDisposeMessage(description);
            ERRORS.with_borrow_mut(|errors| errors.push(text));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MachineKey {
    pub triple: &'static str,
    pub cpu: &'static str,
    pub features: &'static str,
    pub optimise: bool,
}

/// A module and the machine that it is for.
pub(super) struct Unit<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub machine: Rc<TargetMachine>,
}

impl<'c> Unit<'c> {
    pub(super) fn new(llvm: &'c Llvm, key: MachineKey) -> Self {
        let machine = machine(key);
        let module = llvm.context.create_module("shader");
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        Self { context: &llvm.context, module, machine }
    }

    pub(super) fn verify(&self) -> Result<()> {
        let failure = |text: support::LLVMString| text.to_string().trim_end().to_owned();
        self.module.verify().map_err(|text| BackendError::Verifier(failure(text)))
    }

    pub(super) fn run_passes(&self, pipeline: &str) -> Result<()> {
        let ran = self.module.run_passes(pipeline, &self.machine, PassBuilderOptions::create());
        with_diagnostics(ran)
    }

    pub(super) fn generate(&self, kind: FileType) -> Result<MemoryBuffer<'static>> {
        with_diagnostics(self.machine.write_to_memory_buffer(&self.module, kind))
    }
}

pub(super) fn machine(key: MachineKey) -> Rc<TargetMachine> {
    MACHINES.with_borrow_mut(|machines| {
        Rc::clone(machines.entry(key).or_insert_with(|| Rc::new(new_machine(key))))
    })
}

fn new_machine(key: MachineKey) -> TargetMachine {
    let triple = TargetTriple::create(key.triple);
    let level = if key.optimise { OptimizationLevel::Default } else { OptimizationLevel::None };
    let (cpu, features) = (key.cpu, key.features);
    let machine = Target::from_triple(&triple).ok().and_then(|target| {
        target.create_target_machine(
            &triple,
            cpu,
            features,
            level,
            RelocMode::PIC,
            CodeModel::Default,
        )
    });
    machine.expect("LLVM was linked with the AMDGPU and x86 targets")
}

fn with_diagnostics<T>(result: std::result::Result<T, support::LLVMString>) -> Result<T> {
    match ERRORS.take().into_iter().next() {
        Some(error) => Err(BackendError::CodeGeneration(error)),
        None => result.map_err(|error| BackendError::CodeGeneration(error.to_string())),
    }
}

/// # Safety
///
/// `error` must be null, or an error that nothing has consumed.
pub(super) unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: this consumes the error, and its message is ours to free.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(BackendError::CodeGeneration(text))
    }
}
