//! The dispatch table, and the three symbols through which the loader finds it (`cl_khr_icd`).

#[macro_use]
mod boundary;
mod absent;
mod extensions;
mod sharing;
mod unified;

use crate::build;
use crate::context::{self, Context};
use crate::device::{self, Device};
use crate::enqueue::{self, Enqueue};
use crate::event::{self, Event};
use crate::image::{
    self,
    transfer::{Direction, Part},
};
use crate::kernel::{self, Kernel};
use crate::launch::{self, Sizes};
use crate::memory::{self, Memory};
use crate::object::{object, release};
use crate::pipe;
use crate::platform::{self, Platform};
use crate::program::{self, Program};
use crate::queue::{self, Queue};
use crate::raw::{
    self, AnswerOut, ContextProperties, ErrorFn, Handle, HostPointer, ListOut, Notify, NotifyFn, Out, Properties,
    StatusFn,
};
use crate::sampler::{self, Sampler};
use crate::sharing::gl;
use crate::transfer::{self, Rect, Shape};
use absent::*;
use boundary::{Subject, guard, refusal};
use cruller_runtime::SyncPoint;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

#[rustfmt::skip]
pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    // The platform and its devices
    clGetPlatformIDs: GET_PLATFORM_IDS,
    clGetPlatformInfo: GET_PLATFORM_INFO,
    clGetDeviceIDs: status!(clGetDeviceIDs(platform: Handle, types: u64, room: u32, list: *mut Handle, count: *mut u32)
        => platform::get_device_ids(raw::platform(platform)?, types, ListOut::new(room, list, count))),
    clGetDeviceInfo: query!(clGetDeviceInfo(device: Handle, name: u32) => device::info(object(device)?, name)),
    clGetHostTimer: status!(clGetHostTimer(device: Handle, host: *mut u64)
        => device::read_timers(object(device)?, [Out::new(host)])),
    clGetDeviceAndHostTimer: status!(clGetDeviceAndHostTimer(device: Handle, own: *mut u64, host: *mut u64)
        => device::read_timers(object(device)?, [Out::new(own), Out::new(host)])),
    // Every device is a root device, which has no reference count.
    clRetainDevice: status!(clRetainDevice(device: Handle) => object::<Device>(device).map(drop)),
    clReleaseDevice: status!(clReleaseDevice(device: Handle) => object::<Device>(device).map(drop)),
    clRetainDeviceEXT: status!(clRetainDeviceEXT(device: Handle) => object::<Device>(device).map(drop)),
    clReleaseDeviceEXT: status!(clReleaseDeviceEXT(device: Handle) => object::<Device>(device).map(drop)),
    clUnloadCompiler: Some(unload_compiler),
    clUnloadPlatformCompiler: status!(clUnloadPlatformCompiler(platform: Handle)
        => object::<Platform>(platform).map(|platform| platform.unload_compiler())),
    clGetExtensionFunctionAddress: Some(extensions::function),
    clGetExtensionFunctionAddressForPlatform: Some(extensions::function_of_platform),

    // Contexts
    clCreateContext: create!(clCreateContext(properties: *const isize, count: u32, devices: *const Handle,
            callback: ErrorFn, data: *mut c_void)
        => context::create(ContextProperties::read(properties), &raw::objects(count, devices)?,
            raw::listener(callback, data)?)),
    clCreateContextFromType: create!(clCreateContextFromType(properties: *const isize, types: u64, callback: ErrorFn,
            data: *mut c_void)
        => context::create_from_type(ContextProperties::read(properties), types, raw::listener(callback, data)?)),
    clRetainContext: retain!(clRetainContext, Context),
    clReleaseContext: release!(clReleaseContext, Context),
    clGetContextInfo: query!(clGetContextInfo(context: Handle, name: u32) => context::info(object(context)?, name)),
    clSetContextDestructorCallback: status!(clSetContextDestructorCallback(context: Handle, callback: NotifyFn,
            data: *mut c_void)
        => context::on_destroy(object(context)?, Notify::new(callback, data)?)),

    // Queues
    clCreateCommandQueue: create!(clCreateCommandQueue(context: Handle, device: Handle, flags: u64)
        => queue::create(object(context)?, object(device)?, flags, Properties::default())),
    clCreateCommandQueueWithProperties: create!(clCreateCommandQueueWithProperties(context: Handle, device: Handle,
            properties: *const u64)
        => queue::create_with_properties(object(context)?, object(device)?, Properties::read(properties))),
    clRetainCommandQueue: retain!(clRetainCommandQueue, Queue),
    clReleaseCommandQueue: status!(clReleaseCommandQueue(queue: Handle)
        => queue::flush(object(queue)?).and_then(|()| release::<Queue>(queue))),
    clGetCommandQueueInfo: query!(clGetCommandQueueInfo(queue: Handle, name: u32) => queue::info(object(queue)?, name)),
    clSetCommandQueueProperty: status!(clSetCommandQueueProperty(queue: Handle, flags: u64, enable: u32, old: *mut u64)
        => queue::set_flags(object(queue)?, flags, enable, Out::new(old))),
    clFlush: status!(clFlush(queue: Handle) => queue::flush(object(queue)?)),
    clFinish: status!(clFinish(queue: Handle) => queue::finish(object(queue)?)),

    // Buffers
    clCreateBuffer: create!(clCreateBuffer(context: Handle, flags: u64, size: usize, host: *mut c_void)
        => memory::create_buffer(object(context)?, Properties::default(), flags, size, HostPointer::new(host))),
    clCreateBufferWithProperties: create!(clCreateBufferWithProperties(context: Handle, properties: *const u64,
            flags: u64, size: usize, host: *mut c_void)
        => memory::create_buffer(object(context)?, Properties::of_memory(properties), flags, size,
            HostPointer::new(host))),
    clCreateSubBuffer: create!(clCreateSubBuffer(parent: Handle, flags: u64, kind: u32, info: *const c_void) => {
        let region = (kind == CL_BUFFER_CREATE_TYPE_REGION).then(|| info.cast::<cl_buffer_region>().as_ref());
        memory::create_sub_buffer(object(parent)?, flags, region.flatten().copied())
    }),
    clRetainMemObject: retain!(clRetainMemObject, Memory),
    clReleaseMemObject: release!(clReleaseMemObject, Memory),
    clGetMemObjectInfo: query!(clGetMemObjectInfo(memory: Handle, name: u32) => memory::info(object(memory)?, name)),
    clSetMemObjectDestructorCallback: status!(clSetMemObjectDestructorCallback(memory: Handle, callback: NotifyFn,
            data: *mut c_void)
        => memory::on_destroy(object(memory)?, Notify::new(callback, data)?)),

    // Commands on buffers
    clEnqueueReadBuffer: enqueue!(clEnqueueReadBuffer(call, buffer: Handle, blocking: u32, offset: usize, size: usize,
            host: *mut c_void)
        => transfer::read(call, object(buffer)?, blocking, Shape::linear([offset, 0], size), HostPointer::new(host))),
    clEnqueueWriteBuffer: enqueue!(clEnqueueWriteBuffer(call, buffer: Handle, blocking: u32, offset: usize, size: usize,
            host: *const c_void)
        => transfer::write(call, object(buffer)?, blocking, Shape::linear([offset, 0], size), HostPointer::new(host))),
    clEnqueueCopyBuffer: enqueue!(clEnqueueCopyBuffer(call, from: Handle, to: Handle, from_offset: usize,
            to_offset: usize, size: usize)
        => transfer::copy(call, object(from)?, object(to)?, Shape::linear([from_offset, to_offset], size))),
    clEnqueueReadBufferRect: enqueue!(clEnqueueReadBufferRect(call, buffer: Handle, blocking: u32, origin: *const usize,
            host_origin: *const usize, region: *const usize, row: usize, slice: usize, host_row: usize,
            host_slice: usize, host: *mut c_void) => {
        let shape = rect_shape([(origin, row, slice), (host_origin, host_row, host_slice)], region);
        transfer::read(call, object(buffer)?, blocking, shape?, HostPointer::new(host))
    }),
    clEnqueueWriteBufferRect: enqueue!(clEnqueueWriteBufferRect(call, buffer: Handle, blocking: u32,
            origin: *const usize, host_origin: *const usize, region: *const usize, row: usize, slice: usize,
            host_row: usize, host_slice: usize, host: *const c_void) => {
        let shape = rect_shape([(origin, row, slice), (host_origin, host_row, host_slice)], region);
        transfer::write(call, object(buffer)?, blocking, shape?, HostPointer::new(host))
    }),
    clEnqueueCopyBufferRect: enqueue!(clEnqueueCopyBufferRect(call, from: Handle, to: Handle, from_origin: *const usize,
            to_origin: *const usize, region: *const usize, from_row: usize, from_slice: usize, to_row: usize,
            to_slice: usize) => {
        let shape = rect_shape([(from_origin, from_row, from_slice), (to_origin, to_row, to_slice)], region);
        transfer::copy(call, object(from)?, object(to)?, shape?)
    }),
    clEnqueueFillBuffer: enqueue!(clEnqueueFillBuffer(call, buffer: Handle, pattern: *const c_void, pattern_size: usize,
            offset: usize, size: usize)
        => transfer::fill(call, object(buffer)?, raw::slice(pattern.cast(), pattern_size), offset, size)),
    clEnqueueMapBuffer: create!(clEnqueueMapBuffer(queue: Handle, buffer: Handle, blocking: u32, flags: u64,
            offset: usize, size: usize, count: u32, list: *const Handle, event: *mut Handle) => {
        let call = Enqueue::new(object(queue)?, &raw::wait_list(count, list)?, Out::new(event))?;
        transfer::map(call, object(buffer)?, blocking, flags, offset, size)
    }),
    clEnqueueUnmapMemObject: enqueue!(clEnqueueUnmapMemObject(call, memory: Handle, address: *mut c_void)
        => transfer::unmap(call, object(memory)?, address)),
    clEnqueueMigrateMemObjects: enqueue!(clEnqueueMigrateMemObjects(call, len: u32, objects: *const Handle, flags: u64)
        => transfer::migrate(call, &raw::objects(len, objects)?, flags)),

    // Shared virtual memory
    clSVMAlloc: Some(unified::allocate),
    clSVMFree: Some(unified::free),
    clEnqueueSVMFree: unified::ENQUEUE_FREE,
    clEnqueueSVMMemcpy: unified::COPY,
    clEnqueueSVMMemFill: unified::FILL,
    clEnqueueSVMMap: unified::MAP,
    clEnqueueSVMUnmap: unified::UNMAP,
    clEnqueueSVMMigrateMem: unified::MIGRATE,
    clSetKernelArgSVMPointer: unified::SET_ARG,
    clSetKernelExecInfo: unified::SET_EXEC_INFO,

    // Pipes
    clCreatePipe: create!(clCreatePipe(context: Handle, flags: u64, packet: u32, capacity: u32, properties: *const isize)
        => pipe::create(object(context)?, flags, packet, capacity, !properties.is_null())),
    clGetPipeInfo: query!(clGetPipeInfo(memory: Handle, name: u32) => pipe::info(object(memory)?, name)),

    // Images
    clCreateImage: create!(clCreateImage(context: Handle, flags: u64, format: *const cl_image_format,
            descriptor: *const cl_image_desc, host: *mut c_void)
        => image::create(object(context)?, Properties::default(), flags, format.as_ref().copied(),
            raw::image_descriptor(descriptor)?, HostPointer::new(host))),
    clCreateImageWithProperties: create!(clCreateImageWithProperties(context: Handle, properties: *const u64,
            flags: u64, format: *const cl_image_format, descriptor: *const cl_image_desc, host: *mut c_void)
        => image::create(object(context)?, Properties::of_memory(properties), flags, format.as_ref().copied(),
            raw::image_descriptor(descriptor)?, HostPointer::new(host))),
    clCreateImage2D: create!(clCreateImage2D(context: Handle, flags: u64, format: *const cl_image_format, width: usize,
            height: usize, row: usize, host: *mut c_void)
        => image::create_deprecated(object(context)?, flags, format.as_ref().copied(), &[width, height], [row, 0],
            HostPointer::new(host))),
    clCreateImage3D: create!(clCreateImage3D(context: Handle, flags: u64, format: *const cl_image_format, width: usize,
            height: usize, depth: usize, row: usize, slice: usize, host: *mut c_void)
        => image::create_deprecated(object(context)?, flags, format.as_ref().copied(), &[width, height, depth],
            [row, slice], HostPointer::new(host))),
    clGetSupportedImageFormats: status!(clGetSupportedImageFormats(context: Handle, flags: u64, kind: u32, room: u32,
            list: *mut cl_image_format, count: *mut u32)
        => image::formats::list(object::<Context>(context)?, flags, kind, ListOut::new(room, list, count))),
    clGetImageInfo: query!(clGetImageInfo(memory: Handle, name: u32) => image::info(object::<Memory>(memory)?, name)),

    // Commands on images
    clEnqueueReadImage: enqueue!(clEnqueueReadImage(call, memory: Handle, blocking: u32, origin: *const usize,
            region: *const usize, row: usize, slice: usize, host: *mut c_void) => {
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::with_host(call, part, Direction::FromImage, blocking, [row, slice], HostPointer::new(host))
    }),
    clEnqueueWriteImage: enqueue!(clEnqueueWriteImage(call, memory: Handle, blocking: u32, origin: *const usize,
            region: *const usize, row: usize, slice: usize, host: *const c_void) => {
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::with_host(call, part, Direction::ToImage, blocking, [row, slice], HostPointer::new(host))
    }),
    clEnqueueCopyImage: enqueue!(clEnqueueCopyImage(call, from: Handle, to: Handle, from_origin: *const usize,
            to_origin: *const usize, region: *const usize) => {
        let sides = [(object(from)?, raw::triple(from_origin)), (object(to)?, raw::triple(to_origin))];
        image::transfer::copy(call, sides, raw::triple(region))
    }),
    clEnqueueCopyImageToBuffer: enqueue!(clEnqueueCopyImageToBuffer(call, memory: Handle, buffer: Handle,
            origin: *const usize, region: *const usize, offset: usize) => {
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::with_buffer(call, part, Direction::FromImage, object(buffer)?, offset)
    }),
    clEnqueueCopyBufferToImage: enqueue!(clEnqueueCopyBufferToImage(call, buffer: Handle, memory: Handle, offset: usize,
            origin: *const usize, region: *const usize) => {
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::with_buffer(call, part, Direction::ToImage, object(buffer)?, offset)
    }),
    clEnqueueFillImage: enqueue!(clEnqueueFillImage(call, memory: Handle, color: *const c_void, origin: *const usize,
            region: *const usize) => {
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::fill(call, part, |len| raw::slice(color.cast(), len))
    }),
    clEnqueueMapImage: create!(clEnqueueMapImage(queue: Handle, memory: Handle, blocking: u32, flags: u64,
            origin: *const usize, region: *const usize, row: *mut usize, slice: *mut usize, count: u32,
            list: *const Handle, event: *mut Handle) => {
        let call = Enqueue::new(object(queue)?, &raw::wait_list(count, list)?, Out::new(event))?;
        let part = image_part(&call, memory, origin, region)?;
        image::transfer::map(call, part, blocking, flags, [Out::new(row), Out::new(slice)])
    }),

    // Samplers
    clCreateSampler: create!(clCreateSampler(context: Handle, normalized: u32, addressing: u32, filter: u32)
        => sampler::create(object(context)?, [normalized, addressing, filter].map(u64::from), Properties::default())),
    clCreateSamplerWithProperties: create!(clCreateSamplerWithProperties(context: Handle, properties: *const u64)
        => sampler::create_with_properties(object(context)?, Properties::read(properties))),
    clRetainSampler: retain!(clRetainSampler, Sampler),
    clReleaseSampler: release!(clReleaseSampler, Sampler),
    clGetSamplerInfo: query!(clGetSamplerInfo(sampler: Handle, name: u32) => sampler::info(object(sampler)?, name)),

    // Programs
    clCreateProgramWithSource: create!(clCreateProgramWithSource(context: Handle, count: u32,
            strings: *mut *const c_char, lengths: *const usize)
        => program::create_with_source(object(context)?, &raw::source(count, strings, lengths)?)),
    clCreateProgramWithBinary: create!(clCreateProgramWithBinary(context: Handle, count: u32, devices: *const Handle,
            lengths: *const usize, binaries: *mut *const u8, statuses: *mut cl_int) => {
        let set_status = |index, status| if !statuses.is_null() { statuses.add(index).write(status) };
        program::create_with_binary(object(context)?, &raw::objects(count, devices)?,
            &raw::binaries(count, lengths, binaries)?, set_status)
    }),
    clCreateProgramWithIL: create!(clCreateProgramWithIL(context: Handle, il: *const c_void, length: usize)
        => program::create_with_il(object(context)?, raw::slice(il.cast(), length))),
    clSetProgramSpecializationConstant: status!(clSetProgramSpecializationConstant(program: Handle, id: u32,
            size: usize, value: *const c_void)
        => program::specialize(object(program)?, id, raw::slice(value.cast(), size))),
    clCreateProgramWithBuiltInKernels: create!(clCreateProgramWithBuiltInKernels(context: Handle, count: u32,
            devices: *const Handle, _names: *const c_char)
        => program::create_with_built_in_kernels(object(context)?, &raw::objects(count, devices)?)),
    clRetainProgram: retain!(clRetainProgram, Program),
    clReleaseProgram: release!(clReleaseProgram, Program),
    clBuildProgram: status!(clBuildProgram(program: Handle, count: u32, devices: *const Handle, options: *const c_char,
            callback: NotifyFn, data: *mut c_void)
        => build::build(object(program)?, raw::build((count, devices), options, (callback, data))?)),
    clCompileProgram: status!(clCompileProgram(program: Handle, count: u32, devices: *const Handle,
            options: *const c_char, header_count: u32, headers: *const Handle, names: *mut *const c_char,
            callback: NotifyFn, data: *mut c_void)
        => build::compile(object(program)?, raw::build((count, devices), options, (callback, data))?,
            &raw::headers(header_count, headers, names)?)),
    clLinkProgram: Some(link_program),
    clGetProgramInfo: status!(clGetProgramInfo(program: Handle, name: u32, room: usize, value: *mut c_void,
            size: *mut usize) => {
        let (program, out) = (object::<Program>(program)?, AnswerOut { room, value, size });
        if name == CL_PROGRAM_BINARIES { out.write_binary(program) } else { out.write(program::info(program, name)?) }
    }),
    clGetProgramBuildInfo: query!(clGetProgramBuildInfo(program: Handle, device: Handle, name: u32)
        => program::build_info(object(program)?, object(device)?, name)),

    // Kernels
    clCreateKernel: create!(clCreateKernel(program: Handle, name: *const c_char)
        => kernel::create(object(program)?, raw::string(name))),
    clCreateKernelsInProgram: status!(clCreateKernelsInProgram(program: Handle, room: u32, list: *mut Handle,
            count: *mut u32)
        => kernel::create_all(object(program)?, ListOut::new(room, list, count))),
    clCloneKernel: create!(clCloneKernel(kernel: Handle) => kernel::clone(object(kernel)?)),
    clRetainKernel: retain!(clRetainKernel, Kernel),
    clReleaseKernel: release!(clReleaseKernel, Kernel),
    clSetKernelArg: status!(clSetKernelArg(kernel: Handle, index: u32, size: usize, value: *const c_void)
        => kernel::set_arg(object(kernel)?, index, size, raw::slice(value.cast(), size), |memory| object(memory),
            |sampler| object(sampler))),
    clGetKernelInfo: query!(clGetKernelInfo(kernel: Handle, name: u32) => kernel::info(object(kernel)?, name)),
    clGetKernelWorkGroupInfo: query!(clGetKernelWorkGroupInfo(kernel: Handle, device: Handle, name: u32)
        => kernel::group_info(object(kernel)?, raw::optional_object(device)?, name)),
    clGetKernelSubGroupInfo: GET_SUB_GROUP_INFO,
    clGetKernelSubGroupInfoKHR: GET_SUB_GROUP_INFO,
    clGetKernelArgInfo: query!(clGetKernelArgInfo(kernel: Handle, index: u32, name: u32)
        => kernel::arg_info(object(kernel)?, index, name)),
    clEnqueueNDRangeKernel: enqueue!(clEnqueueNDRangeKernel(call, kernel: Handle, dimensions: u32, offset: *const usize,
            global: *const usize, local: *const usize) => {
        let [offset, global, local] = [offset, global, local].map(|list| raw::slice(list, dimensions as usize));
        launch::enqueue(call, CL_COMMAND_NDRANGE_KERNEL, object(kernel)?, Sizes { dimensions, offset, global, local })
    }),
    clEnqueueTask: enqueue!(clEnqueueTask(call, kernel: Handle)
        => launch::enqueue(call, CL_COMMAND_TASK, object(kernel)?, Sizes::TASK)),

    // Events
    clCreateUserEvent: create!(clCreateUserEvent(context: Handle) => event::create_user_event(object(context)?)),
    clSetUserEventStatus: status!(clSetUserEventStatus(event: Handle, status: cl_int)
        => event::set_user_status(object(event)?, status)),
    clRetainEvent: retain!(clRetainEvent, Event),
    clReleaseEvent: release!(clReleaseEvent, Event),
    clWaitForEvents: status!(clWaitForEvents(count: u32, list: *const Handle)
        => event::wait(&raw::objects(count, list)?)),
    clSetEventCallback: status!(clSetEventCallback(event: Handle, status: cl_int, callback: StatusFn, data: *mut c_void)
        => event::on_status(object(event)?, status, raw::status_callback(callback, data)?)),
    clGetEventInfo: query!(clGetEventInfo(event: Handle, name: u32) => event::info(object(event)?, name)),
    clGetEventProfilingInfo: query!(clGetEventProfilingInfo(event: Handle, name: u32)
        => event::profiling_info(object(event)?, name)),
    clEnqueueMarkerWithWaitList: enqueue!(clEnqueueMarkerWithWaitList(call) => call.sync_point(SyncPoint::Marker)),
    clEnqueueBarrierWithWaitList: enqueue!(clEnqueueBarrierWithWaitList(call) => call.sync_point(SyncPoint::Barrier)),
    clEnqueueMarker: status!(clEnqueueMarker(queue: Handle, event: *mut Handle)
        => enqueue::marker(object(queue)?, Out::new(event))),
    clEnqueueBarrier: status!(clEnqueueBarrier(queue: Handle) => enqueue::barrier(object(queue)?)),
    clEnqueueWaitForEvents: status!(clEnqueueWaitForEvents(queue: Handle, count: u32, list: *const Handle)
        => enqueue::wait_for_events(object(queue)?, &raw::objects(count, list)?)),

    // OpenGL
    clGetGLContextInfoKHR: query!(clGetGLContextInfoKHR(properties: *const isize, name: u32)
        => gl::context_info(ContextProperties::read(properties), name)),
    clCreateFromGLBuffer: create!(clCreateFromGLBuffer(context: Handle, flags: u64, name: u32)
        => gl::create_buffer(object(context)?, flags, name)),
    clCreateFromGLTexture: create!(clCreateFromGLTexture(context: Handle, flags: u64, target: u32, level: i32, name: u32)
        => gl::create_texture(object(context)?, flags, target, level, name)),
    clCreateFromGLTexture2D: create!(clCreateFromGLTexture2D(context: Handle, flags: u64, target: u32, level: i32,
            name: u32)
        => gl::create_texture(object(context)?, flags, target, level, name)),
    clCreateFromGLRenderbuffer: create!(clCreateFromGLRenderbuffer(context: Handle, flags: u64, name: u32)
        => gl::create_renderbuffer(object(context)?, flags, name)),
    clGetGLObjectInfo: status!(clGetGLObjectInfo(memory: Handle, kind: *mut u32, name: *mut u32)
        => gl::object_info(object(memory)?, Out::new(kind), Out::new(name))),
    clGetGLTextureInfo: query!(clGetGLTextureInfo(memory: Handle, name: u32) => gl::texture_info(object(memory)?, name)),
    clEnqueueAcquireGLObjects: enqueue!(clEnqueueAcquireGLObjects(call, len: u32, objects: *const Handle)
        => gl::acquire(call, &raw::objects(len, objects)?)),
    clEnqueueReleaseGLObjects: enqueue!(clEnqueueReleaseGLObjects(call, len: u32, objects: *const Handle)
        => gl::release(call, &raw::objects(len, objects)?)),

    // Features that the device lacks
    clCreateFromGLTexture3D: refuse!(clCreateFromGLTexture3D(Context; A B C D) -> Handle => NO_SHARING),
    clGetDeviceIDsFromD3D10KHR: refuse!(clGetDeviceIDsFromD3D10KHR(Platform; A B C D E F) => NO_SHARING),
    clCreateFromD3D10BufferKHR: refuse!(clCreateFromD3D10BufferKHR(Context; A B) -> Handle => NO_SHARING),
    clCreateFromD3D10Texture2DKHR: refuse!(clCreateFromD3D10Texture2DKHR(Context; A B C) -> Handle => NO_SHARING),
    clCreateFromD3D10Texture3DKHR: refuse!(clCreateFromD3D10Texture3DKHR(Context; A B C) -> Handle => NO_SHARING),
    clEnqueueAcquireD3D10ObjectsKHR: refuse!(clEnqueueAcquireD3D10ObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clEnqueueReleaseD3D10ObjectsKHR: refuse!(clEnqueueReleaseD3D10ObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clCreateEventFromGLsyncKHR: refuse!(clCreateEventFromGLsyncKHR(Context; A) -> Handle => NO_SHARING),
    clGetDeviceIDsFromD3D11KHR: refuse!(clGetDeviceIDsFromD3D11KHR(Platform; A B C D E F) => NO_SHARING),
    clCreateFromD3D11BufferKHR: refuse!(clCreateFromD3D11BufferKHR(Context; A B) -> Handle => NO_SHARING),
    clCreateFromD3D11Texture2DKHR: refuse!(clCreateFromD3D11Texture2DKHR(Context; A B C) -> Handle => NO_SHARING),
    clCreateFromD3D11Texture3DKHR: refuse!(clCreateFromD3D11Texture3DKHR(Context; A B C) -> Handle => NO_SHARING),
    clCreateFromDX9MediaSurfaceKHR: refuse!(clCreateFromDX9MediaSurfaceKHR(Context; A B C D) -> Handle => NO_SHARING),
    clEnqueueAcquireD3D11ObjectsKHR: refuse!(clEnqueueAcquireD3D11ObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clEnqueueReleaseD3D11ObjectsKHR: refuse!(clEnqueueReleaseD3D11ObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clGetDeviceIDsFromDX9MediaAdapterKHR: refuse!(clGetDeviceIDsFromDX9MediaAdapterKHR(Platform; A B C D E F G)
        => NO_SHARING),
    clEnqueueAcquireDX9MediaSurfacesKHR: refuse!(clEnqueueAcquireDX9MediaSurfacesKHR(Queue; A B C D E) => NO_SHARING),
    clEnqueueReleaseDX9MediaSurfacesKHR: refuse!(clEnqueueReleaseDX9MediaSurfacesKHR(Queue; A B C D E) => NO_SHARING),
    clCreateFromEGLImageKHR: refuse!(clCreateFromEGLImageKHR(Context; A B C D) -> Handle => NO_SHARING),
    clEnqueueAcquireEGLObjectsKHR: refuse!(clEnqueueAcquireEGLObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clEnqueueReleaseEGLObjectsKHR: refuse!(clEnqueueReleaseEGLObjectsKHR(Queue; A B C D E) => NO_SHARING),
    clCreateEventFromEGLSyncKHR: refuse!(clCreateEventFromEGLSyncKHR(Context; A B) -> Handle => NO_SHARING),
    clCreateSubDevicesEXT: refuse!(clCreateSubDevicesEXT(Device; A B C D) => NO_SUB_DEVICES),
    clCreateSubDevices: refuse!(clCreateSubDevices(Device; A B C D) => NO_SUB_DEVICES),
    clEnqueueNativeKernel: refuse!(clEnqueueNativeKernel(Queue; A B C D E F G H I) => NO_NATIVE_KERNELS),
    clSetDefaultDeviceCommandQueue: refuse!(clSetDefaultDeviceCommandQueue(Context; A B) => NO_DEVICE_QUEUES),
    clSetProgramReleaseCallback: refuse!(clSetProgramReleaseCallback(Program; A B) => NO_PROGRAM_CALLBACKS),
    // The slot of a call of OpenCL 3.1, which the loader does not use for a 3.0 platform.
    clGetKernelSuggestedLocalWorkSize: 0,
};

const GET_PLATFORM_IDS: cl_icd::clGetPlatformIDs_t = status!(
    clGetPlatformIDs(room: u32, list: *mut Handle, count: *mut u32)
        => platform::get_ids(ListOut::new(room, list, count))
);
const GET_PLATFORM_INFO: cl_icd::clGetPlatformInfo_t =
    query!(clGetPlatformInfo(platform: Handle, name: u32) => platform::info(raw::platform(platform)?, name));

/// Each side is an origin, a row pitch and a slice pitch.
unsafe fn rect_shape(sides: [(*const usize, usize, usize); 2], region: *const usize) -> crate::error::Result<Shape> {
    // SAFETY: the application passes what the specification requires.
    unsafe {
        let [first, second] =
            sides.map(|(origin, row_pitch, slice_pitch)| Rect { origin: raw::triple(origin), row_pitch, slice_pitch });
        Shape::rect(first, second, raw::triple(region))
    }
}

/// The one call that may give both an object and an error.
unsafe extern "C" fn link_program(
    context: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    input_count: u32,
    inputs: *const Handle,
    callback: NotifyFn,
    data: *mut c_void,
    code: *mut cl_int,
) -> Handle {
    let mut linked = null_mut();
    // SAFETY: the application passes what the specification requires.
    unsafe {
        let outcome = guard("clLinkProgram", context, || {
            let (context, call) = (object(context)?, raw::build((count, devices), options, (callback, data))?);
            build::link(context, call, &raw::objects(input_count, inputs)?, &mut linked)
        });
        Out::new(code).set(outcome.err().unwrap_or(CL_SUCCESS));
    }
    linked
}

unsafe fn image_part<'a>(
    call: &Enqueue,
    image: Handle,
    origin: *const usize,
    region: *const usize,
) -> crate::error::Result<Part<'a>> {
    // SAFETY: the application passes what the specification requires.
    unsafe { Part::new(call, object(image)?, raw::triple(origin), raw::triple(region)) }
}

/// It is a hint, and the loader passes it to no driver.
extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}

#[rustfmt::skip]
const GET_SUB_GROUP_INFO: cl_icd::clGetKernelSubGroupInfo_t = status!(clGetKernelSubGroupInfo(kernel: Handle,
        device: Handle, name: u32, input_size: usize, input: *const c_void, room: usize, value: *mut c_void,
        size: *mut usize)
    => AnswerOut { room, value, size }.write(kernel::sub_group_info(object(kernel)?, raw::optional_object(device)?, name,
        raw::slice(input.cast(), input_size), room)?));

/// The loader exports two of these names too, and its symbols come first. So nothing in the driver refers to them.
mod exported {
    use super::*;

    #[unsafe(no_mangle)]
    unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
        // SAFETY: the same contract.
        unsafe { extensions::function(name) }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn clIcdGetPlatformIDsKHR(room: u32, list: *mut Handle, count: *mut u32) -> cl_int {
        // SAFETY: the same contract.
        unsafe { (const { GET_PLATFORM_IDS.unwrap() })(room, list, count) }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn clGetPlatformInfo(
        platform: Handle,
        name: u32,
        room: usize,
        value: *mut c_void,
        size: *mut usize,
    ) -> cl_int {
        // SAFETY: the same contract.
        unsafe { (const { GET_PLATFORM_INFO.unwrap() })(platform, name, room, value, size) }
    }
}
