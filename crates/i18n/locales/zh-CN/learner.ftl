learner-empty = 暂无消息
learner-empty-advice = 课程和考试的通知会显示在这里。
learner-inbox = 消息
learner-locked-out = 链接已失效
learner-locked-out-advice = 请回到学习平台，从那里重新打开消息。你的消息都还在。
learner-mark-read = 标为已读
learner-open = 查看详情
learner-read-all = 全部标为已读
learner-tab = { $unread ->
    [0] 消息 · { $school }
    *[other] ({ $unread }) 消息 · { $school }
    }
learner-time-format = %Y年%-m月%-d日 %H:%M
learner-trouble = 页面暂时无法显示
learner-trouble-advice = 请稍后再试。
learner-unread = 未读
learner-unread-count = { $count } 条未读
