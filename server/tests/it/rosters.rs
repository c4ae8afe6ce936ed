use domain::Role;
use domain::limits::IMPORT_BYTES;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::harness::{Answer, Belfry, Client, answer, certificate, column};

testkit::on_both_databases!(
    a_bad_row_is_reported_while_the_rest_go_in,
    importing_twice_changes_nothing_and_an_empty_cell_keeps_what_is_stored,
    a_roster_of_many_batches_joins_its_group_and_lists_its_first_errors,
    a_file_in_another_encoding_is_refused_before_any_row_goes_in,
    a_workbook_and_its_csv_read_alike,
    rows_that_disagree_about_one_id_are_all_left_out,
    a_dry_run_counts_and_shows_what_would_change,
    an_invisible_character_never_reaches_a_mail_server,
    typed_member_ids_are_read_as_a_roster_reads_them,
    a_search_finds_a_name_or_number_however_it_is_typed,
    a_file_past_the_limit_is_refused_before_it_is_sent,
);

const WORKBOOK: &[u8] = include_bytes!("../../../end2end/rosters/class.xlsx");
const GB18030: &[u8] = include_bytes!("../../../end2end/rosters/class-gb18030.csv");

impl Client {
    pub async fn import(&self, query: &str, file: impl Into<reqwest::Body>) -> Answer {
        answer(self.request(Method::POST, &format!("/recipients/import?{query}")).body(file)).await
    }

    async fn roll(&self) -> Value {
        self.get("/recipients").await.ok()["items"].take()
    }
}

async fn a_bad_row_is_reported_while_the_rest_go_in(database: Database) {
    let belfry = Belfry::start(database).await;
    let file = "ID;Name;E-mail;Mobile;Language;Time zone\n007;Li;li@Example.com;+86 138 0013 8000;中文;asia/shanghai\n\n\
                1.23E+17;Wu\n8;Al;al@;12\n9;Bo";
    let errors = json!([
        {"row": 4, "detail": "Id has been turned into 1.23E+17 by a spreadsheet, which loses digits: format the column as \
                              text, and enter it again."},
        {"row": 5, "detail": "Email must be an email address, such as li@example.com. Phone has no country code, such as \
                              +86. Choose a region, such as CN."},
    ]);
    let columns = ["id", "name", "email", "phone", "locale", "time_zone"];
    let expected = json!({"imported": 2, "created": 2, "failed": 2, "errors": errors, "columns": columns,
                          "changed": 0, "replaced": 0, "unchanged": 0, "changes": [], "warnings": [], "groups_created": [], "guardians_created": 0, "guardians_changed": 0,
        "links_created": 0, "links_refused": 0, "leaving": 0, "leavers": []});
    assert_eq!(belfry.import("", file).await.expect(200), expected);
    assert_eq!(column(&belfry.roll().await, "id"), ["9", "007"]);
    let li = belfry.get("/recipients/007").await.ok();
    let stored = ["email", "phone", "locale", "time_zone"].map(|field| &li[field]);
    assert_eq!(stored, ["li@example.com", "+8613800138000", "zh-CN", "Asia/Shanghai"]);

    assert_eq!(belfry.import("region=China&colour=red", file).await.faults(), ["/colour", "/region"]);
    assert_eq!(belfry.import("", "name\nLi").await.faults(), ["/columns"]);
}

async fn importing_twice_changes_nothing_and_an_empty_cell_keeps_what_is_stored(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.put("/recipients/1", json!({"name": "Old", "email": "own@example.com"})).await.ok();
    let file = "id,name,email\n1,Li,\n2,,wu@example.com\n2,Wu Fang,\n";
    assert_eq!(belfry.import("group=maths", file).await.ok()["created"], 1);
    let roll = belfry.roll().await;
    assert_eq!(column(&roll, "name"), ["Wu Fang", "Li"]);
    assert_eq!(column(&roll, "email"), ["w***@example.com", "o***@example.com"]);

    belfry.clock.advance("1h");
    let again = belfry.import("group=maths", file).await.ok();
    assert_eq!([&again["imported"], &again["created"]], [3, 0]);
    assert_eq!(belfry.roll().await, roll);
    assert_eq!(belfry.get("/groups/maths").await.ok()["members"], 2);
}

