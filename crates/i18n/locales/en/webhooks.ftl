webhooks = Webhooks
webhooks-about = Webhooks tell your platform what happened to its messages.
webhooks-none = No webhook yet
webhooks-none-advice = Add one, and Belfry posts to it whenever a message is sent, fails or is read.
webhooks-add = Add a webhook
webhooks-edit = Edit the webhook
webhooks-save = Save the webhook
webhooks-saved = The webhook is saved.
webhooks-name-hint = A name that helps you recognise it, such as lms.
webhooks-url = URL
webhooks-url-hint = Redirects are not followed. A private address must be listed in BELFRY_WEBHOOK_NETWORKS.
webhooks-topics = Topics
webhooks-topic-sent = A provider accepted the message, or it is in the inbox.
webhooks-topic-delivered = The vendor reported that the message arrived.
webhooks-topic-failed = The message was refused, bounced or expired, or its outcome is unknown.
webhooks-topic-dead = All retries of the message failed.
webhooks-topic-read = The learner read the inbox item.
webhooks-topic-unsubscribed = A category was turned off for a learner on one channel.
webhooks-enabled = Send to this webhook
webhooks-enabled-hint = Anything that happens while the webhook is off is not sent later.
webhooks-renew = Create a new secret
webhooks-renew-hint = For one day, messages are also signed with the current secret.
webhooks-secret = Signing secret
webhooks-secret-about = Give this secret to the receiving service, which checks each message with it. It cannot be shown again.
webhooks-on = On
webhooks-off = Off
webhooks-test-taken = The endpoint accepted the test.
webhooks-delete-consequence = Messages waiting for this webhook are not sent, and its log is deleted.
webhooks-dead = { $count ->
    [one] 1 message failed and will not be retried.
    *[other] { $count } messages failed and will not be retried.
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
webhooks-no-messages-advice = Messages for this webhook appear here, and are kept for 30 days.
webhook-topic-sent = Sent
webhook-topic-delivered = Delivered
webhook-topic-failed = Failed
webhook-topic-dead = Dead
webhook-topic-read = Read
webhook-topic-unsubscribed = Unsubscribed
webhook-message-status-queued = Waiting
webhook-message-status-sent = Sent
webhook-message-status-dead = Dead
webhook-refused = The endpoint responded with HTTP { $status }.
webhook-redirected = The endpoint responded with a redirect (HTTP { $status }), which is not followed. Enter the final URL.
webhook-gone = The endpoint responded that it no longer exists (HTTP { $status }). This turns the webhook off, except in a test.
webhook-private-address = { $host } is at a private address. To allow it, list that IP address in BELFRY_WEBHOOK_NETWORKS.
fault-private-address = is a private address, and BELFRY_WEBHOOK_NETWORKS does not list it
fault-webhook-secret = must be whsec_ followed by 24 to 64 bytes in base64
problem-no-webhook = There is no webhook { $name }.
problem-no-webhook-message = This webhook has no message { $id }.
problem-too-many-webhooks = There may be at most { $max } webhooks.
webhook-topic-answered = Answered
webhooks-topic-answered = Somebody answered a question, or changed their answer.
