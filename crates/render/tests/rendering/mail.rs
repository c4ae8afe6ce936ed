use domain::Channel;
use domain::brand::Brand;
use render::Layout;
use serde_json::json;

use crate::harness::{Sending, content, mail, source, unstyled};

fn written(format: &str, body: &str, x: &str) -> String {
    unstyled(&Sending::default().mail(&mail(format, body), json!({"x": x})))
}

#[test]
fn in_markdown_a_value_is_text_wherever_it_stands() {
    for (body, x, expected) in [
        ("{{ x }}", "# *a* [b](https://c) <i>&lt;", "<p># *a* [b](https://c) &lt;i&gt;&amp;lt;</p>"),
        ("{{ x | safe }}", "<b>", "<p>&lt;b&gt;</p>"),
        ("{% set y %}{{ x }}{% endset %}{{ y }}", "<b>*a*", "<p>&lt;b&gt;*a*</p>"),
        ("{{ x }}", "a\r\n\n- b", "<p>a<br><br>- b</p>"),
        ("`{{ x }}`", "a`*b\\", "<p><code>a`*b\\</code></p>"),
        ("```\n{{ x }}\n```", "```\n<b>", "<pre>```<br>&lt;b&gt;<br></pre>"),
        ("请看**{{ x }}**吧", "《高数》", "<p>请看<strong>《高数》</strong>吧</p>"),
        ("还**《{{ x }}》**于**明天：**前", "a", "<p>还<strong>《a》</strong>于<strong>明天：</strong>前</p>"),
        ("&{{ x }};", "copy", "<p>&amp;copy;</p>"),
        ("|{{ x }}|\n|-:|", "a|b", "<table><tr><th align=\"right\">a|b</th></tr></table>"),
        ("See [a]({{ x }})", "https://b/c) \"d", "<p>See <a href=\"https://b/c)%20&quot;d\">a</a></p>"),
        ("See [a]({{ x }})", "javascript:alert(1)", "<p>See a</p>"),
        ("![{{ x }}](https://a/b)", "\"><", "<p><img src=\"https://a/b\" alt=\"&quot;&gt;&lt;\"></p>"),
        ("![*a*]({{ x }})", "data:text/html,b", "<p>a</p>"),
    ] {
        assert_eq!(written("markdown", body, x), expected, "{body}");
    }
}

#[test]
fn an_authors_html_in_markdown_does_not_run() {
    let html = written("markdown", "<script>a()</script>\n\nb <img src=c onerror=d()><br>[e](javascript:f)", "");
    assert_eq!(html, "<p>&lt;script&gt;a()&lt;/script&gt;<br></p><p>b &lt;img src=c onerror=d()&gt;<br>e</p>");
}

#[test]
fn a_link_alone_is_a_button_and_the_text_part_keeps_every_address() {
    let body = "# Plan\n\nSee [the list](https://a/b) or <help@example.com>.\n\n\
        1. One\n   - Inner\n2. Two\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n[Open](https://a/c)";
    let mail = Sending::default().mail(&mail("markdown", body), json!({}));
    assert_eq!(content(&mail).matches("class=\"button\"").count(), 1);
    assert!(unstyled(&mail).ends_with("<p><a class=\"button\" href=\"https://a/c\">Open</a></p>"));
    assert_eq!(
        mail.text,
        "Plan\n\nSee the list <https://a/b> or help@example.com.\n\n1. One\n  - Inner\n2. Two\n\n\
         A | B\n1 | 2\n\nOpen\nhttps://a/c\n\n-- \nAcademy\n"
    );
}

#[test]
fn in_html_a_value_is_text_wherever_it_stands() {
    for (body, x, expected) in [
        ("<p>{{ x | safe }}</p>", "<b>a</b> & 考", "<p>&lt;b&gt;a&lt;/b&gt; &amp; 考</p>"),
        ("<p title={{ x }}>a</p>", "b align=right", "<p title=\"b align=right\">a</p>"),
        ("<p title='{{ x }}'>a</p>", "' align='right", "<p title=\"' align='right\">a</p>"),
        ("<{{ x }}>", "hr", "&lt;hr&gt;"),
        ("<a href=\"{{ x }}\">a</a>", "javascript:b()", "<a rel=\"noopener noreferrer\">a</a>"),
    ] {
        assert_eq!(written("html", body, x), format!("<div>{expected}</div>"), "{body}");
    }
}

#[test]
fn an_authors_html_keeps_its_styles_and_loses_its_script() {
    let body = "<html><head><title>Unseen</title><STYLE>.note { color: red; position: fixed }</STYLE>\
        <link rel=stylesheet href=a.css></head><body onload=a()><script>a()</script></td></table>\
        <p class=note style='margin: 0' onclick=a()>Hi <a href='{{ url }}'>there</a></p>\
        <iframe src='https://a'></iframe><form><input></form></body></html>";
    let mail = Sending::default().mail(&mail("html", body), json!({"url": "https://a/b?c=1&d=2"}));
    let link = "<a href=\"https://a/b?c=1&amp;d=2\" rel=\"noopener noreferrer\">there</a>";
    assert_eq!(unstyled(&mail), format!("<div><p>Hi {link}</p></div>"));
    assert!(content(&mail).contains("<p style=\"color:red;margin:0\">"), "{}", content(&mail));
    assert!(mail.text.starts_with("Hi ") && mail.text.contains("https://a/b?c=1&d=2"), "{}", mail.text);
}

