//! One thread, as far as it can go alone.

use super::arithmetic::{compute, of_float, to_float};
use super::engine::Engine;
use super::parse::{Function, Instruction, Module, Operand, SHARED_START, Type};

pub const JUNK: u8 = 0xa5;

/// What the threads of a group have in common.
pub struct Common<'a> {
    pub module: &'a Module,
    pub params: &'a [u8],
    pub shared: Vec<u8>,
    pub engine: Engine,
}

pub struct Thread<'a> {
    function: &'a Function,
    number: u32,
    group: [u32; 3],
    /// The position of the next instruction.
    pub next: usize,
    registers: Vec<u64>,
    local: Vec<u8>,
    /// The bytes that are on their way to shared memory, and where to. The last group is still open.
    copies: Vec<Vec<(usize, Vec<u8>)>>,
}

impl<'a> Thread<'a> {
    pub fn new(module: &Module, function: &'a Function, number: u32, group: [u32; 3]) -> Self {
        Self {
            function,
            number,
            group,
            next: 0,
            registers: vec![u64::from_le_bytes([JUNK; 8]); function.registers],
            local: vec![JUNK; module.local_bytes],
            copies: vec![Vec::new()],
        }
    }

    pub fn get(&self, operand: &Operand) -> u64 {
        match *operand {
            Operand::Register(number, mask) => self.registers[number] & mask,
            Operand::Immediate(bits) => bits,
            Operand::Thread => self.number.into(),
            Operand::Group(axis) => self.group[axis].into(),
            Operand::Address(ref base, offset) => {
                let mask = if let Operand::Register(_, mask) = **base {
                    mask
                } else {
                    u64::MAX
                };
                self.get(base).wrapping_add_signed(offset) & mask
            }
            Operand::Vector(ref halves) => self.get(&halves[0]) | self.get(&halves[1]) << 16,
        }
    }

    pub fn set(&mut self, operand: &Operand, bits: u64) {
        match operand {
            Operand::Register(number, _) => self.registers[*number] = bits,
            Operand::Vector(halves) => {
                self.set(&halves[0], bits);
                self.set(&halves[1], bits >> 16);
            }
            other => panic!("{other:?} cannot be written"),
        }
    }

