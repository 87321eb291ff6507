//! Finds the updates that a thread makes together a constant distance apart, as those of a struct's fields.

use gridlane_ir::analysis::affine::{Address, Addresses};
use gridlane_ir::ir::*;

use super::Update;

/// Updates by one operation, in the order of their addresses. If the last to be reached runs, all have.
#[derive(Clone)]
pub(super) struct Group<'a>(pub Vec<Member<'a>>);

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub update: Update<'a>,
    /// The constant part of its index.
    pub offset: i64,
    /// Its position in its region.
    position: usize,
}

impl<'a> Group<'a> {
    /// Sorts some of a kernel's updates into groups.
    pub fn all(kernel: &'a Kernel, updates: &[Update<'a>]) -> Vec<Self> {
        let mut finder = Finder {
            addresses: Addresses::new(kernel),
            wanted: updates.iter().map(|it| it.inst.id).collect(),
            groups: Vec::new(),
        };
        finder.region(&kernel.body);
        for group in &mut finder.groups {
            group.0.sort_by_key(|member| member.offset);
        }
        finder.groups
    }

    /// The member that is reached last. Only there are all known to be in bounds.
    pub fn last(&self) -> Member<'a> {
        let last = self.0.iter().max_by_key(|member| member.position);
        *last.expect("a group has a member")
    }
}

struct Finder<'a> {
    addresses: Addresses,
    wanted: HandleSet<InstId>,
    groups: Vec<Group<'a>>,
}

impl<'a> Finder<'a> {
    fn region(&mut self, region: &'a Region) {
        // The groups that may still grow, each with what its members agree in.
        let mut open: Vec<((Address, BinaryOp), usize)> = Vec::new();
        for (position, inst) in region.insts.iter().enumerate() {
            let update = Update::of(inst).filter(|_| self.wanted.contains(inst.id));
            let Some((update, address)) = update.zip(self.addresses.of(inst)) else {
                if !inst.escapes().is_empty() {
                    open.clear();
                }
                inst.op.regions().into_iter().for_each(|it| self.region(it));
                continue;
            };
            let (key, offset) = (
                (address.moved(address.offset.wrapping_neg()), update.op),
                address.offset,
            );
            let member = Member {
                update,
                offset,
                position,
            };
            match open.iter().find(|(other, _)| *other == key) {
                Some(&(_, group)) => self.groups[group].0.push(member),
                None => {
                    open.push((key, self.groups.len()));
                    self.groups.push(Group(vec![member]));
                }
            }
        }
    }
}
