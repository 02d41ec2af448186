//! Tokens to a syntax tree, by precedence climbing.

use super::lex::{self, Span, Token};
use super::term::{Arithmetic, Logic};
use super::{ExprError, literal};
use crate::decision::Comparator;

/// The function that says which state an interruption came from.
pub(super) const INTERRUPTED: &str = "interrupted";

/// The function that gives a class's objects.
pub(super) const ALL_INSTANCES: &str = "allInstances";

const MOST_TOKENS: usize = 400;
const DEEPEST: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Syntax<'a> {
    pub span: Span,
    pub form: Form<'a>,
}

type Child<'a> = Box<Syntax<'a>>;

#[derive(Clone, Debug)]
pub(super) enum Form<'a> {
    Int(i128),
    Real(f64),
    Bool(bool),
    /// Words in double quotes, which are a string where one is wanted.
    Prose,
    Text,
    Name(&'a str),
    /// `self.cars`.
    Own(&'a str),
    /// `Point { x: 1.0 }`, or OCL's `Tuple{x = 1.0}`.
    Record(Vec<(&'a str, Syntax<'a>)>),
    /// A name, its value, and the expression that may use it.
    Let(&'a str, Child<'a>, Child<'a>),
    /// `min(a, b)`, `Some(3)`, or a query of `self`.
    Call(&'a str, Vec<Syntax<'a>>),
    /// `Mode::Audio` or `#Audio`, which no variable can shadow.
    Variant(&'a str),
    Old(Child<'a>),
    Not(Child<'a>),
    Negate(Child<'a>),
    Binary(Operator, Child<'a>, Child<'a>),
    If(Child<'a>, Child<'a>, Child<'a>),
    Collection {
        is_set: bool,
        items: Vec<Syntax<'a>>,
    },
    Index(Child<'a>, Child<'a>),
    Matches(Child<'a>, Vec<Syntax<'a>>),
    InState(&'a str),
    Interrupted(&'a str),
    Method(Child<'a>, Method<'a>),
}

/// What follows a `.` or a `->`.
#[derive(Clone, Debug, Default)]
pub(super) struct Method<'a> {
    pub name: &'a str,
    /// Whether it follows OCL's `->`, for which one object is a set.
    pub is_on_collection: bool,
    /// Whether it has parentheses.
    pub is_call: bool,
    /// Whether its binder is that of a Rust closure.
    pub is_closure: bool,
    pub binders: Vec<&'a str>,
    pub arguments: Vec<Syntax<'a>>,
}

impl<'a> Method<'a> {
    pub fn call(name: &'a str, arguments: &[Syntax<'a>]) -> Self {
        Self {
            name,
            is_call: true,
            arguments: arguments.to_vec(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Logic(Logic),
    Compare(Comparator),
    Arithmetic(Arithmetic),
    Range { inclusive: bool },
}

const COMPARISON: u8 = 6;
const RANGE: u8 = 7;
const SUM: u8 = 8;
const PRODUCT: u8 = 9;
const PREFIX: u8 = 10;

/// An infix operator, and how tightly it binds.
pub(super) fn operator(token: Token<'_>) -> Option<(Operator, u8)> {
    let (Token::Sign(text) | Token::Word(text)) = token else {
        return None;
    };
    let logic = |logic, strength| (Operator::Logic(logic), strength);
    let compare = |comparison| (Operator::Compare(comparison), COMPARISON);
    let sum = |arithmetic| (Operator::Arithmetic(arithmetic), SUM);
    let product = |arithmetic| (Operator::Arithmetic(arithmetic), PRODUCT);
    Some(match &*text.to_ascii_lowercase() {
        "implies" => logic(Logic::Implies, 1),
        "xor" => logic(Logic::Xor, 2),
        "||" | "or" => logic(Logic::Or, 3),
        "&&" | "and" => logic(Logic::And, 4),
        // In Rust it binds tighter than `==` too, which changes no value of booleans.
        "^" => logic(Logic::Xor, 5),
        "==" | "=" => compare(Comparator::Equal),
        "!=" | "<>" => compare(Comparator::Unequal),
        "<" => compare(Comparator::Less),
        "<=" => compare(Comparator::AtMost),
        ">" => compare(Comparator::Greater),
        ">=" => compare(Comparator::AtLeast),
        ".." => (Operator::Range { inclusive: false }, RANGE),
        "..=" => (Operator::Range { inclusive: true }, RANGE),
        "+" => sum(Arithmetic::Add),
        "-" => sum(Arithmetic::Subtract),
        "*" => product(Arithmetic::Multiply),
        "/" | "div" => product(Arithmetic::Divide),
        "%" | "mod" => product(Arithmetic::Remainder),
        _ => return None,
    })
}

pub(super) fn is_looser_than_and(token: Token<'_>) -> bool {
    matches!(operator(token), Some((Operator::Logic(logic), _)) if logic != Logic::And)
}

/// Whether the word stands between or before operands.
pub(super) fn is_joining_word(word: &str) -> bool {
    operator(Token::Word(word)).is_some() || matches!(word, "not" | "then" | "else" | "endif")
}

/// One more level of nesting, if that is within the limit.
pub(super) fn deeper(depth: usize) -> Result<usize, ExprError> {
    match depth {
        DEEPEST.. => Err(ExprError::new(
            format!("it nests more than {DEEPEST} deep"),
            "split it up",
        )),
        _ => Ok(depth + 1),
    }
}

pub(super) fn expression(text: &str) -> Result<Syntax<'_>, ExprError> {
    let mut parser = Parser::new(text)?;
    let syntax = parser.expression(0)?;
    parser.finish()?;
    Ok(syntax)
}

fn number(digits: &str) -> Result<Form<'_>, ExprError> {
    if let Some(whole) = literal::integer(digits) {
        return Ok(Form::Int(whole));
    }
    let bare = digits.trim_end_matches("f32").trim_end_matches("f64");
    // Digits alone are an integer that is too large.
    let real = literal::Number::read(bare).filter(|_| digits.contains(['.', 'e', 'E', 'f']));
    real.map(|it| Form::Real(it.real)).ok_or_else(|| {
        ExprError::new(
            format!("`{digits}` is no number"),
            "write digits, with no unit or suffix",
        )
    })
}

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self, ExprError> {
        let tokens: Vec<_> = lex::tokens(text).take(MOST_TOKENS + 1).collect();
        if tokens.len() > MOST_TOKENS {
            return Err(ExprError::new(
                format!("it has more than {MOST_TOKENS} tokens"),
                "split it up",
            ));
        }
        Ok(Self {
            text,
            tokens,
            next: 0,
            depth: 0,
        })
    }

    pub fn finish(&self) -> Result<(), ExprError> {
        self.peek(0)
            .map_or(Ok(()), |_| Err(self.expected("an operator or the end")))
    }

    fn peek(&self, ahead: usize) -> Option<Token<'a>> {
        self.tokens.get(self.next + ahead).map(|(token, _)| *token)
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        let found =
            matches!(self.peek(0), Some(Token::Sign(text) | Token::Word(text)) if text == wanted);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, wanted: &str) -> Result<(), ExprError> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{wanted}`")))
        }
    }

    pub fn expected(&self, wanted: &str) -> ExprError {
        let found = match self.tokens.get(self.next) {
            Some((_, span)) => format!("`{}`", &self.text[span.clone()]),
            None => "the end".to_owned(),
        };
        ExprError::new(
            format!("expected {wanted} and found {found}"),
            "write it as Rust or OCL",
        )
    }

    fn word(&mut self) -> Result<&'a str, ExprError> {
        let Some(Token::Word(word)) = self.peek(0) else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        Ok(word)
    }

    /// A node that reaches from the token at `first` to the last one taken.
    fn node(&self, first: usize, form: Form<'a>) -> Syntax<'a> {
        Syntax {
            span: self.tokens[first].1.start..self.tokens[self.next - 1].1.end,
            form,
        }
    }

    /// An expression whose operators bind at least as tightly as `weakest`.
    pub fn expression(&mut self, weakest: u8) -> Result<Syntax<'a>, ExprError> {
        self.depth = deeper(self.depth)?;
        let first = self.next;
        let mut left = self.prefixed()?;
        let mut compared = false;
        while let Some((operator, strength)) =
            self.peek(0).and_then(operator).filter(|it| it.1 >= weakest)
        {
            if std::mem::replace(&mut compared, strength == COMPARISON) && strength == COMPARISON {
                return Err(ExprError::new(
                    "comparisons cannot be chained",
                    "join them with `&&`, or add brackets",
                ));
            }
            self.next += 1;
            let right = self.expression(strength + 1)?;
            left = self.node(first, Form::Binary(operator, left.into(), right.into()));
        }
        self.depth -= 1;
        Ok(left)
    }

    fn prefixed(&mut self) -> Result<Syntax<'a>, ExprError> {
        let first = self.next;
        let form = if self.eat("!") {
            Form::Not(self.expression(PREFIX)?.into())
        } else if self.eat("not") || self.eat("NOT") {
            // On booleans this equals OCL's tighter `not`, and it gives `not cars = 3` a meaning too.
            Form::Not(self.expression(COMPARISON)?.into())
        } else if self.eat("-") {
            Form::Negate(self.expression(PREFIX)?.into())
        } else if self.eat("&") || self.eat("*") {
            return self.expression(PREFIX);
        } else {
            return self.postfixed();
        };
        Ok(self.node(first, form))
    }

    pub fn postfixed(&mut self) -> Result<Syntax<'a>, ExprError> {
        let first = self.next;
        let mut operand = self.primary()?;
        loop {
            let is_on_collection = self.eat("->");
            let form = if is_on_collection || self.eat(".") {
                self.method(operand, is_on_collection)?
            } else if self.eat("[") {
                Form::Index(operand.into(), self.closed_by("]")?.into())
            } else if self.peek(0) == Some(Token::Word("as"))
                && matches!(self.peek(1), Some(Token::Word("f32" | "f64")))
            {
                self.next += 2;
                Form::Method(operand.into(), Method::call("toReal", &[]))
            } else if self.eat("@") {
                self.expect("pre")?;
                Form::Old(operand.into())
            } else {
                return Ok(operand);
            };
            operand = self.node(first, form);
        }
    }

    fn closed_by(&mut self, close: &str) -> Result<Syntax<'a>, ExprError> {
        let inner = self.expression(0)?;
        self.expect(close)?;
        Ok(inner)
    }

    fn method(
        &mut self,
        receiver: Syntax<'a>,
        is_on_collection: bool,
    ) -> Result<Form<'a>, ExprError> {
        let mut method = Method {
            name: self.word()?,
            is_on_collection,
            is_call: self.eat("("),
            ..Method::default()
        };
        if method.is_call {
            method.is_closure = self.eat("|");
            method.binders = self.binders(method.is_closure)?;
            method.arguments = self.list(",", ")")?;
        } else if matches!(receiver.form, Form::Name("self")) {
            return Ok(Form::Own(method.name));
        }
        Ok(Form::Method(receiver.into(), method))
    }

    /// Rust's `|x|` or `|&x|` after its first bar, or OCL's `x |`, `a, b |` or `x : Integer |`.
    fn binders(&mut self, is_closure: bool) -> Result<Vec<&'a str>, ExprError> {
        let is_part = |it: &Token<'_>| matches!(it, Token::Word(_) | Token::Sign("," | ":"));
        let after = (0..).map_while(|it| self.peek(it)).find(|it| !is_part(it));
        let mut names = Vec::new();
        if !is_closure && after != Some(Token::Sign("|")) {
            return Ok(names);
        }
        loop {
            while self.eat("&") || self.eat("&&") {}
            names.push(self.word()?);
            if self.eat(":") {
                self.eat("&");
                self.word()?;
            }
            if !self.eat(",") {
                return self.expect("|").map(|()| names);
            }
        }
    }

    /// What follows `let`: OCL's `a = 1, b : Integer = 2 in ..`, or Rust's `a = 1; ..`.
    fn binding(&mut self) -> Result<Form<'a>, ExprError> {
        let name = self.word()?;
        if self.eat(":") {
            while !matches!(self.peek(0), None | Some(Token::Sign("="))) {
                self.next += 1;
            }
        }
        self.expect("=")?;
        let value = self.expression(0)?;
        let body = if self.eat(",") {
            let first = self.next;
            self.binding().map(|form| self.node(first, form))?
        } else if self.eat(";") {
            self.expression(0)?
        } else {
            self.expect("in").and_then(|()| self.expression(0))?
        };
        Ok(Form::Let(name, value.into(), body.into()))
    }

    /// The fields after a record's opening brace.
    fn record(&mut self) -> Result<Form<'a>, ExprError> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            let name = self.word()?;
            if !self.eat("=") {
                self.expect(":")?;
            }
            fields.push((name, self.expression(0)?));
            if !self.eat(",") {
                self.expect("}")?;
                break;
            }
        }
        Ok(Form::Record(fields))
    }

    /// Whether a record's first field comes so many tokens ahead.
    fn is_field(&self, ahead: usize) -> bool {
        matches!(
            (self.peek(ahead), self.peek(ahead + 1)),
            (Some(Token::Word(_)), Some(Token::Sign(":")))
        )
    }

    fn list(&mut self, separator: &str, close: &str) -> Result<Vec<Syntax<'a>>, ExprError> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.expression(0)?);
            if !self.eat(separator) {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn primary(&mut self) -> Result<Syntax<'a>, ExprError> {
        let first = self.next;
        let token = self.peek(0).ok_or_else(|| self.expected("a value"))?;
        self.next += 1;
        let form = match token {
            Token::Number(digits) => number(digits)?,
            Token::Quoted(_) => Form::Prose,
            Token::Text => Form::Text,
            Token::Sign("{") if self.is_field(0) => self.record()?,
            Token::Sign("{") if self.peek(0) == Some(Token::Word("let")) => {
                return self.closed_by("}");
            }
            Token::Sign("(") => return self.closed_by(")"),
            Token::Sign("[") => Form::Collection {
                is_set: false,
                items: self.list(",", "]")?,
            },
            Token::Sign("{") => Form::Collection {
                is_set: true,
                items: self.list(",", "}")?,
            },
            Token::Sign("#") => Form::Variant(self.word()?),
            Token::Word(word) if !is_joining_word(word) => self.named(word)?,
            _ => {
                self.next -= 1;
                return Err(self.expected("a value"));
            }
        };
        Ok(self.node(first, form))
    }

    fn named(&mut self, mut word: &'a str) -> Result<Form<'a>, ExprError> {
        Ok(match word {
            "true" | "false" => Form::Bool(word == "true"),
            "let" if matches!(self.peek(0), Some(Token::Word(_))) => self.binding()?,
            "Tuple" if self.eat("{") => self.record()?,
            _ if self.is_field(1) && self.eat("{") => self.record()?,
            "if" => self.conditional()?,
            "Set" | "Sequence" if self.eat("{") => self.ocl_collection(word == "Set")?,
            "vec" if self.eat("!") => self.primary()?.form,
            "matches" if self.eat("!") => {
                self.expect("(")?;
                Form::Matches(self.closed_by(",")?.into(), self.list("|", ")")?)
            }
            "in_state" | "oclInState" | "oclIsInState" if self.eat("(") => {
                Form::InState(self.state()?)
            }
            INTERRUPTED if self.eat("(") => Form::Interrupted(self.state()?),
            _ if self.eat("(") => Form::Call(word, self.list(",", ")")?),
            _ if self.peek(1) == Some(Token::Word(ALL_INSTANCES))
                && self.peek(0) == Some(Token::Sign("::")) =>
            {
                let class = self.node(self.next - 1, Form::Name(word));
                self.next += 1;
                self.method(class, false)?
            }
            _ if self.peek(0) == Some(Token::Sign("::")) => {
                while self.eat("::") {
                    word = self.word()?;
                }
                Form::Variant(word)
            }
            _ => Form::Name(word),
        })
    }

    /// A state's name or path, up to the closing parenthesis.
    fn state(&mut self) -> Result<&'a str, ExprError> {
        let start = self.tokens[self.next - 1].1.end;
        while !matches!(self.peek(0), None | Some(Token::Sign(")"))) {
            self.next += 1;
        }
        self.expect(")")?;
        Ok(self.text[start..self.tokens[self.next - 1].1.start]
            .trim()
            .trim_matches(['"', '\'']))
    }

    fn ocl_collection(&mut self, is_set: bool) -> Result<Form<'a>, ExprError> {
        let mut items = self.list(",", "}")?;
        for item in &mut items {
            // OCL's `1..3` includes 3.
            if let Form::Binary(Operator::Range { inclusive }, ..) = &mut item.form {
                *inclusive = true;
            }
        }
        Ok(Form::Collection { is_set, items })
    }

    fn conditional(&mut self) -> Result<Form<'a>, ExprError> {
        let condition = self.expression(0)?;
        let (then, otherwise);
        if self.eat("then") {
            then = self.closed_by("else")?;
            otherwise = self.closed_by("endif")?;
        } else {
            self.expect("{")?;
            then = self.closed_by("}")?;
            self.expect("else")?;
            otherwise = if self.eat("{") {
                self.closed_by("}")?
            } else {
                self.expression(PREFIX)?
            };
        }
        Ok(Form::If(condition.into(), then.into(), otherwise.into()))
    }
}
