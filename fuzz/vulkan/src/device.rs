//! Loading Vulkan and opening a device.

use super::abilities::{self, Abilities};
use super::compiled::Compiled;
use super::messages::Messages;
use super::requirements::{FORMAT_FLAGS_2, device_extensions};
use ash::vk::{self, FormatFeatureFlags2 as Support};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Which device to open, among those of the drivers that the environment names.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct DeviceChoice<'a> {
    pub driver: Option<vk::DriverId>,
    /// Part of the device's name.
    pub name: Option<&'a str>,
    pub validation: bool,
    /// Draws will be compiled but never run, so a compute queue serves if there is one.
    pub only_dispatches: bool,
}

/// An open device. It is never closed: it lasts as long as its worker, and closing a device that
/// hangs would hang too.
pub struct Device {
    /// Keeps the loader in memory.
    _loader: ash::Entry,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub(super) raw: ash::Device,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) abilities: Abilities,
    pub(super) messages: &'static Messages,
    pub(super) is_cpu: bool,
    pub(super) compiled: RefCell<Option<Compiled>>,
    pub(super) driver_seconds: Cell<f64>,
    /// The driver's release, such as `Mesa 22.3.6 (LLVM 15.0.6)`.
    pub version: String,
    pub name: String,
}

struct Candidate {
    physical: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    name: String,
    driver: vk::DriverId,
    version: String,
}

impl Device {
    pub fn open(choice: DeviceChoice) -> Result<Self, String> {
        // SAFETY: the library is the system's Vulkan loader, and `Device` keeps it loaded.
        let loader = unsafe { ash::Entry::load() }
            .map_err(|error| format!("cannot load the Vulkan loader: {error}"))?;
        let layer_version = choice.validation.then(|| validation_layer(&loader)).transpose()?;
        let messages = Box::leak(Box::default());
        let instance = create_instance(&loader, choice.validation, messages)
            .map_err(|error| format!("no Vulkan driver starts: {error:?}"))?;
        let Candidate { physical, properties, name, version, .. } = choose(&instance, choice)?;
        // SAFETY: `physical` belongs to `instance`.
        let (families, memory) = unsafe {
            (
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        let family_with = |flags| families.iter().position(|f| f.queue_flags.contains(flags));
        let drawing = family_with(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
        let kinds = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let computing =
            families.iter().position(|f| f.queue_flags & kinds == vk::QueueFlags::COMPUTE);
        let queue_family = computing.filter(|_| choice.only_dispatches).or(drawing).or(computing);
        let queue_family = queue_family.ok_or(format!("{name} has no compute queue"))? as u32;
        let (raw, mut abilities) = abilities::create_device(
            &instance,
            physical,
            queue_family,
            layer_version,
            device_extensions(),
        )
        .map_err(|error| format!("{name} does not start: {error:?}"))?;
        abilities.add_if(drawing.is_some(), "graphics_queue");
        messages.check().map_err(|misuse| format!("{name} does not start: {misuse:?}"))?;
        Ok(Self {
            _loader: loader,
            instance,
            physical,
            raw,
            queue_family,
            memory,
            abilities,
            messages,
            is_cpu: properties.device_type == vk::PhysicalDeviceType::CPU,
            compiled: RefCell::default(),
            driver_seconds: Cell::default(),
            version,
            name,
        })
    }

    /// `buffer` must have been made for this use, and have its memory.
    pub(super) fn address_of(&self, buffer: vk::Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // SAFETY: the plan has asked for the feature, which comes with one of these two.
        unsafe {
            match self.abilities.has("1.2") {
                true => self.raw.get_buffer_device_address(&info),
                false => ash::khr::buffer_device_address::Device::new(&self.instance, &self.raw)
                    .get_buffer_device_address(&info),
            }
        }
    }

    pub(super) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: any core format may be asked about.
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format) }
    }

