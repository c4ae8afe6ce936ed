use domain::Role;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::browser::{Browser, PASSWORD};
use crate::harness::{Answer, Belfry, column};

testkit::on_both_databases!(
    an_invitation_works_once_and_every_change_is_audited,
    a_link_expires_and_is_replaced,
    a_wrong_invitation_is_told_why,
    roles_and_deactivation_hold_from_the_next_request,
    the_last_administrator_cannot_be_lost,
    a_new_password_ends_the_other_sessions,
    guesses_at_the_current_password_are_slowed,
);

const CHOSEN: &str = "a password of my own";

async fn invite(admin: &Browser, name: &str, role: &str) -> Value {
    admin
        .call("invite-staff", json!({"email": format!("{name}@example.com"), "assignment": {"roles": [role]}}))
        .await
        .ok()
}

async fn follow(browser: &mut Browser, link: &Value, password: &str) -> Answer {
    let (_, token) = link["url"].as_str().unwrap().split_once("?token=").unwrap();
    browser.enter("use-password-link", json!({"token": token, "password": password})).await
}

async fn statuses(admin: &Browser) -> Vec<String> {
    column(&admin.call("staff", json!({})).await.ok(), "status")
}

async fn set_roles(admin: &Browser, id: &str, role: &str) -> Answer {
    admin.call("set-staff-roles", json!({"id": id, "assignment": {"roles": [role]}})).await
}

async fn set_active(admin: &Browser, id: &str, active: bool) -> Answer {
    admin.call("set-staff-active", json!({"id": id, "active": active})).await
}

async fn an_invitation_works_once_and_every_change_is_audited(database: Database) {
    let belfry = Belfry::start(database).await;
    let (admin, mut guest) = (belfry.staff("admin", Role::Admin).await, belfry.browser());
    let before = belfry.database.audit_log().await.len();
    let link = invite(&admin, "guest", "operator").await;
    assert_eq!(statuses(&admin).await, ["active", "invited"]);
    guest.sign_in("guest", "").await.expect(401);

    assert_eq!(follow(&mut guest, &link, "short").await.refusal(422), ["/password fault-password-length"]);
    follow(&mut guest, &link, CHOSEN).await.ok();
    assert!(guest.is_signed_in().await);
    assert_eq!(statuses(&admin).await, ["active", "active"]);
    assert_eq!(follow(&mut belfry.browser(), &link, PASSWORD).await.refusal(403), ["problem-link-dead"]);

    set_roles(&admin, "2", "approver").await.ok();
    admin.call("issue-password-link", json!({"id": "2"})).await.ok();
    set_active(&admin, "2", false).await.ok();
    set_active(&admin, "2", true).await.ok();
    assert_eq!(
        belfry.database.audit_log().await[before..],
        [
            "staff:1 staff_invited 2",
            "staff:2 invitation_accepted 2",
            "staff:2 password_changed 2",
            "staff:2 staff_signed_in 2",
            "staff:1 staff_roles_changed 2 approver",
            "staff:1 password_link_issued 2",
            "staff:1 staff_deactivated 2",
            "staff:1 staff_reactivated 2",
        ]
    );
}

async fn a_link_expires_and_is_replaced(database: Database) {
    let belfry = Belfry::start(database).await;
    let (mut admin, mut guest) = (belfry.staff("admin", Role::Admin).await, belfry.browser());
    let first = invite(&admin, "guest", "support").await;
    belfry.clock.advance("7d");
    follow(&mut guest, &first, CHOSEN).await.expect(403);
    admin.sign_in("admin", PASSWORD).await.ok();
    assert_eq!(statuses(&admin).await, ["active", "invitation_expired"]);

    let issue = async || admin.call("issue-password-link", json!({"id": "2"})).await.ok();
    let (second, third) = (issue().await, issue().await);
    follow(&mut guest, &second, CHOSEN).await.expect(403);
    follow(&mut guest, &third, CHOSEN).await.ok();

    let reset = issue().await;
    belfry.clock.advance("24h");
    follow(&mut guest, &reset, PASSWORD).await.expect(403);
    guest.sign_in("guest", CHOSEN).await.ok();
}

