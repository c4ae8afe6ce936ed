//! Staff accounts across organisations: invitations, a forgotten password, and the second factor.

use domain::Role;
use engine::{ProviderClaims, ProviderRole};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::Mail;

use crate::browser::{Browser, PASSWORD};
use crate::harness::{Answer, Belfry, answer, column};

testkit::on_both_databases!(
    an_invitation_is_mailed_and_never_sets_the_password_of_an_account_in_use,
    a_forgotten_password_is_reset_only_through_the_installs_provider,
    a_required_second_factor_comes_first_and_each_code_works_once,
    an_administrator_signs_a_member_out_everywhere,
    an_account_that_passes_to_another_person_shuts_out_the_first,
    the_identity_provider_gives_roles_in_organisations,
    a_session_ends_when_it_is_idle_or_its_owner_ends_it,
);

const CHOSEN: &str = "a password of my own";

fn token_in(mail: &Mail) -> String {
    mail.text().split_once("?token=").unwrap().1.split_whitespace().next().unwrap().to_owned()
}

async fn call_in(browser: &Browser, organisation: &str, function: &str) -> Answer {
    let request = browser.request(Method::POST, &format!("/console/api/{function}"));
    answer(request.header("Belfry-Organisation", organisation).json(&json!({}))).await
}

async fn an_invitation_is_mailed_and_never_sets_the_password_of_an_account_in_use(database: Database) {
    let belfry = Belfry::start(database).await;
    let (admin, mail) =
        (belfry.staff("admin", Role::Admin).await, belfry.mail_server("main", json!({"shared": true})).await);
    belfry.organisation("north", "North").await;
    let (mut li, head) =
        (belfry.staff_of("default", "li", Role::Admin).await, belfry.staff_of("north", "head", Role::Admin).await);
    let invite =
        |assignment: Value| head.call("invite-staff", json!({"email": "li@example.com", "assignment": assignment}));
    invite(json!({"roles": ["admin"], "whole_install": true})).await.expect(403);
    assert_eq!(invite(json!({"roles": ["support"]})).await.ok()["mailed"], true);
    let token = token_in(&mail.received()[0]);
    assert_eq!(mail.received()[0].subject(), "North has invited you to Belfry");
    call_in(&li, "north", "viewer").await.expect(404);

    belfry.browser().enter("use-password-link", json!({"token": token, "password": CHOSEN})).await.expect(401);
    head.call("accept-invitation", json!({"token": token})).await.expect(403);
    li.enter("use-password-link", json!({"token": token, "password": PASSWORD})).await.ok();
    assert_eq!(call_in(&li, "north", "viewer").await.ok()["roles"], json!(["support"]));
    assert_eq!([call_in(&li, "north", "keys").await.status, call_in(&li, "default", "keys").await.status], [403, 200]);

    for function in ["issue-password-link", "reset-second-factor"] {
        assert_eq!(head.call(function, json!({"id": "2"})).await.refusal(403), ["problem-reset-elsewhere"]);
        li.call(function, json!({"id": "1"})).await.expect(403);
    }
    head.call("set-staff-active", json!({"id": "2", "active": false})).await.ok();
    assert_eq!(
        [call_in(&li, "north", "viewer").await.status, call_in(&li, "default", "keys").await.status],
        [404, 200]
    );
    admin.call("issue-password-link", json!({"id": "2"})).await.ok();
    assert_eq!(belfry.database.count("tasks").await, 0);
}

