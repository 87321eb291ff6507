//! Writes the text form.

use std::fmt::{self, Display, Formatter};

use super::snake;
use crate::ir::*;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self, f, Detail::Whole).kernel()
    }
}

impl Kernel {
    /// The text without source lines, hints and most declarations, so that moving a kernel within
    /// its file does not change it. Stored tuning results hold its hash: it must stay as it is.
    pub fn abridged(&self) -> impl Display {
        fmt::from_fn(|f| Printer::new(self, f, Detail::Abridged).kernel())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Abridged,
    Whole,
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = match *self {
            Expr::Const(scalar) => return write!(f, "{scalar}"),
            Expr::Input(input) => return f.write_str(&snake(input)),
            Expr::Unary(op, _) => snake(op),
            Expr::Binary(op, ..) => snake(op),
            Expr::Compare(op, ..) => snake(op),
            Expr::Math(function, _) => snake(function),
            Expr::Math2(function, ..) => snake(function),
            Expr::Fma(..) => "fma".to_owned(),
            Expr::Select(..) => "select".to_owned(),
            Expr::Cast(..) => "cast".to_owned(),
            Expr::Bitcast(..) => "bitcast".to_owned(),
        };
        write!(f, "{name} {}", list(&self.operands()))
    }
}

fn list(items: &[impl Display]) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The values, each after a comma.
fn trailing(values: &[Value]) -> String {
    values.iter().map(|value| format!(", {value}")).collect()
}

struct Printer<'a, 'f> {
    kernel: &'a Kernel,
    f: &'a mut Formatter<'f>,
    detail: Detail,
    depth: usize,
    /// The source line that was last written.
    loc: Loc,
}

/// Declarations.
impl<'a, 'f> Printer<'a, 'f> {
    fn new(kernel: &'a Kernel, f: &'a mut Formatter<'f>, detail: Detail) -> Self {
        Self {
            kernel,
            f,
            detail,
            depth: 0,
            loc: Loc::default(),
        }
    }

    fn kernel(&mut self) -> fmt::Result {
        let header = &self.kernel.header;
        self.line(&self.title(), self.loc)?;
        self.depth += 1;
        if self.detail == Detail::Whole && !header.params.is_empty() {
            let param = |param: &Param| format!("{} {}", param.ty, snake(param.role));
            let params: Vec<String> = header.params.iter().map(param).collect();
            self.line(&format!("params {}", params.join(", ")), self.loc)?;
        }
        if self.detail == Detail::Whole {
            for (name, params) in &header.value_names {
                let (first, count) = (params.start, params.len());
                self.line(&format!("value {name:?}: {count} from {first}"), self.loc)?;
            }
        }
        for (id, memory) in header.memories.iter() {
            self.line(
                &format!("{id} {:?}: {}", memory.name, self.memory(memory)),
                self.loc,
            )?;
        }
        if self.detail == Detail::Whole {
            for (id, call) in header.calls.iter() {
                let library = if call.is_library { " library" } else { "" };
                self.line(&format!("{id}: {:?}{library}", call.function), call.site)?;
            }
            for (id, message) in header.messages.iter() {
                let pieces: Vec<String> = message.pieces.iter().map(piece).collect();
                let arrays = match &message.arrays[..] {
                    [] => String::new(),
                    arrays => format!(" of {}", list(arrays)),
                };
                self.line(&format!("{id}{arrays}: {}", pieces.join(", ")), message.loc)?;
            }
        }
        self.depth -= 1;
        self.region(&self.kernel.body)
    }

    fn title(&self) -> String {
        let header = &self.kernel.header;
        let mut title = match self.detail {
            Detail::Abridged => format!("kernel {} rank {}", header.name, header.rank),
            Detail::Whole => format!("kernel {:?} rank {}", header.name, header.rank),
        };
        if let Some(shape) = &header.workgroup {
            title += &format!(" workgroup {shape:?}");
        }
        let flags = [
            (header.whole_groups, " whole_groups"),
            (header.strict_float, " strict_float"),
            (header.reassociate, " reassociate"),
        ];
        title.extend(
            flags
                .iter()
                .filter(|(is_set, _)| *is_set)
                .map(|(_, flag)| *flag),
        );
        title.extend(header.tape.map(|len| format!(" tape {len}")));
        if self.detail == Detail::Whole {
            title.extend(header.is_library.then_some(" library"));
            if !header.generics.is_empty() {
                title += &format!(" generics {:?}", header.generics);
            }
        }
        title
    }

