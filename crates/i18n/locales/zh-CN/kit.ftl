kit-any = 全部
kit-apply = 筛选
kit-clear = 清除
kit-close = 关闭
kit-copied = 已复制
kit-copy = 复制
kit-copy-yourself = 文字已选中，请按 Ctrl+C 复制
kit-fault = { $field }：{ $fault }
kit-language-name = 简体中文
kit-loading = 加载中…
kit-mail-desktop = 电脑
kit-mail-frame = 邮件内容
kit-mail-phone = 手机
kit-mail-subject = 主题
kit-mail-text = 纯文本
kit-mail-views = 邮件视图
kit-more-filters = { $count ->
    [0] 更多筛选
    *[other] 更多筛选（已用 { $count } 项）
    }
kit-newest = 回到最新
kit-not-found = 页面不存在
kit-not-found-advice = 地址可能输错了，或者链接已经失效。
kit-older = 更早
kit-out-of-step = 无法识别 Belfry 的响应，它可能正在重启或刚刚升级。请刷新页面。
kit-pages = 分页
kit-sign-in-again = 重新登录
kit-signed-out = 你尚未登录。
kit-sms-aliyun = 阿里云模板 { $id }
kit-sms-tencent = 腾讯云模板 { $id }
kit-try-again = 重试
kit-unreachable = 无法连接到 Belfry，请检查网络后重试。
kit-wechat-card = 模板消息
kit-wechat-mini-program = 小程序 { $page }
kit-cancel = 取消
kit-list-last = { $others }和{ $last }
kit-list-next = { $others }、{ $next }
