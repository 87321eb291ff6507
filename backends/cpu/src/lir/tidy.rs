//! What can only be done to a whole function: dropping dead code and copies.

use std::iter::successors;

use super::*;

/// Drops each computation that no effect and no branch depends on.
pub(super) fn remove_dead_code(function: &mut Function) {
    let mut sources: Vec<SmallVec<[Reg; 4]>> = vec![SmallVec::new(); function.regs.len()];
    let mut needed = Vec::new();
    for inst in &function.insts {
        match inst {
            Inst::Set(result, op) => sources[result.index()].extend(op.operands()),
            _ => needed.extend(inst.operands()),
        }
    }
    let mut live = vec![false; function.regs.len()];
    while let Some(reg) = needed.pop() {
        if !std::mem::replace(&mut live[reg.index()], true) {
            needed.extend_from_slice(&sources[reg.index()]);
        }
    }
    function
        .insts
        .retain(|inst| !matches!(inst, Inst::Set(result, _) if !live[result.index()]));
}

/// Computes values straight into the variables that they are copied to, and so for the steps on
/// the way from a variable's old value to its new one.
///
/// ```text
/// step = sum + x    =>    sum = sum + x
/// next = step + y         sum = sum + y
/// sum = next
/// ```
pub(super) fn coalesce(function: &mut Function) {
    let count = function.regs.len();
    let (mut times_set, mut last_read) = (vec![0; count], vec![0; count]);
    for (at, inst) in function.insts.iter().enumerate() {
        if let Some(result) = inst.result() {
            times_set[result.index()] += 1;
        }
        inst.operands()
            .iter()
            .for_each(|reg| last_read[reg.index()] = at);
    }

    let mut merged_into: Vec<Option<Reg>> = vec![None; count];
    let (mut set_at, mut last_seen) = (vec![0; count], vec![0; count]);
    let mut line_start = 0;
    for (at, inst) in function.insts.iter().enumerate() {
        let mut result_set_at = at;
        if inst.is_control() {
            line_start = at;
        } else if let Inst::Set(to, Op::Copy(_)) = *inst {
            let free_from = last_seen[to.index()].max(line_start + 1);
            // An operand that lives only while `to` holds nothing, and the place where it is set.
            let source = |reader: usize| {
                let fits = |reg: &Reg| {
                    (times_set[reg.index()], last_read[reg.index()]) == (1, reader)
                        && function.regs[reg.index()] == function.regs[to.index()]
                };
                let operands = function.insts[reader].operands().into_iter().filter(fits);
                let births = operands.map(|reg| (set_at[reg.index()], reg));
                births.filter(|&(born, _)| born >= free_from).min()
            };
            let mut steps: Vec<_> = successors(source(at), |&(born, _)| source(born)).collect();
            if steps.last().is_some_and(|&(born, _)| born > free_from) {
                steps.truncate(1);
            }
            for (born, step) in steps {
                merged_into[step.index()] = Some(to);
                result_set_at = born;
            }
        }
        for reg in inst.operands().into_iter().chain(inst.result()) {
            last_seen[reg.index()] = at;
        }
        if let Some(result) = inst.result() {
            set_at[result.index()] = result_set_at;
        }
    }

    let mut rename = |reg: &mut Reg| {
        while let Some(merged) = merged_into[reg.index()] {
            *reg = merged;
        }
    };
    function.insts.retain_mut(|inst| {
        inst.visit_operands(&mut rename);
        if let Inst::Set(result, _) | Inst::Atomic { old: result, .. } = inst {
            rename(result);
        }
        !matches!(inst, Inst::Set(to, Op::Copy(from)) if to == from)
    });
}
