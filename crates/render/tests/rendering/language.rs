use domain::{Channel, Language};
use render::{RenderError, Template};
use serde_json::{Value, json};

use crate::harness::{Sending, inbox, source, template};

const AT: &str = "2027-01-15T09:00:00+08:00";

fn said(body: &str, given: Value) -> String {
    Sending::default().item(&inbox(body), given).body
}

fn refused(body: &str, given: Value) -> RenderError {
    Sending::default().render(&inbox(body), Channel::InApp, given).expect_err(body)
}

#[test]
fn values_print_as_people_write_them() {
    for (body, given, expected) in [
        ("{{ n }}", json!({"n": 85.0}), "85"),
        ("{{ n + 0.2 }}", json!({"n": 0.1}), "0.3"),
        ("{{ n / 2 }} {{ n }}", json!({"n": 9007199254740992_u64}), "4503599627370500 9007199254740992"),
        ("{{ flag }} {{ not flag }} {{ flag | string }}", json!({"flag": true}), "yes no yes"),
        ("{{ items }}; {{ items | join('/') }}", json!({"items": ["a", 2.0, false]}), "a, 2, no; a/2/no"),
        ("{{ flag | upper }} {{ x | trim('-') | urlencode }}", json!({"flag": true, "x": "-a&b"}), "YES a%26b"),
        ("{{ x | length }}", json!({"x": 12345}), "5"),
        ("Hi {{ recipient.name }}, {{ recipient.id }} of {{ brand.name }}", json!({}), "Hi , 9527 of Academy"),
        ("{% if url %}{{ url }}{% else %}none{% endif %}", json!({"url": null}), "none"),
        ("a{{ x if x }}{{ course.room | default('b') }}", json!({"course": {"room": null}}), "ab"),
        ("{{ x }}", json!({"x": "{{ n }} <b>&"}), "{{ n }} <b>&"),
    ] {
        assert_eq!(said(body, given), expected, "{body}");
    }
}

#[test]
fn nothing_absent_is_ever_printed() {
    for body in [
        "{{ url }}",
        "{{ course.room }}",
        "{{ items[1] }}",
        "{{ items }}",
        "{{ items | join }}",
        "{{ none }}",
        "{{ 'a' ~ x }}",
        "{{ x | upper }}",
        "{{ x | trim }}",
        "{{ x | title }}",
        "{{ x | replace('a', 'b') }}",
        "{{ x | int }}",
        "{{ x | string }}",
        "{{ x | safe }}",
        "{{ x | first }}",
        "{{ x | urlencode }}",
        "{{ at | date }}",
        "{{ recipient.email }}",
    ] {
        let error = refused(body, json!({"course": {"room": null}, "items": ["a", null]}));
        assert_eq!(error.detail.code, "render-no-value", "{body}");
    }
    assert_eq!(refused("{{ course }}", json!({"course": {}})).detail.code, "render-unprintable");
}

#[test]
fn an_error_gives_its_place_and_no_value() {
    let error = refused("第一行\n你好 {{ x | int }}", json!({"x": "private"}));
    assert_eq!(error.pointer, "/content/en/in_app/body");
    assert_eq!(error.position.unwrap().0, 2);
    let words = i18n::say(Language::English, &error.detail);
    assert!(words.contains("{{ x | int }}") && !words.contains("private"), "{words}");
    assert_eq!(refused("你好 {{ x }}", json!({})).position, Some((1, 7)));
}

