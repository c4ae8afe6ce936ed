//! Validates a scenario's policy.

use super::{Caps, ChannelStep, DeliverTo, OverCap, Scenario, When};
use crate::template::{TemplateSource, VariableType};
use crate::{Channel, Faults, Period, Phrase, check_name};

const MOST_RETRIES: usize = 100;
/// Limited because every cap is counted for every task.
const MOST_CAPS: usize = 10;

impl DeliverTo {
    /// A secret, such as a code that opens the learner's account, is for the learner alone.
    pub fn check(self, template: &TemplateSource) -> Result<(), Phrase> {
        let is_allowed = self == Self::Learner || template.variables.iter().all(|variable| !variable.secret);
        is_allowed.then_some(()).ok_or_else(|| Phrase::new("fault-secret-for-guardians"))
    }
}

impl Scenario {
    /// Adds the errors that can be found without the template. `faults` already holds the parse errors.
    pub fn check(&self, faults: &mut Faults) {
        // A channel that failed to parse defaults to `in_app`, and must not be mistaken for it.
        let unparsed = |index| faults.covers(&format!("/channels/{index}/channel"));
        let channels_known = !faults.covers("/channels") && !(0..self.channels.len()).any(unparsed);
        if let Some(name) = &self.name {
            faults.check("/name", check_name(name));
        }
        if self.channels.is_empty() {
            faults.add("/channels", Phrase::new("fault-empty"));
        }
        for (index, step) in self.channels.iter().enumerate() {
            if !faults.covers(&format!("/channels/{index}/channel")) {
                self.check_step(index, step, channels_known, faults);
            }
        }
        if self.retry.0.len() > MOST_RETRIES {
            faults.add("/retry", Phrase::new("fault-too-many").count("max", MOST_RETRIES));
        }
        if self.expires_after == Some(Period::ZERO) {
            faults.add("/expires_after", Phrase::new("fault-above-zero"));
        }
        self.check_caps(channels_known, faults);
        if self.quiet_hours.as_ref().is_some_and(|quiet| quiet.from == quiet.to) && !faults.any_under("/quiet_hours") {
            faults.add("/quiet_hours/to", Phrase::new("fault-no-quiet-time"));
        }
    }

    /// Adds an error for each thing that the policy needs and the template does not provide.
    pub fn check_against(&self, template: &TemplateSource, faults: &mut Faults) {
        // A channel without content is skipped, which is harmless if another channel is sent.
        if self.channels_without_content(&template.served_channels()).count() == self.channels.len()
            && !faults.any_under("/channels")
        {
            faults.add("/template", Phrase::new("fault-no-wording"));
        }
        faults.check("/deliver_to", self.deliver_to.check(template));
        if self.lacks_expiry_in(template) {
            faults.add("/expires_with", Phrase::new("fault-no-such-time").with("template", &self.template));
        }
    }

    /// The scenario's channels that the template has no content for. `worded` lists the template's channels.
    pub fn channels_without_content(&self, worded: &[Channel]) -> impl Iterator<Item = Channel> {
        self.channels.iter().map(|step| step.channel).filter(|channel| !worded.contains(channel))
    }

    pub fn lacks_expiry_in(&self, template: &TemplateSource) -> bool {
        let mut times = template.variables.iter().filter(|variable| variable.r#type == VariableType::Datetime);
        self.expires_with.as_ref().is_some_and(|name| times.all(|time| time.name != *name))
    }

    fn check_step(&self, index: usize, step: &ChannelStep, channels_known: bool, faults: &mut Faults) {
        let at = |field: &str| format!("/channels/{index}/{field}");
        let repeats = |(earlier, other): (usize, &ChannelStep)| {
            other.channel == step.channel && !faults.covers(&format!("/channels/{earlier}/channel"))
        };
        if self.channels[..index].iter().enumerate().any(repeats) {
            faults.add(at("channel"), Phrase::new("fault-repeated"));
        }
        if faults.covers(&at("when")) {
            return;
        }
        let follows_external = self.channels[..index].iter().any(|earlier| earlier.channel.is_external());
        let has_inbox = step.channel.is_external() && self.step(Channel::InApp).is_some();
        match step.when {
            When::Fallback if channels_known && !follows_external => {
                faults.add(at("when"), Phrase::new("fault-fallback-first"));
            }
            When::Unread if channels_known && !has_inbox => faults.add(at("when"), Phrase::new("fault-unread-inbox")),
            _ => {}
        }
        let expiry = self.expires_after.filter(|expiry| *expiry > Period::ZERO);
        match (step.when, step.after) {
            (When::Always, Some(_)) => faults.add(at("after"), Phrase::new("fault-after-always")),
            (When::Unread, None) => faults.add(at("after"), Phrase::new("fault-required")),
            (When::Unread, Some(after)) if expiry.is_some_and(|expiry| expiry <= after) => {
                faults.add(at("after"), Phrase::new("fault-after-expiry"));
            }
            _ => {}
        }
    }

    fn check_caps(&self, channels_known: bool, faults: &mut Faults) {
        if self.cap.all().len() > MOST_CAPS {
            faults.add("/cap", Phrase::new("fault-too-many").count("max", MOST_CAPS));
        }
        for (index, cap) in self.cap.all().iter().enumerate() {
            let at = |field: &str| match self.cap {
                Caps::One(_) => format!("/cap/{field}"),
                Caps::Several(_) => format!("/cap/{index}/{field}"),
            };
            if cap.limit == 0 {
                faults.add(at("limit"), Phrase::new("fault-above-zero"));
            }
            if cap.per == Period::ZERO {
                faults.add(at("per"), Phrase::new("fault-above-zero"));
            }
            if cap.then == OverCap::InAppOnly && channels_known && self.step(Channel::InApp).is_none() {
                faults.add(at("then"), Phrase::new("fault-cap-inbox"));
            }
        }
    }
}
