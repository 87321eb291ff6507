//! Computes the values that depend only on an item's position in its workgroup, for every item.

use std::rc::Rc;

use crate::ir::*;

/// Such values of one kernel, as far as they have been asked for.
pub struct LocalValues {
    definitions: HandleMap<Value, Expr>,
    workgroup: Vec<usize>,
    known: HandleMap<Value, Option<Rc<[Scalar]>>>,
    fuel: usize,
}

impl LocalValues {
    /// It gives up after looking at `fuel` expressions.
    pub fn new(kernel: &Kernel, workgroup: &[usize], fuel: usize) -> Self {
        Self {
            definitions: kernel.definitions(),
            workgroup: workgroup.to_vec(),
            known: HandleMap::new(),
            fuel,
        }
    }

    /// What a value is for each item in turn, if it is one of these.
    pub fn get(&mut self, value: Value) -> Option<Rc<[Scalar]>> {
        if !self.known.contains(value) {
            let each = self.compute(value);
            self.known.insert(value, each);
        }
        self.known[value].clone()
    }

    fn compute(&mut self, value: Value) -> Option<Rc<[Scalar]>> {
        self.fuel = self.fuel.checked_sub(1)?;
        let expr = *self.definitions.get(value)?;
        let items = 0..self.workgroup.iter().product();
        if let Expr::Input(Input::LocalIndex(axis)) = expr {
            let inner: usize = self.workgroup[axis + 1..].iter().product();
            let position = |item| Scalar::from(item / inner % self.workgroup[axis]);
            return Some(items.map(position).collect());
        }
        for operand in expr.operands() {
            self.get(operand)?;
        }
        let known = &self.known;
        items
            .map(|item| eval::expr(expr, |operand| Some(known[operand].as_ref()?[item])))
            .collect()
    }
}
