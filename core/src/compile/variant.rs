//! Finds a launch's facts, and builds the variant that relies on them.

use super::geometry::Groups;
use super::{Request, Source};
use crate::analysis::interval::Interval;
use crate::analysis::ranges::{self, Facts};
use crate::analysis::uniformity::{Loads, Uniformity};
use crate::backend::{self, DeviceInfo, Strategy, WordLayout};
use crate::ir::*;
use crate::passes::assume::assume;
use crate::passes::narrow::narrow;
use crate::passes::simplify::simplify;
use crate::passes::specialise::{Constants, specialise};
use crate::passes::zeroing;
use crate::{Error, Result};

/// A kernel with its constants fixed.
pub struct Specialised {
    pub constants: Constants,
    ir: Kernel,
    definitions: HandleMap<Value, Expr>,
    /// The comparisons on an item's position that a launch may decide.
    guards: Vec<Value>,
}

/// All that a variant relies on.
#[derive(Default, PartialEq)]
pub struct Key {
    facts: Facts,
    /// The buffers that a `u32` index cannot span.
    large: HandleSet<MemoryId>,
    has_partial_groups: bool,
}

impl Specialised {
    pub fn new(source: &Source, constants: Constants, info: &DeviceInfo) -> Result<Self> {
        source.check_features(info)?;
        let mut ir = specialise(&source.ir, &constants)?;
        check_limits(&ir.header, info)?;
        if info.strategy != Strategy::Verbatim {
            ir = simplify(&ir);
        }
        // Elsewhere a guard costs little, and deciding it would make more sizes into variants.
        let guards = if source.observes_group {
            guards(&ir)
        } else {
            Vec::new()
        };
        Ok(Self {
            constants,
            definitions: ir.definitions(),
            guards,
            ir,
        })
    }

    pub fn key(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        groups: &Groups,
    ) -> Key {
        if info.strategy == Strategy::Verbatim {
            return Key {
                has_partial_groups: true,
                ..Key::default()
            };
        }
        Key {
            facts: self.facts(source, request, groups, &groups.counts()),
            large: self.large_buffers(request),
            has_partial_groups: !source.observes_group || groups.has_partial(),
        }
    }

    /// The facts that hold in the first `within` groups along each axis.
    fn facts(&self, source: &Source, request: &Request, groups: &Groups, within: &[u64]) -> Facts {
        let counts = groups.counts();
        let below = |end: u64| Some(Interval::new(0, i128::from(end) - 1));
        let input = |input| match input {
            Input::Param(index) => {
                let value =
                    Scalar::from_bits(self.ir.header.params[index].ty, request.words[index]);
                source.relevant()[index].then(|| Interval::exactly(value.as_int()))
            }
            Input::GlobalIndex(axis) => {
                below(groups.range[axis].min(within[axis] * groups.workgroup[axis] as u64))
            }
            Input::LocalIndex(axis) => below(groups.workgroup[axis] as u64),
            Input::GroupIndex(axis) => below(within[axis]),
            Input::RangeShape(axis) => Some(Interval::exactly(groups.range[axis].into())),
            Input::GroupCount(axis) => Some(Interval::exactly(counts[axis].into())),
            _ => None,
        };
        ranges::analyse(&self.ir, &self.definitions, &self.guards, &input)
    }

    fn large_buffers(&self, request: &Request) -> HandleSet<MemoryId> {
        let mut large = HandleSet::default();
        self.ir.body.walk(&mut |inst| {
            if let Some((memory, _)) = inst.op.access()
                && let Space::Global { buffer, .. } = self.ir.header.memories[memory].space
                && request.spans[buffer] / self.ir.ty(inst.accessed()[0]).bytes() > MAX_NARROW
            {
                large.insert(memory);
            }
        });
        large
    }

    pub fn build(&self, key: &Key, info: &DeviceInfo) -> Result<backend::Kernel> {
        let workgroup = self.constants.workgroup.clone();
        let ir = match info.strategy {
            Strategy::Verbatim => self.ir.clone(),
            _ => self.optimise(&key.facts, &key.large, key.has_partial_groups),
        };
        validate(&ir)?;
        Ok(backend::Kernel::of_items(
            ir,
            workgroup,
            key.has_partial_groups,
            info,
        ))
    }

    fn optimise(
        &self,
        facts: &Facts,
        large: &HandleSet<MemoryId>,
        has_partial_groups: bool,
    ) -> Kernel {
        let mut ir = self.ir.clone();
        assume(&mut ir.body, facts);
        let mut ir = simplify(&narrow(ir, &facts.wide, large));
        if !has_partial_groups {
            zeroing::drop_unread(&mut ir, &self.constants.workgroup);
        }
        ir
    }
}

fn guards(kernel: &Kernel) -> Vec<Value> {
    let uniformity = Uniformity::new(kernel, Loads::MayRace);
    let sources = crate::analysis::dependence::Sources::new(kernel, |inst| {
        matches!(
            inst.op,
            Op::Eval(Expr::Unary(..) | Expr::Binary(..) | Expr::Select(..))
        )
    });
    let mut conditions = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::If { cond, .. } | Op::Eval(Expr::Select(cond, ..)) = inst.op {
            conditions.push(cond);
        }
    });
    let decides = sources.closure(conditions);
    let mut guards = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::Eval(Expr::Compare(..)) = inst.op
            && decides.contains(inst.result())
            && !uniformity.of(inst.result()).is_uniform()
        {
            guards.push(inst.result());
        }
    });
    guards
}

fn check_limits(header: &Header, info: &DeviceInfo) -> Result<()> {
    let check = |what: &str, requested: u128, limit: u128| {
        let what = format!(
            "the size in bytes of the {what} of kernel `{}` on {info}",
            header.name
        );
        if requested <= limit {
            Ok(())
        } else {
            Err(Error::Limit {
                what,
                requested,
                limit,
            })
        }
    };
    check(
        "shared memory",
        header.shared_bytes(),
        info.limits.shared_bytes.into(),
    )?;
    // The two logs may take a pointer each.
    let words = header.buffers().count() + 2 + WordLayout::of(header).count();
    check(
        "arguments",
        8 * words as u128,
        info.limits.argument_bytes as u128,
    )
}
