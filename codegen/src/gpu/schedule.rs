//! The choices that lowering leaves open.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Mapping;

/// How to run a kernel on a GPU. Every schedule that lowering accepts means the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Schedule {
    pub mapping: Mapping,
    /// Whether items away from the range's edges get code with no clamps and no guards.
    pub peels_edges: bool,
    /// Whether the last workgroup along a coarsened axis moves back to lie within the range.
    pub overlaps_edges: bool,
    /// Whether each native group copies the small tables into shared memory.
    pub caches_tables: bool,
    /// The factor by which to unroll an outer loop and jam its inner ones.
    pub jam: u32,
    /// If loops are staged in shared memory, how many iterations at a time.
    pub stage: Option<u32>,
    /// Whether straight-line code issues three times as many loads ahead as it would otherwise.
    pub loads_far_ahead: bool,
    /// The factor by which to unroll the innermost loops. With 1, the vendor's compiler decides.
    pub unroll: u32,
    /// Whether a thread combines its replicas' atomic updates that turn out to have one address.
    pub combines_updates: bool,
    /// Whether neighbouring lanes do so too.
    pub combines_runs: bool,
    /// Whether lanes add up the updates that they are sure to make to one address.
    pub reduces_broadcasts: bool,
    /// Whether updates are collected in registers or shared memory, and applied when a group ends.
    pub privatises: bool,
    /// Whether a group reserves the places of all its items in a queue with one update.
    pub aggregates: bool,
}

/// One departure from the plain transliteration of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Action {
    Coarsen,
    PeelEdges,
    OverlapEdges,
    CacheTables,
    ShareAmongLanes,
    Jam,
    Stage,
    LoadFarAhead,
    Unroll,
    Persist,
    CombineUpdates,
    CombineRuns,
    ReduceBroadcasts,
    Privatise,
    Aggregate,
}

impl Action {
    pub const ALL: &[Self] = &[
        Self::Coarsen,
        Self::PeelEdges,
        Self::OverlapEdges,
        Self::CacheTables,
        Self::ShareAmongLanes,
        Self::Jam,
        Self::Stage,
        Self::LoadFarAhead,
        Self::Unroll,
        Self::Persist,
        Self::CombineUpdates,
        Self::CombineRuns,
        Self::ReduceBroadcasts,
        Self::Privatise,
        Self::Aggregate,
    ];
}

impl Schedule {
    /// The empty schedule: one item for each thread, and no action.
    pub fn empty(tile: &[usize]) -> Self {
        Self {
            mapping: Mapping::plain(tile),
            peels_edges: false,
            overlaps_edges: false,
            caches_tables: false,
            jam: 1,
            stage: None,
            loads_far_ahead: false,
            unroll: 1,
            combines_updates: false,
            combines_runs: false,
            reduces_broadcasts: false,
            privatises: false,
            aggregates: false,
        }
    }

    pub fn actions(&self) -> impl Iterator<Item = Action> {
        Action::ALL.iter().copied().filter(|action| match action {
            Action::Coarsen => self.mapping.replicas() > 1,
            Action::PeelEdges => self.peels_edges,
            Action::OverlapEdges => self.overlaps_edges,
            Action::CacheTables => self.caches_tables,
            Action::ShareAmongLanes => self.mapping.lanes > 1,
            Action::Jam => self.jam > 1,
            Action::Stage => self.stage.is_some(),
            Action::LoadFarAhead => self.loads_far_ahead,
            Action::Unroll => self.unroll > 1,
            Action::Persist => self.mapping.persistent.is_some(),
            Action::CombineUpdates => self.combines_updates,
            Action::CombineRuns => self.combines_runs,
            Action::ReduceBroadcasts => self.reduces_broadcasts,
            Action::Privatise => self.privatises,
            Action::Aggregate => self.aggregates,
        })
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mapping {
            tile,
            factors,
            adjacent,
            lanes,
            persistent,
            by_columns,
        } = &self.mapping;
        write!(f, "{tile:?} on {} threads", self.mapping.threads())?;
        for action in self.actions() {
            match action {
                Action::Coarsen if *adjacent => {
                    write!(f, ", {factors:?} items a thread, side by side")
                }
                Action::Coarsen => write!(f, ", {factors:?} items a thread"),
                Action::PeelEdges => write!(f, ", edges peeled"),
                Action::OverlapEdges => write!(f, ", last groups overlapping"),
                Action::CacheTables => write!(f, ", tables in shared memory"),
                Action::ShareAmongLanes => write!(f, ", {lanes} lanes an item"),
                Action::Jam => write!(f, ", unrolled and jammed by {}", self.jam),
                Action::Stage => write!(f, ", staged by {}", self.stage.unwrap_or(0)),
                Action::LoadFarAhead => write!(f, ", loads far ahead"),
                Action::Unroll => write!(f, ", unrolled by {}", self.unroll),
                Action::Persist => write!(f, ", {} persistent groups", persistent.unwrap_or(0)),
                Action::CombineUpdates => write!(f, ", atomics combined in each thread"),
                Action::CombineRuns => write!(f, ", atomics combined across lanes"),
                Action::ReduceBroadcasts => write!(f, ", atomics reduced among lanes"),
                Action::Privatise => write!(f, ", atomics privatised"),
                Action::Aggregate => write!(f, ", queue places reserved by the group"),
            }?;
        }
        if *by_columns {
            f.write_str(", groups by columns")?;
        }
        Ok(())
    }
}
