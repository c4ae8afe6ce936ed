fault-above-zero = must be more than zero
fault-after-always = has no effect on a channel that is always sent
fault-after-expiry = must be shorter than the expiry, or this channel would never be sent
fault-cap-inbox = requires the inbox to be one of the channels
fault-fallback-first = is a fallback, so it needs a channel other than the inbox before it
fault-no-live-template = must be a template that is approved and enabled, but { $code } is not
fault-no-quiet-time = must be different from the start time
fault-no-such-time = must name a datetime variable of the template { $template }
fault-no-wording = has no content for any of the channels
fault-unread-inbox = requires the inbox to be one of the other channels
problem-no-scenario = There is no scenario called { $code }.
problem-scenario-changed = { $author } changed this scenario while you were editing it, so your change was not saved. Load the latest version, and make your change again.
problem-scenario-exists = There is already a scenario called { $code }.
fault-template-nowhere = must be a template that is live or in the imported files, but { $code } is not
policy-at-once = Sends immediately by { $channels }.
policy-bulk = Is sent after urgent and normal messages.
policy-cap-address = { $limit ->
    [one] One address gets at most 1 message
    *[other] One address gets at most { $limit } messages
    } in { $per }; { $then }.
policy-cap-delay = further messages are delayed
policy-cap-inbox = further messages go only to the inbox
policy-cap-recipient = { $limit ->
    [one] One recipient gets at most 1 message
    *[other] One recipient gets at most { $limit } messages
    } in { $per }; { $then }.
policy-cap-reject = further events are refused
policy-cap-skip = further messages are skipped
policy-days = { $count ->
    [one] 1 day
    *[other] { $count } days
    }
policy-expires-after = A message expires if it is still unsent after { $wait }.
policy-expires-either = A message expires if it is still unsent after { $wait }, or at the time in “{ $name }”.
policy-expires-with = A message expires if it is still unsent at the time in “{ $name }”.
policy-fallback = If sending by { $earlier } does not succeed, sends by { $channel }.
policy-fallback-after = If sending by { $earlier } does not succeed within { $wait }, sends by { $channel }.
policy-fallback-first = { $channel } is a fallback, but has no external channel before it.
policy-hold = If it is unclear whether a message was sent, it is not sent again, so it may be lost.
policy-hours = { $count ->
    [one] 1 hour
    *[other] { $count } hours
    }
policy-latest-only = A new message cancels the unsent one before it.
policy-mandatory = Learners cannot opt out.
policy-milliseconds = { $count ->
    [one] 1 millisecond
    *[other] { $count } milliseconds
    }
policy-minutes = { $count ->
    [one] 1 minute
    *[other] { $count } minutes
    }
policy-name = Is called “{ $name }”.
policy-no-expiry = A message never expires.
policy-normal = Is sent after urgent messages, and before bulk ones.
policy-one-try = A failed attempt is not retried.
policy-optional = Learners may opt out.
policy-order = The channels are in the order { $channels }.
policy-quiet = From { $from } to { $to } in the learner's time zone, all channels except the inbox wait, unless the message would then be too late.
policy-quiet-ignored = The quiet hours, { $from } to { $to }, do not delay an urgent message.
policy-resend = If it is unclear whether a message was sent, it is sent again, so it may arrive twice.
policy-retries = A temporary failure is retried after { $waits }.
policy-seconds = { $count ->
    [one] 1 second
    *[other] { $count } seconds
    }
policy-template = Uses the template { $template }.
policy-unread = If the inbox item is still unread after { $wait }, sends by { $channel }.
policy-urgent = Is sent before normal and bulk messages.
scenario-add-cap = Add a cap
scenario-add-channel = Add a channel
scenario-add-retry = Add a retry
scenario-call = For the calling service
scenario-call-about = This posts an event for a sample learner. Put a key with the scope “send” in BELFRY_KEY.
scenario-cap-by = For each
scenario-cap-limit = At most
scenario-cap-number = Cap { $number }
scenario-cap-per = Period
scenario-cap-then = When exceeded
scenario-changed = Last changed
scenario-changed-by = Changed by { $author }
scenario-channel-number = Channel { $number }
scenario-channels = Channels
scenario-choose = Choose a template
scenario-code = Code
scenario-code-hint = The code that services post, such as exam.resit. It cannot be changed.
scenario-create = Create scenario
scenario-created-by = Created by { $author }
scenario-demand-optional = { $kind }, optional
scenario-demands = This template needs more data from services. Events are refused unless they include:
scenario-expires-after = Expires after (optional)
scenario-expires-with = Expires at the time in the variable
scenario-expiry = Expiry
scenario-history = Changes
scenario-in-words = Summary
scenario-latest-only = Send only the latest
scenario-latest-only-hint = For codes: a new one cancels the unsent one before it.
scenario-mandatory = Mandatory
scenario-mandatory-hint = Learners cannot opt out.
scenario-name = Name
scenario-new = New scenario
scenario-no-variable = No variable
scenario-on-unknown = If it is unclear whether a message was sent
scenario-open-template = Open the template
scenario-quiet = Use quiet hours
scenario-quiet-from = Quiet from
scenario-quiet-hint = In each learner's own time zone. The inbox and urgent messages are never delayed.
scenario-quiet-to = Quiet until
scenario-raise-channel = Move channel { $number } up
scenario-read-only = Only an operator or an administrator can change a scenario.
scenario-refuses = Its template is disabled or not yet approved, so every event for this scenario is refused.
scenario-reload = Discard and load the latest
scenario-remove-cap = Remove cap { $number }
scenario-remove-channel = Remove channel { $number }
scenario-remove-retry = Remove retry { $number }
scenario-restraint = Consent and frequency
scenario-retries = Retries
scenario-retry-number = Wait before retry { $number }
scenario-save = Save changes
scenario-save-hint = Changes apply immediately to new events.
scenario-saved = The scenario is saved
scenario-see-tasks = See its tasks
scenario-switch = Services are ready: switch
scenario-switch-not-yet = Not yet
scenario-switch-title = Switch to this template?
scenario-template-disabled = { $code } (not live)
scenario-template-has = The template has content for { $channels }.
scenario-template-lacks = { $channels } will be skipped, because there is no content.
scenario-unit-d = days
scenario-unit-h = hours
scenario-unit-m = minutes
scenario-unit-ms = milliseconds
scenario-unit-of = Unit: { $field }
scenario-unit-s = seconds
scenario-wait-fallback = Wait at most (optional)
scenario-wait-unread = Still unread after
scenario-when = When
scenarios = Scenarios
scenarios-about = Services post events to scenarios. Each scenario sets which template is used and how messages reach learners.
scenario-inherited = This is the default organisation’s scenario, and follows its changes. Saving it gives this organisation its own.
policy-to-guardians = It goes to the learner's guardians, and not to the learner.
policy-to-both = It goes to the learner and to their guardians.
built-in-name =
    { $code ->
        [account-verification_code] Verification code
        [assignment-due] Assignment due
        [calendar-event] Calendar reminder
        [certificate-issued] Certificate issued
        [course-announcement] Course announcement
        [course-published] Course published
        [deadline-cancelled] Deadline cancelled
        [deadline-moved] Deadline moved
        [deadline-overdue] Deadline passed
        [exam-reminder] Exam reminder
        [grade-released] Grade released
        [school-absence] Absence
        [school-closure] Closure
        [school-consent] Consent
        [system-announcement] Announcement
        [system-emergency] Emergency
        [training-due] Training due
       *[other] { $code }
    }
