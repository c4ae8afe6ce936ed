//! Opens the inbox from a connector's platform, by LTI 1.3. It uses no cookie, since a frame may have none.
//!
//! A login gives the browser a secret proof, and puts the proof's hash in `state`. So a launch works only in the
//! browser that began it.

use connectors::lti::{Registration, Tool};
use domain::wire::connector::LtiInvitation;
use domain::wire::recipient::RecipientToken;
use domain::{Actor, AuditAction, Code, Period, Permission, Phrase, Problem, Time};
use serde::{Deserialize, Serialize};
use store::connectors::{ConnectorRow, ConnectorRowId};
use store::{Hash, synced};

use super::connector::{Connector, no_connector};
use crate::people::load_recipients;
use crate::{Caller, Engine, Purpose, Result, audit, random_token, unauthorized};

const INVITATION_LIFE: Period = Period::hours(24);
const LOGIN_LIFE: Period = Period::minutes(10);
const TOKEN_LIFE: Period = Period::hours(12);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Lti {
    /// The hash of the registration's token, and when it expires.
    invitation: Option<(Hash, Time)>,
    pub platform: Option<Registration>,
}

pub struct LtiLogin {
    /// The platform's page to which the browser goes next.
    pub url: String,
    pub proof: String,
}

/// The connector, the nonce, the proof's hash and the expiry.
type LoginState = (ConnectorRowId, String, String, Time);

fn stale() -> Problem {
    unauthorized(Phrase::new("lti-start-again"))
}

impl Engine {
    /// Whoever registers a platform can open any learner's inbox, so the address works once.
    #[crate::boxed]
    pub async fn invite_lti_platform(&self, caller: &Caller, name: &Code) -> Result<LtiInvitation> {
        let (actor, connector) =
            (self.require(caller, Permission::ManageProviders)?, self.connector_for(caller, name).await?);
        if !connector.request.kind.is_platform() {
            return Err(Problem::conflict(Phrase::new("problem-no-lti")));
        }
        let (token, expires_at) = (random_token(), self.now() + INVITATION_LIFE);
        let invitation = Some((self.vault.hash(Purpose::Lti, &token), expires_at));
        self.change_lti(&connector.row, (actor, AuditAction::LtiInvited), |lti| {
            Ok(Lti { invitation: invitation.clone(), ..lti })
        })
        .await?;
        Ok(LtiInvitation { url: self.link(&format!("/lti/{}/register/{token}", connector.row.id.0)), expires_at })
    }

    #[crate::boxed]
    pub async fn remove_lti_platform(&self, caller: &Caller, name: &Code) -> Result<()> {
        let (actor, connector) =
            (self.require(caller, Permission::ManageProviders)?, self.connector_for(caller, name).await?);
        self.change_lti(&connector.row, (actor, AuditAction::LtiRemoved), |_| Ok(Lti::default())).await
    }

    async fn change_lti(
        &self,
        row: &ConnectorRow,
        (actor, action): (Actor, AuditAction),
        change: impl Fn(Lti) -> Result<Lti> + Sync,
    ) -> Result<()> {
        transact!(self, |tx| {
            let row = store::connectors::lock(tx, &row.name)
                .await?
                .filter(|now| now.id == row.id)
                .ok_or_else(|| no_connector(&row.name))?;
            let lti = change(self.vault.unseal_optional(Purpose::Lti, &row.sealed_lti)?.unwrap_or_default())?;
            store::connectors::set_lti(tx, row.id, &Some(self.vault.seal(Purpose::Lti, &lti))).await?;
            audit(tx, self.now(), actor, action, &row.name).await
        })
    }

    /// Finds only a connector whose platform has been invited, in any organisation.
    async fn lti_connector(&self, id: i64) -> Result<(Self, Connector, Lti)> {
        let row = store::connectors::by_row_id(&mut self.store.reader(), ConnectorRowId(id)).await?.unwrap_or_default();
        let lti: Lti = self.vault.unseal_optional(Purpose::Lti, &row.sealed_lti)?.unwrap_or_default();
        if lti.invitation.is_none() && lti.platform.is_none() {
            return Err(Problem::not_found(Phrase::new("lti-not-registered")));
        }
        Ok((self.existing(row.organisation).await?, self.open_connector(row)?, lti))
    }

