//! The version of the naga that was compiled in, which naga does not export.

use naga::back::msl;
use std::fmt;
use std::panic::Location;
use std::path::Path;

/// The lock file's version, unless the build was told another or did not follow that file.
pub(super) fn version() -> String {
    describe(option_env!("SPVHUNT_NAGA_VERSION"), env!("NAGA_VERSION"), source_file())
}

fn describe(told: Option<&str>, locked: &str, source_file: &str) -> String {
    let folder = source_file.rsplit_once("/src/").map_or("", |(folder, _)| folder);
    let name = Path::new(folder).file_name().and_then(|name| name.to_str());
    // Cargo unpacks a release in a folder that is named after it.
    match name.and_then(|name| name.strip_prefix("naga-")).filter(|_| folder.contains("/registry/"))
    {
        Some(release) => release.to_owned(),
        None => told.map_or_else(|| format!("{locked} ({folder})"), str::to_owned),
    }
}

/// One of naga's files, by its path at compile time: the one that calls an output which we give it.
fn source_file() -> &'static str {
    struct Caller(&'static str);
    impl fmt::Write for Caller {
        fn write_str(&mut self, _: &str) -> fmt::Result {
            Ok(())
        }

        #[track_caller]
        fn write_fmt(&mut self, _: fmt::Arguments) -> fmt::Result {
            self.0 = Location::caller().file();
            Ok(())
        }
    }
    let module = naga::Module::default();
    let mut writer = msl::Writer::new(Caller(""));
    if let Ok(info) = super::read::validate(&module, Default::default()) {
        // It has written its header before anything can fail.
        let _ = writer.write(&module, &info, &Default::default(), &Default::default());
    }
    writer.finish().0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_outranks_the_lock_file() {
        assert!(source_file().contains("/src/back/msl/"), "{}", source_file());
        let release = "/cargo/registry/src/index/naga-31.0.7/src/back/msl/writer.rs";
        assert_eq!(describe(Some("30.0.0"), "31.0.1", release), "31.0.7");
        let checkout = "/src/wgpu/naga/src/back/msl/writer.rs";
        assert_eq!(describe(None, "31.0.1", checkout), "31.0.1 (/src/wgpu/naga)");
        assert_eq!(describe(Some("31.0.0 (abc)"), "31.0.1", checkout), "31.0.0 (abc)");
    }
}
