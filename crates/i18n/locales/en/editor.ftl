editor = Editor
editor-new-about = A new template starts as a draft. Learners do not see it until it is approved and a scenario uses it.
editor-name = Name
editor-name-hint = For you and your colleagues. Learners do not see it.
editor-code = Code
editor-code-hint = A short name in English letters, such as library.overdue. It cannot be changed later.
editor-category-hint = What kind of message this is.
editor-default-language = Default language
editor-tick-one = select at least one
editor-about-inbox = A title and a few lines in the learner's inbox.
editor-about-email = Formatted text, inside your brand's layout.
editor-about-wechat = A card from one of your official account's templates.
editor-about-sms = A short text, or a template that Aliyun or Tencent Cloud has approved.
editor-create = Create and write
editor-version = Version { $number }
editor-closed = This version cannot be edited
editor-closed-advice = Its status is “{ $status }”, and only a draft can be edited. You can start a new draft from it.
editor-see-version = See the version
editor-saved = Saved
editor-saving = Saving…
editor-not-saved = Not saved
editor-overtaken = Nothing was overwritten. What you typed is still here, but is not saved.
editor-save-apart = Save mine as a new draft
editor-combine = Combine the changes
editor-combine-and-save = Combine and save
editor-clashes = { $count ->
    [0] You changed different fields, so both sets of changes can be kept.
    [one] You both changed the same field. Choose which to keep.
    *[other] You both changed the same { $count } fields. Choose which to keep.
    }
editor-taken = These changes by the other person are kept:
editor-mine = Mine
editor-theirs = Theirs
editor-left-unsaved = Your last changes to { $code } were not saved. Open the draft again to save them.
editor-lost-side-kept = The text that you did not choose is kept in draft { $version }.
editor-keep-both = Keep both, mine first
editor-removed = (removed)
editor-submit = Submit for review
editor-submit-about = An approver will read it next, and it can no longer be edited. Nothing changes for learners until it is approved.
editor-submit-now = Submit
editor-keep-editing = Keep editing
editor-submitted = Submitted for review
editor-fix-first = { $count ->
    [one] One error must be fixed first. Select it to go to its field.
    *[other] { $count } errors must be fixed first. Select one to go to its field.
    }
editor-checks = Checks
editor-error = Error
editor-warning = Warning
editor-no-errors = No errors
editor-errors = { $count ->
    [one] 1 error
    *[other] { $count } errors
    }
editor-warnings = { $count ->
    [one] 1 warning
    *[other] { $count } warnings
    }
editor-at-position = { $place } · line { $line }, column { $column }
editor-wording = Content
editor-languages = Languages
editor-language = Language
editor-channels = Channels
editor-channel = Channel
editor-add = Add
editor-add-language = Add a language
editor-another-language = Another…
editor-tag = Language tag
editor-tag-hint = As in your learners' records, such as it or pt-BR.
editor-already-there = is already in this draft
editor-copy-from = Copy from { $language }
editor-remove = Remove { $name }
editor-remove-language = Remove { $language }
editor-remove-language-question = Remove { $language } from this draft?
editor-remove-language-consequence = The content in this language is deleted on every channel. Learners who use this language will get another one.
editor-remove-channel = Remove this channel
editor-remove-channel-question = Remove the { $channel } content in { $language }?
editor-remove-channel-consequence = Other languages keep their content. If no language has content for this channel, nothing is sent on it.
editor-unwritten = No { $channel } content in { $language }
editor-unwritten-advice = Learners who use this language get another language on this channel. If no language has content for it, they get nothing.
editor-write = Write it
editor-subject = Subject
editor-link-hint = The page that opens when the learner selects the message. If this is empty, the variable url is used, if there is one.
editor-markdown = Markdown
editor-html = HTML
editor-formatting = Formatting
editor-heading = Heading
editor-bold = Bold
editor-italic = Italic
editor-bullets = Bulleted list
editor-numbers = Numbered list
editor-quote = Highlighted block
editor-add-link = Add a link
editor-add-button = Add a button
editor-sample-text = text
editor-sample-link = See the details
editor-insert = Insert
editor-insert-at-caret = Insert at the cursor
editor-learner-name = Learner's name
editor-brand-name = Organisation
editor-variables-table = Table of variables
editor-variables-about = A variable is a placeholder that your platform fills in for each message, such as an exam's name. Examples are only for previews and tests. The real value of a secret is never shown to staff.
editor-add-variable = Add a variable
editor-remove-variable = Remove the variable
editor-variable-name = Variable
editor-actions = Actions
editor-list-example = One item per line
editor-object-example = name: value, one per line
editor-wechat-id = WeChat template id
editor-wechat-id-hint = Nothing is sent on WeChat until you enter this id.
editor-wechat-choose = Choose from your account
editor-wechat-templates = Your account's templates
editor-wechat-none = Your account has no templates yet. Add one on WeChat's Official Accounts Platform.
editor-stray-keyword = { $keyword } (not in the chosen template)
editor-keyword-new = Add a keyword
editor-keyword-new-hint = Use WeChat's name for it, such as thing1 or time2.
editor-mini-program = Open a Mini Program
editor-app-id = Mini Program AppID
editor-page-hint = Such as pages/exam/index. If this is empty, the home page opens.
editor-sms-text-hint = For vendors that send free text, such as Twilio. Aliyun and Tencent Cloud send only templates that they have approved.
editor-aliyun = Use an Aliyun template
editor-aliyun-code = Aliyun template code
editor-aliyun-code-hint = From Aliyun's console, such as SMS_123456789.
editor-aliyun-new = Add one of its variables
editor-aliyun-new-hint = Use the name from the Aliyun template.
editor-tencent = Use a Tencent Cloud template
editor-tencent-id = Tencent Cloud template id
editor-tencent-id-hint = From Tencent Cloud's console, such as 1234567.
editor-tencent-add = Add a parameter
editor-preview = Preview
editor-as-recipient = As the recipient with this id
editor-values-from = With values from
editor-the-examples = The examples
editor-no-recipient = No recipient has that id, so this shows a sample learner with the examples.
editor-nothing-to-show = The message appears here once it is written and has no errors.
editor-outdated = This preview is out of date. It will update when you fix the problems that the checks found.
editor-shortened = Some text was shortened to fit this channel.
editor-sms-length = { $characters ->
    [one] 1 character
    *[other] { $characters } characters
    }: { $mainland ->
    [one] 1 part
    *[other] { $mainland } parts
    } on the Chinese mainland with a four-character signature, and { $elsewhere } elsewhere.
editor-test = Send a test
editor-test-about = The test is sent only to you and uses the example values. It is not included in the history or the statistics.
editor-test-only-inbox = A test is sent on a channel other than the inbox, and this version has none that is in use. An inbox item looks just as it does in the preview.
editor-test-email = The test will be sent to { $address }.
editor-test-phone = Your phone number
editor-test-openid = Your OpenID
editor-test-openid-hint = You must follow the official account.
editor-test-send = Send
editor-test-sent = Sent to { $address } through { $provider }.
editor-test-sandbox = { $provider } is a sandbox, so nothing was really sent. This is what it would have sent.
editor-test-failed = { $provider } did not confirm the test: { $outcome }
editor-about-push = For push, work chat, WhatsApp and calls. Without it they use the inbox's words, of which a push shows only the title.
editor-test-chat-id = Your member ID
editor-test-device-hint = It goes to this recipient's newest device.
