//! `reproduce.sh`.

use crate::Finding;
use spvhunt_checker::{Settings, ToolCommand};

pub(crate) fn script(finding: &Finding) -> String {
    let settings = &finding.settings;
    let defaults = Settings::new(&settings.subject);
    let options = [
        ("subject", Some(settings.subject.clone())),
        ("variant", Some(finding.failure.variant.clone())),
        ("parent", finding.needs_parent.then(|| "parent.spv".to_owned())),
        ("inject", settings.fault.clone()),
        ("config", settings.config.as_ref().map(|path| path.display().to_string())),
        (
            "timeout",
            (settings.timeout != defaults.timeout)
                .then(|| settings.timeout.as_secs_f64().to_string()),
        ),
        (
            "memory",
            (settings.memory_mib != defaults.memory_mib).then(|| settings.memory_mib.to_string()),
        ),
    ];
    let options =
        options.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    let layer = settings.validation_layer.then(|| "--validation-layer".to_owned());
    // The first two arguments name the target, which only needs saying if the user chose it.
    let validator = settings.validator.arguments(&[]).into_iter();
    let validator = validator.skip(if settings.validator.target_env.is_some() { 0 } else { 2 });
    let check = ToolCommand::new(
        ["check", "reduced.spv"]
            .map(str::to_owned)
            .into_iter()
            .chain(options)
            .chain(layer)
            .chain(validator),
    );
    let writer =
        std::env::current_exe().map_or("spvhunt".to_owned(), |path| path.display().to_string());
    format!(
        r#"#!/bin/sh
# Exits 1 while the bug is there. Set SPVHUNT to choose the program; report.md has commands
# that need only the subject's own tools.
cd -- "$(dirname -- "$0")" || exit 2
# On other inputs than its own, the module could pass while the bug is still there.
for file in reduced.spv reduced.inputs.json{parent}; do
    if [ ! -f "$file" ]; then
        echo "reproduce.sh: $file is missing; take the finding's whole folder, or its archive" >&2
        exit 2
    fi
done
spvhunt={writer}
[ -x "$spvhunt" ] || spvhunt=spvhunt
exec "${{SPVHUNT:-$spvhunt}}" {check}
"#,
        parent = if finding.needs_parent { " parent.spv" } else { "" },
        writer = ToolCommand::new([writer]),
    )
}
