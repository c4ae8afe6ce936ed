use domain::provider::{Outcome, Scope};

pub(super) fn classify(code: &str) -> Option<Outcome> {
    Some(match code {
        "isp.SYSTEM_ERROR" | "SignatureNonceUsed" => Outcome::Temporary,
        _ if code.starts_with("Throttling") => Outcome::Throttled,
        "isv.BUSINESS_LIMIT_CONTROL" => Outcome::RecipientThrottled,
        "isv.DAY_LIMIT_CONTROL" | "isv.MONTH_LIMIT_CONTROL" => Outcome::QuotaSpent,
        "isv.MOBILE_NUMBER_ILLEGAL" | "isv.DOMESTIC_NUMBER_NOT_SUPPORTED" => Outcome::Unreachable,
        "isv.SMS_CONTENT_ILLEGAL"
        | "isv.TEMPLATE_MISSING_PARAMETERS"
        | "isv.TEMPLATE_PARAMS_ILLEGAL"
        | "isv.INVALID_JSON_PARAM"
        | "isv.INVALID_PARAMETERS"
        | "isv.PARAM_LENGTH_LIMIT"
        | "isv.PARAM_NOT_SUPPORT_URL"
        | "isv.MOBILE_COUNT_OVER_LIMIT"
        | "isv.BLACK_KEY_CONTROL_LIMIT" => Outcome::ContentRefused,
        // The second code means that the SMS signature is wrong for this template type. Other templates still work.
        "isv.SMS_TEMPLATE_ILLEGAL" | "isv.SMS_SIGNATURE_SCENE_ILLEGAL" => Outcome::TemplateMisconfigured,
        "isv.OUT_OF_SERVICE"
        | "isv.AMOUNT_NOT_ENOUGH"
        | "isv.SMS_SIGNATURE_ILLEGAL"
        | "isv.SMS_SIGN_ILLEGAL"
        | "isv.SIGN_STATE_ILLEGAL"
        | "isv.EXTEND_CODE_ERROR"
        | "isp.RAM_PERMISSION_DENY"
        | "isv.ACCOUNT_NOT_EXISTS"
        | "isv.ACCOUNT_ABNORMAL"
        | "isv.PRODUCT_UN_SUBSCRIPT"
        | "isv.PRODUCT_UNSUBSCRIBE"
        | "isv.DENY_IP_RANGE"
        | "SignatureDoesNotMatch"
        | "InvalidTimeStamp.Expired"
        | "InvalidAccessKeyId.NotFound" => Outcome::ProviderMisconfigured,
        _ => return None,
    })
}

pub(super) fn scope(code: &str) -> Option<Scope> {
    // The template is for international messages.
    (code == "isv.DOMESTIC_NUMBER_NOT_SUPPORTED").then_some(Scope::Country)
}