    /// The instruction that it waits at, unless it has ended.
    pub fn waits_at(&self) -> Option<&'a Instruction> {
        Some(&self.function.code[self.next]).filter(|inst| inst.name != "ret")
    }

    /// Runs to the end, or to an instruction that needs other threads.
    pub fn run(&mut self, common: &mut Common<'_>) {
        loop {
            let inst = &self.function.code[self.next];
            let operands = &inst.operands[..];
            match inst.name.as_str() {
                _ if let Some((guard, truth)) = &inst.guard
                    && self.get(guard) != u64::from(*truth) => {}
                "ret" | "bar" | "shfl" | "vote" | "ldmatrix" | "mma" => return,
                "wgmma" if inst.has("mma_async") => return,
                "wgmma" | "fence" => {}
                "bra" => {
                    self.next = self.get(&operands[0]) as usize;
                    continue;
                }
                "call" => self.call(operands, common),
                "ld" | "st" => self.move_elements(inst, common),
                "atom" => self.atomic(inst, common),
                "red" => self.add_vector(inst, common),
                "mbarrier" => self.transaction_barrier(inst, common),
                "cp" if inst.has("bulk") => self.copy_box(operands, common),
                "cp" => self.copy(inst, common),
                _ => {
                    let sources = [1, 2, 3].map(|at| operands.get(at).map_or(0, |it| self.get(it)));
                    self.set(&operands[0], compute(inst, sources));
                }
            }
            self.next += 1;
        }
    }

    fn call(&mut self, operands: &[Operand], common: &mut Common<'_>) {
        let function = &common.module.functions[self.get(&operands[1]) as usize];
        let mut callee = Thread::new(common.module, function, self.number, self.group);
        for (param, argument) in function.signature[1..].iter().zip(operands[2].elements()) {
            callee.set(param, self.get(argument));
        }
        callee.run(common);
        self.set(
            &operands[0].elements()[0],
            callee.get(&function.signature[0]),
        );
    }

    /// The bytes at an address in the instruction's space, which must be aligned to their number.
    fn bytes<'m>(
        &'m mut self,
        inst: &Instruction,
        address: &Operand,
        len: usize,
        common: &'m mut Common<'_>,
    ) -> &'m mut [u8] {
        let address = self.get(address) as usize;
        assert!(address.is_multiple_of(len), "{inst:?} is not aligned");
        if inst.has("shared") {
            &mut common.shared[SHARED_START..][address - SHARED_START..][..len]
        } else if inst.has("local") {
            &mut self.local[address..][..len]
        } else {
            // SAFETY: the kernel stays within its buffers, and one thread runs at a time.
            unsafe {
                std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), len)
            }
        }
    }

    fn move_elements(&mut self, inst: &Instruction, common: &mut Common<'_>) {
        let (ty, size) = (inst.types[0], inst.types[0].1 as usize / 8);
        let [first, second] = [&inst.operands[0], &inst.operands[1]];
        if inst.name == "st" {
            let each = second
                .elements()
                .iter()
                .map(|it| self.get(it).to_le_bytes());
            let stored = Vec::from_iter(each.flat_map(|bytes| bytes.into_iter().take(size)));
            return self
                .bytes(inst, first, stored.len(), common)
                .copy_from_slice(&stored);
        }
        let len = size * first.elements().len();
        let loaded = match inst.has("param") {
            true => common.params[self.get(second) as usize..][..len].to_vec(),
            false => self.bytes(inst, second, len, common).to_vec(),
        };
        for (register, bytes) in first.elements().iter().zip(loaded.chunks(size)) {
            self.set(register, ty.int(word(bytes)) as u64);
        }
    }

    fn atomic(&mut self, inst: &Instruction, common: &mut Common<'_>) {
        let (ty @ Type(letter, bits), operands) = (inst.types[0], &inst.operands);
        let (operand, last) = (self.get(&operands[2]), self.get(operands.last().unwrap()));
        let bytes = self.bytes(inst, &operands[1], bits as usize / 8, common);
        let old = word(bytes);
        let new = match inst.last_modifier() {
            "add" if letter == 'f' => of_float(ty, to_float(ty, old) + to_float(ty, operand)),
            "add" => old.wrapping_add(operand),
            "min" => ty.int(old).min(ty.int(operand)) as u64,
            "max" => ty.int(old).max(ty.int(operand)) as u64,
            "and" => old & operand,
            "or" => old | operand,
            "xor" => old ^ operand,
            "exch" => operand,
            "cas" => {
                if old == operand {
                    last
                } else {
                    old
                }
            }
            other => panic!("an unknown atomic: {other}"),
        };
        bytes.copy_from_slice(&new.to_le_bytes()[..bytes.len()]);
        self.set(&operands[0], old);
    }

    fn add_vector(&mut self, inst: &Instruction, common: &mut Common<'_>) {
        let (ty, terms) = (inst.types[0], inst.operands[1].elements());
        let terms = Vec::from_iter(terms.iter().map(|it| to_float(ty, self.get(it))));
        let bytes = self.bytes(inst, &inst.operands[0], 4 * terms.len(), common);
        for (bytes, term) in bytes.chunks_mut(4).zip(terms) {
            let sum = of_float(ty, to_float(ty, word(bytes)) + term);
            bytes.copy_from_slice(&sum.to_le_bytes()[..4]);
        }
    }

    fn transaction_barrier(&mut self, inst: &Instruction, common: &mut Common<'_>) {
        let (engine, operand) = (&mut common.engine, |at| self.get(&inst.operands[at]));
        if inst.has("init") {
            engine.init(operand(0));
        } else if inst.has("expect_tx") {
            engine.expect(operand(1), operand(2) as usize);
        } else {
            engine.wait(operand(1), operand(2), &mut common.shared);
            self.set(&inst.operands[0], 1);
        }
    }

    fn copy_box(&self, operands: &[Operand], common: &mut Common<'_>) {
        let [map, corner] = operands[1].elements() else {
            panic!("{operands:?} have no tensor");
        };
        let (to, map) = (self.get(&operands[0]) as usize, self.get(map) as usize);
        let corner = [0, 1, 2].map(|at| self.get(&corner.elements()[at]));
        let barrier = self.get(&operands[2]);
        common
            .engine
            .copy(to, &common.params[map..], corner, barrier);
    }

    fn copy(&mut self, inst: &Instruction, common: &mut Common<'_>) {
        if inst.has("commit_group") {
            return self.copies.push(Vec::new());
        }
        if inst.has("wait_group") {
            let spared = 1 + self.get(&inst.operands[0]) as usize;
            let done = self.copies.len().saturating_sub(spared);
            for (to, bytes) in self.copies.drain(..done).flatten() {
                common.shared[to..][..bytes.len()].copy_from_slice(&bytes);
            }
            return;
        }
        let [to, from, len, read] = [0, 1, 2, 3].map(|at| self.get(&inst.operands[at]) as usize);
        assert!(
            to.is_multiple_of(len) && read <= len,
            "{inst:?} copies {read} bytes to {to}"
        );
        let mut bytes = vec![0; len];
        if read > 0 {
            assert!(from.is_multiple_of(len), "{inst:?} is not aligned");
            // SAFETY: the kernel stays within its buffers.
            let source = unsafe {
                std::slice::from_raw_parts(std::ptr::with_exposed_provenance(from), read)
            };
            bytes[..read].copy_from_slice(source);
        }
        self.copies.last_mut().unwrap().push((to, bytes));
    }
}

/// The number that has these bytes, lowest first.
pub fn word(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |word, &byte| word << 8 | u64::from(byte))
}
