//! The conformance suite, through each code generator.

use gridlane_cpu::CpuDevice;

gridlane_conformance::tests!(CpuDevice::new());

#[cfg(feature = "cranelift")]
mod cranelift {
    use super::CpuDevice;

    gridlane_conformance::tests!(
        CpuDevice::with_cranelift().expect("Cranelift serves this processor")
    );
}

#[test]
fn a_processor_with_no_generator_interprets() {
    let suite = gridlane_conformance::Suite::new().area("programs");
    suite.assert_passes(&CpuDevice::with_interpreter());
}
