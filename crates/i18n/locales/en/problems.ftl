problem-title-internal = Internal error
problem-title-malformed_request = Malformed request
problem-title-unauthorized = Not signed in
problem-title-forbidden = Not allowed
problem-title-not_found = Not found
problem-title-method_not_allowed = Method not allowed
problem-title-conflict = Conflict
problem-title-too_large = Request too large
problem-title-validation_failed = Validation failed
problem-title-idempotency_key_reused = Idempotency key reused
problem-title-too_many_requests = Too many requests
problem-title-unavailable = Unavailable
problem-title-draft_changed = Draft changed
problem-internal = Something went wrong in Belfry. The cause is in its log.
problem-invalid = { $count ->
    [one] One thing needs mending.
    *[other] { $count } things need mending.
    }
problem-credential-unknown = This key or token is unknown, or has been revoked.
problem-database-away = The database is not answering. Try again shortly.
problem-deadlock = The database was too busy, and nothing was stored. Try again.
problem-demo-real-data = This database already holds real data, so the demo will not use it. Give the demo an empty folder with --data-dir.
problem-key-reused = This idempotency key was used for event { $event }, with another body. Use a new key for a new event.
problem-needs-token = An inbox is opened with a recipient token, not with a key.
problem-no-event = There is no event { $id }.
problem-no-inbox-item = There is no such message in this inbox.
problem-no-provider = There is no provider called { $name }.
problem-no-recipient = There is no recipient { $id }.
problem-no-staff = There is no such staff member.
problem-no-task = There is no task { $id }.
problem-over-cap = This recipient has had as many of these as the scenario allows. There is room again at { $until }.
problem-role = Your role does not allow this. Ask an administrator.
problem-scope = This needs a key with the scope { $scopes }.
problem-session-ended = Your session has ended. Sign in again.
problem-set-up-done = Belfry is already set up. Sign in instead.
problem-set-up-link = This set-up link is not right. Use the one that belfry serve printed.
problem-sign-in-throttled = { $minutes ->
    [one] Too many tries. Try again in a minute.
    *[other] Too many tries. Try again in { $minutes } minutes.
    }
problem-sign-in-wrong = The email or the password is wrong.
problem-token-expired = This recipient token has expired. Ask for a new one.
problem-token-scope = A recipient token opens one inbox and nothing else.
attempt-lease-lapsed = The node that was sending it stopped before it stored the outcome.
attempt-render-failed = The template failed at { $field }: { $cause }
problem-no-credential = Send an API key or a recipient token, as Authorization: Bearer KEY.
problem-no-route = The API has no such route. /api/docs lists those that it has.
problem-no-template = There is no template called { $code }.
problem-no-version = The template { $code } has no version { $version }.
problem-no-wechat-account = No WeChat account is connected yet. An administrator can add one under Providers.
problem-not-json = The body is not JSON in UTF-8: { $cause }
problem-nothing-named = Nothing has that id.
problem-too-large = A request may be at most { $megabytes } MB.
problem-too-many-tests = You have sent { $max } tests within an hour. Try again later.
problem-template-exists = There is already a template called { $code }.
problem-version-status = Version { $version } has the status “{ $status }”, and this needs “{ $wanted }”.
problem-draft-changed = { $who } has saved this draft since you opened it.
problem-own-version = You wrote this version, so somebody else must approve it. A team of one can turn on self-approval in the settings, or with BELFRY_SELF_APPROVAL=true.
problem-wechat-templates = { $provider } did not list its templates: { $cause }
problem-body-cut-off = The request's body was cut off.
problem-no-provider-takes = No { $channel } provider can take this message. Add one, or give the template what its vendor needs.
problem-provider-shut = The provider { $name } takes nothing just now: { $reason }.
problem-not-wechat = The provider { $name } is not a WeChat account.
problem-callback-forged = The callback's signature or token is wrong, or this provider takes no callbacks.
problem-callback-stale = The callback was signed too long ago. Check this server's clock.
problem-callback-malformed = The callback is not in its vendor's format.
problem-not-paused = { $subject } is not paused.
problem-no-alert-target = There is no alert target called { $name }.
problem-no-group = There is no group called { $key }.
problem-no-deadline = There is no deadline for { $type } { $id }.
problem-no-address = That delivery has no address, or it has been erased.
problem-no-delivery = There is no delivery { $id }.
problem-resend-inbox = An inbox item arrives exactly once, and cannot be sent again.
problem-resend-unfinished = This delivery is still waiting or being sent. It can be sent again once it has ended.
problem-resend-expired = The message expired at { $at }, so it is too late to send it again.
problem-resend-erased = The recipient's data has been erased, so nothing can be sent again.
problem-resend-one-off = Its event gave an address of its own, which cannot be corrected. Post the event again.
