caution-channel = The scenario { $scenario } sends by { $channel }, which would have no content and be skipped.
caution-expiry = The scenario { $scenario } expires at the time in “{ $name }”, which this version does not have.
caution-required = Services must now send “{ $name }” ({ $kind }).
caution-typed = Services that send “{ $name }” must now use a different type: { $kind }.
place-aliyun = Aliyun
place-body = Text
place-category = Category
place-default-locale = Default language
place-example = Example
place-format = Format
place-keywords = Keywords
place-link = Link
place-mini-program = Mini Program
place-optional = Optional
place-page = Page
place-required = Required
place-secret = Secret
place-tencent = Tencent Cloud
place-title = Title
place-type = Type
place-variable = Variable { $name }
place-variables = Variables
place-vendor-template = Vendor's template
place-yes = Yes
replay = Replay
replay-about = Tests this version against the template's last 200 events. Nothing is sent.
replay-accepted = { $events ->
    [one] The one recent event would still be accepted, and { $changed ->
    [0] the content would be the same.
    *[other] the content would be different.
    }
    *[other] All of the last { $events } events would still be accepted, and { $changed ->
    [0] the content would be the same.
    *[other] { $changed } would have different content.
    }
    }
replay-caller = { $caller }: { $events ->
    [one] 1 event, on
    *[other] { $events } events, the latest on
    }
replay-event = Event { $event }
replay-no-events = This template has had no events to test against.
replay-refused = { $events ->
    [one] The one recent event would be refused.
    *[other] Of the last { $events } events, { $refused } would be refused, and { $changed } would have different content.
    }
replay-run = Run the replay
review-approve = Approve
review-approve-anyway = Approve anyway
review-approve-question = This may cause live events or messages to fail. Approve it?
review-changes = Changes
review-comment = What should change?
review-comment-hint = The author sees this, and can copy the version to a new draft.
review-compared = Compared with version { $version }, which is live
review-decision = Decision
review-decision-about = After approval, this version is used for every new event. Events that were already accepted keep their content, except for unsent WeChat and SMS messages.
review-in-result = Rendered result
review-in-source = As written
review-live-now = Live now
review-no-difference = There are no differences.
review-reject = Reject
review-reject-title = Reject version { $version }
review-rejected = Version { $version } is rejected
review-waiting = It is waiting for an approver.
reviews = Reviews
reviews-about = Template versions and announcements that are waiting for a decision, oldest first.
reviews-none = Nothing to review
reviews-none-advice = A version or a large announcement appears here when its author submits it.
reviews-see-templates = See the templates
reviews-submitted = Submitted
template-disable = Disable
template-disable-consequence = Events for its scenarios will be refused until it is enabled again. Events that were already accepted are still sent.
template-disable-question = Disable this template?
template-disabled = Disabled
template-disabled-note = This template is disabled, so events for its scenarios are refused.
template-enable = Enable
template-enable-consequence = Events for its scenarios will be accepted again. Those that were refused are not sent.
template-enable-question = Enable this template?
template-latest-event = Latest event
template-live = Version { $version } is live
template-new-draft = New draft
template-new-scenario = Use in a new scenario
template-no-event = None yet
template-no-scenario = None yet
template-now-disabled = The template is disabled
template-now-enabled = The template is enabled
template-unapproved = Not yet approved
template-used-by = Used by
template-versions = Versions
templates = Templates
templates-about = What learners read. A change goes live once it is approved.
templates-new = New template
templates-under-way = In progress
version = Version
version-action = Action
version-approved-by = Approved by { $reviewer }
version-authors = Written by
version-changed = Last changed
version-copy = Copy to a new draft
version-created = Created
version-discard = Discard
version-was-rejected = { $reviewer } rejected version { $version } of “{ $name }”
version-undoes-live = Version { $version } went live after this one was created. Approving this one undoes the changes in version { $version }.
version-combine = Combine both in a new draft
version-withdraw = Withdraw and edit
version-discard-others = This also deletes the work of { $names }.
version-discard-consequence = The draft's content is deleted permanently. Other versions are not affected.
version-discard-question = Discard the draft of version { $version }?
version-discarded = The draft is discarded
version-edit = Edit
version-errors = The checks found errors:
version-now-live = Version { $version } is now live
version-number = Version { $version }
version-rejected-by = Rejected by { $reviewer }
version-rejected-with = Rejected by { $reviewer }: { $comment }
version-rendered = What learners get
version-review = Review
version-reviewed = Decided
version-reviewer = Decided by
version-roll-back = Roll back
version-roll-back-unfit = Events that keep their current content, because this version needs other variables: { $count }. Cancel them if they must not be sent.
version-roll-back-keep = Send them with the content that they had when they were accepted
version-roll-back-waiting = { $messages ->
    [one] One message is waiting
    *[other] { $messages } messages are waiting
    }{ $broadcasts ->
    [0] {""}
    [one] , and one event for a group has not been sent yet
    *[other] , and { $broadcasts } events for groups have not been sent yet
    }. All will be sent with the restored content.
version-roll-back-consequence = This version was approved before, so it goes live immediately.
version-roll-back-question = Roll back to version { $version }?
version-source = As written
version-title = { $name }, version { $version }
version-warnings = The checks found warnings:
version-with-examples = With the variables' examples
review-nothing-live = Nothing is live yet
template-inherited = Events use the default organisation’s wording, and follow its changes. To have your own, make a draft and have it approved.
reviews-name = Name
reviews-kind = What
reviews-announcement = Announcement to { $count } people
