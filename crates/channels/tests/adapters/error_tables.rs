use channels::{Networks, Robot};
use domain::provider::Outcome::*;
use domain::provider::{AlertTargetKind, Outcome};
use testkit::aliyun::AliyunServer;
use testkit::robot::RobotServer;
use testkit::stand_in::StandIn;
use testkit::tencent::TencentServer;
use testkit::twilio::TwilioServer;
use testkit::wechat::WechatServer;

use crate::harness::*;

/// A word that ends in a dot is a prefix of the codes after it.
fn codes(row: &str) -> Vec<String> {
    let mut prefix = "";
    let mut codes = Vec::new();
    for word in row.split_whitespace() {
        if word.ends_with('.') { prefix = word } else { codes.push(format!("{prefix}{word}")) }
    }
    codes
}

async fn holds<V>(server: &StandIn<V>, send: impl AsyncFn() -> channels::Reply, table: &[(Outcome, &str)]) {
    for (outcome, row) in table {
        for code in codes(row) {
            server.fail_with(&code);
            let reply = send().await;
            let said = error(&reply);
            assert_eq!(reply.outcome, *outcome, "{code}");
            assert!(said.contains(&format!(": {code} ")), "{said}");
            assert!(!said.contains("13800001234") && !said.contains(OPENID), "{said}");
        }
    }
    server.clear_failures();
    server.throttle();
    assert_eq!((send().await.outcome, server.count()), (Throttled, 0));
}

#[tokio::test]
async fn wechat() {
    let server = WechatServer::start().await;
    let wechat = adapter("wechat", server.settings());
    let table = [
        (Temporary, "-1 40001 40014 42001 99999"),
        (ProviderMisconfigured, "40125 40002 40013 41001 41002 41004 40164 40243 89503 89506 89507 48001 48004 50002"),
        (TemplateMisconfigured, "40036 40037 43116 40165 41030"),
        (NotFollowing, "43004"),
        (Unreachable, "40003 43101 48002 43019"),
        (ContentRefused, "47003 47001 44002 43002 40039 40249 40250 40252"),
        (Throttled, "45011"),
        (RecipientThrottled, "43117 40258"),
        (QuotaSpent, "45009 40251"),
    ];
    holds(&server, async || send(&wechat).await, &table).await;
}

#[tokio::test]
async fn aliyun() {
    let server = AliyunServer::start().await;
    let aliyun = adapter("aliyun_sms", server.settings());
    let table = [
        (Temporary, "isp.SYSTEM_ERROR SignatureNonceUsed isv.NEVER_SEEN"),
        (Throttled, "Throttling Throttling.User"),
        (RecipientThrottled, "isv.BUSINESS_LIMIT_CONTROL"),
        (QuotaSpent, "isv. DAY_LIMIT_CONTROL MONTH_LIMIT_CONTROL"),
        (Unreachable, "isv. MOBILE_NUMBER_ILLEGAL DOMESTIC_NUMBER_NOT_SUPPORTED"),
        (
            ContentRefused,
            "isv. SMS_CONTENT_ILLEGAL TEMPLATE_MISSING_PARAMETERS TEMPLATE_PARAMS_ILLEGAL
             INVALID_JSON_PARAM INVALID_PARAMETERS PARAM_LENGTH_LIMIT PARAM_NOT_SUPPORT_URL
             MOBILE_COUNT_OVER_LIMIT BLACK_KEY_CONTROL_LIMIT",
        ),
        (TemplateMisconfigured, "isv. SMS_TEMPLATE_ILLEGAL SMS_SIGNATURE_SCENE_ILLEGAL"),
        (
            ProviderMisconfigured,
            "SignatureDoesNotMatch InvalidTimeStamp.Expired InvalidAccessKeyId.NotFound
             isp.RAM_PERMISSION_DENY
             isv. OUT_OF_SERVICE AMOUNT_NOT_ENOUGH SMS_SIGNATURE_ILLEGAL SMS_SIGN_ILLEGAL
             SIGN_STATE_ILLEGAL EXTEND_CODE_ERROR ACCOUNT_NOT_EXISTS ACCOUNT_ABNORMAL
             PRODUCT_UN_SUBSCRIPT PRODUCT_UNSUBSCRIBE DENY_IP_RANGE",
        ),
    ];
    holds(&server, async || send(&aliyun).await, &table).await;
}

