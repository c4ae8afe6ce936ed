//! Rosters with classes and guardians.

use domain::Role;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, Client, column};

testkit::on_both_databases!(
    one_import_makes_the_groups_and_links_and_finds_one_parent_of_siblings,
    members_are_replaced_after_a_preview_of_who_leaves,
    no_import_restores_a_guardian_whom_staff_removed,
);

/// The office has filled in one number for two families, and two mothers have one name.
const SCHOOL: &str = "\
Student ID,Name,Class,Parent 1 Name,Parent 1 Email,Parent 1 Phone,Parent 2 Name,Parent 2 Email,Parent 2 Phone
1,Ann Li,7A,Mei Li,mei@example.com,07400 123401,Jun Li,,07400 123402
2,Bob Li,7B,Jun Li,,+447400123402,mei  li,mei@example.com,
3,Cai Wu,7A,Mei Li,other@example.com,07400 123400,,,
4,Dan Roe,7A; Chess,Pat Roe,,07400 123400,,,
";

impl Client {
    async fn guardians(&self, learner: u32) -> Vec<String> {
        let mut ids = column(&self.get(&format!("/recipients/{learner}/guardians")).await.ok()["items"], "id");
        ids.sort();
        ids
    }

    async fn members(&self, group: &str) -> Vec<String> {
        column(&self.get(&format!("/recipients?group={group}")).await.ok()["items"], "id")
    }
}

fn made(result: &Value) -> Value {
    json!([result["created"], result["groups_created"], result["guardians_created"], result["links_created"]])
}

async fn one_import_makes_the_groups_and_links_and_finds_one_parent_of_siblings(database: Database) {
    let belfry = Belfry::start(database).await;
    let preview = belfry.import("region=GB&dry_run=true", SCHOOL).await.ok();
    assert_eq!(made(&preview), json!([4, ["7A", "7B", "Chess"], 4, 6]), "{preview}");
    assert_eq!(belfry.import("region=GB", SCHOOL).await.ok(), preview);
    assert_eq!((belfry.guardians(1).await.len(), belfry.guardians(1).await), (2, belfry.guardians(2).await));
    assert_eq!(belfry.members("7A").await, ["4", "3", "1"]);
    assert_eq!(made(&belfry.import("region=GB", SCHOOL).await.ok()), json!([0, [], 0, 0]));

    let chinese = "学号,姓名,年级,班级,父亲姓名,父亲手机,母亲姓名,母亲电话\n5,王小明,七年级,1班,王刚,13800138001,李娜,13800138002";
    assert_eq!(made(&belfry.import("region=CN", chinese).await.ok()), json!([1, ["七年级1班"], 2, 2]));
    let mut relations = column(&belfry.get("/recipients/5/guardians").await.ok()["items"], "relation");
    relations.sort();
    assert_eq!(
        (relations, &belfry.get("/recipients/5").await.ok()["phone"]),
        (vec!["母亲".into(), "父亲".into()], &Value::Null)
    );
}

async fn members_are_replaced_after_a_preview_of_who_leaves(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.import("region=GB", SCHOOL).await.ok();
    // The row with an error must not take Dan out of his class.
    let next = "id,class,email\n2,7A,\n3,7A,\n4,7A,nonsense";
    let preview = belfry.import("replace_members=true&dry_run=true", next).await.ok();
    assert_eq!(preview["leavers"], json!([{"group": "7A", "person": {"id": "1", "name": "Ann Li"}}]));
    assert_eq!(belfry.members("7A").await, ["4", "3", "1"]);
    belfry.import("replace_members=true", next).await.ok();
    assert_eq!([belfry.members("7A").await, belfry.members("7B").await].concat(), ["4", "3", "2", "2"]);
}

async fn no_import_restores_a_guardian_whom_staff_removed(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.import("region=GB", SCHOOL).await.ok();
    let (office, pat) = (belfry.staff("office", Role::Office).await, belfry.guardians(4).await.remove(0));
    office.call("remove-guardian", json!({"id": "4", "guardian": pat})).await.ok();
    for file in [
        SCHOOL.to_owned(),
        SCHOOL.replace("Pat Roe", "Patrick Roe"),
        SCHOOL.replace("Pat Roe,,07400 123400", "Pat Roe,pat@example.com,"),
    ] {
        assert_eq!(belfry.import("region=GB", file).await.ok()["links_refused"], 1);
        assert!(belfry.guardians(4).await.is_empty());
    }
    office.call("add-guardian", json!({"id": "4", "fields": {"id": pat}})).await.ok();
    assert_eq!(belfry.guardians(4).await, [pat]);
}
