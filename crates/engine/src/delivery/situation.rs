//! One event for one target, in their current state: the facts that `decide` needs, and the content to send.

use std::sync::Arc;

use channels::Sender;
use domain::cap::CapVerdict;
use domain::decide::{Decision, Facts, Others, decide};
use domain::history::Reason;
use domain::message::{InAppMessage, Message};
use domain::preferences::{DigestClock, OptOut, Preferences};
use domain::scenario::{ChannelStep, DeliverTo, Priority};
use domain::template::Category;
use domain::wire::question::{EventQuestion, SEEN, choice_label, keys_of};
use domain::{Channel, EventId, FileId, Language, Locale, Phrase, Time};
use jiff::tz::TimeZone;
use render::{RenderError, Rendered, Template, Variables};
use serde::{Deserialize, Serialize};

use super::{PinnedEvent, Target};
use crate::catalogue::{Catalogue, FormerProvider, Organisation, Provider};
use crate::time_zone;

pub(crate) struct Situation<'a> {
    pub organisation: &'a Organisation,
    pub event: &'a PinnedEvent,
    pub target: &'a Target,
    name: Option<&'a str>,
    locale: &'a Locale,
    zone: TimeZone,
    unsubscribe_url: Option<&'a str>,
    item_url: &'a str,
    linked_files: &'a [(String, String)],
}

/// The recipient's details when an outside message was made. With the pinned version and variables they render the
/// same content again, so the content need not be stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Envelope {
    pub address: String,
    pub name: Option<String>,
    locale: Locale,
    zone: String,
    /// Set if a roll-back had changed the version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_version: Option<u32>,
}

impl<'a> Situation<'a> {
    pub fn new(catalogue: &'a Catalogue, event: &'a PinnedEvent, target: &'a Target) -> Self {
        let organisation = catalogue.of(event.row.organisation);
        let (recipient, settings) = (target.recipient.as_deref(), &organisation.settings);
        let zone = recipient.and_then(|recipient| time_zone(recipient.time_zone()?).ok());
        Self {
            organisation,
            event,
            target,
            name: recipient.and_then(|recipient| recipient.name.as_deref()),
            locale: recipient.and_then(|recipient| recipient.locale()).unwrap_or(&settings.locale),
            zone: zone.unwrap_or_else(|| settings.zone.clone()),
            unsubscribe_url: None,
            item_url: &settings.hidden_item_url,
            linked_files: &[],
        }
    }

    /// Uses the name, locale and time zone saved in the envelope.
    pub fn with_envelope(self, envelope: &'a Envelope) -> Self {
        let zone = time_zone(&envelope.zone).unwrap_or(self.zone);
        Self { name: envelope.name.as_deref(), locale: &envelope.locale, zone, ..self }
    }

    pub fn with_unsubscribe_url(self, unsubscribe_url: Option<&'a str>) -> Self {
        Self { unsubscribe_url, ..self }
    }

    pub fn with_item_url(self, item_url: &'a str) -> Self {
        Self { item_url, ..self }
    }

    pub fn with_linked_files(self, linked_files: &'a [(String, String)]) -> Self {
        Self { linked_files, ..self }
    }

