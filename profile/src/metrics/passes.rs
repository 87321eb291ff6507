//! Packs counters into the fewest runs of a program that the hardware allows.

type Pass = Vec<&'static str>;

/// The block of hardware that holds a counter.
pub fn block(counter: &str) -> &str {
    match counter.split('_').next() {
        Some("SQC") => "SQ",
        prefix => prefix.unwrap_or(counter),
    }
}

/// Each group is the counters of one metric. They share a pass if they can, since a ratio of counts
/// from two runs is off by the runs' difference.
pub fn pack(mut groups: Vec<Pass>, limits: &[(&str, usize)]) -> Vec<Pass> {
    let limit = |counter: &str| {
        let known = limits.iter().find(|(name, _)| *name == block(counter));
        known.map_or(usize::MAX, |(_, limit)| *limit)
    };
    let in_block =
        |pass: &[&str], of: &str| pass.iter().filter(|it| block(it) == block(of)).count();
    let has_room = |pass: &Pass, more: &[&'static str]| {
        let together = [pass, more].concat();
        more.iter()
            .all(|counter| in_block(&together, counter) <= limit(counter))
    };
    let mut all = groups.concat();
    all.sort_unstable();
    all.dedup();
    let needed = |counter: &&str| in_block(&all, counter).div_ceil(limit(counter));
    let mut passes = vec![Pass::new(); all.iter().map(needed).max().unwrap_or(0)];

    // Small groups are the ratios, and the ones that can stay whole.
    groups.sort_by_key(Vec::len);
    for group in groups {
        let is_new = |counter: &&str| !passes.iter().any(|pass| pass.contains(counter));
        let new: Pass = group.iter().copied().filter(is_new).collect();
        let missing = |pass: &Pass| group.iter().filter(|it| !pass.contains(it)).count();
        let roomy = passes.iter_mut().filter(|pass| has_room(pass, &new));
        if let Some(pass) = roomy.min_by_key(|pass| missing(pass)) {
            pass.extend(new);
            continue;
        }
        for counter in new {
            // There are as many passes as the fullest block needs, so one has room.
            let roomy = passes.iter_mut().find(|pass| has_room(pass, &[counter]));
            roomy.into_iter().for_each(|pass| pass.push(counter));
        }
    }
    passes.iter_mut().for_each(|pass| pass.sort_unstable());
    passes
}
