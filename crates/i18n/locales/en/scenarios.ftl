fault-above-zero = must be more than zero
fault-after-always = has no effect on a channel that is always sent
fault-after-expiry = must be shorter than the expiry, or this channel would never be sent
fault-cap-inbox = needs the inbox among the channels
fault-fallback-first = needs email, WeChat or SMS before it to fall back from
fault-no-live-template = must be a template that is approved and enabled, which { $code } is not
fault-no-quiet-time = must differ from the start
fault-no-such-time = must name a datetime variable of the template { $template }
fault-no-wording = has no wording for any of the channels
fault-unread-inbox = needs the inbox as another of the channels
problem-no-scenario = There is no scenario called { $code }.
problem-scenario-changed = { $author } changed this scenario in the meantime, so your change was not saved. Load the newest, and make it again.
problem-scenario-exists = There is already a scenario called { $code }.
fault-template-nowhere = must be a template that is live or among the files, which { $code } is not
policy-at-once = Sends at once by { $channels }.
policy-bulk = Waits behind urgent and normal messages.
policy-cap-address = { $limit ->
    [one] One address gets at most 1 message
    *[other] One address gets at most { $limit } messages
    } in { $per }; { $then }.
policy-cap-delay = any more wait their turn
policy-cap-inbox = any more go only to the inbox
policy-cap-recipient = { $limit ->
    [one] One recipient gets at most 1 message
    *[other] One recipient gets at most { $limit } messages
    } in { $per }; { $then }.
policy-cap-reject = further events are refused
policy-cap-skip = any more are skipped
policy-days = { $count ->
    [one] 1 day
    *[other] { $count } days
    }
policy-expires-after = What is still unsent after { $wait } is dropped.
policy-expires-either = What is still unsent after { $wait }, or at the time in “{ $name }”, is dropped.
policy-expires-with = What is still unsent at the time in “{ $name }” is dropped.
policy-fallback = If nothing gets through by { $earlier }, sends by { $channel }.
policy-fallback-after = If nothing gets through by { $earlier } within { $wait }, sends by { $channel }.
policy-fallback-first = { $channel } is a fallback, but has no outside channel before it.
policy-hold = A message that may have gone out is not sent again, so it may be lost.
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
policy-normal = Goes after urgent messages, and before bulk ones.
policy-one-try = A failure is not tried again.
policy-optional = Learners may opt out.
policy-order = The channels are in the order { $channels }.
policy-quiet = From { $from } to { $to }, in the learner's zone, all but the inbox waits, unless it would then be too late.
policy-quiet-ignored = The quiet hours, { $from } to { $to }, do not hold an urgent message.
policy-resend = A message that may have gone out is sent again, so it may come twice.
policy-retries = A temporary failure is tried again after { $waits }.
policy-seconds = { $count ->
    [one] 1 second
    *[other] { $count } seconds
    }
policy-template = Uses the template { $template }.
policy-unread = If the inbox item is still unread after { $wait }, sends by { $channel }.
policy-urgent = Goes ahead of normal and bulk messages.
scenario-add-cap = Add a cap
scenario-add-channel = Add a channel
scenario-add-retry = Add a retry
scenario-call = For the calling service
scenario-call-about = This posts an event for a made-up learner. Put a key with the scope “send” in BELFRY_KEY.
scenario-cap-by = For each
scenario-cap-limit = At most
scenario-cap-number = Cap { $number }
scenario-cap-per = In any
scenario-cap-then = Past that
scenario-changed = Last changed
scenario-changed-by = Changed by { $author }
scenario-channel-number = Channel { $number }
scenario-channels = Channels
scenario-choose = Choose a template
scenario-code = Code
scenario-code-hint = What services post, such as exam.resit. It cannot be changed.
scenario-create = Create scenario
scenario-created-by = Created by { $author }
scenario-demand-optional = { $kind }, if it is sent
scenario-demands = This template asks more of services. Events are refused unless they send:
scenario-expires-after = Expires after (optional)
scenario-expires-with = Expires at the time in the variable
scenario-expiry = Expiry
scenario-history = Changes
scenario-in-words = In plain words
scenario-latest-only = Only the latest counts
scenario-latest-only-hint = For codes: a new one cancels the unsent one before it.
scenario-mandatory = Mandatory
scenario-mandatory-hint = Learners cannot opt out.
scenario-name = Name
scenario-new = New scenario
scenario-no-variable = No variable
scenario-on-unknown = If it is unclear whether a message went out
scenario-open-template = Open the template
scenario-quiet = Keep quiet hours
scenario-quiet-from = Quiet from
scenario-quiet-hint = In each learner's own time zone. The inbox and urgent messages are never held.
scenario-quiet-to = Quiet until
scenario-raise-channel = Move channel { $number } up
scenario-read-only = Only an operator or an administrator can change a scenario.
scenario-refuses = Its template is disabled or not yet approved, so every event for this scenario is refused.
scenario-reload = Discard and load the newest
scenario-remove-cap = Remove cap { $number }
scenario-remove-channel = Remove channel { $number }
scenario-remove-retry = Remove retry { $number }
scenario-restraint = Consent and frequency
scenario-retries = Retries
scenario-retry-number = Wait before retry { $number }
scenario-save = Save changes
scenario-save-hint = It applies at once, to new events.
scenario-saved = The scenario is saved
scenario-see-tasks = See its tasks
scenario-switch = Services are ready: switch
scenario-switch-not-yet = Not yet
scenario-switch-title = Switch to this template?
scenario-template-disabled = { $code } (not live)
scenario-template-has = It has wording for { $channels }.
scenario-template-lacks = { $channels } will be skipped, for lack of wording.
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
scenarios-about = What services post. Each names a template, and says how it reaches learners.
