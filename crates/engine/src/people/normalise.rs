//! Converts addresses, time zones and names to the canonical form in which they are stored and searched.

use std::collections::BTreeSet;

use domain::text::{clean, is_invisible};
use domain::wire::recipient::RecipientChange;
use domain::{AddressKind, Channel, Faults, Patch, Phrase, check_name};
use email_address::{EmailAddress, Options};
use phonenumber::{Mode, country};
use serde_json::Value;

use crate::time_zone;

/// RFC 5321's limit on a path, minus the angle brackets.
const EMAIL_BYTES: usize = 254;
/// Longer than any real number with punctuation, and short enough to parse quickly.
const PHONE_CHARS: usize = 40;
const DEVICE_BYTES: usize = 4_096;
const PHONE_DIGITS: std::ops::RangeInclusive<usize> = 6..=17;

/// Normalises each field. Errors are reported under the JSON pointer `parent`.
pub(crate) fn change(change: &mut RecipientChange, region: Option<country::Id>, parent: &str, faults: &mut Faults) {
    let mut field = |name: &str, patch: &mut Patch<String>, normalise: &dyn Fn(&str) -> Result<String, Phrase>| {
        if let Patch::Set(text) = patch {
            match normalise(text) {
                Ok(normal) => *text = normal,
                Err(fault) => faults.add(format!("{parent}/{name}"), fault),
            }
        }
    };
    let one_line = |text: &str| {
        let text = text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c));
        check_name(text).map(|()| text.to_owned())
    };
    field("name", &mut change.name, &one_line);
    field("email", &mut change.email, &email);
    field("phone", &mut change.phone, &|text| phone(text, region));
    field("wechat_openid", &mut change.wechat_openid, &|text| one_line(&clean(text)));
    field("time_zone", &mut change.time_zone, &|text| Ok(time_zone(text)?.iana_name().unwrap_or(text).to_owned()));
}

pub(crate) fn address(channel: Channel, value: &Value, region: Option<country::Id>) -> Result<String, Phrase> {
    match (channel.traits().address, value.as_str()) {
        (AddressKind::Device, _) => {
            device(value).filter(|device| device.len() <= DEVICE_BYTES).ok_or_else(|| Phrase::new("fault-device"))
        }
        (_, None) => Err(Phrase::new("fault-text")),
        (AddressKind::Mail, Some(text)) => email(text),
        (AddressKind::Phone, Some(text)) => phone(text, region),
        (AddressKind::Account, Some(text)) => {
            let id = clean(text);
            check_name(&id).map(|()| id)
        }
    }
}

/// A browser's subscription becomes `web:P256DH:AUTH:ENDPOINT`.
fn device(value: &Value) -> Option<String> {
    let is_token =
        |token: &&str| !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let Some(text) = value.as_str().map(str::trim) else {
        let key = |name| {
            Some(value["keys"].get(name)?.as_str()?.trim_end_matches('=').replace('+', "-").replace('/', "_"))
                .filter(|key| is_token(&&**key))
        };
        let endpoint = channels::web_address(value["endpoint"].as_str()?)?;
        return Some(format!("web:{}:{}:{endpoint}", key("p256dh")?, key("auth")?));
    };
    match text.split_once(':')? {
        _ if text.starts_with('{') => device(&Value::Object(serde_json::from_str(text).ok()?)),
        ("fcm" | "fcm-fid", token) if is_token(&token) => Some(text.to_owned()),
        ("apns" | "apns-sandbox", token) if is_token(&token) && hex::decode(token).is_ok() => Some(text.to_lowercase()),
        _ => None,
    }
}

/// Converts the domain to lower-case ASCII. The local part keeps its case, which may matter to the mail server.
pub(crate) fn email(text: &str) -> Result<String, Phrase> {
    let normal = || {
        let cleaned = (text.len() <= 4 * EMAIL_BYTES).then(|| clean(text))?;
        let (local, domain) = cleaned.rsplit_once('@')?;
        let address = format!("{local}@{}", idna::domain_to_ascii_strict(domain).ok()?);
        let plain =
            address.len() <= EMAIL_BYTES && !local.contains(|c: char| c == '"' || c.is_whitespace() || c.is_control());
        EmailAddress::parse_with_options(&address, Options::default().without_display_text()).ok().filter(|_| plain)?;
        Some(address)
    };
    normal().ok_or_else(|| Phrase::new("fault-email"))
}

/// Returns the number in E.164. A number without a country code is parsed as a number in `region`.
pub(crate) fn phone(text: &str, region: Option<country::Id>) -> Result<String, Phrase> {
    let text = &clean(text);
    let international = text.trim_start_matches('(').starts_with('+');
    if region.is_none() && !international {
        return Err(Phrase::new("fault-phone-region"));
    }
    // Rejects letters, which the parser would convert to keypad digits.
    let malformed = text.chars().count() > PHONE_CHARS || text.contains(char::is_alphabetic);
    let number = (!malformed).then(|| phonenumber::parse(region.filter(|_| !international), text).ok()).flatten();
    let number = number.filter(phonenumber::is_valid).ok_or_else(|| Phrase::new("fault-phone"))?;
    Ok(number.format().mode(Mode::E164).to_string())
}

