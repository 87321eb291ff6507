//! Reads the code that the algorithms become on GPUs that need not be here.

use std::process::Command;
use std::sync::mpsc;

use gridlane::DeviceInfo;
use gridlane::algorithms::{Attention, attention, fft, matmul, matmul_map, sum_into};
use gridlane::backend::Dialect;
use gridlane::rocm::GfxTarget;
use gridlane_conformance::{Double, require};
use gridlane_cuda::SmTarget;

use super::*;

/// The source of each kernel that `run` compiles on a device like this, and its remaining checks.
fn kernels(
    name: &str,
    like: DeviceInfo,
    dialect: Dialect,
    run: impl FnOnce(&Double) -> Result<()>,
) -> Vec<(String, Vec<String>)> {
    // Devices with one id are one device, which would compile a kernel for one test only.
    let id = format!(
        "{} with {name} in {:?}",
        like.id,
        std::thread::current().id()
    );
    let gpu = CheckDevice::playing(&id, Strategy::Gpu, |info| {
        *info = like;
        info.id = id.clone();
    });
    let (sender, kernels) = mpsc::channel();
    let device = Double::new(&gpu, "recorded")
        .running(0)
        .watching(move |kernel| {
            let checks = kernel.explanation().remaining_checks();
            sender.send((kernel.source(dialect)?.text, checks)).unwrap();
            Ok(())
        });
    run(&device).unwrap();
    kernels.try_iter().collect()
}

/// The source of the first kernel of a product, on a device like this.
fn source<T: Float>(like: DeviceInfo, dialect: Dialect) -> String {
    let mut kernels = kernels(std::any::type_name::<T>(), like, dialect, |device| {
        let [a, mut c] = [(); 2].map(|()| Array::<T, 2>::zeros(device, [2048, 2048]).unwrap());
        matmul(&mut c, &a, &a)
    });
    kernels.swap_remove(0).0
}

/// The source of causal attention with heads of `DIM`.
fn attention_source<const DIM: usize>(like: DeviceInfo, dialect: Dialect) -> String {
    let mut kernels = kernels("attention", like, dialect, |device| {
        let zeros = || Array::<f16, 4>::zeros(device, [1, 256, 128, DIM]);
        let (x, mut out) = (zeros()?, zeros()?);
        attention(&mut out, &x, &x, &x, Attention::CAUSAL)
    });
    kernels.swap_remove(0).0
}

type Source = fn(DeviceInfo, Dialect) -> String;

fn disassembly(source: Source, target: &str) -> Option<String> {
    let target: GfxTarget = target.parse().unwrap();
    // Whatever HIP the system has may be too old for these targets, or spill where HIP 6 does not.
    let chosen = std::env::var_os("GRIDLANE_HIP").ok_or("GRIDLANE_HIP names no HIP 6.3");
    require("hip", chosen)?;
    let binary = target
        .compile("matmul", &source(target.info(), Dialect::Hip))
        .unwrap();
    assert_eq!(binary.spilled_bytes, Some(0), "{target}");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, binary.code).unwrap();
    let output = Command::new("llvm-objdump-22")
        .arg("-d")
        .arg(file.path())
        .output();
    Some(String::from_utf8(require("hip", output)?.stdout).unwrap())
}

#[test]
fn amd_uses_its_matrix_instructions() {
    let cases: [(Source, _, _); 9] = [
        (attention_source::<128>, "gfx942", "v_mfma_f32_16x16x16_f16"),
        (
            attention_source::<128>,
            "gfx1201",
            "v_wmma_f32_16x16x16_f16",
        ),
        (source::<f16>, "gfx942", "v_mfma_f32_16x16x16_f16"),
        (source::<f64>, "gfx942", "v_mfma_f64_16x16x4_f64"),
        (source::<f32>, "gfx908", "v_mfma_f32_16x16x4f32"),
        (source::<f16>, "gfx1100", "v_wmma_f32_16x16x16_f16"),
        (source::<f16>, "gfx1201", "v_wmma_f32_16x16x16_f16"),
        (source::<bf16>, "gfx1201", "v_wmma_f32_16x16x16_bf16"),
        (source::<f32>, "gfx1030", "v_fmac_f32"),
    ];
    for (source, target, instruction) in cases {
        if let Some(text) = disassembly(source, target) {
            assert!(text.contains(instruction), "{target} lacks {instruction}");
        }
    }
}

#[test]
fn amd_loads_the_next_tiles_while_it_multiplies() {
    // With its figures known, the product has the large tiles that it would have there.
    let on_mi300: Source = |_, dialect| source::<f16>(crate::model::gpus()[2].clone(), dialect);
    let Some(text) = disassembly(on_mi300, "gfx942") else {
        return;
    };
    let lines = Vec::from_iter(text.lines());
    let is_product = |line: &&str| line.contains("v_mfma");
    let first = lines.iter().position(is_product).unwrap();
    let last = lines.iter().rposition(is_product).unwrap();
    let mut before = lines[..first].iter();
    let barrier = before.rposition(|it| it.contains("s_barrier")).unwrap();
    let mut between = lines[barrier..first].iter();
    let load = barrier
        + between
            .position(|it| it.contains("global_load"))
            .expect(&text);
    let waits = lines[load..last].iter().any(|it| it.contains("vmcnt"));
    let is_late = lines[first..last]
        .iter()
        .any(|it| it.contains("global_load"));
    assert!(!waits && !is_late, "{}", lines[barrier..=last].join("\n"));
}

