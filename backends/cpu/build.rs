//! Sets `cfg(cranelift)` wherever Cranelift is among the dependencies.

fn main() {
    let has_feature = std::env::var_os("CARGO_FEATURE_CRANELIFT").is_some();
    let has_cranelift = match std::env::var("CARGO_CFG_TARGET_ARCH").as_deref() {
        Ok("aarch64" | "riscv64") => true,
        Ok("x86_64") => has_feature,
        _ => false,
    };
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(cranelift)");
    if has_cranelift {
        println!("cargo::rustc-cfg=cranelift");
    }
}
