use domain::Period;
use domain::provider::Outcome;

pub(super) fn rejects_the_token(code: i64) -> bool {
    matches!(code, 40001 | 40014 | 42001)
}

pub(super) fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        -1 => Outcome::Temporary,
        // Errors in the credentials, the IP allow-list, or the account's status.
        40002 | 40013 | 40125 | 40243 | 41001 | 41002 | 41004 => Outcome::ProviderMisconfigured,
        40164 | 89503 | 89506 | 89507 => Outcome::ProviderMisconfigured,
        48001 | 48004 | 50002 => Outcome::ProviderMisconfigured,
        // Errors in the template's id or status, or the Mini Program's page.
        40036 | 40037 | 43116 | 40165 | 41030 => Outcome::TemplateMisconfigured,
        43004 => Outcome::NotFollowing,
        // The openid belongs to another account, or the user blocks messages or is blacklisted.
        40003 | 43101 | 48002 | 43019 => Outcome::Unreachable,
        // A bad keyword value, a malformed request, or a rejection by content moderation.
        47003 | 47001 | 44002 | 43002 | 40039 | 40249 | 40250 | 40252 => Outcome::ContentRefused,
        45011 => Outcome::Throttled,
        43117 | 40258 => Outcome::RecipientThrottled,
        45009 | 40251 => Outcome::QuotaSpent,
        _ => return None,
    })
}

/// Errors from the token endpoint are never about a message. There, 40001 means a wrong secret.
pub(super) fn classify_for_token(code: i64) -> Outcome {
    match classify(code) {
        Some(temporary @ (Outcome::Temporary | Outcome::Throttled | Outcome::QuotaSpent)) => temporary,
        _ => Outcome::ProviderMisconfigured,
    }
}

pub(super) fn wait(code: i64) -> Option<Period> {
    (code == 45011).then_some(Period::minutes(1))
}