    /// What shaders may do with a storage image, or a storage texel buffer, of this format.
    pub(super) fn storage_support(&self, format: vk::Format, is_buffer: bool) -> Support {
        let pick = |buffer, image| if is_buffer { buffer } else { image };
        if self.abilities.has(FORMAT_FLAGS_2) {
            let mut own = vk::FormatProperties3::default();
            let mut query = vk::FormatProperties2::default().push_next(&mut own);
            let (instance, physical) = (&self.instance, self.physical);
            // SAFETY: the device has the version or extension that defines the structure.
            unsafe {
                instance.get_physical_device_format_properties2(physical, format, &mut query)
            };
            return pick(own.buffer_features, own.optimal_tiling_features);
        }
        // Here the device's features speak for all formats, and the plan has checked those.
        let widen = |flags: vk::FormatFeatureFlags| Support::from_raw(flags.as_raw().into());
        let own = self.format_properties(format);
        pick(widen(own.buffer_features), widen(own.optimal_tiling_features))
            | Support::STORAGE_READ_WITHOUT_FORMAT
            | Support::STORAGE_WRITE_WITHOUT_FORMAT
    }

    /// `None` if the device has no such images.
    pub(super) fn image_limits(
        &self,
        info: &vk::ImageCreateInfo,
    ) -> Option<vk::ImageFormatProperties> {
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *info;
        // SAFETY: a query, whose usage is never empty.
        let limits = unsafe {
            self.instance.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        };
        limits.ok()
    }
}

/// The Vulkan release that the validation layer knows.
fn validation_layer(loader: &ash::Entry) -> Result<u32, String> {
    // SAFETY: the call has no preconditions.
    let layers = unsafe { loader.enumerate_instance_layer_properties() };
    let layers = layers.map_err(|error| format!("cannot list the Vulkan layers: {error:?}"))?;
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
    let missing = "the validation layer is missing (Debian: vulkan-validationlayers)";
    Ok(layer.ok_or(missing)?.spec_version)
}

fn create_instance(
    loader: &ash::Entry,
    validation: bool,
    messages: &'static Messages,
) -> Result<ash::Instance, vk::Result> {
    let application =
        vk::ApplicationInfo::default().application_name(c"spvhunt").api_version(abilities::NEWEST);
    let layers = Vec::from_iter(validation.then_some(VALIDATION_LAYER.as_ptr()));
    // The loader itself provides this one.
    let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    // SAFETY: `info` points at locals that outlive the call, and `messages` is static.
    unsafe {
        let instance = loader.create_instance(&info, None)?;
        ash::ext::debug_utils::Instance::new(loader, &instance)
            .create_debug_utils_messenger(&messages.messenger_info(), None)?;
        Ok(instance)
    }
}

fn choose(instance: &ash::Instance, choice: DeviceChoice) -> Result<Candidate, String> {
    use vk::PhysicalDeviceType as Kind;
    // SAFETY: `instance` is live.
    let physicals = unsafe { instance.enumerate_physical_devices() };
    let physicals = physicals.map_err(|error| format!("the driver lists no device: {error:?}"))?;
    let candidates: Vec<_> = physicals.into_iter().map(|p| describe(instance, p)).collect();
    let names: Vec<_> = candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let fits = |candidate: &Candidate| {
        candidate.properties.api_version >= vk::API_VERSION_1_1
            && choice.driver.is_none_or(|driver| driver == candidate.driver)
            && choice.name.is_none_or(|part| candidate.name.contains(part))
    };
    let rank = |candidate: &Candidate| match candidate.properties.device_type {
        Kind::DISCRETE_GPU => 0,
        Kind::CPU => 2,
        _ => 1,
    };
    candidates.into_iter().filter(fits).min_by_key(rank).ok_or_else(|| match names.is_empty() {
        true => "the driver offers no device".to_owned(),
        false => format!("no Vulkan 1.1 device of this subject is among: {}", names.join(", ")),
    })
}

fn describe(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Candidate {
    // SAFETY: `physical` belongs to `instance`.
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    if properties.api_version >= vk::API_VERSION_1_1 {
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: as above; a driver skips a structure that it does not know.
        unsafe { instance.get_physical_device_properties2(physical, &mut query) };
    }
    let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
    let version = match text(driver.driver_info_as_c_str()) {
        info if info.is_empty() => format!("driver {:#x}", properties.driver_version),
        info => info,
    };
    let name = text(properties.device_name_as_c_str());
    Candidate { physical, properties, name, driver: driver.driver_id, version }
}