#[test]
fn a_mail_that_is_too_deep_or_too_large_is_refused() {
    for (format, piece) in [("html", "<div>"), ("html", "<div></b>"), ("markdown", "> ")] {
        let template = mail(format, &(piece.repeat(10_000) + "a"));
        let error = Sending::default().render(&template, Channel::Email, json!({})).unwrap_err();
        assert_eq!(error.detail.code, "render-mail-too-large");
    }
    let hidden = mail("html", &("<div><!-- </div> -->".repeat(100) + "a"));
    assert!(Sending::default().render(&hidden, Channel::Email, json!({})).is_err());
    let deepest = "<table><tr><td>".repeat(60) + "a";
    assert!(Sending::default().mail(&mail("html", &deepest), json!({})).text.starts_with('a'));
}

#[test]
fn the_brand_is_text_too() {
    let footer = [("en", "<i>\n@@subject@@"), ("zh-CN", "页脚")];
    let brand = Brand {
        name: "<b> @@content@@ {{ 1 }}".into(),
        logo_url: Some("https://a/\"b".into()),
        colour: Some("#FFE600".into()),
        footer: footer.map(|(locale, text)| (locale.parse().unwrap(), text.into())).into(),
        ..Brand::default()
    };
    let layout = &Layout::new(&brand).unwrap();
    let sending = Sending { layout, unsubscribe_url: Some("https://a/u?b&c"), ..Sending::default() };
    let mail = sending.mail(&mail("markdown", "[Go](https://a)"), json!({}));
    for piece in ["&lt;b&gt; @@content@@ {{ 1 }}", "&lt;i&gt;<br>@@subject@@", "/&quot;b", "u?b&amp;c"] {
        assert!(mail.html.contains(piece), "{piece}");
    }
    assert!(content(&mail).contains("color: #000000"), "a pale button needs dark words");
    assert!(mail.text.ends_with("Unsubscribe: https://a/u?b&c\n"));
}

#[test]
fn a_faulty_brand_is_refused_with_every_fault() {
    let brand = Brand {
        name: " ".into(),
        logo_url: Some("javascript:a()".into()),
        colour: Some("red;a:b".into()),
        footer: [(Default::default(), "a".repeat(1_001))].into(),
        ..Brand::default()
    };
    let faults = Layout::new(&brand).err().unwrap();
    let pointers: Vec<_> = faults.iter().map(|fault| &fault.pointer).collect();
    assert_eq!(pointers, ["/name", "/logo_url", "/colour", "/footer/en"]);
}

#[test]
fn emphasis_works_beside_punctuation_in_chinese() {
    assert_eq!(written("markdown", "**注意:**带证件", ""), "<p><strong>注意:</strong>带证件</p>");
    assert_eq!(written("markdown", "请带*(身份证)*入场, 2 * 3 * 4", ""), "<p>请带<em>(身份证)</em>入场, 2 * 3 * 4</p>");
}

#[test]
fn an_address_that_is_typed_or_given_as_a_url_is_a_link() {
    let link = r#"<a href="https://a.example/b?c=1">https://a.example/b?c=1</a>"#;
    for (body, expected) in [
        ("See https://a.example/b?c=1.", format!("See {link}.")),
        ("见https://a.example/b?c=1。", format!("见{link}。")),
        ("See {{ url }}.", format!("See {link}.")),
        ("See <{{ url }}>", format!("See {link}")),
        ("See ({{ url }})", format!("See ({link})")),
        ("See `{{ url }}`", "See <code>https://a.example/b?c=1</code>".to_owned()),
        ("See {{ x }}", "See https://anybody.example".to_owned()),
    ] {
        let given = json!({"url": "https://a.example/b?c=1", "x": "https://anybody.example"});
        let mail = Sending::default().mail(&mail("markdown", body), given);
        assert_eq!(unstyled(&mail), format!("<p>{expected}</p>"), "{body}");
    }
}

#[test]
fn a_mail_runs_in_the_direction_of_its_language() {
    let wording = |body| json!({"email": {"subject": "CS101", "body": body}});
    let source = source(json!({"en": wording("محمد has an exam"), "ar": wording("CS101 امتحان")}));
    let template = render::Template::compile(source).unwrap();
    for (locale, expected) in [("ar-EG", r#"dir="rtl" align="right""#), ("he", r#"dir="ltr" align="left""#)] {
        assert!(
            Sending { locale, ..Sending::default() }.mail(&template, json!({})).html.contains(expected),
            "{locale}"
        );
    }
}

#[test]
fn a_typed_address_is_linked_whole_and_alone() {
    for (body, expected) in [
        ("请看https://example.com/a。9月1日截止", vec!["/a"]),
        ("登录https://example.com/a，或访问https://example.com/b报名", vec!["/a", "/b"]),
        ("见**https://example.com/a**第2页", vec!["/a"]),
        ("https://example.com/wiki/数学 here", vec!["/wiki/数学"]),
        (
            "See https://example.com/d/a-_bc_-x/__init__.py, _https://example.com/~a~/b_",
            vec!["/d/a-_bc_-x/__init__.py", "/~a~/b"],
        ),
    ] {
        let html = written("markdown", body, "");
        let labels = html.split(">https://example.com").skip(1).map(|rest| rest.split_once("</a>").unwrap().0);
        assert_eq!(Vec::from_iter(labels), expected, "{html}");
    }
}
