write = Write
write-to = To
write-from = Your name
write-from-hint = Email shows it as the sender. Replies go to your own address.
write-learner-name = Learner's name
write-reader-name = Reader's name
write-short = Short text for SMS
write-short-hint = If it is empty, the subject is sent. A link to the whole message is added.
write-remove-language-consequence = Its words are deleted. Its readers get the first language.
write-attach = Attach a file
write-remove-file = Remove
write-how-and-when = How and when
write-channels = Also send by
write-always-inbox = It always goes to the inbox, and by push to those who have turned that on.
write-when = When
write-now = Now
write-later = Later
write-send-at = Send at
write-own-zone = In your own time zone.
write-send = Send…
write-copy = Copy
write-to-me = Send to me
write-mailed = Mailed to { $to }.
write-shown-for = For { $name } ({ $number } of { $count })
write-previous = Previous
write-next = Next
write-no-forecast = Choose whom it is for, and fill in the subject, the message and your name. You will then see who gets it.
write-nothing-leaves = Nothing would leave the inbox. Only people who open their inbox or have turned on push would see this.
write-saving = Saving…
write-saved = Draft saved
write-not-saved = Not saved yet. { $cause }
write-saved-apart = Another tab changed or sent this draft, so yours is now a separate one.
write-discard = Discard
write-discard-question = Discard this draft?
write-discard-consequence = Its words and files are deleted.
fault-not-a-document = is not in the editor's format
fault-no-such-field = has the field “{ $name }”, which no column of the spreadsheet fills
fault-letter-too-long = is too long. Attach the text as a file instead
fault-too-many-files = may be at most { $max }, counting the pictures
fault-file-gone = no longer has “{ $name }”. Remove it and attach it again
fault-picture-gone = no longer has one of the pictures. Remove it and add it again
problem-draft-gone = This draft has already been sent or discarded.
problem-only-a-sandbox = Nothing was mailed, because the only email provider is a sandbox.
visual = Visual
visual-source = Source
visual-mode = Way of editing
visual-too-intricate = This body has loops, code or other parts that only the source can show.
visual-subheading = Subheading
visual-picture = Picture
visual-table = Table
visual-add-row = Add a row
visual-add-column = Add a column
visual-remove-row = Remove the row
visual-remove-column = Remove the column
visual-words = Text
visual-address = Address
visual-not-an-address = Type a web address or an email address.
visual-file = File
visual-description = Description, for people who cannot see it
visual-picture-failed = The picture was not added. Use a PNG, JPEG, GIF or WebP file of up to 20 MB, and check your connection.
visual-pictures-lost = The pasted text had pictures, which were left out. Add them with the Picture button.
visual-insert = Insert
visual-if = If
visual-elif = Or if
visual-else = Otherwise
visual-endif = End
editor-variable-label = Label in forms ({ $language })
sheet = From a spreadsheet
sheet-hint = Optional. Each row is one learner, and its cells become fields, such as marks or fees.
sheet-choose = Choose a spreadsheet
sheet-remove = Do not use the spreadsheet
sheet-which = Sheet
sheet-encoding = Saved as
sheet-chinese-windows = Chinese Windows (GB18030)
sheet-western-windows = Western Windows
sheet-id-column = Column with the learners' ids
sheet-rows =
    { $count ->
        [one] One row.
       *[other] { $count } rows.
    }
sheet-faults =
    { $count ->
        [one] Correct this row, and choose the file again.
       *[other] Correct these { $count } rows, and choose the file again.
    }