#[test]
fn times_are_in_the_readers_zone_and_the_contents_language() {
    let item = json!({"in_app": {"title": "{{ at }}", "body": "{{ at | date }}|{{ at | time }}"}});
    let template = Template::compile(source(json!({"en": item, "zh-CN": item, "fr": item}))).unwrap();
    for (locale, zone, expected) in [
        ("en", "UTC", "Friday 15 January 2027, 01:00 (UTC)"),
        ("en", "America/St_Johns", "Thursday 14 January 2027, 21:30 (UTC-3:30)"),
        ("zh-CN", "Asia/Shanghai", "2027年1月15日 星期五 09:00（北京时间）"),
        ("zh-CN", "Australia/Sydney", "2027年1月15日 星期五 12:00（UTC+11）"),
        ("fr", "Europe/Paris", "2027-01-15 02:00 (UTC+1)"),
        ("de", "Europe/Berlin", "Friday 15 January 2027, 02:00 (UTC+1)"),
    ] {
        let sending = Sending { locale, zone, ..Sending::default() };
        assert_eq!(sending.item(&template, json!({"at": AT})).title, expected);
    }
    let parts = Sending::default().item(&template, json!({"at": AT})).body;
    assert_eq!(parts, "Friday 15 January 2027|09:00 (UTC+8)");
    let nested = said("{{ 'At ' ~ course.at | time }}", json!({"course": {"at": AT}}));
    assert_eq!(nested, "At 09:00 (UTC+8)");
    let given = json!({"at": AT, "x": "2027-01-15T02:00:00Z"});
    assert_eq!(said("{{ at < x | datetime }}", given), "yes");
}

#[test]
fn each_channel_falls_back_to_the_closest_locale_that_has_it() {
    let item = |title| json!({"title": title});
    let template = Template::compile(source(json!({
        "de": {"in_app": item("de"), "sms": {"text": "de"}},
        "en": {"in_app": item("en"), "email": {"subject": "en", "body": "en"}},
        "zh-CN": {"in_app": item("zh-CN")},
        "zh-TW": {"in_app": item("zh-TW")},
    })))
    .unwrap();
    for (locale, expected) in [("zh-TW", "zh-TW"), ("zh", "zh-CN"), ("de-AT", "de"), ("ja", "en")] {
        assert_eq!(Sending { locale, ..Sending::default() }.item(&template, json!({})).title, expected);
    }
    let chosen = |channel| template.locale_for(channel, &"zh-CN".parse().unwrap()).map(|l| l.as_str());
    assert_eq!([Channel::Email, Channel::Sms, Channel::Wechat].map(chosen), [Some("en"), Some("de"), None]);
}

#[test]
fn any_use_of_the_recipient_makes_a_channel_personal() {
    for body in ["{{ recipient.name[:1] }}", "{% set recipient = recipient %}{{ recipient['id'] }}"] {
        assert!(inbox(body).is_personal(Channel::InApp), "{body}");
    }
    assert!(!inbox("Dear recipient, {{ at }} {{ brand.name }}").is_personal(Channel::InApp));
}

#[test]
fn a_template_cannot_reach_outside_itself() {
    for body in [
        "{% include 'field' %}",
        "{%- extends 'field' %}",
        "{% from 'field' import a %}",
        "{% autoescape false %}{{ x }}{% endautoescape %}",
        "{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        "{% macro a() %}{{ a() }}{% endmacro %}",
    ] {
        let source = source(json!({"en": {"in_app": {"title": body}}}));
        assert_eq!(Template::compile(source).err().unwrap()[0].detail.code, "render-tag-refused");
    }
    assert_eq!(refused("{{ debug() }}", json!({})).detail.code, "render-failed");
}

#[test]
fn runaway_templates_are_stopped() {
    for body in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(9999) %}{{ x }}{% endfor %}",
        "{{ x * 20 }}",
        "{{ x * 1000 }}",
        "{{ range(9999) | join(x) }}",
        &"{% set x = x ~ x %}".repeat(50),
    ] {
        let error = refused(body, json!({"x": "x".repeat(50_000)}));
        assert_eq!(error.detail.code, "render-runaway", "{body}");
    }
    refused("{{ 'a' * 99999999999 }}", json!({}));
}