    pub fn sender(&self, provider: &Provider) -> Sender<'a> {
        let usual = self.organisation.sender_through(provider);
        self.event.author().map_or(usual, |(name, email)| Sender { name: Some(name), reply_to: Some(email) })
    }

    /// The event's files, and then the recipient's own.
    pub fn files(&self) -> impl Iterator<Item = &'a FileId> {
        self.event.row.attachments().iter().chain(self.target.personal.iter().flat_map(|personal| &personal.files))
    }

    /// The step that is added for somebody who has a device.
    pub fn added_push(&self) -> Option<ChannelStep> {
        self.target.address(Channel::Push)?;
        self.event.push_with_inbox().filter(|_| self.is_configured(Channel::Push))
    }

    fn follows_the_inbox(&self, channel: Channel) -> bool {
        channel == Channel::Push && self.event.scenario.step(channel).is_none()
    }

    /// The locale of the words on this channel.
    pub fn locale_on(&self, channel: Channel) -> &'a Locale {
        self.event.template.locale_for(channel, self.locale).unwrap_or(self.locale)
    }

    /// Whether this reader is asked the event's question. If it goes to guardians, only they are.
    pub fn asks(&self) -> bool {
        let (row, target) = (&self.event.row, self.target);
        row.question.is_some()
            && target.recipient.is_some()
            && (row.deliver_to == DeliverTo::Learner) == target.subject.is_none()
    }

    /// The locale of the words that [`Self::summary`] gives.
    pub fn summary_locale(&self) -> Locale {
        let of = |channel| self.event.template.locale_for(channel, self.locale);
        of(Channel::InApp).or_else(|| of(Channel::Email)).unwrap_or(self.locale).clone()
    }

    /// A deadline's notice uses the category of its scenario's template, not of the notice's template.
    pub fn category(&self) -> Category {
        let scenarios = self.event.is_notice().then(|| self.organisation.category_of(&self.event.scenario.template));
        scenarios.flatten().unwrap_or(self.event.template.source().category)
    }

    /// Returns the recipient's preferences, unless the scenario is mandatory.
    fn choices(&self) -> Option<&'a Preferences> {
        Some(&self.target.recipient.as_ref()?.preferences).filter(|_| !self.event.scenario.mandatory)
    }

    /// Returns the digest's schedule if this message belongs in the recipient's digest. A message that is urgent, is
    /// resent, asks a question, has secrets, files or an invitation, or goes to another address is sent separately.
    pub fn digest_clock(&self, channel: Channel) -> Option<DigestClock<'_>> {
        let chosen = self.choices().filter(|_| channel.traits().has_digests)?;
        let digested = chosen.digests.contains(&self.category())
            && self.event.scenario.priority != Priority::Urgent
            && !self.target.resent
            && !self.asks()
            && !self.event.template.source().variables.iter().any(|variable| variable.secret)
            && self.files().next().is_none()
            && self.event.row.calendar.is_none()
            && self.target.one_off_address(channel).is_none();
        digested.then_some(DigestClock { at: chosen.digest_at, zone: &self.zone })
    }

    pub fn envelope(&self, channel: Channel) -> Option<Envelope> {
        Some(Envelope {
            address: self.target.address(channel)?.to_owned(),
            name: self.name.map(str::to_owned),
            locale: self.locale.clone(),
            zone: self.zone_name().to_owned(),
            restored_version: self.event.row.restored_version,
        })
    }

    pub fn expires_at(&self) -> Option<Time> {
        self.target.personal.as_ref().and_then(|personal| personal.expires_at).or(self.event.row.expires_at)
    }

    /// Returns a key for sharing the content, if it is identical for all recipients with this locale and time zone.
    pub fn shared_wording(&self, channel: Channel) -> Option<String> {
        let shared = self.target.personal.is_none() && !self.event.template.is_personal(channel);
        shared.then(|| format!("{} {}", self.locale, self.zone_name()))
    }

    fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn decide(&self, step: &ChannelStep, cap: CapVerdict, others: Others<'_>, now: Time) -> Decision {
        decide(&self.event.scenario, step, &Facts { others, ..self.facts(step, cap, now) }, now)
    }

    pub fn digest_time(&self, step: &ChannelStep, cap: CapVerdict, now: Time) -> Option<Time> {
        self.digest_clock(step.channel)?;
        self.facts(step, cap, now).digest_time(step)
    }

    fn facts(&self, step: &ChannelStep, cap: CapVerdict, now: Time) -> Facts<'_> {
        Facts {
            send_at: self.event.row.send_at,
            expires_at: self.expires_at(),
            zone: &self.zone,
            obstacle: self.obstacle(step.channel, now),
            pause: self
                .organisation
                .pause_of(&self.event.row, step.channel)
                .or_else(|| {
                    self.follows_the_inbox(step.channel)
                        .then(|| self.organisation.pause_of(&self.event.row, Channel::InApp))?
                })
                .or_else(|| self.lacks_its_provider(step.channel).then_some(Reason::NoProvider)),
            cap,
            others: Others::default(),
            quiet_hours: self
                .target
                .recipient
                .as_ref()
                .and_then(|recipient| recipient.preferences.quiet_hours.as_ref()),
            digest: self.digest_clock(step.channel),
        }
    }

    pub fn obstacle(&self, channel: Channel, now: Time) -> Option<Reason> {
        let recipient = self.target.recipient.as_deref();
        let addressed =
            if channel.is_external() { self.target.address(channel).is_some() } else { recipient.is_some() };
        if self.target.barred.is_some() {
            self.target.barred
        } else if !addressed {
            Some(Reason::NoAddress)
        } else if !self.is_configured(channel) {
            Some(Reason::NotConfigured)
        } else if channel == Channel::Wechat && recipient.is_some_and(|recipient| recipient.is_not_following(now)) {
            Some(Reason::NotFollowing)
        } else if channel.traits().has_suppressions
            && self.target.addresses(channel).all(|one| self.target.is_suppressed(channel, one))
        {
            Some(Reason::Suppressed)
        } else if self.is_opted_out(channel) || (self.follows_the_inbox(channel) && self.is_opted_out(Channel::InApp)) {
            Some(Reason::OptedOut)
        } else {
            None
        }
    }

    fn is_opted_out(&self, channel: Channel) -> bool {
        let opt_out = OptOut { category: self.category(), channel };
        self.choices().is_some_and(|own| own.opt_outs.contains(&opt_out))
            || self.target.one_off_opt_outs.contains(&opt_out)
    }

    fn is_configured(&self, channel: Channel) -> bool {
        self.has_wording(channel)
            && (!channel.is_external()
                || self.target.addresses(channel).any(|address| self.is_covered(channel, address)))
    }

    fn is_covered(&self, channel: Channel, address: &str) -> bool {
        self.providers_for(channel, address).next().is_some() || self.had_a_provider(channel, address)
    }

    /// The addresses that are not suppressed, and that a provider takes or took.
    pub fn open_addresses(&self, channel: Channel) -> impl Iterator<Item = &'a str> {
        self.target
            .addresses(channel)
            .filter(move |address| !self.target.is_suppressed(channel, address) && self.is_covered(channel, address))
    }

    fn lacks_its_provider(&self, channel: Channel) -> bool {
        self.had_a_provider(channel, self.target.address(channel).unwrap_or_default())
            && self.eligible_providers(channel).next().is_none()
    }

    /// Whether a provider that could have sent this message has been deleted or changed since the event was accepted.
    fn had_a_provider(&self, channel: Channel, address: &str) -> bool {
        // An event that is not stored yet, as in a dry run, has no id.
        let (id, is_stored) = (self.event.row.id, self.event.row.id != EventId::default());
        let mut former = self.organisation.former_providers.iter();
        former.any(|FormerProvider { coverage, last_event }| {
            let was_there = is_stored && id <= *last_event && coverage.channel == channel;
            was_there && coverage.takes(self.bound_message(channel).as_ref(), address)
        })
    }

    /// Returns the providers that can send this message, in their configured order.
    pub fn eligible_providers(&self, channel: Channel) -> impl Iterator<Item = &'a Arc<Provider>> {
        self.providers_for(channel, self.target.address(channel).unwrap_or_default())
    }

    pub fn providers_for(&self, channel: Channel, address: &str) -> impl Iterator<Item = &'a Arc<Provider>> {
        let providers = self.organisation.providers_on(channel);
        let message = providers.clone().next().and_then(|_| self.bound_message(channel));

        providers.filter(move |provider| provider.coverage.takes(message.as_ref(), address))
    }

    /// Renders only for channels that need a vendor binding. A render error is ignored here and reported at send time.
    fn bound_message(&self, channel: Channel) -> Option<Message> {
        Some(channel.traits().is_bound.then(|| self.render(channel).ok())??.message)
    }

    pub fn has_wording(&self, channel: Channel) -> bool {
        self.event.template.serves(channel) || self.newer_binding(channel).is_some()
    }

    pub fn render(&self, channel: Channel) -> Result<Rendered, RenderError> {
        self.render_as(channel, false)
    }

    /// Returns a short form of the message: the inbox content if there is any, else from the mail. Secrets are hidden.
    pub fn summary(&self) -> Result<InAppMessage, RenderError> {
        let channel = if self.has_wording(Channel::InApp) { Channel::InApp } else { Channel::Email };
        match self.render_for_staff(channel)?.message {
            Message::InApp(item) => Ok(item),
            Message::Email(mail) => Ok(render::digest_entry(mail)),
            _ => unreachable!("it was rendered for the inbox or for mail"),
        }
    }

    pub fn render_digest(&self, entries: &[InAppMessage]) -> Rendered {
        let mail = self.organisation.settings.layout.digest(entries, self.locale, self.unsubscribe_url);
        Rendered { message: Message::Email(mail), shortened: false }
    }

    /// With secret variables hidden.
    pub fn render_for_staff(&self, channel: Channel) -> Result<Rendered, RenderError> {
        self.render_as(channel, true)
    }

    /// The content is pinned, but the vendor binding comes from the live version, so that fixing a binding releases
    /// waiting deliveries. The pinned binding is used if the live version needs variables that the event lacks.
    fn render_as(&self, channel: Channel, hide_secrets: bool) -> Result<Rendered, RenderError> {
        let personal = self.target.personal.as_ref().map(|personal| &personal.variables);
        let pinned = self.render_with(&self.event.template, &self.event.variables, personal, channel, hide_secrets);
        // A variable that is secret in the pinned version stays hidden, even if it is not secret in the live version.
        let secrets = self.event.template.source().variables.iter().any(|variable| variable.secret);
        let live = self.render_newer_binding(channel, hide_secrets).filter(|_| !(hide_secrets && secrets));
        let Some(mut live) = live else { return pinned };
        if let (Message::Sms(sms), Ok(Rendered { message: Message::Sms(pinned), .. })) = (&mut live.message, pinned) {
            sms.text = pinned.text.or(sms.text.take());
        }
        Ok(live)
    }

    /// The version whose binding [`Self::render`] uses.
    pub fn bound_version(&self, channel: Channel) -> u32 {
        let live = self.organisation.templates.get(&self.event.row.template);
        let live = live.filter(|_| self.render_newer_binding(channel, false).is_some());
        live.map_or(self.event.row.current_version(), |live| live.number)
    }

    fn render_newer_binding(&self, channel: Channel, hide_secrets: bool) -> Option<Rendered> {
        let live = self.newer_binding(channel)?;
        let personal = self.target.personal.as_ref().map(|personal| live.variables(&personal.given).0);
        self.render_with(live, &live.variables(&self.event.given).0, personal.as_ref(), channel, hide_secrets).ok()
    }

    fn render_with(
        &self,
        template: &Template,
        shared: &Variables,
        personal: Option<&Variables>,
        channel: Channel,
        hide_secrets: bool,
    ) -> Result<Rendered, RenderError> {
        let id = self.target.recipient.as_ref().map(|recipient| &*recipient.platform_id);
        let reader = render::Reader { id, name: self.name, locale: self.locale, zone: &self.zone };
        let (layout, unsubscribe_url) = (&self.organisation.settings.layout, self.unsubscribe_url);
        let about = render::About {
            learner: self.target.subject.as_ref().map(|learner| (&*learner.platform_id, learner.name.as_deref())),
            item_url: if channel.is_external() { self.item_url } else { "" },
            asks: self.asks(),
            has_files: self.files().next().is_some(),
            linked_files: self.linked_files,
        };
        let mut rendered = template.render(
            channel,
            &render::Input { shared, personal, reader, about, layout, unsubscribe_url, hide_secrets },
        )?;
        if self.event.row.follows.is_some()
            && self.event.row.question.is_some()
            && let Some(title) = rendered.message.title_mut()
        {
            *title = i18n::say(
                self.summary_locale().language(),
                &Phrase::new("question-reminder-title").with("title", &*title),
            );
        }
        if let (Message::Voice(words), Some(question)) =
            (&mut rendered.message, self.event.row.question.as_ref().filter(|_| self.asks()))
        {
            words.body += &keypad_prompts(&question.0, self.locale_on(channel).language());
        }
        Ok(rendered)
    }

    fn newer_binding(&self, channel: Channel) -> Option<&Template> {
        let live = self
            .organisation
            .templates
            .get(&self.event.row.template)
            .filter(|_| channel.traits().is_bound && !self.event.row.is_letter)?;
        ((live.owner, live.number) != (self.event.row.template_owner, self.event.row.current_version())
            && live.value.has(channel, self.locale))
        .then_some(&live.value)
    }
}

fn keypad_prompts(question: &EventQuestion, language: Language) -> String {
    let prompt = |(key, choice): (String, &String)| match choice.as_str() {
        SEEN => Phrase::new("voice-press-to-confirm"),
        _ => Phrase::new("voice-press").with("key", key).nest("choice", choice_label(choice)),
    };
    keys_of(&question.allowed()).map(|one| format!("\n{}", i18n::say(language, &prompt(one)))).collect()
}
