//! The drivers that are built-in subjects, and the chips that each can compile for.

use spvhunt_vulkan::DriverId;

pub(super) struct Family {
    pub(super) kind: &'static str,
    /// Starts the name of its manifest.
    pub(super) manifest_prefix: Option<&'static str>,
    pub(super) driver: Option<DriverId>,
    /// The no-op DRM shim behind which it starts with no GPU.
    pub(super) shim: Option<&'static str>,
    pub(super) chips: Chips,
    /// Turns on the validators that a release build has.
    pub(super) validators: Option<(&'static str, &'static str)>,
    /// A flag that RADV_DEBUG must have.
    pub(super) radv_debug: Option<&'static str>,
}

impl Family {
    pub(super) fn is_radv(&self) -> bool {
        self.driver == Some(DriverId::MESA_RADV)
    }
}

/// How a driver is told which chip to compile for.
#[derive(Clone, Copy)]
pub(super) struct Chips {
    pub(super) variable: Option<&'static str>,
    /// One of each generation that compiles differently. A campaign gives the first every case.
    pub(super) defaults: &'static [&'static str],
}

const VULKAN: Family = Family {
    kind: "vulkan",
    manifest_prefix: None,
    driver: None,
    shim: None,
    chips: Chips { variable: None, defaults: &[] },
    validators: None,
    radv_debug: None,
};
const RADV: Family = Family {
    kind: "radv",
    manifest_prefix: Some("radeon"),
    driver: Some(DriverId::MESA_RADV),
    shim: Some("libamdgpu_noop_drm_shim.so"),
    chips: Chips {
        variable: Some("AMDGPU_GPU_ID"),
        defaults: &["navi21", "navi31", "gfx1201", "vega10", "polaris10", "pitcairn"],
    },
    validators: Some(("ACO_DEBUG", "validateir,validatera,validateopt,validate-livevars")),
    ..VULKAN
};
pub(super) const FAMILIES: [Family; 7] = [
    VULKAN,
    RADV,
    Family {
        kind: "radv-llvm",
        validators: Some(("RADV_DEBUG", "checkir")),
        radv_debug: Some("llvm"),
        ..RADV
    },
    Family {
        kind: "lavapipe",
        manifest_prefix: Some("lvp"),
        driver: Some(DriverId::MESA_LLVMPIPE),
        ..VULKAN
    },
    Family {
        kind: "nvk",
        manifest_prefix: Some("nouveau"),
        driver: Some(DriverId::MESA_NVK),
        shim: Some("libnouveau_noop_drm_shim.so"),
        // Ada, Blackwell, Turing, Volta, Maxwell and Kepler.
        chips: Chips {
            variable: Some("NOUVEAU_CHIPSET"),
            defaults: &["192", "1b2", "162", "140", "120", "f0"],
        },
        ..VULKAN
    },
    Family {
        kind: "turnip",
        manifest_prefix: Some("freedreno"),
        driver: Some(DriverId::MESA_TURNIP),
        shim: Some("libfreedreno_noop_drm_shim.so"),
        chips: Chips { variable: Some("FD_GPU_ID"), defaults: &["750", "830", "660", "630"] },
        ..VULKAN
    },
    Family {
        kind: "honeykrisp",
        manifest_prefix: Some("asahi"),
        // Later than ash's headers.
        driver: Some(DriverId::from_raw(26)),
        shim: Some("libasahi_noop_drm_shim.so"),
        chips: Chips { variable: None, defaults: &["m1"] },
        ..VULKAN
    },
];

pub(super) const FORCE_FAMILY: &str = "RADV_FORCE_FAMILY";
/// A RADV that reads this variable has a null device of its own, and needs no shim.
pub(super) const NULL_DEVICE: Chips = Chips {
    variable: Some(FORCE_FAMILY),
    defaults: &["navi21", "gfx1100", "vega10", "polaris10", "tahiti"],
};

/// LLVM's name for an AMD chip, then the null device's, then the shim's for it or its generation.
const AMD_NAMES: [[&str; 3]; 15] = [
    ["gfx600", "tahiti", "pitcairn"],
    ["gfx601", "pitcairn", "pitcairn"],
    ["gfx700", "kaveri", "bonaire"],
    ["gfx701", "hawaii", "bonaire"],
    ["gfx704", "bonaire", "bonaire"],
    ["gfx803", "polaris10", "polaris10"],
    ["gfx900", "vega10", "vega10"],
    ["gfx906", "vega20", "vega20"],
    ["gfx1010", "navi10", "navi10"],
    ["gfx1030", "navi21", "navi21"],
    ["gfx1100", "navi31", "navi31"],
    ["gfx1102", "navi33", "navi33"],
    ["gfx1103", "gfx1103", "phoenix"],
    ["gfx1150", "gfx1150", "strix1"],
    ["gfx1200", "gfx1200", "gfx1201"],
];

/// Whose names for AMD's chips a driver goes by.
#[derive(Clone, Copy)]
pub(super) enum AmdNames {
    Shim,
    NullDevice,
    /// A release from before RDNA 3 was sold has only LLVM's names for it.
    EarlyNullDevice,
}

impl AmdNames {
    pub(super) fn translate(self, chip: &str) -> &str {
        let Some(&[llvm, null, shim]) = AMD_NAMES.iter().find(|row| row[..2].contains(&chip))
        else {
            return chip;
        };
        match self {
            Self::Shim => shim,
            Self::EarlyNullDevice if null.starts_with("navi3") => llvm,
            _ => null,
        }
    }
}