async fn a_forgotten_password_is_reset_only_through_the_installs_provider(database: Database) {
    let belfry = Belfry::start(database).await;
    let own = belfry.organisation("north", "North").await.mail_server("own", json!({})).await;
    let (old, mut browser) = (belfry.staff_of("north", "li", Role::Office).await, belfry.browser());
    let stranger = belfry.browser();
    let forgot = |name: &str| stranger.call("forgot-password", json!({"email": format!("{name}@example.com")}));
    assert_eq!(forgot("li").await.refusal(409), ["problem-cannot-mail-reset"]);

    let mail = belfry.mail_server("main", json!({})).await;
    assert_eq!(forgot("nobody").await.ok(), forgot("li").await.ok());
    mail.wait_for(1).await;
    let form = json!({"token": token_in(&mail.received()[0]), "password": CHOSEN});
    browser.enter("use-password-link", form.clone()).await.ok();
    assert_eq!((browser.is_signed_in().await, old.is_signed_in().await), (true, false));
    browser.enter("use-password-link", form).await.expect(403);

    forgot("li").await.ok();
    mail.wait_for(2).await;
    for status in [200, 200, 429] {
        forgot("nobody").await.expect(status);
    }
    belfry.clock.advance("1h");
    stranger.call("link-holder", json!({"token": token_in(&mail.received()[1])})).await.expect(403);
    assert_eq!((mail.count(), own.count(), belfry.database.count("tasks").await), (2, 0, 0));
}

async fn a_required_second_factor_comes_first_and_each_code_works_once(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.organisation("north", "North").await;
    let (head, other) =
        (belfry.staff_of("north", "head", Role::Admin).await, belfry.staff("other", Role::Support).await);
    let mut choices = head.call("settings", json!({})).await.ok()["in_force"].take();
    choices["requires_second_factor"] = true.into();
    head.call("save-settings", json!({"choices": choices})).await.ok();
    assert_eq!(head.call("keys", json!({})).await.refusal(403), ["problem-second-factor-first"]);
    assert!(other.is_signed_in().await);

    let begin = |current: &str| head.call("begin-second-factor", json!({"current": current}));
    assert_eq!(begin("a guess").await.refusal(422), ["/current fault-password-wrong"]);
    let begun = begin(PASSWORD).await.ok()[0].take();
    let app = totp_rs::Totp::from_url(begun["url"].as_str().unwrap()).unwrap();
    let code = || app.generate(belfry.clock.now().millis() as u64 / 1_000).to_string();
    let add = |code: String| head.call("add-second-factor", json!({"token": begun["token"], "code": code}));
    assert_eq!(add("none".into()).await.refusal(422), ["/code fault-code-wrong"]);
    let recovery = add(code()).await.ok();
    head.call("keys", json!({})).await.ok();

    let sign_in = async |code: &str| {
        belfry
            .browser()
            .enter("sign-in", json!({"email": "head@example.com", "password": PASSWORD, "code": code}))
            .await
    };
    assert_eq!(sign_in("").await.refusal(422), ["/code fault-code-needed"]);
    assert_eq!(sign_in(&code()).await.refusal(422), ["/code fault-code-used"]);
    belfry.clock.advance("30s");
    sign_in(&format!("{} {}", &code()[..3], &code()[3..])).await.ok();
    let spare = recovery[0].as_str().unwrap();
    sign_in(&spare.to_uppercase()).await.ok();
    assert_eq!(sign_in(spare).await.refusal(422), ["/code fault-code-wrong"]);

    let link = head.call("issue-password-link", json!({"id": "1"})).await.ok();
    let form = json!({"token": link["url"].as_str().unwrap().split_once("?token=").unwrap().1, "password": CHOSEN});
    assert_eq!(belfry.browser().enter("use-password-link", form).await.refusal(422), ["/code fault-code-needed"]);
    let remove = |code: &str| head.call("remove-second-factor", json!({"code": code}));
    for _ in 1..20 {
        remove("none").await.expect(422);
    }
    remove(recovery[1].as_str().unwrap()).await.expect(429);
}

