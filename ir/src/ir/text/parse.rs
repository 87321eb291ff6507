//! Reads a kernel's declarations and the nesting of its code.

use super::lex::{Line, ParseError, Parsed, lines};
use super::operation::{self, TYPES, handle, list, try_handle};
use crate::ir::*;
use crate::loc::intern;

/// Reads what displaying a [`Kernel`] gives. The result is not yet [validated](validate).
pub fn parse(text: &str) -> Result<Kernel, ParseError> {
    let mut lines = lines(text);
    let mut parser = Parser {
        line: lines.next().unwrap_or(Line::after(text)),
        lines: &mut lines,
        end: Line::after(text),
        kernel: Kernel::default(),
        loc: Loc::default(),
    };
    parser.title()?;
    while parser.declaration()? {}
    parser.kernel.body = parser.region(0)?;
    parser.line.end()?;
    Ok(parser.kernel)
}

struct Parser<'a, 'b> {
    line: Line<'a>,
    lines: &'b mut dyn Iterator<Item = Line<'a>>,
    end: Line<'a>,
    kernel: Kernel,
    loc: Loc,
}

/// Declarations.
impl Parser<'_, '_> {
    /// Reads any source line at the end of the line, and goes on to the next.
    fn finish_line(&mut self) -> Parsed<Loc> {
        if self.line.eat("@") {
            if self.line.is_at_string() {
                self.loc = Loc {
                    file: intern(&self.line.string()?),
                    ..Loc::default()
                };
                self.line.expect(":")?;
            }
            self.loc.line = self.line.number()?;
            self.loc.call = self.line.eat("in").then(|| self.call()).transpose()?;
        }
        self.line.end()?;
        self.line = self.lines.next().unwrap_or(self.end);
        Ok(self.loc)
    }

    fn call(&mut self) -> Parsed<CallId> {
        let end = self.kernel.header.calls.next_id();
        self.line.read("a call that is declared above", |token| {
            let id = CallId(token.strip_prefix('c')?.parse().ok()?);
            (id < end).then_some(id)
        })
    }

    fn title(&mut self) -> Parsed<()> {
        let (line, header) = (&mut self.line, &mut self.kernel.header);
        line.expect("kernel")?;
        header.name = line.string()?;
        line.expect("rank")?;
        header.rank = line.number()?;
        if line.eat("workgroup") {
            line.expect("[")?;
            header.workgroup = Some(list(line, "]", Line::number)?);
            line.expect("]")?;
        }
        header.whole_groups = line.eat("whole_groups");
        header.strict_float = line.eat("strict_float");
        header.reassociate = line.eat("reassociate");
        if line.eat("tape") {
            header.tape = Some(line.number()?);
        }
        header.is_library = line.eat("library");
        if line.eat("generics") {
            header.generics = line.string()?;
        }
        self.finish_line().map(drop)
    }