    fn memory(&self, memory: &Memory) -> String {
        let mut space = match memory.space {
            Space::Global {
                buffer,
                writable: true,
            } => format!("global {buffer} write"),
            Space::Global {
                buffer,
                writable: false,
            } => format!("global {buffer} read"),
            Space::Shared | Space::Private => snake(memory.space),
        };
        space.extend(memory.is_shadow.then_some(" shadow"));
        let shape = match &memory.shape[..] {
            [] => String::new(),
            shape => format!(", shape {shape:?}"),
        };
        match (self.detail, memory.space) {
            (Detail::Abridged, Space::Global { .. }) => space,
            (Detail::Abridged, _) => format!("{space} {} bytes", memory.bytes()),
            (Detail::Whole, _) if memory.len == 0 => {
                format!("{space}, elements of {}{shape}", memory.element_bytes)
            }
            (Detail::Whole, _) => format!(
                "{space}, {} elements of {}{shape}",
                memory.len, memory.element_bytes
            ),
        }
    }
}

fn piece(piece: &Piece) -> String {
    let (ty, format) = match piece {
        Piece::Text(text) => return format!("{text:?}"),
        Piece::Value(ty, format) => (ty, format),
    };
    let options = [
        (format.style != Style::Display).then(|| snake(format.style)),
        format
            .align
            .map(|(fill, align)| format!("{} {:?}", snake(align), fill.to_string())),
        format.plus.then(|| "plus".to_owned()),
        format.alternate.then(|| "alternate".to_owned()),
        format.zero_pad.then(|| "zero_pad".to_owned()),
        format.width.map(|width| format!("width {width}")),
        format.precision.map(|digits| format!("precision {digits}")),
    ];
    let options = options.into_iter().flatten();
    options.fold(ty.to_string(), |text, option| format!("{text} {option}"))
}

/// Code.
impl Printer<'_, '_> {
    fn line(&mut self, text: &str, loc: Loc) -> fmt::Result {
        let indent = 2 * self.depth;
        write!(self.f, "{:indent$}{}", "", text.trim_end())?;
        let last = std::mem::replace(&mut self.loc, loc);
        if self.detail == Detail::Abridged || loc == last {
            return writeln!(self.f);
        }
        match loc.file == last.file {
            true => write!(self.f, " @{}", loc.line)?,
            false => write!(self.f, " @{:?}:{}", loc.file, loc.line)?,
        }
        match loc.call {
            Some(call) => writeln!(self.f, " in {call}"),
            None => writeln!(self.f),
        }
    }

    /// A label where it is declared, with its hints.
    fn label(&self, label: Label) -> String {
        let mut text = label.to_string();
        if self.detail == Detail::Abridged {
            return text;
        }
        let Hints {
            is_finite,
            unroll,
            expected_trips,
            may_stop_early,
            catches_faults,
        } = self.kernel.labels[label];
        text.extend(is_finite.then_some(" finite"));
        text.extend(may_stop_early.then_some(" may_stop_early"));
        text.extend(catches_faults.then_some(" catches_faults"));
        text.extend(expected_trips.map(|trips| format!(" trips {trips}")));
        match unroll {
            Unroll::Auto => {}
            Unroll::Fully => text += " unroll",
            Unroll::By(factor) => text += &format!(" unroll_by {factor}"),
        }
        text
    }

    fn message(&self, id: MessageId) -> String {
        match self.detail {
            Detail::Abridged => self.kernel.header.messages[id].to_string(),
            Detail::Whole => id.to_string(),
        }
    }

