//! The column names that school offices and other systems use.

use domain::text::search_key;
use domain::wire::roster::RosterField;

/// Optional prefixes of a column name, as in `Student Email`.
const OWNERS: &str = "student learner pupil employee staff user primary legal 学生 學生 学员 考生 员工 用户 本人 个人";
const PHONE_WORDS: [&str; 7] = ["phone", "mobile", "tel", "电话", "手机", "電話", "手機"];

/// Returns a field's preferred column names, then its fallback names, in lower case without spaces or punctuation.
fn names(field: RosterField) -> [&'static str; 2] {
    match field {
        RosterField::Id => [
            "id recipient recipientid studentno studentnumber sourcedid sisid canvasuserid adno admissionnumber 学号 學號 工号 学员编号 \
             学生编号 用户编号 学工号",
            "idnumber username account sisuserid upn 编号 账号 帐号 用户名 学籍号 考号 准考证号",
        ],
        RosterField::Name => {
            ["name fullname displayname 姓名 真实姓名", "student learner pupil 学生 学员 中文名 名称 昵称"]
        }
        RosterField::GivenName => ["firstname givenname forename 名 名字", "first"],
        RosterField::FamilyName => ["lastname familyname surname 姓 姓氏", "last"],
        RosterField::Email => {
            ["email emailaddress 邮箱 电子邮箱 电子邮件 电子邮件地址 邮箱地址 电邮 郵箱 電子郵件", "mail 邮件 邮件地址"]
        }
        RosterField::Phone => [
            "mobile mobilephone mobilenumber mobileno cell cellphone sms phone2 手机 手机号 手机号码 移动电话 手機 手機號碼",
            "phone phone1 phonenumber phoneno telephone tel 电话 电话号码 联系电话 联系方式 電話",
        ],
        RosterField::WechatOpenid => ["openid wechatopenid 微信openid", ""],
        RosterField::Locale => ["locale language 语言", "lang"],
        RosterField::TimeZone => ["timezone 时区", "tz"],
        RosterField::Class => [
            "class classes classname homeroom tutorgroup reggroup registrationform 班级 班 班级名称 行政班 教学班 班級",
            "",
        ],
        RosterField::Grade => ["yeargroup gradelevel 年级 年級", "grade year"],
        RosterField::GuardianRelation => ["relation relationship 关系 与学生关系 与学生的关系 称谓", ""],
        _ => ["", ""],
    }
}

/// Normalises a column name. Drops a note in brackets, and a translation after a slash or on a second line.
pub fn simplified(header: &str) -> String {
    let name = header.split(['(', '（', '[', '【', '/', '\n']).next().unwrap_or_default();
    search_key(&name.replace("'s ", " ")).replace(|c: char| !c.is_alphanumeric(), "")
}

/// Returns the field that a column name means, and whether it is a preferred name for that field.
pub fn meaning(header: &str) -> Option<(RosterField, bool)> {
    let look_up = |name: &str| {
        RosterField::ALL.iter().find_map(|&field| {
            let rank = names(field).iter().position(|names| names.split_whitespace().any(|known| known == name))?;
            Some((field, rank == 0))
        })
    };
    let name = simplified(header);
    let with_owner =
        |name: &str| look_up(name).or_else(|| OWNERS.split(' ').find_map(|owner| look_up(name.strip_prefix(owner)?)));
    // The same name in two languages, as in `学号 Student ID`.
    let (english, chinese): (String, String) = name.chars().partition(char::is_ascii);
    let bilingual =
        || with_owner(&chinese).filter(|(field, _)| with_owner(&english).is_some_and(|(other, _)| other == *field));
    let numbered_class =
        || with_owner(name.trim_end_matches(char::is_numeric)).filter(|(field, _)| *field == RosterField::Class);
    with_owner(&name).or_else(bilingual).or_else(numbered_class)
}

pub fn names_the_learner(header: &str) -> bool {
    OWNERS.split(' ').any(|owner| simplified(header).starts_with(owner))
}

pub fn mentions_a_phone(header: &str) -> bool {
    PHONE_WORDS.iter().any(|word| header.to_lowercase().contains(word))
}
