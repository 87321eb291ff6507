//! A directed graph that can be followed either way, for activity analyses.

use std::collections::{BTreeMap, BTreeSet};

/// From which nodes derivatives flow to which.
pub struct Flows<N> {
    onward: BTreeMap<N, Vec<N>>,
    back: BTreeMap<N, Vec<N>>,
}

impl<N> Default for Flows<N> {
    fn default() -> Self {
        Self {
            onward: BTreeMap::new(),
            back: BTreeMap::new(),
        }
    }
}

impl<N: Copy + Ord> Flows<N> {
    /// Adds an edge.
    pub fn link(&mut self, from: N, to: N) {
        self.onward.entry(from).or_default().push(to);
        self.back.entry(to).or_default().push(from);
    }

    /// These nodes, and all that they flow to.
    pub fn downstream(&self, roots: Vec<N>) -> BTreeSet<N> {
        reach(&self.onward, roots)
    }

    /// These nodes, and all that flow to them.
    pub fn upstream(&self, roots: Vec<N>) -> BTreeSet<N> {
        reach(&self.back, roots)
    }
}

fn reach<N: Copy + Ord>(edges: &BTreeMap<N, Vec<N>>, mut pending: Vec<N>) -> BTreeSet<N> {
    let mut reached = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(edges.get(&node).into_iter().flatten());
        }
    }
    reached
}
