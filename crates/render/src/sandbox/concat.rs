//! The `~` operator. minijinja prints its operands without our formatter, so a boolean would print as `True`.
//! Each `~` is therefore replaced with a filter call when the template runs.

use minijinja::machinery::{self, Instruction, Instructions};
use minijinja::{AutoEscape, Environment, Error, State, Template, Value};

/// Not a valid identifier, so templates cannot call this filter directly.
pub const FILTER: &str = "~";

pub fn filter(state: &mut State, left: &Value, right: &Value) -> Result<String, Error> {
    let (left, right) = (super::print::text(state, left)?, super::print::text(state, right)?);
    // Use fuel at minijinja's own rate, before the text is allocated.
    state.consume_fuel((left.len() + right.len()) as u64 / 64)?;
    Ok([left, right].concat())
}

pub fn count_in(template: &Template<'_, '_>) -> usize {
    let template: Template<'_, '_> = template.clone();
    let instructions = &machinery::get_compiled_template(&template).instructions;
    let all = (0..).map_while(|index| instructions.get(index));
    all.filter(|instruction| matches!(instruction, Instruction::StringConcat)).count()
}

/// minijinja joins two constants while it compiles. If it has, returns a source with a filter's result between them.
pub fn unfolded(template: &Template<'_, '_>) -> Option<String> {
    let tokens = machinery::tokenize(template.source(), false, Default::default()).map_while(Result::ok);
    let operators = tokens.filter(|(token, _)| matches!(token, machinery::Token::Tilde));
    let ends: Vec<usize> = operators.map(|(_, span)| span.end_offset as usize).collect();
    (ends.len() > count_in(template)).then(|| {
        let mut source = template.source().to_owned();
        ends.into_iter().rev().for_each(|end| source.insert_str(end, "''|e~"));
        source
    })
}

pub fn render<'a>(sandbox: &'a Environment<'a>, template: &Template<'a, 'a>, scope: Value) -> Result<String, Error> {
    let compiled = machinery::get_compiled_template(template);
    let original = &compiled.instructions;
    let mut changed = Instructions::new(original.name(), original.source());
    for (index, instruction) in (0..).map_while(|index| Some((index, original.get(index)?))) {
        let instruction = match instruction {
            // `!0` means that the filter has no slot in minijinja's cache.
            Instruction::StringConcat => Instruction::ApplyFilter(FILTER, Some(2), !0),
            other => other.clone(),
        };
        match original.get_span(index) {
            Some(span) => changed.add_with_span(instruction, span),
            None => changed.add_with_line(instruction, original.get_line(index).unwrap_or(1) as u16),
        };
    }
    let mut output = String::new();
    machinery::eval(
        sandbox,
        &changed,
        scope,
        &compiled.blocks,
        &mut machinery::make_string_output(&mut output),
        AutoEscape::None,
    )?;
    Ok(output)
}
