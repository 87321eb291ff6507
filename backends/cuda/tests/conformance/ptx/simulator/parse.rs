//! Reads a module, which has a statement on each line.

use std::collections::HashMap;

/// Where the first shared array lies. It is aligned to no more than a GPU promises.
pub const SHARED_START: usize = 16;

/// A type, such as `.s32`: its letter, and its bits. A predicate is a `b1`, and `bf16` has the letter `g`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type(pub char, pub u32);

impl Type {
    fn parse(name: &str) -> Option<Self> {
        match name {
            "pred" => Some(Self('b', 1)),
            "bf16" => Some(Self('g', 16)),
            _ => {
                let letter = name.chars().next().filter(|it| "bsuf".contains(*it))?;
                Some(Self(letter, name[1..].parse().ok()?))
            }
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.1)
    }

    /// The integer in the low bits of a register.
    pub fn int(self, bits: u64) -> i128 {
        let unused = 64 - self.1;
        match self.0 {
            's' => ((bits << unused) as i64 >> unused).into(),
            _ => (bits & self.mask()).into(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Operand {
    /// Its number, and the bits that it has.
    Register(usize, u64),
    /// A number, a variable's address, or the position of a label or a function.
    Immediate(u64),
    Thread,
    /// The group's position along x, y or z.
    Group(usize),
    Vector(Vec<Operand>),
    Address(Box<Operand>, i64),
}

impl Operand {
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::Vector(elements) => elements,
            one => std::slice::from_ref(one),
        }
    }
}

#[derive(Debug)]
pub struct Instruction {
    /// A predicate, and what it must be for the instruction to run.
    pub guard: Option<(Operand, bool)>,
    pub name: String,
    modifiers: Vec<String>,
    pub types: Vec<Type>,
    pub operands: Vec<Operand>,
}

impl Instruction {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|it| it == modifier)
    }

    pub fn last_modifier(&self) -> &str {
        self.modifiers.last().map_or("", String::as_str)
    }
}

#[derive(Default)]
pub struct Function {
    /// The result's register, and then those of the parameters.
    pub signature: Vec<Operand>,
    pub registers: usize,
    pub code: Vec<Instruction>,
}

#[derive(Default)]
pub struct Module {
    /// The entry point is the last.
    pub functions: Vec<Function>,
    pub threads: u32,
    pub param_bytes: usize,
    pub shared_bytes: usize,
    pub local_bytes: usize,
}

impl Module {
    pub fn parse(text: &str, dynamic_shared_bytes: u32) -> Self {
        let mut parser = Parser::default();
        parser.module.shared_bytes = SHARED_START;
        let mut statements = Vec::new();
        for line in text.lines().map(|line| line.trim().trim_end_matches(';')) {
            match line {
                "" | "{" | ")" => {}
                "}" => parser.finish_function(&std::mem::take(&mut statements)),
                _ if line.starts_with('.') => parser.directive(line, dynamic_shared_bytes),
                _ if let Some(label) = line.strip_suffix(':') => {
                    parser.name(label, statements.len())
                }
                _ => statements.push(line),
            }
        }
        parser.module
    }
}

#[derive(Default)]
struct Parser {
    module: Module,
    function: Function,
    names: HashMap<String, Operand>,
}

impl Parser {
    fn name(&mut self, name: &str, number: usize) {
        self.names
            .insert(name.to_owned(), Operand::Immediate(number as u64));
    }

    fn register(&mut self, ty: &str, name: String) -> Operand {
        let register = Operand::Register(
            self.function.registers,
            Type::parse(&ty[1..]).unwrap().mask(),
        );
        self.function.registers += 1;
        self.names.insert(name, register.clone());
        register
    }