/// `phone` is in E.164. In some countries, such as the United States, a number does not tell.
pub(crate) fn is_landline(phone: &str) -> bool {
    phonenumber::parse(None, phone)
        .is_ok_and(|number| number.number_type(&phonenumber::metadata::DATABASE) == phonenumber::Type::FixedLine)
}

/// Returns every stored address that the text could mean.
pub(crate) fn address_forms(text: &str, region: Option<country::Id>) -> BTreeSet<String> {
    let plain = clean(text).replace('。', ".");
    let inner = plain.rsplit_once('<').and_then(|(_, rest)| rest.split_once('>')).map_or(&*plain, |(inner, _)| inner);
    let inner = inner.trim_start_matches("mailto:").trim_start_matches("tel:");

    let mut forms = BTreeSet::from([text.to_owned()]);
    forms.extend(email(inner));
    forms.extend(phone(inner, region));
    let digits: String = inner.chars().filter(char::is_ascii_digit).collect();
    if PHONE_DIGITS.contains(&digits.len()) && !inner.contains(char::is_alphabetic) {
        forms.insert(format!("+{}", digits.trim_start_matches('0')));
        // Someone who phones support often omits their country code, and it may not be the default one.
        if !inner.contains('+') {
            let countries = (1..1_000).filter_map(|code: u16| phonenumber::metadata::DATABASE.by_code(&code)).flatten();
            forms.extend(countries.flat_map(|country| in_country(&digits, country)));
        }
    }
    forms
}

/// The numbers, in E.164, that a person in the country may mean by these digits.
fn in_country(digits: &str, country: &phonenumber::Metadata) -> impl Iterator<Item = String> {
    let national = match country.national_prefix() {
        Some(prefix) => digits.strip_prefix(prefix).map(|rest| rest.trim_start_matches('0')),
        // In Italy, for example, a leading zero is part of the number.
        None => Some(digits),
    };
    let kinds = country.descriptors();
    let kinds =
        [kinds.mobile(), kinds.fixed_line(), kinds.voip(), kinds.toll_free(), kinds.personal_number(), kinds.uan()];
    let fits =
        move |number: &&str| kinds.iter().flatten().any(|kind| kind.possible_length().contains(&(number.len() as u16)));
    let numbers = national.into_iter().chain([digits.trim_start_matches('0')]);
    numbers.filter(fits).map(|number| format!("+{}{number}", country.country_code()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_is_read_as_people_type_it() {
        for typed in [
            "13800138000",
            "138 0013 8000",
            "138-0013-8000",
            "+86 138 0013 8000",
            "008613800138000",
            "(+86) 13800138000",
        ] {
            assert_eq!(phone(typed, Some(country::Id::CN)).as_deref(), Ok("+8613800138000"), "{typed}");
        }
        assert_eq!(phone("+44 20 7946 0958", Some(country::Id::CN)).as_deref(), Ok("+442079460958"));
        assert_eq!(phone("13800138000", None).unwrap_err().code, "fault-phone-region");
        for wrong in ["1380013800", "+86 138 CALL HOME", "+", "1.38E+10"] {
            assert_eq!(phone(wrong, Some(country::Id::CN)).unwrap_err().code, "fault-phone", "{wrong}");
        }
    }

    #[test]
    fn a_bare_number_is_tried_only_with_calling_codes_that_exist() {
        let forms = address_forms("07400 123456", None);
        let is_tried = |code: u16| forms.contains(&format!("+{code}7400123456"));
        assert_eq!([1, 44, 86, 91].map(is_tried), [true; 4]);
        assert_eq!([33, 998].map(is_tried), [false; 2]);
        assert_eq!([2, 10, 28, 440, 999].map(is_tried), [false; 5]);
    }

    #[test]
    fn a_bare_number_may_have_its_own_country_s_prefix() {
        for (typed, stored) in [
            ("02 3661 8300", "+39 02 3661 8300"),
            ("01 23 45 67 89", "+225 01 23 45 67 89"),
            ("8 912 345-67-89", "+7 912 345 67 89"),
            ("8 029 491-19-11", "+375 29 491 19 11"),
            ("06 20 123 4567", "+36 20 123 4567"),
            ("1 (201) 555-0123", "+1 201 555 0123"),
        ] {
            assert!(address_forms(typed, Some(country::Id::GB)).contains(&phone(stored, None).unwrap()), "{typed}");
        }
    }

    #[test]
    fn an_email_keeps_its_mailbox_and_gets_an_ascii_domain() {
        assert_eq!(email(" Li.Wei@Example.COM ").as_deref(), Ok("Li.Wei@example.com"));
        assert_eq!(email("li@例子.中国").as_deref(), Ok("li@xn--fsqu00a.xn--fiqs8s"));
        for wrong in ["li", "li@", "@example.com", "Li <li@example.com>", "a@b.c\r\nBcc: d@e.f", "a@b.c, d@e.f"] {
            assert!(email(wrong).is_err(), "{wrong}");
        }
    }
}
