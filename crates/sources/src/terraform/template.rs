//! Renders quoted strings, heredocs and template files.

use hcl_edit::Span;
use hcl_edit::template::{Directive, Element, Strip, Template};

use values_why_base::error::Result;
use values_why_base::placeholder::UNNAMED;
use values_why_base::source::Place;

use super::eval::{Evaluator, Scope};
use super::text::Text;
use super::value::{Kind, NODE_WEIGHT, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Quoted,
    /// A `<<` heredoc or a file.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

/// A line of literal text, or a tag. Terraform strips `~` and indentation line by line, and in that order.
struct Token<'a> {
    /// Where its element starts in the source.
    element: usize,
    /// Where its text starts.
    at: usize,
    text: &'a str,
    tag: Option<Strip>,
}

struct Rendering<'a> {
    tokens: &'a [Token<'a>],
    form: Form,
    out: Text,
    secret: bool,
}

impl Evaluator {
    pub(super) fn render<'a>(
        &mut self,
        elements: impl Iterator<Item = &'a Element>,
        form: Form,
        scope: &'a Scope,
        place: &Place,
    ) -> Result<Value> {
        let elements: Vec<_> = elements.collect();
        if let [Element::Interpolation(only)] = &elements[..] {
            return self.eval(&only.expr, scope);
        }
        let mut tokens = Vec::new();
        let raw = if form == Form::Quoted { None } else { Some(&scope.source.text) };
        for element in &elements {
            tokenize(element, raw, &mut tokens);
        }
        strip(&mut tokens);
        if form == Form::Indented {
            dedent(&mut tokens);
        }
        self.spend(tokens.len() * NODE_WEIGHT, place)?;
        let mut rendering = Rendering { tokens: &tokens, form, out: Text::default(), secret: false };
        elements.iter().try_for_each(|element| rendering.element(self, element, scope))?;
        Ok(Kind::text(rendering.out).at(place).secret_if(rendering.secret))
    }
}

