alert-began = Alert: { $title }
alert-goes-on = Still going on, since { $since }: { $title }
alert-ended = Recovered: { $title }
alert-was-since = It began at { $since }, and is over.
alert-dead-letters = { $count ->
    [one] 1 { $channel } delivery of { $template } was given up ({ $outcome })
    *[other] { $count } { $channel } deliveries of { $template } were given up ({ $outcome })
    }
alert-render-failed = { $count ->
    [one] 1 { $channel } delivery of { $template } could not be rendered
    *[other] { $count } { $channel } deliveries of { $template } could not be rendered
    }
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
alert-quota-low = The { $channel } provider { $provider } is running out of quota
alert-backlog = The { $channel } backlog is growing
alert-backlog-detail = { $count } deliveries are due and wait for their turn.
alert-quota-detail = { $used } of today's { $quota } are spent. Bulk messages wait until tomorrow.
alert-fault = { $pointer } { $fault }
alert-held-unknown = The provider never said whether it took the message, and it is not sent again.
alert-test = Test alert
alert-test-text = Alerts from Belfry will arrive here.
