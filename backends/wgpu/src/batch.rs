//! Gathers work into submissions, since one costs as much as dozens of launches.

use std::collections::VecDeque;
use std::sync::Arc;

use gridlane_core::backend::Dispatch;
use smallvec::SmallVec;

use crate::errors::{Failure, checked};
use crate::heartbeat::{Heartbeat, Receipt};
use crate::program::Pipeline;
use crate::queries::Slot;
use crate::quirks::Quirks;
use crate::transfer::Place;

/// The first batch after a wait is short, so that the device starts. Each full one doubles the next.
const FIRST_COMMANDS: usize = 64;
const MAX_COMMANDS: usize = 256;
/// Work of this many threads or bytes is worth a submission of its own, so that the device starts.
const MAX_LOAD: u64 = 1 << 20;
/// The host waits rather than run further ahead, which bounds the memory that submissions hold.
const MAX_IN_FLIGHT: usize = 16;
/// Room for the longest arguments, and for a full batch of usual ones.
const ARGUMENT_BYTES: usize = 64 << 10;

/// Something for the device to do.
pub enum Command {
    Launch {
        /// Which of the batch's bind groups it has, and so which pipeline.
        group: usize,
        /// Where its arguments start.
        arguments: u32,
        grid: [u32; 3],
    },
    Copy {
        to: (wgpu::Buffer, u64),
        from: (wgpu::Buffer, u64),
        bytes: u64,
    },
    Zero {
        to: (wgpu::Buffer, u64),
        bytes: u64,
    },
    /// Writes the time to a query.
    Stamp(Slot),
    /// Copies that time to the start of a buffer.
    Resolve(Slot, wgpu::Buffer),
}

/// A pipeline's buffers, bound. Making one is much of the cost of a launch, so a batch's launches share
/// them. None is kept for longer, since it keeps its buffers alive.
struct BindGroup {
    pipeline: Arc<Pipeline>,
    buffers: SmallVec<[wgpu::Buffer; 8]>,
    native: wgpu::BindGroup,
}

/// The work that has not been submitted yet. All streams share it, as they share wgpu's one queue.
pub struct Batch {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    commands: Vec<Command>,
    max_commands: usize,
    groups: Vec<BindGroup>,
    /// Whether wgpu holds uploads, which run before the commands.
    has_uploads: bool,
    load: u64,
    /// The launches' arguments, and the uniform buffer that they go to.
    arguments: (Vec<u8>, wgpu::Buffer),
    argument_alignment: usize,
    grid_limit: u32,
    in_flight: VecDeque<Submission>,
    heartbeat: Option<Heartbeat>,
    /// Why a submission failed. It may have held any thread's work, so nothing runs after it.
    failure: Option<String>,
}

/// Work that the device has been handed.
#[derive(Clone, Default)]
pub struct Submission {
    index: Option<wgpu::SubmissionIndex>,
    receipt: Option<Arc<Receipt>>,
}

impl Submission {
    /// Blocks until it has run.
    pub fn wait(&self, device: &wgpu::Device) -> Result<(), Failure> {
        let wait = wgpu::PollType::Wait {
            submission_index: self.index.clone(),
            timeout: None,
        };
        let poll = || device.poll(wait.clone()).map(drop).map_err(Failure::other);
        // Other buffers' mappings rely on this poll, which a receipt that has been read would skip.
        poll()?;
        (self.receipt.as_ref()).map_or(Ok(()), |receipt| receipt.check(poll))
    }
}

