//! Amazon SES's notifications of bounces and complaints, which arrive through an SNS topic.

use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::Phrase;
use domain::wire::suppression::BounceKind;
use reqwest::Method;
use ring::signature::{RSA_PKCS1_2048_8192_SHA1_FOR_LEGACY_USE_ONLY, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::Value;
use url::Position;

use super::settings::Sns;
use crate::http::Api;
use crate::setting::{Checks, like};
use crate::{Bounce, Callback, CallbackEvent, Context, Refusal, web_address};

/// In the order in which they are signed.
const SIGNED: [&str; 8] = ["Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type"];

pub(super) struct Topic {
    arn: String,
    /// Amazon's host in the topic's region.
    host: String,
    api: Api,
    /// The latest certificate's URL, and its public key.
    key: Mutex<Option<(String, Vec<u8>)>>,
}

impl Topic {
    pub fn new(settings: &Sns, context: Context<'_>, checks: &mut Checks) -> Option<Self> {
        let arn = settings.topic_arn.trim();
        let host = match Vec::from_iter(arn.split(':'))[..] {
            ["arn", partition, "sns", region, _, _]
                if region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') =>
            {
                Ok(format!("sns.{region}.amazonaws.com{}", if partition == "aws-cn" { ".cn" } else { "" }))
            }
            _ => Err(like("arn:aws:sns:us-east-1:123456789012:bounces")),
        };
        let host = checks.take("sns/topic_arn", host)?;
        let usual = format!("https://{host}");
        let base = checks.take(
            "sns/base_url",
            web_address(settings.base_url.as_deref().unwrap_or(&usual)).ok_or_else(|| like(&usual)),
        )?;
        Some(Self { arn: arn.to_owned(), host, api: Api::of(base, context, [""; 0]), key: Mutex::default() })
    }

    pub async fn read(&self, body: &[u8]) -> Result<Callback, Refusal> {
        let body: Value = serde_json::from_slice(body).map_err(|_| Refusal::Malformed)?;
        self.verify(&body).await?;
        let mut callback = Callback::of_receipts([], "text/plain", "");
        match text(&body["Type"]) {
            "SubscriptionConfirmation" => _ = self.get(text(&body["SubscribeURL"])).await?,
            // SES also publishes a line of plain text when the topic is chosen.
            "Notification" => {
                callback.events.extend(serde_json::from_str(text(&body["Message"])).iter().flat_map(bounces))
            }
            _ => {}
        }
        Ok(callback)
    }

    /// Amazon signs for every customer, so the topic must be ours too.
    async fn verify(&self, body: &Value) -> Result<(), Refusal> {
        let (url, signature) = (text(&body["SigningCertURL"]), BASE64_STANDARD.decode(text(&body["Signature"])));
        let signature =
            signature.ok().filter(|_| body["TopicArn"] == *self.arn && url.ends_with(".pem")).ok_or(Refusal::Forged)?;
        let known = self.key.lock().expect("nothing panics under the lock").clone().filter(|(from, _)| from == url);
        let key = match known {
            Some((_, key)) => key,
            None => public_key(&self.get(url).await?).ok_or(Refusal::Forged)?,
        };
        let algorithm = if body["SignatureVersion"] == "1" {
            &RSA_PKCS1_2048_8192_SHA1_FOR_LEGACY_USE_ONLY
        } else {
            &RSA_PKCS1_2048_8192_SHA256
        };
        let signed: String =
            SIGNED.iter().filter_map(|name| Some(format!("{name}\n{}\n", body[name].as_str()?))).collect();
        UnparsedPublicKey::new(algorithm, &key).verify(signed.as_bytes(), &signature).map_err(|_| Refusal::Forged)?;
        *self.key.lock().expect("nothing panics under the lock") = Some((url.to_owned(), key));
        Ok(())
    }

    /// The request names the URL, so only Amazon's own host is called.
    async fn get(&self, url: &str) -> Result<Vec<u8>, Refusal> {
        let url = web_address(url)
            .filter(|url| url.scheme() == "https" && url.authority() == self.host)
            .ok_or(Refusal::Forged)?;
        match self.api.call(self.api.request(Method::GET, &url[Position::BeforePath..])).await {
            Ok(answer) if answer.status.is_success() => Ok(answer.body),
            Ok(answer) if answer.status.is_client_error() => Err(Refusal::Forged),
            _ => Err(Refusal::Unavailable),
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn public_key(pem: &[u8]) -> Option<Vec<u8>> {
    let (_, pem) = x509_parser::pem::parse_x509_pem(pem).ok()?;
    Some(pem.parse_x509().ok()?.public_key().subject_public_key.data.to_vec())
}

fn bounces(message: &Value) -> Vec<CallbackEvent> {
    let (bounce, complaint) = (&message["bounce"], &message["complaint"]);
    let (kind, recipients) = match text(message.get("notificationType").unwrap_or(&message["eventType"])) {
        "Bounce" if bounce["bounceType"] == "Permanent" => (BounceKind::Hard, &bounce["bouncedRecipients"]),
        "Bounce" => (BounceKind::Soft, &bounce["bouncedRecipients"]),
        "Complaint" if !["not-spam", "auth-failure"].contains(&text(&complaint["complaintFeedbackType"])) => {
            (BounceKind::Complaint, &complaint["complainedRecipients"])
        }
        _ => return Vec::new(),
    };
    let read = |recipient: &Value| {
        let words = recipient["diagnosticCode"].as_str().or(bounce["bounceSubType"].as_str());
        let detail = words
            .map(|words| Phrase::new("bounce-detail").with("reply", crate::reply::Redactor::default().clean(words)));
        CallbackEvent::Bounce(Bounce {
            message_id: text(&message["mail"]["messageId"]).to_owned(),
            kind,
            address: Some(text(&recipient["emailAddress"]).to_owned()),
            original_address: None,
            detail: detail.unwrap_or_else(|| Phrase::new("bounce-without-detail")),
        })
    };
    recipients.as_array().into_iter().flatten().map(read).collect()
}
