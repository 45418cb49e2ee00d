//! The C interface of SPIRV-Tools (`libspirv.h`).

use super::{SPIRV_TOOLS_VERSION, ToolError, ValidatorOptions};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{ptr, slice};

type Handle = *mut c_void;

#[repr(C)]
struct Array<T> {
    start: *const T,
    length: usize,
}

#[repr(C)]
struct Diagnostic {
    line: usize,
    column: usize,
    index: usize,
    error: *const c_char,
    is_text_source: bool,
}

const INDENT: u32 = 1 << 3;
const FRIENDLY_NAMES: u32 = 1 << 6;

unsafe extern "C" {
    fn spvParseTargetEnv(name: *const c_char, env: &mut c_int) -> bool;
    fn spvContextCreate(env: c_int) -> Handle;
    fn spvContextDestroy(context: Handle);
    fn spvTextToBinary(
        context: Handle,
        text: *const u8,
        length: usize,
        binary: &mut *mut Array<u32>,
        diagnostic: &mut *mut Diagnostic,
    ) -> c_int;
    fn spvBinaryToText(
        context: Handle,
        words: *const u32,
        length: usize,
        options: u32,
        text: &mut *mut Array<u8>,
        diagnostic: &mut *mut Diagnostic,
    ) -> c_int;
    fn spvValidateWithOptions(
        context: Handle,
        options: Handle,
        binary: &Array<u32>,
        diagnostic: &mut *mut Diagnostic,
    ) -> c_int;
    fn spvBinaryDestroy(binary: *mut Array<u32>);
    fn spvTextDestroy(text: *mut Array<u8>);
    fn spvDiagnosticDestroy(diagnostic: *mut Diagnostic);
    fn spvValidatorOptionsCreate() -> Handle;
    fn spvValidatorOptionsDestroy(options: Handle);
    fn spvValidatorOptionsSetFriendlyNames(options: Handle, on: bool);
}

/// One of spirv-val's flags and the function that sets it.
pub(super) struct Flag {
    pub(super) name: &'static str,
    pub(super) on: bool,
    set: unsafe extern "C" fn(Handle, bool),
}

macro_rules! flags {
    ($($field:ident $name:literal $setter:ident,)*) => {
        unsafe extern "C" { $(fn $setter(options: Handle, on: bool);)* }

        pub(super) fn flags(options: &ValidatorOptions) -> Vec<Flag> {
            vec![$(Flag { name: $name, on: options.$field, set: $setter }),*]
        }
    };
}

flags! {
    relax_block_layout "--relax-block-layout" spvValidatorOptionsSetRelaxBlockLayout,
    uniform_buffer_standard_layout "--uniform-buffer-standard-layout"
        spvValidatorOptionsSetUniformBufferStandardLayout,
    scalar_block_layout "--scalar-block-layout" spvValidatorOptionsSetScalarBlockLayout,
    workgroup_scalar_block_layout "--workgroup-scalar-block-layout"
        spvValidatorOptionsSetWorkgroupScalarBlockLayout,
    skip_block_layout "--skip-block-layout" spvValidatorOptionsSetSkipBlockLayout,
    relax_logical_pointer "--relax-logical-pointer" spvValidatorOptionsSetRelaxLogicalPointer,
    relax_struct_store "--relax-struct-store" spvValidatorOptionsSetRelaxStoreStruct,
    allow_localsizeid "--allow-localsizeid" spvValidatorOptionsSetAllowLocalSizeId,
    before_hlsl_legalization "--before-hlsl-legalization"
        spvValidatorOptionsSetBeforeHlslLegalization,
}

pub(super) struct Context {
    target_env: String,
    handle: Handle,
}

thread_local! {
    static CONTEXTS: RefCell<Vec<Context>> = const { RefCell::new(Vec::new()) };
}