async fn a_wrong_invitation_is_told_why(database: Database) {
    let belfry = Belfry::start(database).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let wrong = admin.call("invite-staff", json!({"email": "nobody", "assignment": {}})).await;
    assert_eq!(wrong.refusal(422), ["/roles fault-choose-one", "/email fault-email"]);
    let again =
        admin.call("invite-staff", json!({"email": " Admin@Example.com", "assignment": {"roles": ["support"]}})).await;
    assert_eq!(again.refusal(422), ["/email fault-staff-here"]);
    assert_eq!(statuses(&admin).await, ["active"]);
}

async fn roles_and_deactivation_hold_from_the_next_request(database: Database) {
    let belfry = Belfry::start(database).await;
    let (admin, mut other) = (belfry.staff("admin", Role::Admin).await, belfry.staff("other", Role::Admin).await);
    other.call("keys", json!({})).await.ok();
    set_roles(&admin, "2", "support").await.ok();
    assert_eq!(other.call("keys", json!({})).await.refusal(403), ["problem-role"]);

    let link = admin.call("issue-password-link", json!({"id": "2"})).await.ok();
    set_active(&admin, "2", false).await.ok();
    assert!(!other.is_signed_in().await);
    belfry.browser().sign_in("other", PASSWORD).await.expect(401);
    admin.call("issue-password-link", json!({"id": "2"})).await.expect(409);

    set_active(&admin, "2", true).await.ok();
    assert!(!other.is_signed_in().await, "the old session stays ended");
    follow(&mut other, &link, CHOSEN).await.expect(403);
    other.sign_in("other", PASSWORD).await.ok();
}

async fn the_last_administrator_cannot_be_lost(database: Database) {
    let belfry = Belfry::start(database).await;
    let first = belfry.staff("first", Role::Admin).await;
    invite(&first, "never-came", "admin").await;
    assert_eq!(set_roles(&first, "1", "support").await.refusal(409), ["problem-last-admin"]);
    assert_eq!(set_active(&first, "1", false).await.refusal(409), ["problem-last-admin"]);
    assert!(first.is_signed_in().await);

    let second = belfry.staff("second", Role::Admin).await;
    let stepping_down = tokio::join!(set_roles(&first, "1", "support"), set_active(&second, "3", false));
    let mut answers = [stepping_down.0.status, stepping_down.1.status];
    answers.sort_unstable();
    assert_eq!(answers, [200, 409]);
}

async fn a_new_password_ends_the_other_sessions(database: Database) {
    let belfry = Belfry::start(database).await;
    let (here, mut elsewhere) = (belfry.staff("admin", Role::Admin).await, belfry.browser());
    elsewhere.sign_in("admin", PASSWORD).await.ok();
    here.call("change-password", json!({"current": PASSWORD, "password": CHOSEN})).await.ok();
    assert_eq!((here.is_signed_in().await, elsewhere.is_signed_in().await), (true, false));
    elsewhere.sign_in("admin", PASSWORD).await.expect(401);

    let link = here.call("issue-password-link", json!({"id": "1"})).await.ok();
    follow(&mut elsewhere, &link, "a third password").await.ok();
    assert_eq!((here.is_signed_in().await, elsewhere.is_signed_in().await), (false, true));
}

async fn guesses_at_the_current_password_are_slowed(database: Database) {
    let belfry = Belfry::start(database).await;
    let browser = belfry.staff("support", Role::Support).await;
    let change = |current: &str| browser.call("change-password", json!({"current": current, "password": CHOSEN}));
    for _ in 0..5 {
        assert_eq!(change("a guess").await.refusal(422), ["/current fault-password-wrong"]);
    }
    change(PASSWORD).await.expect(429);
    belfry.clock.advance("15m");
    change(PASSWORD).await.ok();
}
