webhooks = Webhooks
webhooks-about = Tell your platform what became of its messages.
webhooks-none = No webhook yet
webhooks-none-advice = Add one, and Belfry posts to it whenever a message is sent, fails or is read.
webhooks-add = Add a webhook
webhooks-edit = Edit the webhook
webhooks-save = Save the webhook
webhooks-saved = The webhook is saved.
webhooks-name-hint = For you to know it by, such as lms.
webhooks-url = URL
webhooks-url-hint = Redirects are not followed. A private address must be listed in BELFRY_WEBHOOK_NETWORKS.
webhooks-topics = Told of
webhooks-topic-sent = A provider took it, or it is in the inbox.
webhooks-topic-delivered = The vendor reported that it arrived.
webhooks-topic-failed = It was refused, bounced, expired, or is in doubt.
webhooks-topic-dead = Its retries are used up.
webhooks-topic-read = The learner read the inbox item.
webhooks-topic-unsubscribed = A category was turned off for a learner on one channel.
webhooks-enabled = Send to this webhook
webhooks-enabled-hint = What happens while it is off is not kept for later.
webhooks-renew = Make a new secret
webhooks-renew-hint = The present one goes on signing too, for a day.
webhooks-secret = Signing secret
webhooks-secret-about = Give this secret to the receiving service, which checks each message with it. It cannot be shown again.
webhooks-on = On
webhooks-off = Off
webhooks-test-taken = The endpoint took the test.
webhooks-delete-consequence = What waits for it is not sent, and its log goes too.
webhooks-dead = { $count ->
    [one] 1 message was given up.
    *[other] { $count } messages were given up.
    }
webhooks-replay = Send again
webhooks-replay-dead = Send all of them again
webhooks-replayed = { $count ->
    [one] 1 message is queued again.
    *[other] { $count } messages are queued again.
    }
webhooks-log = Log
webhooks-message = Message
webhooks-attempts = Attempts
webhooks-no-messages = No message matches
webhooks-no-messages-advice = What this webhook is told appears here, and is kept for 30 days.
webhook-topic-sent = Sent
webhook-topic-delivered = Delivered
webhook-topic-failed = Failed
webhook-topic-dead = Dead
webhook-topic-read = Read
webhook-topic-unsubscribed = Unsubscribed
webhook-message-status-queued = Waiting
webhook-message-status-sent = Sent
webhook-message-status-dead = Dead
webhook-refused = The endpoint answered HTTP { $status }.
webhook-redirected = The endpoint answered with a redirect (HTTP { $status }), which is not followed. Give the final URL.
webhook-gone = The endpoint answered that it is gone for good (HTTP { $status }). Except in a test, that turns the webhook off.
webhook-private-address = { $host } is at a private address. To allow it, list that IP address in BELFRY_WEBHOOK_NETWORKS.
fault-private-address = is a private address, and BELFRY_WEBHOOK_NETWORKS does not list it
fault-webhook-secret = must be whsec_ and then 24 to 64 bytes in base64
problem-no-webhook = There is no webhook { $name }.
problem-no-webhook-message = This webhook has no message { $id }.
problem-too-many-webhooks = There may be at most { $max } webhooks.
