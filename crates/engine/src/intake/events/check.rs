//! Validates an event and collects all its errors before anything is stored.

use domain::scenario::DeliverTo;
use std::collections::HashSet;
use std::sync::Arc;

use domain::wire::event::{Addressee, DescribedAddressee, EventRequest, OneOffAddresses};
use domain::wire::recipient::RecipientChange;
use domain::{Actor, Channel, EventId, Faults, Loose, Object, Phrase, PlatformId, Time, limits, pointer};
use render::Variables;
use serde_json::Value;
use store::Json;
use store::events::EventRow;
use store::expansions::AudienceSpec;

use super::idempotency;
use crate::catalogue::{Catalogue, Settings};
use crate::delivery::{Personal, PinnedEvent, Target, letter, resolve_audience};
use crate::people::{RecipientRef, Saved, normalise};
use crate::{Clock, Engine, Purpose, Result, Vault};

/// A validated event. It gets its id when it is committed.
pub(crate) struct Submission {
    pub event: PinnedEvent,
    /// Without duplicates.
    pub named: Vec<Named>,
    pub changes: Vec<(PlatformId, RecipientChange)>,
    /// The rest of the audience, which the expander handles.
    pub audience_spec: AudienceSpec,
}

pub(crate) struct Named {
    pub id: Option<PlatformId>,
    pub personal: Option<Arc<Personal>>,
}

impl Submission {
    pub fn references(&self) -> impl Iterator<Item = RecipientRef<'_>> {
        let named =
            self.named.iter().filter_map(|named| Some(((self.event.row.organisation, named.id.as_ref()?), None)));
        named.chain(self.changes.iter().map(|(id, change)| ((self.event.row.organisation, id), Some(change))))
    }

    pub fn targets(&self, recipients: &Saved) -> Vec<Target> {
        let recipient =
            |named: &Named| named.id.as_ref().map(|id| recipients.get((self.event.row.organisation, id)).clone());
        self.named.iter().map(|named| Target::new(recipient(named), named.personal.clone())).collect()
    }
}

impl Engine {
    /// Validates a request that is stored now and sent later, with the same checks as a posted event.
    #[crate::boxed]
    pub(crate) async fn check_in_advance(&self, caller: Actor, mut request: Loose<EventRequest>) -> Result<Submission> {
        self.check_attachments(&mut request).await?;
        let audience_spec =
            resolve_audience(&self.store, &request.value.groups, request.value.everyone, &mut request.faults).await?;
        check_event(&self.vault, &self.catalogue(), &self.clock, caller, request, audience_spec, None)
    }
}

pub(crate) fn check_event(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    caller: Actor,
    request: Loose<EventRequest>,
    audience_spec: AudienceSpec,
    key: Option<&idempotency::Key>,
) -> Result<Submission> {
    let mut submission = check_worded(vault, catalogue, clock, caller, request, audience_spec, Wording::Scenario)?;
    submission.event.row.idempotency_key = key.map(|key| key.text.clone());
    submission.event.row.request_hash = key.map(|key| key.request_hash.clone());
    Ok(submission)
}

/// Where an event's words come from.
pub(crate) enum Wording<'a> {
    Scenario,
    /// The template of a deadline's notice.
    Notice(&'a str),
    /// The variables of [`letter::variables`].
    Letter(Object),
}

