//! The one trait that each vendor implements.

use async_trait::async_trait;
use domain::message::Message;
use domain::provider::kind::Kind;
use domain::{Fault, Faults, Locale, Object, Period, Phrase, Time};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Callback, CallbackRequest, MailboxReading, Networks, Outgoing, Refusal, Reply, StatusReply, WechatBinder};

/// What an adapter is given besides its settings.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// For each step of a send.
    pub timeout: Period,
    pub networks: &'a Networks,
    pub public_url: &'a Url,
}

/// A provider's client. It holds connections and tokens, so reuse it until its settings change.
///
/// Only the first four functions are required.
#[async_trait]
pub trait Adapter: Send + Sync + 'static {
    fn describe() -> Kind
    where
        Self: Sized;

    /// Uses no network. `settings` has only described values of the right type, but a required one may be missing.
    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>>
    where
        Self: Sized;

    /// Returns the vendor's id for the message, if it gives one.
    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply>;

    /// Tests the connection and the credentials, without sending a message.
    async fn try_check(&self, now: Time) -> Result<(), Reply>;

    /// Adds the settings that Belfry makes itself, such as a key.
    fn generate(_settings: &mut Object)
    where
        Self: Sized,
    {
    }

    /// Whether it can send to this address. For a bound channel, also whether the message has this vendor's binding.
    fn takes(_address: &str, _message: Option<&Message>) -> bool
    where
        Self: Sized,
    {
        true
    }

    /// Checks an address that it takes, before that is stored.
    fn check_address(&self, _address: &str) -> Result<(), Phrase> {
        Ok(())
    }

    /// The public key with which a browser subscribes, if it sends to browsers.
    fn browser_key(&self) -> Option<String> {
        None
    }

    /// Files of a larger total size are linked, not attached.
    fn most_attached_bytes(&self) -> usize {
        0
    }

    fn supports_status_query(&self) -> bool {
        false
    }

    /// Asks the vendor whether it accepted a send whose outcome is unknown. `sent_at` is when the send began.
    async fn ask(&self, _outgoing: &Outgoing<'_>, _sent_at: Time) -> Result<StatusReply, Reply> {
        Ok(StatusReply::NothingYet)
    }

    /// For a kind that has a callback URL: whether these settings use it.
    fn expects_callbacks(&self) -> bool {
        true
    }

    /// Authenticates and parses a vendor's request to the provider's callback URL.
    async fn read_callback(&self, _request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        Err(Refusal::NotSetUp)
    }

    /// The response to a key press, which says `text` to the listener.
    fn say(&self, _text: &str, _locale: &Locale) -> String {
        String::new()
    }

    fn has_mailbox(&self) -> bool {
        false
    }

    /// Reads some of the reports that arrived after `cursor`, which is from the previous reading.
    async fn read_mailbox(&self, _cursor: &str, _now: Time) -> Result<MailboxReading, Reply> {
        Ok(MailboxReading::default())
    }

    /// Returns `None` unless this is a WeChat account.
    fn wechat_binder(&self) -> Option<WechatBinder<'_>> {
        None
    }
}

impl dyn Adapter {
    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Reply {
        self.try_send(outgoing).await.map_or_else(|failure| failure, Reply::sent)
    }

    /// This also tests the machine's clock: vendors reject a signature with the wrong time.
    pub async fn check(&self) -> Result<(), Phrase> {
        self.try_check(jiff::Timestamp::now().into()).await.map_err(Reply::into_error)
    }

    pub async fn callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        crate::callback::within_limit(request.body)?;
        self.read_callback(request).await
    }
}

type Built = Result<Box<dyn Adapter>, Vec<Fault>>;

/// A line of the registry: the functions of an [`Adapter`] that need no instance.
pub struct Vendor {
    pub kind: Kind,
    pub takes: fn(&str, Option<&Message>) -> bool,
    pub generate: fn(&mut Object),
    new: fn(Object, Context<'_>) -> Built,
}

impl Vendor {
    pub(crate) fn of<A: Adapter>() -> Self {
        let new = |settings, context: Context<'_>| -> Built { Ok(Box::new(A::new(settings, context)?)) };
        Self { kind: A::describe(), takes: A::takes, generate: A::generate, new }
    }

    /// Reports every error under `/settings`. An adapter is returned only if there is none.
    pub fn build(&self, settings: &Object, context: Context<'_>, faults: &mut Faults) -> Option<Box<dyn Adapter>> {
        let built = (self.new)(self.kind.read(settings, faults), context).map_err(|found| faults.add_all("", found));
        built.ok().filter(|_| !faults.any_under("/settings"))
    }
}

/// For a struct with `#[serde(default)]`, whose fields are the described settings.
pub(crate) fn typed<T: DeserializeOwned>(settings: Object) -> T {
    serde_json::from_value(settings.into()).expect("the description agrees with the struct")
}
