//! Helpers, structs, traits, kernels and operators from another crate.

use bytemuck::{Pod, Zeroable};
use gridlane::prelude::*;
use gridlane_test_library::{self as library, Step, Total, parabola as curve};

use crate::run;

#[test]
fn helpers_and_methods() {
    #[kernel]
    fn total(out: &mut [i32]) {
        let mut total = Total::zero();
        total.include(curve(global_id() as i32));
        total.include(library::parabola::<f32>(0.5).ceil() as i32);
        out[global_id()] = total.sum();
    }
    assert_eq!(run(3, |out| total(out)), [7, 8, 11]);
}

#[test]
fn a_kernel_over_our_impl_of_its_trait() {
    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
    struct Affine(i32, i32);

    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
    struct Curve;

    #[device]
    impl Step<i32> for Affine {
        fn next(&self, value: i32) -> i32 {
            self.0 * value + self.1
        }
    }

    #[device]
    impl<T: Number> Step<T> for Curve {
        fn next(&self, value: T) -> T {
            curve(value)
        }
    }

    assert_eq!(run(1, |out| library::advance(out, Affine(10, 2))), [22]);
    assert_eq!(run::<f32>(1, |out| library::advance(out, Curve)), [12.0]);
    assert_eq!((&Affine(10, 2) as &dyn HostOnly).twice(), 4);

    #[device]
    trait HostOnly {
        fn twice(&self) -> i32;
    }

    #[device]
    impl HostOnly for Affine {
        fn twice(&self) -> i32 {
            2 * self.1
        }
    }
}

#[test]
fn an_operator() {
    #[kernel]
    fn tabulate(out: &mut [i32], function: Op<(i32,), i32>) {
        out[global_id()] = function.call(global_id() as i32);
    }
    assert_eq!(run(3, |out| tabulate(out, library::times(5))), [0, 5, 10]);
    assert_eq!(library::times(5).call(3), 15);
}
