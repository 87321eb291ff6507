use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

/// Declares each of our constants beside HIP's name for it, and holds it against both authorities.
macro_rules! constants {
    ($($ours:expr => $enumeration:ident::$theirs:ident,)*) => {
        const CONSTANTS: &[(&str, i32)] = &[$((stringify!($theirs), $ours as i32)),*];

        #[cfg(feature = "link")]
        #[test]
        fn the_constants_are_those_of_the_bindings() {
            $(assert_eq!($ours as i32, hip_runtime_sys::$enumeration::$theirs as i32);)*
        }
    };
}

constants! {
    NO_DEVICE => hipError_t::hipErrorNoDevice,
    INVALID_DEVICE => hipError_t::hipErrorInvalidDevice,
    Attribute::ClockRate => hipDeviceAttribute_t::hipDeviceAttributeClockRate,
    Attribute::ConcurrentManagedAccess => hipDeviceAttribute_t::hipDeviceAttributeConcurrentManagedAccess,
    Attribute::L2CacheSize => hipDeviceAttribute_t::hipDeviceAttributeL2CacheSize,
    Attribute::MemoryBusWidth => hipDeviceAttribute_t::hipDeviceAttributeMemoryBusWidth,
    Attribute::MemoryClockRate => hipDeviceAttribute_t::hipDeviceAttributeMemoryClockRate,
    Attribute::Integrated => hipDeviceAttribute_t::hipDeviceAttributeIntegrated,
    Attribute::MaxThreadsPerBlock => hipDeviceAttribute_t::hipDeviceAttributeMaxThreadsPerBlock,
    Attribute::MaxThreadsPerMultiProcessor => hipDeviceAttribute_t::hipDeviceAttributeMaxThreadsPerMultiProcessor,
    Attribute::MultiprocessorCount => hipDeviceAttribute_t::hipDeviceAttributeMultiprocessorCount,
    Attribute::MaxSharedMemoryPerBlock => hipDeviceAttribute_t::hipDeviceAttributeMaxSharedMemoryPerBlock,
}

#[cfg(feature = "link")]
#[test]
fn the_layout_is_that_of_the_bindings() {
    use hip_runtime_sys::hipDeviceProp_t;
    assert_eq!(
        ARCH_NAME_OFFSET,
        std::mem::offset_of!(hipDeviceProp_t, gcnArchName)
    );
    assert!(size_of::<DeviceProp>() >= size_of::<hipDeviceProp_t>());
    assert!(align_of::<DeviceProp>() >= align_of::<hipDeviceProp_t>());
}

#[cfg(feature = "link")]
#[test]
fn the_linked_functions_answer() {
    let runtime = crate::runtime::Runtime::get().unwrap();
    assert!(runtime.release.major >= 5);
    assert!(
        runtime
            .describe(NO_DEVICE)
            .to_lowercase()
            .contains("device")
    );
}

#[test]
fn the_constants_and_the_layout_are_those_of_the_headers() {
    let mut claims: Vec<_> = CONSTANTS
        .iter()
        .map(|(name, value)| format!("{name} == {value}"))
        .collect();
    claims.push(format!(
        "sizeof(hipDeviceProp_t) <= {}",
        size_of::<DeviceProp>()
    ));
    claims.push(format!(
        "__builtin_offsetof(hipDeviceProp_t, gcnArchName) == \
         (HIP_VERSION_MAJOR < 6 ? {ARCH_NAME_OFFSET} : {ARCH_NAME_OFFSET_R0600})"
    ));
    let mut source = "#include <hip/hip_runtime_api.h>\n".to_owned();
    source.extend(
        claims
            .iter()
            .map(|claim| format!("static_assert({claim});\n")),
    );

    let clang = std::fs::metadata("/usr/include/hip/hip_runtime_api.h").and_then(|_| {
        Command::new("clang++-22")
            .args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-xc++", "-"])
            .stdin(Stdio::piped())
            .spawn()
    });
    let Some(mut clang) = gridlane_conformance::require("hip-headers", clang) else {
        return;
    };
    clang
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    assert!(clang.wait().unwrap().success());
}