async fn the_identity_provider_gives_roles_in_organisations(database: Database) {
    let belfry = Belfry::start(database).await;
    for key in ["north", "south"] {
        belfry.organisation(key, key).await;
    }
    let sign_in = async |roles: &[(&str, Role)]| {
        let roles = roles.iter().map(|&(key, role)| ProviderRole { organisation: Some(key.into()), role }).collect();
        let (issuer, subject, email) = ("https://id.example.com".into(), "li".into(), Some("li@example.com".into()));
        let claims = ProviderClaims { issuer, subject, email, email_verified: true, roles: Some(roles) };
        let owner = belfry.engine.sign_in_with_provider(&claims).await.unwrap().unwrap();
        belfry.engine.save_session("session", &owner, domain::Time::NEVER).await.unwrap();
        let caller = belfry.engine.authenticate(engine::Credential::Session("session"), None, None).await.unwrap();
        let own = belfry.engine.own_organisations(&caller, Default::default()).await.unwrap();
        column(&json!(own.items), "key")
    };
    assert_eq!(
        sign_in(&[("north", Role::Admin), ("south", Role::Office), ("none", Role::Admin)]).await,
        ["north", "south"]
    );
    assert_eq!(sign_in(&[("default", Role::Admin)]).await, ["default"]);
}

async fn a_session_ends_when_it_is_idle_or_its_owner_ends_it(database: Database) {
    let belfry = Belfry::start(database).await;
    let (office, mut home, mut phone) = (belfry.staff("li", Role::Office).await, belfry.browser(), belfry.browser());
    for browser in [&mut home, &mut phone] {
        browser.sign_in("li", PASSWORD).await.ok();
        assert!(browser.is_signed_in().await);
    }
    for _ in 0..2 {
        belfry.clock.advance("2d");
        assert!(office.is_signed_in().await && phone.is_signed_in().await);
    }
    assert!(!home.is_signed_in().await);
    assert_eq!(office.call("other-sessions", json!({})).await.ok(), json!([belfry.clock.now()]));
    office.call("end-other-sessions", json!({})).await.ok();
    assert!(office.is_signed_in().await && !phone.is_signed_in().await);

    for password in ["QwertyUiop", "1234567890", "Belfry-2027!"] {
        let refusal = office.call("change-password", json!({"current": PASSWORD, "password": password})).await;
        assert!(refusal.expect(422).to_string().contains("fault-password-common"), "{password}");
    }
}

async fn an_administrator_signs_a_member_out_everywhere(database: Database) {
    let belfry = Belfry::start(database).await;
    let (admin, mut member) = (belfry.staff("admin", Role::Admin).await, belfry.staff("member", Role::Support).await);
    admin.call("end-sessions-of", json!({"id": "2"})).await.ok();
    assert!(admin.is_signed_in().await && !member.is_signed_in().await);
    member.sign_in("member", PASSWORD).await.ok();
}

async fn an_account_that_passes_to_another_person_shuts_out_the_first(database: Database) {
    let belfry = Belfry::start(database).await;
    let sign_in = async |subject: &str, email_verified, role| {
        let (issuer, email) = ("https://id.example.com".into(), Some("head@example.com".into()));
        let roles = Some(vec![ProviderRole { organisation: None, role }]);
        let claims = ProviderClaims { issuer, subject: subject.into(), email, email_verified, roles };
        let owner = belfry.engine.sign_in_with_provider(&claims).await.unwrap().ok()?;
        belfry.engine.save_session(subject, &owner, domain::Time::NEVER).await.ok()
    };
    let is_open =
        async |session| belfry.engine.authenticate(engine::Credential::Session(session), None, None).await.is_ok();
    sign_in("first", false, Role::Teacher).await.unwrap();
    belfry
        .engine
        .set_staff_password(&belfry.engine.command_line(), "head@example.com", &PASSWORD.to_owned().into())
        .await
        .unwrap();
    sign_in("first", false, Role::Teacher).await.unwrap();
    assert!(is_open("first").await);

    sign_in("second", true, Role::Admin).await.unwrap();
    assert!(is_open("second").await && !is_open("first").await);
    assert!(sign_in("first", false, Role::Teacher).await.is_none());
    belfry.browser().sign_in("head", PASSWORD).await.expect(401);
}
