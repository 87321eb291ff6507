//! What follows from the extent and the stride of each axis of a window.

/// How many elements lie from the first to the last.
pub(crate) fn span(axes: impl Iterator<Item = (usize, usize)> + Clone) -> usize {
    if axes.clone().any(|(extent, _)| extent == 0) {
        return 0;
    }
    let reach = axes.map(|(extent, stride)| (extent - 1) * stride);
    1 + reach.sum::<usize>()
}

/// Whether two positions may be one element. They are not if each axis steps over all that the finer ones reach.
pub fn may_overlap(axes: impl Iterator<Item = (usize, usize)>) -> bool {
    let mut axes: Vec<_> = axes.filter(|&(extent, _)| extent != 1).collect();
    axes.sort_unstable_by_key(|&(_, stride)| stride);
    let mut reach = 0;
    let falls_within = |&(extent, stride): &(usize, usize)| {
        let finer = reach;
        reach += (extent - 1) * stride;
        stride <= finer
    };
    axes.iter().all(|&(extent, _)| extent > 0) && axes.iter().any(falls_within)
}
