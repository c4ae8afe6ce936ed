//! A course's announcements and released grades.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::json;

use super::activities::COURSES_AT_ONCE;
use super::service::{DISCUSSIONS, FORUMS, GRADES};
use super::{Course, Reader, time};
use crate::model::{Audience, Feed, News, variables};
use crate::{Failure, Request, Result, text};

#[derive(Deserialize)]
pub struct Forum {
    id: u64,
    course: u64,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    numdiscussions: u64,
}

impl Forum {
    fn feed(&self) -> String {
        format!("announcements {}", self.course)
    }

    pub fn has_changed(&self, request: &Request) -> bool {
        request.known_feeds.get(&self.feed()) != Some(&self.numdiscussions.to_string())
    }
}

impl Reader<'_> {
    /// Each course's forum for announcements.
    pub async fn forums(&mut self, courses: &[&Course]) -> Result<HashMap<u64, Forum>> {
        let (mut all, is_wanted) =
            (HashMap::new(), self.request.reads_news(self.service.source.settings.tell.announcements));
        for courses in courses.chunks(COURSES_AT_ONCE).filter(|_| is_wanted) {
            let ids = Vec::from_iter(courses.iter().map(|course| course.id));
            let forums = self.service.call::<Vec<Forum>>(FORUMS, json!({"courseids": ids})).await;
            let forums = self.model.part(FORUMS.0, forums)?.into_iter().flatten();
            all.extend(forums.filter(|forum| forum.kind == "news").map(|forum| (forum.course, forum)));
        }
        Ok(all)
    }

    pub async fn announcements(&self, course: &Course, forum: &Forum) -> Result<Feed> {
        #[derive(Deserialize)]
        struct Answer {
            discussions: Vec<Discussion>,
        }
        #[derive(Deserialize)]
        struct Discussion {
            discussion: u64,
            subject: String,
            message: String,
            /// -1 for everybody.
            groupid: i64,
            timestart: i64,
            timeend: i64,
        }
        let (source, now) = (self.service.source, self.request.now);
        let Answer { mut discussions } =
            self.service.call(DISCUSSIONS, json!({"forumid": forum.id, "sortorder": 3})).await?;
        if discussions.is_empty() && forum.numdiscussions > 0 {
            return Err(Failure::empty());
        }
        // Without a stamp it is read at each sync, until those that wait have been told.
        let waiting = discussions.extract_if(.., |one| time(one.timestart) > Some(now)).count();
        let stamp = if waiting == 0 { forum.numdiscussions.to_string() } else { String::new() };
        let news = |one: Discussion| {
            let group = if one.groupid > 0 {
                source.key(&format!("moodle-group-{}", one.groupid))
            } else {
                course.group(source)
            };
            let url = format!("{}/mod/forum/discuss.php?d={}", self.service.site, one.discussion);
            let (title, body) = (text::html_name(&one.subject), text::html_body(&one.message));
            News {
                key: (text::kind("moodle-announcement"), source.key(&one.discussion.to_string())),
                variables: variables([
                    ("title", Some(&title)),
                    ("body", Some(&body)),
                    ("course_name", Some(&course.fullname)),
                    ("url", Some(&url)),
                ]),
                audience: Audience::Groups(Vec::from_iter(
                    time(one.timeend).is_none_or(|end| end > now).then_some(group),
                )),
            }
        };
        let (told, items) = (source.settings.tell.announcements, discussions.into_iter().rev().map(news).collect());
        Ok(Feed { key: forum.feed(), stamp, scenario: "course.announcement", told, items })
    }

    /// Only the grade report leaves out marks that are hidden or in review. A course's total could still give them
    /// away, so only activities count.
    pub async fn grades(&self, course: &Course) -> Result<Option<Feed>> {
        #[derive(Deserialize)]
        struct Answer {
            usergrades: Vec<OfUser>,
        }
        #[derive(Deserialize)]
        struct OfUser {
            userid: u64,
            gradeitems: Vec<Item>,
        }
        #[derive(Deserialize)]
        struct Item {
            id: u64,
            itemname: Option<String>,
            itemtype: String,
            graderaw: Option<f64>,
            gradeishidden: Option<bool>,
            gradehiddenbydate: Option<bool>,
        }
        let source = self.service.source;
        let Answer { usergrades } = self.service.call(GRADES, json!({"courseid": course.id})).await?;
        let (is_empty, mut released) = (usergrades.is_empty(), BTreeMap::new());
        for OfUser { userid, gradeitems } in usergrades {
            let is_shown = |item: &Item| item.gradeishidden == Some(false) && item.gradehiddenbydate != Some(true);
            for item in gradeitems
                .into_iter()
                .filter(|item| item.itemtype == "mod" && item.graderaw.is_some() && is_shown(item))
            {
                released.entry(item.id).or_insert((item.itemname, Vec::new())).1.push(userid.to_string().into());
            }
        }
        let url = format!("{}/grade/report/user/index.php?id={}", self.service.site, course.id);
        let news = |(id, (name, learners)): (u64, (Option<String>, _))| News {
            key: (text::kind("moodle-grade"), source.key(&id.to_string())),
            variables: variables([
                ("activity_name", name.map(|name| text::name(&name)).as_deref()),
                ("course_name", Some(&course.fullname)),
                ("url", Some(&url)),
            ]),
            audience: Audience::People(learners),
        };
        let (key, told, items) =
            (format!("grades {}", course.id), source.settings.tell.grades, released.into_iter().map(news).collect());
        Ok((!is_empty).then(|| Feed { key, stamp: String::new(), scenario: "grade.released", told, items }))
    }
}
