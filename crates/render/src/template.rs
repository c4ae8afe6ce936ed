//! A compiled template version.

mod message;
mod short;

use std::sync::Arc;

use domain::template::{Finding, TemplateSource, VariableType};
use domain::{Channel, Fault, Locale, Object, Phrase};

use crate::field::{self, Field, Role};
use crate::sandbox::{Clock, Scope};
use crate::text::Fitted;
use crate::{Input, RenderError, Rendered, Variables};

/// These limits keep the check of a version fast enough to run on every keystroke.
const LOCALES: usize = 50;
const VARIABLES: usize = 200;
const FIELDS_PER_CHANNEL: usize = 50;

pub struct Template {
    source: TemplateSource,
    pub(crate) parts: Vec<Part>,
    secrets: Arc<[String]>,
}

/// One channel's content in one locale.
pub(crate) struct Part {
    pub locale: Locale,
    pub channel: Channel,
    pub fields: Vec<Field>,
    /// The error of a field that failed to compile, and so is missing from `fields`.
    broken: Option<RenderError>,
}

impl Part {
    pub fn pointer(&self) -> String {
        format!("/content/{}/{}", self.locale, self.channel)
    }

    /// Whether the variable `url` is used as the link, because this part has no link field.
    pub fn links_to_url(&self) -> bool {
        matches!(self.channel, Channel::InApp | Channel::Wechat)
            && self.fields.iter().all(|field| field.role != Role::Link)
    }
}

impl Template {
    /// Fails only on errors that make rendering impossible. [`check`](crate::check) finds the other errors.
    pub fn compile(source: TemplateSource) -> Result<Self, Vec<Finding>> {
        let (template, findings) = Self::compile_what_compiles(source);
        if findings.is_empty() { Ok(template) } else { Err(findings) }
    }

    /// For a draft: a channel that does not compile fails when it is rendered, and the others work.
    pub fn compile_leniently(source: TemplateSource) -> Self {
        Self::compile_what_compiles(source).0
    }

    /// For the source of a [`LetterTemplate`](crate::LetterTemplate), whose inbox body is Markdown.
    pub fn compile_letter(source: TemplateSource) -> Self {
        Self::compile_as(source, &Role::FormattedBody).0
    }

    pub(crate) fn compile_what_compiles(source: TemplateSource) -> (Self, Vec<Finding>) {
        Self::compile_as(source, &Role::InboxBody)
    }

    fn compile_as(source: TemplateSource, inbox_body: &Role) -> (Self, Vec<Finding>) {
        let (mut parts, mut errors) = (Vec::new(), Vec::new());
        let whole = |pointer: &str, detail| RenderError { pointer: pointer.to_owned(), position: None, detail };
        let too_many = |at: &str, max| whole(at, Phrase::new("render-too-many").count("max", max));
        let default = source.content.get(&source.default_locale);
        if !default.is_some_and(|content| Channel::ALL.iter().any(|&channel| content.has(channel))) {
            let detail = Phrase::new("render-default-locale").with("locale", &source.default_locale);
            errors.push(whole("/default_locale", detail));
        }
        if source.content.len() > LOCALES {
            errors.push(too_many("/content", LOCALES));
        }
        if source.variables.len() > VARIABLES {
            errors.push(too_many("/variables", VARIABLES));
        }
        for (locale, content) in source.content.iter().take(LOCALES) {
            for &channel in Channel::ALL.iter().filter(|&&channel| content.has(channel)) {
                let mut part = Part { locale: locale.clone(), channel, fields: Vec::new(), broken: None };
                let fields = field::list(content, channel);
                if fields.len() > FIELDS_PER_CHANNEL {
                    errors.push(too_many(&part.pointer(), FIELDS_PER_CHANNEL));
                    continue;
                }
                for (path, role, text) in fields {
                    let role = if role == Role::InboxBody { inbox_body.clone() } else { role };
                    match Field::compile(part.pointer() + &path, role, text) {
                        Ok(field) => part.fields.push(field),
                        Err(error) => errors.push(part.broken.insert(error).clone()),
                    }
                }
                parts.push(part);
            }
        }
        let secrets = source.variables.iter().filter(|variable| variable.secret);
        let secrets = secrets.map(|variable| variable.name.clone()).collect();
        (Self { source, parts, secrets }, errors.into_iter().map(Finding::from).collect())
    }

