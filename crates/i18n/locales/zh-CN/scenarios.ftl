fault-above-zero = 必须大于零
fault-after-always = 对总是发送的渠道不起作用
fault-after-expiry = 必须短于有效期，否则该渠道永远不会发送
fault-cap-inbox = 需要渠道中包含站内信
fault-fallback-first = 前面需要有站内信以外的渠道，才能作为备用
fault-no-live-template = 必须是已通过审批且未停用的模板，{ $code } 不是
fault-no-quiet-time = 不能与开始时间相同
fault-no-such-time = 必须是模板 { $template } 中的日期时间变量
fault-no-wording = 没有任何一个所选渠道的文案
fault-unread-inbox = 需要另有一个站内信渠道
problem-no-scenario = 没有名为 { $code } 的场景。
problem-scenario-changed = { $author } 刚刚修改了这个场景，你的修改没有保存。请载入最新内容后重新修改。
problem-scenario-exists = 已经有名为 { $code } 的场景。
fault-template-nowhere = 必须是已上线或随文件一起导入的模板，{ $code } 不是
policy-at-once = 立即通过{ $channels }发送。
policy-bulk = 排在紧急和普通消息之后。
policy-cap-address = 同一地址在 { $per }内最多收到 { $limit } 条，{ $then }。
policy-cap-delay = 超出的延后发送
policy-cap-inbox = 超出的只发站内信
policy-cap-recipient = 同一接收人在 { $per }内最多收到 { $limit } 条，{ $then }。
policy-cap-reject = 超出的事件会被拒绝
policy-cap-skip = 超出的不再发送
policy-days = { $count } 天
policy-expires-after = 超过 { $wait }仍未发出的不再发送。
policy-expires-either = 超过 { $wait }或到了变量“{ $name }”的时间仍未发出的，不再发送。
policy-expires-with = 到了变量“{ $name }”的时间仍未发出的，不再发送。
policy-fallback = 如果{ $earlier }未能送达，改用{ $channel }发送。
policy-fallback-after = 如果{ $earlier }在 { $wait }内未能送达，改用{ $channel }发送。
policy-fallback-first = { $channel }是备用渠道，但它前面没有外部渠道。
policy-hold = 不确定是否已发出的消息不再重发，因此可能丢失。
policy-hours = { $count } 小时
policy-latest-only = 新消息会取消上一条尚未发出的消息。
policy-mandatory = 学员不能退订。
policy-milliseconds = { $count } 毫秒
policy-minutes = { $count } 分钟
policy-name = 名称为“{ $name }”。
policy-no-expiry = 消息不会过期。
policy-normal = 排在紧急消息之后、批量消息之前。
policy-one-try = 失败后不重试。
policy-optional = 学员可以退订。
policy-order = 渠道顺序为{ $channels }。
policy-quiet = 学员当地时间 { $from } 至 { $to }，站内信以外的渠道暂缓发送，除非届时消息已过期。
policy-quiet-ignored = 紧急消息不受免打扰时段（{ $from } 至 { $to }）限制。
policy-resend = 不确定是否已发出的消息会重发，因此可能重复。
policy-retries = 暂时失败后，依次间隔 { $waits }重试。
policy-seconds = { $count } 秒
policy-template = 使用模板 { $template }。
policy-unread = 如果站内信在 { $wait }后仍未读，再通过{ $channel }发送。
policy-urgent = 先于普通和批量消息发送。
scenario-add-cap = 添加频次上限
scenario-add-channel = 添加渠道
scenario-add-retry = 添加一次重试
scenario-call = 业务服务如何调用
scenario-call-about = 这条命令为一位虚构的学员提交事件。请把具有“发送”权限的密钥放入 BELFRY_KEY。
scenario-cap-by = 统计对象
scenario-cap-limit = 最多条数
scenario-cap-number = 频次上限 { $number }
scenario-cap-per = 时间范围
scenario-cap-then = 超出后
scenario-changed = 最近修改
scenario-changed-by = { $author } 修改
scenario-channel-number = 渠道 { $number }
scenario-channels = 渠道
scenario-choose = 请选择模板
scenario-code = 编码
scenario-code-hint = 业务服务提交事件时使用，如 exam.resit。创建后不能修改。
scenario-create = 创建场景
scenario-created-by = { $author } 创建
scenario-demand-optional = { $kind }（选填）
scenario-demands = 这个模板对业务服务有新的要求。事件须提供以下变量，否则会被拒绝：
scenario-expires-after = 有效期（选填）
scenario-expires-with = 按变量中的时间过期
scenario-expiry = 过期
scenario-history = 修改记录
scenario-in-words = 策略说明
scenario-latest-only = 只保留最新一条
scenario-latest-only-hint = 适用于验证码：新的一条会取消上一条尚未发出的。
scenario-mandatory = 必达
scenario-mandatory-hint = 学员不能退订。
scenario-name = 名称
scenario-new = 新建场景
scenario-no-variable = 不使用
scenario-on-unknown = 不确定消息是否已发出时
scenario-open-template = 打开模板
scenario-quiet = 启用免打扰时段
scenario-quiet-from = 免打扰开始
scenario-quiet-hint = 按学员所在时区计算。站内信和紧急消息不受影响。
scenario-quiet-to = 免打扰结束
scenario-raise-channel = 上移渠道 { $number }
scenario-read-only = 只有运营或管理员可以修改场景。
scenario-refuses = 所用模板已停用或尚未通过审批，该场景的事件都会被拒绝。
scenario-reload = 放弃修改并载入最新内容
scenario-remove-cap = 删除频次上限 { $number }
scenario-remove-channel = 删除渠道 { $number }
scenario-remove-retry = 删除第 { $number } 次重试
scenario-restraint = 退订与频次
scenario-retries = 重试
scenario-retry-number = 第 { $number } 次重试前等待
scenario-save = 保存修改
scenario-save-hint = 保存后立即对新事件生效。
scenario-saved = 场景已保存
scenario-see-tasks = 查看相关任务
scenario-switch = 业务服务已就绪，切换
scenario-switch-not-yet = 暂不切换
scenario-switch-title = 切换到这个模板？
scenario-template-disabled = { $code }（未上线）
scenario-template-has = 该模板有{ $channels }的文案。
scenario-template-lacks = { $channels }没有文案，将被跳过。
scenario-unit-d = 天
scenario-unit-h = 小时
scenario-unit-m = 分钟
scenario-unit-ms = 毫秒
scenario-unit-of = 单位：{ $field }
scenario-unit-s = 秒
scenario-wait-fallback = 最多等待（选填）
scenario-wait-unread = 多久后仍未读
scenario-when = 发送条件
scenarios = 场景
scenarios-about = 业务服务按场景提交事件。每个场景指定一个模板，并规定如何送达学员。
scenario-inherited = 这是默认机构的场景，会随其更新。保存后，本机构将拥有自己的场景。
policy-to-guardians = 发送给学员的监护人，不发送给学员本人。
policy-to-both = 同时发送给学员及其监护人。
built-in-name =
    { $code ->
        [account-verification_code] 验证码
        [assignment-due] 作业截止提醒
        [calendar-event] 日程提醒
        [certificate-issued] 证书已颁发
        [course-announcement] 课程公告
        [course-published] 课程已发布
        [deadline-cancelled] 截止事项已取消
        [deadline-moved] 截止时间已变更
        [deadline-overdue] 已过截止时间
        [exam-reminder] 考试提醒
        [grade-released] 成绩已发布
        [school-absence] 缺勤通知
        [school-closure] 停课通知
        [school-consent] 家长同意书
        [system-announcement] 公告
        [system-emergency] 紧急通知
        [training-due] 培训截止提醒
       *[other] { $code }
    }
