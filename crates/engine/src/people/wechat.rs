//! A learner binds their own WeChat to the school's account, or unbinds it.

use channels::WechatBinder;
use domain::address::Source;
use domain::wire::recipient::RecipientChange;
use domain::{OrganisationId, Period, Phrase, Problem, ProblemCode, Time, check_name};
use store::Transaction;

use super::{Change, Recipient, lock_recipient, note_changes};
use crate::catalogue::Catalogue;
use crate::{Caller, Clock, Engine, Purpose, Result, Vault, random_token};

/// Short, because whoever scans the QR code receives the learner's messages.
const BINDING_VALID_FOR: Period = Period::minutes(10);

impl Engine {
    /// Reuses a QR code that is still valid, because WeChat limits how many an account can create in a day.
    #[crate::boxed]
    pub async fn make_wechat_code(&self, caller: &Caller) -> Result<()> {
        let (recipient, catalogue, now) = (caller.recipient()?, self.catalogue(), self.now());
        if store::wechat_codes::find(&mut self.store.reader(), recipient, now).await?.is_some() {
            return Ok(());
        }
        let scene = random_token();
        let url = binder(&catalogue)?.qr_code(&scene, BINDING_VALID_FOR, now).await.map_err(refused)?;
        let (hash, url) = (self.vault.hash(Purpose::WechatCode, &scene), self.vault.seal(Purpose::WechatCode, &url));
        transact!(self, |tx| Ok(store::wechat_codes::save(tx, recipient, &hash, &url, now + BINDING_VALID_FOR).await?))
    }

    /// Returns the OAuth URL for WeChat's browser, which is then redirected to `back` with a code and a state.
    pub fn wechat_authorize_url(&self, caller: &Caller, back: &str) -> Result<String> {
        let state = oauth_state(&self.vault, caller, (self.now() + BINDING_VALID_FOR).millis())?;
        Ok(binder(&self.catalogue())?.authorize_url(&self.link(back), &state))
    }

    #[crate::boxed]
    pub async fn bind_wechat(&self, caller: &Caller, code: &str, state: &str) -> Result<()> {
        let (recipient, catalogue, now) = (caller.recipient()?, self.catalogue(), self.now());
        let until = state.split('x').next().and_then(|until| until.parse().ok()).unwrap_or(0);
        // Compares keyed hashes, so that the timing of the comparison reveals nothing.
        let hashed = |state: &str| self.vault.hash(Purpose::WechatState, state);
        let start_again = || Problem::conflict(Phrase::new("problem-binding-stale"));
        if until <= now.millis() || hashed(state) != hashed(&oauth_state(&self.vault, caller, until)?) {
            return Err(start_again());
        }
        let binder = binder(&catalogue)?;
        let openid = binder.openid(code).await.map_err(refused)?;
        let openid = openid.filter(|openid| check_name(openid).is_ok()).ok_or_else(start_again)?;
        let follows = binder.follows(&openid, now).await.ok();
        transact!(self, |tx| {
            let recipient = lock_recipient(&self.vault, tx, recipient).await?;
            set_openid(&self.vault, &self.clock, tx, recipient, Some(&openid), follows).await
        })
    }

    #[crate::boxed]
    pub async fn unbind_wechat(&self, caller: &Caller) -> Result<()> {
        let recipient = caller.recipient()?;
        transact!(self, |tx| {
            let recipient = lock_recipient(&self.vault, tx, recipient).await?;
            set_openid(&self.vault, &self.clock, tx, recipient, None, None).await
        })
    }
}

/// Binds the openid to the learner whose QR code was scanned, if they are in one of `organisations`. Ignores an unknown,
/// expired or used `scene`.
#[crate::boxed]
pub(crate) async fn bind_scanned_code(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    organisations: &[OrganisationId],
    openid: &str,
    scene: &str,
    now: Time,
) -> Result<()> {
    let hash = vault.hash(Purpose::WechatCode, scene);
    let Some(id) = store::wechat_codes::holder(tx, &hash, now).await? else { return Ok(()) };
    let Some(row) = store::recipients::lock_one(tx, id).await?.filter(|row| organisations.contains(&row.organisation))
    else {
        return Ok(());
    };
    // Checks again, because another scan may have used the code while this one waited for the lock.
    if check_name(openid).is_ok() && store::wechat_codes::holder(tx, &hash, now).await?.is_some() {
        set_openid(vault, clock, tx, Recipient::unseal(vault, row)?, Some(openid), Some(true)).await?;
    }
    Ok(())
}

/// Valid for this learner only, so that an attacker's link cannot bind the attacker's WeChat to them.
fn oauth_state(vault: &Vault, caller: &Caller, until: i64) -> Result<String> {
    let proof = vault.hash(Purpose::WechatState, &format!("{} {until}", caller.recipient()?.0));
    Ok(format!("{until}x{}", hex::encode(proof)))
}

/// The transaction must have locked the recipient.
async fn set_openid(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    mut recipient: Recipient,
    openid: Option<&str>,
    follows: Option<bool>,
) -> Result<()> {
    let (wechat_openid, wechat_following) = (openid.map(str::to_owned).into(), follows.into());
    let before = recipient.clone();
    recipient.apply(
        &RecipientChange { wechat_openid, wechat_following, ..Default::default() },
        Source::Recipient,
        clock.now(),
    );
    store::recipients::update(tx, &[recipient.seal(vault)]).await?;
    let changes: Vec<_> = Change::of_addresses(&before, &recipient).collect();
    note_changes(vault, tx, changes, clock.now()).await?;
    store::wechat_codes::remove(tx, recipient.id).await?;
    Ok(store::inbox::state::touch(tx, recipient.id).await?)
}

/// An openid is valid for one WeChat account only, so binding always uses the first WeChat provider.
pub(crate) fn binder(catalogue: &Catalogue) -> Result<WechatBinder<'_>> {
    let first = catalogue.providers.iter().find_map(|provider| provider.adapter.wechat_binder());
    first.ok_or_else(|| Problem::conflict(Phrase::new("problem-no-wechat")))
}

fn refused(error: Phrase) -> Problem {
    tracing::warn!(error = i18n::say(domain::Language::English, &error), "WeChat refused a step of a binding");
    Problem::new(ProblemCode::Unavailable, Phrase::new("problem-binding-failed"))
}
