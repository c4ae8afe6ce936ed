//! Checks that the content is complete: both languages, no blank field, and what vendors require.

use domain::template::Content;
use domain::{Channel, Language, Phrase};
use i18n::Label;

use super::Findings;
use crate::field::{Role, filled};
use crate::template::Part;
use crate::{Template, wechat};

pub fn check(template: &Template, findings: &mut Findings) {
    for &language in Language::ALL {
        coverage(template, language, findings);
    }
    for part in &template.parts {
        bindings(part, &template.source().content[&part.locale], findings);
        for field in &part.fields {
            if !field.role.may_be_empty() && field.script.source().trim().is_empty() {
                findings.error(&field.pointer, Phrase::new("render-empty"));
            }
            if let Role::Keyword(name) = &field.role {
                keyword(name, &field.pointer, findings);
            }
        }
    }
}

fn coverage(template: &Template, language: Language, findings: &mut Findings) {
    let wanted = domain::Locale::from(language);
    let parts = || template.parts.iter().filter(|part| part.locale.primary() == wanted.primary());
    let Some(locale) = parts().next().map(|part| &part.locale) else {
        let detail = Phrase::new("render-missing-locale").with("locale", &wanted);
        return findings.warn(&format!("/content/{wanted}"), detail);
    };
    for &channel in Channel::WORDED.iter().filter(|channel| **channel != Channel::Push) {
        if template.has(channel, locale) && parts().all(|part| part.channel != channel) {
            let detail = Phrase::new("render-missing-channel").nest("channel", channel.label());
            findings.warn(&format!("/content/{locale}/{channel}"), detail.with("locale", locale));
        }
    }
}

fn keyword(name: &str, pointer: &str, findings: &mut Findings) {
    if ["first", "remark"].contains(&name) {
        findings.warn(pointer, Phrase::new("render-wechat-dropped").with("name", name));
    } else if !wechat::TYPES.contains(&wechat::keyword_type(name)) {
        findings.warn(pointer, Phrase::new("render-wechat-unknown").with("name", name));
    }
}

fn bindings(part: &Part, content: &Content, findings: &mut Findings) {
    let mut require = |path: &str, present: bool, detail: Phrase| {
        if !present {
            findings.error(&(part.pointer() + path), detail);
        }
    };
    let given = |id: Option<&String>| id.is_none_or(|id| !id.trim().is_empty());
    let empty = || Phrase::new("render-empty");
    match (part.channel, content) {
        (Channel::Wechat, Content { wechat: Some(card), .. }) => {
            require("/fields", !card.fields.is_empty(), Phrase::new("render-wechat-no-keywords"));
            let app_id = card.mini_program.as_ref().map(|program| &program.app_id);
            require("/mini_program/app_id", given(app_id), empty());
        }
        (Channel::Sms, Content { sms: Some(sms), .. }) => {
            let code = sms.aliyun.as_ref().map(|aliyun| &aliyun.template_code);
            let id = sms.tencent.as_ref().map(|tencent| &tencent.template_id);
            let worded = filled(&sms.text).is_some() || code.or(id).is_some();
            require("/text", worded, Phrase::new("render-sms-nothing"));
            require("/aliyun/template_code", given(code), empty());
            require("/tencent/template_id", given(id), empty());
        }
        _ => {}
    }
}
