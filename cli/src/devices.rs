//! `gridlane devices`

use std::io::{self, Write};
use std::process::ExitCode;

use gridlane::{DeviceInfo, Error, Feature};
use indicatif::HumanBytes;

use crate::Outcome;

pub fn run(out: &mut impl Write) -> Outcome {
    let default = gridlane::default_device();
    let mut missing = Vec::new();
    for device in gridlane::survey() {
        match device {
            Ok(device) => describe(
                device.info(),
                default.as_ref().is_ok_and(|default| *default == device),
                out,
            )?,
            Err(why) => missing.push(why),
        }
    }
    for why in missing {
        match why {
            Error::Unavailable { name, reason, .. } => {
                writeln!(out, "{name}  not available\n    {reason}")?
            }
            other => writeln!(out, "{other}")?,
        }
    }
    default?;
    Ok(ExitCode::SUCCESS)
}

fn describe(info: &DeviceInfo, is_default: bool, out: &mut impl Write) -> io::Result<()> {
    let DeviceInfo {
        id,
        name,
        target,
        subgroup_size,
        limits,
        ..
    } = info;
    writeln!(
        out,
        "{id}  {name}{}",
        if is_default { "  (default)" } else { "" }
    )?;
    writeln!(
        out,
        "    {target}, {} of memory",
        HumanBytes(limits.memory_bytes)
    )?;
    writeln!(
        out,
        "    workgroups of up to {} items with {} shared, subgroups of {subgroup_size}",
        limits.workgroup_len,
        HumanBytes(limits.shared_bytes)
    )?;
    let features: Vec<String> = info.features.iter().map(Feature::to_string).collect();
    writeln!(out, "    has {}", features.join(", "))
}
