//! The conformance suite, through each code generator.

use gridlane_conformance::Suite;
use gridlane_cpu::CpuDevice;

gridlane_conformance::tests!(CpuDevice::new());

#[cfg(feature = "cranelift")]
mod cranelift {
    use super::CpuDevice;

    gridlane_conformance::tests!(
        CpuDevice::with_cranelift().expect("Cranelift serves this processor")
    );
}

/// The device chooses a width for each kernel, which would leave the other untested.
#[test]
fn each_width_of_vector_conforms_alone() {
    let suite = Suite::new().retain(|case| case.area() != "large");
    for device in CpuDevice::with_each_width() {
        suite.assert_passes(&device);
    }
}

#[test]
fn a_processor_with_no_generator_interprets() {
    let suite = Suite::new().area("programs");
    suite.assert_passes(&CpuDevice::with_interpreter());
}
