mod exports;

use std::io::{Cursor, Write};
use std::ops::ControlFlow;

use domain::wire::roster::RosterOptions;
use domain::{Loose, Problem};
use roster::Roster;
use zip::write::SimpleFileOptions;

/// Each row as `NUMBER id|name|phone`, or as `NUMBER POINTER CODE`. Options are `name=value&…`.
fn read(file: impl AsRef<[u8]>, options: &str) -> Result<Vec<String>, Problem> {
    let pairs = options.split('&').filter_map(|pair| pair.split_once('='));
    let options =
        Loose::<RosterOptions>::from_query(pairs.map(|(name, value)| (name.into(), value.into()))).checked()?;
    let mut roster = Roster::open(Cursor::new(file), &options)?;
    roster.question().cloned().map_or(Ok(()), Err)?;
    let mut rows = Vec::new();
    roster.entries(|row, Loose { value, faults }, _| {
        let [name, phone] =
            [value.change.name, value.change.phone].map(|field| field.given().cloned().unwrap_or_default());
        let fault = faults.into_iter().next().map(|fault| format!("{} {}", fault.pointer, fault.detail.code));
        rows.push(format!("{} {}", row.number, fault.unwrap_or(format!("{}|{name}|{phone}", value.id))));
        ControlFlow::Continue(())
    })?;
    assert_eq!(roster.outline().rows as usize, rows.len());
    Ok(rows)
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>, options: &str) -> String {
    let detail = read(file, options).unwrap_err().detail;
    let row = detail.args.get("row").map(|row| format!(" {row:?}"));
    format!("{}{}", detail.code, row.unwrap_or_default().replace(|c: char| !c.is_ascii_digit() && c != ' ', ""))
}

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name.as_str(), SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A sheet is its name and its rows, whose cells are parted by `|`. `#N:` makes a number in style N, where 1 is
/// `00000` and 2 is a date.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |text: &str| match text.strip_prefix('#').and_then(|number| number.split_once(':')) {
        Some((style, number)) => format!(r#"<c s="{style}"><v>{number}</v></c>"#),
        None => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let (mut listed, mut related, mut parts) = (String::new(), String::new(), Vec::new());
    for ((name, rows), n) in sheets.iter().zip(1..) {
        listed += &format!(r#"<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>"#);
        related += &format!(r#"<Relationship Id="r{n}" Type="{KINDS}/worksheet" Target="worksheets/sheet{n}.xml"/>"#);
        let rows = rows.lines().map(|row| format!("<row>{}</row>", row.split('|').map(cell).collect::<String>()));
        let sheet = format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>());
        parts.push((format!("xl/worksheets/sheet{n}.xml"), sheet));
    }
    let root = format!(r#"<Relationship Id="r" Type="{KINDS}/officeDocument" Target="xl/workbook.xml"/>"#);
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{listed}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{related}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    zipped(&parts)
}

#[test]
fn a_text_file_reads_alike_however_it_was_saved() {
    for file in [
        "id,name,phone\n007,\"Li, Ming\",13800138000\n",
        "\u{feff}ID,Name,PHONE\r\n007,\"Li, Ming\",13800138000",
        "Student No.;Full name;Mobile;\r007;Li, Ming;13800138000,0;\r;;;\r",
        "序号\t手机号（必填）\t*姓名\t学 号\t联系电话\n1\t13800138000.0\tLi,\u{a0}Ming\t007\t010\n",
        "id , name , phone\n=\"007\", \"Li, Ming\", '13800138000\n   \n",
        "\"学号\nID\",姓名/Name,电话\n\"\t007\",\"Li, Ming\",\u{202d}13800138000\u{202c}\n",
    ] {
        assert_eq!(read(file, "").unwrap(), ["2 007|Li, Ming|13800138000"], "{file:?}");
    }
}

#[test]
fn rows_are_numbered_as_in_a_spreadsheet() {
    let file = "sep=;\nClass 3, autumn\nName;Ms Wu\n\nid;name;notes\n1;Li;\"two\nlines\"\n\n\nid;name;notes\n2\n";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(read(file.replace('\n', end), "").unwrap(), ["6 1|Li|", "10 2||"], "{end:?}");
    }
}

#[test]
fn a_row_may_straddle_any_buffer() {
    let rows: String = (1..=20_000).map(|id| format!("{id},\"学生{id}\"\r\n")).collect();
    let expected: Vec<String> = (1..=20_000).map(|id| format!("{} {id}|学生{id}|", id + 1)).collect();
    let text = format!("学号,姓名\r\n{rows}");
    assert_eq!(read(encoding_rs::GB18030.encode(&text).0, "encoding=gb18030").unwrap(), expected);
    assert_eq!(read(text, "").unwrap(), expected);
}

#[test]
fn the_encoding_is_a_choice_and_a_wrong_one_is_refused() {
    let text = "id,name\n1,Al\n2,李明𠮷\n";
    let expected = ["2 1|Al|", "3 2|李明𠮷|"];
    let gb18030 = encoding_rs::GB18030.encode(text).0;
    assert_eq!(read(&gb18030, "encoding=GB18030").unwrap(), expected);
    assert_eq!(refusal(&gb18030, ""), "roster-wrong-encoding 3");
    for valid_either_way in ["id,name\n1,王小明,\n", "id,name\n1,李明\n", "id,name\n1,Élodie\n"] {
        assert_eq!(refusal(valid_either_way, "encoding=gb18030"), "roster-is-utf8");
    }
    assert_eq!(refusal(text, "encoding=klingon"), "roster-unknown-encoding");

    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&little, "encoding=utf-16").unwrap(), expected);
    let marked_big: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(&marked_big, "").unwrap(), expected);
    let ascii: Vec<u8> = "id,name\n1,Al\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(refusal(ascii, ""), "roster-wrong-encoding 1");
}

