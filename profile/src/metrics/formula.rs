//! The arithmetic in which metrics are written: numbers, names, `+ - * /` and brackets, with spaces
//! around each sign.

use std::iter::Peekable;

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Number(f64),
    Counter(&'static str),
    Binary(Box<Formula>, char, Box<Formula>),
}

/// The formula that a name stands for, if it is not a counter's.
type Definitions<'a> = &'a dyn Fn(&str) -> Option<&'static str>;

impl Formula {
    /// Parses a formula, and writes out the definitions that it uses. None if it is malformed.
    pub fn parse(text: &'static str, definitions: Definitions<'_>) -> Option<Self> {
        let words = text.split_whitespace().flat_map(|word| {
            let inner = word.trim_matches(['(', ')']);
            let [before, after] = ["(", ")"].map(|bracket| word.matches(bracket));
            before.chain([inner]).chain(after)
        });
        let mut parser = Parser {
            tokens: words.peekable(),
            definitions,
        };
        parser.sum().filter(|_| parser.tokens.next().is_none())
    }

    /// The counters that it needs, each once.
    pub fn counters(&self) -> Vec<&'static str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Counter(name) => vec![name],
            Self::Binary(left, _, right) => {
                let mut counters = [left.counters(), right.counters()].concat();
                counters.sort_unstable();
                counters.dedup();
                counters
            }
        }
    }

    /// It has no value if a counter is missing, or if it divides by zero.
    pub fn evaluate(&self, counter: &dyn Fn(&str) -> Option<f64>) -> Option<f64> {
        let value = match self {
            Self::Number(value) => *value,
            Self::Counter(name) => counter(name)?,
            Self::Binary(left, sign, right) => {
                let (left, right) = (left.evaluate(counter)?, right.evaluate(counter)?);
                match sign {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    _ => left / right,
                }
            }
        };
        value.is_finite().then_some(value)
    }
}

struct Parser<'a, I: Iterator> {
    tokens: Peekable<I>,
    definitions: Definitions<'a>,
}

impl<I: Iterator<Item = &'static str>> Parser<'_, I> {
    fn sum(&mut self) -> Option<Formula> {
        self.chain(["+", "-"], |parser| parser.chain(["*", "/"], Self::atom))
    }

    fn chain(
        &mut self,
        signs: [&str; 2],
        operand: fn(&mut Self) -> Option<Formula>,
    ) -> Option<Formula> {
        let mut left = operand(self)?;
        while let Some(sign) = self.tokens.next_if(|token| signs.contains(token)) {
            left = Formula::Binary(left.into(), sign.chars().next()?, operand(self)?.into());
        }
        Some(left)
    }

    fn atom(&mut self) -> Option<Formula> {
        match self.tokens.next()? {
            "(" => self.sum().filter(|_| self.tokens.next() == Some(")")),
            name if name.starts_with(char::is_alphabetic) => match (self.definitions)(name) {
                Some(definition) => Formula::parse(definition, self.definitions),
                None => Some(Formula::Counter(name)),
            },
            number => number.parse().ok().map(Formula::Number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &'static str) -> Option<f64> {
        let formula = Formula::parse(text, &|name| (name == "both").then_some("A + b.sum"))?;
        formula.evaluate(&|name| ["A", "b.sum"].contains(&name).then_some(name.len() as f64))
    }

    #[test]
    fn arithmetic_has_its_usual_meaning_and_nothing_is_made_up() {
        assert_eq!(value("10 - 4 - 2 * both / 1e1"), Some(4.8));
        assert_eq!(value("((A + 1) * (b.sum - 2))"), Some(6.0));
        for no_value in ["A / (A - 1)", "0 * missing", "(A", "A A", "A +", ""] {
            assert_eq!(value(no_value), None, "{no_value}");
        }
    }
}
