//! Rosters with classes and guardians.

use domain::Role;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, Client, column};

testkit::on_both_databases!(
    one_import_makes_the_groups_and_links_and_finds_one_parent_of_siblings,
    strangers_and_classes_are_never_taken_for_one,
    a_guardians_columns_are_found_and_a_bad_cell_loses_no_learner,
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

async fn strangers_and_classes_are_never_taken_for_one(database: Database) {
    let belfry = Belfry::start(database).await;
    let file = "id,Grade,Class,Parent Name,Parent Email,Parent Mobile\n\
        1,1,2班,Mrs Smith,one@example.com,020 7946 0999\n2,1,12班,Mrs Smith,two@example.com,020 7946 0999\n\
        3,7.0,7A; Choir,Mother,,020 7946 0000\n4,8,A; Choir,Mother,,020 7946 0000";
    let result = belfry.import("region=GB", file).await.ok();
    assert_eq!(made(&result), json!([4, ["1 2班", "1 12班", "7A", "Choir", "8 A"], 4, 4]));
    let warnings = result["warnings"].to_string();
    assert!(
        warnings.contains("The learners 1 and 2 have different") && warnings.contains("The learners 3 and 4"),
        "{warnings}"
    );

    let again = belfry.import("region=GB&dry_run=true", file.replace("one@", "new@")).await.ok();
    let change = json!({"id": "1", "field": "guardian_email", "from": "o***@example.com", "to": "n***@example.com"});
    assert_eq!(json!([again["guardians_changed"], again["replaced"], again["changes"]]), json!([1, 1, [change]]));
}

async fn a_guardians_columns_are_found_and_a_bad_cell_loses_no_learner(database: Database) {
    let belfry = Belfry::start(database).await;
    for (header, expected) in [
        (
            "学号,家长姓名,与学生关系,联系电话,家长姓名,联系电话",
            "id guardian_name guardian_relation guardian_phone guardian_name guardian_phone",
        ),
        ("Adno,Mobile,Parent Name,Email,Student Email", "id phone guardian_name guardian_email email"),
        (
            "id,Contact 1 Name,Contact 1 Mobile,Primary Contact Email,Registration Form",
            "id guardian_name guardian_phone guardian_email class",
        ),
    ] {
        let columns = belfry.import("dry_run=true", format!("{header}\n1")).await.ok()["columns"].take();
        assert_eq!(columns, json!(Vec::from_iter(expected.split(' '))), "{header}");
    }
    let file = "id,Parent Name,Parent Email,Parent Phone,Parent Language\n1,Pat,pat@example.com,00000000000,Polish";
    let result = belfry.import("region=GB", file).await.ok();
    assert_eq!(
        json!([result["created"], result["warnings"][1]]),
        json!([1, "Row 2: Guardian's phone is not a valid phone number. That cell is left out."])
    );
    assert_eq!(column(&belfry.get("/recipients/1/guardians").await.ok()["items"], "email"), ["p***@example.com"]);
}
