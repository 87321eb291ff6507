use gridlane::prelude::*;

fn main() {
    let too_many = [1u32; 33];
    let _: Op<(usize,), u32> = op!(|i| too_many[i]);
}
