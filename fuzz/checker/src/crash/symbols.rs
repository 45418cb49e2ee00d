//! Function names for the frames of a crash, from a library's symbols or its debug file.
//!
//! The C library's backtrace names only what a library exports, which in a driver is next to nothing.

use object::{Object, ObjectSymbol, ReadCache, SymbolKind};
use regex_lite::{Captures, Regex};
use std::borrow::Cow;
use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The log with `library(name+offset)` for each `library(+offset)` whose name can be had.
pub(super) fn with_names(log: &str) -> Cow<'_, str> {
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(/.*)\(\+0x([0-9a-f]+)\)( ?\[0x\w+\])$").expect("a constant pattern")
    });
    UNNAMED.replace_all(log, |frame: &Captures| {
        let address = u64::from_str_radix(&frame[2], 16).ok();
        match address.and_then(|address| look_up(Path::new(&frame[1]), address)) {
            Some((name, offset)) => format!("{}({name}+{offset:#x}){}", &frame[1], &frame[3]),
            None => frame[0].to_owned(),
        }
    })
}

/// The function that holds an address of a library, and the offset in it.
fn look_up(library: &Path, address: u64) -> Option<(String, u64)> {
    let in_file = |path: &Path| {
        let bytes = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&bytes).ok()?;
        // A call that never returns leaves the address just past its function.
        let holds = |start, size| (start..=start + size).contains(&address);
        let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let function =
            functions.filter(|f| holds(f.address(), f.size())).min_by_key(|f| f.address());
        let found = function.and_then(|f| Some((f.name().ok()?.to_owned(), address - f.address())));
        Some((found, file.build_id().ok().flatten().map(hex::encode)))
    };
    match in_file(library)? {
        (None, Some(id)) => debug_files(library, &id).iter().find_map(|path| in_file(path)?.0),
        (found, _) => found,
    }
}

/// Where a debug package puts the file, on the system or in a root, and where debuginfod does.
fn debug_files(library: &Path, build_id: &str) -> Vec<PathBuf> {
    let (first, rest) = build_id.split_at(build_id.len().min(2));
    let packaged = format!("usr/lib/debug/.build-id/{first}/{rest}.debug");
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let fetched = cache.map(|cache| cache.join(format!("debuginfod_client/{build_id}/debuginfo")));
    library.ancestors().skip(1).map(|root| root.join(&packaged)).chain(fetched).collect()
}

/// A function's name as its source has it, without parameters or the marks of an optimiser's clone.
pub(super) fn readable(symbol: &str) -> String {
    static CLONE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\.(?:cold|constprop|isra|llvm|lto_priv|part)\b.*").expect("a constant pattern")
    });
    let symbol = CLONE.replace(symbol, "");
    // Rust's older mangling is C++'s with a hash at the end.
    let rust = rustc_demangle::try_demangle(&symbol).map(|name| format!("{name:#}"));
    let cpp = || {
        let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        cpp_demangle::Symbol::new(&*symbol).ok()?.demangle(&options).ok()
    };
    rust.ok().or_else(cpp).unwrap_or_else(|| symbol.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn a_static_function_is_named_by_its_library_or_its_debug_file() {
        let root = tempfile::Builder::new().prefix("a root ").tempdir().unwrap();
        let shell = |script: &str| {
            let ran = Command::new("sh").args(["-ec", script]).current_dir(&root).output().unwrap();
            assert!(ran.status.success(), "{ran:?}");
            String::from_utf8(ran.stdout).unwrap()
        };
        let start = shell(
            "echo 'static int lower_it(int *p) { return *p; } int go(int *p) { return lower_it(p); }' |
                cc -xc - -shared -fPIC -Wl,--build-id=0xabcdef -o libdriver.so
            nm libdriver.so | sed -n 's/ t lower_it//p'",
        );
        let address = u64::from_str_radix(start.trim(), 16).unwrap() + 4;
        let frame =
            |place: &str| format!("{}/libdriver.so({place})[0x7f]\n", root.path().display());
        let (bare, named) = (frame(&format!("+{address:#x}")), frame("lower_it+0x4"));
        assert_eq!(with_names(&bare), named);
        shell("objcopy --only-keep-debug libdriver.so cdef.debug; strip libdriver.so");
        assert_eq!(with_names(&bare), bare);
        shell("mkdir -p usr/lib/debug/.build-id/ab; mv cdef.debug usr/lib/debug/.build-id/ab");
        assert_eq!(with_names(&bare), named);
    }

    #[test]
    fn names_are_the_same_in_every_build() {
        assert_eq!(readable("nir_opt_if.part.0.cold"), "nir_opt_if");
        assert_eq!(readable("_ZN3aco5spillEPNS_7ProgramE.isra.0"), "aco::spill");
        assert_eq!(
            readable("_ZN6nak_rs8legalize3run17h0123456789abcdefE"),
            "nak_rs::legalize::run"
        );
    }
}
