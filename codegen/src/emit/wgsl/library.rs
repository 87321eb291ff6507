//! Adds to a shader the `gl_` functions and constants that it names, and those that they name.
//!
//! In the library's files a blank line ends each item. An item whose name ends in `$` is a
//! template: `gl_rem_$` defines `gl_rem_i32`, with `i32` for every `$`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::{Target, series};

/// Each item's text, by its name.
type Items = HashMap<&'static str, &'static str>;

static NATIVE: LazyLock<Items> = LazyLock::new(|| {
    items(&[
        include_str!("library/collectives.wgsl"),
        include_str!("library/exponentials.wgsl"),
        include_str!("library/floats.wgsl"),
        include_str!("library/integers.wgsl"),
        include_str!("library/special.wgsl"),
        include_str!("library/trigonometry.wgsl"),
    ])
});

/// What takes the place of the native items for 64-bit integers, where there are none.
static PAIRS: LazyLock<Items> = LazyLock::new(|| items(&[include_str!("library/pairs.wgsl")]));
const PAIR_TYPES: &str = "\nalias u64 = vec2<u32>;\nalias i64 = vec2<u32>;\n";

/// What takes the place of the conversions of `f16` in software, where the device's are as good.
static PACKING: LazyLock<Items> = LazyLock::new(|| items(&[include_str!("library/packing.wgsl")]));

fn items(files: &[&'static str]) -> Items {
    let paragraphs = files.iter().flat_map(|file| file.split("\n\n"));
    let named = |item: &'static str| Some((names(item).next()?, item.trim_end()));
    paragraphs.filter_map(named).collect()
}

/// The library's names in some code, in order.
fn names(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().filter(|line| !line.trim().starts_with("//"));
    let words =
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)));
    words.filter(|word| word.starts_with("gl_"))
}

fn definition(name: &str, target: Target) -> Option<String> {
    let (stem, ty) = name.rsplit_once('_')?;
    let find = |items: &Items, has_templates: bool| {
        let template = || items.get(&*format!("{stem}_$")).filter(|_| has_templates);
        Some(items.get(name).or_else(template)?.replace('$', ty))
    };
    let paired = (!target.int64).then(|| find(&PAIRS, ty.ends_with("64")));
    let packed = target.exact_packing.then(|| find(&PACKING, false));
    let written = (paired.flatten().or(packed.flatten())).or_else(|| find(&NATIVE, true));
    written.or_else(|| series::definition(stem, ty))
}

/// The code, followed by all that it needs.
pub fn link(mut code: String, target: Target) -> String {
    let mut seen = HashSet::new();
    let mut linked = 0;
    while linked < code.len() {
        let new = names(&code[linked..]).filter(|name| seen.insert((*name).to_owned()));
        let definitions: Vec<String> = new.filter_map(|name| definition(name, target)).collect();
        linked = code.len();
        for definition in definitions {
            code.extend(["\n", &definition, "\n"]);
        }
    }
    if !target.int64 {
        code += PAIR_TYPES;
    }
    if code.contains("f64") {
        code.insert_str(0, "enable wgpu_f64;\n");
    }
    code
}
