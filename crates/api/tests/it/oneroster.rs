//! The OneRoster connector, and what every connector does with people, groups and links.

use domain::Scope;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::source::oneroster::{export, zip};
use testkit::source::{Answers, Fault, SourceServer, TOKEN};

use crate::canvas;
use crate::harness::{Belfry, with};
use crate::sources::{assert_ended, changes};

testkit::on_both_databases!(
    a_sync_changes_only_what_the_source_changed,
    a_large_removal_or_a_borrowed_id_waits_for_a_person,
    schools_go_to_their_organisations,
    a_found_teacher_is_invited_to_their_classes_and_follows_them,
);

const USERS: &str = "sourcedId,enabledUser,orgSourcedIds,role,givenName,familyName,identifier,email,sms,agentSourcedIds
p1,true,north,guardian,Pat,One,,pat@example.com,,\"s1,s2\"
t1,true,north,teacher,Tess,One,,tess@example.com,,
s0,false,north,student,Left,Already,,,,
";
const CLASSES: &str = "sourcedId,title,schoolSourcedId\na,Class A,north\nb,Class B,south\n";

/// The pupils `s1` to `s{count}`. The odd ones are in class A of the school `north`, and the others in B of `south`.
fn school(count: usize, edit: impl Fn(String) -> String) -> Vec<u8> {
    let pupil = |id: usize| {
        format!("s{id},true,{},student,User,{id},S{id},user{id}@example.com,,\n", ["south", "north"][id % 2])
    };
    let users = String::from_iter([USERS.to_owned()].into_iter().chain((1..=count).map(pupil)));
    let enrolments = String::from_iter((1..=count).map(|id| format!("e{id},{},s{id},student\n", ["b", "a"][id % 2])));
    let enrolments = format!("sourcedId,classSourcedId,userSourcedId,role\nt,a,t1,teacher\n{enrolments}");
    export(
        "bulk",
        &[("users", &edit(users)), ("classes", &edit(CLASSES.to_owned())), ("enrollments", &edit(enrolments))],
    )
}

async fn start(database: Database, settings: Value) -> Belfry {
    let belfry = Belfry::start(database).await;
    belfry.put("/connectors/records", json!({"kind": "oneroster", "settings": settings})).await.expect(201);
    belfry
}

/// Each table with its number of rows. PostgreSQL also shows a row that was written again with the same values.
async fn versions(database: &Database) -> Vec<(String, u64, Vec<String>)> {
    let mut tables = Vec::new();
    for (table, rows) in database.row_counts().await {
        let writers = format!("SELECT DISTINCT xmin::text FROM {table} ORDER BY 1");
        tables.push((
            table,
            rows,
            if database.postgres_url().is_some() { database.texts(&writers).await } else { Vec::new() },
        ));
    }
    tables
}

async fn a_sync_changes_only_what_the_source_changed(database: Database) {
    let belfry = start(database, json!({})).await;
    let first = json!({"people_added": 13, "groups_added": 2, "members_added": 12, "guardians_added": 2, "teachers_changed": 1});
    assert_eq!(changes(&belfry.upload("records/upload", school(12, |text| text)).await), first);
    assert_eq!(belfry.guardians_of("s2").await, ["p1"]);

    belfry.put("/recipients/s1", json!({"email": "corrected@example.com"})).await.ok();
    belfry.delete("/recipients/s3").await.ok();
    belfry.change_members(Method::POST, "oneroster-class-b", [99]).await;
    belfry.set_guardians(99, &["aunt"]).await;
    let edit = |text: String| {
        text.replace("User,1,", "User,Renamed,")
            .replace("e2,b", "e2,a")
            .replace("s1,s2", "s1")
            .replace("user4@example.com", "user4@")
    };
    let second = belfry.upload("records/upload", school(11, edit)).await;
    assert!(second["status"] == "done" && second["warnings"].to_string().contains("s4"), "{second}");
    let corrected = belfry.get("/recipients/s1").await.ok();
    assert_eq!(json!([corrected["name"], corrected["email"]]), json!(["User Renamed", "corrected@example.com"]));
    assert_eq!(belfry.get("/recipients/s4").await.ok()["email"], "user4@example.com");
    belfry.get("/recipients/s3").await.expect(404);
    assert_eq!(belfry.members("oneroster-class-b").await, ["99", "s10", "s4", "s6", "s8"]);
    assert_eq!([belfry.guardians_of("s2").await, belfry.guardians_of("99").await], [vec![], vec!["aunt"]]);
    assert_eq!(belfry.get("/recipients/s12").await.ok()["name"], "User 12", "a leaver is not erased");
    let before = versions(&belfry.database).await;
    assert_eq!(changes(&belfry.upload("records/upload", school(11, edit)).await), json!({}));
    let mut written = versions(&belfry.database).await;
    written.retain(|table| !before.contains(table) && !["connectors", "calls", "api_keys"].contains(&&*table.0));
    assert_eq!(Vec::from_iter(written.iter().map(|table| &table.0)), ["syncs"]);

    let delta =
        "sourcedId,status,classSourcedId,userSourcedId,role\ne4,tobedeleted,b,s4,student\nnew,active,b,s5,student\n";
    assert_eq!(
        changes(&belfry.upload("records/upload", export("delta", &[("enrollments", delta)])).await),
        json!({"members_added": 1, "members_removed": 1})
    );
}

