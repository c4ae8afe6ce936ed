//! Mail to staff about their accounts. It holds a link that opens the account, so it is in no history.

use crate::dispatch::ProviderFilter;
use domain::message::{EmailMessage, Message};
use domain::provider::Outcome;
use domain::view::access::PasswordLink;
use domain::{Language, OrganisationId, Period, Phrase};
use store::access::staff::StaffRow;

use crate::catalogue::Provider;
use crate::{Caller, Engine, Purpose, Result};

/// Enough for a large school's first day. Quotas do not count this mail, so it needs a limit of its own.
const INVITATIONS_IN_A_DAY: u32 = 500;

pub(super) fn is_real(provider: &Provider) -> bool {
    !provider.is_sandbox()
}

/// Whoever chose a provider can read the mail that it sends.
fn is_the_installs(provider: &Provider) -> bool {
    is_real(provider) && provider.row.is_trusted
}

impl Engine {
    /// Returns the link, with whether a mail server accepted it.
    pub(super) async fn mail_invitation(
        &self,
        caller: &Caller,
        to: &StaffRow,
        link: PasswordLink,
    ) -> Result<PasswordLink> {
        let (may_send, default): (ProviderFilter, _) = match caller.manages_install() {
            true => (is_the_installs, Some(self.within(OrganisationId::DEFAULT))),
            false => (is_real, None),
        };
        let Some(sender) = [self].into_iter().chain(&default).find(|one| one.can_mail(may_send)) else {
            return Ok(link);
        };
        let count = self.vault.hash(Purpose::SignInTry, &format!("invitations {}", self.organisation_id()));
        let subject = Phrase::new("invitation-mail-subject").with("organisation", self.catalogue().name());
        let body = Phrase::new("invitation-mail-body").with("organisation", self.catalogue().name());
        let mail = mail_in(self.default_language(), &subject, &body.with("url", link.url.expose()));
        let mailed = self.count_try(&[(&count, INVITATIONS_IN_A_DAY)], Period::days(1)).await.is_ok()
            && sender.mail_staff(may_send, &self.email_of(to)?, &mail).await;
        Ok(PasswordLink { mailed, ..link })
    }

    pub(crate) fn can_mail_a_reset(&self) -> bool {
        self.within(OrganisationId::DEFAULT).can_mail(is_the_installs)
    }

    pub(super) async fn mail_reset(&self, to: &StaffRow, link: &PasswordLink, language: Language) -> Result<()> {
        let body = Phrase::new("reset-mail-body").with("url", link.url.expose());
        let mail = mail_in(language, &Phrase::new("reset-mail-subject"), &body);
        if !self.within(OrganisationId::DEFAULT).mail_staff(is_the_installs, &self.email_of(to)?, &mail).await {
            tracing::warn!(staff = %to.id, "no provider accepted the mail with a password link");
        }
        Ok(())
    }

    pub(super) async fn mail_staff(&self, may_send: ProviderFilter, to: &str, mail: &Message) -> bool {
        self.send_directly_through(may_send, to, mail).await.is_ok_and(|(_, reply)| reply.outcome == Outcome::Sent)
    }
}

pub(super) fn mail_in(language: Language, subject: &Phrase, body: &Phrase) -> Message {
    let text = i18n::say(language, body) + "\n";
    Message::Email(EmailMessage { subject: i18n::say(language, subject), html: render::text_as_html(&text), text })
}
