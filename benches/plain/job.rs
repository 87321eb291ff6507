//! One piece of work, as gridlane and each of its peers does it.

use std::cell::{Cell, RefCell};

use bytemuck::cast_slice_mut;
use gridlane::prelude::*;
use gridlane::{Inspection, Launch, Shape};
use gridlane_codegen::gpu::Schedule;
use gridlane_codegen::schedule::{Choice, Estimate};
use gridlane_core::runtime::WholeGradient;

use crate::Result;
use crate::compare::Tolerance;
use crate::data::{AnyOutput, Memory};
use crate::peer::Peer;

/// What one launch gets done.
#[derive(Clone, Copy)]
pub enum Work {
    Bytes(usize),
    Flops(usize),
    Items(usize),
}

/// Which of a job's gridlane kernels is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    AsWritten,
    /// The same text, with leave to reorder its sums.
    Reassociated,
    /// Reverse mode, once the job has been [differentiated](AnyJob::differentiate).
    Gradient,
}

#[derive(Clone)]
enum Action<'a> {
    Launch(Choice),
    /// Compile it under every schedule that the compiler considers.
    CompileSchedules(&'a RefCell<Vec<(Schedule, Estimate)>>),
    Inspect(&'a str, &'a RefCell<Option<Inspection>>),
    /// With a tape of this length.
    Differentiate(Option<u32>, &'a RefCell<Vec<WholeGradient>>),
    /// With respect to the array of this name.
    CheckGradient(&'a str, &'a Cell<f64>),
}

/// Launches a job's kernel, or inspects it, as the harness needs.
pub struct Launcher<'a> {
    action: Action<'a>,
    /// The job's own, if that takes the launch's place.
    gradient: Option<&'a WholeGradient>,
    /// Counts the launches since the output was reset, from 1.
    pub number: u32,
}

impl<'a> Launcher<'a> {
    pub fn new(choice: Choice, number: u32) -> Self {
        Self {
            number,
            ..Self::doing(Action::Launch(choice))
        }
    }

    fn doing(action: Action<'a>) -> Self {
        Self {
            action,
            gradient: None,
            number: 1,
        }
    }

    pub fn launch<const N: usize>(
        &self,
        launch: Launch<'_>,
        range: impl Shape<N>,
    ) -> gridlane::Result<()> {
        let launch = match self.gradient {
            // SAFETY: it was made for this job, which always makes the same launch.
            Some(gradient) => unsafe { gradient.of(launch) }?,
            None => launch,
        };
        match &self.action {
            Action::Launch(choice) => launch.schedule(choice.clone()).launch(range),
            Action::CompileSchedules(found) => {
                found.replace(launch.compile_schedules(&range.extents(), usize::MAX)?);
                Ok(())
            }
            Action::Inspect(target, found) => {
                found.replace(Some(launch.inspect(range, target)?));
                Ok(())
            }
            Action::Differentiate(tape, found) => {
                found.borrow_mut().extend(launch.whole_gradient(N, *tape)?);
                Ok(())
            }
            Action::CheckGradient(name, error) => launch
                .check_gradient(name, range.extents())
                .map(|it| error.set(it)),
        }
    }
}

type Ours<'a, T, const N: usize> =
    Box<dyn Fn(&mut Array<T, N>, &Launcher) -> gridlane::Result<()> + 'a>;
type Normalise<'a, T> = Box<dyn Fn(&mut [T]) + 'a>;
type Rayon<'a, T> = Box<dyn Fn(&mut [T], u32) + 'a>;

/// The parts of a job that do not depend on its output's type.
#[derive(Default)]
pub struct Terms<'a> {
    pub plain: Option<Peer<'a>>,
    pub tuned: Vec<Peer<'a>>,
    pub second_output: Option<&'a dyn AnyOutput>,
    pub tolerance: Tolerance,
    pub work: Option<Work>,
}

