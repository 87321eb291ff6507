//! A call of a kernel, from its arguments to the device's stream.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::definition::{Definition, Program};
use super::device::Context;
use super::faults::{Marks, Suspect};
use super::print::PrintLog;
use super::queue::Stream;
use super::{Arguments, Queue};
use crate::backend::{Binding, Device, DeviceInfo, Dispatch, Kernel};
use crate::compile::{Extent, Geometry};
use crate::gpu::Plan;
use crate::ir::Header;
use crate::shape::{self, Shape};
use crate::tile::Subgroups;
use crate::{AnyDevice, Error, Result};

/// Where a launch can be told to run: a [`Queue`], or a device for its own queue.
pub trait Place {
    #[doc(hidden)]
    fn locate(&self) -> (AnyDevice, Option<Queue>);
}

impl<D: Device + ?Sized> Place for D {
    fn locate(&self) -> (AnyDevice, Option<Queue>) {
        (self.to_any(), None)
    }
}

impl Place for Queue {
    fn locate(&self) -> (AnyDevice, Option<Queue>) {
        (self.device(), Some(self.clone()))
    }
}

/// A kernel with its arguments, which it borrows. Nothing runs until it is given a range.
#[must_use = "nothing runs until `.launch(range)` is called"]
pub struct Launch<'a> {
    definition: &'a Definition,
    arguments: Arguments<'a>,
    workgroup: Option<shape::Index>,
    plan: Option<Box<Plan>>,
    device: Option<AnyDevice>,
    queue: Option<Queue>,
}

impl<'a> Launch<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn new(definition: &'a Definition, arguments: Arguments<'a>) -> Self {
        Self {
            definition,
            arguments,
            workgroup: None,
            plan: None,
            device: None,
            queue: None,
        }
    }

    /// Sets the shape of the workgroups, which has the rank of the range.
    #[inline]
    pub fn workgroup<const N: usize>(mut self, shape: impl Shape<N>) -> Self {
        self.workgroup = Some(shape::index_of(&shape.extents()));
        self
    }

    /// Asks a GPU to widen the kernel by this plan, if that keeps its meaning.
    #[doc(hidden)]
    pub fn plan(mut self, plan: Plan) -> Self {
        self.plan = Some(Box::new(plan));
        self
    }

    /// Sets the queue or the device. Without this, it runs on its arrays' device.
    #[inline]
    pub fn on(mut self, place: &(impl Place + ?Sized)) -> Self {
        let (device, queue) = place.locate();
        (self.device, self.queue) = (Some(device), queue);
        self
    }

    /// Queues one work-item for each point of the range.
    ///
    /// # Errors
    ///
    /// Returns what is wrong with the kernel, the arguments or the sizes; nothing is queued then. A
    /// fault while it runs comes later, from `synchronize` or from reading an output.
    #[inline]
    pub fn launch<const N: usize>(mut self, range: impl Shape<N>) -> Result<()> {
        self.run(&range.extents(), false)
    }

    /// Queues this many whole workgroups along each axis.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    #[inline]
    pub fn launch_groups<const N: usize>(mut self, counts: impl Shape<N>) -> Result<()> {
        self.run(&counts.extents(), true)
    }

    /// The variant that a device like this would be handed.
    #[doc(hidden)]
    pub fn build_for(mut self, range: &[usize], info: &DeviceInfo) -> Result<Kernel> {
        let extent = self.extent(range, false)?;
        let lowered = self.definition.lowered(range.len(), Subgroups::of(info))?;
        crate::compile::build(
            &lowered.source,
            info,
            &lowered.request(&extent, &self.arguments)?,
        )
    }

    fn extent(&mut self, size: &[usize], counts_groups: bool) -> Result<Extent> {
        match self.arguments.error.take() {
            Some(error) => Err(*error),
            None => Ok(Extent {
                size: shape::index_of(size),
                counts_groups,
                workgroup: self.workgroup.take(),
                plan: self.plan.take(),
            }),
        }
    }

    /// The devices that it has been given: by `on`, and with each array.
    fn contexts(&self) -> impl Iterator<Item = &'static Context> {
        let of_arrays = self
            .arguments
            .buffers
            .iter()
            .map(|buffer| buffer.memory.context);
        let chosen = self.device.as_ref().map(|device| device.0);
        chosen.into_iter().chain(of_arrays)
    }

    fn context(&self, kernel: &str) -> Result<&'static Context> {
        let mut all = self.contexts();
        let Some(first) = all.next() else {
            let reason =
                format!("kernel `{kernel}` has no array to tell its device by: add `.on(&device)`");
            return Err(Error::InvalidArgument(reason));
        };
        match all.find(|&other| !std::ptr::eq(first, other)) {
            None => Ok(first),
            Some(other) => Err(Error::InvalidArgument(format!(
                "kernel `{kernel}` would run on {}, but one of its arrays is on {}",
                first.info(),
                other.info()
            ))),
        }
    }

    fn run(&mut self, size: &[usize], counts_groups: bool) -> Result<()> {
        let extent = self.extent(size, counts_groups)?;
        let subgroups = self.contexts().next().map(|it| Subgroups::of(it.info()));
        let lowered = self
            .definition
            .lowered(size.len(), subgroups.unwrap_or_default())?;
        let context = self.context(&lowered.header.name)?;
        let prepared = lowered.prepare(context, extent, &self.arguments)?;
        let Some(program) = &prepared.program else {
            return Ok(());
        };
        let stream = self
            .queue
            .as_ref()
            .map_or_else(|| context.streams.main(context), |queue| Ok(queue.stream()))?;
        Submission {
            context,
            stream,
            program,
            geometry: &prepared.geometry,
        }
        .submit(&mut self.arguments, &lowered.header)
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch")
            .field("workgroup", &self.workgroup)
            .finish_non_exhaustive()
    }
}

