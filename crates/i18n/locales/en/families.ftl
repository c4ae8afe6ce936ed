deliver-to = Send to
deliver-to-learner = Learners
deliver-to-guardians = Their guardians
deliver-to-both = Learners and guardians
guardians = Guardians
guardians-none = No guardian is on record.
guardian-of = for { $name }
guardian-learners = Guardian of
guardian-add = Add a guardian
guardian-relation = Relation
guardian-relation-hint = Such as mother, carer or manager.
guardian-known-id = Or the id of somebody who is on record
guardian-known-id-hint = For the guardian of a brother or a sister. Their page shows the id.
guardian-shares = The learner has the same address for: { $channels }.
guardian-still-shares = The learner's own messages still reach this person by: { $channels }. Change the learner's address.
guardian-remove = Remove
guardian-removed = Removed
guardian-remove-question = Remove { $guardian } as a guardian of { $learner }?
guardian-remove-consequence = They get nothing more about this learner. Earlier messages leave their inbox, and their links stop working. No import brings them back.
guardian-restore = Add again
guardian-restore-question = Make { $guardian } a guardian of { $learner } again?
guardian-restore-consequence = Staff removed this guardian, perhaps because of a court order. They will get new messages about this learner.
question = Ask for an answer
question-none = No answer
question-acknowledge = “I have seen this”
question-yes-or-no = Yes or no
question-own = One of my choices
question-choices = Choices
question-choices-hint = One on each line, up to 10.
question-closes-at = Answers close at (optional)
question-remind = Remind those who have not answered
question-no-reminder = Only when I press Remind
question-hours-before = { $count } hours before it closes
question-days-before = { $count ->
    [one] A day before it closes
    *[other] { $count } days before it closes
    }
question-again = Change it and ask again
question-again-about = Sending this closes the earlier question, and everybody is asked again. The earlier answers stay with the earlier words.
question-reminder-title = Reminder: { $title }
choice-yes = Yes
choice-no = No
choice-seen = I have seen this
choice-own = { $text }
answers = Answers
answers-about = Answered for { $answered } of { $total } learners.
answers-acknowledged = Acknowledged
answers-conflict = In conflict
answers-seen = Seen, no answer
answers-not-seen = Not seen
answers-nobody = Nobody.
answers-more = These are the first { $count }. The CSV has them all.
answers-closes = Closes
answers-closed = Closed
answers-remind = { $count ->
    [one] Remind this one
    *[other] Remind these { $count }
    }
answers-reminding = { $count ->
    [one] A reminder is on its way for one learner
    *[other] Reminders are on their way for { $count } learners
    }
answers-on-paper = recorded by staff
answers-shared-address = through an address that the learner has too
answers-record = Record an answer
answers-record-short = Record
answers-record-about = For an answer about { $name } that came on paper or by phone. Your name is kept with it.
answers-given-by = Given by
answers-somebody-else = Somebody who is not on record
answers-answer = Answer
emergency = Emergency
emergency-about = Tells learners and guardians at once, by every channel. It needs no approval, and is audited.
emergency-kind-lockdown = Lockdown
emergency-kind-evacuation = Evacuation
emergency-kind-closure = Closing now
emergency-kind-other = Something else
emergency-sure = Send this emergency?
emergency-to-everyone = { $kind }: to every learner and guardian.
emergency-to-groups = { $count ->
    [one] { $kind }: to the learners and guardians of one group.
    *[other] { $kind }: to the learners and guardians of { $count } groups.
    }
emergency-only-groups = Only some groups
emergency-what = What has happened, and what should they do?
emergency-details = Anything to add (optional)
emergency-send = Send now
emergency-earlier = Emergencies that were sent
emergency-ongoing = Ongoing
emergency-over = All clear
emergency-all-clear = Send the all-clear
emergency-all-clear-about = It tells the same learners, and their guardians, that the emergency is over.
emergency-unacknowledged = { $count ->
    [one] No adult has acknowledged for one learner
    *[other] No adult has acknowledged for { $count } learners
    }
emergency-board-about = Of { $total } in all. This page keeps itself current.
drill = Drill
drill-about = The learners for whom an emergency would reach no adult. Nothing is sent.
drill-again = Check again
drill-found = No adult can be reached for { $count } of { $total } learners.
drill-more = These are the first { $count }.
drill-list = Learners with no reachable adult
drill-learner = Learner
drill-why = Why
drill-fix = What to do
drill-no-learners = No learners yet
drill-no-learners-advice = Import a roster with the guardians' names, mail addresses and phones.
drill-all-reached = Every learner has an adult who can be reached
drill-all-reached-advice = Learners checked: { $count }. An address counts until a message to it fails for good.
drill-no-guardian = No guardian is on record
drill-add-guardian = Add a guardian
drill-no-address = { $name } has no mail address or phone
drill-add-address = Add an address for { $name }
drill-obstacle = { $name }, by { $channel }: { $reason }
drill-set-up = Ask an administrator to set up { $channel } for emergencies
drill-ask-to-follow = Ask { $name } to follow the WeChat account
drill-correct-address = Ask { $name } for another address
drill-suppressed = { $name }, by { $channel }: an earlier message bounced, or they asked to stop
drill-landline = { $name } has a landline, which takes no SMS
