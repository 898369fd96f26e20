//! Splits a template into text and the tokens of its actions.

use std::ops::Range;

use memchr::memmem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    /// `}}`
    Close,
    LeftParenthesis,
    RightParenthesis,
    Pipe,
    Comma,
    Declare,
    Assign,
    Dot,
    Field,
    Variable,
    Word,
    Number,
    Quoted,
    Raw,
    Character,
}

pub(super) type Lexed<T> = Result<T, &'static str>;

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub at: usize,
}

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_space(&mut self) {
        self.at += self.bytes().iter().take_while(|b| matches!(b, b' ' | b'\t' | b'\r' | b'\n')).count();
    }

    /// The text up to the next action, and whether there is one. The lexer is then inside it.
    pub(super) fn text(&mut self) -> (Range<usize>, bool) {
        let start = self.at;
        let rest = self.rest();
        let opening = memchr::memchr_iter(b'{', rest.as_bytes()).find(|&at| rest.as_bytes().get(at + 1) == Some(&b'{'));
        let Some(length) = opening else {
            self.at = self.text.len();
            return (start..self.at, false);
        };
        let trims = rest[length + 2..].strip_prefix('-').is_some_and(|after| after.starts_with(SPACE));
        self.at += length + if trims { 4 } else { 2 };
        (start..start + if trims { rest[..length].trim_end_matches(SPACE).len() } else { length }, true)
    }

    /// Passes over the action just opened if it is a comment.
    pub(super) fn comment(&mut self) -> Lexed<bool> {
        let Some(inside) = self.rest().strip_prefix("/*") else { return Ok(false) };
        self.at += 4 + memmem::find(inside.as_bytes(), b"*/").ok_or("unclosed comment")?;
        match self.next() {
            Ok((Token::Close, _)) => Ok(true),
            _ => Err("comment ends before closing delimiter"),
        }
    }

    /// Passes over a character that begins no token, unless the text ends, or another action or a string begins.
    pub(super) fn skip_character(&mut self) -> Option<()> {
        let skipped = self.rest().chars().next().filter(|c| !matches!(c, '{' | '"' | '`'))?;
        self.at += skipped.len_utf8();
        Some(())
    }

    /// Whether a field follows with no space between.
    pub(super) fn at_field(&self) -> bool {
        self.bytes().first() == Some(&b'.') && self.starts_name(self.at + 1)
    }

    fn starts_name(&self, at: usize) -> bool {
        self.text[at..].starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    fn word(&mut self) {
        self.at += self.bytes().iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        if self.bytes().first().is_some_and(|byte| !byte.is_ascii()) {
            let rest = self.rest();
            self.at += rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        }
    }

    pub(super) fn next(&mut self) -> Lexed<(Token, Range<usize>)> {
        let before = self.at;
        self.skip_space();
        let start = self.at;
        let (token, length) = match self.bytes() {
            [] => return Err("unclosed action"),
            [b'-', b'}', b'}', ..] if start > before => {
                self.at += 3;
                self.skip_space();
                return Ok((Token::Close, start..start + 3));
            }
            [b'}', b'}', ..] => (Token::Close, 2),
            [b'(', ..] => (Token::LeftParenthesis, 1),
            [b')', ..] => (Token::RightParenthesis, 1),
            [b'|', ..] => (Token::Pipe, 1),
            [b',', ..] => (Token::Comma, 1),
            [b':', b'=', ..] => (Token::Declare, 2),
            [b'=', ..] => (Token::Assign, 1),
            [b'"', rest @ ..] => (Token::Quoted, quoted_length(rest, b'"')?),
            [b'\'', rest @ ..] => (Token::Character, quoted_length(rest, b'\'')?),
            [b'`', rest @ ..] => (Token::Raw, memchr::memchr(b'`', rest).ok_or("unterminated raw quoted string")? + 2),
            bytes @ ([b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..]) => {
                (Token::Number, number_length(bytes))
            }
            [b'.', ..] if self.at_field() => (Token::Field, 1),
            [b'.', ..] => (Token::Dot, 1),
            [b'$', ..] => (Token::Variable, 1),
            _ if self.starts_name(start) => (Token::Word, 0),
            _ => return Err("unexpected character in action"),
        };
        self.at += length;
        if matches!(token, Token::Field | Token::Variable | Token::Word) {
            self.word();
            if self.bytes().first() == Some(&b'-') {
                return Err("bad character '-' in a name");
            }
        }
        Ok((token, start..self.at))
    }
}

/// The length of a quoted literal, given the bytes after its opening quote.
fn quoted_length(bytes: &[u8], quote: u8) -> Lexed<usize> {
    let mut at = 0;
    loop {
        match bytes.get(at) {
            None | Some(b'\n') => return Err("unterminated quoted string"),
            Some(b'\\') => at += 2,
            Some(byte) if *byte == quote => return Ok(at + 2),
            Some(_) => at += 1,
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| {
        pair[1].is_ascii_alphanumeric() || matches!(pair, [_, b'.' | b'_'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-'])
    };
    1 + bytes.windows(2).take_while(continues).count()
}

/// The text of a Go string literal, given what is between its quotes.
pub(super) fn unescape(text: &str) -> Lexed<String> {
    const INVALID: &str = "invalid escape in a string";
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let letter = *escape.as_bytes().first().ok_or(INVALID)?;
        let (digits, radix) = match letter {
            b'x' => (1..3, 16),
            b'u' => (1..5, 16),
            b'U' => (1..9, 16),
            b'0'..=b'7' => (0..3, 8),
            _ => {
                let position = b"abfnrtv\\'\"".iter().position(|known| *known == letter).ok_or(INVALID)?;
                bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[position]);
                rest = &escape[1..];
                continue;
            }
        };
        let code =
            escape.get(digits.clone()).and_then(|digits| u32::from_str_radix(digits, radix).ok()).ok_or(INVALID)?;
        match letter {
            b'u' | b'U' => bytes.extend(char::from_u32(code).ok_or(INVALID)?.to_string().bytes()),
            _ => bytes.push(code as u8),
        }
        rest = &escape[digits.end..];
    }
    bytes.extend(rest.bytes());
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
