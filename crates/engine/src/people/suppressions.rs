//! Email addresses that get no more mail, because sending to them harms the sender's reputation.

use channels::{CarrierOutcome, Receipt};
use domain::wire::suppression::{Bounce, BounceKind, Suppression, SuppressionCause, SuppressionFilter};
use domain::wire::{Page, page_size};
use domain::{
    AuditAction, Code, Loose, OrganisationId, Period, Permission, Phrase, Problem, SuppressionId, Time, mask,
};
use store::Transaction;
use store::receipts::ReceiptRow;
use store::suppressions::SuppressionRow;

use super::normalise;
use crate::{Caller, Engine, Purpose, Result, Vault, audit};

const LONGEST_DETAIL: usize = 300;
const REPORTS_REMEMBERED_FOR: Period = Period::days(30);

impl Engine {
    #[crate::boxed]
    pub async fn report_bounce(&self, caller: &Caller, bounce: Loose<Bounce>) -> Result<()> {
        self.require(caller, Permission::ForwardReports)?;
        let Loose { value: bounce, mut faults } = bounce;
        let email = faults.check("/email", normalise::email(&bounce.email)).unwrap_or_default();
        faults.into_result()?;

        let words: String = mask::text(bounce.detail.unwrap_or_default().trim()).chars().take(LONGEST_DETAIL).collect();
        let detail = (!words.is_empty()).then(|| Phrase::new("bounce-detail").with("reply", words));
        let cause = match bounce.kind {
            BounceKind::Hard => Some(SuppressionCause::Bounced),
            BounceKind::Complaint => Some(SuppressionCause::Complained),
            BounceKind::Soft => None,
        };
        let suppression = cause.map(|cause| {
            suppression_row(&self.vault, self.now(), self.organisation_id(), &email, cause, detail.as_ref())
        });
        // A complaint means that the mail arrived, so it is not a failed delivery.
        let receipt = bounce.provider_message_id.filter(|_| bounce.kind != BounceKind::Complaint).and_then(|id| {
            let provider_message_id = id.trim().trim_matches(['<', '>']).to_owned();
            let carrier_outcome =
                CarrierOutcome::Failed(detail.unwrap_or_else(|| Phrase::new("bounce-without-detail")));
            receipt_row(
                &self.vault,
                self.organisation_id(),
                None,
                &Receipt { provider_message_id, message_id: None, carrier_outcome },
                self.now(),
            )
        });
        transact!(self, |tx| {
            store::suppressions::add(tx, suppression.as_slice()).await?;
            Ok(store::receipts::add(tx, receipt.as_slice()).await?)
        })?;
        self.wake.receipts.notify_one();
        Ok(())
    }

    #[crate::boxed]
    pub async fn suppressions(&self, caller: &Caller, filter: Loose<SuppressionFilter>) -> Result<Page<Suppression>> {
        self.require(caller, Permission::ReadRecipients)?;
        let Loose { value: filter, mut faults } = filter;
        let email = filter.email.and_then(|email| faults.check("/email", normalise::email(&email)));
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults.into_result()?;
        let db = &mut self.store.reader();
        let rows = match email {
            Some(email) => {
                store::suppressions::of(db, &[self.vault.hash_address(self.organisation_id(), &email)]).await?
            }
            None => store::suppressions::before(db, filter.cursor, size + 1).await?,
        };
        let describe = |row: SuppressionRow| {
            let email: String = self.vault.unseal(Purpose::Suppression, &row.sealed_address)?;
            let detail: Option<Phrase> = self.vault.unseal_optional(Purpose::AttemptError, &row.sealed_detail)?;
            let detail = detail.map(|detail| i18n::say(caller.language(), &detail));
            Ok(Suppression {
                id: row.id,
                email: mask::address(
                    if row.cause == SuppressionCause::Stopped { domain::Channel::Sms } else { domain::Channel::Email },
                    &email,
                ),
                cause: row.cause,
                detail,
                created_at: row.created_at,
            })
        };
        Ok(Page::cut(rows.into_iter().map(describe).collect::<Result<_>>()?, size, |last| last.id.to_string()))
    }

    #[crate::boxed]
    pub async fn lift_suppression(&self, caller: &Caller, id: SuppressionId) -> Result<()> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        transact!(self, |tx| {
            if !store::suppressions::lift(tx, id).await? {
                return Err(Problem::not_found(Phrase::new("problem-nothing-named")));
            }
            audit(tx, self.now(), actor, AuditAction::SuppressionLifted, id).await
        })
    }
}

pub(crate) fn suppression_row(
    vault: &Vault,
    now: Time,
    organisation: OrganisationId,
    email: &str,
    cause: SuppressionCause,
    why: Option<&Phrase>,
) -> SuppressionRow {
    SuppressionRow {
        id: SuppressionId::default(),
        organisation,
        address_hash: vault.hash_address(organisation, email),
        sealed_address: vault.seal(Purpose::Suppression, &email),
        cause,
        sealed_detail: why.map(|why| vault.seal(Purpose::AttemptError, why)),
        created_at: now,
    }
}

/// Returns `None` if the provider's message id is not a valid id.
pub(crate) fn receipt_row(
    vault: &Vault,
    organisation: OrganisationId,
    provider: Option<&Code>,
    receipt: &Receipt,
    now: Time,
) -> Option<ReceiptRow> {
    let is_id = |id: &str| domain::check_name(id).is_ok();
    is_id(&receipt.provider_message_id).then(|| ReceiptRow {
        organisation,
        provider_message_id: receipt.provider_message_id.clone(),
        provider: provider.cloned(),
        message_id: receipt.message_id.clone().filter(|id| is_id(id)),
        sealed_failure: match &receipt.carrier_outcome {
            CarrierOutcome::Delivered => None,
            CarrierOutcome::Failed(error) => Some(vault.seal(Purpose::AttemptError, error)),
        },
        received_at: now,
        due_at: now,
        sealed_bounce: None,
    })
}

/// Keeps a provider's reports until they are matched. One that comes again is ignored, so it cannot undo a lifting.
pub(crate) async fn add_bounces(
    vault: &Vault,
    tx: &mut Transaction,
    provider: &Code,
    bounces: &[&channels::Bounce],
    now: Time,
) -> Result<()> {
    for bounce in bounces {
        let carrier_outcome = CarrierOutcome::Failed(bounce.detail.clone());
        let receipt = Receipt { provider_message_id: bounce.message_id.clone(), message_id: None, carrier_outcome };
        let name = format!("{} {} {} {:?}", tx.organisation(), bounce.message_id, bounce.kind, bounce.address);
        if let Some(row) = receipt_row(vault, tx.organisation(), Some(provider), &receipt, now)
            && store::receipts::use_nonce(
                tx,
                &hex::encode(vault.hash(Purpose::Bounce, &name)),
                now + REPORTS_REMEMBERED_FOR,
            )
            .await?
        {
            store::receipts::add(tx, &[ReceiptRow { sealed_bounce: Some(vault.seal(Purpose::Bounce, bounce)), ..row }])
                .await?;
        }
    }
    Ok(())
}