    /// The only origin that may frame a connector's LTI pages.
    #[crate::boxed]
    pub async fn lti_origin(&self, id: i64) -> Result<String> {
        let (_, connector, _) = self.lti_connector(id).await?;
        Ok(connector.url().ok_or_else(Problem::internal)?.origin().ascii_serialization())
    }

    /// `parameters` are those with which the platform opened the invitation's address.
    #[crate::boxed]
    pub async fn register_lti_platform(&self, id: i64, token: &str, parameters: &[(String, String)]) -> Result<()> {
        let ((engine, connector, lti), hash) = (self.lti_connector(id).await?, self.vault.hash(Purpose::Lti, token));
        let check = |lti: &Lti| match &lti.invitation {
            Some((own, until)) if *own == hash && self.now() < *until => Ok(()),
            _ => Err(Problem::not_found(Phrase::new("lti-invitation-used"))),
        };
        check(&lti)?;
        let given = |name: &str| parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str());
        let configuration =
            given("openid_configuration").ok_or_else(|| Problem::conflict(Phrase::new("lti-open-in-platform")))?;
        let [login, launch] = ["login", "launch"].map(|page| self.link(&format!("/lti/{id}/{page}")));
        let tool = Tool {
            name: i18n::say(engine.default_language(), &Phrase::new("lti-tool-name")),
            login,
            launch,
            keys: self.link("/lti/keys"),
        };
        let registered = engine.source_of(&connector).register(configuration, given("registration_token"), &tool).await;
        let platform = Some(registered.map_err(|failure| Problem::conflict(failure.detail))?);
        let register = |lti: Lti| check(&lti).map(|()| Lti { invitation: None, platform: platform.clone() });
        engine.change_lti(&connector.row, (Actor::Belfry, AuditAction::LtiRegistered), register).await
    }

    #[crate::boxed]
    pub async fn begin_lti_login(&self, id: i64, parameters: &[(String, String)]) -> Result<LtiLogin> {
        let (_, connector, lti) = self.lti_connector(id).await?;
        let platform = lti.platform.ok_or_else(|| Problem::not_found(Phrase::new("lti-not-registered")))?;
        let (nonce, proof) = (random_token(), random_token());
        let state: LoginState = (connector.row.id, nonce.clone(), self.hash_of_proof(&proof), self.now() + LOGIN_LIFE);
        let (launch, state) = (self.link(&format!("/lti/{id}/launch")), self.vault.token(Purpose::LtiLogin, &state));
        let url = platform
            .authorization_url(parameters, &launch, &state, &nonce)
            .map_err(|failure| unauthorized(failure.detail))?;
        Ok(LtiLogin { url: url.into(), proof })
    }

    fn hash_of_proof(&self, proof: &str) -> String {
        hex::encode(self.vault.hash(Purpose::LtiLogin, proof))
    }

    /// Checks a launch, and returns a token for the inbox of the learner or guardian who made it.
    #[crate::boxed]
    pub async fn enter_by_lti(&self, id: i64, id_token: &str, state: &str, proof: &str) -> Result<RecipientToken> {
        let (engine, connector, lti) = self.lti_connector(id).await?;
        let (own, nonce, hash, until): LoginState =
            self.vault.read_token(Purpose::LtiLogin, state).ok_or_else(stale)?;
        let is_valid = own == connector.row.id && hash == self.hash_of_proof(proof) && self.now() < until;
        let platform = lti.platform.filter(|_| is_valid).ok_or_else(stale)?;
        let launched = engine.source_of(&connector).launched_by(&platform, id_token, &nonce, self.now()).await;
        let user = launched.map_err(|failure| unauthorized(failure.detail))?;
        if !transact!(engine, |tx| Ok(store::receipts::use_nonce(tx, &format!("lti {nonce}"), until).await?))? {
            return Err(stale());
        }
        let db = &mut engine.store.reader();
        let rows = Vec::from_iter(synced::people(db, own, &[&user]).await?.into_iter().map(|(_, row)| row));
        let recipient = load_recipients(&self.vault, db, &rows).await?.into_values().next();
        let recipient = recipient.ok_or_else(|| Problem::not_found(Phrase::new("lti-no-inbox")))?;
        tracing::info!(method = "LTI", recipient = recipient.id.0, "a session began");
        Ok(self.token_for(&recipient, TOKEN_LIFE))
    }
}
