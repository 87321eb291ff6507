//! Writes and reads the operations on tiles, up to their operands.

use std::fmt::{self, Display, Formatter};

use super::lex::{Line, Parsed};
use super::operation::{SCOPES, handle, ty};
use super::snake;
use crate::ir::*;
use crate::target::MatrixUnit;
use crate::target::layout::{Operand, Order};

impl Display for TileOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::AssertUniform(scope) => write!(f, "assert_uniform {}", snake(scope)),
            Self::Copy(route) => write!(f, "copy {route}"),
            Self::Load(StoredFactor {
                memory,
                element,
                operand,
                tiles: [down, across],
                is_transposed,
            }) => {
                let (operand, flag) = (snake(operand), flag(is_transposed, "transposed"));
                write!(
                    f,
                    "load {operand} {element} {down} by {across} {memory}{flag}"
                )
            }
            Self::Multiply(Product {
                unit,
                element,
                tiles: [down, across, depth],
            }) => {
                let unit = snake(unit);
                write!(f, "multiply {unit} {element} {down} by {across} by {depth}")
            }
            Self::LoadRows(Rows {
                memory,
                element,
                is_transposed,
                pitch,
            }) => {
                let flag = flag(is_transposed, "transposed");
                write!(f, "load_rows {element} {memory}{flag} pitch {pitch}")
            }
            Self::CopyRun(route, len) => write!(f, "copy_run {route} {len}"),
            Self::CommitRuns => f.write_str("commit_runs"),
            Self::AwaitRuns(pending) => write!(f, "await_runs {pending}"),
            Self::InitBarrier(memory) => write!(f, "init_barrier {memory}"),
            Self::ExpectBytes(memory, bytes) => write!(f, "expect_bytes {memory} {bytes}"),
            Self::CopyBox(BoxCopy { to, barriers, map }) => {
                write!(f, "copy_box {to} {barriers} from {map}")
            }
            Self::AwaitBytes(memory) => write!(f, "await_bytes {memory}"),
            Self::FenceShared => f.write_str("fence_shared"),
            Self::BeginProducts => f.write_str("begin_products"),
            Self::MultiplyShared(product) => {
                write!(f, "multiply_shared {} {}", product.element, product.right)?;
                product.left.map_or(Ok(()), |it| write!(f, " left {it}"))
            }
            Self::CommitProducts => f.write_str("commit_products"),
            Self::AwaitProducts(pending) => write!(f, "await_products {pending}"),
        }
    }
}

fn flag(is_set: bool, word: &str) -> String {
    match is_set {
        true => format!(" {word}"),
        false => String::new(),
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} from {}", self.element, self.to, self.from)
    }
}

impl Display for Order {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(pitch) => write!(f, "pitch {pitch}"),
            Self::Swizzled(slab) => write!(f, "swizzled {slab}"),
        }
    }
}

impl Display for SharedFactor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let flag = flag(self.is_depth_first, "depth_first");
        write!(f, "{} {}{flag}", self.memory, self.order)
    }
}

impl Display for TensorMap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [rows, cols] = self.box_shape;
        write!(
            f,
            "{} {} {rows} by {cols} {}",
            self.memory, self.element, self.order
        )?;
        self.dimensions.iter().try_for_each(|word| match word {
            Word::Param(index) => write!(f, " param {index}"),
            Word::Const(number) => write!(f, " const {number}"),
        })
    }
}

pub(super) fn parse(line: &mut Line<'_>) -> Parsed<TileOp> {
    use MatrixUnit::*;
    let (start, what) = (*line, "an operation on tiles");
    Ok(match line.read(what, Some)? {
        "assert_uniform" => TileOp::AssertUniform(line.one_of("a scope", &SCOPES)?),
        "copy" => TileOp::Copy(route(line)?),
        "load" => TileOp::Load(StoredFactor {
            operand: line.one_of("a factor", &[Operand::Left, Operand::Right])?,
            element: ty(line)?,
            tiles: [line.number()?, by(line)?],
            memory: handle(line)?,
            is_transposed: line.eat("transposed"),
        }),
        "multiply" => TileOp::Multiply(Product {
            unit: line.one_of(
                "a matrix unit",
                &[Ampere, Hopper, Cdna1, Cdna2, Rdna3, Rdna4],
            )?,
            element: ty(line)?,
            tiles: [line.number()?, by(line)?, by(line)?],
        }),
        "load_rows" => TileOp::LoadRows(Rows {
            element: ty(line)?,
            memory: handle(line)?,
            is_transposed: line.eat("transposed"),
            pitch: line.expect("pitch").and_then(|()| line.number())?,
        }),
        "copy_run" => TileOp::CopyRun(route(line)?, line.number()?),
        "commit_runs" => TileOp::CommitRuns,
        "await_runs" => TileOp::AwaitRuns(line.number()?),
        "init_barrier" => TileOp::InitBarrier(handle(line)?),
        "expect_bytes" => TileOp::ExpectBytes(handle(line)?, line.number()?),
        "copy_box" => TileOp::CopyBox(BoxCopy {
            to: handle(line)?,
            barriers: handle(line)?,
            map: TensorMap {
                memory: source(line)?,
                element: ty(line)?,
                box_shape: [line.number()?, by(line)?],
                order: order(line)?,
                dimensions: [word(line)?, word(line)?, word(line)?],
            },
        }),
        "await_bytes" => TileOp::AwaitBytes(handle(line)?),
        "fence_shared" => TileOp::FenceShared,
        "begin_products" => TileOp::BeginProducts,
        "multiply_shared" => TileOp::MultiplyShared(SharedProduct {
            element: ty(line)?,
            right: factor(line)?,
            left: line.eat("left").then(|| factor(line)).transpose()?,
        }),
        "commit_products" => TileOp::CommitProducts,
        "await_products" => TileOp::AwaitProducts(line.number()?),
        _ => return start.error(what),
    })
}

fn by<T: std::str::FromStr>(line: &mut Line<'_>) -> Parsed<T> {
    line.expect("by")?;
    line.number()
}

fn source(line: &mut Line<'_>) -> Parsed<MemoryId> {
    line.expect("from")?;
    handle(line)
}

fn route(line: &mut Line<'_>) -> Parsed<Route> {
    Ok(Route {
        element: ty(line)?,
        to: handle(line)?,
        from: source(line)?,
    })
}

fn order(line: &mut Line<'_>) -> Parsed<Order> {
    if line.eat("swizzled") {
        return line.number().map(Order::Swizzled);
    }
    line.expect("pitch")?;
    line.number().map(Order::Rows)
}

fn factor(line: &mut Line<'_>) -> Parsed<SharedFactor> {
    Ok(SharedFactor {
        memory: handle(line)?,
        order: order(line)?,
        is_depth_first: line.eat("depth_first"),
    })
}

fn word(line: &mut Line<'_>) -> Parsed<Word> {
    if line.eat("param") {
        return line.number().map(Word::Param);
    }
    line.expect("const")?;
    line.number().map(Word::Const)
}
