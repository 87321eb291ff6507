//! Writes a kernel, one instruction after another.
//!
//! Regions nest by [`Builder::open`] and [`Builder::close`]; the instruction that owns them is
//! pushed afterwards. Whatever follows a break in its region is unreachable, and is left out.

use rustc_hash::FxHashMap;

use smallvec::smallvec;

use super::*;

/// The words and the memory of a `View` parameter.
#[derive(Clone, Debug)]
pub struct ViewParam {
    /// Its elements.
    pub memory: MemoryId,
    /// The extent of each axis.
    pub shape: Values,
    /// The stride of each axis, in elements.
    pub strides: Values,
}

/// A region that is still being written.
#[derive(Default)]
struct OpenRegion {
    insts: Vec<Inst>,
    exit: Option<Exit>,
    /// The expressions that go out of scope with it.
    numbered: Vec<Expr>,
}

/// Open regions that [`Builder::suspend`] has put aside.
pub struct Suspended(Vec<OpenRegion>);

/// Writes a kernel.
pub struct Builder {
    /// What the kernel takes and names.
    pub header: Header,
    /// The line that new instructions come from.
    pub loc: Loc,
    values: Arena<Value, Type>,
    vars: Arena<Var, Type>,
    labels: u32,
    current: OpenRegion,
    enclosing: Vec<OpenRegion>,
    definitions: HandleMap<Value, Expr>,
    /// The expressions in scope, if they are being folded and merged.
    numbering: Option<FxHashMap<Expr, Value>>,
}

impl Builder {
    /// A builder that writes exactly what it is told.
    pub fn new(header: Header) -> Self {
        Self {
            header,
            loc: Loc::default(),
            values: Arena::default(),
            vars: Arena::default(),
            labels: 0,
            current: OpenRegion::default(),
            enclosing: Vec::new(),
            definitions: HandleMap::new(),
            numbering: None,
        }
    }

    /// A builder that folds each expression, and reuses an equal one that is in scope.
    pub fn folding(header: Header) -> Self {
        Self {
            numbering: Some(FxHashMap::default()),
            ..Self::new(header)
        }
    }

