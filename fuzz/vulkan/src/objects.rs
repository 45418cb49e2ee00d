//! The Vulkan objects of one case, all destroyed when it ends.
//!
//! The callers vouch for the create infos, which they build from a checked plan.

use super::{Device, Failure, Result, formats};
use ash::vk;
use std::cell::RefCell;
use std::marker::PhantomData;

pub(super) type Destructors = Vec<Box<dyn FnOnce(&ash::Device)>>;

pub(super) struct Objects<'d> {
    pub device: &'d Device,
    destructors: RefCell<Destructors>,
}

/// A buffer that the host sees, for as long as its `Objects` last.
#[derive(Clone, Copy)]
pub(super) struct HostBuffer<'o> {
    pub raw: vk::Buffer,
    pub whole: vk::DescriptorBufferInfo,
    mapped: *mut u8,
    size: usize,
    objects: PhantomData<&'o ()>,
}

macro_rules! makers {
    ($($name:ident($info:ident) -> $handle:ident by $create:ident, $destroy:ident;)*) => {$(
        pub(super) fn $name(&self, info: &vk::$info) -> Result<vk::$handle> {
            // SAFETY: the caller vouches for `info`.
            let handle = unsafe { self.device.raw.$create(info, None) }?;
            // SAFETY: destructors run once, newest first, when the device is idle.
            self.defer(move |device| unsafe { device.$destroy(handle, None) });
            Ok(handle)
        }
    )*};
}

impl<'d> Objects<'d> {
    pub(super) fn new(device: &'d Device) -> Self {
        Self { device, destructors: RefCell::default() }
    }

    /// Lets the objects outlast the borrow of their device, until [`Objects::resume`].
    pub(super) fn into_destructors(self) -> Destructors {
        self.destructors.take()
    }

    pub(super) fn resume(device: &'d Device, destructors: Destructors) -> Self {
        Self { device, destructors: RefCell::new(destructors) }
    }

    fn defer(&self, destructor: impl FnOnce(&ash::Device) + 'static) {
        self.destructors.borrow_mut().push(Box::new(destructor));
    }

    makers! {
        buffer_view(BufferViewCreateInfo) -> BufferView by create_buffer_view, destroy_buffer_view;
        command_pool(CommandPoolCreateInfo) -> CommandPool
            by create_command_pool, destroy_command_pool;
        descriptor_pool(DescriptorPoolCreateInfo) -> DescriptorPool
            by create_descriptor_pool, destroy_descriptor_pool;
        fence(FenceCreateInfo) -> Fence by create_fence, destroy_fence;
        framebuffer(FramebufferCreateInfo) -> Framebuffer by create_framebuffer, destroy_framebuffer;
        image_view(ImageViewCreateInfo) -> ImageView by create_image_view, destroy_image_view;
        memory(MemoryAllocateInfo) -> DeviceMemory by allocate_memory, free_memory;
        pipeline_layout(PipelineLayoutCreateInfo) -> PipelineLayout
            by create_pipeline_layout, destroy_pipeline_layout;
        render_pass(RenderPassCreateInfo) -> RenderPass by create_render_pass, destroy_render_pass;
        sampler(SamplerCreateInfo) -> Sampler by create_sampler, destroy_sampler;
        set_layout(DescriptorSetLayoutCreateInfo) -> DescriptorSetLayout
            by create_descriptor_set_layout, destroy_descriptor_set_layout;
        shader_module(ShaderModuleCreateInfo) -> ShaderModule
            by create_shader_module, destroy_shader_module;
        unbound_buffer(BufferCreateInfo) -> Buffer by create_buffer, destroy_buffer;
        unbound_image(ImageCreateInfo) -> Image by create_image, destroy_image;
    }

