//! Finds the header under any title, and what its columns hold.

use std::io::{Read, Seek};
use std::ops::ControlFlow;

use domain::Phrase;
use domain::wire::roster::RosterField;

use crate::table::{Row, Table};
use crate::{Result, refusal};

/// How many rows from the top may be the header, not counting empty ones.
const HEAD_ROWS: usize = 30;

/// A column with such a remark gives way to the learner's own.
const SOMEBODY_ELSES: [&str; 4] = ["家长", "监护人", "parent", "guardian"];

type Columns = Vec<Option<RosterField>>;

/// Names without case, spaces or signs: the sure ones, and those that serve when no sure one is there.
fn names(field: RosterField) -> [&'static str; 2] {
    match field {
        RosterField::Id => [
            "id recipient recipientid userid studentid studentno studentnumber learnerid employeeid staffid \
             学号 學號 工号 学员id 学生id 用户id 学员编号 学生编号 用户编号 学生学号 学工号",
            "idnumber username account 编号 账号 帐号 用户名 学籍号 考号 准考证号",
        ],
        RosterField::Name => [
            "name fullname displayname studentname learnername 姓名 学生姓名 学员姓名 考生姓名 真实姓名",
            "名字 名称 昵称",
        ],
        RosterField::Email => {
            ["email emailaddress 邮箱 电子邮箱 电子邮件 邮箱地址 电邮 郵箱 電子郵件", "mail 邮件 邮件地址"]
        }
        RosterField::Phone => [
            "mobile mobilephone mobilenumber mobileno cell cellphone 手机 手机号 手机号码 本人手机 学生手机 移动电话 手機 手機號碼",
            "phone phonenumber phoneno telephone tel 电话 电话号码 联系电话 联系方式 電話",
        ],
        RosterField::WechatOpenid => ["openid wechatopenid 微信openid", ""],
        RosterField::Locale => ["locale language 语言", "lang"],
        RosterField::TimeZone => ["timezone 时区", "tz"],
    }
}

/// The field that a header names, and whether it is a sure name. A remark in brackets is ignored, and so is a
/// translation after a slash or on a second line.
fn meaning(header: &str) -> Option<(RosterField, bool)> {
    let name = header.split(['(', '（', '[', '【', '/', '\n']).next().unwrap_or_default();
    let name: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    RosterField::ALL.iter().find_map(|&field| {
        let rank = names(field).iter().position(|names| names.split_whitespace().any(|known| known == name))?;
        Some((field, rank == 0 && !SOMEBODY_ELSES.iter().any(|word| header.to_lowercase().contains(word))))
    })
}

#[derive(Default)]
pub struct Header {
    /// 0 if there is none.
    pub row: u32,
    pub cells: Vec<String>,
    /// The columns in use near the top.
    pub width: usize,
    meanings: Vec<Option<(RosterField, bool)>>,
}

impl Header {
    /// Takes the `given` row, or else the one that is most like a header.
    pub fn find<R: Read + Seek>(table: &mut Table<R>, layout: usize, given: Option<u32>) -> Self {
        let mut head = Vec::new();
        // A fault of the layout that is chosen comes up again, when it is read through.
        _ = table.rows(layout, &mut |row| {
            head.extend((row.number >= given.unwrap_or_default()).then_some(row));
            if head.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let width = head.iter().map(|row| row.filled().len()).max().unwrap_or_default();
        let candidates = head.into_iter().filter(|row| given.is_none_or(|given| given == row.number)).map(Self::of);
        let best = candidates.min_by_key(|header| std::cmp::Reverse(header.likeness()));
        Self { width, ..best.unwrap_or(Self { row: given.unwrap_or_default(), ..Self::default() }) }
    }

    fn of(row: Row) -> Self {
        let (width, meanings) = (row.filled().len(), row.cells.iter().map(|cell| meaning(cell)).collect());
        Self { row: row.number, cells: row.cells, width, meanings }
    }

    fn names_field(&self, field: RosterField) -> bool {
        self.meanings.iter().flatten().any(|(named, _)| *named == field)
    }

    pub fn names_ids(&self) -> bool {
        self.names_field(RosterField::Id)
    }

    /// The greater, the likelier that this is the header and that its separator is the right one.
    pub fn likeness(&self) -> (usize, bool, usize) {
        (RosterField::ALL.iter().filter(|field| self.names_field(**field)).count(), self.names_ids(), self.width)
    }

    /// A header that is repeated for each printed page is not a learner.
    pub fn is_above(&self, row: &Row) -> bool {
        row.number > self.row && row.cells != self.cells
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.width).map(|column| self.cells.get(column).cloned().unwrap_or_default()).collect()
    }

    /// The field of each column by its name, and the doubt if two have an equal claim to one.
    pub fn recognised(&self) -> (Columns, Option<Phrase>) {
        let (mut columns, mut doubt) = (vec![None; self.width], None);
        for &field in RosterField::ALL {
            let claims = |sure| (0..self.meanings.len()).filter(move |at| self.meanings[*at] == Some((field, sure)));
            let mut best = claims(claims(true).next().is_some());
            match (best.next(), best.next()) {
                (Some(first), Some(second)) => {
                    let both = Phrase::new("roster-two-columns").with("first", &self.cells[first]);
                    doubt = doubt.or(Some(both.with("second", &self.cells[second])));
                }
                (Some(only), None) => columns[only] = Some(field),
                (None, _) => {}
            }
        }
        (columns, doubt)
    }

    /// As [`Self::recognised`], from a list such as `,id,name,,phone`.
    pub fn chosen(&self, list: &str) -> Result<(Columns, Option<Phrase>)> {
        let field = |word: &str| (!word.is_empty()).then(|| word.parse()).transpose();
        let mut columns: Columns =
            list.split(',').map(str::trim).map(field).collect::<std::result::Result<_, _>>().map_err(|_| {
                let fields: Vec<&str> = RosterField::ALL.iter().map(|field| field.as_str()).collect();
                refusal("/columns", Phrase::new("roster-unknown-field").with("fields", fields.join(", ")))
            })?;
        let beyond = columns.iter().skip(self.width).any(Option::is_some);
        let repeated =
            RosterField::ALL.iter().any(|field| columns.iter().flatten().filter(|f| *f == field).count() > 1);
        columns.resize(self.width, None);
        let doubt = if beyond {
            Some(Phrase::new("roster-fewer-columns").count("count", self.width))
        } else {
            repeated.then(|| Phrase::new("roster-field-twice"))
        };
        Ok((columns, doubt))
    }
}
