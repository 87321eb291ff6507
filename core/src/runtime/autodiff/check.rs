//! Checks a launch's gradient against finite differences.
//!
//! It draws a direction `v` for the argument and weights `w` for all the outputs. The gradient of `w · f`,
//! along `v`, must then be `w · (f(x + v) - f(x - v)) / 2`.

use gridlane_ir::autodiff::{Differentiation, Mode, derivative_type};
use gridlane_ir::ir::{Header, Type};
use gridlane_ir::range::LaunchRange;
use gridlane_lang::front::Cell;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::data::Data;
use super::element::Element;
use super::launch::{Named, find};
use super::region::Region;
use super::{invalid, variables};
use crate::Result;
use crate::runtime::allocation::Allocation;
use crate::runtime::arguments::Buffer;
use crate::runtime::{Arguments, Definition, Launch, capture_prints, commands, strided};

/// Numbers from -1 to 1.
fn noise(seed: usize) -> impl Iterator<Item = f64> {
    (0u64..).map(move |at| {
        xxh3_64_with_seed(&at.to_le_bytes(), seed as u64) as i64 as f64 / i64::MAX as f64
    })
}

/// The relative step at which the errors of truncation and of rounding are about equal.
fn step(ty: Type) -> f64 {
    match ty {
        Type::F64 => 1e-6,
        Type::F32 => 2e-3,
        _ => 5e-2,
    }
}

/// A launch that can be run on other data.
struct Trial<'a, 'l> {
    launch: &'l Launch<'a>,
    size: &'l [usize],
    named: Named,
    /// With the variables' values in their places.
    words: Vec<u64>,
    /// Each buffer's, and then the named value's if that is one.
    data: Vec<Data>,
}

impl Launch<'_> {
    /// Compares the gradient with respect to one argument with finite differences, and gives the relative
    /// error. It runs the kernel three times on copies, and changes no array.
    ///
    /// Where the kernel is smooth, expect an error below about `1e-6` in `f64`, and `1e-2` in `f32`.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch) with a [`gradient`](Self::gradient), and any fault.
    pub fn check_gradient<const N: usize>(
        mut self,
        name: &str,
        range: impl LaunchRange<N>,
    ) -> Result<f64> {
        commands::refuse("check a gradient")?;
        let size = self.set_start(range)?;
        self.arguments.error.take().map_or(Ok(()), |it| Err(*it))?;
        let header = &self.lowered(N)?.header;
        self.context(&header.name)?;
        Trial::new(&self, header, name, &size)?.error(header, name)
    }
}