/// A job whose output has elements `T` and rank `N`.
pub struct Job<'a, T, const N: usize> {
    initial: Array<T, N>,
    ours: Vec<(Version, Ours<'a, T, N>)>,
    rayon: Option<Rayon<'a, T>>,
    normalise: Normalise<'a, T>,
    terms: Terms<'a>,
}

impl<'a, T: DeviceType, const N: usize> Job<'a, T, N> {
    /// Every contestant is checked after one run on an output that starts as `initial`.
    pub fn new(
        initial: impl Into<Array<T, N>>,
        kernel: impl Fn(&mut Array<T, N>, &Launcher) -> gridlane::Result<()> + 'a,
    ) -> Self {
        Self {
            initial: initial.into(),
            ours: vec![(Version::AsWritten, Box::new(kernel))],
            rayon: None,
            normalise: Box::new(|_| ()),
            terms: Terms::default(),
        }
    }

    /// A second version of the kernel, which may reorder the sums that a tuned peer reorders.
    pub fn reassociated(
        mut self,
        kernel: impl Fn(&mut Array<T, N>, &Launcher) -> gridlane::Result<()> + 'a,
    ) -> Self {
        self.ours.push((Version::Reassociated, Box::new(kernel)));
        self
    }

    /// The peer on the host. It gets the output and the launch's number.
    pub fn rayon(mut self, peer: impl Fn(&mut [T], u32) + 'a) -> Self {
        self.rayon = Some(Box::new(peer));
        self
    }

    /// The kernel transliterated into CUDA C++.
    pub fn plain(mut self, peer: Peer<'a>) -> Self {
        self.terms.plain = Some(peer);
        self
    }

    /// Adds a tuned CUDA peer, or perhaps one. The fastest counts.
    pub fn tuned(mut self, peer: impl Into<Option<Peer<'a>>>) -> Self {
        self.terms.tuned.extend(peer.into());
        self
    }

    /// Compares a second output too, within the same tolerance.
    pub fn also(mut self, output: &'a dyn AnyOutput) -> Self {
        self.terms.second_output = Some(output);
        self
    }

    /// How far outputs may differ. Without this they must have the same bits.
    pub fn within(mut self, tolerance: Tolerance) -> Self {
        self.terms.tolerance = tolerance;
        self
    }

    /// Is applied to each output before it is compared, as to sort a part whose order is free.
    pub fn normalised(mut self, normalise: impl Fn(&mut [T]) + 'a) -> Self {
        self.normalise = Box::new(normalise);
        self
    }

    /// Lets the table show a rate.
    pub fn work(mut self, work: Work) -> Self {
        self.terms.work = Some(work);
        self
    }

    pub fn prepare(self, memory: &Memory) -> Result<impl AnyJob + use<'a, T, N>> {
        let output = Array::zeros(memory.device(), self.initial.shape())?;
        let layout = OutputLayout::of(&output, memory)?;
        Ok(Prepared {
            job: self,
            output: RefCell::new(output),
            layout,
            gradient: RefCell::default(),
        })
    }
}

/// Where the output is, which gridlane and the CUDA peers write in turn.
#[derive(Clone, Copy)]
pub struct OutputLayout {
    /// On the GPU, if the peers are CUDA's.
    pub address: Option<u64>,
    pub element_size: usize,
    pub bytes: usize,
}

impl OutputLayout {
    pub fn of<T: DeviceType, const N: usize>(
        output: &Array<T, N>,
        memory: &Memory,
    ) -> Result<Self> {
        Ok(Self {
            address: memory.address(output)?,
            element_size: size_of::<T>(),
            bytes: output.len() * size_of::<T>(),
        })
    }
}

