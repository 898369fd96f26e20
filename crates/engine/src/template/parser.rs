//! Builds the tree of a template from its tokens.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::limits::{TEMPLATE_DEPTH, TEMPLATE_TOKENS};
use values_why_base::source::Str;
use values_why_base::yaml::scalar::parse_integer;

use super::lexer::{Lexer, Token, unescape};
use super::{Branch, Parsed, Pipeline, Span, Statement, Template, Term};

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub offset: usize,
    /// Whether Helm might accept it.
    pub is_past_limit: bool,
}

type Parse<T> = Result<T, SyntaxError>;

/// The name of the function that stands for an unknown one, or for an action that cannot be parsed.
pub const UNFOLLOWED: &str = "%unfollowed";

/// Parses a template. `function` gives the number of each function that exists. Unless it has one for [`UNFOLLOWED`],
/// unknown functions and unparsable actions are errors.
pub fn parse(text: &str, function: &dyn Fn(&str) -> Option<usize>) -> Parse<Parsed> {
    let lexer = Lexer { text, at: 0 };
    let (scope, defines, open) = Default::default();
    let mut parser = Parser { lexer, ahead: None, function, scope, defines, open, depth: 0, tokens: 0 };
    let main = parser.template(Ending::Input)?;
    Ok(Parsed { main, defines: parser.defines, tokens: parser.tokens })
}

/// What closed a list of statements.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Input,
    End,
    /// An `else`, the rest of whose action is not read yet.
    Else,
}

#[derive(Default)]
struct Scope<'a> {
    variables: Vec<&'a str>,
    /// For each name, the slots that have it, the innermost last.
    slots: FxHashMap<&'a str, Vec<usize>>,
    most_slots: usize,
    loops: usize,
}

impl<'a> Scope<'a> {
    fn slot(&self, name: &str) -> Option<usize> {
        match self.slots.get(name).and_then(|slots| slots.last().copied()) {
            None if name == "$" => Some(0),
            slot => slot,
        }
    }

    fn declare(&mut self, name: &'a str) -> usize {
        self.slots.entry(name).or_default().push(self.variables.len());
        self.variables.push(name);
        self.most_slots = self.most_slots.max(self.variables.len());
        self.variables.len() - 1
    }

    /// Ends the variables from a slot on, and gives their names.
    fn end_from(&mut self, slot: usize) -> Vec<&'a str> {
        let names = self.variables.split_off(slot);
        for name in &names {
            self.slots.get_mut(name).and_then(Vec::pop);
        }
        names
    }
}