async fn a_roster_of_many_batches_joins_its_group_and_lists_its_first_errors(database: Database) {
    let belfry = Belfry::start(database).await;
    let rows: String = (1..=6_000).map(|id| format!("{id},{}\n", if id % 5 == 0 { "?" } else { "" })).collect();
    let result = belfry.import("group=all", format!("id,email\n{rows}")).await.ok();
    assert_eq!([&result["imported"], &result["created"], &result["failed"]], [4_800, 4_800, 1_200]);
    assert_eq!((result["errors"].as_array().unwrap().len(), &result["errors"][999]["row"]), (1_000, &json!(5_001)));
    assert_eq!(belfry.get("/groups/all").await.ok()["members"], 4_800);
}

async fn a_file_in_another_encoding_is_refused_before_any_row_goes_in(database: Database) {
    let belfry = Belfry::start(database).await;
    let rows: String = (1..=20_000).map(|id| format!("{id},Al\n")).collect();
    let refusal =
        belfry.import("group=maths", [b"id,name\n", rows.as_bytes(), b"0,\xc0\xee\n"].concat()).await.expect(422);
    let advice = refusal["detail"].as_str().unwrap();
    assert!(advice.starts_with("Row 20002 is not in UTF-8") && advice.contains("gb18030"), "{advice}");
    assert_eq!(belfry.roll().await, json!([]));
    belfry.get("/groups/maths").await.expect(404);
}

async fn a_workbook_and_its_csv_read_alike(database: Database) {
    let belfry = Belfry::start(database).await;
    let from_workbook = belfry.import("region=CN&sheet=一班", WORKBOOK).await.ok();
    let roll = belfry.roll().await;
    assert_eq!(column(&roll, "id"), ["002704", "002702", "002701"]);
    assert_eq!(column(&roll, "phone"), ["null", "139****9000", "138****8000"]);
    let from_csv = belfry.import("region=CN&encoding=gb18030", GB18030).await.ok();
    assert_eq!((&from_csv["errors"], &from_csv["created"]), (&from_workbook["errors"], &json!(0)));
    assert_eq!(belfry.roll().await, roll);
}

async fn a_file_past_the_limit_is_refused_before_it_is_sent(database: Database) {
    let belfry = Belfry::start(database).await;
    let mut connection = tokio::net::TcpStream::connect(belfry.origin.trim_start_matches("http://")).await.unwrap();
    let head =
        format!("Host: belfry\r\nAuthorization: Bearer {}\r\nContent-Length: {}", belfry.bearer, IMPORT_BYTES + 1);
    connection
        .write_all(format!("POST /api/v1/recipients/import HTTP/1.1\r\n{head}\r\n\r\n").as_bytes())
        .await
        .unwrap();
    let status = BufReader::new(connection).lines().next_line().await.unwrap();
    assert_eq!(status.as_deref(), Some("HTTP/1.1 413 Payload Too Large"));
}

async fn rows_that_disagree_about_one_id_are_all_left_out(database: Database) {
    let belfry = Belfry::start(database).await;
    let file = "id,name,phone\n4001,Li,+8613800138000\n4002,Wu,\n4001,Zhao,\nn/a,Al,\nn/a,Bo,\n4002,Wu,";
    let result = belfry.import("", file).await.ok();
    let rows = Vec::from_iter(result["errors"].as_array().unwrap().iter().map(|error| error["row"].clone()));
    assert_eq!(rows, [2, 4, 5, 6]);
    assert!(column(&result["errors"], "detail")[0].starts_with("The id 4001 is also in row 4"), "{result}");
    assert_eq!(column(&belfry.roll().await, "id"), ["4002"]);
}