    /// Reads a declaration, and says whether there was one. Handles are declared in order.
    fn declaration(&mut self) -> Parsed<bool> {
        let (line, header) = (&mut self.line, &mut self.kernel.header);
        if line.eat("params") {
            header.params = list(line, "", param)?;
            self.finish_line()?;
        } else if line.eat("value") {
            let name = line.string()?;
            line.expect(":")?;
            let count: usize = line.number()?;
            line.expect("from")?;
            let first: usize = line.number()?;
            header
                .value_names
                .push((name, first..first.saturating_add(count)));
            self.finish_line()?;
        } else if line.eat(&MemoryId::new(header.memories.len()).to_string()) {
            header.memories.push(memory(line)?);
            self.finish_line()?;
        } else if line.eat(&header.calls.next_id().to_string()) {
            line.expect(":")?;
            let call = Call {
                function: intern(&line.string()?),
                is_library: line.eat("library"),
                site: self.finish_line()?,
            };
            self.kernel.header.calls.push(call);
        } else if line.eat(&MessageId::new(header.messages.len()).to_string()) {
            let arrays = match line.eat("of") {
                true => list(line, ":", handle)?,
                false => Vec::new(),
            };
            line.expect(":")?;
            let pieces = list(line, "@", piece)?;
            let loc = self.finish_line()?;
            self.kernel.header.messages.push(Message {
                pieces,
                loc,
                arrays,
            });
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

fn param(line: &mut Line<'_>) -> Parsed<Param> {
    let roles = [Role::Scalar, Role::Constant, Role::Extent, Role::Stride];
    Ok(Param {
        ty: operation::ty(line)?,
        role: line.one_of("a role", &roles)?,
    })
}

fn memory(line: &mut Line<'_>) -> Parsed<Memory> {
    let name = line.string()?;
    line.expect(":")?;
    let space = if line.eat("global") {
        let (buffer, writable) = (line.number()?, line.eat("write"));
        if !writable {
            line.expect("read")?;
        }
        Space::Global { buffer, writable }
    } else {
        line.one_of("a space", &[Space::Shared, Space::Private])?
    };
    let is_shadow = line.eat("shadow");
    line.expect(",")?;
    let len = line.take(|token| token.parse().ok()).unwrap_or(0);
    line.expect("elements")?;
    line.expect("of")?;
    let (element_bytes, mut shape) = (line.number()?, Vec::new());
    if line.eat(",") {
        line.expect("shape")?;
        line.expect("[")?;
        shape = list(line, "]", Line::number)?;
        line.expect("]")?;
    }
    Ok(Memory {
        name,
        space,
        element_bytes,
        len,
        shape,
        is_shadow,
    })
}

fn piece(line: &mut Line<'_>) -> Parsed<Piece> {
    use Style::*;
    if line.is_at_string() {
        return line.string().map(Piece::Text);
    }
    let ty = operation::ty(line)?;
    let style = line.variant(&[
        Debug, LowerHex, UpperHex, Octal, Binary, LowerExp, UpperExp, Signed,
    ]);
    let mut format = Format {
        style: style.unwrap_or(Display),
        ..Format::default()
    };
    if let Some(align) = line.variant(&[Align::Left, Align::Center, Align::Right]) {
        let Ok(fill) = line.string()?.parse() else {
            return line.error("a fill of one character before this");
        };
        format.align = Some((fill, align));
    }
    format.plus = line.eat("plus");
    format.alternate = line.eat("alternate");
    format.zero_pad = line.eat("zero_pad");
    format.width = line.eat("width").then(|| line.number()).transpose()?;
    format.precision = line.eat("precision").then(|| line.number()).transpose()?;
    Ok(Piece::Value(ty, format))
}

/// Code.
impl Parser<'_, '_> {
    /// Reads up to a closing brace, or to the end of the text.
    fn region(&mut self, depth: usize) -> Parsed<Region> {
        if depth > 2 * MAX_DEPTH {
            return self.line.error("less nesting");
        }
        let mut region = Region::default();
        while !["", "}"].contains(&self.line.peek()) {
            if self.line.eat("yield") {
                region.exit.values = list(&mut self.line, "@", handle)?.into();
                self.finish_line()?;
                break;
            }
            if self.line.eat("break") {
                *region.exit = Exit {
                    target: Some(handle(&mut self.line)?),
                    values: operation::trailing(&mut self.line)?,
                    loc: self.finish_line()?,
                };
                break;
            }
            region.insts.push(self.inst(depth)?);
        }
        Ok(region)
    }

    fn inst(&mut self, depth: usize) -> Parsed<Inst> {
        let results = self.definitions()?;
        if !results.is_empty() {
            self.line.expect("=")?;
        }
        let mut op = match self.construct()? {
            Some(op) => op,
            None => operation::leaf(
                &mut self.line,
                results.first().map(|&it| self.kernel.ty(it)),
            )?,
        };
        let mut regions = op.regions_mut().into_iter();
        let Some(first) = regions.next() else {
            drop(regions);
            let loc = self.finish_line()?;
            return Ok(self.kernel.new_inst(op, results, loc));
        };
        let loc = self.nested(first, depth)?;
        if let Some(second) = regions.next()
            && self.line.eat("else")
        {
            self.nested(second, depth)?;
        }
        drop(regions);
        self.finish_line()?;
        Ok(self.kernel.new_inst(op, results, loc))
    }

    /// Reads a region with its braces, and gives the source line of the first.
    fn nested(&mut self, region: &mut Region, depth: usize) -> Parsed<Loc> {
        self.line.expect("{")?;
        let loc = self.finish_line()?;
        *region = self.region(depth + 1)?;
        self.line.expect("}")?;
        Ok(loc)
    }

    /// Reads the head of an `if`, a block or a loop, if that is next.
    fn construct(&mut self) -> Parsed<Option<Op>> {
        let body = Region::default();
        Ok(Some(if self.line.eat("if") {
            Op::If {
                cond: handle(&mut self.line)?,
                then: body,
                otherwise: Region::default(),
            }
        } else if self.line.eat("block") {
            Op::Block {
                label: self.label()?,
                body,
            }
        } else if self.line.eat("loop") {
            let label = self.label()?;
            self.line.expect("(")?;
            let params = self.definitions()?;
            [")", "from", "("]
                .iter()
                .try_for_each(|token| self.line.expect(token))?;
            let init = list(&mut self.line, ")", handle)?.into();
            self.line.expect(")")?;
            Op::Loop {
                label,
                params,
                init,
                body,
            }
        } else {
            return Ok(None);
        }))
    }

    /// Reads any `v1: u32, v2: f32`.
    fn definitions(&mut self) -> Parsed<Values> {
        let mut values = Values::new();
        while let Some(value) = try_handle::<Value>(&mut self.line) {
            self.line.expect(":")?;
            *entry(&mut self.kernel.values, value, TYPES[0]) = operation::ty(&mut self.line)?;
            values.push(value);
            self.line.eat(",");
        }
        Ok(values)
    }

    fn label(&mut self) -> Parsed<Label> {
        let line = &mut self.line;
        let label = handle(line)?;
        let hints = entry(&mut self.kernel.labels, label, Hints::default());
        hints.is_finite = line.eat("finite");
        hints.may_stop_early = line.eat("may_stop_early");
        hints.catches_faults = line.eat("catches_faults");
        hints.expected_trips = line.eat("trips").then(|| line.number()).transpose()?;
        if line.eat("unroll") {
            hints.unroll = Unroll::Fully;
        } else if line.eat("unroll_by") {
            hints.unroll = Unroll::By(line.number()?);
        }
        Ok(label)
    }
}

/// A handle's entry. Passes leave gaps in the numbering, which get `filler`.
fn entry<H: Handle, T: Copy>(arena: &mut Arena<H, T>, handle: H, filler: T) -> &mut T {
    while arena.get(handle).is_none() {
        arena.push(filler);
    }
    &mut arena[handle]
}
