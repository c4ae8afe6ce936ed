//! Previews a version as a learner would receive it, with the same renderer as real sends.

use domain::message::Message;
use domain::template::{Finding, Severity, TemplateSource};
use domain::wire::template::{Preview, PreviewMessage, PreviewRequest, SmsLength};
use domain::{Channel, Code, Faults, Locale, Loose, Permission, Phrase};
use jiff::tz::TimeZone;
use render::{Input, Rendered, Template, Variables};
use store::{Store, off_thread};

use super::replay::{hiding, real_events, secret_names};
use super::{findings_in, source_of, worded};
use crate::catalogue::{Catalogue, Settings};
use crate::people::{Recipient, find_recipient};
use crate::{Caller, Engine, Result, Vault, time_zone};

/// A placeholder for the SMS sender signature. The real signature belongs to a vendor's account.
const SAMPLE_SIGN: &str = "在线学院";

/// The real or sample recipient that a preview is rendered for.
pub(super) struct Viewer {
    id: String,
    name: Option<String>,
    pub locale: Locale,
    zone: TimeZone,
    pub hide_secrets: bool,
}

impl Viewer {
    pub fn sample(settings: &Settings, locale: Locale) -> Self {
        let name = i18n::say(locale.language(), &Phrase::new("preview-sample-name"));
        Self { id: "1001".to_owned(), name: Some(name), locale, zone: settings.zone.clone(), hide_secrets: false }
    }

    pub fn of(settings: &Settings, recipient: &Recipient) -> Self {
        let zone = recipient.time_zone().and_then(|zone| time_zone(zone).ok());
        Self {
            id: recipient.platform_id.to_string(),
            name: recipient.name.clone(),
            locale: recipient.locale().cloned().unwrap_or_else(|| settings.locale.clone()),
            zone: zone.unwrap_or_else(|| settings.zone.clone()),
            hide_secrets: false,
        }
    }

    pub fn input<'a>(
        &'a self,
        settings: &'a Settings,
        shared: &'a Variables,
        personal: Option<&'a Variables>,
    ) -> Input<'a> {
        let Self { id, name, locale, zone, hide_secrets } = self;
        let reader = render::Reader { id: Some(id), name: name.as_deref(), locale, zone };
        Input {
            shared,
            personal,
            reader,
            about: render::About { item_url: render::EXAMPLE_ITEM_URL, ..Default::default() },
            layout: &settings.layout,
            unsubscribe_url: None,
            hide_secrets: *hide_secrets,
        }
    }
}

impl Engine {
    /// Previews unsaved source from the editor.
    #[crate::boxed]
    pub async fn preview(
        &self,
        caller: &Caller,
        code: &Code,
        source: Loose<TemplateSource>,
        request: Loose<PreviewRequest>,
    ) -> Result<Preview> {
        self.require(caller, Permission::EditContent)?;
        render_preview(&self.store, &self.vault, &self.catalogue(), caller, code, source.checked()?, request).await
    }

    #[crate::boxed]
    pub async fn preview_version(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        request: Loose<PreviewRequest>,
    ) -> Result<Preview> {
        self.require(caller, Permission::ReadContent)?;
        render_preview(
            &self.store,
            &self.vault,
            &self.catalogue(),
            caller,
            code,
            source_of(&self.store, code, number).await?,
            request,
        )
        .await
    }
}

async fn render_preview(
    store: &Store,
    vault: &Vault,
    catalogue: &Catalogue,
    caller: &Caller,
    code: &Code,
    source: TemplateSource,
    request: Loose<PreviewRequest>,
) -> Result<Preview> {
    let Loose { value: request, mut faults } = request;
    let language = caller.language();
    let mut viewer = chosen_viewer(store, vault, catalogue, &request, &source, &mut faults).await?;
    let mut real = None;
    if let Some(id) = request.event {
        real = real_events(store, vault, catalogue, code, vec![id]).await?.pop();
        if real.is_none() {
            faults.add("/event", Phrase::new("fault-not-this-templates-event"));
        }
    }
    let secrets = secret_names(catalogue, code, real.as_slice());
    let catalogue = catalogue.clone();
    off_thread(move || {
        let mut findings = findings_in(&catalogue, &source);
        viewer.hide_secrets = real.is_some();
        let template = Template::compile_leniently(if real.is_some() { hiding(source, &secrets) } else { source });
        let shared = real.map_or_else(|| template.examples(), |real| template.variables(&real.all_given()).0);
        let (overrides, found) = template.variables(&request.variables);
        faults.add_all("/variables", found);
        faults.into_result()?;

        let input = viewer.input(&catalogue.settings, &shared, Some(&overrides));
        let mut messages = Vec::new();
        for &channel in Channel::ALL.iter().filter(|channel| template.has(**channel, &viewer.locale)) {
            match template.render(channel, &input).map_err(Finding::from) {
                Ok(rendered) => messages.push(measured(rendered)),
                Err(failure) if findings.iter().any(|found| found.pointer == failure.pointer) => {}
                // This field passed the checks, so the chosen variables caused the error.
                Err(failure) => findings.push(Finding { severity: Severity::Warning, ..failure }),
            }
        }
        let time_zone = viewer.zone.iana_name().unwrap_or("UTC").to_owned();
        Ok(Preview { locale: viewer.locale, time_zone, messages, findings: worded(findings, language) })
    })
    .await
}

async fn chosen_viewer(
    store: &Store,
    vault: &Vault,
    catalogue: &Catalogue,
    request: &PreviewRequest,
    source: &TemplateSource,
    faults: &mut Faults,
) -> Result<Viewer> {
    let locale = request.locale.as_ref();
    let mut viewer = Viewer::sample(&catalogue.settings, locale.unwrap_or(&source.default_locale).clone());
    if let Some(id) = &request.recipient {
        match find_recipient(vault, &mut store.reader(), id).await? {
            Some(recipient) => viewer = Viewer::of(&catalogue.settings, &recipient),
            None => faults.add("/recipient", Phrase::new("fault-no-recipient")),
        }
    }
    viewer.locale = locale.cloned().unwrap_or(viewer.locale);
    let zone = request.time_zone.as_ref().and_then(|zone| faults.check("/time_zone", time_zone(zone)));
    viewer.zone = zone.unwrap_or(viewer.zone);
    Ok(viewer)
}

fn measured(Rendered { message, shortened }: Rendered) -> PreviewMessage {
    let text = if let Message::Sms(sms) = &message { sms.text.as_deref() } else { None };
    let sms_length = text.map(|text| SmsLength {
        characters: text.chars().count() as u32,
        mainland_parts: render::sms_parts(text, Some(SAMPLE_SIGN)).parts,
        international_parts: render::sms_parts(text, None).parts,
    });
    PreviewMessage { message, shortened, sms_length }
}
