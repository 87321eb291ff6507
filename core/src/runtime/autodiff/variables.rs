//! Describes to the compiler the arguments that have derivatives.

use std::ops::Range;

use gridlane_ir::autodiff::Variable;
use gridlane_ir::ir::MemoryId;

use super::element::Element;
use super::region::Region;

/// A buffer that lies as `layout` does, and whose shadow has elements of this size.
pub(super) fn buffer(memory: MemoryId, layout: &Region, element_bytes: usize) -> Variable {
    Variable::Buffer {
        memory,
        element_bytes: element_bytes as u64,
        may_overlap: layout.may_overlap(),
    }
}

/// A value whose shadow has a cell for each of these parameters.
pub(super) fn value(name: &str, params: Range<usize>, shadow: &Element) -> Variable {
    let floats = params.zip(&shadow.cells).filter(|(_, it)| it.ty.is_real());
    Variable::Value {
        name: name.to_owned(),
        element_bytes: shadow.bytes as u64,
        params: floats.map(|(param, cell)| (param, cell.offset)).collect(),
    }
}
