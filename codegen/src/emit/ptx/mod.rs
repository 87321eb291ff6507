//! Prints a kernel that is lowered for a GPU as PTX, which NVIDIA's driver compiles with no other library.
//!
//! Three passes first do what a C compiler would: `unroll` unrolls short loops, `sink` moves work into the
//! rare paths, and `legalise` contracts, inlines the math library, and rewrites what PTX has no
//! instruction for.
//!
//! The printer then writes about one instruction for each that is left, and leaves registers, scheduling
//! and common subexpressions to the driver's assembler.
//!
//! The user's own names and texts never reach the PTX, but for the ASCII letters of the kernel's name.

mod address;
mod asynchronous;
mod atomic;
mod control;
mod division;
mod expr;
mod legalise;
mod memory;
mod printer;
mod register;
mod sink;
mod subroutine;
mod target;
mod tile;
mod unroll;

use std::fmt::Write;

use gridlane_ir::ir::*;
use gridlane_ir::{Error, Result};

use self::printer::Printer;
use self::target::Target;
use super::asynchronous::map_name;
use super::memories::Layout;
use super::{Dialect, Source, entry_point, resident_groups};
use crate::gpu::NativeGroup;

/// Something that the printer has no instruction for.
struct Unsupported(String);

type Printed<T = ()> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl std::fmt::Debug) -> Printed<T> {
    Err(Unsupported(format!("{what:?}")))
}

/// Prints a lowered kernel for a GPU whose compute capability is `sm`, such as 90 for 9.0.
pub fn emit(kernel: &Kernel, group: NativeGroup, sm: u32) -> Result<Source> {
    module(kernel, group, Target::new(sm, kernel)).map_err(|Unsupported(what)| {
        let reason = format!("gridlane has no PTX for {what} on sm_{sm}");
        Error::compile(&kernel.header.name, reason)
    })
}

fn module(kernel: &Kernel, group: NativeGroup, target: Target) -> Printed<Source> {
    let (resident, maps) = (resident_groups(kernel, group), kernel.tensor_maps());
    let kernel = sink::sink(&unroll::unroll_short_loops(kernel));
    let legal = legalise::legalise(&kernel, target);
    let (kernel, header) = (&legal.kernel, &legal.kernel.header);
    let static_bytes = Dialect::Cuda.static_shared_bytes();
    let layout = Layout::new(kernel, static_bytes);

    let mut printer = Printer::new(&legal, target);
    printer.maps.clone_from(&maps);
    printer.declare_memories(&layout);
    printer.region(&kernel.body, &[])?;

    let mut text = target.to_string();
    if let Some(alignment) = layout.dynamic_alignment {
        _ = writeln!(
            text,
            ".extern .shared .align {alignment} .b8 {}[];",
            memory::DYNAMIC
        );
    }
    for subroutine in &printer.subroutines {
        text += &subroutine.definition(target)?;
    }
    let entry = entry_point(&header.name);
    _ = writeln!(text, "\n.visible .entry {entry}(");
    for (id, _) in header.buffers() {
        _ = writeln!(text, "  .param .u64 {id},");
    }
    _ = write!(
        text,
        "  .param .align 8 .b8 words[{}]",
        8 * header.params.len()
    );
    for map in &maps {
        _ = write!(
            text,
            ",\n  .param .align 64 .b8 {}[128]",
            map_name(&maps, map)
        );
    }
    text += "\n)\n";
    // With `.reqntid` the assembler would see through the workarounds' hidden zero.
    _ = writeln!(text, ".maxntid {}, 1, 1", group.threads);
    if let Some(resident) = resident {
        _ = writeln!(text, ".minnctapersm {resident}");
    }
    text += &printer.into_body();
    Ok(Source::new(text, entry, layout.dynamic_bytes))
}