pub(crate) fn check_worded(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    caller: Actor,
    request: Loose<EventRequest>,
    audience_spec: AudienceSpec,
    wording: Wording<'_>,
) -> Result<Submission> {
    let Loose { value: mut request, mut faults } = request;
    check_fields(&request, &mut faults);
    let mut addressees = std::mem::take(&mut request.recipients);
    for (index, addressee) in addressees.iter_mut().enumerate() {
        if let Addressee::Described(described) = addressee {
            check_addressee(described, &catalogue.settings, &format!("/recipients/{index}"), &mut faults);
        }
    }
    let given_expiry = request.expires_at;
    let Some(mut event) = pin_event(vault, clock, catalogue, caller, request, wording, &mut faults) else {
        return Err(faults.into());
    };
    let own_expiry = event.scenario.expires_after.map(|after| event.row.send_at + after);
    let expiry_with = |variables: &Variables| {
        let by_variable = variables.time(event.scenario.expires_with.as_ref()?)?;
        earliest([given_expiry, own_expiry, Some(by_variable)])
    };
    event.row.expires_at = expiry_with(&event.variables).or(earliest([given_expiry, own_expiry]));

    let mut seen = HashSet::new();
    let (mut named, mut changes) = (Vec::new(), Vec::new());
    let mut check_shared_variables = !audience_spec.is_empty() || addressees.is_empty();
    for (index, addressee) in addressees.into_iter().enumerate() {
        let (id, personal) = match addressee {
            Addressee::Id(id) => (Some(id), None),
            Addressee::Described(described) => {
                let DescribedAddressee { id, to, variables, attachments, change } = *described;
                changes.extend(id.clone().zip(Some(change).filter(|change| *change != RecipientChange::default())));
                let (mut personal, found) = Personal::new(&event.template, variables, to.unwrap_or_default());
                personal.files = attachments;
                if !personal.given.is_empty() {
                    let parent = format!("/recipients/{index}/variables");
                    faults.add_all(&parent, found);
                    check_rendering(catalogue, &event, Some(&personal.variables), &parent, false, &mut faults);
                    personal.expires_at = expiry_with(&personal.variables);
                }
                (id, personal.is_needed().then(|| Arc::new(personal)))
            }
        };
        if id.is_none() && (event.row.deliver_to != DeliverTo::Learner || event.row.question.is_some()) {
            faults.add(format!("/recipients/{index}/id"), Phrase::new("fault-required"));
        }
        check_shared_variables |= personal.as_ref().is_none_or(|personal| personal.given.is_empty());
        let one_off = personal.as_ref().filter(|_| id.is_none()).map(|p| (p.to.email.clone(), p.to.phone.clone()));
        if seen.insert((id.clone(), one_off)) {
            named.push(Named { id, personal });
        } else if personal.is_some_and(|personal| !personal.files.is_empty()) {
            faults.add(format!("/recipients/{index}/id"), Phrase::new("fault-repeated"));
        }
    }
    if check_shared_variables {
        check_rendering(catalogue, &event, None, "/variables", false, &mut faults);
    }
    faults.into_result()?;
    event.row.reached = named.len() as u32;
    Ok(Submission { event, named, changes, audience_spec })
}

/// Builds an event for a deadline. `notice` names a template to use instead of the scenario's.
pub(crate) fn pin_deadline_event(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    caller: Actor,
    request: EventRequest,
    notice: Option<&str>,
) -> Result<PinnedEvent> {
    let (mut faults, expires_at) = (Faults::default(), request.expires_at);
    let event = pin_event(
        vault,
        clock,
        catalogue,
        caller,
        request,
        notice.map_or(Wording::Scenario, Wording::Notice),
        &mut faults,
    );
    for name in event.iter().flat_map(|event| event.template.missing(&event.variables, None)) {
        faults.add(pointer("/variables", name), Phrase::new("fault-required"));
    }
    let Some(mut event) = event.filter(|_| faults.is_empty()) else { return Err(faults.into()) };
    event.row.expires_at = earliest([expires_at, event.scenario.expires_after.map(|after| event.row.send_at + after)]);
    Ok(event)
}

/// Pins the event to the scenario's current revision and the template's live version.
fn pin_event(
    vault: &Vault,
    clock: &Clock,
    catalogue: &Catalogue,
    caller: Actor,
    mut request: EventRequest,
    wording: Wording<'_>,
    faults: &mut Faults,
) -> Option<PinnedEvent> {
    let Some(scenario) = catalogue.scenarios.get(&request.scenario) else {
        faults.add("/scenario", Phrase::new("fault-no-scenario").with("code", &request.scenario));
        return None;
    };
    let wanted = if let Wording::Notice(notice) = wording { notice } else { &*scenario.value.template };
    let Some((code, template)) = catalogue.templates.get_key_value(wanted) else {
        faults.add("/scenario", Phrase::new("fault-template-not-live").with("code", wanted));
        return None;
    };
    let (is_letter, mut policy, mut words) =
        (matches!(wording, Wording::Letter(_)), scenario.value.clone(), template.value.clone());
    if let Wording::Letter(given) = wording {
        (policy, words) = (Arc::new(policy.for_a_letter()), letter::template(&given).ok()??);
        request.variables = given;
    }
    let (variables, found) = words.variables(&request.variables);
    faults.add_all("/variables", found);
    let (now, deliver_to) = (clock.now(), request.deliver_to.unwrap_or(scenario.value.deliver_to));
    faults.check("/deliver_to", deliver_to.check(words.source()));
    if let Some(question) = &request.question {
        question.check(request.send_at.unwrap_or(now).max(now), faults);
        if !words.source().channels().iter().any(|one| matches!(one, Channel::InApp | Channel::Email)) {
            faults.add("/question", Phrase::new("fault-question-needs-words"));
        }
    }
    let row = EventRow {
        id: EventId::default(),
        scenario: request.scenario,
        scenario_revision: scenario.number,
        template: code.clone(),
        template_version: template.number,
        biz_type: request.biz_type,
        biz_id: request.biz_id,
        occasion: request.occasion.unwrap_or_default().0,
        channels: request.channels.map(Json),
        sealed_variables: Some(vault.seal(Purpose::Variables, &request.variables)),
        created_at: now,
        send_at: request.send_at.map_or(now, |send_at| send_at.max(now)),
        expires_at: None,
        occurred_at: request.occurred_at,
        reached: 0,
        duplicates: 0,
        caller,
        idempotency_key: None,
        request_hash: None,
        replaces: request.replace,
        deadline_at: None,
        restored_version: None,
        cancelled: false,
        organisation: catalogue.id(),
        scenario_owner: scenario.owner,
        template_owner: template.owner,
        deliver_to,
        question: request.question.map(Json),
        follows: None,
        is_emergency: false,
        attachments: Some(request.attachments).filter(|ids| !ids.is_empty()).map(Json),
        calendar: None,
        is_letter,
    };

    let event = PinnedEvent { row, scenario: policy, template: words, variables, given: request.variables };
    if event.steps().next().is_none() {
        let channels: Vec<&str> = event.scenario.channels.iter().map(|step| step.channel.as_str()).collect();
        faults.add("/channels", Phrase::new("fault-no-channel-left").with("channels", channels.join(", ")));
    }
    Some(event)
}

