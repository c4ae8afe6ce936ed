//! Shows a letter while it is written.

use domain::message::Message;

use domain::scenario::DeliverTo;
use domain::view::announcement::AnnouncementRequest;
use domain::view::letter::{Letter, LetterPreview};
use domain::wire::event::{Addressee, EventRequest};
use domain::wire::recipient::Person;
use domain::{Code, Faults, Object, Permission, Problem, ProblemCode};
use store::expansions::AudienceSpec;

use super::{headings, messages_for, stand_in};
use crate::delivery::{Chunks, Personal, PinnedEvent, Target, load_targets, preview_guardians};

use crate::intake::events::check::{Wording, check_worded};
use crate::{Caller, Engine, Grant, Result};

/// A letter in one of its languages, as one reader gets it.
pub(crate) struct Sample {
    pub event: PinnedEvent,
    pub target: Target,
    learners: usize,
}

impl Engine {
    /// Shows the language and the learner with these numbers, even while the letter has faults.
    #[crate::boxed]
    pub async fn preview_letter(
        &self,
        caller: &Caller,
        request: &AnnouncementRequest,
        organisations: &[Code],
        (language, learner): (usize, usize),
    ) -> Result<LetterPreview> {
        let grant = self.require_or_teach(caller, Permission::Announce)?;
        let (forecast, faults) = match self.check_in_each(caller, request, organisations).await {
            Ok(checked) => (Some(checked.iter().map(|(_, _, forecast)| forecast).sum()), Vec::new()),
            Err(problem) if problem.code == ProblemCode::ValidationFailed => (None, problem.faults),
            Err(problem) => return Err(problem),
        };
        let Sample { event, target, learners } = self.sample(&grant, request, language, learner).await?;
        let learner = target.learner().map(|one| Person { id: one.platform_id.clone(), name: one.name.clone() });
        Ok(LetterPreview {
            messages: messages_for(&self.catalogue(), &event, &target),
            learner,
            learners,
            forecast,
            faults,
        })
    }

    /// In each language, so that an approver reads them all, and for no learner in particular.
    pub(super) async fn first_messages(
        &self,
        grant: &Grant<'_>,
        request: &AnnouncementRequest,
    ) -> Result<Vec<Message>> {
        let mut messages = Vec::new();
        for language in 0..request.letter.as_ref().map_or(0, |letter| letter.words.len()) {
            let Sample { event, target, .. } = self.sample(grant, request, language, usize::MAX).await?;
            messages.extend(messages_for(&self.catalogue(), &event, &target));
        }
        Ok(messages)
    }

    pub(crate) async fn sample(
        &self,
        grant: &Grant<'_>,
        request: &AnnouncementRequest,
        language: usize,
        learner: usize,
    ) -> Result<Sample> {
        let (letter, ignored) = (request.letter.as_ref().ok_or_else(Problem::internal)?, &mut Faults::default());
        let letter = Letter { words: Vec::from_iter(letter.words.get(language).cloned()), ..letter.clone() };
        let deliver_to = request.deliver_to.filter(|to| *to == DeliverTo::Guardians).or(Some(DeliverTo::Learner));
        let mut value =
            EventRequest { everyone: true, deliver_to, question: request.question.clone(), ..EventRequest::default() };
        let (made, given) = self.word_letter(grant.actor, &letter, &mut value, ignored).await?;

        // Until there is a learner to show, a field shows its column's heading.
        let mut variables: Object = headings(request);
        variables.retain(|name, _| made.columns.iter().any(|column| render::column_variable(*column) == *name));
        value.question = None;
        let given = given.into_iter().chain(variables.clone()).collect();
        let (catalogue, nobody) = (self.catalogue(), AudienceSpec::default());
        let mut event = check_worded(
            &self.vault,
            &catalogue,
            &self.clock,
            grant.actor,
            value.into(),
            nobody,
            Wording::Letter(given),
        )?
        .event;

        let db = &mut self.store.reader();
        let (mut target, learners) = match &letter.sheet {
            Some(sheet) => {
                let mut rows = self.check_sheet(grant, sheet, &made.columns, ignored).await?;
                let (count, mut found) = (rows.len(), Vec::new());
                if let Some(Addressee::Described(row)) = (learner < count).then(|| rows.swap_remove(learner)) {
                    found = store::recipients::find(db, &Vec::from_iter(&row.id)).await?;
                    variables = row.variables;
                }
                (
                    load_targets(&self.vault, db, &Vec::from_iter(found.iter().map(|row| row.id)))
                        .await?
                        .into_values()
                        .next(),
                    count,
                )
            }
            None => {
                let (audience_spec, skipped) = (self.audience_of(grant, request, ignored).await?, Default::default());
                let first = Chunks::new(&audience_spec, &skipped).next(&self.vault, db).await?.unwrap_or_default();
                (first.get(learner).cloned(), first.len())
            }
        };
        target = preview_guardians(&self.vault, db, &event, Vec::from_iter(target)).await?.into_iter().next();
        let personal = Some(Personal::new(&event.template, variables, Default::default()).0.into());
        event.row.question = request.question.clone().map(store::Json);
        let target =
            Target { personal, ..target.unwrap_or_else(|| stand_in(&event, &event.template.source().default_locale)) };
        Ok(Sample { event, target, learners })
    }
}
