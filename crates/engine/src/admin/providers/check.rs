//! Tests of a provider's connection and credentials. They send no message, and do not change the breaker.

use domain::wire::provider::{ConnectionTest, ProviderRequest};
use domain::{Code, Loose, Permission};

use crate::catalogue::{Provider, find_provider};
use crate::{Caller, Engine, Result};

impl Engine {
    #[crate::boxed]
    pub async fn test_provider(&self, caller: &Caller, name: &Code) -> Result<ConnectionTest> {
        self.require(caller, Permission::ManageProviders)?;
        Ok(test(&*find_provider(&self.catalogue(), name)?, caller).await)
    }

    /// Tests the settings without saving them. Omitted secrets come from the provider named by `replacing`.
    #[crate::boxed]
    pub async fn test_unsaved_provider(
        &self,
        caller: &Caller,
        replacing: Option<&Code>,
        request: Loose<ProviderRequest>,
    ) -> Result<ConnectionTest> {
        self.require(caller, Permission::ManageProviders)?;
        let old = replacing.map(|name| find_provider(&self.catalogue(), name)).transpose()?;
        let provider =
            self.make_provider(caller, &replacing.cloned().unwrap_or_default(), request, old.as_deref()).await?;
        Ok(test(&provider, caller).await)
    }
}

async fn test(provider: &Provider, caller: &Caller) -> ConnectionTest {
    let mut tested = provider.adapter.check().await;
    if tested.is_ok() {
        tested = provider
            .adapter
            .read_mailbox("", crate::machine_time())
            .await
            .map(drop)
            .map_err(channels::Reply::into_error);
    }
    let error = tested.err().map(|error| i18n::say(caller.language(), &error));
    ConnectionTest { works: error.is_none(), error }
}
