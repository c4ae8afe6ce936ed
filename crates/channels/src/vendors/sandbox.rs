//! A sandbox sends nothing, and the console shows the message.

use async_trait::async_trait;
use domain::provider::kind::Kind;
use domain::{Fault, Object, Phrase, Time};

use crate::{Adapter, Context, Outgoing, Reply, setting};

pub const SANDBOX: &str = "capture";

pub struct Sandbox;

#[async_trait]
impl Adapter for Sandbox {
    fn describe() -> Kind {
        let (label, about) = (Phrase::new("provider-kind-capture"), Phrase::new("providers-about-capture"));
        Kind::new(SANDBOX, label, about, None, vec![setting::channel()])
    }

    fn new(_: Object, _: Context<'_>) -> Result<Self, Vec<Fault>> {
        Ok(Self)
    }

    async fn try_send(&self, _: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        Ok(None)
    }

    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        Ok(())
    }
}
