//! What can only be done to a whole function: dropping dead code and copies, and ordering the rest.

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

/// Computes values straight into the variables that they are copied to.
///
/// ```text
/// next = sum + x    =>    sum = sum + x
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
        } else if let Inst::Set(to, Op::Copy(from)) = *inst {
            let born = set_at[from.index()];
            let is_temporary = times_set[from.index()] == 1 && last_read[from.index()] == at;
            if is_temporary && born > line_start && last_seen[to.index()] <= born {
                merged_into[from.index()] = Some(to);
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

/// Puts the code in its final order, with no spans: what is aside goes last, so that the common
/// path takes no branch.
pub fn lay_out(function: &mut Function) {
    let (mut line, mut asides) = (Vec::new(), Vec::new());
    // For each open span that is aside, the line that it interrupts and the label that resumes it.
    let mut open: Vec<Option<(Vec<Inst>, Label)>> = Vec::new();
    for &inst in &function.insts {
        match inst {
            Inst::Enter(Span::Aside) => {
                let arm = detach_arm(&mut line, &mut function.labels);
                open.push(arm.map(|(start, resume)| {
                    (
                        std::mem::replace(&mut line, vec![Inst::Label(start)]),
                        resume,
                    )
                }));
            }
            Inst::Enter(_) => open.push(None),
            Inst::Leave => {
                if let Some((interrupted, resume)) = open.pop().flatten() {
                    append(&mut line, Inst::Jump(resume));
                    asides.extend(std::mem::replace(&mut line, interrupted));
                }
            }
            _ => append(&mut line, inst),
        }
    }
    line.append(&mut asides);
    function.insts = line;
}

/// Makes the line skip the arm of a branch that comes next. Gives the labels of the arm's start and
/// of the code after it.
fn detach_arm(line: &mut Vec<Inst>, labels: &mut usize) -> Option<(Label, Label)> {
    match *line.as_mut_slice() {
        [.., Inst::Branch(ref mut skips, ref mut to)] => {
            let start = Label(*labels);
            *labels += 1;
            *skips = !*skips;
            Some((start, std::mem::replace(to, start)))
        }
        [.., Inst::Jump(resume), Inst::Label(start)] => {
            line.truncate(line.len() - 2);
            Some((start, resume))
        }
        _ => None,
    }
}

/// Appends an instruction, and drops the jumps that it makes needless.
fn append(line: &mut Vec<Inst>, inst: Inst) {
    match (line.as_mut_slice(), inst) {
        ([.., Inst::Jump(to) | Inst::Branch(_, to)], Inst::Label(here)) if *to == here => {
            line.pop();
            return append(line, inst);
        }
        ([.., Inst::Branch(condition, over), Inst::Jump(to)], Inst::Label(here))
            if *over == here =>
        {
            (*condition, *over) = (!*condition, *to);
            line.pop();
        }
        ([.., Inst::Jump(_) | Inst::Return], _) if !matches!(inst, Inst::Label(_)) => return,
        _ => {}
    }
    line.push(inst);
}
