//! The way into the inbox by a code that is sent to a mail address or a phone.
//!
//! A known and an unknown address get the same answers, as quickly, and under the same limits.

use std::net::IpAddr;

use domain::brand::Brand;
use domain::text::search_key;
use domain::wire::recipient::Person;
use domain::{Actor, AuditAction, Loose, OrganisationId, Period, Permission, Phrase, PlatformId, Problem, Time};
use serde_json::json;
use store::Hash;
use store::recipients::{RecipientRow, addresses};

use crate::admin::{SessionOwner, count_try};
use crate::catalogue::INBOX_SIGN_IN;
use crate::people::normalise;
use crate::{Caller, Engine, Purpose, Result, audit, unknown_credential};

const CODE_LIFE: Period = Period::minutes(10);
const TRIES_PER_CODE: u32 = 5;
/// With the tries for each code, one address allows 50 guesses of a million in a day.
const CODES_PER_ADDRESS: [(u32, Period); 2] = [(5, Period::hours(1)), (10, Period::days(1))];
/// Asking again within this time sends nothing, and leads to the code that was sent.
const BETWEEN_CODES: Period = Period::minutes(1);
/// A code works once, but the browser may drop the answer to the first press of two.
const DOUBLE_PRESS: Period = Period::seconds(10);
/// A whole school may share one IP address.
const CODES_PER_CLIENT: (u32, Period) = (60, Period::minutes(15));
/// Bounds the bill that a list of real numbers could run up.
const TEXTS_PER_ORGANISATION: (u32, Period) = (1_000, Period::days(1));

/// What the page keeps between its two steps: the organisation, the address's hash, and when the code was sent.
type Challenge = (OrganisationId, Hash, Time);

impl Engine {
    /// `None` while the organisation has turned codes off.
    pub fn inbox_sign_in_url(&self) -> Option<String> {
        let catalogue = self.catalogue();
        catalogue.settings.inbox_sign_in.then(|| catalogue.console_link(&self.config, "/inbox/sign-in"))
    }

