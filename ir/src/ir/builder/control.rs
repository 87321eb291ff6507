//! Writes regions, and the constructs that own them.

use smallvec::smallvec;

use super::OpenRegion;
use crate::ir::*;

/// Open regions that [`Builder::suspend`] has put aside.
pub struct Suspended(Vec<OpenRegion>);

impl Builder {
    /// A label for a block or a loop.
    pub fn label(&mut self) -> Label {
        self.label_with(Hints::default())
    }

    /// A label for a block or a loop of which something is known.
    pub fn label_with(&mut self, hints: Hints) -> Label {
        self.labels.push(hints)
    }

    /// Starts a nested region.
    pub fn open(&mut self) {
        self.enclosing.push(std::mem::take(&mut self.current));
    }

    /// Ends the current region. It yields `values`, unless it has already broken.
    pub fn close(&mut self, values: impl IntoIterator<Item = Value>) -> Region {
        let outer = self.enclosing.pop().unwrap_or_default();
        let OpenRegion {
            insts,
            exit,
            numbered,
        } = std::mem::replace(&mut self.current, outer);
        if let Some(known) = &mut self.numbering {
            for expr in numbered {
                known.remove(&expr);
            }
        }
        let values = values.into_iter().collect();
        Region {
            insts,
            exit: Box::new(exit.unwrap_or(Exit {
                target: None,
                values,
                loc: Loc::default(),
            })),
        }
    }

    /// Appends instructions that were written into a region of their own.
    pub fn append(&mut self, mut insts: Vec<Inst>) {
        if !self.is_reachable() {
            return;
        }
        // Each enclosing call appends a helper's body again, so the longer list keeps its memory.
        let earlier = &mut self.current.insts;
        if earlier.len() < insts.len() {
            insts.splice(..0, earlier.drain(..));
            *earlier = insts;
        } else {
            earlier.extend(insts);
        }
    }

    /// Goes on in the enclosing region at `depth`, so that what is written next comes before the
    /// regions that are open within that one. Not for a folding builder.
    pub fn suspend(&mut self, depth: usize) -> Suspended {
        let mut inner = self.enclosing.split_off(depth.min(self.enclosing.len()));
        inner.push(std::mem::take(&mut self.current));
        self.current = inner.remove(0);
        Suspended(inner)
    }

    /// Goes back to the regions that [`Builder::suspend`] left.
    pub fn resume(&mut self, suspended: Suspended) {
        for region in suspended.0 {
            self.enclosing
                .push(std::mem::replace(&mut self.current, region));
        }
    }

    /// Whether the current region has not yet broken.
    pub fn is_reachable(&self) -> bool {
        self.current.exit.is_none()
    }

    /// Leaves the block or the loop with this label.
    pub fn break_to(&mut self, label: Label, values: impl IntoIterator<Item = Value>) {
        let values = values.into_iter().collect();
        self.current.exit.get_or_insert(Exit {
            target: Some(label),
            values,
            loc: self.loc,
        });
    }

    /// Leaves the block or the loop with this label, which has no results, if `cond` holds.
    pub fn break_if(&mut self, cond: Value, label: Label) {
        self.when(cond, |b| b.break_to(label, []));
    }

    /// Appends an `if` of two closed regions. Its results are what they yield.
    pub fn push_if(&mut self, cond: Value, then: Region, otherwise: Region) -> Values {
        let yielding = [&then, &otherwise]
            .into_iter()
            .find(|region| region.yields());
        let values = yielding.map_or(&[][..], |region| &region.exit.values);
        let types: Vec<Type> = values.iter().map(|&value| self.ty(value)).collect();
        self.push(
            Op::If {
                cond,
                then,
                otherwise,
            },
            &types,
        )
    }

    /// Appends a block around a closed region. It has no results but its variables.
    pub fn push_block(&mut self, label: Label, body: Region) {
        self.push(Op::Block { label, body }, &[]);
    }

    /// Appends a loop around a closed region. It has no state but its variables.
    pub fn push_loop(&mut self, label: Label, body: Region) {
        self.push(
            Op::Loop {
                label,
                params: Values::new(),
                init: Values::new(),
                body,
            },
            &[],
        );
    }

    /// Appends an `if` with no `else` and no results.
    pub fn when(&mut self, cond: Value, then: impl FnOnce(&mut Self)) {
        self.open();
        then(self);
        let then = self.close([]);
        self.push_if(cond, then, Region::default());
    }

    /// Appends an `if` that gives the results of `then`, or else zeros.
    pub fn when_or_zeros(&mut self, cond: Value, then: impl FnOnce(&mut Self) -> Values) -> Values {
        self.open();
        let values = then(self);
        let types: Vec<Type> = values.iter().map(|&value| self.ty(value)).collect();
        let then = self.close(values);
        self.open();
        let zeros = self.zeros(&types);
        let otherwise = self.close(zeros);
        self.push(
            Op::If {
                cond,
                then,
                otherwise,
            },
            &types,
        )
    }

    /// A zero of each type.
    pub fn zeros(&mut self, types: &[Type]) -> Values {
        types
            .iter()
            .map(|&ty| self.constant(Scalar::zero(ty)))
            .collect()
    }

    /// Appends `for i in (start..end).step_by(step)`, where `end + step` does not overflow.
    pub fn for_range(
        &mut self,
        start: Value,
        end: Value,
        step: Value,
        body: impl FnOnce(&mut Self, Value),
    ) {
        self.counted_loop(Hints::FINITE, [start, end, step], body);
    }

    /// As [`Builder::for_range`], for a loop of which more is known.
    pub fn counted_loop(
        &mut self,
        hints: Hints,
        [start, end, step]: [Value; 3],
        body: impl FnOnce(&mut Self, Value),
    ) {
        let (label, counter) = (self.label_with(hints), self.fresh(self.ty(start)));
        self.open();
        let done = self.compare(CompareOp::Le, end, counter);
        self.break_if(done, label);
        body(self, counter);
        let next = self.add(counter, step);
        let body = self.close([next]);
        let (params, init) = (smallvec![counter], smallvec![start]);
        self.push(
            Op::Loop {
                label,
                params,
                init,
                body,
            },
            &[],
        );
    }
}