async fn a_large_removal_or_a_borrowed_id_waits_for_a_person(database: Database) {
    let belfry = start(database, json!({"id_field": "identifier"})).await;
    belfry.put("/recipients/S1", json!({"name": "Somebody Else"})).await.ok();
    assert_ended(
        &belfry.upload("records/upload", school(12, |text| text)).await,
        "held",
        "another name or address, such as S1",
    );
    belfry.put("/recipients/S1", json!({"name": "1, User"})).await.ok();
    assert_ended(&belfry.upload("records/upload", school(12, |text| text)).await, "done", "");

    let held = belfry.upload("records/upload", school(8, |text| text)).await;
    assert_ended(&held, "held", "remove 4 of 13 people");
    belfry.after("1m").await;
    assert_eq!(belfry.open_alerts().await.len(), 1);
    let accepting = format!("records/upload?accept={}", held["accept"].as_str().unwrap());
    assert_ended(&belfry.upload(&accepting, school(2, |text| text)).await, "held", "remove 10 of 13 people");
    assert_eq!(belfry.members("oneroster-class-a").await.len(), 6);
    assert_ended(&belfry.upload(&accepting, school(8, |text| text)).await, "done", "");
    assert_eq!(belfry.members("oneroster-class-a").await.len(), 4);

    // A platform that has the same numbers gives the same people.
    let canvas = SourceServer::start(canvas::school()).await;
    belfry
        .put(
            "/connectors/source",
            json!({"kind": "canvas", "settings": with(canvas.settings(), json!({"id_field": "sis_user_id"}))}),
        )
        .await
        .ok();
    belfry.sync().await;
    assert_eq!(belfry.members("canvas-section-2").await, ["S1", "S3", "S5"]);
    assert_eq!(belfry.guardians_of("S1").await, ["p1", "canvas-10"]);
}

async fn schools_go_to_their_organisations(database: Database) {
    let belfry = Belfry::start(database).await;
    let south = belfry.organisation("south", "South").await;
    let connector = json!({"kind": "oneroster", "settings": {"organisations": {"south": "south"}}});
    let own_admin = belfry.key_of("default", Scope::Admin).await;
    own_admin.put("/connectors/records", connector.clone()).await.expect(403);
    belfry.put("/connectors/records", connector).await.ok();
    own_admin.post("/connectors/records/upload", json!({})).await.expect(403);
    belfry.upload("records/upload", school(4, |text| text)).await;
    assert_eq!(
        [belfry.members("oneroster-class-a").await, south.members("oneroster-class-b").await],
        [["s1", "s3"], ["s2", "s4"]]
    );
    assert_eq!([belfry.guardians_of("s1").await, south.guardians_of("s2").await], [["p1"], ["p1"]]);
    belfry.get("/recipients/s2").await.expect(404);
    south.get("/groups/oneroster-class-a").await.expect(404);
}

async fn a_found_teacher_is_invited_to_their_classes_and_follows_them(database: Database) {
    let belfry = start(database, json!({})).await;
    belfry.upload("records/upload", school(4, |text| text)).await;
    let (engine, caller) = belfry.command_in("default");
    let found = engine.found_teachers(&caller, None).await.unwrap().items.remove(0);
    assert_eq!((&*found.name, &found.classes[..]), ("Tess One", &["Class A".to_owned()][..]));
    engine.invite_teacher(&caller, found.id).await.unwrap();
    let held = async || {
        engine.staff(&caller).await.map(|staff| json!([staff[0].email, staff[0].roles, staff[0].groups])).unwrap()
    };
    assert_eq!(held().await, json!(["tess@example.com", ["teacher"], ["oneroster-class-a"]]));
    belfry.upload("records/upload", school(4, |text| text.replace("t,a,t1", "t,b,t1"))).await;
    assert_eq!(held().await[2], json!(["oneroster-class-b"]));
}

