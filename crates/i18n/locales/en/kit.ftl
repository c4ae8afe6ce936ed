kit-any = Any
kit-apply = Apply
kit-clear = Clear
kit-close = Close
kit-copied = Copied
kit-copy = Copy
kit-copy-yourself = The text is selected: press Ctrl+C to copy it
kit-fault = { $field }: { $fault }
kit-language-name = English
kit-loading = Loading…
kit-mail-desktop = Desktop
kit-mail-frame = The mail's content
kit-mail-phone = Phone
kit-mail-subject = Subject
kit-mail-text = Plain text
kit-mail-views = Views of the mail
kit-more-filters = { $count ->
    [0] More filters
    *[other] More filters ({ $count } in use)
    }
kit-newest = Newest
kit-not-found = Page not found
kit-not-found-advice = The address may be mistyped, or the link out of date.
kit-older = Older
kit-out-of-step = Belfry's answer could not be read. It may be restarting or newly upgraded: reload the page.
kit-pages = Pages
kit-sign-in-again = Sign in again
kit-signed-out = You are not signed in.
kit-sms-aliyun = Aliyun template { $id }
kit-sms-tencent = Tencent Cloud template { $id }
kit-try-again = Try again
kit-unreachable = Belfry cannot be reached. Check your connection and try again.
kit-wechat-card = Template message
kit-wechat-mini-program = Mini Program { $page }
kit-cancel = Cancel
kit-list-last = { $others } and { $last }
kit-list-next = { $others }, { $next }
