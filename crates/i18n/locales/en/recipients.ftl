recipients = Recipients
recipients-about = All learners and guardians in Belfry, newest first.
recipients-search = Id, name, email or phone
recipients-none = No recipients yet
recipients-none-advice = Import a roster, or let your platform add learners as it posts events.
recipients-no-match = Nobody matches
recipients-no-match-advice = You can search for part of an id or a name, but an email address or a phone number must be complete.
recipient-add = Add a recipient
recipient-added = Added
recipient-edit = Edit
recipient-edit-about = The audit log records that you have seen these addresses. If you clear a field, its value is deleted.
recipient-save = Save
recipient-saved = The recipient is saved
recipient-id-hint = Your platform's own id for this learner.
recipient-locale-hint = A language tag, such as en or zh-CN.
recipient-zone-hint = Such as Asia/Shanghai.
recipient-no-groups = Not in any group.
recipient-not-following = { $openid } (not following)
recipient-tasks = See their tasks
recipient-unset = None
recipient-erase = Erase
recipient-erase-question = Erase { $name }?
recipient-erase-consequence = Their name, addresses and inbox are deleted permanently, and unsent messages are cancelled. The history keeps only their id.
recipient-erased = The recipient is erased
groups = Groups
groups-about = Named sets of recipients, such as a course's roster, that an event can be sent to.
groups-search = Key or name
groups-none = No groups yet
groups-none-advice = Create a group here, name one when you import a roster, or let your platform manage groups through the API.
groups-no-match = No group matches
groups-no-match-advice = Try a shorter part of its key or its name.
group = Group
group-key = Group key
group-key-hint = The key that services use for this group, such as maths-2027. It cannot be changed later.
group-name = Name
group-members = Members
group-new = New group
group-create = Create group
group-size = { $count ->
    [one] 1 member
    *[other] { $count } members
    }
group-empty = This group has no members
group-empty-advice = Add them by their ids, or import a roster.
group-add = Add members
group-added = { $count ->
    [one] 1 member added
    *[other] { $count } members added
    }
group-ids = Recipient ids
group-ids-hint = Separate them with new lines, spaces or commas.
group-remove = Remove
group-removed = { $id } is no longer in this group
group-rename = Rename
group-delete = Delete group
group-delete-question = Delete { $name }?
group-delete-consequence = Its members stay as recipients, but they will not get messages that are scheduled for this group.
roster-field-id = Id
roster-field-name = Name
roster-field-email = Email
roster-field-phone = Phone
roster-field-wechat_openid = WeChat OpenID
roster-field-locale = Language
roster-field-time_zone = Time zone
roster-import = Import a roster
roster-about = An import adds new learners and updates existing ones. An empty cell changes nothing.
roster-file = File
roster-choose = Roster
roster-choose-hint = CSV, XLSX, XLS or ODS, of up to { $megabytes } MB.
roster-checking = Reading the file…
roster-encoding = Encoding
roster-encoding-hint = Only for CSV. Excel on Chinese Windows saves GB18030.
roster-gb18030 = GB18030 (GBK, GB2312)
roster-columns = Columns
roster-column = Column { $number }
roster-sheet = Sheet
roster-header-row = Header row
roster-header-row-hint = 0 if there is none.
roster-sample = The first rows
roster-row = Row
roster-read-as = Read { $column } as
roster-skip = Skip
roster-forecast = What will happen
roster-will = { $good ->
    [one] 1 row is
    *[other] { $good } rows are
    } ready. { $bad ->
    [0] No rows have errors.
    [one] 1 has an error and will be skipped.
    *[other] { $bad } have errors and will be skipped.
    }
roster-group = Add them to a group (optional)
roster-group-hint = A group's name or key, such as maths-2027.
roster-start = { $count ->
    [one] Import 1 row
    *[other] Import { $count } rows
    }
roster-sending = Uploading the file…
roster-progress = { $done } of { $rows } rows
roster-ended = { $good ->
    [one] 1 row
    *[other] { $good } rows
    } imported, { $new } of them new. { $bad ->
    [0] No rows were skipped.
    *[other] { $bad } skipped: fix the file and import it again.
    }