sheet-row = Row { $row }: { $fault }
sheet-empty-cell = “{ $column }” is empty.
sheet-failed-cell = “{ $column }” shows the error { $value }.
sheet-bad-id = the id { $fault }.
sheet-unknown-id = no learner has the id { $id }.
sheet-repeated-id = the id { $id } is also in row { $first }.
sheet-too-large = The spreadsheet is too large. It may have { $rows } rows, and 1 MB of text.
sheet-repeated-heading = Two columns are headed “{ $name }”. Give each a heading of its own.
repeat-weekly = Every week
repeat-monthly = Every month
repeat-weekdays = On
repeat-from = First day
repeat-until = Last day
repeat-at = At
repeat-zone = In { $zone }, also after the clocks change.
repeat-skipped = Not on
repeat-rule-weekly = Every { $days } at { $at }, until { $until }.
repeat-rule-monthly = On day { $day } of each month at { $at }, until { $until }.
repeat-to-come = Still to go out: { $count }
repeat-change = Change
repeat-skip = Skip
repeat-stop = Stop repeating
repeat-skip-consequence = It will not go out on { $day }. The other days stay.
repeat-stop-consequence = It will not go out again. What was already sent stays, as does any day that you have changed.
repeat-instead-of = This goes out in place of the repeat of { $day }. The other days stay as they are.
weekday-1 = Monday
weekday-2 = Tuesday
weekday-3 = Wednesday
weekday-4 = Thursday
weekday-5 = Friday
weekday-6 = Saturday
weekday-7 = Sunday
fault-repeat-too-long = must be within two years of the first day
fault-repeat-never = leaves no day on which it would go out
fault-cannot-repeat = cannot be used with a spreadsheet, or with a question that has a closing time
problem-repeat-day-gone = That day has already been sent, skipped or changed.
problem-repeat-stale = Belfry was not running at its time, and it is now more than two hours late.
problem-repeat-author = Its author is no longer allowed to send it.
alert-repeat-skipped = A repeating announcement was not sent this time
alert-kind-repeat_skipped = Repeat not sent
audit-action-repeat_changed = Skipped or stopped a repeat
audit-action-deadline_changed = Changed a deadline
announcement-status-repeating = Repeating
announcement-kind = Kind of message
kit-total = { $total } in all
home = Home
home-support = Why did somebody not get it?
home-waiting = Waiting for you
home-nothing-waits = Nothing waits for you.
home-wrong = What went wrong
home-nothing-wrong = No problems to show.
home-next = Goes out next
home-next-about = The next deadlines and scheduled messages.
home-draft = Draft
home-no-subject = (No subject)
home-versions =
    { $count ->
        [one] One template version to review
       *[other] { $count } template versions to review
    }
home-failed-for = Failed for { $count }
home-dead-letters =
    { $count ->
        [one] One message could not be delivered
       *[other] { $count } messages could not be delivered
    }
search = Search
search-all = Find anything
search-screens = Screens
search-advice = Type a part of a person's or a group's name, of a subject, or of a screen's name.
search-history = Look for “{ $text }” in the history of messages
upcoming-what = What
upcoming-message = A message
upcoming-next-reminder = Next reminder:
upcoming-none = Nothing is planned
upcoming-none-advice = Add a deadline or import a timetable. Connections can also bring them in from Moodle, Canvas or a calendar.
upcoming-none-advice-teacher = Deadlines and messages that are scheduled for later appear here.
upcoming-passed = Passed, with reminders to come
upcoming-passed-about = Somebody has a later date of their own, or is still reminded of overdue work.
calendar-previous = Previous month
calendar-next = Next month
calendar-more = { $count } more
deadline-add = Add a deadline
deadline-remind = Remind
deadline-move = Move
deadline-cancel = Cancel the deadline
deadline-cancel-question = Cancel this deadline?
deadline-cancel-consequence = No more reminders are sent. Those who were already reminded are told.
deadline-is-synced = This deadline comes from a connection. Change it there, and Belfry follows.
deadline-new-time = New time
deadline-save-time = Save the time
deadline-notify = Tell those who were already reminded
deadline-until-for = { $name } has until
deadline-extend = Give an extension
deadline-end-extension = End the extension
deadline-mark-done = Mark as done
deadline-mark-not-done = Mark as not done
deadline-done = Done
deadline-extension = Extension
deadline-own-date = Own date
deadline-not-theirs = Does not apply
fault-extension-not-later = must be later than the deadline
timetable-import = Import a timetable
timetable-about = A spreadsheet with a row for each exam or due date: its name, its classes, its date and its time. Importing it again moves what has changed.
timetable-name = Column with the name
timetable-groups = Column with the classes
timetable-date = Column with the date
timetable-time = Column with the time
timetable-no-column = None
timetable-check = Check it
timetable-confirm =
    { $count ->
        [one] Import one deadline
       *[other] Import { $count } deadlines
    }
timetable-new = New
timetable-same = Same time
timetable-moved = Moves from
timetable-repeated = row { $first } has the same name and classes. Give each a name of its own.
timetable-no-group = there is no single group called “{ $name }”.
timetable-bad-time = “{ $value }” is not a clear date and time. Write them as 2027-01-15 and 14:30.
