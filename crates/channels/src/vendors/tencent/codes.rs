use domain::provider::{Outcome, Scope};
use domain::{Period, Time};

use crate::china;

pub(super) fn classify(code: &str) -> Option<Outcome> {
    Some(match code.split_once('.').unwrap_or((code, "")) {
        // The clock is wrong.
        ("InternalError", "RequestTimeException") => Outcome::ProviderMisconfigured,
        ("InternalError", _) => Outcome::Unknown,
        ("RequestLimitExceeded", _) | ("LimitExceeded", "GlobalSmsSendingRateLimit") => Outcome::Throttled,
        (
            "LimitExceeded",
            "PhoneNumberThirtySecondLimit"
            | "PhoneNumberOneHourLimit"
            | "PhoneNumberDailyLimit"
            | "PhoneNumberSameContentDailyLimit"
            | "DeliveryFrequencyLimit",
        )
        | ("FailedOperation", "MarketingSendTimeConstraint") => Outcome::RecipientThrottled,
        (
            "LimitExceeded",
            "AppDailyLimit"
            | "DailyLimit"
            | "AppMainlandChinaDailyLimit"
            | "AppGlobalDailyLimit"
            | "AppCountryOrRegionDailyLimit",
        ) => Outcome::QuotaSpent,
        ("InvalidParameterValue", "IncorrectPhoneNumber")
        | ("FailedOperation", "PhoneNumberParseFail" | "PhoneNumberInBlacklist")
        | ("LimitExceeded", "AppCountryOrRegionInBlacklist")
        | (
            "UnsupportedOperation",
            "UnsupportedRegion" | "ChineseMainlandTemplateToGlobalPhone" | "GlobalTemplateToChineseMainlandPhone",
        ) => Outcome::Unreachable,
        (
            "FailedOperation",
            "ContainSensitiveWord" | "TemplateParamSetNotMatchApprovedTemplate" | "JsonParseFail" | "FailResolvePacket",
        )
        | (
            "InvalidParameterValue",
            "ContentLengthLimit"
            | "TemplateParameterLengthLimit"
            | "TemplateParameterFormatError"
            | "ProhibitedUseUrlInTemplateParameter",
        )
        | ("LimitExceeded", "PhoneNumberCountLimit")
        | ("UnsupportedOperation", "ContainDomesticAndInternationalPhoneNumber")
        | ("MissingParameter", "EmptyPhoneNumberSet") => Outcome::ContentRefused,
        ("FailedOperation", "TemplateIncorrectOrUnapproved" | "TemplateUnapprovedOrNotExist")
        | ("InvalidParameterValue", "UnsupportedTemplateVariable") => Outcome::TemplateMisconfigured,
        ("FailedOperation", "InsufficientBalanceInSmsPackage" | "SignatureIncorrectOrUnapproved")
        | ("InvalidParameterValue", "SdkAppIdNotExist")
        | ("UnauthorizedOperation" | "AuthFailure", _) => Outcome::ProviderMisconfigured,
        _ => return None,
    })
}

/// Of the daily limits, only `AppDailyLimit` covers both mainland and international messages.
pub(super) fn scope(code: &str) -> Option<Scope> {
    let is_about_a_country = matches!(
        code.split_once('.')?.1,
        "DailyLimit"
            | "AppMainlandChinaDailyLimit"
            | "AppGlobalDailyLimit"
            | "AppCountryOrRegionDailyLimit"
            | "AppCountryOrRegionInBlacklist"
            | "UnsupportedRegion"
            | "ChineseMainlandTemplateToGlobalPhone"
            | "GlobalTemplateToChineseMainlandPhone"
    );
    is_about_a_country.then_some(Scope::Country)
}

pub(super) fn wait(code: &str, now: Time) -> Option<Period> {
    match code {
        "LimitExceeded.PhoneNumberThirtySecondLimit" => Some(Period::seconds(30)),
        "LimitExceeded.PhoneNumberOneHourLimit" => Some(Period::hours(1)),
        "FailedOperation.MarketingSendTimeConstraint" => Some(china::until_hour(8, now)),
        _ => None,
    }
}