#[test]
fn no_depth_of_wording_overflows_the_stack() {
    let expression = |piece: &str| format!("{{{{ {}x }}}}", piece.repeat(9_000));
    let expressions = ["(", "[", "x+", "x.", "x|", "not ", "-", "x if x else "].map(expression);
    let blocks = [
        "{% if x %}".repeat(4_000),
        format!("{{% if x %}}{}{{% endif %}}", "{% elif x %}".repeat(8_000)),
        "{% set x = [[[[x]]]] %}".repeat(4_000),
    ];
    for body in expressions.iter().chain(&blocks) {
        let source = source(json!({"en": {"in_app": {"title": body}}}));
        assert!(Template::compile(source).is_err());
    }
    let sum = format!("{}{}1{}", "n+".repeat(80), "(".repeat(10), ")".repeat(10));
    let nested = format!("{}{{{{ {sum} }}}}{}", "{% if n %}".repeat(40), "{% endif %}".repeat(40));
    assert_eq!(said(&nested, json!({"n": 1})), "81");
    for (wrap, times) in [("|batch(1)", 38), ("|zip", 95), ("|chain", 95), ("[:]", 63)] {
        let wrapped = format!("{{% set items = items{} %}}", wrap.repeat(times)).repeat(5);
        let body = wrapped + "{{ items == items|list }}{{ items ~ '' }}{{ x }}";
        refused(&body, json!({"items": [1]}));
    }
}

#[test]
fn a_thousand_rows_are_not_a_runaway() {
    let items = vec![json!({"name": "Algebra", "mark": 85}); 1_000];
    let body = "{% for i in items %}{{ loop.index }}. {{ i.name }}: {{ i.mark }}\n{% endfor %}";
    assert_eq!(said(body, json!({"items": items})).lines().count(), 1_000);
}

#[test]
fn staff_see_nothing_that_depends_on_a_secret() {
    let template = template(json!({
        "in_app": {"title": "Code {{ code }}", "link": "https://example.com/{{ code | int }}",
            "body": "{{ code[:3] }} {{ code | reverse }} {% if code > '5' %}high{% endif %}"},
        "email": {"subject": "{{ code | int + 1 }}", "body": "[Go](https://example.com/{{ code }})"},
        "wechat": {"fields": {"number1": "{{ code }}"}},
        "sms": {"tencent": {"template_id": "1", "params": ["{{ code }}"]}},
    }));
    let staff = Sending { hide_secrets: true, ..Sending::default() };
    for &channel in Channel::ALL {
        let seen = |by: Sending, code| by.render(&template, channel, json!({"code": code})).unwrap();
        assert_eq!(seen(staff, "123456"), seen(staff, "9876"));
        assert!(format!("{:?}", seen(staff, "123456")).contains(domain::mask::HIDDEN));
        assert_eq!(format!("{:?}", seen(Sending::default(), "123456")).contains("123456"), channel != Channel::Push);
    }
}

#[test]
fn a_locale_is_matched_by_its_likely_script() {
    let wording = |title| json!({"in_app": {"title": title, "body": "Body"}});
    let offered = ["en", "zh-CN", "zh-TW", "sr", "sr-Latn"].map(|locale| (locale.to_owned(), wording(locale)));
    let template = render::Template::compile(source(offered.into_iter().collect())).unwrap();
    for (locale, expected) in [
        ("zh-HK", "zh-TW"),
        ("zh-MO", "zh-TW"),
        ("zh-Hant", "zh-TW"),
        ("zh-SG", "zh-CN"),
        ("zh-Hans-HK", "zh-CN"),
        ("sr-ME", "sr-Latn"),
    ] {
        assert_eq!(Sending { locale, ..Sending::default() }.item(&template, json!({})).title, expected, "{locale}");
    }
}

#[test]
fn a_boolean_prints_alike_however_it_is_joined() {
    let printed = |body| Sending::default().item(&inbox(body), json!({"flag": true})).body;
    for body in [
        "{{ 'a ' ~ flag }}",
        "{{ 'a ' ~ (1 > 0) }}",
        "{{ ['a', flag] | join(' ') }}",
        "{{ 'a b' | replace('b', flag) }}",
    ] {
        assert_eq!(printed(body), printed("a {{ flag }}"), "{body}");
    }
}
