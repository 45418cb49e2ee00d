//! The table of drivers.

use spvhunt_vulkan::DriverId;

pub(super) struct Family {
    pub(super) kind: &'static str,
    pub(super) manifest_prefix: Option<&'static str>,
    pub(super) driver: Option<DriverId>,
    /// A flag that RADV_DEBUG must have.
    pub(super) radv_debug: Option<&'static str>,
}

const RADV: Family = Family {
    kind: "radv",
    manifest_prefix: Some("radeon_icd"),
    driver: Some(DriverId::MESA_RADV),
    radv_debug: None,
};
pub(super) const FAMILIES: [Family; 4] = [
    Family {
        kind: "lavapipe",
        manifest_prefix: Some("lvp_icd"),
        driver: Some(DriverId::MESA_LLVMPIPE),
        radv_debug: None,
    },
    Family { kind: "vulkan", manifest_prefix: None, driver: None, radv_debug: None },
    RADV,
    Family { kind: "radv-llvm", radv_debug: Some("llvm"), ..RADV },
];