#[test]
fn what_a_spreadsheet_spoilt_is_a_fault_and_never_a_guess() {
    for (row, expected) in [
        ("1.23E+17;Li;", "/id roster-scientific"),
        ("1,23457e+17;Li;", "/id roster-scientific"),
        ("1E+17;Li;", "/id roster-scientific"),
        ("12E5;Li;", "12E5|Li|"),
        ("Ａ０７;Li;１３８", "A07|Li|138"),
        ("7;Li;1.38E+10", "/phone roster-scientific"),
        ("7.0;Li;", "/id roster-decimal"),
        ("n/a;Li;", "/id roster-placeholder"),
        ("无;Li;", "/id roster-placeholder"),
        ("20,270,001;Li;", "/id roster-grouped-digits"),
        ("20 270 001;Li;", "/id roster-grouped-digits"),
        ("制表人：李老师;日期：2026年9月1日;", "/id roster-not-an-id"),
        ("Total;30;", "/id roster-not-an-id"),
        ("7;\"Li\nMing\";", "7|Li Ming|"),
        ("7;#N/A;", "/name roster-error-value"),
        (";Li;", "/id fault-empty"),
        ("合计：30人;;", "/id roster-not-an-id"),
        ("高一1班;;", "/id roster-not-an-id"),
        ("Checked by Li;;", "/id roster-not-an-id"),
        ("甲7;Li;无", "甲7|Li|"),
        ("----;;", "/id roster-not-an-id"),
        ("7;Li;Ming;13800138000", " roster-too-many-cells"),
    ] {
        assert_eq!(read(format!("id;name;phone\n{row}\n9;Al;"), "").unwrap(), [&format!("2 {expected}"), "3 9|Al|"]);
    }
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_whole() {
    assert_eq!(refusal("", ""), "roster-empty");
    assert_eq!(refusal("id,name,notes\n1,Li,\n2,Wu,\"oops\n3,Al,\n", ""), "roster-unclosed-quote 3");
    assert_eq!(refusal(format!("id\n1\n\"{}\"\n", "x".repeat(300_000)), ""), "roster-unclosed-quote 3");
    assert_eq!(refusal("name,phone\nLi,1\n", ""), "roster-no-ids");
    assert_eq!(refusal("ID,学号\n1,007\n", ""), "roster-two-columns");
    assert_eq!(refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ""), "roster-unreadable");
    assert_eq!(refusal("<html><table><tr><td>id", ""), "roster-markup");
    assert_eq!(refusal(&workbook(&[("A", "id")])[..200], ""), "roster-unreadable");
    assert_eq!(refusal(zipped(&[("word/document.xml".into(), "<w/>".into())]), ""), "roster-unreadable");
}

#[test]
fn the_header_and_the_columns_can_be_chosen() {
    assert_eq!(read("学号,手机(家长),本人手机\n7,139,138", "").unwrap(), ["2 7||138"]);
    assert_eq!(read("ID,学号\n1,007\n", "columns=,id").unwrap(), ["2 007||"]);
    assert_eq!(read("Liste\nNom;Matricule\nLi;7\n", "columns=name, id").unwrap(), ["3 7|Li|"]);
    assert_eq!(read("7\tLi\n8\tWu\n", "header_row=0&columns=id,name").unwrap(), ["1 7|Li|", "2 8|Wu|"]);
    assert_eq!(read("id,name\nid,x\n7,Li\n", "header_row=2").unwrap(), ["3 7||"]);
    assert_eq!(refusal("a,b\n1,2\n", "columns=id,id"), "roster-field-twice");
    assert_eq!(refusal("a,b\n1,2\n", "columns=id,,name"), "roster-fewer-columns");
    assert_eq!(refusal("a,b\n1,2\n", "columns=id,age"), "roster-unknown-field");
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let rows = "2027级名单\n\n学号|姓名|手机号\n00123|李明|#0:13800138000\n#1:124|王芳\n#0:123456789012345|Al\n\
                #0:1.23456789012345E+17|Wu\n#2:46402|Zhao";
    let expected = [
        "4 00123|李明|13800138000",
        "5 00124|王芳|",
        "6 123456789012345|Al|",
        "7 /id roster-scientific",
        "8 /id roster-date",
    ];
    assert_eq!(read(workbook(&[("说明", "请勿修改"), ("名单", rows)]), "").unwrap(), expected);
}