roster-see = See the recipients
roster-left-out = Skipped rows
roster-why = Why it is skipped
roster-first-errors = Only the first { $count } are listed.
roster-too-large = A roster may be at most { $megabytes } MB. Split it into several files.
roster-unpacks-too-large = This workbook is larger than { $megabytes } MB when uncompressed. Save it as CSV, or split it.
roster-too-many-styles = This workbook has more than { $megabytes } MB of cell styles. Save it as CSV.
roster-broke-off = The upload was incomplete, so nothing was imported.
roster-empty = The file has no rows.
roster-unreadable = The file is damaged, or is not a CSV, XLSX, XLS or ODS file ({ $cause }).
roster-unknown-encoding = That encoding is not known. Try utf-8, gb18030 or utf-16.
roster-wrong-encoding = Row { $row } is not in { $encoding }, so nothing was imported. Choose the file's encoding: utf-8, gb18030 (as Excel on Chinese Windows saves it) or utf-16.
roster-unclosed-quote = A quotation mark in row { $row } is never closed, or its cell is far too long. Nothing was imported.
roster-no-sheet = There is no such sheet. The sheets are: { $sheets }.
roster-several-sheets = Several sheets contain a roster: { $sheets }. Choose one sheet at a time.
roster-no-ids = Belfry could not find the column of ids. Name one “id” or “学号”, or choose the columns. You can use the column of email addresses as the id.
roster-two-columns = “{ $first }” and “{ $second }” could be the same field. Rename one, or choose the columns.
roster-unknown-field = Each of the columns must be empty or one of: { $fields }.
roster-field-twice = Two columns are chosen for one field.
roster-fewer-columns = More columns are chosen than the file has. It has { $count }.
roster-cell = { $field } { $fault }.
roster-too-many-cells = The row has more cells than the header. A value that contains the separator needs quotation marks.
roster-needs-region = Phone has no country code, such as +86. Choose a region, such as CN.
roster-date = has been turned into a date by a spreadsheet: format the column as text, and enter it again
roster-error-value = contains the spreadsheet error { $value }
roster-scientific = has been turned into { $value } by a spreadsheet, which loses digits: format the column as text, and enter it again
roster-decimal = has been written as the decimal { $value }: format the column as text
roster-not-an-id = is “{ $value }”, which looks like a heading, a total or a remark and not like a learner
roster-pick = Choose a file
roster-field-given_name = Given name
roster-field-family_name = Family name
roster-password = This workbook has a password. Save it without one.
roster-markup = This file is a web page or XML, even if its name suggests otherwise. Open it in a spreadsheet program, and save it as XLSX or CSV.
roster-too-many-xls-cells = This XLS workbook has more than { $max } cells. Save it as XLSX or CSV.
roster-is-utf8 = This file appears to be UTF-8, and its text would probably be corrupted if read as { $encoding }, so nothing was imported. Choose utf-8, or save it as XLSX if the names then look wrong.
roster-named-column = The column “{ $name }”
roster-empty-ids = { $column } should contain the ids, but it is empty. Choose the column that identifies each person. It may be the column of email addresses.
roster-addresses-left-out = { $column } looks like email addresses or phone numbers, but it is skipped. To import it, choose what it contains.
roster-grouped-digits = is “{ $value }”, which has separators between its digits: format the column as text, with one id in a cell
roster-placeholder = is “{ $value }”, which means that the id is missing
roster-garbled = is “{ $value }”, which another program has corrupted: export it again in UTF-8
roster-marked-deleted = The row is marked as deleted.
roster-id-twice = The id { $id } is also in row { $row }, and the rows have different values ({ $field }). No row with this id is imported.
roster-people = New people: { $new }. Changed: { $changed }. Unchanged: { $unchanged }.
roster-changes = The first changes
roster-change-field = What changes
roster-change-from = Current value
roster-change-to = After the import
roster-confirm = Import this roster?
roster-confirm-yes = Yes, import it
roster-replaces = This replaces the stored name or address of { $count } people. Do not import it if it lists other people, such as parents, under the learners' ids.
roster-makes-group = No group is called “{ $key }”. The import will create a new group with that key.
roster-several-groups = Several groups have that name: { $groups }. Type the key of the one that you mean.
group-unknown-ids = { $count ->
    [one] No recipient has the id { $ids }.
    *[other] { $count } ids belong to no recipient, such as { $ids }.
    } Check for typing errors: a new recipient would have no name or address.
group-add-known = Add only existing recipients ({ $count })
group-add-unknown = Create new recipients and add all
roster-field-class = Class
roster-field-grade = Grade
roster-field-guardian_name = Guardian's name
roster-field-guardian_given_name = Guardian's given name
roster-field-guardian_family_name = Guardian's family name
roster-field-guardian_email = Guardian's email
roster-field-guardian_phone = Guardian's phone
roster-field-guardian_relation = Guardian's relation
roster-field-guardian_locale = Guardian's language
roster-replace = Replace the groups' members
roster-replace-hint = Whoever the file does not put in a group that it fills leaves that group. You see them first.
roster-makes-classes = { $count ->
    [one] One new group: { $names }.
    *[other] { $count } new groups: { $names }.
    }
roster-guardians = New guardians: { $new }. New links to a learner: { $links }.
roster-links-refused = Links that staff removed, and that stay removed: { $count }.
roster-leaving = { $count ->
    [one] One member leaves a group.
    *[other] { $count } members leave their groups.
    }
roster-leavers = Members who leave
roster-leaves = Leaves the group
roster-guardians-changed = Guardians whose details change: { $count }.
roster-guardian-cell = Row { $row }: { $fault } That cell is left out.
roster-shared-address = The learners { $one } and { $other } have different guardians with the same address. Whoever reads it gets both families' messages, and can open both inboxes. If it is a placeholder, empty those cells. If it is one parent, write the name alike.
addresses = Other addresses
addresses-none = No devices or other addresses.
address-add = Add an address
address-value = Address
address-value-hint = An email address, a phone number, or their member ID at a work chat.
address-remove = Remove
address-remove-question = Remove { $address }?
address-remove-consequence = Nothing more is sent there.
roster-too-many-parts = This archive holds more than { $max } files, so it is not read as a workbook.