    #[crate::boxed]
    pub async fn set_inbox_sign_in(&self, caller: &Caller, on: bool) -> Result<()> {
        let actor = self.require(caller, Permission::ManageSettings)?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::settings::set(tx, INBOX_SIGN_IN, &on).await?;
            audit(tx, self.now(), actor, AuditAction::SettingsChanged, format!("{INBOX_SIGN_IN}={on}")).await
        })
    }

    /// The handle and the brand of the organisation whose sign-in page is wanted.
    #[crate::boxed]
    pub async fn inbox_entrance<'a>(&'a self, organisation: Option<&'a str>) -> Result<(Self, Brand)> {
        self.refresh_catalogue().await?;
        let engine = self.for_command(organisation).ok().filter(|engine| engine.catalogue().settings.inbox_sign_in);
        engine.map(|engine| (engine.clone(), engine.catalogue().settings.brand.clone())).ok_or_else(unknown_credential)
    }

    /// Returns the challenge that must come back with the code.
    #[crate::boxed]
    pub async fn send_inbox_code(&self, typed: &str, client: IpAddr) -> Result<String> {
        let (catalogue, is_mail) = (self.catalogue(), typed.contains(['@', '＠']));
        let address =
            if is_mail { normalise::email(typed) } else { normalise::phone(typed, catalogue.settings.phone_region) };
        let address = address.map_err(|fault| Problem::invalid_at("/address", fault))?;
        let hash = self.vault.hash_address(catalogue.id(), &address);
        self.limit(&client.to_string(), CODES_PER_CLIENT).await?;
        let subject = hex::encode(&hash);
        let (is_first, sent_at) = transact!(self, |tx| {
            let (is_first, sent_at) = self.first_within(tx, &subject, BETWEEN_CODES).await?;
            for limit in CODES_PER_ADDRESS.into_iter().filter(|_| is_first) {
                count_try(tx, &self.counter(&subject, limit.1), limit, self.now()).await?;
            }
            Ok((is_first, sent_at))
        })?;
        let challenge: Challenge = (catalogue.id(), hash.clone(), sent_at);
        let (engine, code) = (self.clone(), self.code_of(&challenge));
        if is_first {
            tokio::spawn(async move {
                if let Err(problem) = engine.post_code(&hash, address, is_mail, code).await {
                    tracing::warn!(cause = %problem.detail.code, "a code for the inbox was not sent");
                }
            });
        }
        Ok(self.vault.token(Purpose::InboxCode, &challenge))
    }

    /// It is an ordinary event, so that quotas, suppressions and the history apply to it.
    async fn post_code(&self, hash: &Hash, address: String, is_mail: bool, code: String) -> Result<()> {
        let Some(holder) = self.holders_of(hash).await?.into_iter().next() else { return Ok(()) };
        self.require_not_suspended()?;
        if !is_mail {
            self.limit(&self.organisation_id().to_string(), TEXTS_PER_ORGANISATION).await?;
        }
        let (field, channel) = if is_mail { ("email", "email") } else { ("phone", "sms") };
        let event = json!({"scenario": "account.verification_code", "deliver_to": "learner", "channels": [channel],
            "recipients": [{"id": holder.platform_id, "to": {field: address}}], "variables": {"code": code}});
        self.submit(self.check_in_advance(Actor::Belfry, Loose::parse(event)).await?).await.map(drop)
    }

    #[crate::boxed]
    pub async fn enter_inbox_code(&self, challenge: &str, typed: &str, remember: bool) -> Result<SessionOwner> {
        let spent = || Problem::invalid_at("/challenge", Phrase::new("fault-code-spent"));
        let challenge: Option<Challenge> = self.vault.read_token(Purpose::InboxCode, challenge);
        let challenge = challenge
            .filter(|(owner, _, sent_at)| *owner == self.organisation_id() && self.now() < *sent_at + CODE_LIFE)
            .ok_or_else(spent)?;
        let (address, name) = (&challenge.1, name_of(&challenge));
        self.limit(&name, (TRIES_PER_CODE, CODE_LIFE)).await.map_err(|_| spent())?;
        let is_right = search_key(typed) == self.code_of(&challenge);
        let holder = self.holders_of(address).await?.into_iter().next().filter(|_| is_right);
        let holder = holder.ok_or_else(|| Problem::invalid_at("/code", Phrase::new("fault-inbox-code-wrong")))?;
        let (_, used_at) = transact!(self, |tx| self.first_within(tx, &format!("{name} used"), CODE_LIFE).await)?;
        if self.now() > used_at + DOUBLE_PRESS {
            return Err(spent());
        }
        self.note_inbox_opened(holder.id, holder.inbox_opened).await;
        Ok(SessionOwner::by_code(holder.id, address.clone(), remember))
    }

    /// Opens the inbox of somebody else who holds the address with which this session began.
    #[crate::boxed]
    pub async fn switch_inbox(&self, caller: &Caller, session: &str, to: &PlatformId) -> Result<SessionOwner> {
        let holders = self.holders_of(caller.address.as_ref().ok_or_else(unknown_credential)?).await?;
        let holder = holders.iter().find(|one| one.platform_id == *to).ok_or_else(unknown_credential)?;
        self.note_inbox_opened(holder.id, holder.inbox_opened).await;
        Ok(self.load_session(session).await?.ok_or_else(unknown_credential)?.0.switched_to(holder.id))
    }

    pub(super) async fn other_holders(&self, caller: &Caller) -> Result<Option<Vec<Person>>> {
        let (own, Some(address)) = (caller.recipient()?, &caller.address) else { return Ok(None) };
        let others = self.holders_of(address).await?.into_iter().filter(|row| row.id != own);
        Ok(Some(others.map(|row| Person { id: row.platform_id, name: row.name }).collect()))
    }

    /// Guardians come first, since a family's address is usually theirs.
    async fn holders_of(&self, address: &Hash) -> Result<Vec<RecipientRow>> {
        let db = &mut self.store.reader();
        let ids = addresses::holders(db, std::slice::from_ref(address)).await?;
        let mut rows = store::recipients::by_row_ids(db, &ids).await?;
        rows.sort_by_key(|row| (!row.only_guardian, row.id));
        Ok(rows)
    }

    fn code_of(&self, challenge: &Challenge) -> String {
        let hash = self.vault.hash_with_latest_key(Purpose::InboxCode, &format!("code {}", name_of(challenge)));
        format!("{:06}", hash.iter().fold(0, |sum, byte| (sum * 256 + u32::from(*byte)) % 1_000_000))
    }

    fn counter(&self, subject: &str, window: Period) -> Hash {
        self.vault.hash(Purpose::SignInTry, &format!("inbox {window} {subject}"))
    }

    async fn limit(&self, subject: &str, (most, window): (u32, Period)) -> Result<()> {
        self.count_try(&[(&self.counter(subject, window), most)], window).await
    }

    /// Returns whether this is the subject's first time within the window, and when the first time was.
    async fn first_within(&self, tx: &mut store::Transaction, subject: &str, window: Period) -> Result<(bool, Time)> {
        let (tries, until) =
            store::access::staff::count_try(tx, &self.counter(subject, window), self.now(), window).await?;
        Ok((tries == 1, until - window))
    }
}

fn name_of((_, address, sent_at): &Challenge) -> String {
    format!("{} {}", hex::encode(address), sent_at.millis())
}