    /// Returns the first non-secret text variable, such as `exam_name`, as a label for the event.
    pub fn first_text<'a>(&self, given: &'a Object) -> Option<&'a str> {
        let texts = self.source().variables.iter().filter(|one| one.r#type == VariableType::Text && !one.secret);
        texts.filter_map(|one| given.get(&one.name)).find_map(|value| value.as_str())
    }

    pub fn source(&self) -> &TemplateSource {
        &self.source
    }

    /// Keeps only the declared variables, and checks their types. Null counts as absent.
    /// Pointers are relative, like `/exam_name`. Use [`Self::missing`] to find absent required variables.
    pub fn variables(&self, given: &Object) -> (Variables, Vec<Fault>) {
        Variables::read(&self.source.variables, given)
    }

    /// Returns the required variables that are in neither set. A value of the wrong type counts as present.
    pub fn missing<'a>(&'a self, shared: &Variables, personal: Option<&Variables>) -> Vec<&'a str> {
        let required = self.source.variables.iter().filter(|variable| variable.required);
        let given = |name| shared.get(name).or_else(|| personal?.get(name)).is_some();
        required.map(|variable| variable.name.as_str()).filter(|name| !given(name)).collect()
    }

    pub fn examples(&self) -> Variables {
        Variables::examples(&self.source.variables)
    }

    /// Whether the channel has a part of its own, after locale fallback.
    pub fn has(&self, channel: Channel, locale: &Locale) -> bool {
        self.part(channel, locale).is_some_and(|part| part.channel == channel)
    }

    /// Whether it can be sent on the channel, in a part of its own or in one that the channel shares.
    pub fn serves(&self, channel: Channel) -> bool {
        self.parts_for(channel).next().is_some()
    }

    /// The locale of the content that a reader gets on a channel.
    pub fn locale_for(&self, channel: Channel, locale: &Locale) -> Option<&Locale> {
        self.part(channel, locale).map(|part| &part.locale)
    }

    /// Whether the channel's text names its reader, its learner or its link, and so depends on more than the locale and time zone.
    pub fn is_personal(&self, channel: Channel) -> bool {
        ["recipient", "learner", "item"].iter().any(|name| self.reads_built_in(channel, name))
    }

    pub fn reads_built_in(&self, channel: Channel, name: &str) -> bool {
        self.parts_for(channel).flat_map(|part| &part.fields).any(|field| field.script.reads(name))
            && !self.declares(name)
    }

    fn declares(&self, name: &str) -> bool {
        self.source.variables.iter().any(|variable| variable.name == name)
    }

    pub fn render(&self, channel: Channel, input: &Input<'_>) -> Result<Rendered, RenderError> {
        let part = self.part(channel, input.reader.locale).ok_or_else(|| RenderError {
            pointer: "/content".to_owned(),
            position: None,
            detail: Phrase::new("render-no-content").nest("channel", i18n::Label::label(&channel)),
        })?;
        let input = &Input { hide_secrets: input.hide_secrets || channel.traits().is_public, ..*input };
        let rendered = part.broken.clone().map_or_else(|| self.render_part(part, input), Err)?;
        Ok(if channel.traits().wording == Channel::Push { short::fit(rendered, channel, input) } else { rendered })
    }

    fn parts_for(&self, channel: Channel) -> impl Iterator<Item = &Part> {
        let wording = channel.traits().wording;
        self.parts
            .iter()
            .filter(move |part| part.channel == wording || (wording, part.channel) == (Channel::Push, Channel::InApp))
    }

    /// The inbox's wording in the reader's language is better than a push wording in another.
    fn part(&self, channel: Channel, wanted: &Locale) -> Option<&Part> {
        let default = &self.source.default_locale;
        let rank =
            |part: &&Part| (part.locale.distance_from(wanted), part.locale != *default, part.channel == Channel::InApp);
        self.parts_for(channel).min_by_key(rank)
    }

    pub(crate) fn scope(&self, part: &Part, role: &Role, input: &Input<'_>) -> Scope {
        Scope::new(
            input,
            &self.secrets,
            |name| self.declares(name),
            Clock::new(input.reader.zone, &part.locale, role.is_slot()),
        )
    }

    pub(crate) fn fill(&self, part: &Part, field: &Field, input: &Input<'_>) -> Result<Fitted, RenderError> {
        let output = field.script.run(self.scope(part, &field.role, input));
        match output.and_then(|output| Ok(field.role.fit(output)?)) {
            Ok(fitted) => Ok(fitted),
            // The mask is not a number or a code, so it may fail where the real value succeeds.
            Err(_) if input.hide_secrets && self.secrets.iter().any(|s| field.script.reads(s)) => {
                let shown = if matches!(field.role, Role::Link | Role::AppLink) { "" } else { domain::mask::HIDDEN };
                Ok(shown.to_owned().into())
            }
            Err(mistake) => Err(field.error(mistake)),
        }
    }
}
