use anyhow::Result;
use serde_json::json;
use testkit::aiosmtpd::{IndependentMailServer, SmtpTls, USERNAME};
use testkit::database::Database;

use crate::{exam_reminder, install};

testkit::on_both_databases!(empty: an_event_reaches_the_inbox_and_a_mail_server_that_others_wrote);

async fn an_event_reaches_the_inbox_and_a_mail_server_that_others_wrote(database: Database) -> Result<()> {
    let install = install(&database)?;
    let node = install.serve().await?;
    let api = node.api(&install.create_key("admin")?);
    let learner =
        json!({"name": "李伟", "email": "li.wei@example.com", "locale": "zh-CN", "time_zone": "Asia/Shanghai"});
    api.put("/recipients/9527", &learner).await?;

    for tls in [SmtpTls::None, SmtpTls::Starttls] {
        let mut server = IndependentMailServer::start(tls).await;
        api.send_mail_to(server.settings(), 1).await?;
        let mut event = exam_reminder();
        event["occasion"] = json!(tls.as_str());
        api.succeeded(&api.accept(&event).await?, 1).await?;

        let mail = server.next_mail().await;
        assert_eq!(mail.subject, "考试提醒：高等数学（二）");
        assert_eq!([&mail.sender_name, &mail.sender_address], ["明德学院", "no-reply@example.com"]);
        assert_eq!([&mail.recipient_name, &mail.envelope_to.join(" ")], ["李伟", "li.wei@example.com"]);
        for part in [&mail.text, &mail.html] {
            for words in ["李伟，你好：", "高等数学（二）", "2099年1月15日", "09:00", "祝考试顺利！"]
            {
                assert!(part.contains(words), "no {words} in {part}");
            }
        }
        assert!(mail.html.contains("</html>") && !mail.text.contains('<'), "{}\n{}", mail.html, mail.text);
        assert_eq!(mail.defects, [""; 0]);
        let secured = tls == SmtpTls::Starttls;
        assert_eq!((mail.tls, mail.login.as_deref()), (secured, secured.then_some(USERNAME)));
    }
    let inbox = api.inbox(9527).await?;
    assert_eq!(inbox.iter().map(|item| &item["title"]).collect::<Vec<_>>(), ["考试提醒：高等数学（二）"; 2]);
    Ok(())
}
