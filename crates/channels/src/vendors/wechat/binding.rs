//! Gets a learner's openid: from a QR code that they scan, or by OAuth inside WeChat's browser.

use domain::{Period, Phrase, Time};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use url::form_urlencoded;

use super::{Verdict, Wechat, WechatTemplate, codes};
use crate::Reply;

/// The learner's own browser goes here, so `base_url` does not apply.
const AUTHORIZE: &str = "https://open.weixin.qq.com/connect/oauth2/authorize";

#[derive(Clone, Copy)]
pub struct WechatBinder<'a>(pub(super) &'a Wechat);

#[derive(Deserialize)]
struct Code {
    url: String,
}

#[derive(Deserialize)]
struct Authorized {
    openid: String,
    #[serde(default)]
    is_snapshotuser: u8,
}

#[derive(Deserialize)]
struct User {
    subscribe: u8,
}

impl WechatBinder<'_> {
    pub async fn templates(self, now: Time) -> Result<Vec<WechatTemplate>, Phrase> {
        self.0.templates(now).await.map_err(Reply::into_error)
    }

    /// Returns the URL to put in the QR code. A scan reports `scene` to the account's callback URL.
    pub async fn qr_code(self, scene: &str, life: Period, now: Time) -> Result<String, Phrase> {
        let body = json!({
            "action_name": "QR_STR_SCENE",
            "expire_seconds": life.duration().as_secs(),
            "action_info": {"scene": {"scene_str": scene}},
        });
        let answer = self.0.call(|| self.0.post("/cgi-bin/qrcode/create", &body), "", now).await;
        answer.and_then(|answer| answer.json::<Code>()).map(|code| code.url).map_err(Reply::into_error)
    }

    /// WeChat requires the parameters in this order. `state` must be letters and digits.
    pub fn authorize_url(self, back: &str, state: &str) -> String {
        let pairs = [
            ("appid", self.0.app_id.as_str()),
            ("redirect_uri", back),
            ("response_type", "code"),
            ("scope", "snsapi_base"),
            ("state", state),
        ];
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        format!("{AUTHORIZE}?{query}#wechat_redirect")
    }

    /// Exchanges an OAuth code for an openid. Returns `None` for the virtual user of WeChat's page preview.
    pub async fn openid(self, code: &str) -> Result<Option<String>, Phrase> {
        let Wechat { api, app_id, app_secret, .. } = self.0;
        let pairs = [
            ("appid", app_id.as_str()),
            ("secret", app_secret.expose()),
            ("code", code),
            ("grant_type", "authorization_code"),
        ];
        let asked = async {
            let answer = api.call(api.request(Method::GET, "/sns/oauth2/access_token").query(&pairs)).await?;
            match answer.json()? {
                Verdict { errcode: 0, .. } => answer.json::<Authorized>(),
                Verdict { errcode, errmsg } => {
                    Err(api.redactor.refusal(codes::classify_for_token(errcode), errcode, &errmsg))
                }
            }
        };
        let Authorized { openid, is_snapshotuser } = asked.await.map_err(Reply::into_error)?;
        Ok((is_snapshotuser == 0).then_some(openid))
    }

    pub async fn follows(self, openid: &str, now: Time) -> Result<bool, Phrase> {
        let request = || self.0.api.request(Method::GET, "/cgi-bin/user/info").query(&[("openid", openid)]);
        let answer = self.0.call(request, openid, now).await;
        answer.and_then(|answer| answer.json::<User>()).map(|user| user.subscribe == 1).map_err(Reply::into_error)
    }
}
