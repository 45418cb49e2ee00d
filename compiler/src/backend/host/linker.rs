//! Loads objects into this process, and unloads them, with LLVM's ORC.

use super::execute::Function;
use super::intrinsics::half_conversions;
use crate::backend::Result;
use crate::backend::llvm::check;
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::orc2::*;
use inkwell::memory_buffer::MemoryBuffer;
use std::cell::RefCell;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Making one takes longer than loading an object, so each thread keeps its own.
struct Linker(LLVMOrcLLJITRef);

thread_local! {
    static LINKER: RefCell<Option<Rc<Linker>>> = const { RefCell::new(None) };
}

impl Linker {
    fn of_this_thread() -> Result<Rc<Self>> {
        LINKER.with_borrow_mut(|linker| match linker {
            Some(linker) => Ok(Rc::clone(linker)),
            None => Ok(Rc::clone(linker.insert(Rc::new(Self::new()?)))),
        })
    }

    fn new() -> Result<Self> {
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the defaults, and the error is fresh.
        unsafe { check(LLVMOrcCreateLLJIT(&raw mut jit, null_mut())) }?;
        let linker = Self(jit);
        let mut symbols = half_conversions().map(|(name, address)| LLVMOrcCSymbolMapPair {
            // SAFETY: the JIT is live, and the name is terminated.
            Name: unsafe { LLVMOrcLLJITMangleAndIntern(jit, name.as_ptr()) },
            Sym: LLVMJITEvaluatedSymbol {
                Address: address.expose_provenance() as u64,
                Flags: LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 },
            },
        });
        // SAFETY: the unit takes over the names, and the library takes over the unit.
        unsafe {
            let unit = LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len());
            check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit))?;
        }
        Ok(linker)
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: all code that it loaded holds it, so is gone. A failure would only leak.
        let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// Names that no loaded code has.
pub(super) fn fresh_names(count: usize) -> Vec<String> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    (0..count).map(|_| format!("shader{}", NEXT.fetch_add(1, Ordering::Relaxed))).collect()
}

pub(super) struct LoadedCode {
    linker: Rc<Linker>,
    tracker: LLVMOrcResourceTrackerRef,
    functions: Vec<Function>,
}

impl LoadedCode {
    /// `names` are the object's shaders.
    pub(super) fn new(object: MemoryBuffer<'static>, names: &[String]) -> Result<Self> {
        let linker = Linker::of_this_thread()?;
        let jit = linker.0;
        // SAFETY: the JIT is live.
        let tracker =
            unsafe { LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit)) };
        let mut code = Self { linker, tracker, functions: Vec::new() };
        let object = ManuallyDrop::new(object);
        // SAFETY: the JIT takes over the buffer, even when it fails.
        unsafe { check(LLVMOrcLLJITAddObjectFileWithRT(jit, tracker, object.as_mut_ptr())) }?;
        for name in names {
            let (name, mut address) =
                (CString::new(name.as_str()).expect("a symbol has no NUL"), 0);
            // SAFETY: a lookup that succeeds gives a shader, and every shader has this type.
            code.functions.push(unsafe {
                check(LLVMOrcLLJITLookup(jit, &raw mut address, name.as_ptr()))?;
                let start = std::ptr::with_exposed_provenance::<()>(address as usize);
                std::mem::transmute::<*const (), Function>(start)
            });
        }
        Ok(code)
    }

    /// It may be called for as long as `self` lives.
    pub(super) fn function(&self, index: usize) -> Function {
        self.functions[index]
    }
}

impl Drop for LoadedCode {
    fn drop(&mut self) {
        // SAFETY: the tracker is ours, and none of its code is running. A failure would only leak.
        unsafe {
            let _ = check(LLVMOrcResourceTrackerRemove(self.tracker));
            LLVMOrcReleaseResourceTracker(self.tracker);
            let session = LLVMOrcLLJITGetExecutionSession(self.linker.0);
            LLVMOrcSymbolStringPoolClearDeadEntries(LLVMOrcExecutionSessionGetSymbolStringPool(
                session,
            ));
        }
    }
}