/// Lends this thread's context for `target_env`.
pub(super) fn with_context<T>(
    target_env: &str,
    work: impl FnOnce(&Context) -> Result<T, ToolError>,
) -> Result<T, ToolError> {
    CONTEXTS.with_borrow_mut(|contexts| {
        if let Some(context) = contexts.iter().find(|context| context.target_env == target_env) {
            return work(context);
        }
        let context = Context::new(target_env).ok_or_else(|| ToolError {
            line: None,
            message: format!("SPIRV-Tools has no target environment {target_env:?}"),
        })?;
        let result = work(&context);
        contexts.push(context);
        result
    })
}

impl Context {
    fn new(target_env: &str) -> Option<Self> {
        let name = CString::new(target_env).ok()?;
        let mut env = 0;
        // SAFETY: `name` is a C string, and `env` is used only once the library has set it.
        let handle =
            unsafe { spvParseTargetEnv(name.as_ptr(), &mut env).then(|| spvContextCreate(env))? };
        (!handle.is_null()).then(|| Self { target_env: target_env.to_owned(), handle })
    }

    pub(super) fn assemble(&self, text: &str) -> Result<Vec<u32>, ToolError> {
        let mut binary = ptr::null_mut();
        // SAFETY: the text is passed with its length. Success sets `binary`, which is copied
        // before it is freed.
        unsafe {
            diagnose(|to| {
                spvTextToBinary(self.handle, text.as_ptr(), text.len(), &mut binary, to)
            })?;
            let words = slice::from_raw_parts((*binary).start, (*binary).length).to_vec();
            spvBinaryDestroy(binary);
            Ok(words)
        }
    }

    pub(super) fn disassemble(&self, words: &[u32]) -> Result<String, ToolError> {
        let mut text = ptr::null_mut();
        let options = INDENT | FRIENDLY_NAMES;
        // SAFETY: the words are passed with their length. Success sets `text`, which is copied
        // before it is freed.
        unsafe {
            diagnose(|to| {
                spvBinaryToText(self.handle, words.as_ptr(), words.len(), options, &mut text, to)
            })?;
            let bytes = slice::from_raw_parts((*text).start, (*text).length);
            let copy = String::from_utf8_lossy(bytes).into_owned();
            spvTextDestroy(text);
            Ok(copy)
        }
    }

    pub(super) fn validate(&self, words: &[u32], with: &ValidatorOptions) -> Result<(), ToolError> {
        let binary = Array { start: words.as_ptr(), length: words.len() };
        // SAFETY: `options` is live from its creation to the last call, and `binary` borrows
        // `words`.
        unsafe {
            let options = spvValidatorOptionsCreate();
            // Naming every id costs time on valid modules, and puts users' names in signatures.
            spvValidatorOptionsSetFriendlyNames(options, false);
            for flag in flags(with).into_iter().filter(|flag| flag.on) {
                (flag.set)(options, true);
            }
            let result = diagnose(|to| spvValidateWithOptions(self.handle, options, &binary, to));
            spvValidatorOptionsDestroy(options);
            result
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the handle came from spvContextCreate and is freed only here.
        unsafe { spvContextDestroy(self.handle) }
    }
}

/// Turns a call's status and diagnostic into a result.
///
/// # Safety
/// `call` must leave the pointer null or set it to a diagnostic from SPIRV-Tools.
unsafe fn diagnose(call: impl FnOnce(&mut *mut Diagnostic) -> c_int) -> Result<(), ToolError> {
    let mut raw = ptr::null_mut();
    let status = call(&mut raw);
    // SAFETY: by the contract above `raw` is null or live, and its text is a C string.
    let error = unsafe {
        let error = raw.as_ref().map(|diagnostic| ToolError {
            line: diagnostic.is_text_source.then_some(diagnostic.line + 1),
            message: CStr::from_ptr(diagnostic.error).to_string_lossy().trim().to_owned(),
        });
        spvDiagnosticDestroy(raw);
        error
    };
    match status {
        0 => Ok(()),
        _ => {
            let error =
                error.unwrap_or(ToolError { line: None, message: format!("error {status}") });
            Err(error.with_advice(SPIRV_TOOLS_VERSION))
        }
    }
}