impl Batch {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        quirks: Quirks,
    ) -> Result<Self, Failure> {
        let has_heartbeat = quirks.hides_failures || quirks.skips_empty_passes;
        let uniform = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("gridlane's arguments"),
            size: ARGUMENT_BYTES as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            commands: Vec::new(),
            max_commands: FIRST_COMMANDS,
            groups: Vec::new(),
            has_uploads: false,
            load: 0,
            arguments: (Vec::new(), uniform),
            argument_alignment: device.limits().min_uniform_buffer_offset_alignment as usize,
            grid_limit: device.limits().max_compute_workgroups_per_dimension,
            in_flight: VecDeque::new(),
            heartbeat: has_heartbeat.then(|| Heartbeat::new(device)).transpose()?,
            failure: None,
        })
    }

    /// Adds a command that has `load` threads or bytes.
    pub fn push(&mut self, command: Command, load: u64) -> Result<(), Failure> {
        self.commands.push(command);
        self.add_load(load)
    }

    fn add_load(&mut self, load: u64) -> Result<(), Failure> {
        self.load = self.load.saturating_add(load);
        let is_full = self.load >= MAX_LOAD || self.commands.len() >= self.max_commands;
        if is_full || self.failure.is_some() {
            let next = (2 * self.max_commands).min(MAX_COMMANDS);
            self.submit()?;
            self.max_commands = next;
        }
        Ok(())
    }

    /// Adds an upload of whole words.
    pub fn upload(&mut self, to: Place<'_>, from: &[u8]) -> Result<(), Failure> {
        if !self.commands.is_empty() {
            self.submit()?;
        }
        self.queue.write_buffer(to.buffer, to.offset, from);
        self.has_uploads = true;
        // Each upload holds a staging buffer, however small it is.
        self.add_load((from.len() as u64).max(MAX_LOAD / FIRST_COMMANDS as u64))
    }

    /// Adds a launch. `buffers` are those of the dispatch.
    pub fn launch(
        &mut self,
        pipeline: &Arc<Pipeline>,
        dispatch: &Dispatch<'_>,
        buffers: &[&wgpu::Buffer],
    ) -> Result<(), Failure> {
        let shader = &pipeline.shader;
        if self.arguments.0.len() + shader.argument_bytes > ARGUMENT_BYTES {
            self.submit()?;
        }
        let group = self.bind_group(pipeline, buffers)?;
        let bytes = &mut self.arguments.0;
        let arguments = bytes.len() as u32;
        shader.write_arguments(dispatch, bytes);
        bytes.resize(bytes.len().next_multiple_of(self.argument_alignment), 0);

        let (grid, threads) = (dispatch.grid(), dispatch.kernel().threads().unwrap_or(1));
        let load = (grid.into_iter().map(u64::from)).fold(threads.into(), u64::saturating_mul);
        // A grid at the limit is a part of a split launch, whose next part is about to follow.
        let load = if grid.contains(&self.grid_limit) {
            0
        } else {
            load
        };
        let launch = Command::Launch {
            group,
            arguments,
            grid,
        };
        self.push(launch, load)
    }

    /// Finds or makes the bind group of a launch.
    fn bind_group(
        &mut self,
        pipeline: &Arc<Pipeline>,
        buffers: &[&wgpu::Buffer],
    ) -> Result<usize, Failure> {
        let shader = &pipeline.shader;
        let bound = || shader.bindings.iter().map(|at| buffers[at.buffer]);
        let serves = |group: &BindGroup| {
            Arc::ptr_eq(&group.pipeline, pipeline) && group.buffers.iter().eq(bound())
        };
        if let Some(known) = self.groups.iter().rposition(serves) {
            return Ok(known);
        }
        let arguments = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.arguments.1,
            offset: 0,
            size: wgpu::BufferSize::new(shader.argument_bytes as u64),
        });
        let arrays = bound().map(wgpu::Buffer::as_entire_binding);
        let entries: SmallVec<[_; 8]> = (0..)
            .zip(std::iter::once(arguments).chain(arrays))
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        // An invalid group is refused here, where it would spoil the whole batch later.
        let native = checked(&self.device, || {
            Ok(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            }))
        })?;
        self.groups.push(BindGroup {
            pipeline: pipeline.clone(),
            buffers: bound().cloned().collect(),
            native,
        });
        Ok(self.groups.len() - 1)
    }

    /// Submits, with one more command.
    pub fn submit_with(&mut self, command: Command) -> Result<Submission, Failure> {
        self.commands.push(command);
        self.submit()
    }

    /// Hands the device all that is gathered, and gives the latest submission.
    pub fn submit(&mut self) -> Result<Submission, Failure> {
        if self.failure.is_none() && (self.has_uploads || !self.commands.is_empty()) {
            let outcome = checked(&self.device.clone(), || self.send());
            self.failure = outcome.err().map(|failure| failure.to_string());
        }
        self.commands.clear();
        self.groups.clear();
        self.arguments.0.clear();
        (self.has_uploads, self.load, self.max_commands) = (false, 0, FIRST_COMMANDS);
        match &self.failure {
            Some(why) => Err(Failure::other(why)),
            None => Ok(self.in_flight.back().cloned().unwrap_or_default()),
        }
    }

    fn send(&mut self) -> Result<(), Failure> {
        let (bytes, uniform) = &self.arguments;
        if !bytes.is_empty() {
            self.queue.write_buffer(uniform, 0, bytes);
        }
        let mut encoder = self.encode();
        let heartbeat = self.heartbeat.as_mut();
        let receipt = heartbeat.map(|it| it.receipt(&self.device, &mut encoder));
        let receipt = receipt.transpose()?.map(Arc::new);
        // A device that is lost raises no error, and only takes no more work.
        let index = self.queue.submit([encoder.finish()]);
        let index = Some(index.ok_or_else(|| Failure::other("the device is lost"))?);
        self.in_flight.push_back(Submission { index, receipt });
        let is_far_ahead = self.in_flight.len() > MAX_IN_FLIGHT;
        let oldest = self.in_flight.pop_front_if(|_| is_far_ahead);
        oldest.map_or(Ok(()), |oldest| oldest.wait(&self.device))
    }

    /// Takes the commands, and encodes them.
    pub fn encode(&mut self) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let are_launches = |a: &Command, b: &Command| {
            matches!((a, b), (Command::Launch { .. }, Command::Launch { .. }))
        };
        for run in self.commands.chunk_by(are_launches) {
            let pass = encode_run(&mut encoder, run, &self.groups);
            if let (Some(mut pass), Some(heartbeat)) = (pass, &mut self.heartbeat) {
                heartbeat.beat(&mut pass);
            }
        }
        self.commands.clear();
        encoder
    }
}

