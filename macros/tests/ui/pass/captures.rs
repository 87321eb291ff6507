use gridlane::prelude::*;

fn main() {
    let most: [usize; 32] = std::array::from_fn(|i| i);
    let pick: Op<(usize,), usize> = op!(|i| most[i]);
    assert_eq!(pick.call(31), 31);
}
