//! Proves that nothing reads the padding at the ends of a tile's rows. A copy may then put anything there.

use gridlane_ir::analysis::affine::Polynomials;
use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;

use super::is_copy;

/// Whether all but the copies keep to the first `cols` elements of rows that are `pitch` apart.
pub fn is_unread(kernel: &Kernel, ranges: &Ranges, route: Route, [cols, pitch]: [u32; 2]) -> bool {
    let mut accesses = Vec::new();
    kernel.body.walk(&mut |inst| {
        if inst.op.touches(route.to) && !is_copy(inst) {
            accesses.push(match inst.accessed() {
                &[value] if kernel.ty(value) == route.element => inst.op.access(),
                _ => None,
            });
        }
    });
    let Some(accesses) = accesses.into_iter().collect::<Option<Vec<_>>>() else {
        return false;
    };
    let mut indexes = accesses.into_iter().map(|(_, index)| index);
    let wanted = DefUse::of_expressions(kernel).closure(indexes.clone());
    let polynomials = Polynomials::new(kernel, &wanted);
    indexes.all(|index| {
        last_column(&polynomials, ranges, index, pitch).is_some_and(|last| last < cols)
    })
}

/// A bound on the remainder of an index by the pitch: the sum of its terms' greatest. That holds only if
/// no term is negative, and their sum does not wrap round.
fn last_column(
    polynomials: &Polynomials,
    ranges: &Ranges,
    index: Value,
    pitch: u32,
) -> Option<u32> {
    let sum = polynomials.of(index);
    let mut greatest = u32::try_from(sum.constant).ok()?;
    let mut column = greatest % pitch;
    for (factors, coefficient) in sum.terms {
        let (coefficient, mut product) = (u32::try_from(coefficient).ok()?, 1u32);
        for factor in factors {
            let range = ranges.of(factor).filter(|it| it.fits(Type::U32))?;
            product = product.checked_mul(range.hi as u32)?;
        }
        greatest = greatest.checked_add(coefficient.checked_mul(product)?)?;
        column += coefficient % pitch * product;
    }
    Some(column)
}
