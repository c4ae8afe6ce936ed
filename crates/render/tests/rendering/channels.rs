use domain::Channel;
use domain::message::Message;
use render::{SmsEncoding, sms_parts};
use serde_json::json;

use crate::harness::{Sending, inbox, template};

fn keyword(name: &str, wording: &str, value: &str) -> Option<(String, bool)> {
    let template = template(json!({"wechat": {"fields": {name: wording}}}));
    let given = json!({"x": value, "at": "2027-01-15T01:00:00Z"});
    let rendered = Sending::default().render(&template, Channel::Wechat, given).ok()?;
    let Message::Wechat(card) = rendered.message else { unreachable!() };
    assert_eq!(card.template_id, None);
    Some((card.fields[name].clone(), rendered.shortened))
}

#[test]
fn a_title_is_one_line_of_at_most_200_characters() {
    let template = template(json!({"in_app": {"title": "{{ x }}"}}));
    let title = |x: &str| Sending::default().item(&template, json!({"x": x})).title;
    assert_eq!(title(" a\r\nBcc: b\0\u{2028}\u{202e}c "), "a Bcc: b c");
    assert_eq!(title(&"考".repeat(200)), "考".repeat(200));
    assert_eq!(title(&"考".repeat(201)), "考".repeat(199) + "…");
    assert_eq!(title(&("a".repeat(197) + "👨‍👩‍👧")), "a".repeat(197) + "…");
    let render = |x: &str| Sending::default().render(&template, Channel::InApp, json!({"x": x}));
    assert!(render(&"a".repeat(201)).unwrap().shortened);
    assert!(!render(&"a".repeat(200)).unwrap().shortened);
    assert_eq!(render(" \n").unwrap_err().detail.code, "render-came-out-empty");
}

#[test]
fn an_inbox_item_links_only_to_the_web() {
    let own = template(json!({"in_app": {"title": "a", "link": "{{ x }}"}}));
    let link = |template, given| Sending::default().item(template, given).link;
    let url = "https://example.com/a";
    assert_eq!(link(&own, json!({"x": "javascript:alert(1)", "url": url})), None);
    assert_eq!(link(&own, json!({"x": "HTTP://a.cn/b c"})).unwrap(), "HTTP://a.cn/b%20c");
    let plain = inbox("");
    assert_eq!(link(&plain, json!({"url": url})).unwrap(), url);
    assert_eq!(link(&plain, json!({})), None);
}

#[test]
fn wechat_keywords_follow_their_types() {
    for (name, value) in [
        ("thing1", "高等数学（二）"),
        ("character_string2", "EX-2027/01"),
        ("time3", "2019年10月1日 15:01~16:00"),
        ("date4", "2027-01-15"),
        ("amount5", "¥128.50"),
        ("phone_number6", "+86-138-0000-1234"),
        ("car_number7", "粤A12345学"),
        ("phrase8", "已通过"),
        ("number9", "92.5"),
    ] {
        assert_eq!(keyword(name, "{{ x }}", value), Some((value.to_owned(), false)));
    }
    for (name, value) in [
        ("thing1", ""),
        ("character_string2", "考试1"),
        ("time3", "tomorrow 09:00"),
        ("amount5", "12345678901"),
        ("phone_number6", "call us"),
        ("car_number7", "粤A学2345"),
        ("phrase8", "passed"),
        ("number9", "1e3"),
        ("const10", "一二三四五六七八九十一二三四五六七八九十一"),
    ] {
        assert_eq!(keyword(name, "{{ x }}", value), None, "{name}");
    }
    assert_eq!(keyword("thing1", "{{ x }}", &"考".repeat(21)), Some(("考".repeat(19) + "…", true)));
    let code = keyword("character_string1", "{{ x }}", &"A".repeat(33));
    assert_eq!(code, Some(("A".repeat(29) + "...", true)));
    assert_eq!(keyword("time1", "{{ at | datetime }}", "").unwrap().0, "2027-01-15 09:00");
}

#[test]
fn each_sms_vendor_gets_its_part_within_its_limits() {
    let template = template(json!({"sms": {"text": "{{ x }}",
        "aliyun": {"template_code": "SMS_1", "params": {"exam": "{{ x }}"}},
        "tencent": {"template_id": "1", "params": ["{{ n }}", "{{ at }}"]}}}));
    let given = json!({"x": "考".repeat(1_601), "n": 5, "at": "2027-01-15T01:00:00Z"});
    let rendered = Sending::default().render(&template, Channel::Sms, given).unwrap();
    assert!(rendered.shortened);
    let Message::Sms(sms) = rendered.message else { unreachable!() };
    assert_eq!(sms.text.unwrap().chars().count(), 1_600);
    assert_eq!(sms.aliyun.unwrap().params["exam"], "考".repeat(34) + "…");
    assert_eq!(sms.tencent.unwrap().params, ["5", "2027-01-15 09:00"]);
}

#[test]
fn sms_parts_are_counted_as_carriers_count() {
    use SmsEncoding::*;
    for (piece, times, sign, expected) in [
        ("a", 64, Some("河畔学院"), (Mainland, 70, 1)),
        ("考", 65, Some("河畔学院"), (Mainland, 71, 2)),
        ("考", 128, Some("河畔学院"), (Mainland, 134, 2)),
        ("考", 129, Some("河畔学院"), (Mainland, 135, 3)),
        ("é", 160, None, (Gsm7, 160, 1)),
        ("a", 307, None, (Gsm7, 307, 3)),
        ("€", 81, None, (Gsm7, 162, 2)),
        ("`", 71, None, (Ucs2, 71, 2)),
        ("🎓", 35, None, (Ucs2, 70, 1)),
    ] {
        let counted = sms_parts(&piece.repeat(times), sign);
        assert_eq!((counted.encoding, counted.length, counted.parts), expected);
    }
}