    fn typed(&self, values: &[Value]) -> String {
        let typed = |&value: &Value| format!("{value}: {}", self.kernel.ty(value));
        values.iter().map(typed).collect::<Vec<_>>().join(", ")
    }

    fn region(&mut self, region: &Region) -> fmt::Result {
        self.depth += 1;
        region.insts.iter().try_for_each(|inst| self.inst(inst))?;
        match (region.exit.target, &region.exit.values[..]) {
            (Some(label), values) => self.line(
                &format!("break {label}{}", trailing(values)),
                region.exit.loc,
            )?,
            (None, []) => {}
            (None, values) => self.line(&format!("yield {}", list(values)), self.loc)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> fmt::Result {
        let equals = if inst.results.is_empty() { "" } else { " = " };
        self.line(
            &format!("{}{equals}{}", self.typed(&inst.results), self.op(&inst.op)),
            inst.loc,
        )?;
        let regions = inst.op.regions();
        let Some(first) = regions.first() else {
            return Ok(());
        };
        self.region(first)?;
        if let Some(second) = regions.get(1)
            && !(second.insts.is_empty() && second.yields() && second.exit.values.is_empty())
        {
            self.line("} else {", self.loc)?;
            self.region(second)?;
        }
        self.line("}", self.loc)
    }

    fn op(&self, op: &Op) -> String {
        let is_whole = self.detail == Detail::Whole;
        match op {
            // Digits do not tell one NaN from another.
            Op::Eval(Expr::Const(scalar)) if is_whole && scalar.is_nan() => {
                format!("{:#x}", scalar.bits())
            }
            Op::Eval(expr) => expr.to_string(),
            Op::Tile {
                op: TileOp::AssertUniform(scope),
                operands,
            } if !is_whole => {
                format!("tile agree {}{}", snake(scope), trailing(operands))
            }
            Op::Load { memory, index } => format!("load {memory}[{index}]"),
            Op::Store {
                memory,
                index,
                values,
            } => format!("store {memory}[{index}]{}", trailing(values)),
            Op::Atomic {
                op,
                memory,
                index,
                operands,
            } => {
                let name = if let AtomicOp::Update(op) = op {
                    snake(op)
                } else {
                    snake(op)
                };
                format!("atomic {name} {memory}[{index}]{}", trailing(operands))
            }
            Op::Allocate { memory, len } => format!("allocate {memory}, {len}"),
            Op::Barrier => "barrier".to_owned(),
            Op::SubgroupBarrier => "subgroup_barrier".to_owned(),
            Op::Tile { op, operands } => format!("tile {op}{}", trailing(operands)),
            Op::Collective {
                scope,
                op,
                operands,
            } => {
                let name = if let Collective::Reduce(op) = op {
                    snake(op)
                } else {
                    snake(op)
                };
                format!("{} {name} {}", snake(scope), list(operands))
            }
            Op::Check {
                ok,
                message,
                values,
            } => {
                format!("check {ok}, {}{}", self.message(*message), trailing(values))
            }
            Op::Fault {
                ok,
                stops,
                message,
                item_and_values,
            } => {
                let stops = if *stops { " stops" } else { "" };
                format!(
                    "fault{stops} {ok}, {}{}",
                    self.message(*message),
                    trailing(item_and_values)
                )
            }
            Op::Print { message, values } => {
                format!("print {}{}", self.message(*message), trailing(values))
            }
            Op::Linearised(operands) => {
                format!("linearised {}{}", operands[0], trailing(&operands[1..]))
            }
            Op::NoOverflow(value) if is_whole => format!("no_overflow {value}"),
            Op::NoOverflow(value) => format!("exact {value}"),
            Op::If { cond, .. } => format!("if {cond} {{"),
            Op::Block { label, .. } => format!("block {} {{", self.label(*label)),
            Op::Loop {
                label,
                params,
                init,
                ..
            } => {
                format!(
                    "loop {} ({}) from ({}) {{",
                    self.label(*label),
                    self.typed(params),
                    list(init)
                )
            }
            Op::Get(var) => format!("get {var}"),
            Op::Set(var, value) => format!("set {var}, {value}"),
        }
    }
}