    fn directive(&mut self, line: &str, dynamic_bytes: u32) {
        let words = line.split([' ', ',', '(', ')', '[', ']', '<', '>']);
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let number = |word: &str| word.parse::<usize>().unwrap();
        let (space, alignment, name, bytes) = match words[..] {
            [
                ".version" | ".target" | ".address_size" | ".visible" | ".minnctapersm" | ".pragma",
                ..,
            ] => return,
            [".maxntid", threads, "1", "1"] => return self.module.threads = number(threads) as u32,
            [".reg", ty, prefix, count] => {
                return (0..number(count))
                    .for_each(|at| _ = self.register(ty, format!("{prefix}{at}")));
            }
            [".func", ".reg", ty, result, name, ref params @ ..] => {
                self.name(name, self.module.functions.len());
                for register in [&[".reg", ty, result][..]]
                    .into_iter()
                    .chain(params.chunks(3))
                {
                    let register = self.register(register[1], register[2].to_owned());
                    self.function.signature.push(register);
                }
                return;
            }
            [".param", ".u64", name] => (".param", 8, name, 8),
            [".extern", space, ".align", alignment, ".b8", name] => {
                (space, number(alignment), name, dynamic_bytes as usize)
            }
            [space, ".align", alignment, ".b8", name, bytes] => {
                (space, number(alignment), name, number(bytes))
            }
            _ => panic!("an unknown directive: {line}"),
        };
        let used = match space {
            ".param" => &mut self.module.param_bytes,
            ".shared" => &mut self.module.shared_bytes,
            _ => &mut self.module.local_bytes,
        };
        let start = used.next_multiple_of(alignment);
        *used = start + bytes;
        self.name(name, start);
    }

    fn finish_function(&mut self, statements: &[&str]) {
        self.function.code = statements.iter().map(|it| self.instruction(it)).collect();
        self.module
            .functions
            .push(std::mem::take(&mut self.function));
    }

    fn instruction(&self, statement: &str) -> Instruction {
        let guarded = statement
            .strip_prefix('@')
            .and_then(|it| it.split_once(' '));
        let statement = guarded.map_or(statement, |(_, rest)| rest);
        let (opcode, operands) = statement.split_once(' ').unwrap_or((statement, ""));
        let mut parts = opcode.split('.');
        Instruction {
            guard: guarded.map(|(predicate, _)| match predicate.strip_prefix('!') {
                Some(negated) => (self.operand(negated), false),
                None => (self.operand(predicate), true),
            }),
            name: parts.next().unwrap().to_owned(),
            types: parts.clone().filter_map(Type::parse).collect(),
            modifiers: parts
                .filter(|it| Type::parse(it).is_none())
                .map(str::to_owned)
                .collect(),
            operands: self.operands(operands),
        }
    }

    fn operands(&self, mut text: &str) -> Vec<Operand> {
        let mut operands = Vec::new();
        while !text.is_empty() {
            let end = match text.as_bytes()[0] {
                b'{' | b'(' => text.find(['}', ')']).unwrap() + 1,
                b'[' => text.find(']').unwrap() + 1,
                _ => text.find(',').unwrap_or(text.len()),
            };
            operands.push(self.operand(&text[..end]));
            text = text[end..].trim_start_matches([',', ' ']);
        }
        operands
    }

    fn operand(&self, text: &str) -> Operand {
        let inside = || &text[1..text.len() - 1];
        match text {
            _ if let Some(known) = self.names.get(text) => known.clone(),
            "%tid.x" => Operand::Thread,
            "%ntid.z" => Operand::Immediate(1),
            _ if let Some(axis) = text.strip_prefix("%ctaid.") => {
                Operand::Group("xyz".find(axis).unwrap())
            }
            "_" => Operand::Vector(Vec::new()),
            // That in brackets is a tensor map and a position.
            _ if text.starts_with(['{', '(']) || text.ends_with("}]") => {
                Operand::Vector(self.operands(inside()))
            }
            _ if text.starts_with('[') => {
                let (base, offset) = inside().split_once('+').unwrap_or((inside(), "0"));
                Operand::Address(Box::new(self.operand(base)), offset.parse().unwrap())
            }
            _ if matches!(text.get(..2), Some("0x" | "0f" | "0d")) => {
                Operand::Immediate(u64::from_str_radix(&text[2..], 16).unwrap())
            }
            _ => Operand::Immediate(text.parse::<i64>().expect(text) as u64),
        }
    }
}