#[test]
fn libreoffices_three_formats_read_alike() {
    let expected = [
        "4 00123|李明|13800138000",
        "5 00124|Élodie Martin|",
        "6 123456789012345|Al|",
        "7 /id roster-scientific",
        "8 /id roster-date",
        "9 /id roster-not-an-id",
    ];
    for format in ["xlsx", "xls", "ods"] {
        let file = std::fs::read(format!("tests/reading/workbooks/libreoffice.{format}")).unwrap();
        assert_eq!(read(&file, "").unwrap(), expected, "{format}");
        assert_eq!(refusal(&file[..file.len() / 2], ""), "roster-unreadable", "{format}");
    }
}

#[test]
fn a_second_sheet_of_learners_is_not_passed_over_silently() {
    let classes = workbook(&[("一班", "学号\n1"), ("二班", "学号\n2")]);
    assert_eq!(refusal(&classes, ""), "roster-several-sheets");
    assert_eq!(read(&classes, "sheet=二班").unwrap(), ["2 2||"]);
    assert_eq!(refusal(&classes, "sheet=三班"), "roster-no-sheet");
}

#[test]
fn a_workbook_is_measured_before_it_is_unpacked() {
    let declaring = |name: &str, size: u32| {
        let mut file = zipped(&[(name.into(), " ".repeat(5_000))]);
        let directory = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        for size_at in [22, directory + 24] {
            file[size_at..][..4].copy_from_slice(&size.to_le_bytes());
        }
        file
    };
    assert_eq!(refusal(declaring("xl/sharedStrings.xml", 101 << 20), ""), "roster-unpacks-too-large");
    assert_eq!(refusal(declaring("xl/styles.xml", 5 << 20), ""), "roster-too-many-styles");
    assert_eq!(refusal(declaring("xl/sharedStrings.xml", 10), ""), "roster-unreadable");
}

#[test]
fn a_sheets_cells_read_as_it_shows_them() {
    let read = |file: &[u8], cells| roster::read_sheets(Cursor::new(file), None, cells).unwrap().remove(0);
    let marks = include_bytes!("../../../../end2end/rosters/marks.xlsx");
    let sheet = read(marks, roster::Cells::AsShown);
    assert_eq!((&*sheet.columns[sheet.id_column], sheet.rows[0].0), ("Student ID", 3));
    assert_eq!(sheet.rows[0].1, ["Ada", "001", "85.5%", "£1,200.50", "4 March 2027", "85.33333333"]);
    assert_eq!(read(marks, roster::Cells::WithIsoTimes).rows[0].1[4], "2027-03-04");
    let typed = read("\u{feff}Name;学号;Fee\r\n\r\nAda;=\"001\";1,5\r\n".as_bytes(), roster::Cells::AsShown);
    assert_eq!((typed.id_column, &typed.rows[..]), (1, &[(3, ["Ada", "001", "1,5"].map(String::from).into())][..]));
}

/// Hides the fifth row, as a filter does.
fn with_a_hidden_row(format: &str, mut file: Vec<u8>) -> Vec<u8> {
    if format == "xls" {
        let record = file.windows(6).rposition(|start| start == [0x08, 0x02, 16, 0, 4, 0]).unwrap();
        file[record + 16] |= 0x20;
        return file;
    }
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(file)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    for index in 0..old.len() {
        let mut part = old.by_index(index).unwrap();
        new.start_file(String::from_utf8_lossy(part.name_raw()), zip::write::SimpleFileOptions::default()).unwrap();
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut part, &mut bytes).unwrap();
        let mut xml = String::from_utf8_lossy(&bytes)
            .replace(r#" hidden="false""#, "")
            .replace(r#"<row r="5""#, r#"<row hidden="1" r="5""#);
        if let Some(row) = xml.find("Élodie").and_then(|name| xml[..name].rfind("<table:table-row")) {
            xml.insert_str(row + "<table:table-row".len(), r#" table:visibility="filter""#);
        }
        std::io::Write::write_all(&mut new, xml.as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn hidden_rows_are_left_out_of_a_sheet_but_not_of_a_roster() {
    for format in ["xlsx", "xls", "ods"] {
        let whole = std::fs::read(format!("tests/reading/workbooks/libreoffice.{format}")).unwrap();
        let filtered = with_a_hidden_row(format, whole.clone());
        let rows =
            roster::read_sheets(Cursor::new(&filtered), None, roster::Cells::AsShown).unwrap().pop().unwrap().rows;
        assert_eq!(Vec::from_iter(rows.iter().map(|(number, _)| *number)), [4, 6, 7, 8, 9], "{format}");
        assert_eq!(read(&filtered, "").unwrap(), read(&whole, "").unwrap(), "{format}");
    }
}

#[test]
fn an_archive_of_countless_parts_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    (0..=10_000).for_each(|part| archive.start_file(part.to_string(), stored).unwrap());
    assert_eq!(refusal(archive.finish().unwrap().into_inner(), ""), "roster-too-many-parts");
}

#[test]
fn unused_columns_after_a_guardian_s_heading_are_not_theirs() {
    assert_eq!(read(",,Parent,,,\nid,name,phone,,,\n1,Li,,,,", "").unwrap(), ["3 1|Li|"]);
}
