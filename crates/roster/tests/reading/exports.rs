//! The headers of other systems' exports, with made-up people.

use std::io::Cursor;
use std::ops::ControlFlow;

use domain::{Language, Loose};
use roster::Roster;

/// Each row as `id|name|email|phone|zone` or as its fault, and then the warnings. Or else the question.
fn import(file: &str) -> Vec<String> {
    let mut roster = Roster::open(Cursor::new(file), &Default::default()).unwrap();
    if let Some(question) = roster.question() {
        return vec![i18n::say(Language::English, &question.detail)];
    }
    let mut lines = Vec::new();
    let line = |Loose { value, faults }: Loose<domain::wire::recipient::RecipientEntry>| {
        let fields = [value.change.name, value.change.email, value.change.phone, value.change.time_zone];
        let fields = fields.map(|field| field.given().cloned().unwrap_or_default()).join("|");
        faults.into_iter().next().map_or(format!("{}|{fields}", value.id), |fault| fault.detail.code.to_string())
    };
    roster
        .entries(|_, entry, _| {
            lines.push(line(entry));
            ControlFlow::Continue(())
        })
        .unwrap();
    lines.extend(roster.warnings().iter().map(|warning| i18n::say(Language::English, warning)));
    lines
}

#[test]
fn moodles_users_are_read() {
    let file = "id,username,email,firstname,lastname,idnumber,institution,phone1,phone2,lang,timezone,deleted\n\
        5,amy,amy@example.com,Amy,Stone,S5,,,+447400123456,en,99,0\n\
        6,li,li@example.com,明,李,S6,,,,zh_cn,Asia/Shanghai,0\n\
        7,gone,gone@example.com,Gone,Away,S7,,,,en,99,1";
    let expected =
        ["5|Amy Stone|amy@example.com|+447400123456|", "6|李明|li@example.com||Asia/Shanghai", "roster-marked-deleted"];
    assert_eq!(import(file), expected);
    let participants =
        "\"First name\",\"Last name\",\"ID number\",\"Email address\",Groups\nAmy,Stone,S5,amy@example.com,A";
    assert_eq!(import(participants), ["S5|Amy Stone|amy@example.com||"]);
}

#[test]
fn canvas_gradebook_and_users_are_read() {
    let gradebook = "Student,ID,SIS User ID,SIS Login ID,Section,Essay (12)\n\
        \"    Points Possible\",,,,,10.00\n\"Stone, Amy\",41,S5,amy,Maths,9.00";
    assert_eq!(import(gradebook), ["fault-empty", "41|Amy Stone|||"]);
    let users = "user_id,integration_id,login_id,first_name,last_name,full_name,sortable_name,short_name,email,status\n\
        S5,,amy,Amy,Stone,,\"Stone, Amy\",Amy,amy@example.com,active\n\
        S7,,gone,Gone,Away,Gone Away,\"Away, Gone\",Gone,gone@example.com,deleted";
    assert_eq!(import(users), ["S5|Amy Stone|amy@example.com||", "roster-marked-deleted"]);
}

#[test]
fn google_workspaces_users_are_read_or_ask_for_the_id() {
    let header = "First Name [Required],Last Name [Required],Email Address [Required],Password [Required],\
        Org Unit Path [Required],Recovery Email,Mobile Phone,Employee ID";
    let row = "Amy,Stone,amy@example.com,****,/Pupils,,+447400123456";
    assert_eq!(import(&format!("{header}\n{row},S5")), ["S5|Amy Stone|amy@example.com|+447400123456|"]);
    let [question] = &import(&format!("{header}\n{row},"))[..] else { panic!("one question") };
    assert!(question.starts_with("The column “Employee ID” should contain the ids, but it is empty."), "{question}");
}

#[test]
fn school_data_sync_is_read_in_both_versions() {
    let classic = "SIS ID,School SIS ID,First Name,Last Name,Username,Password,State ID,Student Number,Grade\n\
        13001,10001,Amy,Stone,amy,,WA,,9";
    let [question] = &import(classic)[..] else { panic!("one question") };
    assert!(question.contains("“SIS ID”") && question.contains("“Student Number”"), "{question}");
    let current = "sourcedId,username,givenName,familyName,password,activeDirectoryMatchId,email,phone,sms\n\
        114001,amy,Amy,Stone,,,amy@example.com,,+447400123456";
    assert_eq!(import(current), ["114001|Amy Stone|amy@example.com|+447400123456|"]);
}

#[test]
fn onerosters_users_are_read() {
    let file = "sourcedId,status,dateLastModified,enabledUser,orgSourcedIds,role,username,userIds,givenName,familyName,\
        middleName,identifier,email,sms,phone,agentSourcedIds,grades,password\n\
        u-1,active,2026-09-01T00:00:00Z,true,o-1,student,amy,,Amy,Stone,,S5,amy@example.com,+447400123456,,,09,\n\
        u-2,tobedeleted,2026-09-01T00:00:00Z,true,o-1,student,gone,,Gone,Away,,S7,,,,,09,";
    assert_eq!(import(file), ["u-1|Amy Stone|amy@example.com|+447400123456|", "roster-marked-deleted"]);
}

#[test]
fn an_owner_before_a_header_is_understood_and_other_addresses_are_pointed_out() {
    for header in ["Student ID,Student Email", "学号,学生邮箱", "id,Pupil's e-mail address"] {
        assert_eq!(import(&format!("{header}\n7,a@example.com")), ["7||a@example.com||"], "{header}");
    }
    let [row, mail, phone] = &import("id,Contact,紧急联系\n7,a@example.com,138 0013 8000")[..] else {
        panic!("two warnings")
    };
    assert_eq!(row, "7||||");
    assert!(mail.starts_with("The column “Contact” looks like") && phone.contains("“紧急联系”"), "{mail} {phone}");
}

#[test]
fn what_is_unlike_the_other_ids_is_no_pupil() {
    let pupils: String = (1..=30).map(|id| format!("{id},Pupil,\n")).collect();
    for row in [
        "辅导员,王老师,13900139008",
        "Form tutor,J Smith,13900139008",
        "Pending,Al,",
        "0,Al,",
        "31/32,Al,",
        "33（转入）,Al,",
    ] {
        assert_eq!(import(&format!("学号,姓名,手机\n{pupils}{row}"))[30], "roster-not-an-id", "{row}");
    }
    let short = import("id,name\nf1,Al\n备注,请核对\nPage 1 of 2,Printed today\nf2,锟斤拷");
    assert_eq!(short, ["f1|Al|||", "roster-not-an-id", "roster-not-an-id", "roster-garbled"]);
}

#[test]
fn a_header_may_have_two_rows_or_two_languages() {
    let lines = import(",,Parent,\nStudent ID,Name,Email,Phone\n3,Ann,mum@example.com,13800138006");
    assert_eq!((&*lines[0], lines.len()), ("3|Ann|||", 1), "{lines:?}");
    assert_eq!(
        import("学号 Student ID,姓名 Name,学籍状态\n3,Ann,在读\n4,Bo,转出"),
        ["3|Ann|||", "roster-marked-deleted"]
    );
    assert_eq!(import("id,Legal Forename,Legal Surname\n3,Ann,Lee"), ["3|Ann Lee|||"]);
}