async fn a_dry_run_counts_and_shows_what_would_change(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.import("", "id,name,email\n1,Li,li@example.com\n2,Wu,\n3,Al,").await.ok();
    let before = belfry.roll().await;
    let parents =
        "id,name,email,Contact\n1,Li's mother,mum@example.com,+8613800138000\n2,Wu,wu@example.com,\n3,Al,,\n4,Bo,,";
    let run = belfry.import("dry_run=true&group=new", parents).await.ok();
    assert_eq!(["created", "changed", "replaced", "unchanged"].map(|count| &run[count]), [1, 2, 1, 1]);
    let changes = json!([
        {"id": "1", "field": "name", "from": "Li", "to": "Li's mother"},
        {"id": "1", "field": "email", "from": "l***@example.com", "to": "m***@example.com"},
        {"id": "2", "field": "email", "from": null, "to": "w***@example.com"},
    ]);
    assert_eq!(run["changes"], changes);
    assert!(run["warnings"][0].as_str().unwrap().starts_with("The column “Contact” looks like"), "{run}");
    assert_eq!(belfry.roll().await, before);
    belfry.get("/groups/new").await.expect(404);
    assert_eq!(belfry.import("", parents).await.ok(), run);
}

async fn an_invisible_character_never_reaches_a_mail_server(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    belfry.import("", "id,email\n1,a\u{200b}@example.com").await.ok();
    belfry.put("/recipients/2", json!({"email": "\u{feff}b@exam\u{ad}ple.com"})).await.ok();
    let described =
        [json!({"id": 3, "email": "c\u{2060}@example.com"}), json!({"to": {"email": "d@example.com\u{200e}"}})];
    belfry.accept(certificate(json!([1, 2, described[0], described[1]]))).await;
    belfry.drain().await;
    let mut sent = Vec::from_iter(server.received().into_iter().map(|mail| mail.to));
    sent.sort();
    assert_eq!(sent, ["a@example.com", "b@example.com", "c@example.com", "d@example.com"]);
}

async fn typed_member_ids_are_read_as_a_roster_reads_them(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.import("group=maths", "id\n2026101\n2026102\n2026002").await.ok();
    let operator = belfry.staff("operator", Role::Operator).await;
    let typed = "2026101 2026102\n２０２６００２，2026999";
    let ids = operator.call("read-member-ids", json!({"key": "maths", "typed": typed})).await.ok();
    assert_eq!(ids, json!({"known": ["2026002", "2026101", "2026102"], "unknown": ["2026999"]}));
    operator.call("read-member-ids", json!({"key": "maths", "typed": "1.23E+17"})).await.expect(422);
    assert_eq!(belfry.roll().await.as_array().unwrap().len(), 3);
}

async fn a_search_finds_a_name_or_number_however_it_is_typed(database: Database) {
    let belfry = Belfry::start(database).await;
    let support = belfry.staff("support", Role::Support).await;
    belfry.import("", "id,name,phone\n1,李\u{3000}娜,\n2,Élodie,\n4,O’Neil,\n3,ИВАН,+447400123456").await.ok();
    for (typed, id) in [
        ("李娜", "1"),
        ("李 娜", "1"),
        ("élodie", "2"),
        ("ELODIE", "2"),
        ("иван", "3"),
        ("o'neil", "4"),
        ("07400 123456", "3"),
    ] {
        let listed = belfry.get(&format!("/recipients?search={typed}")).await.ok();
        assert_eq!(column(&listed["items"], "id"), [id], "{typed}");
        let found = support.call("look-up", json!({"text": typed})).await.ok();
        assert_eq!(column(&found["recipients"], "id"), [id], "{typed}");
    }
}

#[test]
fn a_search_does_not_need_the_databases_locale() {
    testkit::database::run(async {
        a_search_finds_a_name_or_number_however_it_is_typed(Database::postgres().await).await
    });
}