impl Rendering<'_> {
    fn template(&mut self, evaluator: &mut Evaluator, template: &Template, scope: &Scope) -> Result<()> {
        evaluator.spend(NODE_WEIGHT, &scope.place(template))?;
        template.iter().try_for_each(|element| self.element(evaluator, element, scope))
    }

    fn element(&mut self, evaluator: &mut Evaluator, element: &Element, scope: &Scope) -> Result<()> {
        let place = scope.place(element);
        let before = self.out.weight();
        match element {
            Element::Literal(_) => {
                let rest = &self.tokens[self.tokens.partition_point(|token| token.element < place.start())..];
                for token in rest.iter().take_while(|token| token.element == place.start()) {
                    if self.form == Form::Quoted {
                        self.out.push(token.text, &place);
                    } else {
                        let place = scope.source.place(token.at..token.at + token.text.len());
                        self.out.push(&token.text.replace("$${", "${").replace("%%{", "%{"), &place);
                    }
                }
            }
            Element::Interpolation(interpolation) => {
                let value = evaluator.eval(&interpolation.expr, scope)?;
                self.secret |= value.has_secret();
                self.out.embed(&*Value { place: place.clone(), ..value }.text()?, &place);
            }
            Element::Directive(directive) => self.directive(evaluator, directive, scope, &place)?,
        }
        evaluator.spend(NODE_WEIGHT + self.out.weight() - before, &place)
    }

    fn directive(
        &mut self,
        evaluator: &mut Evaluator,
        directive: &Directive,
        scope: &Scope,
        place: &Place,
    ) -> Result<()> {
        match directive {
            Directive::If(choice) => {
                let condition = evaluator.eval(&choice.if_expr.cond_expr, scope)?;
                let then = &choice.if_expr.template;
                let otherwise = choice.else_expr.as_ref().map(|it| &it.template);
                self.secret |= condition.secret;
                match (condition.truth()?, otherwise) {
                    (Some(true), _) => self.template(evaluator, then, scope)?,
                    (Some(false), Some(otherwise)) => self.template(evaluator, otherwise, scope)?,
                    (Some(false), None) => {}
                    (None, Some(otherwise)) if then.is_empty() => self.write_placeholder(otherwise, place),
                    (None, _) => self.write_placeholder(then, place),
                }
            }
            Directive::For(each) => {
                let each = &each.for_expr;
                for iteration in evaluator.eval(&each.collection_expr, scope)?.iterations()? {
                    match iteration.map(|iteration| scope.iteration(each.key_var.as_ref(), &each.value_var, iteration))
                    {
                        Some(scope) => self.template(evaluator, &each.template, &scope)?,
                        None => self.write_placeholder(&each.template, place),
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes a placeholder for a body that runs an unknown number of times. The white space around it stays,
    /// to keep lines apart.
    fn write_placeholder(&mut self, body: &Template, place: &Place) {
        let span = body.span().unwrap_or_default();
        let rest = &self.tokens[self.tokens.partition_point(|token| token.element < span.start)..];
        let inside = rest.iter().take_while(|token| token.element < span.end);
        let outline: String = inside.map(|token| if token.tag.is_some() { UNNAMED } else { token.text }).collect();
        let start = outline.len() - outline.trim_start().len();
        let end = outline.trim_end().len();
        self.out.push(&format!("{}{UNNAMED}{}", &outline[..start], &outline[end.max(start)..]), place);
    }
}

/// Literals are cut from `raw`, where there is one, since the parser has already dedented its own.
fn tokenize<'a>(element: &'a Element, raw: Option<&'a String>, tokens: &mut Vec<Token<'a>>) {
    let span = element.span().unwrap_or_default();
    let tag = |strip: Strip, at: usize| Token { element: at, at, text: "", tag: Some(strip) };
    let (sections, last) = match (element, raw) {
        (Element::Literal(text), None) => {
            return tokens.push(Token { element: span.start, at: span.start, text, tag: None });
        }
        (Element::Literal(_), Some(raw)) => {
            let mut at = span.start;
            for text in raw.get(span.clone()).unwrap_or_default().split_inclusive('\n') {
                tokens.push(Token { element: span.start, at, text, tag: None });
                at += text.len();
            }
            return;
        }
        (Element::Interpolation(interpolation), _) => return tokens.push(tag(interpolation.strip, span.start)),
        (Element::Directive(directive), _) => match &**directive {
            Directive::If(choice) => {
                let otherwise = choice.else_expr.as_ref().map(|it| (it.strip, &it.template));
                ([Some((choice.if_expr.strip, &choice.if_expr.template)), otherwise], choice.endif_expr.strip)
            }
            Directive::For(each) => {
                ([Some((each.for_expr.strip, &each.for_expr.template)), None], each.endfor_expr.strip)
            }
        },
    };
    let mut at = span.start;
    for (strip, body) in sections.into_iter().flatten() {
        tokens.push(tag(strip, at));
        body.iter().for_each(|element| tokenize(element, raw, tokens));
        at = body.span().map_or(at, |body| body.end);
    }
    tokens.push(tag(last, at));
}

impl Token<'_> {
    fn skip(&mut self, bytes: usize) {
        self.at += bytes;
        self.text = &self.text[bytes..];
    }
}

fn strip(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        if tokens[index].tag.is_some_and(Strip::strip_start) {
            tokens[index - 1].text = tokens[index - 1].text.trim_end();
        }
        if tokens[index - 1].tag.is_some_and(Strip::strip_end) {
            let token = &mut tokens[index];
            token.skip(token.text.len() - token.text.trim_start().len());
        }
    }
}

fn dedent(tokens: &mut [Token]) {
    let mut starts_line = true;
    let is_counted = |token: &&mut Token| {
        let ends_line = token.text.ends_with('\n');
        std::mem::replace(&mut starts_line, ends_line) && !(ends_line && token.text.trim().is_empty())
    };
    let lines: Vec<_> = tokens.iter_mut().filter(is_counted).collect();
    let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let common = lines.iter().map(|line| indent(line.text)).min().unwrap_or(0);
    lines.into_iter().for_each(|line| line.skip(common));
}