/// The members of the lists that are being read, on shared stacks.
/// A finished list is split off the end, so it is allocated at its exact size.
#[derive(Default)]
struct OpenLists {
    statements: Vec<Statement>,
    terms: Vec<Term>,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    ahead: Option<(Token, Range<usize>)>,
    function: &'a dyn Fn(&str) -> Option<usize>,
    scope: Scope<'a>,
    defines: Vec<(Str, Arc<Template>)>,
    open: OpenLists,
    depth: usize,
    tokens: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { message: message.into(), offset: self.lexer.at, is_past_limit: false }
    }

    fn past_limit(&self, message: String) -> SyntaxError {
        SyntaxError { is_past_limit: true, ..self.error(message) }
    }

    fn next(&mut self) -> Parse<(Token, Range<usize>)> {
        match self.ahead.take() {
            Some(token) => Ok(token),
            None if self.tokens == TEMPLATE_TOKENS => {
                Err(self.past_limit(format!("longer than the limit of {TEMPLATE_TOKENS} tokens")))
            }
            None => {
                self.tokens += 1;
                self.lexer.next().map_err(|message| self.error(message))
            }
        }
    }

    fn peek(&mut self) -> Parse<(Token, &'a str)> {
        let (token, range) = self.next()?;
        self.ahead = Some((token, range.clone()));
        Ok((token, &self.lexer.text[range]))
    }

    fn close(&mut self) -> Parse<()> {
        if self.next()?.0 == Token::Close { Ok(()) } else { Err(self.error("expected }}")) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth == TEMPLATE_DEPTH {
            return Err(self.past_limit(format!("nested deeper than the limit of {TEMPLATE_DEPTH} levels")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn template(&mut self, wanted: Ending) -> Parse<Arc<Template>> {
        let outer =
            std::mem::replace(&mut self.scope, Scope { variables: vec!["$"], most_slots: 1, ..Scope::default() });
        let body = self.statements_until(wanted)?;
        let slots = std::mem::replace(&mut self.scope, outer).most_slots;
        let blank = |statement: &Statement| matches!(statement, Statement::Text(span) if self.lexer.text[span.range()].trim().is_empty());
        let is_printing_block = |statement: &Statement| statement.is_block() && statement.prints();
        let prints_in_blocks = body.iter().any(is_printing_block);
        Ok(Arc::new(Template { is_blank: body.iter().all(blank), prints_in_blocks, body, slots }))
    }

    fn statements_until(&mut self, wanted: Ending) -> Parse<Vec<Statement>> {
        match self.statements()? {
            (body, ending) if ending == wanted => Ok(body),
            (_, Ending::Input) => Err(self.error("unexpected EOF")),
            (_, Ending::End) => Err(self.error("unexpected {{end}}")),
            (_, Ending::Else) => Err(self.error("unexpected {{else}}")),
        }
    }

    fn statements(&mut self) -> Parse<(Vec<Statement>, Ending)> {
        let first = self.open.statements.len();
        let ending = self.push_statements()?;
        Ok((self.open.statements.split_off(first), ending))
    }

    fn push_statements(&mut self) -> Parse<Ending> {
        loop {
            let (text, opened) = self.lexer.text();
            if !text.is_empty() {
                self.open.statements.push(Statement::Text(Span::new(text)));
            }
            if !opened {
                return Ok(Ending::Input);
            }
            if self.lexer.comment().map_err(|message| self.error(message))? {
                continue;
            }
            let (_, word) = self.peek()?;
            let is_keyword = matches!(
                word,
                "end" | "else" | "if" | "with" | "range" | "define" | "block" | "template" | "break" | "continue"
            );
            if is_keyword {
                self.next()?;
            }
            let statement = match word {
                _ if !is_keyword => Some(Statement::Action(self.action(false)?)),
                "end" => return self.close().map(|()| Ending::End),
                "else" => return Ok(Ending::Else),
                "break" | "continue" if self.scope.loops == 0 => {
                    return Err(self.error(format!("{word} outside range")));
                }
                "break" => Some(self.close().map(|()| Statement::Break)?),
                "continue" => Some(self.close().map(|()| Statement::Continue)?),
                "define" | "block" | "template" => self.nested(|parser| parser.named(word))?,
                _ => Some(self.nested(|parser| parser.branch(word))?),
            };
            self.open.statements.extend(statement);
        }
    }

    fn named(&mut self, keyword: &str) -> Parse<Option<Statement>> {
        let Term::Str(name) = self.term()? else {
            return Err(self.error(format!("{keyword} needs a quoted name")));
        };
        let argument = if self.peek()?.0 == Token::Close {
            let span = Span::new(self.next()?.1);
            Pipeline { span, targets: Vec::new(), reassigns: false, commands: vec![vec![Term::Nil]] }
        } else {
            self.pipeline(Token::Close, false)?
        };
        if keyword != "template" {
            let template = self.template(Ending::End)?;
            self.defines.push((name.clone(), template));
        }
        Ok(if keyword == "define" { None } else { Some(Statement::Call(name, argument)) })
    }

    fn branch(&mut self, keyword: &str) -> Parse<Statement> {
        let first_slot = self.scope.variables.len();
        let is_range = keyword == "range";
        let test = self.action(is_range)?;
        let declared = self.scope.variables.len();
        self.scope.loops += usize::from(is_range);
        let (body, ending) = self.statements()?;
        self.scope.loops -= usize::from(is_range);
        // Go lets the else part name the body's variables, and fails only if that runs. So their slots stay, but one
        // that would shadow an outer variable loses its name.
        let mut in_body = self.scope.end_from(declared);
        in_body.iter_mut().filter(|name| self.scope.slot(name).is_some()).for_each(|name| *name = "");
        for name in in_body {
            self.scope.declare(name);
        }
        let otherwise = match ending {
            Ending::Input => return Err(self.error("unexpected EOF")),
            Ending::End => Vec::new(),
            Ending::Else if !is_range && self.peek()?.1 == keyword => {
                self.next()?;
                vec![self.nested(|parser| parser.branch(keyword))?]
            }
            Ending::Else => self.close().and_then(|()| self.statements_until(Ending::End))?,
        };
        self.scope.end_from(first_slot);
        let branch = Box::new(Branch { test, body, otherwise, first_slot });
        Ok(match keyword {
            "if" => Statement::If(branch),
            "with" => Statement::With(branch),
            _ => Statement::Range(branch),
        })
    }

    /// The names before `:=` or `=`, and whether it is `=`.
    fn targets(&mut self, is_range: bool) -> Parse<(Vec<&'a str>, bool)> {
        let mut names = Vec::new();
        while let (Token::Variable, name) = self.peek()? {
            let mut after = self.lexer.clone();
            match after.next().map(|(token, _)| token) {
                Ok(token @ (Token::Declare | Token::Assign | Token::Comma)) => {
                    (self.lexer, self.ahead) = (after, None);
                    names.push(name);
                    if token != Token::Comma {
                        return Ok((names, token == Token::Assign));
                    }
                    if !is_range || names.len() > 1 {
                        return Err(self.error("too many declarations"));
                    }
                }
                _ => break,
            }
        }
        if names.is_empty() { Ok((names, false)) } else { Err(self.error("range can only initialize variables")) }
    }

    fn slot(&self, name: &str) -> Parse<usize> {
        self.scope.slot(name).ok_or_else(|| self.error(format!("undefined variable {name}")))
    }

    /// The pipeline that fills the rest of an action.
    fn action(&mut self, is_range: bool) -> Parse<Pipeline> {
        let start = self.ahead.as_ref().map_or(self.lexer.at, |(_, range)| range.start);
        let terms = self.open.terms.len();
        self.pipeline(Token::Close, is_range).or_else(|error| {
            if error.is_past_limit {
                return Err(error);
            }
            let Some(unfollowed) = (self.function)(UNFOLLOWED) else { return Err(error) };
            self.open.terms.truncate(terms);
            self.lexer.at = start;
            self.ahead = None;
            self.unparsable_action(unfollowed, is_range).ok_or(error)
        })
    }

    /// An action that cannot be parsed, as a call of the function `unfollowed` with each field and variable in it.
    fn unparsable_action(&mut self, unfollowed: usize, is_range: bool) -> Option<Pipeline> {
        let start = self.lexer.at;
        let (names, reassigns) = self.targets(is_range).ok()?;
        let mut command = vec![Term::Function(unfollowed)];
        let stop = loop {
            match self.peek() {
                Ok((Token::Close, _)) => break self.next().ok()?.1.start,
                Ok((Token::Dot | Token::Field | Token::Variable, _)) => command.extend(self.operand().ok()),
                Ok((Token::RightParenthesis, _)) => {
                    // The fields after a parenthesis are not the dot's.
                    self.ahead = None;
                    while self.lexer.at_field() {
                        self.next().ok()?;
                    }
                }
                // A named template that is called here may read any value.
                Ok((_, "include" | "tpl")) => return None,
                Ok(_) => self.ahead = None,
                Err(error) if error.is_past_limit => return None,
                Err(_) => self.lexer.skip_character()?,
            }
        };
        let targets = self.slots_of(names, reassigns);
        Some(Pipeline { span: Span::new(start..stop), targets, reassigns, commands: vec![command] })
    }

    fn slots_of(&mut self, targets: Vec<&'a str>, reassigns: bool) -> Vec<usize> {
        // To Go's parser `=` declares too, so assigning to a name that is not in scope fails only when it runs.
        let slot = |name| match self.scope.slot(name) {
            Some(slot) if reassigns => slot,
            _ => self.scope.declare(name),
        };
        targets.into_iter().map(slot).collect()
    }

    fn pipeline(&mut self, end: Token, is_range: bool) -> Parse<Pipeline> {
        self.peek()?;
        let start = self.ahead.as_ref().map_or(0, |(_, range)| range.start);
        let (names, reassigns) = self.targets(is_range)?;
        let mut commands = Vec::with_capacity(1);
        let first = self.open.terms.len();
        let stop = loop {
            let (token, _) = self.peek()?;
            if token != end && token != Token::Pipe {
                let term = self.operand()?;
                self.open.terms.push(term);
                continue;
            }
            let (_, range) = self.next()?;
            let command = self.open.terms.split_off(first);
            if command.is_empty() && (commands.is_empty() || token == Token::Pipe) {
                return Err(self.error("missing value for command"));
            }
            if !command.is_empty() {
                commands.push(command);
            }
            if token == end {
                break start + self.lexer.text[start..range.start].trim_end().len();
            }
        };
        let targets = self.slots_of(names, reassigns);
        Ok(Pipeline { span: Span::new(start..stop), targets, reassigns, commands })
    }

    fn operand(&mut self) -> Parse<Term> {
        let mut base = self.term()?;
        let mut names = if let Term::Fields(first) = &mut base { std::mem::take(first) } else { Vec::new() };
        while self.lexer.at_field() {
            let (_, range) = self.next()?;
            names.push(Span::new(range.start + 1..range.end));
        }
        Ok(match base {
            _ if names.is_empty() => base,
            Term::Fields(_) => Term::Fields(names),
            Term::Variable(slot) => Term::VariableFields(slot, names),
            _ => Term::Chain(Box::new(base), names),
        })
    }

    fn term(&mut self) -> Parse<Term> {
        let (token, range) = self.next()?;
        let text = &self.lexer.text[range.clone()];
        let inside = || &text[1..text.len() - 1];
        let unquoted = || unescape(inside()).map_err(|message| self.error(message));
        Ok(match (token, text) {
            (Token::Dot, _) => Term::Dot,
            (Token::Field, _) => Term::Fields(vec![Span::new(range.start + 1..range.end)]),
            (Token::Variable, _) => Term::Variable(self.slot(text)?),
            (Token::Word, "nil") => Term::Nil,
            (Token::Word, "true" | "false") => Term::Bool(text == "true"),
            (Token::Word, _) => match (self.function)(text).or_else(|| (self.function)(UNFOLLOWED)) {
                Some(number) => Term::Function(number),
                None => return Err(self.error(format!("function \"{text}\" not defined"))),
            },
            (Token::Quoted, _) if !text.contains('\\') => Term::Str(inside().into()),
            (Token::Quoted, _) => Term::Str(unquoted()?.into()),
            (Token::Raw, _) => Term::Str(inside().replace('\r', "").into()),
            (Token::Character, _) => Term::Int(unquoted()?.chars().next().map_or(0, |c| u32::from(c).into())),
            (Token::Number, _) => number(&text.replace('_', "")).ok_or_else(|| self.error("bad number syntax"))?,
            (Token::LeftParenthesis, _) => {
                Term::Group(Box::new(self.nested(|parser| parser.pipeline(Token::RightParenthesis, false))?))
            }
            _ => return Err(self.error(format!("unexpected {text} in action"))),
        })
    }
}

fn number(text: &str) -> Option<Term> {
    let whole = parse_integer(text).and_then(|whole| i64::try_from(whole).ok());
    whole.map(Term::Int).or_else(|| hex_float(text).or_else(|| text.replace('_', "").parse().ok()).map(Term::Float))
}

/// Such as `0x1p30`, which charts use for a gibibyte.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let shift = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(4 * fraction.len()).ok()?)?;
    Some(parse_integer(&format!("{whole}{fraction}"))? as f64 * 2f64.powi(shift))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Parse<Parsed> {
        parse(text, &|name| (name == "f").then_some(0))
    }

    #[test]
    fn trim_marks_comments_and_definitions() {
        let text = "a \n{{- /* }} */ -}}\n b{{ define \"x\" }} {{ end }}{{-3}}";
        let parsed = read(text).unwrap();
        let [Statement::Text(a), Statement::Text(b), Statement::Action(number)] = &parsed.main.body[..] else {
            panic!("{parsed:?}")
        };
        assert_eq!((&text[a.range()], &text[b.range()]), ("a", "b"));
        assert!(matches!(number.commands[0][0], Term::Int(-3)));
        assert!(parsed.defines[0].1.is_blank);
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for text in [
            "{{ g }}", "{{ $x }}", "{{ if . }}", "{{ end }}", "{{ .a-b }}", "{{ \"a }}", "{{ break }}", "{{ (f }}",
            "{{ }}",
        ] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
