//! Callbacks from vendors: delivery receipts, and WeChat follow and scan events.

use channels::{Callback, CallbackEvent, CallbackRequest, Refusal};

use domain::{Code, OrganisationId, Permission, Phrase, Problem, ProblemCode, limits};
use std::sync::Arc;
use store::Transaction;

use crate::catalogue::{Provider, no_provider};
use crate::people::{add_bounces, bind_scanned_code, note_following, receipt_row};
use crate::{Caller, Clock, Engine, Result, Vault};

/// An unmodified request to a provider's callback URL.
pub struct VendorRequest<'a> {
    pub method: &'a str,
    pub query: &'a str,
    pub headers: &'a [(String, String)],
    pub body: &'a [u8],
}

impl Engine {
    /// Authenticates a callback, and stores all that it reports except a key press.
    #[crate::boxed]
    pub(crate) async fn store_callback<'a>(
        &'a self,
        organisation: &str,
        name: &Code,
        request: VendorRequest<'a>,
    ) -> Result<(Arc<Provider>, Callback)> {
        let catalogue = self.refresh_catalogue().await?;
        // The same error as for a bad signature, so that the response does not reveal which providers exist.
        let owner = catalogue.named(organisation).ok();
        let provider = owner.and_then(|owner| owner.own_providers().iter().find(|provider| provider.name() == name));
        let provider = provider.ok_or_else(|| refused(Refusal::Forged))?;
        let served =
            catalogue.organisations().filter(|one| one.providers.iter().any(|used| Arc::ptr_eq(used, provider)));
        let (owner, served) = (provider.row.organisation, Vec::from_iter(served.map(|one| one.id())));
        let (url, now) = (provider.callback_url(&self.config, &catalogue).unwrap_or_default(), self.now());
        let VendorRequest { method, query, headers, body } = request;
        let read = provider.adapter.callback(&CallbackRequest { method, url: &url, query, headers, body, now }).await;
        let callback = read.map_err(|refusal| {
            tracing::warn!(provider = %name, ?refusal, "a callback was refused");
            refused(refusal)
        })?;
        let own = |nonce: &str| if owner.is_default() { nonce.to_owned() } else { format!("{owner} {nonce}") };
        transact!(self.within(owner), |tx| {
            let fresh = match &callback.nonce {
                Some(nonce) => store::receipts::use_nonce(tx, &own(&nonce.key), nonce.expires_at).await?,
                None => true,
            };
            if fresh {
                take_events(&self.vault, &self.clock, tx, name, &served, &callback.events).await
            } else {
                Ok(())
            }
        })?;
        self.wake.receipts.notify_one();
        Ok((provider.clone(), callback))
    }

    /// For a platform that owns the account's callback URL. `xml` is the event as WeChat sent it, decrypted.
    #[crate::boxed]
    pub async fn forward_wechat_event(&self, caller: &Caller, name: &Code, xml: &[u8]) -> Result<()> {
        self.require(caller, Permission::ForwardReports)?;
        let catalogue = self.catalogue();
        let provider = catalogue.providers.iter().find(|provider| provider.name() == name);
        if provider.ok_or_else(|| no_provider(name))?.adapter.wechat_binder().is_none() {
            return Err(Problem::conflict(Phrase::new("problem-not-wechat").with("name", name)));
        }
        let events = Vec::from_iter(channels::read_forwarded_wechat_event(xml).map_err(refused)?);
        transact!(self, |tx| take_events(&self.vault, &self.clock, tx, name, &[catalogue.id()], &events).await)?;
        self.wake.receipts.notify_one();
        Ok(())
    }
}

/// `organisations` are those whose learners the events may concern.
async fn take_events(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    name: &Code,
    organisations: &[OrganisationId],
    events: &[CallbackEvent],
) -> Result<()> {
    let now = clock.now();
    let (mut receipts, mut following) = (Vec::new(), Vec::new());
    for event in events {
        if let CallbackEvent::Follow { openid, scene: Some(scene), .. } | CallbackEvent::Scan { openid, scene, .. } =
            event
        {
            bind_scanned_code(vault, clock, tx, organisations, openid, scene, now).await?;
        }
        match event {
            CallbackEvent::Receipt(receipt) => {
                receipts.extend(receipt_row(vault, tx.organisation(), Some(name), receipt, now))
            }
            CallbackEvent::Follow { openid, at, .. } | CallbackEvent::Scan { openid, at, .. } => {
                following.push((openid.as_str(), true, *at));
            }
            CallbackEvent::Bounce(bounce) => add_bounces(vault, tx, name, &[bounce], now).await?,
            CallbackEvent::KeyPress { .. } => {}
            CallbackEvent::Unfollow { openid, at } => following.push((openid.as_str(), false, *at)),
        }
    }
    store::receipts::add(tx, &receipts).await?;
    note_following(vault, tx, organisations, &following).await
}

fn refused(refusal: Refusal) -> Problem {
    match refusal {
        Refusal::NotSetUp | Refusal::Forged => {
            Problem::new(ProblemCode::Forbidden, Phrase::new("problem-callback-forged"))
        }
        Refusal::Stale => Problem::new(ProblemCode::Forbidden, Phrase::new("problem-callback-stale")),
        Refusal::Malformed => Problem::new(ProblemCode::MalformedRequest, Phrase::new("problem-callback-malformed")),
        Refusal::Unavailable => Problem::new(ProblemCode::Unavailable, Phrase::new("problem-callback-unproven")),
        Refusal::TooLarge => {
            let detail = Phrase::new("problem-too-large").count("megabytes", limits::REQUEST_BYTES >> 20);
            Problem::new(ProblemCode::TooLarge, detail)
        }
    }
}
