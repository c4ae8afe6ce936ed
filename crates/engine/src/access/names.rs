use std::collections::HashMap;

use domain::access::Actor;
use domain::{Phrase, mask};
use store::Reader;

use super::Caller;
use crate::vault::Purpose;
use crate::{Engine, Result};

impl Engine {
    /// What to call each actor: a key's name, or a staff member's address, which only colleagues see whole.
    #[crate::boxed]
    pub(crate) async fn names(
        &self,
        db: &mut Reader,
        caller: &Caller,
        actors: &[Actor],
    ) -> Result<HashMap<Actor, String>> {
        let mut names = HashMap::new();
        for &actor in actors {
            if names.contains_key(&actor) {
                continue;
            }
            let name = match actor {
                Actor::Belfry => Some("Belfry".to_owned()),
                Actor::CommandLine => Some(i18n::say(caller.language, &Phrase::new("actor-command-line"))),
                Actor::Broker => Some("RabbitMQ".to_owned()),
                Actor::Key(id) => store::access::keys::name(db, id).await?,
                Actor::Staff(id) => {
                    let sealed = store::access::staff::by_id(db, id).await?.map(|staff| staff.sealed_email);
                    let email: Option<String> = self.vault.unseal_optional(Purpose::StaffEmail, &sealed)?;
                    email.map(|email| if caller.staff().is_ok() { email } else { mask::email(&email) })
                }
            };
            names.insert(actor, name.unwrap_or_else(|| actor.to_string()));
        }
        Ok(names)
    }
}
