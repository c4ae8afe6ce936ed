use domain::Time;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::callback::within_limit;
use crate::reply::Redactor;
use crate::{CallbackEvent, CarrierOutcome, Receipt, Refusal};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Fields {
    from_user_name: String,
    create_time: u32,
    event: Option<String>,
    event_key: Option<String>,
    #[serde(rename = "MsgID")]
    message_id: Option<u64>,
    status: Option<String>,
}

/// Parses the plain XML of an event. The XML is not signed, so the caller must authenticate the sender.
///
/// Returns `None` for a chat message, or for an event that Belfry does not use.
pub fn read_forwarded_wechat_event(xml: &[u8]) -> Result<Option<CallbackEvent>, Refusal> {
    within_limit(xml)?;
    let fields: Fields = read_xml(xml)?;
    let openid = Some(fields.from_user_name).filter(|id| !id.is_empty()).ok_or(Refusal::Malformed)?;
    let at = Time::from_millis(i64::from(fields.create_time) * 1_000);
    Ok(Some(match fields.event.as_deref() {
        Some("TEMPLATESENDJOBFINISH") => CallbackEvent::Receipt(Receipt {
            provider_message_id: fields.message_id.ok_or(Refusal::Malformed)?.to_string(),
            message_id: None,
            carrier_outcome: match fields.status.ok_or(Refusal::Malformed)?.trim() {
                "success" => CarrierOutcome::Delivered,
                status => Redactor::default().undelivered(status, ""),
            },
        }),
        Some("subscribe") => {
            let scene = fields.event_key.and_then(|key| key.strip_prefix("qrscene_").map(str::to_owned));
            CallbackEvent::Follow { openid, scene, at }
        }
        Some("unsubscribe") => CallbackEvent::Unfollow { openid, at },
        Some("SCAN") => CallbackEvent::Scan { openid, scene: fields.event_key.ok_or(Refusal::Malformed)?, at },
        _ => return Ok(None),
    }))
}

pub(super) fn read_xml<T: DeserializeOwned>(xml: &[u8]) -> Result<T, Refusal> {
    quick_xml::de::from_reader(xml).map_err(|_| Refusal::Malformed)
}
