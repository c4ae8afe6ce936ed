alert-began = Alert: { $title }
alert-goes-on = Still active since { $since }: { $title }
alert-ended = Recovered. The alert was: { $title }
alert-was-since = The problem began at { $since } and is now resolved.
alert-dead-letters = { $count ->
    [one] 1 { $channel } delivery of { $template } became a dead letter ({ $outcome })
    *[other] { $count } { $channel } deliveries of { $template } became dead letters ({ $outcome })
    }
alert-render-failed = { $count ->
    [one] 1 { $channel } delivery of { $template } could not be rendered
    *[other] { $count } { $channel } deliveries of { $template } could not be rendered
    }
alert-unreadable = Some stored data cannot be read
alert-unreadable-deadline = A deadline cannot be read. Its reminders are retried every minute.
alert-unreadable-event = Event { $event } cannot be expanded into tasks. It is retried every minute until it is cancelled.
alert-unreadable-receipt = A delivery receipt cannot be applied. It is retried for an hour.
alert-unreadable-task = Task { $task } failed, because its event, its variables or its recipient cannot be read.
alert-unreadable-webhook-message = The webhook message cannot be read, so it will not be retried.
alert-events-refused = { $count ->
    [one] 1 event of { $scenario } was refused
    *[other] { $count } events of { $scenario } were refused
    }
alert-unknown-events-refused = { $count ->
    [one] 1 event without a known scenario was refused
    *[other] { $count } events without a known scenario were refused
    }
alert-template-paused = { $template } is paused on { $channel }
alert-provider-down = The { $channel } provider { $provider } is down
alert-provider-refusing = The { $channel } provider { $provider } is not accepting messages
alert-country-quota = The { $channel } provider { $provider } has no quota left for the country { $country }
alert-no-provider = { $channel } messages are waiting for a provider
alert-no-provider-detail = The provider for these messages has been deleted or changed. They will be sent as soon as you add a provider that can send them.
alert-no-sender = No node is sending
alert-no-sender-detail = Events are accepted, but their messages wait. Start a node with the role “all” or “worker”.
alert-broker-refusing = Refused messages cannot be copied to RabbitMQ’s dead-letter queue
alert-broker-refusing-detail = Belfry keeps the refused messages until the queue accepts them. RabbitMQ said: { $reply }
alert-ended-deleted = The provider was deleted. The alert was: { $title }
alert-provider-deleted = Its messages go to the channel’s other providers. If there is none, they wait until you add one.
alert-quota-low = The { $channel } provider { $provider } is running out of quota
alert-backlog = The { $channel } backlog is growing
alert-backlog-detail = { $count } deliveries are due and are waiting in the queue.
alert-quota-detail = { $used } of today's quota of { $quota } messages have been used. Bulk messages wait until tomorrow.
alert-fault = { $pointer } { $fault }
alert-held-unknown = The provider did not confirm whether it accepted the message. The message will not be sent again.
alert-test = Test alert
alert-test-text = Alerts from Belfry will arrive here.
alert-kind-dead_letters = Dead letters
alert-kind-render_failed = Render failure
alert-kind-unreadable = Unreadable data
alert-kind-events_refused = Refused events
alert-kind-template_paused = Paused template
alert-kind-provider_down = Provider down
alert-kind-no_provider = No provider
alert-kind-no_sender = No node sending
alert-announcement-held-detail = When it was due to be sent, its audience had grown to more than { $most } people.
alert-announcement-held = An announcement was not sent, and needs approval
alert-kind-announcement_held = Announcement needs approval
alert-kind-quota_low = Low quota
alert-kind-backlog = Backlog
alert-target-kind-dingtalk = DingTalk
alert-target-kind-feishu = Feishu
alert-target-kind-wecom = WeCom
alert-target-kind-slack = Slack
alert-target-kind-email = Email
alerts = Alerts
alerts-about = Problems that need your attention. Belfry sends one alert for each cause, and tells you when the problem is resolved.
alerts-add-target = Add a target
alerts-began = Began
alerts-delete-consequence = This target will receive no more alerts.
alerts-destination = Destination
alerts-edit = Edit
alerts-edit-target = Edit “{ $name }”
alerts-ended = Ended
alerts-history = History
alerts-history-about = Newest first. Each alert links to the page that shows its cause. For refused events, see the call log.
alerts-last-error = Its latest message failed: { $error }
alerts-name-hint = Letters, digits and dashes, such as on-call.
alerts-no-targets = Nobody receives alerts yet. Add a group chat robot or an email address.
alerts-none = No alerts
alerts-none-advice = Alerts appear here when a provider is down, a template is paused, a quota is low or messages become dead letters.
alerts-open = Active
alerts-over = Resolved
alerts-save-target = Save target
alerts-secret = Signing secret
alerts-secret-hint = Needed only if signing is turned on in the robot’s security settings.
alerts-secret-kept = Leave blank to keep it, unless the URL changes.
alerts-send-test = Send a test
alerts-target-deleted = The target is deleted
alerts-target-saved = The target is saved
alerts-targets = Targets
alerts-targets-about = Each target receives every alert, in the language chosen under Settings.
alerts-test-failed = The test failed
alerts-test-sent = The test is sent
alerts-to = Addresses
alerts-to-hint = Separate the addresses with commas. Add a chat robot too, because email alerts cannot be sent when email is down.
alerts-to-replaces = These replace { $addresses }.
alerts-url = Webhook URL
alerts-url-hint = Copy it from the robot’s settings in the group chat. It is never shown again.
alerts-what = Alert
alert-own-quota = { $channel } messages are waiting for tomorrow’s quota
alert-own-quota-detail = Today’s quota of { $quota } is used up. An administrator of the install can raise it.
alert-kind-connector = Connection
alert-sync-failed = The connection { $connector } failed to sync
alert-sync-held = A sync of { $connector } is held until somebody accepts it
alert-token-expires = The token of the connection { $connector } needs to be replaced
alert-token-expires-detail = Its last day is { $day }. Make a new token, and enter it in the connection’s settings.
alert-mailbox-unread = The bounce mailbox of { $provider } cannot be read