    /// Ends the kernel, and turns its variables into SSA values.
    pub fn finish(mut self) -> Kernel {
        let body = self.close([]);
        let Self {
            header,
            values,
            labels,
            vars,
            ..
        } = self;
        let mut kernel = Kernel {
            header,
            values,
            labels,
            body,
        };
        if !vars.is_empty() {
            ssa::remove_variables(&mut kernel, &vars);
        }
        kernel
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value]
    }

    /// The expression behind a value.
    pub fn definition(&self, value: Value) -> Option<Expr> {
        self.definitions.get(value).copied()
    }

    /// The value's constant, if it is one.
    pub fn as_const(&self, value: Value) -> Option<Scalar> {
        match self.definition(value)? {
            Expr::Const(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// How many values have been defined: a measure of the kernel's size so far.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    /// How many regions are open around the next instruction.
    pub fn depth(&self) -> usize {
        self.enclosing.len()
    }

    /// A value that nothing defines yet, for a loop's parameter.
    pub fn fresh(&mut self, ty: Type) -> Value {
        self.values.push(ty)
    }

    /// Appends an instruction whose results have these types.
    pub fn push(&mut self, op: Op, types: &[Type]) -> Values {
        let results: Values = types.iter().map(|&ty| self.fresh(ty)).collect();
        if self.is_reachable() {
            self.current.insts.push(Inst {
                op,
                results: results.clone(),
                loc: self.loc,
            });
        }
        results
    }
}

/// Parameters, memories and messages.
impl Builder {
    /// Declares the next word of the arguments, and reads it.
    pub fn scalar_param(&mut self, ty: Type, role: Role) -> Value {
        self.header.params.push(Param { ty, role });
        self.input(Input::Param(self.header.params.len() - 1))
    }

    fn buffer(&mut self, name: &str, element_bytes: u64, writable: bool) -> MemoryId {
        let buffer = self.header.buffers().count();
        self.memory(name, Space::Global { buffer, writable }, element_bytes, 0)
    }

    /// Declares the next buffer as a slice. Gives its memory and its length.
    pub fn slice_param(
        &mut self,
        name: &str,
        element_bytes: u64,
        writable: bool,
    ) -> (MemoryId, Value) {
        (
            self.buffer(name, element_bytes, writable),
            self.scalar_param(Type::U64, Role::Extent),
        )
    }

    /// Declares the next buffer as a view.
    pub fn view_param(
        &mut self,
        name: &str,
        element_bytes: u64,
        writable: bool,
        rank: usize,
    ) -> ViewParam {
        ViewParam {
            memory: self.buffer(name, element_bytes, writable),
            shape: (0..rank)
                .map(|_| self.scalar_param(Type::U64, Role::Extent))
                .collect(),
            strides: (0..rank)
                .map(|_| self.scalar_param(Type::U64, Role::Stride))
                .collect(),
        }
    }

    /// Declares a memory.
    pub fn memory(&mut self, name: &str, space: Space, element_bytes: u64, len: u64) -> MemoryId {
        self.header.memories.push(Memory {
            name: name.to_owned(),
            space,
            element_bytes,
            len,
        })
    }

    /// Declares shared memory of `len` elements, and fills it with zeros here.
    pub fn shared(&mut self, name: &str, element_bytes: u64, len: Value) -> MemoryId {
        let memory = self.memory(name, Space::Shared, element_bytes, 0);
        self.push(Op::Allocate { memory, len }, &[]);
        memory
    }

    /// Declares a message at the current line.
    pub fn message(&mut self, pieces: Vec<Piece>) -> MessageId {
        self.header.messages.push(Message {
            pieces,
            loc: self.loc,
        })
    }
}

/// Expressions.
impl Builder {
    /// Computes an expression.
    pub fn eval(&mut self, mut expr: Expr) -> Value {
        if self.numbering.is_some() {
            match fold::fold(self, expr) {
                fold::Folded::Value(value) => return value,
                fold::Folded::Expr(folded) => expr = folded,
            }
        }
        if let Some(&value) = self.numbering.as_ref().and_then(|known| known.get(&expr)) {
            return value;
        }
        let ty = expr.ty(&self.header.params, |value| self.values[value]);
        let value = self.push(Op::Eval(expr), &[ty])[0];
        self.definitions.insert(value, expr);
        if let Some(known) = &mut self.numbering {
            known.insert(expr, value);
            self.current.numbered.push(expr);
        }
        value
    }

    /// A constant.
    pub fn constant(&mut self, scalar: impl Into<Scalar>) -> Value {
        self.eval(Expr::Const(scalar.into()))
    }

    /// An integer constant of the same type as `like`.
    pub fn int_like(&mut self, like: Value, value: i128) -> Value {
        self.constant(Scalar::int(self.ty(like), value))
    }

    /// Something that the launch provides.
    pub fn input(&mut self, input: Input) -> Value {
        self.eval(Expr::Input(input))
    }

    /// See [`Expr::Unary`].
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.eval(Expr::Unary(op, a))
    }

    /// See [`Expr::Binary`].
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.eval(Expr::Binary(op, a, b))
    }

    /// An operation whose second operand is an integer constant.
    pub fn binary_imm(&mut self, op: BinaryOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.int_like(a, b.into());
        self.binary(op, a, b)
    }

    /// See [`Expr::Compare`].
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.eval(Expr::Compare(op, a, b))
    }

    /// A comparison whose second operand is an integer constant.
    pub fn compare_imm(&mut self, op: CompareOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.int_like(a, b.into());
        self.compare(op, a, b)
    }

    /// See [`Expr::Select`].
    pub fn select(&mut self, cond: Value, a: Value, b: Value) -> Value {
        self.eval(Expr::Select(cond, a, b))
    }

    /// See [`Expr::Cast`]. A cast to the value's own type writes nothing.
    pub fn cast(&mut self, ty: Type, a: Value) -> Value {
        if self.ty(a) == ty {
            a
        } else {
            self.eval(Expr::Cast(ty, a))
        }
    }

    /// See [`Expr::Bitcast`]. A cast to the value's own type writes nothing.
    pub fn bitcast(&mut self, ty: Type, a: Value) -> Value {
        if self.ty(a) == ty {
            a
        } else {
            self.eval(Expr::Bitcast(ty, a))
        }
    }

    /// The value's bits, zero-extended to a `u64`.
    pub fn to_word(&mut self, a: Value) -> Value {
        let bits = if self.ty(a) == Type::Bool {
            a
        } else {
            self.bitcast(self.ty(a).unsigned(), a)
        };
        self.cast(Type::U64, bits)
    }

    /// The value of this type that has the low bits of an unsigned integer.
    pub fn of_word(&mut self, ty: Type, word: Value) -> Value {
        if ty == Type::Bool {
            return self.compare_imm(CompareOp::Ne, word, 0);
        }
        let bits = self.cast(ty.unsigned(), word);
        self.bitcast(ty, bits)
    }

    /// `!a`
    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    /// `a + b`
    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Add, a, b)
    }

    /// `a * b`
    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Mul, a, b)
    }

    /// `a & b`
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::And, a, b)
    }

    /// The row-major position of `index` within `shape`, over the axes of the launch.
    pub fn row_major(&mut self, index: fn(usize) -> Input, shape: fn(usize) -> Input) -> Value {
        let mut position = self.input(index(0));
        for axis in 1..self.header.rank {
            let (extent, inner) = (self.input(shape(axis)), self.input(index(axis)));
            let outer = self.mul(position, extent);
            position = self.add(outer, inner);
        }
        position
    }
}

