//! Each learner's own time for an activity, and whether they have handed in.

use std::collections::HashMap;

use domain::{Period, Time};
use serde::Deserialize;
use serde_json::json;

use super::activities::{Assignment, Details, Quiz};
use super::people::Member;
use super::service::{OVERRIDES, PARTICIPANT, PARTICIPANTS, SUBMISSION_STATUS, SUBMISSIONS, Warning};
use super::{Reader, time};
use crate::model::{Learner, Work};
use crate::{Failure, Result, Scope};

const SUBMITTED: &str = "submitted";

#[derive(Deserialize)]
struct Participant {
    id: u64,
    submissionstatus: Option<String>,
    #[serde(default)]
    grantedextension: bool,
    /// Absent for somebody who is in no team, or in several. They share team 0.
    groupid: Option<u64>,
}

#[derive(Deserialize)]
struct Submission {
    /// 0 for a team's.
    userid: u64,
    groupid: u64,
    status: String,
    timemodified: i64,
}

#[derive(Deserialize)]
struct Override {
    userid: Option<u64>,
    groupid: Option<u64>,
    timeclose: Option<i64>,
}

impl Reader<'_> {
    pub async fn learners(&self, details: &Details, roster: &[Member]) -> Result<Vec<Learner>> {
        let roster = if self.request.scope == Scope::Sample { &roster[..roster.len().min(3)] } else { roster };
        match details {
            _ if roster.is_empty() => Ok(Vec::new()),
            Details::Assignment(assignment) => self.of_assignment(assignment, roster).await,
            Details::Quiz(quiz) => self.of_quiz(quiz, roster).await,
        }
    }

    async fn of_assignment(&self, assignment: &Assignment, roster: &[Member]) -> Result<Vec<Learner>> {
        let arguments = json!({"assignid": assignment.id, "groupid": 0, "filter": "", "onlyids": 1});
        let mut participants: Vec<Participant> = self.service.call(PARTICIPANTS, arguments).await?;
        if participants.is_empty() {
            return Err(Failure::empty());
        }
        participants.retain(|participant| roster.iter().any(|member| member.id == participant.id));
        let times = self.times(assignment, &participants).await?;
        let by_team = assignment.teamsubmission == 1 && assignment.requireallteammemberssubmit == 0;
        let has_submitted = |participant: &Participant| participant.submissionstatus.as_deref() == Some(SUBMITTED);
        let is_needed = by_team || self.request.scope == Scope::Sample || participants.iter().any(has_submitted);
        let submissions = if is_needed { self.submissions(assignment, by_team).await? } else { Vec::new() };
        let work = |participant: &Participant| {
            let whose = if by_team { (0, participant.groupid.unwrap_or(0)) } else { (participant.id, 0) };
            let own = submissions.iter().find(|one| (one.userid, one.groupid) == whose);
            let handed_in = own.filter(|own| own.status == SUBMITTED);
            match handed_in {
                Some(own) if by_team || has_submitted(participant) => Work::HandedIn(time(own.timemodified)),
                None if by_team && own.is_none() && submissions.is_empty() => Work::Unknown,
                None if !by_team && has_submitted(participant) => Work::HandedIn(None),
                _ => Work::Open,
            }
        };
        let learner = |member: &Member| Learner {
            id: member.source_id(),
            at: times.get(&member.id).copied(),
            work: participants.iter().find(|participant| participant.id == member.id).map_or(Work::Unknown, work),
        };
        Ok(roster.iter().map(learner).collect())
    }

    /// Moodle 4.5 cannot list an assignment's overrides, so it is asked for each learner. That date leaves out the
    /// extension. The time that remains is counted to the later of the two.
    async fn times(&self, assignment: &Assignment, participants: &[Participant]) -> Result<HashMap<u64, Time>> {
        #[derive(Deserialize)]
        struct Dated {
            duedate: i64,
        }
        #[derive(Deserialize)]
        struct Status {
            lastattempt: Attempt,
        }
        #[derive(Deserialize)]
        struct Attempt {
            extensionduedate: Option<i64>,
        }
        let about = |participant: &Participant| json!({"assignid": assignment.id, "userid": participant.id});
        let dates = self.service.call_each::<Dated>(PARTICIPANT, participants.iter().map(about).collect()).await?;
        let dated =
            participants.iter().zip(dates).filter_map(|(one, dated)| Some((one.id, time(dated.ok()?.duedate)?)));
        let mut times: HashMap<u64, Time> = dated.collect();
        let extended = Vec::from_iter(participants.iter().filter(|one| one.grantedextension));
        let statuses = self
            .service
            .call_each::<Status>(SUBMISSION_STATUS, extended.iter().map(|one| about(one)).collect())
            .await?;
        for (participant, status) in extended.into_iter().zip(statuses) {
            if let Some(until) = status.ok().and_then(|status| time(status.lastattempt.extensionduedate?)) {
                times.entry(participant.id).and_modify(|at| *at = until.max(*at)).or_insert(until);
            }
        }
        Ok(times)
    }

    /// They carry the learners' texts, so only the recent ones are read, unless they decide for a team.
    async fn submissions(&self, assignment: &Assignment, by_team: bool) -> Result<Vec<Submission>> {
        #[derive(Deserialize)]
        struct Answer {
            assignments: Vec<OfAssignment>,
            warnings: Vec<Warning>,
        }
        #[derive(Deserialize)]
        struct OfAssignment {
            assignmentid: u64,
            submissions: Vec<Submission>,
        }
        let since = match self.request.scope {
            Scope::ChangesSince(since) if !by_team => since - Period::hours(1),
            Scope::Deadlines | Scope::Sample if !by_team => self.request.now - Period::days(1),
            _ => Time::default(),
        };
        let arguments = json!({"assignmentids": [assignment.id], "since": since.timestamp().as_second()});
        let Answer { assignments, warnings } = self.service.call(SUBMISSIONS, arguments).await?;
        // The code 3 only says that there are none.
        if let Some(warning) = warnings.iter().find(|warning| warning.warningcode != "3") {
            return Err(SUBMISSIONS.refused(&warning.warningcode));
        }
        Ok(assignments
            .into_iter()
            .filter(|one| one.assignmentid == assignment.id)
            .flat_map(|one| one.submissions)
            .collect())
    }

    async fn of_quiz(&self, quiz: &Quiz, roster: &[Member]) -> Result<Vec<Learner>> {
        #[derive(Deserialize)]
        struct Overrides {
            overrides: Vec<Override>,
        }
        #[derive(Deserialize)]
        struct Attempts {
            attempts: Vec<Attempt>,
        }
        #[derive(Deserialize)]
        struct Attempt {
            state: String,
            timefinish: i64,
        }
        let Overrides { overrides } = self.service.call(OVERRIDES, json!({"quizid": quiz.id})).await?;
        let calls = roster.iter().map(|member| json!({"quizid": quiz.id, "userid": member.id, "status": "all"}));
        let attempts = self.service.call_each::<Attempts>(self.service.attempts(), calls.collect()).await?;
        let learner = |(member, attempts): (&Member, Result<Attempts>)| {
            let work = attempts.map_or(Work::Unknown, |Attempts { attempts }| {
                let finished = attempts.iter().find(|attempt| ["finished", SUBMITTED].contains(&&*attempt.state));
                finished.map_or(Work::Open, |attempt| Work::HandedIn(time(attempt.timefinish)))
            });
            Learner { id: member.source_id(), at: time(closes_for(member, &overrides).unwrap_or(quiz.timeclose)), work }
        };
        Ok(roster.iter().zip(attempts).map(learner).collect())
    }
}

/// A learner's own override wins. Among their groups' the latest wins, and 0, which is no time, is the latest.
fn closes_for(member: &Member, overrides: &[Override]) -> Option<i64> {
    let own = overrides.iter().find(|one| one.userid == Some(member.id)).and_then(|one| one.timeclose);
    let of_groups = overrides.iter().filter(|one| member.groups.iter().any(|group| one.groupid == Some(group.id)));
    own.or(of_groups.filter_map(|one| one.timeclose).max_by_key(|closes| (*closes == 0, *closes)))
}
