//! A command buffer that is recording.

use super::Result;
use super::objects::{Objects, whole_image};
use ash::vk;
use std::time::Duration;

const ALL_COMMANDS: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;
const ANY_ACCESS: vk::AccessFlags = vk::AccessFlags::from_raw(
    vk::AccessFlags::MEMORY_READ.as_raw() | vk::AccessFlags::MEMORY_WRITE.as_raw(),
);

pub(super) struct Commands<'o> {
    pub objects: &'o Objects<'o>,
    pub raw: vk::CommandBuffer,
}

impl<'o> Commands<'o> {
    pub(super) fn begin(objects: &'o Objects<'o>) -> Result<Self> {
        let device = objects.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(objects.command_pool(&info)?)
            .command_buffer_count(1);
        // SAFETY: the pool is new, and frees the buffer when it is destroyed.
        unsafe {
            let raw = device.raw.allocate_command_buffers(&info)?[0];
            device.raw.begin_command_buffer(raw, &vk::CommandBufferBeginInfo::default())?;
            Ok(Self { objects, raw })
        }
    }

    pub(super) fn device(&self) -> &ash::Device {
        &self.objects.device.raw
    }

    /// Makes everything before it visible to everything after it, and to the host.
    pub(super) fn barrier(&self) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(ANY_ACCESS | vk::AccessFlags::HOST_READ);
        let (after, flags) = (ALL_COMMANDS | vk::PipelineStageFlags::HOST, Default::default());
        // SAFETY: the buffer is recording, outside a render pass.
        unsafe {
            self.device().cmd_pipeline_barrier(
                self.raw,
                ALL_COMMANDS,
                after,
                flags,
                &[barrier],
                &[],
                &[],
            );
        }
    }

    /// An image that the commands after this find in the general layout.
    pub(super) fn new_image(&self, info: &vk::ImageCreateInfo) -> Result<vk::Image> {
        let image = self.objects.image(info)?;
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(ANY_ACCESS)
            .new_layout(vk::ImageLayout::GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(whole_image(info.format));
        let (all, flags) = (ALL_COMMANDS, Default::default());
        // SAFETY: the buffer is recording, outside a render pass, and the image has its memory.
        unsafe {
            self.device().cmd_pipeline_barrier(self.raw, all, all, flags, &[], &[], &[barrier])
        };
        Ok(image)
    }

    pub(super) fn bind(
        &self,
        point: vk::PipelineBindPoint,
        pipeline: vk::Pipeline,
        layout: vk::PipelineLayout,
        sets: &[vk::DescriptorSet],
    ) {
        // SAFETY: the pipeline and the sets were made for `layout`.
        unsafe {
            self.device().cmd_bind_pipeline(self.raw, point, pipeline);
            if !sets.is_empty() {
                self.device().cmd_bind_descriptor_sets(self.raw, point, layout, 0, sets, &[]);
            }
        }
    }

    pub(super) fn dispatch(&self, [x, y, z]: [u32; 3]) {
        // SAFETY: a compute pipeline is bound, and the counts are within the device's limits.
        unsafe { self.device().cmd_dispatch(self.raw, x, y, z) };
    }

    pub(super) fn submit(self, timeout: Duration) -> Result<()> {
        let device = self.objects.device;
        let fence = self.objects.fence(&vk::FenceCreateInfo::default())?;
        // A CPU driver is slow on a busy machine, so the worker's limit on CPU time judges it.
        let timeout = if device.is_cpu { Duration::MAX } else { timeout };
        let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
        let buffers = [self.raw];
        // SAFETY: the buffer is complete, and its objects last until the fence signals, or forever.
        unsafe {
            device.raw.end_command_buffer(self.raw)?;
            device.messages.check()?;
            let queue = device.raw.get_device_queue(device.queue_family, 0);
            let submission = vk::SubmitInfo::default().command_buffers(&buffers);
            device.timed(|| {
                device.raw.queue_submit(queue, &[submission], fence)?;
                Ok(device.raw.wait_for_fences(&[fence], true, nanoseconds)?)
            })
        }
    }
}
