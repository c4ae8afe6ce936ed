//! Renders every field with the example values, and again without the optional values.

use domain::Phrase;
use domain::template::{MailFormat, Severity, Variable};
use jiff::tz::TimeZone;

use super::Findings;
use crate::field::{Field, Role};
use crate::template::Part;
use crate::text::Fitted;
use crate::{Input, Layout, Reader, RenderError, Template, Variables, mail, sandbox, sms};

/// Up to this many of a field's optional variables are omitted one at a time. Then all are omitted together.
const LEFT_OUT_SINGLY: usize = 16;
/// An SMS with more parts than this gets a warning, because each part is billed.
const SMS_PARTS: u32 = 3;

pub fn run(template: &Template, layout: &Layout, findings: &mut Findings) {
    let examples = template.examples();
    for part in &template.parts {
        let (locale, zone) = (&part.locale, &TimeZone::UTC);
        let reader = Reader { id: Some("9527"), name: Some("Li Wei"), locale, zone };
        let input = Input {
            shared: &examples,
            personal: None,
            reader,
            about: crate::About { item_url: crate::EXAMPLE_ITEM_URL, ..Default::default() },
            layout,
            unsubscribe_url: None,
            hide_secrets: false,
        };
        for field in &part.fields {
            if findings.has_error(&field.pointer) {
                continue;
            }
            let dry_run = DryRun { template, part, field, input };
            let Err(RenderError { pointer, position, detail }) = dry_run.run(findings) else {
                continue;
            };
            let ran_away = sandbox::is_runaway(&detail);
            findings.add(Severity::Error, &pointer, position, detail);
            // Stop after the first field that exceeds the sandbox's limits, to bound the time of the check.
            if ran_away {
                return;
            }
        }
    }
}

struct DryRun<'a> {
    template: &'a Template,
    part: &'a Part,
    field: &'a Field,
    input: Input<'a>,
}

impl DryRun<'_> {
    fn run(&self, findings: &mut Findings) -> Result<(), RenderError> {
        let (field, declared) = (self.field, &self.template.source().variables);
        let used: Vec<&Variable> = declared.iter().filter(|v| field.script.reads(&v.name)).collect();
        let fitted = match (self.fill(&self.input), used.iter().find(|v| v.example.is_null())) {
            (Ok(fitted), _) => fitted,
            // The cause may be the placeholder for the missing example, not the template.
            (Err(error), Some(bare)) if !sandbox::is_runaway(&error.detail) => {
                let detail = Phrase::new("render-needs-example").with("name", &bare.name);
                let detail = detail.nest("problem", error.detail);
                findings.add(Severity::Warning, &field.pointer, error.position, detail);
                return Ok(());
            }
            (Err(error), _) => return Err(error),
        };
        if let Role::MailBody(format) = field.role {
            let Input { layout, reader, .. } = self.input;
            let mail = layout.mail(String::new(), format, &fitted.text, reader.locale, &self.input);
            mail.map_err(|detail| field.error(detail))?;
        }
        for detail in advice(field, &fitted) {
            findings.warn(&field.pointer, detail);
        }
        self.leave_out(&used)?;
        if self.leaves_a_gap_without_a_name() {
            findings.warn(&field.pointer, Phrase::new("render-nameless-gap"));
        }
        Ok(())
    }

    /// Whether a missing name leaves a gap in otherwise unchanged text, as in `Hello ,`.
    fn leaves_a_gap_without_a_name(&self) -> bool {
        const NAME: &str = "7391046";
        let run = |name| {
            let input = Input { reader: Reader { name, ..self.input.reader }, ..self.input };
            self.field.script.run(self.template.scope(self.part, &self.field.role, &input)).unwrap_or_default()
        };
        self.field.script.reads("recipient") && {
            let named = run(Some(NAME));
            named.contains(NAME) && named.replace(NAME, "") == run(None)
        }
    }

    fn leave_out(&self, used: &[&Variable]) -> Result<(), RenderError> {
        let optional: Vec<&str> = used.iter().filter(|v| !v.required).map(|v| &*v.name).collect();
        let together = (optional.len() > 1).then_some(optional.as_slice());
        for absent in optional.chunks(1).take(LEFT_OUT_SINGLY).chain(together) {
            let given = used.iter().copied().filter(|v| !absent.contains(&v.name.as_str()));
            let shared = &Variables::examples(given);
            let context = Phrase::new("render-when-absent").with("name", absent.join(", "));
            self.fill(&Input { shared, ..self.input }).map_err(|error| within(context, error))?;
        }
        if self.field.script.reads("recipient") {
            let reader = Reader { name: None, ..self.input.reader };
            self.fill(&Input { reader, ..self.input })
                .map_err(|error| within(Phrase::new("render-when-nameless"), error))?;
        }
        Ok(())
    }

    fn fill(&self, input: &Input<'_>) -> Result<Fitted, RenderError> {
        self.template.fill(self.part, self.field, input)
    }
}

fn within(context: Phrase, error: RenderError) -> RenderError {
    if sandbox::is_runaway(&error.detail) {
        return error;
    }
    RenderError { detail: context.nest("problem", error.detail), ..error }
}

fn advice(field: &Field, Fitted { text, cut_to }: &Fitted) -> impl Iterator<Item = Phrase> {
    let parts = sms::sms_parts(text, None).parts;
    let particular = match field.role {
        Role::Link | Role::AppLink if text.is_empty() => Some(Phrase::new("render-link-dropped")),
        Role::MailBody(MailFormat::Markdown) if mail::drops_a_link(text) => {
            Some(Phrase::new("render-mail-link-dropped"))
        }
        Role::SmsText if parts > SMS_PARTS => Some(Phrase::new("render-sms-parts").count("parts", parts)),
        Role::AliyunParam(_) | Role::TencentParam if text.contains("://") => Some(Phrase::new("render-sms-link")),
        Role::TencentParam if text.chars().count() > sms::TENCENT_PARAM_CHARS => {
            Some(Phrase::new("render-sms-tencent").count("max", sms::TENCENT_PARAM_CHARS))
        }
        _ => None,
    };
    cut_to.map(|max| Phrase::new("render-shortened").count("max", max)).into_iter().chain(particular)
}
