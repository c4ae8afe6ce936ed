//! Checks the declared variables against the names that the template uses.

use std::collections::HashSet;

use domain::Phrase;
use domain::template::{Severity, TemplateSource};

use super::Findings;
use crate::field::{Field, Role};
use crate::sandbox::{self, FUNCTIONS, RECIPIENT_FIELDS, Use, Used};
use crate::{Template, text, variables};

const NAME_CHARS: usize = 64;
/// Belfry's built-in variables, and the keywords of the template language.
const RESERVED: &str = "recipient brand loop recursive self true false none True False None and or not in is if else";

pub fn declarations(source: &TemplateSource, findings: &mut Findings) {
    if domain::check_name(&source.name).is_err() {
        let detail = Phrase::new("render-template-name").count("max", domain::limits::NAME_CHARS);
        findings.error("/name", detail);
    }
    let mut seen = HashSet::new();
    for (index, variable) in source.variables.iter().enumerate() {
        let name = variable.name.as_str();
        let well_formed = name.len() <= NAME_CHARS
            && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let at = format!("/variables/{index}/name");
        if !well_formed {
            findings.error(&at, Phrase::new("render-name-malformed").count("max", NAME_CHARS));
        } else if RESERVED.split(' ').any(|word| word == name) || FUNCTIONS.contains(&name) {
            findings.error(&at, Phrase::new("render-name-reserved").with("name", name));
        } else if !seen.insert(name) {
            findings.error(&at, Phrase::new("render-name-repeated").with("name", name));
        }
        if !variable.example.is_null()
            && let Err(fault) = variables::parse_value(variable.r#type, &variable.example)
        {
            let detail = Phrase::new("render-example").with("name", name).nest("fault", fault);
            findings.error(&format!("/variables/{index}/example"), detail);
        }
    }
}

pub fn uses(template: &Template, findings: &mut Findings) {
    for field in template.parts.iter().flat_map(|part| &part.fields) {
        let (source, mut said) = (field.script.source(), Vec::new());
        for found in &field.script.uses {
            if let Some((severity, detail)) = check_use(template.source(), field, found)
                && !findings.is_full()
                && !said.contains(&detail)
            {
                said.push(detail.clone());
                let position = text::position(&source, found.offset);
                findings.add(severity, &field.pointer, Some(position), detail);
            }
        }
        if let Some((offset, name)) = name_in_single_braces(&source) {
            let detail = Phrase::new("render-single-braces").with("name", name);
            findings.add(Severity::Warning, &field.pointer, Some(text::position(&source, offset)), detail);
        }
    }
}

/// Finds `{course}`, the variable syntax of other systems, or `｛｛course｝｝` typed on a Chinese keyboard.
fn name_in_single_braces(source: &str) -> Option<(usize, &str)> {
    source.match_indices(['{', '｛']).find_map(|(offset, brace)| {
        let rest = source[offset + brace.len()..].trim_start_matches(' ');
        let (name, after) = rest.split_at(rest.find(|c: char| !(c.is_alphanumeric() || "_.".contains(c)))?);
        let after = after.trim_start_matches(' ');
        let is_doubled = source[..offset].ends_with('{') && after.starts_with("}}");
        (name.starts_with(char::is_alphabetic) && after.starts_with(['}', '｝']) && !is_doubled)
            .then_some((offset, name))
    })
}

fn check_use(source: &TemplateSource, place: &Field, found: &Use) -> Option<(Severity, Phrase)> {
    let name = found.name.as_str();
    let error = |detail: Phrase| Some((Severity::Error, detail.with("name", name)));
    let warning = |detail: Phrase| Some((Severity::Warning, detail.with("name", name)));
    let Used::Variable { field, assigned } = &found.used else {
        let known = match found.used {
            Used::Filter if name == "safe" => return warning(Phrase::new("render-safe")),
            Used::Filter => sandbox::has_filter(name),
            Used::Test => sandbox::has_test(name),
            _ => FUNCTIONS.contains(&name),
        };
        return if known { None } else { error(Phrase::new("render-unknown-operation")) };
    };
    let Some(variable) = source.variables.iter().find(|variable| variable.name == name) else {
        let offered = match name {
            _ if *assigned => return None,
            "recipient" | "learner" => RECIPIENT_FIELDS,
            "item" => &["url"],
            "brand" => &["name"],
            _ => return error(Phrase::new("render-undeclared")),
        };
        let field = field.as_deref().filter(|field| !offered.contains(field))?;
        let offered: Vec<String> = offered.iter().map(|field| format!("{name}.{field}")).collect();
        let detail = Phrase::new("render-unknown-field").with("field", field);
        return error(detail.with("offered", offered.join(", ")));
    };
    if variable.secret && matches!(place.role, Role::Title | Role::InboxBody) {
        warning(Phrase::new("render-secret-exposed"))
    } else {
        None
    }
}

pub fn unused(template: &Template, findings: &mut Findings) {
    for (index, variable) in template.source().variables.iter().enumerate() {
        let name = &variable.name;
        let used = template.parts.iter().any(|part| {
            (name == "url" && part.links_to_url()) || part.fields.iter().any(|field| field.script.reads(name))
        });
        let at = format!("/variables/{index}/name");
        if !used && !findings.has_error(&at) {
            findings.warn(&at, Phrase::new("render-unused").with("name", name));
        }
    }
}
