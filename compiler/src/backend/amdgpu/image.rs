//! Image and texel buffer instructions.

use super::atomic::AtomicTarget;
use super::cube::Projection;
use super::stage::AmdgpuAbi;
use crate::Generation;
use crate::backend::abi::{ImageOperation, Lanes};
use crate::backend::emit::Val;
use crate::ir::{Dim, ImageAction, ImageType, Role, Scalar, Scope, Stage};
use inkwell::values::InstructionOpcode as Opcode;
use smallvec::smallvec;

const ALL_CHANNELS: u32 = 0xf;

impl<'c> AmdgpuAbi<'c, '_> {
    pub(super) fn access_image(&self, operation: &ImageOperation<'c, '_>) -> Lanes<'c> {
        let e = self.e;
        let results = match operation.access.action {
            _ if operation.ty.dim == Dim::Buffer => self.access_texel_buffer(operation),
            ImageAction::Sample | ImageAction::Gather(_) | ImageAction::QueryLod => {
                self.sample(operation)
            }
            ImageAction::Read | ImageAction::Write | ImageAction::Atomic(_) => {
                self.texel(operation)
            }
            ImageAction::Size => self.size(operation),
            ImageAction::Levels => smallvec![e.lane(self.resource_info(operation), 3)],
            ImageAction::Samples => {
                let start = if self.generation >= Generation::Gfx12 { 15 } else { 16 };
                let logarithm = e.bit_field(e.lane(operation.image, 3), start, 4);
                smallvec![e.binary(Opcode::Shl, e.i32(1), logarithm)]
            }
        };
        let Some((scalar, _)) = operation.result else { return Lanes::new() };
        results.into_iter().map(|result| e.bitcast(result, scalar)).collect()
    }

    /// gfx9 lays out one-dimensional images as two-dimensional ones.
    fn needs_second_axis(&self, ty: ImageType) -> bool {
        ty.dim == Dim::D1 && self.generation == Generation::Gfx9
    }

    fn with_second_axis(&self, ty: ImageType, values: &[Val<'c>], filler: Val<'c>) -> Lanes<'c> {
        let mut values = Lanes::from_slice(values);
        if self.needs_second_axis(ty) && !values.is_empty() {
            values.insert(1, filler);
        }
        values
    }

    fn dimension(&self, operation: &ImageOperation) -> &'static str {
        let ty = operation.ty;
        let dim = if self.needs_second_axis(ty) { Dim::D2 } else { ty.dim };
        match (dim, ty.multisampled, ty.arrayed) {
            (Dim::Cube, ..) if operation.access.action.uses_sampler() => "cube",
            (Dim::Cube, ..) => "2darray",
            (Dim::D3, ..) => "3d",
            (Dim::D1, _, false) => "1d",
            (Dim::D1, _, true) => "1darray",
            (_, true, false) => "2dmsaa",
            (_, true, true) => "2darraymsaa",
            (_, false, false) => "2d",
            (_, false, true) => "2darray",
        }
    }

    fn lanes(&self, vector: Val<'c>, count: u32) -> Lanes<'c> {
        (0..count).map(|lane| self.e.lane(vector, lane)).collect()
    }

    /// The coordinates and gradients as the texture unit takes them.
    fn sample_address(&self, operation: &ImageOperation<'c, '_>) -> (Lanes<'c>, Vec<Val<'c>>) {
        let (e, ty) = (self.e, operation.ty);
        let (position, layer) = operation.operands(Role::Coordinate).split_at(ty.axes() as usize);
        let layer = layer.first().map(|&layer| e.math("llvm.roundeven", &[layer]));
        let gradients = [Role::Ddx, Role::Ddy].map(|role| operation.operands(role));
        let gradients = gradients.into_iter().filter(|gradient| !gradient.is_empty());
        if ty.dim == Dim::Cube {
            let projection = Projection::new(e, position);
            let gradients = gradients.flat_map(|gradient| projection.gradient(gradient)).collect();
            return (projection.coordinates(layer), gradients);
        }
        let [zero, centre] = [0.0, 0.5].map(|value| e.float(Scalar::F32, value));
        let mut coordinates = self.with_second_axis(ty, position, centre);
        // A query of the level is given no layer, but the instruction has one.
        coordinates.extend(layer.or(ty.arrayed.then_some(zero)));
        let gradients = gradients.flat_map(|gradient| self.with_second_axis(ty, gradient, zero));
        (coordinates, gradients.collect())
    }

    /// Six bits for each axis, a byte apart.
    fn packed_offset(&self, offsets: &[Val<'c>]) -> Option<Val<'c>> {
        let e = self.e;
        let place = |(axis, &offset)| {
            e.immediate(Opcode::Shl, e.immediate(Opcode::And, offset, 0x3f), 8 * axis)
        };
        (0u32..).zip(offsets).map(place).reduce(|low, high| e.binary(Opcode::Or, low, high))
    }

    fn sample(&self, operation: &ImageOperation<'c, '_>) -> Lanes<'c> {
        let e = self.e;
        let action = operation.access.action;
        let [dref, bias, lod, min_lod] =
            [Role::Dref, Role::Bias, Role::Lod, Role::MinLod].map(|role| operation.operand(role));
        let offset = self.packed_offset(operation.operands(Role::Offset));
        let (coordinates, gradients) = self.sample_address(operation);
        let (instruction, mask, lanes) = match action {
            ImageAction::QueryLod => ("getlod", 0b11, 2),
            ImageAction::Gather(channel) => ("gather4", 1 << (channel & 3), 4),
            _ if dref.is_some() => ("sample", 1, 1),
            _ => ("sample", ALL_CHANNELS, 4),
        };
        let has_implicit_level = self.shader.stage == Stage::Fragment && instruction == "sample";
        let level = match (bias, lod) {
            (Some(_), _) => ".b",
            (_, Some(_)) => ".l",
            _ if !gradients.is_empty() => ".d",
            _ if has_implicit_level || action == ImageAction::QueryLod => "",
            _ => ".lz",
        };
        let min_lod = min_lod.filter(|_| !level.starts_with(".l"));
        let part = |operand: Option<Val>, name| if operand.is_some() { name } else { "" };
        let (compare, clamp, offset_name) =
            (part(dref, ".c"), part(min_lod, ".cl"), part(offset, ".o"));
        let dimension = self.dimension(operation);
        let name = format!(
            "llvm.amdgcn.image.{instruction}{compare}{level}{clamp}{offset_name}.{dimension}"
        );

        let sampler = operation.sampler.expect("the validator saw a sampled image here");
        let mut operands = vec![e.i32(mask)];
        operands.extend([offset, bias, dref].into_iter().flatten());
        operands.extend(gradients.iter().chain(&coordinates).chain(&lod).chain(&min_lod));
        operands.extend([operation.image, sampler, e.bool(false), e.i32(0), e.i32(0)]);
        let mut overloads =
            vec![if lanes == 1 { e.ty(Scalar::F32) } else { e.vector(Scalar::F32, lanes) }];
        let overloaded = bias.iter().chain(gradients.first()).chain(coordinates.first());
        overloads.extend(overloaded.chain([&operation.image, &sampler]).map(Val::get_type));
        let result = e.intrinsic(&name, &overloads, &operands);
        if lanes == 1 { smallvec![result] } else { self.lanes(result, lanes) }
    }

    /// Reads, writes or updates one texel.
    fn texel(&self, operation: &ImageOperation<'c, '_>) -> Lanes<'c> {
        let (e, ty) = (self.e, operation.ty);
        let dimension = self.dimension(operation);
        let lod = operation.operand(Role::Lod).filter(|_| !ty.multisampled);
        let mut address = self.with_second_axis(ty, operation.operands(Role::Coordinate), e.i32(0));
        address
            .extend(ty.multisampled.then(|| operation.operand(Role::Sample).unwrap_or(e.i32(0))));
        let data = operation.operands(Role::Data);
        let overloads = [address[0], operation.image];
        if let ImageAction::Atomic(op) = operation.access.action {
            let operands = &[&address[..], &[operation.image, e.i32(0), e.i32(0)]].concat();
            let suffix = &format!(".{dimension}");
            let target = AtomicTarget::Intrinsic {
                family: "image",
                suffix,
                operands,
                overloads: &overloads,
            };
            return smallvec![
                self.fenced(Scope::Device, || self.update(&target, ty.texel, op, data))
            ];
        }
        address.extend(lod);
        let name = |verb| {
            let mip = if lod.is_some() { ".mip" } else { "" };
            format!("llvm.amdgcn.image.{verb}{mip}.{dimension}")
        };
        let types = [e.vector(Scalar::F32, 4), overloads[0].get_type(), overloads[1].get_type()];
        let operands = |policy| {
            [&[e.i32(ALL_CHANNELS)], &address[..], &[operation.image, e.i32(0), policy]].concat()
        };
        // The operation does not say whether its image is coherent, so any storage image may be.
        if data.is_empty() {
            let operands = operands(self.load_policy(ty.storage));
            return self.lanes(e.intrinsic(&name("load"), &types, &operands), 4);
        }
        let operands =
            [vec![e.gather(Scalar::F32, data)], operands(self.store_policy(true))].concat();
        e.effect(&name("store"), &types, &operands);
        Lanes::new()
    }

    fn resource_info(&self, operation: &ImageOperation<'c, '_>) -> Val<'c> {
        let e = self.e;
        let level = operation.operand(Role::Lod).unwrap_or(e.i32(0));
        let name = format!("llvm.amdgcn.image.getresinfo.{}", self.dimension(operation));
        let types = [e.vector(Scalar::F32, 4), level.get_type(), operation.image.get_type()];
        let operands = [e.i32(ALL_CHANNELS), level, operation.image, e.i32(0), e.i32(0)];
        e.cast(Opcode::BitCast, e.intrinsic(&name, &types, &operands), e.vector(Scalar::I32, 4))
    }

    fn size(&self, operation: &ImageOperation<'c, '_>) -> Lanes<'c> {
        let (e, ty) = (self.e, operation.ty);
        let info = self.resource_info(operation);
        let lane = |lane| match lane {
            1 if self.needs_second_axis(ty) => e.lane(info, 2),
            2 if ty.dim == Dim::Cube => e.immediate(Opcode::UDiv, e.lane(info, 2), 6),
            _ => e.lane(info, lane),
        };
        (0..ty.size_lanes()).map(lane).collect()
    }

    fn access_texel_buffer(&self, operation: &ImageOperation<'c, '_>) -> Lanes<'c> {
        let (e, buffer, ty) = (self.e, operation.image, operation.ty);
        let Some(index) = operation.operand(Role::Coordinate) else {
            return smallvec![self.texel_count(buffer)];
        };
        let (data, texel) = (operation.operands(Role::Data), [e.vector(Scalar::F32, 4)]);
        let address = |policy| [buffer, index, e.i32(0), e.i32(0), policy];
        match operation.access.action {
            ImageAction::Atomic(op) => {
                let (family, operands) = ("struct.buffer", &address(e.i32(0)));
                let target =
                    AtomicTarget::Intrinsic { family, suffix: "", operands, overloads: &[] };
                smallvec![self.fenced(Scope::Device, || self.update(&target, ty.texel, op, data))]
            }
            ImageAction::Write => {
                let value = [e.gather(Scalar::F32, data)];
                let operands = [&value[..], &address(self.store_policy(true))].concat();
                e.effect("llvm.amdgcn.struct.buffer.store.format", &texel, &operands);
                Lanes::new()
            }
            _ => {
                let operands = address(self.load_policy(ty.storage));
                self.lanes(
                    e.intrinsic("llvm.amdgcn.struct.buffer.load.format", &texel, &operands),
                    4,
                )
            }
        }
    }

    /// A descriptor counts texels, but on gfx8 bytes.
    fn texel_count(&self, buffer: Val<'c>) -> Val<'c> {
        let (e, records) = (self.e, self.e.lane(buffer, 2));
        if self.generation != Generation::Gfx8 {
            return records;
        }
        let stride = e.math("llvm.umax", &[e.bit_field(e.lane(buffer, 1), 16, 14), e.i32(1)]);
        e.binary(Opcode::UDiv, records, stride)
    }
}
