//! The instructions that the lanes of a warp run together.

use super::arithmetic::{of_float, to_float};
use super::parse::{Instruction, Operand, Type};
use super::thread::{Thread, word};

pub const LANES: usize = 32;

/// Runs one instruction at which all of its lanes wait, and says whether there was one.
pub fn exchange(lanes: &mut [Thread<'_>], shared: &[u8]) -> bool {
    let ready = lanes.iter().find_map(|lane| {
        let inst = lane
            .waits_at()
            .filter(|inst| inst.name != "bar" || inst.has("warp"))?;
        let mask = match inst.name.as_str() {
            "shfl" | "vote" | "bar" => lane.get(inst.operands.last()?),
            _ => u64::MAX,
        };
        let is_member = |&at: &usize| mask >> at & 1 == 1 && lanes[at].waits_at().is_some();
        let members = Vec::from_iter((0..lanes.len()).filter(is_member));
        members
            .iter()
            .all(|&at| lanes[at].next == lane.next)
            .then_some((inst, members))
    });
    let Some((inst, members)) = ready else {
        return false;
    };
    let warp = Warp {
        lanes,
        members: &members,
        inst,
        shared,
    };
    let results = Vec::from_iter(members.iter().map(|&lane| warp.results(lane)));
    for (&lane, results) in members.iter().zip(results) {
        for (register, bits) in inst.operands[0].elements().iter().zip(results) {
            lanes[lane].set(register, bits);
        }
        lanes[lane].next += 1;
    }
    true
}

struct Warp<'a> {
    lanes: &'a [Thread<'a>],
    members: &'a [usize],
    inst: &'a Instruction,
    shared: &'a [u8],
}

impl Warp<'_> {
    fn get(&self, lane: usize, operand: &Operand) -> u64 {
        assert!(
            self.members.contains(&lane),
            "{:?} reads lane {lane}",
            self.inst
        );
        self.lanes[lane].get(operand)
    }

    fn results(&self, lane: usize) -> Vec<u64> {
        let operands = &self.inst.operands;
        let each = 0..operands[0].elements().len();
        match self.inst.name.as_str() {
            "bar" => Vec::new(),
            "shfl" => {
                let other = self.get(lane, &operands[2]) as usize % LANES;
                let source = if self.inst.has("bfly") {
                    lane ^ other
                } else {
                    other
                };
                vec![self.get(source, &operands[1])]
            }
            "vote" => vec![
                self.members
                    .iter()
                    .map(|&it| self.get(it, &operands[1]) << it)
                    .sum(),
            ],
            "ldmatrix" => each.map(|matrix| self.loaded_pair(lane, matrix)).collect(),
            _ => each.map(|slot| self.sum(lane, slot)).collect(),
        }
    }

    /// Lane `8 * matrix + row` has the address of a row of 8 halves.
    fn loaded_pair(&self, lane: usize, matrix: usize) -> u64 {
        let half = |at: usize| {
            let [row, column] = [lane / 4, lane % 4 * 2 + at];
            let [row, column] = if self.inst.has("trans") {
                [column, row]
            } else {
                [row, column]
            };
            let start = self.get(8 * matrix + row, &self.inst.operands[1]) as usize;
            assert!(start.is_multiple_of(16), "{:?} is not aligned", self.inst);
            word(&self.shared[start + 2 * column..][..2])
        };
        half(0) | half(1) << 16
    }

    /// One of a lane's results of `mma` or `wgmma`.
    fn sum(&self, lane: usize, slot: usize) -> u64 {
        let (operands, [ty, factor]) = (&self.inst.operands, [0, 1].map(|at| self.inst.types[at]));
        let (row, column) = (
            lane / 4 + slot / 2 % 2 * 8,
            slot / 4 * 8 + lane % 4 * 2 + slot % 2,
        );
        let is_shared = self.inst.name == "wgmma";
        let first = match is_shared {
            true if self.get(lane, &operands[3]) == 0 => 0,
            true => self.get(lane, &operands[0].elements()[slot]),
            false => self.get(lane, &operands[3].elements()[slot]),
        };
        let depth = 256 / factor.1 as usize;
        (0..depth).fold(first, |sum, k| {
            let is_set = |from_end| self.get(lane, &operands[operands.len() - from_end]) == 1;
            let left = match operands[1] {
                Operand::Vector(_) => self.factor(&operands[1], row, k),
                ref descriptor => {
                    let above = self.lanes[lane].get(&Operand::Thread) as usize / LANES % 4 * 16;
                    self.shared_factor(self.get(lane, descriptor), is_set(2), above + row, k)
                }
            };
            let right = match is_shared {
                true => self.shared_factor(self.get(lane, &operands[2]), is_set(1), column, k),
                false => self.factor(&operands[2], column, k),
            };
            if ty.0 == 's' {
                return (ty.int(sum) + factor.int(left) * factor.int(right)) as u64;
            }
            of_float(
                ty,
                to_float(ty, sum) + to_float(factor, left) * to_float(factor, right),
            )
        })
    }

    /// The `k`th element of a left factor's row, or of a right one's column.
    fn factor(&self, operand: &Operand, line: usize, k: usize) -> u64 {
        let registers = operand.elements();
        if self.inst.types[1] == Type('f', 64) {
            return self.get(line % 8 * 4 + k, &registers[line / 8]);
        }
        let bits = self.inst.types[1].1 as usize;
        let (word, part) = (k * bits / 32, k * bits % 32);
        let register = &registers[line / 8 + word / 4 * registers.len() / 2];
        self.get(line % 8 * 4 + word % 4, register) >> part
    }

    /// The same, of a factor that a descriptor gives.
    fn shared_factor(&self, descriptor: u64, is_transposed: bool, line: usize, k: usize) -> u64 {
        assert_eq!(
            descriptor >> 62,
            1,
            "only the swizzle of 128 bytes is known"
        );
        let [start, leading, stride] =
            [0, 16, 32].map(|shift| (descriptor >> shift & 0x3fff) as usize * 16);
        let address = match is_transposed {
            true => start + line / 64 * leading + line % 64 * 2 + k / 8 * stride + k % 8 * 128,
            false => start + line / 8 * stride + line % 8 * 128 + k * 2,
        };
        word(&self.shared[address ^ (address >> 7 & 7) << 4..][..2])
    }
}