/// A launch that has passed every test.
struct Submission<'a> {
    context: &'static Context,
    stream: &'static Stream,
    program: &'a Program,
    geometry: &'a Geometry,
}

impl Submission<'_> {
    fn submit(
        &self,
        Arguments { buffers, words, .. }: &mut Arguments<'_>,
        header: &Arc<Header>,
    ) -> Result<()> {
        let Self {
            context,
            stream,
            program,
            geometry,
        } = *self;
        let mut marks = Marks::default();
        for buffer in buffers.iter() {
            buffer
                .memory
                .acquire(stream, buffer.form.writable, &mut marks)?;
        }
        let print_log = program
            .kernel
            .print_log()
            .map(|_| PrintLog::new(context))
            .transpose()?;
        print_log
            .as_ref()
            .map_or(Ok(()), |log| log.0.acquire(stream, true, &mut marks))?;
        let fault_log = program
            .kernel
            .fault_log()
            .map(|_| context.ledger.reserve(context))
            .transpose()?;

        let mut bindings = SmallVec::<[Binding<'_>; 10]>::new();
        bindings.extend(buffers.iter().map(|buffer| buffer.memory.at(buffer.offset)));
        bindings.extend(fault_log.as_ref().map(|(_, log)| Binding {
            buffer: log,
            offset: 0,
        }));
        bindings.extend(print_log.as_ref().map(|log| log.0.at(0)));
        words.extend_from_slice(geometry.words());
        words.push(fault_log.as_ref().map_or(0, |(id, _)| id.slot as u64));
        let outcome = self.dispatch(&bindings, words);
        drop(bindings);

        // Even a launch that failed may have queued some of its parts.
        let ticket = stream.ticket();
        if let Some((id, _)) = fault_log {
            let (header, range, thread) = (
                header.clone(),
                geometry.range.clone(),
                std::thread::current().id(),
            );
            context.ledger.commit(
                id,
                Suspect {
                    header,
                    range,
                    thread,
                    ticket,
                },
            );
            marks.insert(id);
        }
        for buffer in buffers.iter() {
            if buffer.form.writable {
                buffer.memory.note_write(ticket, &marks);
            } else {
                buffer.memory.note_read(ticket);
            }
        }
        let Some(log) = print_log else { return outcome };
        log.0.note_write(ticket, &Marks::default());
        outcome.and(log.show(header))
    }

    /// Queues the launch, in as many parts as the device's grid demands.
    fn dispatch(&self, buffers: &[Binding<'_>], words: &mut [u64]) -> Result<()> {
        let Program { kernel, handle, .. } = self.program;
        for (origin, grid) in self.geometry.parts() {
            words[kernel.layout().grid_origin()..][..3].copy_from_slice(&origin);
            let dispatch = Dispatch {
                kernel,
                buffers,
                words,
                grid,
            };
            // SAFETY: the program was compiled from this kernel for this signature, the buffers are
            // borrowed as it uses them, and the stream follows all the work that conflicts with it.
            // Memory that is dropped meanwhile is not freed or rewritten before its users finish.
            unsafe {
                self.context
                    .backend
                    .launch(&self.stream.handle, handle, &dispatch)
            }?;
        }
        Ok(())
    }
}
