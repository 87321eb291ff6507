//! Finds the memories of a sequence that need shadows: those that depend on an array with derivatives, and
//! that such an array depends on.

use std::collections::{BTreeMap, BTreeSet};

use gridlane_ir::autodiff::Flows;
use gridlane_ir::ir::Type;

use super::element::Element;
use super::invalid;
use super::steps::{Kind, Step};
use crate::Result;

/// The scalars of one type in the memory at this place among the uses.
type Node = (usize, Type);

pub(super) struct Activity {
    /// The shortest element of each memory that needs a shadow.
    pub elements: BTreeMap<usize, Element>,
    /// The active types of each memory that has any.
    active: BTreeMap<usize, Vec<Type>>,
}

impl Activity {
    /// `given` has the memories that the user has given derivatives, with their elements.
    pub fn new(steps: &[Step<'_>], given: &BTreeMap<usize, Element>) -> Result<Self> {
        let views = views(steps, given);
        let mut graph = Flows::default();
        for (from, to) in steps.iter().flat_map(|step| flows(step, &views)) {
            graph.link(from, to);
        }
        let floats = given
            .iter()
            .flat_map(|(&memory, it)| it.floats().map(move |cell| (memory, cell.ty)));
        let roots: Vec<Node> = floats.collect();
        let (varied, useful) = (graph.downstream(roots.clone()), graph.upstream(roots));
        if varied.iter().any(|(memory, _)| views[memory].len() > 1) {
            return invalid("an array that derivatives pass through is viewed as two types, and bits have no derivative".to_owned());
        }
        let (mut elements, mut active) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for &(memory, ty) in varied.intersection(&useful) {
            active.entry(memory).or_default().push(ty);
            if ty.is_real() {
                elements.insert(memory, views[&memory][0].clone());
            }
        }
        Ok(Self { elements, active })
    }

    /// The positions of the operands that a step's derivative needs the shadows of. There are none if it
    /// needs no derivative.
    pub fn variables(&self, step: &Step<'_>) -> Vec<usize> {
        let is_shadowed = |&at: &usize| self.elements.contains_key(&step.operands[at].memory);
        let Some(dependences) = step.dependences() else {
            let shadowed = (0..step.operands.len()).filter(is_shadowed).collect();
            return if step
                .written()
                .any(|memory| self.active.contains_key(&memory))
            {
                shadowed
            } else {
                Vec::new()
            };
        };
        // Bits are active only if they come back as floats, and the kernel's derivative then refuses them.
        let matters = |&(at, ty): &(usize, Type)| {
            let active = self.active.get(&step.operands[at].memory);
            ty.is_real() && is_shadowed(&at) || active.is_some_and(|it| it.contains(&ty))
        };
        let written = dependences.written.iter().filter(|it| matters(it));
        let flows = dependences.flows.iter().filter(|(_, to)| matters(to));
        let all: BTreeSet<usize> = written
            .chain(flows.map(|(from, _)| from))
            .map(|&(at, _)| at)
            .collect();
        all.into_iter().filter(is_shadowed).collect()
    }
}

/// The ways in which each memory's elements are seen. A copy of bytes sees them as its other end does.
fn views(steps: &[Step<'_>], given: &BTreeMap<usize, Element>) -> BTreeMap<usize, Vec<Element>> {
    let mut views = BTreeMap::<usize, Vec<Element>>::new();
    let mut copies = BTreeMap::<usize, BTreeSet<usize>>::new();
    let mut pending: Vec<(usize, Element)> = given.clone().into_iter().collect();
    for step in steps {
        let typed = step
            .operands
            .iter()
            .filter_map(|part| Some((part.memory, part.element.clone()?)));
        pending.extend(typed.filter(|(_, element)| !element.cells.is_empty()));
        if let (Kind::Copy, [to, from]) = (&step.kind, &step.operands[..]) {
            copies.entry(to.memory).or_default().insert(from.memory);
            copies.entry(from.memory).or_default().insert(to.memory);
        }
    }
    while let Some((memory, element)) = pending.pop() {
        let (known, element) = (views.entry(memory).or_default(), element.shortest());
        if !known.contains(&element) {
            pending.extend(
                copies
                    .get(&memory)
                    .into_iter()
                    .flatten()
                    .map(|&other| (other, element.clone())),
            );
            known.push(element);
        }
    }
    views
}

fn flows(step: &Step<'_>, views: &BTreeMap<usize, Vec<Element>>) -> Vec<(Node, Node)> {
    let node = |(at, ty): (usize, Type)| (step.operands[at].memory, ty);
    if let Some(dependences) = step.dependences() {
        return dependences
            .flows
            .iter()
            .map(|&(from, to)| (node(from), node(to)))
            .collect();
    }
    let nodes = |memories: &[usize]| -> BTreeSet<Node> {
        let types = |memory| {
            views
                .get(&memory)
                .into_iter()
                .flatten()
                .flat_map(Element::types)
        };
        memories
            .iter()
            .flat_map(|&memory| types(memory).map(move |ty| (memory, ty)))
            .collect()
    };
    let (sources, targets) = match step.kind {
        Kind::Product(_) => {
            let memories: Vec<usize> = step.operands.iter().map(|part| part.memory).collect();
            (nodes(&memories[1..]), nodes(&memories[..1]))
        }
        _ => (
            nodes(&Vec::from_iter(step.read())),
            nodes(&Vec::from_iter(step.written())),
        ),
    };
    let pairs = sources
        .iter()
        .flat_map(|&from| targets.iter().map(move |&to| (from, to)));
    pairs
        .filter(|(from, to)| from.1 == to.1 || !matches!(step.kind, Kind::Copy))
        .collect()
}
