//! Recipient tokens. A token holds its own encrypted claims, so it is not stored.

use super::authentication::{caller_in, confined_to};
use crate::Identity;
use domain::wire::recipient::{RecipientToken, TokenRequest};
use domain::{Loose, OrganisationId, Period, Permission, Phrase, PlatformId, Time};
use store::recipients::RecipientRowId;

use super::jwt::read_jwt;
use crate::{Caller, Engine, Purpose, Result, unauthorized, unknown_credential};

const DEFAULT_LIFE: Period = Period::hours(1);
pub(super) const LONGEST_LIFE: Period = Period::days(30);

/// The recipient, their creation time and the expiry. A recipient who is deleted and created again keeps the same
/// row id, so the creation time is what invalidates their old tokens.
type Claims = (RecipientRowId, i64, i64);

impl Engine {
    /// Creates the recipient if the id is unknown, because a learner may open the inbox before their first message.
    #[crate::boxed]
    pub async fn issue_token(
        &self,
        caller: &Caller,
        id: &PlatformId,
        request: Loose<TokenRequest>,
    ) -> Result<RecipientToken> {
        self.require(caller, Permission::IssueInboxTokens)?;
        let Loose { value: request, mut faults } = request;
        let life = request.expires_in.unwrap_or(DEFAULT_LIFE);
        if life == Period::ZERO || life > LONGEST_LIFE {
            faults.add("/expires_in", Phrase::new("fault-between").with("min", "1ms").with("max", LONGEST_LIFE));
        }
        faults.into_result()?;

        Ok(self.token_for(&*self.find_or_create_recipient(id).await?, life))
    }

    pub(crate) fn token_for(&self, recipient: &crate::people::Recipient, life: Period) -> RecipientToken {
        let expires_at = self.now() + life;
        let claims: Claims = (recipient.id, recipient.created_at.millis(), expires_at.millis());
        let token = self.vault.token(Purpose::RecipientToken, &claims);
        RecipientToken { inbox_url: self.link(&format!("/inbox?token={token}")), token, expires_at }
    }

    /// For a token or a JWT. `named` is the organisation that the request named.
    pub(super) async fn token_caller(&self, token: &str, named: Option<&str>) -> Result<Caller> {
        let (organisation, id, expires_at) = match token.contains('.') {
            true => {
                let (organisation, id, expires_at) = read_jwt(&self.catalogue(), &self.clock, token, named)?;
                let recipient = self.within(organisation).find_or_create_recipient(&id).await?;
                self.note_inbox_opened(recipient.id, recipient.inbox_opened).await;
                (organisation, recipient.id, expires_at)
            }
            false => self.read_own_token(token).await?,
        };
        let catalogue = self.unless_deleted(organisation)?.catalogue();
        let organisation = confined_to(&catalogue, organisation, named)?;
        Ok(caller_in(&catalogue, organisation, Identity::Recipient(id, expires_at), false))
    }

    async fn read_own_token(&self, token: &str) -> Result<(OrganisationId, RecipientRowId, Time)> {
        let (id, created_at, expires_at): Claims =
            self.vault.read_token(Purpose::RecipientToken, token).ok_or_else(unknown_credential)?;
        let expires_at = Time::from_millis(expires_at);
        if expires_at <= self.now() {
            return Err(unauthorized(Phrase::new("problem-token-expired")));
        }
        let row = store::recipients::by_row_ids(&mut self.store.reader(), &[id]).await?.pop();
        let row = row.filter(|row| !row.deleted && row.created_at.millis() == created_at);
        let row = row.ok_or_else(unknown_credential)?;
        self.note_inbox_opened(id, row.inbox_opened).await;
        Ok((row.organisation, id, expires_at))
    }

    pub(crate) async fn note_inbox_opened(&self, id: RecipientRowId, is_known: bool) {
        if !is_known {
            // The store has logged any error. Reads may still work while writes fail, so the request continues.
            _ = transact!(self, |tx| Ok(store::recipients::note_inbox_opened(tx, id).await?));
        }
    }
}