impl<'a, 'l> Trial<'a, 'l> {
    fn new(launch: &'l Launch<'a>, header: &Header, name: &str, size: &'l [usize]) -> Result<Self> {
        let named = find(header, launch.arguments.buffers.len(), name)?;
        let mut words = launch.arguments.words.clone();
        for variable in &launch.arguments.variables {
            variable
                .contents
                .read_into(&mut words[variable.words.clone()])?;
        }
        let download = |buffer: &Buffer<'_>| {
            let (end, context) = (buffer.offset + buffer.span, buffer.memory.context);
            let (copy, mut bytes) = (
                Allocation::holding(context, &vec![0; end])?,
                vec![0; buffer.span],
            );
            // SAFETY: the launch borrows the argument, and the copy is ours and reaches as far.
            unsafe {
                strided::mirror(&copy, buffer, &words)?;
                copy.read(buffer.offset, &mut bytes)?;
            }
            let element = Element::new(buffer.cells, buffer.form.element_bytes)?;
            Ok(Data { element, bytes })
        };
        let mut data = launch
            .arguments
            .buffers
            .iter()
            .map(download)
            .collect::<Result<Vec<_>>>()?;
        if let Named::Value(params) = &named {
            let offsets = (0..).step_by(8);
            let cells = offsets
                .zip(&header.params[params.clone()])
                .map(|(offset, it)| Cell { offset, ty: it.ty });
            data.push(Data {
                element: Element {
                    bytes: 8 * params.len(),
                    cells: cells.collect(),
                },
                bytes: bytemuck::cast_slice(&words[params.clone()]).to_vec(),
            });
        }
        Ok(Self {
            launch,
            size,
            named,
            words,
            data,
        })
    }

    fn error(&self, header: &Header, name: &str) -> Result<f64> {
        let buffers = &self.launch.arguments.buffers;
        let (mut variables, mut shadows, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (buffer, (memory, _))) in buffers.iter().zip(header.buffers()).enumerate() {
            let is_named = matches!(self.named, Named::Buffer(named, _) if named == at);
            let Some(zeros) = self.data[at]
                .zero_shadow()
                .filter(|_| is_named || buffer.form.writable)
            else {
                continue;
            };
            let own = Region::of(buffer, &self.words);
            variables.push(variables::buffer(memory, &own, zeros.element.bytes));
            shadows.push(if buffer.form.writable {
                zeros.with_floats(noise(at + 1))
            } else {
                zeros
            });
            positions.push(at);
        }
        let is_output =
            |&(_, &at): &(usize, &usize)| buffers.get(at).is_some_and(|it| it.form.writable);
        let named = match &self.named {
            &Named::Buffer(at, _) => at,
            Named::Value(params) => {
                let mut zeros = self.data[buffers.len()].clone();
                zeros.bytes.fill(0);
                zeros
                    .element
                    .cells
                    .iter_mut()
                    .for_each(|cell| cell.ty = derivative_type(cell.ty));
                variables.push(variables::value(name, params.clone(), &zeros.element));
                shadows.push(zeros);
                positions.push(buffers.len());
                buffers.len()
            }
        };
        let outputs: Vec<(usize, &usize)> =
            positions.iter().enumerate().filter(is_output).collect();
        let Some(own) = positions
            .iter()
            .position(|&at| at == named)
            .filter(|_| !outputs.is_empty())
        else {
            return invalid(format!(
                "to check a gradient, `{name}` and some output must hold floats"
            ));
        };

        let types = positions
            .iter()
            .flat_map(|&at| self.data[at].element.floats());
        let [before, after] =
            self.either_side(named, types.map(|cell| step(cell.ty)).fold(0.0, f64::max));
        let what = Differentiation::new(Mode::Reverse, variables);
        let derivative = self.launch.derivatives()?.get(&what);
        let gradient = self.run(derivative, &self.data, &shadows)?[self.data.len() + own].floats();
        let terms: Vec<f64> = changes(&before[named], &after[named])
            .zip(gradient)
            .map(|(dx, slope)| dx * slope)
            .collect();

        let definition = self.launch.definition;
        let (before, after) = (
            self.run(definition, &before, &[])?,
            self.run(definition, &after, &[])?,
        );
        let mut observed = 0.0;
        for (shadow, &at) in outputs {
            let changes = changes(&before[at], &after[at]);
            observed += changes
                .zip(shadows[shadow].floats())
                .map(|(dy, weight)| dy * weight)
                .sum::<f64>();
        }
        // The terms may cancel by chance, and their errors do not.
        let scale = terms
            .iter()
            .map(|it| it * it)
            .sum::<f64>()
            .sqrt()
            .max(observed.abs());
        let difference = (terms.iter().sum::<f64>() - observed).abs();
        Ok(if difference == 0.0 {
            0.0
        } else {
            difference / scale
        })
    }

    /// All the data, with those at one position moved a random step back, and the same step forth.
    fn either_side(&self, at: usize, step: f64) -> [Vec<Data>; 2] {
        let floats = self.data[at].floats();
        // A step in proportion keeps each number's sign, whatever the range of their sizes.
        let least_size = if floats.iter().all(|&x| x == 0.0) {
            1.0
        } else {
            0.0
        };
        [-step, step].map(|step| {
            let (mut data, moved) = (self.data.clone(), floats.iter().zip(noise(0)));
            data[at] = data[at]
                .with_floats(moved.map(|(x, random)| x + step * x.abs().max(least_size) * random));
            data
        })
    }

    /// Launches a kernel on copies of the data and the shadows, and gives both as it leaves them.
    fn run(&self, definition: &Definition, data: &[Data], shadows: &[Data]) -> Result<Vec<Data>> {
        let context = self.launch.context("")?;
        let mut all: Vec<Data> = data.iter().chain(shadows).cloned().collect();
        let regions = all.iter().map(|it| it.upload(context));
        let regions = regions.collect::<Result<Vec<_>>>()?;

        let mut arguments = Arguments::new();
        arguments.words.clone_from(&self.words);
        if let (Named::Value(params), Some(value)) = (&self.named, data.last()) {
            bytemuck::cast_slice_mut(&mut arguments.words[params.clone()])
                .copy_from_slice(&value.bytes);
        }
        for (buffer, Region { memory, .. }) in self.launch.arguments.buffers.iter().zip(&regions) {
            arguments.buffers.push(Buffer {
                memory,
                offset: 0,
                ..*buffer
            });
        }
        regions[data.len()..]
            .iter()
            .for_each(|it| it.pass_as_slice(&mut arguments, true));
        let mut launch = Launch::new(definition, arguments);
        launch
            .extent
            .workgroup
            .clone_from(&self.launch.extent.workgroup);
        capture_prints(|| {
            launch.run(self.size, false)?;
            // SAFETY: the memories are ours, and of those sizes.
            let read = |(data, region): (&mut Data, &Region)| unsafe {
                region.memory.read(0, &mut data.bytes)
            };
            all.iter_mut().zip(&regions).try_for_each(read)
        })
        .0?;
        Ok(all)
    }
}

/// How much each float has changed. One that stays NaN or infinite has not.
fn changes(before: &Data, after: &Data) -> impl Iterator<Item = f64> + use<> {
    let change = |(x, y): (f64, f64)| {
        if x.to_bits() == y.to_bits() {
            0.0
        } else {
            y - x
        }
    };
    before.floats().into_iter().zip(after.floats()).map(change)
}