fn earliest<const N: usize>(times: [Option<Time>; N]) -> Option<Time> {
    times.into_iter().flatten().min()
}

fn check_fields(request: &EventRequest, faults: &mut Faults) {
    if request.recipients.is_empty() && request.groups.is_empty() && !request.everyone {
        faults.add("/recipients", Phrase::new("fault-no-audience"));
    }
    let has_occasion = request.occasion.as_ref().is_some_and(|occasion| !occasion.0.is_empty());
    let parts = [("/biz_type", request.biz_type.is_some()), ("/biz_id", request.biz_id.is_some())];
    if has_occasion || request.replace || parts.iter().any(|(_, given)| *given) {
        for (missing, _) in parts.into_iter().filter(|(_, given)| !given) {
            faults.add(missing, Phrase::new("fault-business-key"));
        }
    }
    if let Some(key) = &request.idempotency_key {
        faults.check("/idempotency_key", idempotency::check(key));
    }
    faults.check("/variables", check_size(&request.variables));
}

fn check_addressee(addressee: &mut DescribedAddressee, settings: &Settings, parent: &str, faults: &mut Faults) {
    normalise::change(&mut addressee.change, settings.phone_region, parent, faults);
    faults.check(format!("{parent}/variables"), check_size(&addressee.variables));
    let OneOffAddresses { email, phone } = addressee.to.get_or_insert_default();
    if addressee.id.is_none()
        && (addressee.change != RecipientChange::default() || (email.is_none() && phone.is_none()))
    {
        faults.add(format!("{parent}/id"), Phrase::new("fault-id-or-to"));
    }
    *email = email.take().and_then(|email| faults.check(format!("{parent}/to/email"), normalise::email(&email)));
    let region = settings.phone_region;
    *phone =
        phone.take().and_then(|phone| faults.check(format!("{parent}/to/phone"), normalise::phone(&phone, region)));
}

fn check_size(variables: &Object) -> std::result::Result<(), Phrase> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if variables.values().any(|value| 1 + depth(value) > limits::NESTING) {
        Err(Phrase::new("fault-too-deep").count("max", limits::NESTING))
    } else if serde_json::to_vec(variables).is_ok_and(|json| json.len() > limits::VARIABLES_BYTES) {
        Err(Phrase::new("fault-too-large").count("kilobytes", limits::VARIABLES_BYTES / 1024))
    } else {
        Ok(())
    }
}

/// Renders each channel once, so that variables which would fail at send time are rejected in the response.
pub(crate) fn check_rendering(
    catalogue: &Catalogue,
    event: &PinnedEvent,
    personal: Option<&Variables>,
    parent: &str,
    hide_secrets: bool,
    faults: &mut Faults,
) {
    for name in event.template.missing(&event.variables, personal) {
        faults.add(pointer(parent, name), Phrase::new("fault-required"));
    }
    if faults.any_under("/variables") || faults.any_under(parent) {
        return;
    }
    let settings = &catalogue.settings;
    let input = render::Input {
        shared: &event.variables,
        personal,
        about: render::About { item_url: render::EXAMPLE_ITEM_URL, ..Default::default() },
        reader: render::Reader { id: None, name: None, locale: &settings.locale, zone: &settings.zone },
        layout: &settings.layout,
        unsubscribe_url: None,
        hide_secrets,
    };
    for step in event.steps().filter(|step| event.template.serves(step.channel)) {
        if let Err(error) = event.template.render(step.channel, &input) {
            let fault = Phrase::new("fault-unrenderable").with("field", error.pointer).nest("cause", error.detail);
            faults.add(parent, fault);
        }
    }
}