    /// Takes charge of the one pipeline that a call created.
    pub(super) fn pipeline(
        &self,
        created: std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<vk::Pipeline> {
        let pipeline = created.map_err(|(_, error)| self.refusal(error))?[0];
        // SAFETY: destructors run once, newest first, when the device is idle.
        self.defer(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
        Ok(pipeline)
    }

    fn refusal(&self, error: vk::Result) -> Failure {
        match (error, self.device.messages.take_from_driver()) {
            (vk::Result::ERROR_DEVICE_LOST, _) => Failure::Lost,
            (_, Some(message)) => Failure::Rejected(format!("{error:?}: {message}")),
            (_, None) => Failure::Rejected(format!("creating the pipeline gives {error:?}")),
        }
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        is_addressed: bool,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.device.memory.memory_types_as_slice());
        let suitable = types.find(|(index, memory)| {
            needs.memory_type_bits >> index & 1 == 1 && memory.property_flags.contains(properties)
        });
        let (index, _) = suitable.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        self.memory(&if is_addressed { info.push_next(&mut flags) } else { info })
    }

    /// `contents` must not be empty.
    pub(super) fn buffer(
        &self,
        contents: &[u8],
        usage: vk::BufferUsageFlags,
    ) -> Result<HostBuffer<'_>> {
        use vk::MemoryPropertyFlags as Memory;
        let (device, size) = (&self.device.raw, contents.len());
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let raw = self.unbound_buffer(&info)?;
        let is_addressed = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        // SAFETY: the memory is new, suits the buffer and is at least `size` bytes long.
        unsafe {
            let needs = device.get_buffer_memory_requirements(raw);
            let memory =
                self.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT, is_addressed)?;
            device.bind_buffer_memory(raw, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            std::ptr::copy_nonoverlapping(contents.as_ptr(), mapped, size);
            let whole = vk::DescriptorBufferInfo::default().buffer(raw).range(vk::WHOLE_SIZE);
            Ok(HostBuffer { raw, whole, mapped, size, objects: PhantomData })
        }
    }

    pub(super) fn image(&self, info: &vk::ImageCreateInfo) -> Result<vk::Image> {
        let image = self.unbound_image(info)?;
        // SAFETY: the memory is new and suits the image.
        unsafe {
            let needs = self.device.raw.get_image_memory_requirements(image);
            self.device.raw.bind_image_memory(
                image,
                self.allocate(needs, Default::default(), false)?,
                0,
            )?;
        }
        Ok(image)
    }

    /// A view of every level and layer.
    pub(super) fn view(
        &self,
        image: vk::Image,
        view_type: vk::ImageViewType,
        format: vk::Format,
    ) -> Result<vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default().image(image).view_type(view_type);
        self.image_view(&info.format(format).subresource_range(whole_image(format)))
    }
}

pub(super) fn whole_image(format: vk::Format) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(formats::aspect(format))
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy(&self.device.raw));
    }
}

impl HostBuffer<'_> {
    /// The device must be idle.
    pub(super) fn write(&self, at: usize, bytes: &[u8]) {
        // SAFETY: as in `read`, and nothing else refers to the mapping meanwhile.
        let all = unsafe { std::slice::from_raw_parts_mut(self.mapped, self.size) };
        all[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The device must be idle.
    pub(super) fn read(&self) -> Vec<u8> {
        // SAFETY: the mapping is `size` bytes long and lasts as long as the borrowed `Objects`.
        unsafe { std::slice::from_raw_parts(self.mapped, self.size) }.to_vec()
    }
}

pub(super) fn allocate_sets(
    objects: &Objects,
    layouts: &[vk::DescriptorSetLayout],
    sizes: &[(vk::DescriptorType, u32)],
) -> Result<Vec<vk::DescriptorSet>> {
    let size = |&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count };
    let sizes = Vec::from_iter(sizes.iter().map(size));
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32);
    let pool = objects.descriptor_pool(&info.pool_sizes(&sizes))?;
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
    // SAFETY: the pool is new, and frees the sets when it is destroyed.
    Ok(unsafe { objects.device.raw.allocate_descriptor_sets(&info) }?)
}
