<worksheet><dimension ref="A1:C3"/><sheetData>
<row r="1"><c r="A1" t="str"><v>Item</v></c><c r="B1" t="inlineStr"><is><t>Failure mode</t></is></c><c r="C1" t="str"><v>FIT</v></c></row>
<row r="2"><c r="A2" t="str"><v>Pump</v></c><c r="B2" t="str"><v>Seized</v></c><c r="C2"><f t="shared" si="0" ref="C2:C3">A1+2</f><v>12.5</v></c></row>
<row r="3"><c r="B3" t="b"><v>1</v></c><c r="C3"><f t="shared" si="0"/></c></row>
</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells></worksheet>
