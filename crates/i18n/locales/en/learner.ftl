learner-empty = No messages
learner-empty-advice = News of your courses and exams will appear here.
learner-inbox = Inbox
learner-locked-out = This link no longer works
learner-locked-out-advice = Go back to your learning platform and open your messages from there. Nothing has been lost.
learner-mark-read = Mark as read
learner-open = Open
learner-read-all = Mark all as read
learner-tab = { $unread ->
    [0] Inbox · { $school }
    *[other] ({ $unread }) Inbox · { $school }
    }
learner-time-format = %-d %b %Y, %H:%M
learner-trouble = This page cannot be shown just now
learner-trouble-advice = Please try again in a moment.
learner-unread = New
learner-unread-count = { $count } unread