/// Encodes some launches, or one other command. Gives the pass, if that takes one.
fn encode_run<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    run: &[Command],
    groups: &[BindGroup],
) -> Option<wgpu::ComputePass<'a>> {
    match &run[0] {
        Command::Launch { .. } => return Some(encode_launches(encoder, run, groups)),
        Command::Stamp(slot) => return Some(encode_stamp(encoder, slot)),
        Command::Copy { to, from, bytes } => {
            encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *bytes);
        }
        Command::Zero { to, bytes } => encoder.clear_buffer(&to.0, to.1, Some(*bytes)),
        Command::Resolve(Slot { set, index }, to) => {
            encoder.resolve_query_set(set, *index..index + 1, to, 0);
        }
    }
    None
}

/// Only the edges of a pass can be timed on every platform.
fn encode_stamp<'a>(encoder: &'a mut wgpu::CommandEncoder, slot: &Slot) -> wgpu::ComputePass<'a> {
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
            query_set: &slot.set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(slot.index),
        }),
    })
}

fn encode_launches<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    launches: &[Command],
    groups: &[BindGroup],
) -> wgpu::ComputePass<'a> {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for launch in launches {
        if let Command::Launch {
            group,
            arguments,
            grid: [x, y, z],
        } = *launch
        {
            pass.set_pipeline(&groups[group].pipeline.native);
            pass.set_bind_group(0, &groups[group].native, &[arguments]);
            pass.dispatch_workgroups(x, y, z);
        }
    }
    pass
}
