announcements = Announcements
announcements-about = Messages that staff write to groups and people.
announcements-none = No announcements yet
announcements-none-advice = Press “Write” to send the first one.
announcement = Announcement
announcement-new = Use a ready-made message
announcement-audience = Audience
announcement-people = People
announcement-author = Author
announcement-when = Time
announcement-everyone = Everyone
announcement-named = { $count ->
    [one] 1 named recipient
    *[other] { $count } named recipients
    }
announcement-some-groups = Groups
announcement-chosen = Chosen: { $groups }
announcement-find-groups = Find a group
announcement-no-groups = No group was found. Groups come from a roster import or from your platform.
announcement-more-groups = There are more groups. Type part of a name to find them.
announcement-members = { $count ->
    [one] 1 member
    *[other] { $count } members
    }
announcement-message = Message
announcement-who-and-when = Who and when
announcement-send-at = Send later
announcement-send-at-hint = In your own time zone. Leave it empty to send now.
announcement-optional = { $name } (optional)
announcement-example = For example: { $example }
announcement-ask-approval = Ask for approval
announcement-schedule = { $count ->
    [one] Schedule for 1 person
    *[other] Schedule for { $count } people
    }
announcement-send = { $count ->
    [one] Send to 1 person
    *[other] Send to { $count } people
    }
announcement-needs-approval = An announcement to more than { $count } people needs a second person's approval.
announcement-result = Result
announcement-ended = Finished for { $ended } of { $total }.
announcement-see-tasks = See each task
announcement-declined-by = Rejected by
announcement-approved-by = Approved by
announcement-approve = Approve and send
announcement-decline = Reject
announcement-cancel = Cancel the rest
announcement-withdraw = Withdraw
announcement-approve-consequence = The announcement will be sent to its whole audience at its scheduled time, or immediately if it has none.
announcement-decline-consequence = The announcement will not be sent, and cannot be approved later.
announcement-cancel-consequence = Unsent messages are cancelled permanently. Messages that were already sent are not affected.
announcement-withdraw-consequence = The announcement is removed from every inbox, and unsent messages are cancelled. Messages that were already sent on other channels cannot be recalled.
announcement-waits = Nothing is sent until an approver has approved it.
announcement-go-back = Go back
announcement-sure = Are you sure?
announcement-status-awaits_approval = Awaiting approval
announcement-status-declined = Rejected
announcement-status-scheduled = Scheduled
announcement-status-sending = Sending
announcement-status-paused = Paused
announcement-status-done = Done
announcement-status-cancelled = Cancelled
forecast = Forecast
forecast-show = Show the forecast
forecast-not-yet = Fill in the form and choose “Show the forecast”. You will see who will receive the announcement and what they will read. You can then send it.
forecast-people = { $count ->
    [one] The audience is 1 person.
    *[other] The audience is { $count } people.
    }
forecast-reached = Reached
forecast-missed = Missed
forecast-waiting = Waiting
forecast-remarks = Notes
forecast-cause = { $cause }: { $count }
forecast-sandbox = Only to a sandbox
forecast-parts = SMS parts: { $count }
forecast-over-quota = Over today's quota, so sent by the next provider or tomorrow: { $count }
forecast-takes-seconds = About { $count } s at the providers' rate limits
forecast-takes-minutes = About { $count } minutes at the providers' rate limits
forecast-takes-hours = About { $count } hours at the providers' rate limits
upcoming = Upcoming
upcoming-about = Messages that will be sent later, and when.
upcoming-at = Due
upcoming-reminders = Remaining reminders
upcoming-no-reminder-left = No reminder left
upcoming-later = Later
settings-approval-above = Approval is needed above
settings-approval-above-hint = An announcement to more people than this needs a second person's approval.
settings-approval-save = Set the number
sending-subject-event = “{ $title }”
problem-own-announcement = You wrote this announcement, so somebody else must approve it. If you work alone, you can turn on self-approval in the settings.
problem-announcement-decided = Somebody has already approved or rejected this announcement.
fault-no-group-chosen = needs at least one group to be selected
fault-secret-announcement = has a secret variable, so it cannot be used for an announcement
forecast-by-channel = Forecast by channel
announcement-result-by-channel = Result by channel
announcement-some-people = Single people
announcement-people-of = Choose from the group
announcement-more-people = Only the first 1,000 members are listed.
announcement-several = Several organisations
announcement-tick-all = Tick all
announcement-made-in-several = The announcement is made in each of the organisations: { $count }
announcement-no-own-groups = No group of yours was found. An administrator chooses your groups.
announcement-who-got-it = Who got it
announcement-who-got-it-about = Each person, and when they opened it in their inbox.
announcement-read-at = Read
announcement-not-read = Not yet
forecast-unopened = Only an inbox that they never opened
announcement-learner-name = [learner's name]
upcoming-deadline = Deadline
upcoming-goes-out = Scheduled for