/// Effects.
impl Builder {
    /// See [`Op::Load`].
    pub fn load(&mut self, ty: Type, memory: MemoryId, index: Value) -> Value {
        self.push(Op::Load { memory, index }, &[ty])[0]
    }

    /// See [`Op::Store`].
    pub fn store(&mut self, memory: MemoryId, index: Value, value: Value) {
        self.push(
            Op::Store {
                memory,
                index,
                values: smallvec![value],
            },
            &[],
        );
    }

    /// See [`Op::Atomic`]. It is any but a load or a store.
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        memory: MemoryId,
        index: Value,
        operands: &[Value],
    ) -> Value {
        self.push(
            Op::Atomic {
                op,
                memory,
                index,
                operands: operands.into(),
            },
            &[self.ty(operands[0])],
        )[0]
    }

    /// See [`Op::Barrier`].
    pub fn barrier(&mut self) {
        self.push(Op::Barrier, &[]);
    }

    /// See [`Op::Collective`].
    pub fn collective(&mut self, scope: Scope, op: Collective, operands: &[Value]) -> Value {
        let ty = if op == Collective::Ballot {
            Type::U64
        } else {
            self.ty(operands[0])
        };
        self.push(
            Op::Collective {
                scope,
                op,
                operands: operands.into(),
            },
            &[ty],
        )[0]
    }

    /// See [`Op::Tile`].
    pub fn tile(&mut self, op: TileOp, operands: &[Value], results: &[Type]) -> Values {
        let operands = operands.into();
        self.push(Op::Tile { op, operands }, results)
    }

    /// Faults unless `ok`. Each `{}` of `text` shows the next of `values`.
    pub fn check(&mut self, ok: Value, text: &str, values: &[Value]) {
        let mut shown = values
            .iter()
            .map(|&value| Piece::Value(self.ty(value), Format::default()));
        let mut pieces = Vec::new();
        for part in text.split("{}") {
            pieces.push(Piece::Text(part.to_owned()));
            pieces.extend(shown.next());
        }
        let message = self.message(pieces);
        self.push(
            Op::Check {
                ok,
                message,
                values: values.into(),
            },
            &[],
        );
    }

    /// Faults unless `index < len`.
    pub fn check_bounds(&mut self, index: Value, len: Value) {
        let ok = self.compare(CompareOp::Lt, index, len);
        self.check(
            ok,
            "index out of bounds: the len is {} but the index is {}",
            &[len, index],
        );
    }
}

/// Variables.
impl Builder {
    /// Declares a variable, for the rest of the current region.
    pub fn var(&mut self, init: Value) -> Var {
        let var = self.vars.push(self.ty(init));
        self.set(var, init);
        var
    }

    /// Reads a variable.
    pub fn get(&mut self, var: Var) -> Value {
        self.push(Op::Get(var), &[self.vars[var]])[0]
    }

    /// Writes a variable.
    pub fn set(&mut self, var: Var, value: Value) {
        self.push(Op::Set(var, value), &[]);
    }
}

/// Control flow.
impl Builder {
    /// A label for a block or a loop.
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::new(self.labels as usize - 1)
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
            exit: exit.unwrap_or(Exit {
                target: None,
                values,
                loc: self.loc,
            }),
        }
    }

    /// Appends instructions that were written into a region of their own.
    pub fn append(&mut self, insts: Vec<Inst>) {
        if self.is_reachable() {
            self.current.insts.extend(insts);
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
        let (label, counter) = (self.label(), self.fresh(self.ty(start)));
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
