//! The editor's calls to providers. A test send creates no event or task, so the statistics do not count it.

use domain::message::Message;
use domain::provider::Outcome;
use domain::view::template::WechatTemplate;
use domain::wire::template::{TestResult, TestSend};
use domain::{
    Actor, AuditAction, Channel, Code, Faults, Loose, Period, Permission, Phrase, Problem, ProblemCode, mask,
};
use render::Template;
use store::Store;

use super::preview::Viewer;
use super::{source_of, subject};
use crate::catalogue::Catalogue;
use crate::people::{find_recipient, normalise};
use crate::{Caller, Engine, Purpose, Result, Vault, audit};

/// Enough for testing a version, but too few for sending unapproved content to a class.
const TESTS_AN_HOUR: u32 = 30;

impl Engine {
    #[crate::boxed]
    pub async fn test_send(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        request: Loose<TestSend>,
    ) -> Result<TestResult> {
        let actor = self.require(caller, Permission::SendTests)?;
        let Loose { value: TestSend { channel, locale, to }, mut faults } = request;
        let source = source_of(&self.store, code, number).await?;
        let address = own_address(&self.store, &self.vault, &self.catalogue(), actor, channel, to, &mut faults).await?;
        faults.into_result()?;

        let catalogue = self.catalogue();
        let viewer = Viewer::sample(&catalogue.settings, locale.unwrap_or_else(|| source.default_locale.clone()));
        let template = Template::compile_leniently(source);
        let rendered = template.render(channel, &viewer.input(&catalogue.settings, &template.examples(), None));
        let mut message = rendered
            .map_err(|error| Problem::invalid(vec![domain::template::Finding::from(error).into_fault()]))?
            .message;
        mark_as_test(&mut message, viewer.locale.language());
        self.count_test(actor, format!("{}/{channel}", subject(code, number))).await?;
        let (provider, reply) = self.send_directly(&address, &message).await?;
        Ok(TestResult {
            provider: provider.name().clone(),
            sandbox: provider.is_sandbox(),
            address: mask::address(channel, &address),
            outcome: reply.outcome,
            error: reply.error.filter(|_| reply.outcome != Outcome::Sent).map(|e| i18n::say(caller.language(), &e)),
            message,
        })
    }

    pub(crate) async fn count_test(&self, actor: Actor, subject: String) -> Result<()> {
        let now = self.now();
        transact!(self, |tx| {
            let tester = self.vault.hash(Purpose::TestSend, &actor.to_string());
            let (tests, forgotten_at) = store::access::staff::count_try(tx, &tester, now, Period::hours(1)).await?;
            if tests > TESTS_AN_HOUR {
                let detail = Phrase::new("problem-too-many-tests").count("max", TESTS_AN_HOUR);
                return Err(Problem::new(ProblemCode::TooManyRequests, detail).retry_after(forgotten_at - now));
            }
            audit(tx, now, actor, AuditAction::TestSent, &subject).await
        })
    }

    /// Returns the templates of every WeChat provider, except sandboxes.
    #[crate::boxed]
    pub async fn wechat_templates(&self, caller: &Caller) -> Result<Vec<WechatTemplate>> {
        self.require(caller, Permission::EditContent)?;
        let catalogue = self.catalogue();
        let accounts: Vec<_> = catalogue
            .providers_on(Channel::Wechat)
            .filter_map(|one| Some((one, one.adapter.wechat_binder()?)))
            .collect();
        if accounts.is_empty() {
            return Err(Problem::conflict(Phrase::new("problem-no-wechat-account")));
        }
        let mut templates = Vec::new();
        for (account, binder) in accounts {
            let refused = |cause| {
                let detail = Phrase::new("problem-wechat-templates").with("provider", account.name());
                Problem::new(ProblemCode::Unavailable, detail.nest("cause", cause))
            };
            for listed in binder.templates(self.now()).await.map_err(refused)? {
                let keywords = listed.keywords.into_iter().map(|keyword| (keyword.name, keyword.label)).collect();
                templates.push(WechatTemplate { id: listed.id, title: listed.title, keywords });
            }
        }
        Ok(templates)
    }
}

async fn own_address(
    store: &Store,
    vault: &Vault,
    catalogue: &Catalogue,
    actor: Actor,
    channel: Channel,
    to: Option<String>,
    faults: &mut Faults,
) -> Result<String> {
    let to = to.filter(|to| !to.trim().is_empty()).ok_or_else(|| Phrase::new("fault-required"));
    let address = match (channel, actor) {
        (Channel::InApp, _) => {
            faults.add("/channel", Phrase::new("fault-test-inbox"));
            return Ok(String::new());
        }
        (Channel::Email, Actor::Staff(id)) => {
            let staff = store::access::staff::by_id(&mut store.reader(), id).await?;
            return vault.unseal(Purpose::StaffEmail, &staff.ok_or_else(Problem::internal)?.sealed_email);
        }
        (Channel::Push, _) => {
            let id = to.clone().and_then(|to| to.trim().parse()).unwrap_or_default();
            let recipient = find_recipient(vault, &mut store.reader(), &id).await?;
            let device = recipient.and_then(|one| one.addresses(channel).last().map(str::to_owned));
            to.and(device.ok_or_else(|| Phrase::new("fault-no-device")))
        }

        _ => to.and_then(|to| normalise::address(channel, &to.into(), catalogue.settings.phone_region)),
    };
    Ok(faults.check("/to", address).unwrap_or_default())
}

/// Marks the message as a test. A vendor's own template has fixed text, so it cannot be marked.
pub(crate) fn mark_as_test(message: &mut Message, language: domain::Language) {
    let mark = i18n::say(language, &Phrase::new("test-mark"));
    let words = match message {
        Message::Sms(sms) => sms.text.as_mut(),
        other => other.title_mut(),
    };
    if let Some(words) = words {
        *words = format!("{mark} {words}");
    }
}