#[tokio::test]
async fn a_zip_gives_the_same_however_it_was_saved_or_says_what_is_wrong() {
    let belfry = start(Database::sqlite().await, json!({})).await;
    belfry.upload("records/upload", school(12, |text| text)).await;
    let saved = school(12, |text| {
        format!(
            "\u{feff}{}\r\n\r\n",
            text.replace('\n', "\r\n").replace("true", "TRUE").replace("sourcedId,", "SourcedID ,")
        )
    });
    let result = belfry.upload("records/upload", saved).await;
    assert_eq!((&result["status"], changes(&result)), (&json!("done"), json!({})));

    let manifest = ("export/Manifest.csv", &b"propertyName,value\nfile.users,bulk\n"[..]);
    for (file, words) in [
        (b"sourcedId\n".to_vec(), "cannot be read as a ZIP"),
        (zip(&[("users.csv", b"")]), "no manifest.csv"),
        (zip(&[manifest]), "no users.csv"),
        (
            zip(&[manifest, ("export/users.csv", b"sourcedId,givenName\ns1,\xc0\xee\n")]),
            "Row 2 of export/users.csv is not in UTF-8",
        ),
        (zip(&[manifest, ("users.csv", &[b'a'; 2 << 20])]), "too large when unpacked"),
        (school(12, |text| text.replace(',', ";")), "no column sourcedId"),
        (school(12, |text| text.replace("User,5", "\"User,5")), "quotation mark"),
        (school(12, |text| text.replace("e5,a,s5", "e5,a,")), "Row 7 of enrollments has no valid userSourcedId"),
    ] {
        assert_ended(&belfry.upload("records/upload", file).await, "failed", words);
    }
    let misspelt = belfry
        .upload(
            "records/upload",
            export(
                "bulk",
                &[(
                    "users",
                    &(USERS.to_owned() + &String::from_iter((1..=12).map(|id| format!("s{id},true,,studnet\n")))),
                )],
            ),
        )
        .await;
    assert!(
        changes(&misspelt)["people_removed"].is_null()
            && misspelt["warnings"][0].as_str().unwrap().contains("no role “studnet”"),
        "{misspelt}"
    );
    let empty = belfry.upload("records/upload", export("bulk", &[("users", "sourcedId\n")])).await;
    assert!(empty["warnings"][0].as_str().unwrap().contains("removes nothing"));
    assert_eq!(belfry.members("oneroster-class-a").await.len(), 6);
}

#[tokio::test]
async fn both_versions_are_read_by_rest() {
    for (path, is_new) in [("/ims/oneroster/rostering/v1p2", true), ("/ims/oneroster/v1p1", false)] {
        let named = |id: &str| json!({"sourcedId": id});
        let user = |id: &str, role: &str, agents: Value| {
            let role =
                if is_new { json!({"roles": [{"role": role, "org": named("north")}]}) } else { json!({"role": role}) };
            with(
                json!({"sourcedId": id, "status": "active", "enabledUser": "true", "givenName": id, "familyName": "One", "agents": agents}),
                role,
            )
        };
        let users = ["s1", "s2", "s3", "s4"].map(|id| user(id, "student", json!([])));
        let enrolment = |id: &str| json!({"sourcedId": id, "class": named("a"), "user": named(id), "role": "student", "endDate": (id == "s4").then_some("2027-01-10")});
        let lists = [
            ("users", users.into_iter().chain([user("p1", "parent", json!([named("s3")]))]).collect()),
            ("classes", json!([{"sourcedId": "a", "title": "Class A"}])),
            ("enrollments", json!(["s1", "s2", "s3", "s4"].map(enrolment))),
        ];
        let server =
            SourceServer::start(Answers::from_iter(lists.map(|(name, list)| (format!("{path}/{name}"), list)))).await;
        let belfry = Belfry::start(Database::sqlite().await).await;
        let settings = json!({"url": server.url(), "token_url": format!("{}/token", server.url()), "client_id": "belfry", "client_secret": TOKEN});
        belfry.put("/connectors/source", json!({"kind": "oneroster", "settings": settings})).await.ok();
        belfry.sync().await;
        assert_eq!(belfry.guardians_of("s3").await, ["p1"]);
        server.inject(|path| path.ends_with("enrollments").then_some(Fault::Empty));
        assert_ended(&belfry.try_sync(json!({})).await, "failed", "empty answer");
        assert_eq!(belfry.members("oneroster-class-a").await, ["s1", "s2", "s3"]);
    }
}

#[tokio::test]
async fn a_delta_without_roles_changes_links_and_names_what_it_cannot_apply() {
    let belfry = start(Database::sqlite().await, json!({})).await;
    belfry.upload("records/upload", school(12, |text| text)).await;
    let users = "sourcedId,status,agentSourcedIds\r\np1,active,\"s1,s3\"\r\ns4,active,p1\r\nnew,active,\r\n";
    let roles = "sourcedId,status,userSourcedId,role\nr5,tobedeleted,s5,student\n";
    let result = belfry.upload("records/upload", export("delta", &[("users", users), ("roles", roles)])).await;
    assert_eq!(changes(&result), json!({"guardians_added": 2, "guardians_removed": 1}));
    assert!(
        ["role of s5 is not applied", "new is new and has no role"]
            .iter()
            .all(|words| result["warnings"].to_string().contains(words)),
        "{result}"
    );
    for (learner, guardians) in [("s2", &[][..]), ("s3", &["p1"]), ("s4", &["p1"]), ("p1", &[])] {
        assert_eq!(belfry.guardians_of(learner).await, guardians);
    }
}
