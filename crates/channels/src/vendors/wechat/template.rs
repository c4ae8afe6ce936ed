use serde::Deserialize;

use crate::Reply;
use crate::http::Answer;

#[derive(Clone, Debug, PartialEq)]
pub struct WechatTemplate {
    pub id: String,
    pub title: String,
    /// As WeChat gives it, with `{{thing1.DATA}}` for each keyword.
    pub content: String,
    pub example: String,
    pub keywords: Vec<WechatKeyword>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WechatKeyword {
    /// Such as `thing1`.
    pub name: String,
    /// Such as `thing`.
    pub kind: String,
    /// The text before the keyword, such as `课程名称`.
    pub label: String,
}

#[derive(Deserialize)]
struct List {
    template_list: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    template_id: String,
    title: String,
    content: String,
    example: Option<String>,
}

pub(super) fn read(answer: &Answer) -> Result<Vec<WechatTemplate>, Reply> {
    let templates = answer.json::<List>()?.template_list.into_iter().map(|listed| WechatTemplate {
        keywords: listed.content.split(".DATA}}").filter_map(keyword).collect(),
        id: listed.template_id,
        title: listed.title,
        content: listed.content,
        example: listed.example.unwrap_or_default(),
    });
    Ok(templates.collect())
}

/// Skips `first` and `remark`, which WeChat does not display.
fn keyword(up_to_name: &str) -> Option<WechatKeyword> {
    let (before, name) = up_to_name.rsplit_once("{{")?;
    let label = before.rsplit('\n').next()?.trim().trim_end_matches([':', '：']);
    (!matches!(name, "first" | "remark")).then(|| WechatKeyword {
        name: name.to_owned(),
        kind: name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(),
        label: label.to_owned(),
    })
}