/// A job with an output, whose type is hidden so that the harness is compiled once.
pub trait AnyJob {
    fn terms(&self) -> &Terms<'_>;
    fn layout(&self) -> OutputLayout;
    /// The kernel as written comes first.
    fn versions(&self) -> Vec<Version>;
    /// Gives the output its initial contents, and waits for that.
    fn reset(&self) -> Result<()>;
    fn launch(&self, version: Version, launcher: &Launcher) -> gridlane::Result<()>;
    fn read(&self, to: &mut [u8]) -> Result<()>;
    fn rayon(&self, output: &mut [u8], number: u32) -> Result<()>;
    fn normalise(&self, output: &mut [u8]);
    /// Makes [`Version::Gradient`] and gives the names of its inputs, if the job is one launch from floats to floats.
    fn differentiate(&self, tape: Option<u32>) -> Result<Option<Vec<String>>>;
    /// Sets the gradients of the outputs to 1.
    fn seed(&self) -> Result<()>;

    fn compile_schedules(&self, version: Version) -> Result<Vec<(Schedule, Estimate)>> {
        let found = RefCell::default();
        let action = Action::CompileSchedules(&found);
        self.launch(version, &Launcher::doing(action))?;
        Ok(found.into_inner())
    }

    fn check_gradient(&self, name: &str) -> Result<f64> {
        let error = Cell::new(f64::NAN);
        let action = Action::CheckGradient(name, &error);
        self.launch(Version::AsWritten, &Launcher::doing(action))?;
        Ok(error.get())
    }

    fn inspect(&self, version: Version, target: &str) -> Result<Inspection> {
        let found = RefCell::new(None);
        let action = Action::Inspect(target, &found);
        self.launch(version, &Launcher::doing(action))?;
        Ok(found.into_inner().ok_or("the job launches nothing")?)
    }
}

struct Prepared<'a, T, const N: usize> {
    job: Job<'a, T, N>,
    output: RefCell<Array<T, N>>,
    layout: OutputLayout,
    gradient: RefCell<Option<WholeGradient>>,
}

impl<T: DeviceType, const N: usize> AnyJob for Prepared<'_, T, N> {
    fn terms(&self) -> &Terms<'_> {
        &self.job.terms
    }

    fn layout(&self) -> OutputLayout {
        self.layout
    }

    fn versions(&self) -> Vec<Version> {
        self.job.ours.iter().map(|(version, _)| *version).collect()
    }

    fn reset(&self) -> Result<()> {
        self.output.borrow_mut().copy_from(&self.job.initial)?;
        self.job
            .terms
            .second_output
            .map_or(Ok(()), AnyOutput::clear)?;
        Ok(self.job.initial.device().synchronize()?)
    }

    fn launch(&self, version: Version, launcher: &Launcher) -> gridlane::Result<()> {
        if version == Version::Gradient {
            let gradient = self.gradient.borrow();
            let launcher = Launcher {
                action: launcher.action.clone(),
                gradient: gradient.as_ref(),
                number: launcher.number,
            };
            return self.launch(Version::AsWritten, &launcher);
        }
        let mut kernels = self.job.ours.iter().filter(|(it, _)| *it == version);
        kernels.try_for_each(|(_, kernel)| kernel(&mut self.output.borrow_mut(), launcher))
    }

    fn read(&self, to: &mut [u8]) -> Result<()> {
        Ok(self.output.borrow().read_into(cast_slice_mut(to))?)
    }

    fn rayon(&self, output: &mut [u8], number: u32) -> Result<()> {
        let peer = self.job.rayon.as_ref().ok_or("the job has no such peer")?;
        peer(cast_slice_mut(output), number);
        Ok(())
    }

    fn normalise(&self, output: &mut [u8]) {
        (self.job.normalise)(cast_slice_mut(output));
    }

    fn differentiate(&self, tape: Option<u32>) -> Result<Option<Vec<String>>> {
        let found = RefCell::default();
        let action = Action::Differentiate(tape, &found);
        self.launch(Version::AsWritten, &Launcher::doing(action))?;
        let gradient = <[_; 1]>::try_from(found.into_inner()).ok().map(|[it]| it);
        let inputs = gradient.as_ref().map(|it| it.inputs.clone());
        self.gradient.replace(gradient);
        Ok(inputs)
    }

    fn seed(&self) -> Result<()> {
        Ok(self.gradient.borrow().iter().try_for_each(|it| it.seed())?)
    }
}
