//! A worksheet as CSV or, if it begins with `<`, as the XML of a workbook's only sheet.

#![no_main]

use std::io::{Cursor, Write};

use faultweave_formats::worksheet::{Field, Options, Unit, from_csv, from_xlsx};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const PARTS: [(&str, &str); 3] = [
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="r" Target="xl/workbook.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="S" sheetId="1" r:id="r"/></sheets></workbook>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="r" Target="worksheets/sheet1.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>"#,
    ),
];

fn workbook(sheet: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let fixed = PARTS.into_iter().map(|(name, xml)| (name, xml.as_bytes()));
    for (name, bytes) in fixed.chain([("xl/worksheets/sheet1.xml", sheet)]) {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without a unit most sheets with rates are refused, so half of the inputs get one.
    let unit = Unit::given(Field::Rate, "fit").filter(|_| bytes.len().is_multiple_of(2));
    let options = Options { units: Vec::from_iter(unit.map(|it| (Field::Rate, it))), ..Options::default() };
    faultweave_fuzz::assert_imported(match bytes {
        [b'<', ..] => from_xlsx(&workbook(bytes).unwrap(), &options),
        _ => from_csv(bytes, &options),
    });
});