/// The assembler would wait after each `wgmma` whose registers other code touches, and a conversion of
/// one half has a quarter of the rate of one of two.
#[test]
fn nvrtc_overlaps_products_and_converts_pairs() {
    let (hopper, [h100, ..]) = (SmTarget::parse("sm_90").unwrap(), crate::model::gpus());
    let nvdisasm = require("nvdisasm", std::env::var("GRIDLANE_TEST_NVDISASM"));
    let (Some(nvdisasm), Some(_)) = (nvdisasm, require("nvrtc", hopper.compile("probe", "")))
    else {
        return;
    };
    for source in [source::<f16> as Source, attention_source::<128>] {
        let binary = hopper.compile("tiles", &source(h100.clone(), Dialect::Cuda));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, binary.unwrap().code).unwrap();
        let output = Command::new(&nvdisasm).arg(file.path()).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let counts = ["HGMMA", "WARPGROUP.DEPBAR", "F2FP.", "F2F."];
        let counts @ [products, waits, pairs, singles] = counts.map(|it| text.matches(it).count());
        assert!(waits < products && pairs > 0 && singles == 0, "{counts:?}");
    }
}

#[test]
fn nvidia_uses_its_matrix_instructions() {
    let [ampere, hopper] = ["sm_80", "sm_90"].map(|name| SmTarget::parse(name).unwrap());
    let [h100, ..] = crate::model::gpus();
    let linear_layer = kernels("a linear layer", h100.clone(), Dialect::Cuda, |device| {
        let [a, mut c] = [(); 2].map(|()| Array::<f16, 2>::zeros(device, [4096, 4096]).unwrap());
        let bias = Array::<f32>::zeros(device, 4096)?;
        matmul_map(&mut c, &a, a.t(), op!(|[_, col], sum| sum + bias[col]))
    });
    let cases = [
        (hopper, linear_layer[0].0.clone(), "wgmma"),
        (
            hopper,
            attention_source::<128>(h100.clone(), Dialect::Cuda),
            "wgmma",
        ),
        (hopper, source::<f16>(h100, Dialect::Cuda), "wgmma"),
        (
            ampere,
            attention_source::<64>(ampere.info(), Dialect::Cuda),
            "m16n8k16",
        ),
        (
            ampere,
            source::<bf16>(ampere.info(), Dialect::Cuda),
            "f32.bf16.bf16.f32",
        ),
        (
            ampere,
            source::<f64>(ampere.info(), Dialect::Cuda),
            "m8n8k4",
        ),
    ];
    for (target, source, instruction) in cases {
        let copy = if target == hopper {
            "cp.async.bulk"
        } else {
            "cp.async.cg"
        };
        assert!(
            source.contains(instruction) && source.contains(copy),
            "{target} lacks {instruction}"
        );
        // Hopper's older instruction has two thirds of the speed.
        assert!(target != hopper || !source.contains("mma.sync"));
        if require("nvrtc", target.compile("probe", "")).is_some() {
            assert_eq!(
                target.compile("matmul", &source).unwrap().spilled_bytes,
                Some(0)
            );
        }
    }
}

/// One pass for each axis: both grains of the kernel in registers, and the staged one.
#[test]
fn transforms_have_no_checks_and_no_spills() {
    let hopper = SmTarget::parse("sm_90").unwrap();
    let mut like = hopper.info();
    like.limits.shared_bytes = 32 << 10;
    let kernels = kernels("transforms", like, Dialect::Cuda, |device| {
        fft(&mut Array::<[f32; 2], 2>::zeros(device, [512, 4096])?, ..)?;
        fft(&mut Array::<[f32; 2], 2>::zeros(device, [512, 1000])?, 1)
    });
    assert_eq!(kernels.len(), 3);
    for (source, checks) in kernels {
        assert_eq!(checks, [""; 0]);
        if require("nvrtc", hopper.compile("probe", "")).is_some() {
            let binary = hopper.compile("fft", &source).unwrap();
            assert_eq!(binary.spilled_bytes, Some(0));
            assert!(binary.registers <= Some(80), "{:?}", binary.registers);
        }
    }
}

/// A copy of the window would be one more kernel, beside the two passes and the map of the totals.
#[test]
fn a_sum_inside_a_halo_copies_and_checks_nothing() {
    let like = SmTarget::parse("sm_90").unwrap().info();
    let kernels = kernels("a halo", like, Dialect::Cuda, |device| {
        let field = Array::<f32, 3>::zeros(device, [10, 518, 518])?;
        let inside = field.slice([3..7, 3..515, 3..515])?;
        sum_into(&mut Array::zeros(device, 4)?, inside, 1..)
    });
    assert_eq!(kernels.len(), 3);
    assert!(kernels[0].0.contains("fold_tiles"), "{}", kernels[0].0);
    assert_eq!(kernels[0].1, [""; 0]);
}