#[tokio::test]
async fn tencent() {
    let server = TencentServer::start().await;
    let tencent = adapter("tencent_sms", server.settings());
    let table = [
        (Temporary, "FailedOperation.NeverSeen"),
        (Unknown, "InternalError. Timeout SendAndRecvFail ParseBackendResponseFail UnknownError OtherError"),
        (
            Throttled,
            "RequestLimitExceeded RequestLimitExceeded.UinLimitExceeded
             LimitExceeded.GlobalSmsSendingRateLimit",
        ),
        (
            RecipientThrottled,
            "FailedOperation.MarketingSendTimeConstraint
             LimitExceeded. PhoneNumberThirtySecondLimit PhoneNumberOneHourLimit
             PhoneNumberDailyLimit PhoneNumberSameContentDailyLimit DeliveryFrequencyLimit",
        ),
        (
            QuotaSpent,
            "LimitExceeded. AppDailyLimit DailyLimit AppMainlandChinaDailyLimit
             AppGlobalDailyLimit AppCountryOrRegionDailyLimit",
        ),
        (
            Unreachable,
            "InvalidParameterValue.IncorrectPhoneNumber LimitExceeded.AppCountryOrRegionInBlacklist
             FailedOperation. PhoneNumberParseFail PhoneNumberInBlacklist
             UnsupportedOperation. UnsupportedRegion ChineseMainlandTemplateToGlobalPhone
             GlobalTemplateToChineseMainlandPhone",
        ),
        (
            ContentRefused,
            "LimitExceeded.PhoneNumberCountLimit MissingParameter.EmptyPhoneNumberSet
             UnsupportedOperation.ContainDomesticAndInternationalPhoneNumber
             FailedOperation. ContainSensitiveWord TemplateParamSetNotMatchApprovedTemplate
             JsonParseFail FailResolvePacket
             InvalidParameterValue. ContentLengthLimit TemplateParameterLengthLimit
             TemplateParameterFormatError ProhibitedUseUrlInTemplateParameter",
        ),
        (
            TemplateMisconfigured,
            "InvalidParameterValue.UnsupportedTemplateVariable
             FailedOperation. TemplateIncorrectOrUnapproved TemplateUnapprovedOrNotExist",
        ),
        (
            ProviderMisconfigured,
            "InvalidParameterValue.SdkAppIdNotExist InternalError.RequestTimeException
             FailedOperation. InsufficientBalanceInSmsPackage SignatureIncorrectOrUnapproved
             UnauthorizedOperation. ServiceSuspendDueToArrears RequestIpNotInWhitelist
             RequestPermissionDeny SdkAppIdIsDisabled SmsSdkAppIdVerifyFail
             AuthFailure. SignatureFailure SignatureExpire SecretIdNotFound",
        ),
    ];
    holds(&server, async || send(&tencent).await, &table).await;

    // It is half past one at night in China.
    server.fail_with("FailedOperation.MarketingSendTimeConstraint");
    assert_eq!(send(&tencent).await.retry_after.unwrap().to_string(), "390m");
}

#[tokio::test]
async fn twilio() {
    let server = TwilioServer::start().await;
    let twilio = adapter("twilio", server.settings());
    let table = [
        (Temporary, "99999"),
        (Throttled, "20429"),
        (QuotaSpent, "63038"),
        (ProviderMisconfigured, "20003 21606 21608 21408"),
        (Unreachable, "21211 21610 21612 21614"),
        (ContentRefused, "21602 21617"),
    ];
    holds(&server, async || send(&twilio).await, &table).await;
}

#[tokio::test]
async fn robots() {
    for (kind, [temporary, throttled, misconfigured, content]) in [
        (
            AlertTargetKind::Dingtalk,
            [
                "-1",
                "410100 130101",
                "310000 400101 300005 400102 400106 400013",
                "460101 101002 430101 430102 430103 430104 400105 40035 43004",
            ],
        ),
        (AlertTargetKind::Feishu, ["99999", "11232", "19001 19021 19022 19024", "9499"]),
        (AlertTargetKind::Wecom, ["99999", "45009 45033", "93000", "40058"]),
        (AlertTargetKind::Slack, ["409", "429", "403 404 410", "400"]),
    ] {
        let server = RobotServer::start(kind).await;
        let robot = Robot::new(kind, &server.url(), server.secret().map(Into::into).as_ref(), &Networks::ANY).unwrap();
        let table = [
            (Temporary, temporary),
            (Throttled, throttled),
            (ProviderMisconfigured, misconfigured),
            (ContentRefused, content),
        ];
        holds(&server, async || robot.send("Alert", "Text", None, NOW).await, &table).await;
    }
}

#[tokio::test]
async fn feishus_bad_request_may_be_a_rate_limit() {
    let server = RobotServer::start(AlertTargetKind::Feishu).await;
    let robot =
        Robot::new(AlertTargetKind::Feishu, &server.url(), server.secret().map(Into::into).as_ref(), &Networks::ANY)
            .unwrap();
    server.answer_with(200, r#"{"code": 9499, "msg": "too many request"}"#);
    assert_eq!(robot.send("Alert", "Text", None, NOW).await.outcome, Throttled);
}
